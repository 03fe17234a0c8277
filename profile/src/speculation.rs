//! Why compiled code may leave for the interpreter, and the identity of each such guess.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};

/// What a guard expects. Recordings store the discriminant, so new reasons go at the end.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString, strum::FromRepr,
)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Reason {
    NullCheck,
    BoundsCheck,
    DivisionByZero,
    NegativeLength,
    ClassCast,
    ArrayStore,
    /// The profile never saw this path.
    Unreached,
    /// A constant pool entry was not resolved.
    Unresolved,
    Uninitialized,
    /// The profile saw only certain classes here.
    TypeProfile,
    /// An array's class is exactly its declared one.
    ExactArray,
    /// No exception has reached this call.
    UnseenException,
    /// A monitor is released in the reverse order of taking it.
    LockOrder,
    /// An intrinsic's arguments are in its fast range.
    Intrinsic,
    /// A check whose operands do not change can run before its loop.
    HoistedInvariant,
    /// Bounds checks that every iteration runs hold for the loop's whole range.
    HoistedBounds,
    /// As the two above, for checks that only some iterations run.
    HoistedConditional,
    /// A loop's counter does not overflow.
    LoopLimit,
    /// Several guards leave through one exit.
    SharedExit,
    /// Taken at random, to test the way back to the interpreter.
    Stress,
    /// A check that has failed once does not fail again.
    ThrowsAgain,
    /// A loop ends soon enough to need no poll.
    ShortLoop,
    /// An array that a loop writes is not one that it reads.
    DistinctArrays,
    /// Several iterations of an outer loop can run side by side.
    Jammed,
    /// A copy fills a new array.
    Unfilled,
    /// Instrumented code never saw this path or class in this inlining context. It ran only briefly, so this exit
    /// discards the code only if it is taken often.
    Unobserved,
    /// A short loop always has the length that the profile gives as its mean.
    FixedLength,
    /// One check stands for those of several neighbouring indices.
    MergedBounds,
    /// A branch that a loop does not change goes its usual way.
    InvariantBranch,
    /// An object is one of those that the enclosing locks hold.
    LockHeld,
    /// An object is a vector of the class of those that it is merged or combined with.
    VectorClass,
}

impl Reason {
    /// After this many failures the whole root does without the guess, whatever their sites.
    pub fn max_failures(self) -> usize {
        match self {
            // These gain too little to spend a compilation on each site.
            Reason::ExactArray | Reason::SharedExit | Reason::MergedBounds => 1,
            Reason::FixedLength | Reason::InvariantBranch => 2,
            // The root's ways keep changing, so no brief look can tell them.
            Reason::Unobserved => 3,
            _ => usize::MAX,
        }
    }
}

/// A reason at one bytecode of one method. A speculation that failed is never made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Speculation(pub u64);

impl Speculation {
    pub fn new(method: &str, bci: u32, reason: Reason) -> Self {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(method.as_bytes());
        Speculation((hasher.finish() << 24) | u64::from(bci & 0xffff) << 8 | reason as u64)
    }

    pub fn reason(self) -> Option<Reason> {
        Reason::from_repr(self.0 as u8)
    }

    pub fn bci(self) -> u32 {
        (self.0 >> 8) as u32 & 0xffff
    }
}
