//! Branches and switches, pruned by the profile; returns; and the search for an exception's handler.

use lanner_ir::{Binary, Builder, Cond, Edge, Exit, Fence, Flow, Op, Primitive, Resume, Type, Unary, Value};
use lanner_metadata::{Kind, Linked};
use lanner_profile::Reason;

use super::{Parsed, Parser};
use crate::bytecode::Bytecode;

const UNREACHED: Exit = Exit { reason: Reason::Unreached, speculative: true };
/// For a path that is compiled although the profile never saw it.
const RARE: f32 = 1e-4;

impl Parser<'_, '_> {
    /// `targets` are the taken and the untaken way.
    pub(super) fn branch(&mut self, cond: Cond, with_zero: bool, targets: [u32; 2]) -> Parsed {
        let right = self.pop()?;
        let holds = match self.comparisons.get(&right) {
            Some(&comparison) if with_zero => self.compare_directly(cond, comparison),
            _ if with_zero => self.e.compare_zero(cond, right),
            _ => self.pop().map(|left| self.e.compare(cond, left, right))?,
        };
        let shares = self.shares(2);
        if let Some(never) = shares.iter().position(|&share| share == 0.0)
            && !self.may_end_loop(targets[1 - never])?
        {
            let expected = if never == 0 { self.e.unary(Unary::Not, holds) } else { holds };
            let state = self.before();
            self.e.guard(expected, UNREACHED, state);
            return self.goto(targets[1 - never]);
        }
        let edges = self.edges(&targets, &shares)?;
        self.e.end(Flow::Branch, &[holds], edges);
        Ok(())
    }

    /// A loop's test stays a branch, so that the loop can still be counted.
    fn may_end_loop(&self, other_way: u32) -> Parsed<bool> {
        let here = self.node.block;
        let latches = |block: usize| &self.flow.blocks[block].latches;
        Ok(!latches(here).is_empty() || latches(self.flow.block_at(other_way)?).contains(&here))
    }

    pub(super) fn switch(&mut self, keys: &[i32], targets: &[u32]) -> Parsed {
        let value = self.pop()?;
        let mut shares = self.shares(targets.len());
        // A case costs nothing more if its code is compiled anyway.
        let reached: hashbrown::HashSet<_> =
            targets.iter().zip(&shares).filter(|pair| *pair.1 > 0.0).map(|pair| *pair.0).collect();
        for (share, _) in shares.iter_mut().zip(targets).filter(|(_, target)| reached.contains(*target)) {
            *share = share.max(RARE / targets.len() as f32);
        }
        let edges = self.edges(targets, &shares)?;
        self.e.end(Flow::Switch(keys.to_vec()), &[value], edges);
        Ok(())
    }

    /// Zero only for a successor that is to become a trap.
    fn shares(&self, count: usize) -> Vec<f32> {
        let Some(mut shares) = self.profile().and_then(|site| site.probabilities(count)) else {
            return vec![1.0 / count as f32; count];
        };
        if !self.e.meta.may_speculate(self.id, self.bci, Reason::Unreached) {
            shares.iter_mut().for_each(|share| *share = share.max(RARE / count as f32));
        }
        shares
    }

    fn edges(&mut self, targets: &[u32], shares: &[f32]) -> Parsed<Vec<Edge>> {
        let trap = self.e.f.add_block();
        if shares.contains(&0.0) {
            let state = self.before();
            Builder::at_end(self.e.f, trap).trap(UNREACHED, state);
        }
        let edge = |(&target, &probability): (&u32, &f32)| {
            let edge = if probability == 0.0 { Edge::to(trap, &[]) } else { self.edge(target)? };
            Ok(Edge { probability, ..edge })
        };
        targets.iter().zip(shares).map(edge).collect()
    }

    pub(super) fn return_from_method(&mut self, has_value: bool) -> Parsed {
        let result = match (has_value, self.method.signature().result) {
            (true, Some(kind)) => self.pop().map(|value| vec![self.narrow(value, kind)])?,
            (false, None) => Vec::new(),
            _ => return Err(self.malformed()),
        };
        if self.method.name == "<init>" {
            self.finish_constructor();
        }
        self.unlock_method();
        self.e.end(Flow::Return, &result, Vec::new());
        Ok(())
    }

    /// Bytecode may return or store any int as a smaller type.
    pub(super) fn narrow(&mut self, value: Value, kind: Kind) -> Value {
        match kind {
            Kind::Boolean => {
                let one = self.e.int(1);
                self.e.binary(Binary::And, value, one)
            }
            Kind::Byte => self.e.unary(Unary::ToByte, value),
            Kind::Char => self.e.unary(Unary::ToChar, value),
            Kind::Short => self.e.unary(Unary::ToShort, value),
            _ => value,
        }
    }

    fn finish_constructor(&mut self) {
        if self.e.meta.is_object(self.method.holder) {
            // The interpreter does not register the object again when it resumes at this return.
            let (this, state, done) = (self.e.f[self.e.f.entry].params[0], self.before(), self.e.f.add_block());
            let has_finalizer = self.e.primitive(Primitive::HasFinalizer, &[this]);
            let has_none = self.e.unary(Unary::Not, has_finalizer);
            self.e.leave_if(has_none, 1.0 - RARE, Edge::to(done, &[]));
            self.e.primitive(Primitive::RegisterFinalizer, &[this, state]);
            self.e.jump(done, &[]);
            self.e.block = done;
        }
        let stores = self.flow.instructions.iter().filter(|instruction| instruction.code == Bytecode::PutField);
        let mut links = stores.map(|store| self.body.link(store.bci));
        if links.any(|link| matches!(link, Some(Linked::Field(field)) if field.is_final || field.is_stable)) {
            let this = (!self.is_osr).then(|| self.e.f[self.e.f.entry].params[0]);
            self.e.emit(Op::Fence(Fence::Publish), Type::Void, this.as_slice());
        }
    }

    fn unlock_method(&mut self) {
        if self.method.is_synchronized {
            self.e.emit(Op::Unlock, Type::Void, &[self.frame.locks[0]]);
        }
    }

    /// Ends the block by taking `exception`, thrown at the current bytecode, to its handler or out of the method.
    pub(super) fn dispatch(&mut self, exception: Value) -> Parsed {
        self.frame.stack = vec![exception];
        for handler in self.body.handlers_at(self.bci) {
            match handler.class {
                _ if handler.catches_all => return self.goto(handler.target),
                Some(class) => {
                    let catches = self.e.emit(Op::InstanceOf(class), Type::Bool, &[exception]);
                    let edge = self.edge(handler.target)?;
                    self.e.leave_if(catches, 0.7, edge);
                }
                None => return self.throw_in_interpreter(Reason::Unresolved, exception),
            }
        }
        if self.frame.locks.len() > usize::from(self.method.is_synchronized) {
            return self.throw_in_interpreter(Reason::LockOrder, exception);
        }
        self.unlock_method();
        self.e.end(Flow::Throw, &[exception], Vec::new());
        Ok(())
    }

    fn throw_in_interpreter(&mut self, reason: Reason, exception: Value) -> Parsed {
        let state = self.state(self.bci, Resume::Throwing, &[exception]);
        self.e.leave(reason, state);
        Ok(())
    }
}
