//! The table of intrinsics, against the classes in the JDK's image.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use lanner_classfile::{ClassPath, Classes, split_method};
use lanner_frontend::Emitter;
use lanner_frontend::intrinsics::table::{Row, rows};
use lanner_frontend::intrinsics::vectors::VectorApiOp;
use lanner_frontend::intrinsics::{Expansion, Intrinsic, ObjectOp, Outcome, StringOp, Support};
use lanner_ir::{Builder, Const, Exit, Flow, Frame, Function, Op, Primitive, RefType, Resume, Routine, Type};
use lanner_metadata::{Answer, ClassId, Field, Kind, Metadata, MethodId, Question, Reply, Request, Vm};
use lanner_profile::Reason;
use strum::IntoEnumIterator;

fn jdk_classes() -> Classes {
    let found = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/find-jdk")).output().unwrap();
    assert!(found.status.success(), "{found:?}");
    let jdk = Path::new(str::from_utf8(&found.stdout).unwrap().trim_end());
    Classes::new(ClassPath::open(jdk, jdk.as_os_str()).unwrap())
}

fn methods_of(row: &Row, classes: &mut Classes) -> Vec<MethodId> {
    let class = classes.class(&row.class.replace('.', "/")).unwrap();
    let mut methods = classes.methods_of(class);
    methods.retain(|&id| {
        let method = classes.symbols().method(id);
        method.name == row.name && row.descriptor.as_ref().is_none_or(|wanted| *wanted == method.descriptor)
    });
    methods
}

#[test]
fn each_row_names_methods_of_the_jdk_that_no_other_row_names() {
    let mut classes = jdk_classes();
    let mut named = BTreeSet::new();
    for row in rows() {
        let methods = methods_of(row, &mut classes);
        assert!(!methods.is_empty(), "the JDK has no method for {row:?}");
        for method in methods {
            assert!(named.insert(method), "{} has two rows", classes.symbols().method_name(method));
            assert_eq!(Intrinsic::by_name(classes.symbols(), method), row.intrinsic);
        }
    }
}

#[test]
fn a_method_that_the_vm_does_not_list_is_no_intrinsic() {
    let mut classes = jdk_classes();
    let row = Row::find("java.util.zip.CRC32", "update", "(II)I").unwrap();
    let method = methods_of(row, &mut classes)[0];
    assert_eq!(Intrinsic::of(classes.symbols(), method), None);
    classes.set_intrinsics(|_, _, _| true);
    assert!(matches!(Intrinsic::of(classes.symbols(), method), Some(Intrinsic::Checksum(_))));
}

#[test]
fn each_expansion_gives_valid_ir_for_its_methods() {
    let mut classes = jdk_classes();
    classes.set_intrinsics(|_, _, _| true);
    for row in rows() {
        let expands = match row.intrinsic {
            None | Some(Intrinsic::Linker(_) | Intrinsic::Box(_)) => false,
            Some(Intrinsic::ReachabilityFence | Intrinsic::DesiredAssertionStatus) => false,
            // These need constant arguments, or a caller.
            Some(Intrinsic::Object(ObjectOp::AllocateInstance | ObjectOp::GetCallerClass)) => false,
            Some(Intrinsic::String(StringOp::HashCode | StringOp::Mismatch)) => false,
            Some(Intrinsic::Vector(entry)) => entry == VectorApiOp::Rebox,
            Some(_) => true,
        };
        for method in methods_of(row, &mut classes) {
            let name = classes.symbols().method_name(method);
            let expanded = expand(&mut classes, method);
            assert_eq!(expanded.is_some(), expands, "{name}");
            if let Some(Err(error)) = expanded.map(|f| lanner_ir::verify(&f)) {
                panic!("{name}: {error}");
            }
        }
    }
}

/// A VM for which every field holds an array of ints, and every class of the JDK is that array's.
struct AgreeableVm {
    int_array: ClassId,
}

impl Vm for AgreeableVm {
    fn ask(&mut self, question: &Question) -> Reply {
        let answer = match question {
            Question::JdkClass(_) => Answer::Class(self.int_array),
            Question::FindField { class, name } => Answer::Field(Field {
                holder: *class,
                name: name.clone(),
                kind: Kind::Reference,
                offset: 16,
                static_base: None,
                class: Some(self.int_array),
                is_volatile: false,
                is_final: false,
                is_stable: false,
                is_rewritten: false,
            }),
            _ => Answer::Unknown,
        };
        Reply { answer, ..Reply::unknown() }
    }
}

fn full_support() -> Support {
    use Primitive::*;
    Support {
        fused_multiply_add: true,
        rounding: true,
        lock_elision: true,
        math_routines: vec![Sin, Cos, Tan, Tanh, Cbrt, Exp, Log, Log10, Pow],
        bit_gather: true,
        half_floats: true,
        wide_sort: true,
        vector_api: true,
        float_vector_bits: 512,
        routines: Routine::iter().collect(),
        array_bases: [16; 4],
    }
}

/// A function that has the method's signature, and its expansion as its body. Each `Object` is an array of ints.
fn expand(classes: &mut Classes, method: MethodId) -> Option<Function> {
    let int_array = classes.class("[I").unwrap();
    let declared = classes.symbols().method(method).clone();
    let signature = declared.signature();
    let mut types = if declared.is_static { Vec::new() } else { vec![RefType::NON_NULL] };
    let (parameters, _) = split_method(&declared.descriptor).unwrap();
    for parameter in parameters {
        types.push(if parameter == "Ljava/lang/Object;" { RefType::exactly(int_array) } else { RefType::default() });
    }

    let mut f = Function::default();
    let entry = f.entry;
    let args: Vec<_> = signature.parameters.iter().map(|&kind| f.add_param(entry, Type::of(kind))).collect();
    let no_caller = f.constant(Const::Dead);
    let frame = Frame::new(method, 0, Resume::At, 0, 0);
    let state = Builder::at_end(&mut f, entry).emit(Op::State(frame), Type::State, &[no_caller]);
    let slow_path = f.add_block();
    Builder::at_end(&mut f, slow_path).trap(Exit { reason: Reason::Intrinsic, speculative: false }, state);

    let throw_path = f.add_block();
    let exception = f.add_param(throw_path, Type::Ref);
    Builder::at_end(&mut f, throw_path).end(Flow::Throw, &[exception], Vec::new());

    let mut vm = AgreeableVm { int_array };
    let request = Request { method, osr_bci: None, failed_speculations: Vec::new(), missed_handlers: 0 };
    let mut meta = Metadata::new(&mut vm, request, classes.symbols().clone());
    let mut e = Emitter { builder: Builder::at_end(&mut f, entry), meta: &mut meta };
    let support = &full_support();
    let mut expansion = Expansion {
        e: &mut e,
        support,
        method,
        args: &args,
        types: &types,
        state,
        slow_path,
        throw_path,
        is_last_chance: true,
    };
    let result = match expansion.expand()? {
        Outcome::Value(result) => Some(result),
        Outcome::Void => None,
        Outcome::Later => panic!("{} waits after its last chance", declared.name),
    };
    assert_eq!(result.map(|value| e.f[value].ty), signature.result.map(Type::of), "{}", declared.name);
    e.end(Flow::Return, result.as_slice(), Vec::new());
    Some(f)
}
