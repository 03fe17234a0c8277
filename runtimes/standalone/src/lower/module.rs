//! The module that the functions are lowered into: helpers, declarations and static objects.

use std::collections::BTreeSet;

use inkwell::targets::TargetMachine;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Function, Op, Type};
use lanner_metadata::{Constant, Kind, MethodId, ObjectId};

use crate::Kernel;
use crate::exceptions::{ARRAY_STORE, NULL_POINTER, OUT_OF_BOUNDS};
use crate::kernel::{identifier, instructions};
use crate::template::{self, Macro};

/// The LLVM types in which methods pass a value. A reference is a pointer, a length and a tag.
pub fn passed_types(kind: Kind) -> &'static str {
    match Type::of(kind) {
        Type::Int => "i32",
        Type::Long => "i64",
        Type::Float => "float",
        Type::Double => "double",
        _ => "ptr, i32, i32",
    }
}

pub fn object_name(ObjectId(number): ObjectId) -> String {
    format!("lanner_object_{number}")
}

/// The constant objects that the code uses. Frame states do not count, since nothing deoptimizes.
fn objects(f: &Function) -> impl Iterator<Item = ObjectId> {
    let in_terminators = Cfg::new(f).order.into_iter().flat_map(|block| f[block].end.uses());
    let in_instructions =
        instructions(f).filter(|&value| f[value].ty != Type::State).flat_map(|value| f[value].args.iter().copied());
    in_instructions.chain(in_terminators).filter_map(|operand| f.as_object(operand))
}

fn helpers(pointer_bits: u32) -> String {
    template::fill(
        template::HELPERS,
        &[
            ("size_t", &format!("i{pointer_bits}")),
            ("narrow", &if pointer_bits < 64 { "trunc" } else { "bitcast" }),
            ("max_bytes", &((1_u64 << (pointer_bits - 1)) - 1)),
            ("null_pointer", &NULL_POINTER),
            ("array_store", &ARRAY_STORE),
            ("out_of_bounds", &OUT_OF_BOUNDS),
        ],
    )
}

impl Kernel {
    /// Some assemblers take nothing but C's names.
    pub(super) fn function_name(&self, method: MethodId) -> String {
        format!("{}_m{}", identifier(&self.classes.symbols().method(method).name), method.0)
    }

    /// The status, and then the method's result if it has one.
    pub(super) fn returned_type(&self, method: MethodId) -> String {
        let result = self.classes.symbols().method(method).signature().result;
        result.map_or("{ i32 }".into(), |kind| format!("{{ i32, {} }}", passed_types(kind)))
    }

    pub(super) fn allocates(&self) -> bool {
        self.functions.values().any(|f| instructions(f).any(|value| matches!(f[value].op, Op::NewArray(_))))
    }

    /// All of the module but the methods' bodies.
    pub(super) fn module_text(&self, machine: &TargetMachine) -> String {
        let target_data = machine.get_target_data();
        let data_layout = target_data.get_data_layout();
        let data_layout = data_layout.as_str().to_string_lossy();
        let has_stack_space = data_layout.contains("-A");
        let declarations: String = self.functions.keys().map(|&method| self.declaration(method)).collect();
        let objects: BTreeSet<_> = self.functions.values().flat_map(objects).collect();
        let static_objects: String = objects.into_iter().map(|object| self.static_object(object)).collect();
        Macro::Module.expand(&[
            ("data_layout", &data_layout),
            ("helpers", &helpers(8 * target_data.get_pointer_byte_size(None))),
            ("declarations", &declarations),
            ("static_objects", &static_objects),
            ("entry", &self.entry(has_stack_space)),
        ])
    }

    fn declaration(&self, method: MethodId) -> String {
        let arena_and_depth = ["ptr", "i32"];
        let kinds = self.classes.symbols().method(method).signature().parameters;
        let parameters: Vec<_> = arena_and_depth.into_iter().chain(kinds.into_iter().map(passed_types)).collect();
        Macro::DeclareMethod.expand(&[
            ("returned", &self.returned_type(method)),
            ("name", &self.function_name(method)),
            ("parameters", &parameters.join(", ")),
        ])
    }

    fn static_object(&self, object: ObjectId) -> String {
        let name = object_name(object);
        let Some(elements) = self.statics.arrays.get(&object).filter(|elements| !elements.is_empty()) else {
            return Macro::StaticObject.expand(&[("name", &name)]);
        };
        // Floats are written as integers, which keeps their exact bits.
        let ty = format!("i{}", 8 * self.element(self.classes.symbols().object(object).class).size);
        let typed_bits = elements.iter().map(|element| match *element {
            Constant::Int(int) => format!("{ty} {int}"),
            Constant::Long(long) => format!("{ty} {long}"),
            Constant::Float(bits) => format!("{ty} {bits}"),
            Constant::Double(bits) => format!("{ty} {bits}"),
            Constant::Null | Constant::Object(_) => format!("{ty} 0"),
        });
        Macro::StaticArray.expand(&[
            ("name", &name),
            ("length", &elements.len()),
            ("type", &ty),
            ("elements", &typed_bits.collect::<Vec<_>>().join(", ")),
        ])
    }
}
