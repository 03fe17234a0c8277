//! Sees through the calls by which a constant method handle reaches its method.
//!
//! The VM links a call from its bytecode, so such a target can be inlined but never called directly.

use lanner_frontend::intrinsics::{Intrinsic, Linker};
use lanner_ir::{Function, Type};

use super::{Candidate, Target, devirtualize};
use crate::Context;

/// The call's own method, unless it is one of the VM's method handle linkers.
pub fn target(f: &Function, cx: &mut Context, candidate: &Candidate) -> Option<Target> {
    let call = &f[candidate.value];
    let (_state, args) = call.args.split_last()?;
    let direct = Target { method: candidate.call.method, arity: args.len(), needs_null_check: false };
    let Some(Intrinsic::Linker(linker)) = Intrinsic::of(cx.meta, direct.method) else { return Some(direct) };
    let target = match linker {
        Linker::InvokeBasic => {
            let handle = f.as_object(*args.first()?)?;
            Target { method: cx.meta.handle_target(handle)?, ..direct }
        }
        Linker::ToStatic | Linker::ToSpecial | Linker::ToVirtual | Linker::ToInterface => {
            let member_name = f.as_object(*args.last()?)?;
            let mut method = cx.meta.member_target(member_name)?;
            let dispatches = matches!(linker, Linker::ToVirtual | Linker::ToInterface);
            if dispatches && !cx.meta.method(method).is_statically_bound {
                method = devirtualize::bind(f, cx, candidate, method)?;
            }
            Target { method, arity: args.len() - 1, needs_null_check: linker != Linker::ToStatic }
        }
    };
    // Code that cannot run may pair a handle with the wrong call.
    let signature = cx.meta.method(target.method).signature();
    let argument_types = args[..target.arity].iter().map(|&arg| f[arg].ty);
    let parameters_fit = signature.parameters.into_iter().map(Type::of).eq(argument_types);
    let result_fits = signature.result.map_or(Type::Void, Type::of) == call.ty;
    if parameters_fit && result_fits { Some(target) } else { None }
}
