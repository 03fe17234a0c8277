//! From positions in bytecode to source lines, by which the page links its listings.

use std::collections::BTreeMap;
use std::path::{Component, PathBuf};

use hashbrown::HashMap;
use lanner_ir::Position;
use lanner_metadata::{Answer, Body, MethodId, Question, Symbols, Transcript};

use crate::java_name::class_name;

/// Without line numbers, the bytecode index stands in.
#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
struct Line(MethodId, u32);

pub struct Places<'a> {
    pub symbols: &'a Symbols,
    bodies: HashMap<MethodId, &'a Body>,
    /// A place is an index into this, from 1. Place 0 is nowhere.
    lines: Vec<Line>,
    numbers: HashMap<Line, usize>,
}

impl<'a> Places<'a> {
    pub fn new(transcript: &'a Transcript) -> Self {
        let bodies = transcript.exchanges.iter().filter_map(|it| match (&it.question, &it.answer) {
            (Question::Body(method), Answer::Body(body)) => Some((*method, body)),
            _ => None,
        });
        Places { symbols: &transcript.symbols, bodies: bodies.collect(), lines: Vec::new(), numbers: HashMap::new() }
    }

    pub fn body(&self, method: MethodId) -> Option<&'a Body> {
        self.bodies.get(&method).copied()
    }

    pub fn of(&mut self, position: Option<Position>) -> usize {
        let Some(Position { method, bci }) = position.filter(|it| self.bodies.contains_key(&it.method)) else {
            return 0;
        };
        let starts = self.bodies[&method].lines.iter().filter(|it| it.bci <= bci);
        self.of_line(method, starts.max_by_key(|it| it.bci).map_or(bci, |it| it.line))
    }

    pub fn of_line(&mut self, method: MethodId, line: u32) -> usize {
        *self.numbers.entry(Line(method, line)).or_insert_with_key(|&line| {
            self.lines.push(line);
            self.lines.len()
        })
    }

    /// `Class.method`, with no package.
    pub fn short_name(&self, method: MethodId) -> String {
        let method = self.symbols.method(method);
        format!("{}.{}", class_name(&self.symbols.class(method.holder).name), method.name)
    }

    /// The source file of a method's outermost class, in the first of `folders` that has it.
    pub fn source(&self, method: MethodId, folders: &[PathBuf]) -> Option<String> {
        let class = &self.symbols.class(self.symbols.method(method).holder).name;
        let file = PathBuf::from(class.split('$').next()?.replace('.', "/") + ".java");
        // A recording must not choose files outside the folders.
        file.components().all(|it| matches!(it, Component::Normal(_))).then_some(())?;
        let bytes = folders.iter().find_map(|folder| std::fs::read(folder.join(&file)).ok())?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Returns a place as `Class.method:12`, or nothing for place 0.
    pub fn name(&self, place: usize) -> String {
        let Some(&Line(method, line)) = place.checked_sub(1).and_then(|index| self.lines.get(index)) else {
            return String::new();
        };
        format!("{}{line}", self.label(method))
    }

    fn label(&self, method: MethodId) -> String {
        let has_lines = self.body(method).is_some_and(|body| !body.lines.is_empty());
        self.short_name(method) + if has_lines { ":" } else { " @" }
    }

    /// Each place as a method's number and a line, and for each of those methods the text before its lines.
    pub fn finish(self) -> serde_json::Value {
        let labels: BTreeMap<_, _> = self.lines.iter().map(|&Line(method, _)| (method.0, self.label(method))).collect();
        serde_json::json!({ "lines": self.lines, "labels": labels })
    }
}

pub fn simple_name(class: &str) -> &str {
    if class.starts_with('[') { class } else { class.rsplit('.').next().unwrap_or(class) }
}
