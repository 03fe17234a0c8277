//! The places where compiled code meets the VM. Each is a statepoint whose bytes the patcher fills in.

use lanner_ir::{Dispatch, Exit, OnThrow};
use lanner_metadata::MethodId;

use crate::debug_info::StateShape;

#[derive(Clone, Copy, Debug)]
pub enum SiteKind {
    /// With no `on_throw`, it has a landing pad.
    Call {
        method: MethodId,
        dispatch: Dispatch,
        on_throw: Option<OnThrow>,
    },
    Stub(&'static str),
    /// The stub that allocates when the thread's buffer is full.
    Refill(&'static str),
    Poll,
    /// With the index of its speculation.
    Trap(Exit, usize),
    Return,
    Throw,
}

/// Which registers may hold a value while the VM looks at the frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    /// Only the one that Java code saves.
    CalleeSaved,
    /// The general ones, which the code gets back. So a slow path makes the fast path spill nothing.
    General,
    /// The code does not go on, and the VM saves them all.
    All,
}

impl SiteKind {
    pub fn kept_registers(self) -> Kept {
        match self {
            SiteKind::Poll | SiteKind::Refill(_) => Kept::General,
            SiteKind::Trap(..) => Kept::All,
            _ => Kept::CalleeSaved,
        }
    }
}

pub struct Site {
    pub kind: SiteKind,
    pub state: StateShape,
}

/// What lowering leaves for the patcher.
#[derive(Default)]
pub struct Sites {
    /// By statepoint id.
    pub all: Vec<Site>,
    pub speculations: Vec<u64>,
    pub has_unsafe_access: bool,
    /// A method in the code may use the stack's reserved pages, so returning must check for that.
    pub uses_reserved_stack: bool,
}
