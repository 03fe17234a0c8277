//! Invocations, and what becomes of their exceptions.

use lanner_ir::{Call, Const, Dispatch, OnThrow, Op, Resume, Type};
use lanner_metadata::{ClassId, MethodId, ObjectId};
use lanner_profile::Reason;

use super::{Parsed, Parser};
use crate::bytecode::Invocation;

/// The VM cannot always note which call threw. After this many misses, every handler is compiled.
const MAX_MISSED_HANDLERS: u32 = 4;

impl Parser<'_, '_> {
    pub(super) fn invoke(
        &mut self,
        how: Invocation,
        method: MethodId,
        receiver_check: Option<ClassId>,
        appendix: Option<ObjectId>,
    ) -> Parsed {
        let callee = self.e.meta.method(method);
        let signature = callee.signature();
        let dispatch = match how {
            // Method handle calls and dynamic call sites are linked to static adapters.
            _ if callee.is_static => Dispatch::Static,
            _ if callee.is_statically_bound => Dispatch::Direct,
            Invocation::Virtual => Dispatch::Virtual,
            Invocation::Interface => Dispatch::Interface,
            _ => Dispatch::Direct,
        };
        let count = signature.parameters.len().checked_sub(appendix.iter().count()).ok_or(self.malformed())?;
        let mut args = self.pop_many(count)?;
        if !matches!(how, Invocation::Static | Invocation::Dynamic) {
            let (receiver, state) = (*args.first().ok_or(self.malformed())?, self.before());
            self.check_not_null(receiver)?;
            // A dispatched call checks this itself.
            if let (Some(interface), Dispatch::Direct) = (receiver_check, dispatch) {
                let implements = self.e.emit(Op::InstanceOf(interface), Type::Bool, &[receiver]);
                self.e.check(implements, Reason::ClassCast, state);
            }
        }
        args.extend(appendix.map(|object| self.e.f.constant(Const::object(object))));
        args.push(self.state(self.bci, Resume::InCall, &self.frame.stack.clone()));

        let must_see_exception = !self.frame.locks.is_empty() || !self.body.handlers_at(self.bci).is_empty();
        let on_throw = if must_see_exception { OnThrow::Deoptimize } else { OnThrow::Unwind };
        let call = Call { method, dispatch, on_throw, has_appendix: appendix.is_some(), settled: false };
        let result = self.e.emit(Op::Call(call), signature.result.map_or(Type::Void, Type::of), &args);
        if must_see_exception && self.has_thrown() {
            let (pad, exception) = self.e.catch();
            let (normal, frame) = (std::mem::replace(&mut self.e.block, pad), self.frame.clone());
            self.dispatch(exception)?;
            (self.e.block, self.frame) = (normal, frame);
        }
        if signature.result.is_some() {
            self.push(result);
        }
        Ok(())
    }

    fn has_thrown(&self) -> bool {
        self.body.profile.at(self.bci).is_some_and(|site| site.exception_seen)
            || !self.e.meta.may_speculate(self.id, self.bci, Reason::UnseenException)
            || self.e.meta.request().missed_handlers >= MAX_MISSED_HANDLERS
    }
}
