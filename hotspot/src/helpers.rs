//! Builds the two modules of helper functions from the templates in `ll/`.
//!
//! A template is LLVM IR with these additions:
//! - `${a + b}` is the sum of those fields of the [`Config`], and `ref` is a pointer that the collector manages.
//! - `early` defines a function that is inlined before LLVM optimizes. Its body may call late functions.
//! - `late` defines one that is only a declaration, with the given effects, until the statepoints exist. Raw
//!   addresses, compressed references and the thread register appear only in these, so none outlives a safepoint.
//! - Both modules get everything else.

use crate::config::{Config, MATH_ROUTINES, data};

const HEAD: &str = r#"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"
!0 = !{!"branch_weights", i32 1, i32 100000}
!1 = !{}
"#;

pub struct Helpers {
    pub early: String,
    pub late: String,
}

impl Helpers {
    pub fn new(config: &Config) -> Helpers {
        let choose = |flag: i64, yes, no| if flag != 0 { yes } else { no };
        let templates = [
            HEAD,
            include_str!("ll/thread.ll"),
            include_str!("ll/classes.ll"),
            include_str!("ll/allocation.ll"),
            include_str!("ll/locks.ll"),
            include_str!("ll/copy.ll"),
            include_str!("ll/references.ll"),
            choose(
                config.narrow_references,
                include_str!("ll/references_narrow.ll"),
                include_str!("ll/references_wide.ll"),
            ),
            choose(config.g1, include_str!("ll/barriers_g1.ll"), include_str!("ll/barriers_cards.ll")),
            &MATH_ROUTINES.map(math_routine).concat(),
            &[("byte", 8), ("short", 16), ("int", 32), ("long", 64)].map(copy_routine).concat(),
        ];
        let mut helpers = Helpers { early: String::new(), late: String::new() };
        let text = substitute(&templates.concat(), config);
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with(';'));
        while let Some(line) = lines.next() {
            let mut body = || lines.by_ref().take_while(|&it| it != "}").collect::<Vec<_>>().join("\n");
            if let Some(head) = line.strip_prefix("early ") {
                let head = head.trim_end_matches('{');
                let definition = format!("define linkonce_odr {head} alwaysinline {{\n{}\n}}\n", body());
                helpers.early += &definition;
                helpers.late += &definition;
            } else if let Some((signature, effects)) = line.strip_prefix("late ").and_then(|it| it.split_once(" | ")) {
                helpers.early +=
                    &format!("declare {signature} {} nounwind \"gc-leaf-function\"\n", effects.trim_end_matches('{'));
                helpers.late += &format!("define linkonce_odr {signature} alwaysinline {{\n{}\n}}\n", body());
            } else {
                helpers.early += &format!("{line}\n");
                helpers.late += &format!("{line}\n");
            }
        }
        helpers
    }
}

fn math_routine(name: &str) -> String {
    let params = if name == "pow" { "double %x, double %y" } else { "double %x" };
    let routine = format!("@\"call.{}{name}\"", data!("d"));
    format!(
        "declare hidden double {routine}({params}) nounwind\n\
         late double @vm.{name}({params}) | memory(none) willreturn {{\n\
         %result = call double {routine}({params})\nret double %result\n}}\n"
    )
}

fn copy_routine((element, bits): (&str, u32)) -> String {
    let routine = format!("@\"call.StubRoutines::_j{element}_arraycopy\"");
    format!(
        "declare hidden void {routine}(ref %from, ref %to, i64 %count) nounwind\n\
         late void @vm.copy{bits}(ref %source, i64 %from, ref %destination, i64 %to, i64 %count) \
         | memory(argmem: readwrite) willreturn {{\n\
         %source.first = getelementptr i8, ref %source, i64 ${{{element}_base}}\n\
         %destination.first = getelementptr i8, ref %destination, i64 ${{{element}_base}}\n\
         %from.at = getelementptr i8, ref %source.first, i64 %from\n\
         %to.at = getelementptr i8, ref %destination.first, i64 %to\n\
         call void {routine}(ref %from.at, ref %to.at, i64 %count)\nret void\n}}\n"
    )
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
