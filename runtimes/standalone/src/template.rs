//! The LLVM text in `ll/`, whose placeholders are written `${name}`.

use std::fmt::{Display, Write};

pub const HELPERS: &str = include_str!("ll/helpers.ll");
const MACROS: &str = include_str!("ll/macros.ll");

/// Each placeholder's name, and what it stands for.
type Bindings<'a> = &'a [(&'a str, &'a dyn Display)];

/// The lines of `ll/macros.ll` between `macro NAME` and `end`.
#[derive(Clone, Copy, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Macro {
    Module,
    DeclareMethod,
    StaticArray,
    StaticObject,
    Entry,
    MakeArena,
    MakeArenaInStackSpace,
    ReleaseArena,
    TakeArray,
    TakeBoolean,
    TakeNumber,
    DeliverNothing,
    DeliverPrimitive,
    DeliverArray,
    Exec,
    LoadArray,
    LoadPrimitive,
}

impl Macro {
    pub fn expand(self, bindings: Bindings) -> String {
        fill(self.body(), bindings) + "\n"
    }

    fn body(self) -> &'static str {
        let (_, rest) = MACROS.split_once(&format!("\nmacro {self}\n")).expect("the file defines every macro");
        let (body, _) = rest.split_once("\nend\n").expect("every macro has an end");
        body
    }
}

/// The values are not searched for placeholders, so they may hold any text.
pub fn fill(mut template: &str, bindings: Bindings) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = template.split_once("${") {
        let (placeholder, after) = rest.split_once('}').expect("every placeholder is closed");
        let Some((_, value)) = bindings.iter().find(|&&(name, _)| name == placeholder) else {
            panic!("the placeholder `{placeholder}` has no value");
        };
        write!(text, "{before}{value}").expect("a string takes any text");
        template = after;
    }
    text + template
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn the_file_defines_exactly_the_macros_that_are_named_here() {
        let defined: Vec<_> = MACROS.lines().filter_map(|line| line.strip_prefix("macro ")).collect();
        assert_eq!(defined, Macro::iter().map(|name| name.to_string()).collect::<Vec<_>>());
        for name in Macro::iter() {
            assert!(!name.body().contains("\nmacro "), "{name} has no end");
        }
    }

    #[test]
    fn placeholders_are_filled_once() {
        assert_eq!(fill("{ ${a} }, ${b}${b}", &[("a", &"${b}"), ("b", &7)]), "{ ${b} }, 77");
    }
}
