//! The two ways into a function.

use lanner_ir::{Const, Fence, Op, Primitive, Type, Unary, Value};

use super::{Parsed, Parser};
use crate::Unparsable;
use crate::intrinsics::Intrinsic;

impl Parser<'_, '_> {
    pub(super) fn enter_method(&mut self) -> Parsed {
        let entry = self.e.block;
        let kinds = self.method.signature().parameters;
        let params: Vec<_> = kinds.into_iter().map(|kind| self.e.f.add_param(entry, Type::of(kind))).collect();
        self.frame.locals = self.e.slots(&params);
        let dead = self.e.dead();
        self.frame.locals.resize(self.method.max_locals as usize, dead);
        if self.method.is_synchronized {
            let owner = if self.method.is_static {
                let mirror = self.e.meta.mirror(self.method.holder).ok_or(Unparsable::NoBytecode)?;
                self.e.f.constant(Const::Java(mirror))
            } else {
                params[0]
            };
            self.lock(owner, 0);
        }
        // The method is empty, and the VM does not list it as an intrinsic.
        if Intrinsic::by_name(self.e.meta, self.id) == Some(Intrinsic::ReachabilityFence) {
            self.e.emit(Op::Fence(Fence::Reachability), Type::Void, &params);
        }
        self.goto(0)
    }

    /// The buffer holds the locals, last first, then two words for each monitor, oldest last.
    pub(super) fn enter_loop(&mut self, bci: u32, depths: &[Option<usize>]) -> Parsed {
        let block = self.flow.block_at(bci)?;
        let entry = self.e.block;
        let buffer = self.e.f.add_param(entry, Type::Long);
        let locals = self.method.max_locals as usize;
        for local in 0..locals {
            let value = match self.liveness.at_entry(block).type_of(local) {
                Some(ty) => self.read_word(buffer, locals - 1 - local - usize::from(ty.is_wide()), ty),
                None => self.e.dead(),
            };
            self.frame.locals.push(value);
        }
        let monitors = depths[block].ok_or(Unparsable::Malformed(bci))? + usize::from(self.method.is_synchronized);
        for monitor in 0..monitors {
            let owner = self.read_word(buffer, locals + 2 * (monitors - monitor) - 1, Type::Ref);
            self.frame.locks.push(owner);
        }
        self.e.primitive(Primitive::OsrEnd, &[buffer]);
        self.outer_loops = self.flow.loops_around(block);
        self.node.copy = self.outer_loops.len();
        self.goto(bci)
    }

    fn read_word(&mut self, buffer: Value, word: usize, ty: Type) -> Value {
        let word = self.e.int(word as i32);
        if ty == Type::Ref {
            return self.e.primitive(Primitive::OsrReference, &[buffer, word]);
        }
        let bits = self.e.primitive(Primitive::OsrBits, &[buffer, word]);
        let bits = if ty.is_wide() { bits } else { self.e.convert(bits, Type::Int) };
        if ty.is_float() { self.e.emit(Op::Unary(Unary::Bitcast), ty, &[bits]) } else { bits }
    }
}
