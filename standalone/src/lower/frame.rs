//! The LLVM text around the lowered functions: helpers, declarations, static tables and the C entry point.
//!
//! A method is `{i32 status, RESULT} (ptr arena, i32 depth, ARGS)`. A reference is a pointer, a length and a tag.

use std::collections::BTreeSet;

use inkwell::targets::TargetMachine;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Function, Op, Type};
use lanner_metadata::{Constant, Kind, MethodId, ObjectId};

use crate::Kernel;
use crate::exceptions::{ARRAY_STORE, NEGATIVE_SIZE, NULL_POINTER, OUT_OF_BOUNDS, OUT_OF_MEMORY};
use crate::kernel::{identifier, instructions};
use crate::shape::{Primitive, Shape};

fn parts(kind: Kind) -> &'static str {
    match Type::of(kind) {
        Type::Int => "i32",
        Type::Long => "i64",
        Type::Float => "float",
        Type::Double => "double",
        _ => "ptr, i32, i32",
    }
}

/// How C passes it: a type, and how that is widened.
pub fn c_parameter(it: &Primitive) -> String {
    match it.kind {
        Kind::Boolean | Kind::Char => format!("{} zeroext", it.llvm),
        Kind::Byte | Kind::Short | Kind::Int => format!("{} signext", it.llvm),
        _ => it.llvm.into(),
    }
}

pub fn object_name(object: ObjectId) -> String {
    format!("lanner_object_{}", object.0)
}

fn objects(f: &Function) -> impl Iterator<Item = ObjectId> {
    let ends = Cfg::new(f).order.into_iter().flat_map(|block| f[block].end.uses());
    let code = instructions(f).filter(|&it| f[it].ty != Type::State).flat_map(|it| f[it].args.iter().copied());
    code.chain(ends).filter_map(|it| f.as_object(it))
}

impl Kernel {
    /// Some assemblers take nothing but C's names.
    pub(super) fn function_name(&self, method: MethodId) -> String {
        format!("{}_m{}", identifier(&self.classes.symbols().method(method).name), method.0)
    }

    fn result_type(&self, method: MethodId) -> String {
        let result = self.classes.symbols().method(method).signature().result;
        result.map_or("{ i32 }".into(), |kind| format!("{{ i32, {} }}", parts(kind)))
    }

    pub(super) fn allocates(&self) -> bool {
        self.functions.values().any(|f| instructions(f).any(|it| matches!(f[it].op, Op::NewArray(_))))
    }

    pub(super) fn frame(&self, machine: &TargetMachine) -> String {
        let data = machine.get_target_data();
        let (layout, bits) = (data.get_data_layout(), 8 * data.get_pointer_byte_size(None));
        let layout = layout.as_str().to_string_lossy();
        let mut text = format!("target datalayout = \"{layout}\"\n{}", include_str!("helpers.ll"));
        for (word, value) in [
            ("SIZE", format!("i{bits}")),
            ("NARROW", if bits < 64 { "trunc" } else { "bitcast" }.into()),
            ("MOST_BYTES", (u64::MAX >> (65 - bits)).to_string()),
            ("NULL_POINTER", NULL_POINTER.to_string()),
            ("ARRAY_STORE", ARRAY_STORE.to_string()),
            ("OUT_OF_BOUNDS", OUT_OF_BOUNDS.to_string()),
        ] {
            text = text.replace(word, &value);
        }
        for &method in self.functions.keys() {
            let kinds = self.classes.symbols().method(method).signature().parameters;
            let parameters: Vec<_> = ["ptr", "i32"].into_iter().chain(kinds.into_iter().map(parts)).collect();
            let (result, name) = (self.result_type(method), self.function_name(method));
            text += &format!("declare {result} @{name}({}) #0\n", parameters.join(", "));
        }
        for object in self.functions.values().flat_map(objects).collect::<BTreeSet<_>>() {
            text += &format!("@{} = internal global {}, align 8\n", object_name(object), self.table(object));
        }
        // Without "no-builtins", plain loops would come to need the C library.
        text + &self.entry(layout.contains("-A")) + "attributes #0 = { nounwind \"no-builtins\" }\n"
    }

    /// Any other object only needs an address of its own.
    fn table(&self, object: ObjectId) -> String {
        let Some(elements) = self.statics.arrays.get(&object).filter(|it| !it.is_empty()) else { return "i8 0".into() };
        let ty = format!("i{}", 8 * self.element(self.classes.symbols().object(object).class).size);
        let bits = elements.iter().map(|it| match *it {
            Constant::Int(int) => format!("{ty} {int}"),
            Constant::Long(long) => format!("{ty} {long}"),
            Constant::Float(bits) => format!("{ty} {bits}"),
            Constant::Double(bits) => format!("{ty} {bits}"),
            _ => format!("{ty} 0"),
        });
        format!("[{} x {ty}] [{}]", elements.len(), bits.collect::<Vec<_>>().join(", "))
    }

