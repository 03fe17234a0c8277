//! The guesses that the VM's own compiler made and lost.
//!
//! The counts do not show these. A method's profile stops growing once optimized code runs it, and after a lost guess
//! that code handles the general case without counting.

use serde::{Deserialize, Serialize};

use crate::Reason;

/// The VM's code left for the interpreter at this bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trap {
    pub bci: u32,
    pub kind: TrapKind,
    /// Whether the bytecode has thrown an exception. If it has not, only a guess failed, and none of Java's checks.
    pub has_thrown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TrapKind {
    /// A branch or a switch went a way that it had not gone before.
    Branch,
    /// A reference was null, or a divisor was zero.
    NullOrZero,
    Bounds,
    /// A receiver or the operand of a type test had an unexpected class.
    Class,
    /// An array was not of exactly its declared class, or could not hold a value.
    ArrayStore,
    /// An intrinsic's arguments were outside its fast range.
    Intrinsic,
}

impl Trap {
    /// Whether a guess of this reason, at the same bytecode, would fail as the VM's did.
    pub fn rules_out(self, reason: Reason) -> bool {
        match (self.kind, reason) {
            (TrapKind::Branch, Reason::Unreached)
            | (TrapKind::Class, Reason::TypeProfile)
            | (TrapKind::ArrayStore, Reason::ExactArray)
            | (TrapKind::Intrinsic, Reason::Intrinsic) => true,
            (TrapKind::NullOrZero, Reason::NullCheck | Reason::DivisionByZero | Reason::ThrowsAgain)
            | (TrapKind::Bounds, Reason::BoundsCheck | Reason::ThrowsAgain)
            | (TrapKind::Class, Reason::ClassCast | Reason::ThrowsAgain)
            | (TrapKind::ArrayStore, Reason::ArrayStore | Reason::ThrowsAgain) => self.has_thrown,
            _ => false,
        }
    }
}
