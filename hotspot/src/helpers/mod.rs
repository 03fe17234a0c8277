//! Builds the two modules of helper functions from the templates in `ll/`.
//!
//! A template is LLVM IR with these additions:
//! - `${a + b}` is the sum of those fields of the [`Config`], and `ref` is a pointer that the collector manages.
//! - `early` defines a function that is inlined before LLVM optimizes. Its body may call late functions.
//! - `late` defines one that is only a declaration, with the given effects, until the statepoints exist. Raw
//!   addresses, compressed references and the thread register appear only in these, so none outlives a safepoint.
//! - Both modules get everything else.
//!
//! Parsing costs time, so a module holds only what its function needs.

mod routines;
mod vectors;

use std::collections::BTreeSet;

use hashbrown::HashMap;

pub use self::vectors::scan_name;
use crate::config::Config;

const HEAD: &str = r#"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"
!0 = !{!"branch_weights", i32 1, i32 100000}
!1 = !{}
!2 = !{i32 0, i32 -2147483648}
"#;

/// A function or a declaration, as each module has it.
struct Item {
    early: String,
    late: String,
}

pub struct Helpers(HashMap<String, Item>);

impl Helpers {
    pub fn new(config: &Config) -> Helpers {
        let choose = |flag: i64, yes, no| if flag != 0 { yes } else { no };
        let templates = [
            include_str!("../ll/thread.ll"),
            include_str!("../ll/classes.ll"),
            include_str!("../ll/allocation.ll"),
            include_str!("../ll/bits.ll"),
            include_str!("../ll/locks.ll"),
            include_str!("../ll/copy.ll"),
            include_str!("../ll/references.ll"),
            choose(
                config.narrow_references,
                include_str!("../ll/references_narrow.ll"),
                include_str!("../ll/references_wide.ll"),
            ),
            choose(config.g1, include_str!("../ll/barriers_g1.ll"), include_str!("../ll/barriers_cards.ll")),
            &routines::templates(),
            &vectors::templates(),
        ];
        let (text, mut items) = (substitute(&templates.concat(), config), HashMap::new());
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with(';'));
        while let Some(line) = lines.next() {
            let Some(name) = names_in(line).next() else { continue };
            let mut define = |head: &str| {
                let body = lines.by_ref().take_while(|&it| it != "}").collect::<Vec<_>>().join("\n");
                format!("define linkonce_odr {} alwaysinline {{\n{body}\n}}\n", head.trim_end_matches('{'))
            };
            let item = if let Some((head, effects)) = line.strip_prefix("late ").and_then(|it| it.split_once(" | ")) {
                let effects = effects.trim_end_matches('{');
                Item { early: format!("declare {head} {effects} nounwind \"gc-leaf-function\"\n"), late: define(head) }
            } else {
                let text = line.strip_prefix("early ").map_or_else(|| format!("{line}\n"), define);
                Item { early: text.clone(), late: text }
            };
            items.insert(name.to_owned(), item);
        }
        Helpers(items)
    }

    /// The module to lower into, with the helpers of these names.
    pub fn early(&self, wanted: Vec<String>) -> String {
        self.module(wanted, |item| &item.early)
    }

    pub fn late(&self, wanted: Vec<String>) -> String {
        self.module(wanted, |item| &item.late)
    }

    fn module(&self, mut wanted: Vec<String>, text: fn(&Item) -> &String) -> String {
        let mut chosen = BTreeSet::new();
        while let Some(name) = wanted.pop() {
            if let Some(text) = self.0.get(&name).map(text).filter(|&it| chosen.insert(it)) {
                wanted.extend(names_in(text).map(String::from));
            }
        }
        chosen.into_iter().fold(HEAD.to_owned(), |module, text| module + text)
    }
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(['(', ' ', ',', '\n']).next(),
    })
}

fn substitute(template: &str, config: &Config) -> String {
    let mut parts = template.split("${");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for (fields, rest) in parts.filter_map(|part| part.split_once('}')) {
        let value =
            |field| config.named(field).unwrap_or_else(|| panic!("a template names {field}, which is no field"));
        text += &fields.split(" + ").map(value).sum::<i64>().to_string();
        text += rest;
    }
    [" ref ", "(ref ", " ref,"]
        .iter()
        .fold(text, |text, word| text.replace(word, &word.replace("ref", "ptr addrspace(1)")))
}
