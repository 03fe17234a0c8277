//! A case is a file `snapshots/FOLDER/NAME.ir` of text IR. All that the harness adds to the IR is in comments, so
//! `lanner opt` reads a case too.

use std::{fmt, fs};

use lanner_ir::{Function, text};

use crate::{assert_snapshot, file_names, in_repository};

/// Starts a line that is meant for the harness.
const DIRECTIVE: &str = ";!";
/// Ends a line that keeps the pass from doing its work. `, unlike LINE` may follow, with a line that would not.
const OBSTACLE: &str = "; obstacle";

#[derive(Clone)]
pub struct Case {
    pub folder: String,
    pub name: String,
    source: String,
}

impl Case {
    pub fn all_in(folder: &str) -> Vec<Case> {
        let mut cases = Vec::new();
        for file in file_names(folder) {
            if let Some(name) = file.strip_suffix(".ir") {
                let source = fs::read_to_string(in_repository(&format!("snapshots/{folder}/{file}"))).unwrap();
                cases.push(Case { folder: folder.into(), name: name.into(), source });
            }
        }
        cases
    }

    pub fn parse(&self) -> Function {
        text::parse(&self.source).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The words of each directive.
    pub fn directives(&self) -> impl Iterator<Item = Vec<&str>> {
        let directives = self.source.lines().filter_map(|line| line.strip_prefix(DIRECTIVE));
        directives.map(|line| without_comment(line).split_whitespace().collect())
    }

    /// The words of the IR, among which are the symbols that it names.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.source.lines().flat_map(|line| without_comment(line).split(|letter: char| !letter.is_alphanumeric()))
    }

    /// Whether the pass must leave the IR as it is.
    pub fn is_refusal(&self) -> bool {
        self.directives().any(|words| matches!(words[..], ["refused:", _, ..]))
    }

    /// How many times the pass is to run.
    pub fn runs(&self) -> usize {
        if self.directives().any(|words| words == ["twice"]) { 2 } else { 1 }
    }

    /// The sample whose recording answers the pass's questions.
    pub fn recording(&self) -> Option<&str> {
        self.directives().find_map(|words| if let ["recording", sample] = words[..] { Some(sample) } else { None })
    }

    pub fn has_obstacle(&self) -> bool {
        self.source.contains(OBSTACLE)
    }

    /// The same case with each obstacle removed, or replaced by its alternative.
    pub fn without_obstacles(&self) -> Case {
        let lines = self.source.lines().map(|line| match line.split_once(OBSTACLE) {
            None => line,
            Some((_, "")) => "",
            Some((_, rest)) => rest.strip_prefix(", unlike ").expect("only `, unlike LINE` may follow `; obstacle`"),
        });
        Case { source: lines.collect::<Vec<_>>().join("\n"), ..self.clone() }
    }

    /// The snapshot repeats the case, so that a reviewer has input and output in one file.
    pub fn assert_becomes(&self, output: &str) {
        assert_snapshot(
            &self.folder,
            &self.name,
            &format!("{}\n======== {} ========\n\n{output}", self.source, self.folder),
        );
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "snapshots/{}/{}.ir", self.folder, self.name)
    }
}

fn without_comment(line: &str) -> &str {
    // A `;` with no space before it is part of a descriptor.
    let code = line.split_once(" ;").map_or(line, |(code, _)| code);
    if code.starts_with(';') { "" } else { code }
}
