//! The checks that Java makes implicitly. One that keeps failing throws in compiled code, if the VM allows that.

use lanner_ir::{Cond, Const, Edge, Value};
use lanner_profile::Reason;

use super::{Parsed, Parser};

/// Nothing counts how often.
const FAILS: f32 = 0.02;

impl Parser<'_, '_> {
    pub(super) fn check_not_null(&mut self, object: Value) -> Parsed {
        let is_object = self.e.compare_zero(Cond::Ne, object);
        self.check(is_object, Reason::NullCheck)
    }

    pub(super) fn check(&mut self, holds: Value, reason: Reason) -> Parsed {
        let state = self.before();
        let class = match reason {
            Reason::NullCheck => "NullPointerException",
            Reason::BoundsCheck => "ArrayIndexOutOfBoundsException",
            Reason::DivisionByZero => "ArithmeticException",
            Reason::ClassCast => "ClassCastException",
            _ => "ArrayStoreException",
        };
        let has_failed = !self.e.may_speculate(reason, state);
        match has_failed.then(|| self.e.meta.preallocated_exception(class)).flatten() {
            None => self.e.check(holds, reason, state),
            Some(_) if self.e.may_speculate(Reason::ThrowsAgain, state) => {
                self.e.check(holds, Reason::ThrowsAgain, state)
            }
            Some(exception) => {
                let (passed, failed, frame) = (self.e.f.add_block(), self.e.f.add_block(), self.frame.clone());
                self.e.branch(holds, 1.0 - FAILS, Edge::to(passed, &[]), Edge::to(failed, &[]));
                self.e.block = failed;
                let exception = self.e.f.constant(Const::Java(exception));
                self.dispatch(exception)?;
                (self.e.block, self.frame) = (passed, frame);
            }
        }
        Ok(())
    }
}
