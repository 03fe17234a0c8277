//! Sees through the calls by which a constant method handle reaches its method.
//!
//! The VM links a call from its bytecode, so such a target can be inlined but never called directly.

use lanner_ir::{Function, Type};

use super::{Candidate, Target, devirtualize};
use crate::Context;

/// The call's own method, unless it is one of the VM's method handle linkers.
pub fn target(f: &Function, cx: &mut Context, it: &Candidate) -> Option<Target> {
    let args = &f[it.value].args[..f[it.value].args.len() - 1];
    let linker = cx.meta.method(it.call.method);
    let direct = Target { method: it.call.method, arity: args.len(), needs_null_check: false };
    if !linker.is_intrinsic || cx.meta.class(linker.holder).name != "java.lang.invoke.MethodHandle" {
        return Some(direct);
    }
    let name = linker.name.clone();
    let target = match name.as_str() {
        "invokeBasic" => Target { method: cx.meta.handle_target(f.as_object(args[0])?)?, ..direct },
        "linkToStatic" | "linkToSpecial" | "linkToVirtual" | "linkToInterface" => {
            let mut method = cx.meta.member_target(f.as_object(*args.last()?)?)?;
            if matches!(&name[6..], "Virtual" | "Interface") && !cx.meta.method(method).is_statically_bound {
                method = devirtualize::bind(f, cx, it, method)?;
            }
            Target { method, arity: args.len() - 1, needs_null_check: name != "linkToStatic" }
        }
        _ => return Some(direct),
    };
    // Code that cannot run may pair a handle with the wrong call.
    let signature = cx.meta.method(target.method).signature();
    let fits = signature.parameters.into_iter().map(Type::of).eq(args[..target.arity].iter().map(|&arg| f[arg].ty));
    (fits && signature.result.map_or(Type::Void, Type::of) == f[it.value].ty).then_some(target)
}