    fn entry(&self, stack_is_apart: bool) -> String {
        let (mut parameters, mut args, mut code) = (Vec::new(), vec!["ptr %arena, i32 0".to_owned()], String::new());
        code += match stack_is_apart {
            true => "%slot = alloca ptr, addrspace(\"A\")\n%arena = addrspacecast ptr addrspace(\"A\") %slot to ptr\n",
            false => "%arena = alloca ptr\n",
        };
        code += "store ptr null, ptr %arena\n";
        for (n, &Shape { of, is_array }) in self.parameters.iter().enumerate() {
            if is_array {
                parameters.push(format!("ptr %arg{n}, i32 signext %length{n}"));
                code += &format!(
                    "%is_negative{n} = icmp slt i32 %length{n}, 0
                     br i1 %is_negative{n}, label %negative, label %checked{n}
                     checked{n}:\n"
                );
                args.push(format!("ptr %arg{n}, i32 %length{n}, i32 %tag{n}"));
                code += &format!(
                    "%is_null{n} = icmp eq ptr %arg{n}, null\n%tag{n} = select i1 %is_null{n}, i32 0, i32 {}\n",
                    of.array_tag()
                );
                continue;
            }
            parameters.push(format!("{} %arg{n}", c_parameter(of)));
            args.push(format!("{} %wide{n}", parts(of.kind)));
            code += &match of.kind {
                Kind::Boolean => {
                    format!("%is_true{n} = icmp ne i8 %arg{n}, 0\n%wide{n} = zext i1 %is_true{n} to i32\n")
                }
                Kind::Char => format!("%wide{n} = zext i16 %arg{n} to i32\n"),
                Kind::Byte | Kind::Short => format!("%wide{n} = sext {} %arg{n} to i32\n", of.llvm),
                _ => format!("%wide{n} = bitcast {0} %arg{n} to {0}\n", of.llvm),
            };
        }
        parameters.extend(self.result.map(|_| "ptr %out".into()));
        let (pair, root) = (self.result_type(self.root), self.function_name(self.root));
        let release = if self.allocates() { "call void @lanner.release(ptr %arena, ptr null)" } else { "" };
        format!(
            "define signext i32 @{}({}) #0 {{
             {code}
             %pair = call {pair} @{root}({}) alwaysinline
             %status = extractvalue {pair} %pair, 0
             %threw = icmp ne i32 %status, 0
             br i1 %threw, label %end, label %returned
             returned:
             {}
             end:
             %code = phi i32 [ %status, %{last} ], [ %delivery, %returned ]
             {release}
             ret i32 %code
             negative:
             ret i32 {NEGATIVE_SIZE}
             }}\n",
            self.symbol,
            parameters.join(", "),
            args.join(", "),
            self.deliver(&pair),
            last = self.parameters.iter().rposition(|it| it.is_array).map_or("0".into(), |n| format!("checked{n}")),
        )
    }

    /// Stores the result, and sets `%delivery` to the status.
    fn deliver(&self, pair: &str) -> String {
        let Some(Shape { of, is_array }) = self.result else { return "%delivery = add i32 0, 0\nbr label %end".into() };
        let (ty, cast) = (of.llvm, if of.size < 4 { "trunc" } else { "bitcast" });
        let store = match is_array {
            true => format!(
                "%length = extractvalue {pair} %pair, 2
                 %copy = call ptr @lanner.detach(ptr %result, i32 %length, i64 {})
                 %was_there = icmp ne ptr %result, null
                 %is_there = icmp ne ptr %copy, null
                 %is_lost = xor i1 %was_there, %is_there
                 %count = select i1 %is_there, i32 %length, i32 0
                 store ptr %copy, ptr %out
                 %field = getelementptr {{ ptr, i32 }}, ptr %out, i32 0, i32 1
                 store i32 %count, ptr %field
                 %delivery = select i1 %is_lost, i32 {OUT_OF_MEMORY}, i32 0",
                of.size.ilog2()
            ),
            false => format!(
                "%narrow = {cast} {} %result to {ty}\nstore {ty} %narrow, ptr %out\n%delivery = add i32 0, 0",
                parts(of.kind)
            ),
        };
        format!("%result = extractvalue {pair} %pair, 1\n{store}\nbr label %end")
    }
}
