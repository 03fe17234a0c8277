//! Branches and switches, pruned by the profile; returns; and the search for an exception's handler.

use lanner_ir::{Binary, Builder, Cond, Edge, Exit, Fence, Flow, Op, Primitive, Resume, Type, Unary, Value};
use lanner_metadata::{Kind, Linked};
use lanner_profile::{CountedSite, Reason};

use super::{Parsed, Parser};
use crate::bytecode::Bytecode;
use crate::profiles::{RARE, Successors};

impl Parser<'_, '_> {
    /// `targets` are the taken and the untaken way.
    pub(super) fn branch(&mut self, cond: Cond, with_zero: bool, targets: [u32; 2]) -> Parsed {
        let right = self.pop()?;
        let holds = match self.comparisons.get(&right) {
            Some(&comparison) if with_zero => self.compare_directly(cond, comparison),
            _ if with_zero => self.e.compare_zero(cond, right),
            _ => self.pop().map(|left| self.e.compare(cond, left, right))?,
        };
        let may_end_loop = self.may_end_loop(targets[0])? || self.may_end_loop(targets[1])?;
        let successors = self.profiles.successors(self.e.meta, self.bci, 2, may_end_loop);
        if let Some(site) = self.counted_site(&successors) {
            let is_untaken = self.e.unary(Unary::Not, holds);
            let successor = self.e.convert(is_untaken, Type::Int);
            self.e.emit(Op::Count(site), Type::Void, &[successor]);
        }
        if let Some(never) = successors.shares.iter().position(|&share| share == 0.0)
            && !self.may_end_loop(targets[1 - never])?
        {
            let expected = if never == 0 { self.e.unary(Unary::Not, holds) } else { holds };
            let state = self.before();
            self.e.guard(expected, Exit { reason: successors.reason, speculative: true }, state);
            return self.goto(targets[1 - never]);
        }
        let edges = self.edges(&targets, &successors)?;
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
        let mut successors = self.profiles.successors(self.e.meta, self.bci, targets.len(), false);
        // A case costs nothing more if its code is compiled anyway.
        let reached: hashbrown::HashSet<_> =
            targets.iter().zip(&successors.shares).filter(|pair| *pair.1 > 0.0).map(|pair| *pair.0).collect();
        for (share, _) in successors.shares.iter_mut().zip(targets).filter(|(_, target)| reached.contains(*target)) {
            *share = share.max(RARE / targets.len() as f32);
        }
        let mut edges = self.edges(targets, &successors)?;
        if let Some(site) = self.counted_site(&successors) {
            for (successor, edge) in (0..).zip(&mut edges).filter(|(_, edge)| edge.probability > 0.0) {
                let on_edge = self.e.f.add_block();
                let mut b = Builder::at_end(self.e.f, on_edge);
                let successor = b.int(successor);
                b.emit(Op::Count(site), Type::Void, &[successor]);
                b.jump(edge.target, &edge.args);
                *edge = Edge { probability: edge.probability, ..Edge::to(on_edge, &[]) };
            }
        }
        self.e.end(Flow::Switch(keys.to_vec()), &[value], edges);
        Ok(())
    }

    /// Returns what instrumented code is to count at the current branch or switch, and notes whether any has before.
    fn counted_site(&mut self, successors: &Successors) -> Option<CountedSite> {
        if successors.is_settled {
            return None;
        }
        self.has_uncounted_branch |= !self.profiles.was_counted(self.bci);
        self.profiles.counted_site(self.bci, successors.shares.len())
    }

    fn edges(&mut self, targets: &[u32], successors: &Successors) -> Parsed<Vec<Edge>> {
        let trap = self.e.f.add_block();
        if successors.shares.contains(&0.0) {
            let state = self.before();
            Builder::at_end(self.e.f, trap).trap(Exit { reason: successors.reason, speculative: true }, state);
        }
        let edge = |(&target, &probability): (&u32, &f32)| {
            let edge = if probability == 0.0 { Edge::to(trap, &[]) } else { self.edge(target)? };
            Ok(Edge { probability, ..edge })
        };
        targets.iter().zip(&successors.shares).map(edge).collect()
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
