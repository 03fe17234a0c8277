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
    Poll,
    /// With the index of its speculation.
    Trap(Exit, usize),
    Return,
    Throw,
}

impl SiteKind {
    /// The VM saves every register there, so a state's values need not be spilled.
    pub fn keeps_registers(self) -> bool {
        matches!(self, SiteKind::Poll | SiteKind::Trap(..))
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
