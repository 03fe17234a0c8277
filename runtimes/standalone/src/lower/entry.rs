//! The C function by which a kernel is called. It converts between C's conventions and those of the methods.

use lanner_metadata::Kind;

use super::module::passed_types;
use crate::Kernel;
use crate::exceptions::{NEGATIVE_SIZE, OUT_OF_MEMORY};
use crate::shape::Shape;
use crate::template::Macro;

/// The C function's parameter number `n`, with its type and how C widens it. An array is a pointer and a length.
pub fn c_parameter(Shape { of, is_array }: Shape, n: usize) -> String {
    match of.kind {
        _ if is_array => format!("ptr %arg{n}, i32 signext %length{n}"),
        Kind::Boolean | Kind::Char => format!("{} zeroext %arg{n}", of.llvm),
        Kind::Byte | Kind::Short | Kind::Int => format!("{} signext %arg{n}", of.llvm),
        _ => format!("{} %arg{n}", of.llvm),
    }
}

/// The code that turns the C function's parameter number `n` into [`method_argument`].
fn take_argument(Shape { of, is_array }: Shape, n: usize) -> String {
    if is_array {
        return Macro::TakeArray.expand(&[("n", &n), ("tag", &of.array_tag())]);
    }
    let cast = match of.kind {
        Kind::Boolean => return Macro::TakeBoolean.expand(&[("n", &n)]),
        Kind::Char => "zext",
        Kind::Byte | Kind::Short => "sext",
        _ => "bitcast",
    };
    Macro::TakeNumber.expand(&[("n", &n), ("cast", &cast), ("type", &of.llvm), ("wide_type", &passed_types(of.kind))])
}

fn method_argument(Shape { of, is_array }: Shape, n: usize) -> String {
    if is_array {
        format!("ptr %arg{n}, i32 %length{n}, i32 %tag{n}")
    } else {
        format!("{} %wide{n}", passed_types(of.kind))
    }
}

impl Kernel {
    /// `has_stack_space` says that the target's stack has an address space of its own.
    pub(super) fn entry(&self, has_stack_space: bool) -> String {
        let mut parameters = Vec::new();
        let mut take_arguments = String::new();
        // The first two are the arena and the depth of recursion.
        let mut arguments = vec!["ptr %arena".to_owned(), "i32 0".to_owned()];
        // LLVM calls an unnamed first block 0, and each array's check starts another.
        let mut calling_block = "0".to_owned();
        for (n, &shape) in self.parameters.iter().enumerate() {
            parameters.push(c_parameter(shape, n));
            take_arguments += &take_argument(shape, n);
            arguments.push(method_argument(shape, n));
            if shape.is_array {
                calling_block = format!("checked{n}");
            }
        }
        if self.result.is_some() {
            parameters.push("ptr %out".into());
        }
        let make_arena = if has_stack_space { Macro::MakeArenaInStackSpace } else { Macro::MakeArena };
        let release_arena = if self.allocates() { Macro::ReleaseArena.expand(&[]) } else { String::new() };
        let returned = self.returned_type(self.root);
        Macro::Entry.expand(&[
            ("symbol", &self.symbol),
            ("parameters", &parameters.join(", ")),
            ("make_arena", &make_arena.expand(&[])),
            ("take_arguments", &take_arguments),
            ("returned", &returned),
            ("root", &self.function_name(self.root)),
            ("arguments", &arguments.join(", ")),
            ("deliver", &self.deliver(&returned)),
            ("calling_block", &calling_block),
            ("release_arena", &release_arena),
            ("negative_size", &NEGATIVE_SIZE),
        ])
    }

    /// `returned` is the LLVM type that the root method returns.
    fn deliver(&self, returned: &str) -> String {
        match self.result {
            None => Macro::DeliverNothing.expand(&[]),
            Some(Shape { of, is_array: true }) => Macro::DeliverArray.expand(&[
                ("returned", &returned),
                ("element_shift", &of.kind.shift()),
                ("out_of_memory", &OUT_OF_MEMORY),
            ]),
            Some(Shape { of, is_array: false }) => Macro::DeliverPrimitive.expand(&[
                ("returned", &returned),
                ("cast", &if of.size < size_of::<i32>() { "trunc" } else { "bitcast" }),
                ("wide_type", &passed_types(of.kind)),
                ("type", &of.llvm),
            ]),
        }
    }
}
