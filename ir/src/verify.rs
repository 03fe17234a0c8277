//! The verifier. In every reachable block:
//!
//! 1. Each value is defined once, constants in no block, and parameters only as parameters.
//! 2. Each operand is a constant or is defined in a place that dominates its use.
//! 3. Operand and result types fit the operation.
//! 4. The terminator has the operands and edges of its kind, and each edge fits its target's parameters.
//! 5. Nothing jumps to the entry block.
//! 6. An `invoke` follows a call, and its edges are the only ways into their targets. `caught` is first in each block
//!    that an `invoke` unwinds to, and nowhere else.
//! 7. A call's state is in that call, and so is every caller's. No other state is.
//! 8. Monitors balance: every path to a place holds as many as its state lists, and none is held on the way out.
//!    A virtual object's monitor is listed but not held.
//! 9. Only states and virtual objects use a virtual object.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::analysis::{Cfg, Dominators, EdgeRef};
use crate::{Block, Call, Flow, Function, OnThrow, Op, Resume, Type, Value};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("invalid IR in {block}: {problem}")]
pub struct VerifyError {
    pub block: Block,
    pub problem: String,
}

macro_rules! require {
    ($holds:expr, $($problem:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($problem)*));
        }
    };
}

pub fn verify(f: &Function) -> Result<(), VerifyError> {
    let cfg = f.cfg();
    let dominators = f.dominators();
    let mut verifier = Verifier {
        f,
        cfg: &cfg,
        dominators: &dominators,
        places: SecondaryMap::with_capacity(f.value_count()),
        listed_monitors: SecondaryMap::new(),
    };
    for &block in &cfg.order {
        verifier.define(block).map_err(|problem| VerifyError { block, problem })?;
    }
    for &block in &cfg.order {
        let checked = verifier.instructions(block).and_then(|()| verifier.terminator(block));
        checked.map_err(|problem| VerifyError { block, problem })?;
    }
    let mut held = SecondaryMap::new();
    for &block in &cfg.order {
        verifier.count_listed_monitors(block);
    }
    for &block in &cfg.order {
        verifier.monitors(block, &mut held).map_err(|problem| VerifyError { block, problem })?;
    }
    Ok(())
}

struct Verifier<'a> {
    f: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// Parameters are at position 0, and instructions count from 1.
    places: SecondaryMap<Value, Option<(Block, u32)>>,
    /// For each state, how many monitors of real objects it and its callers list.
    listed_monitors: SecondaryMap<Value, u32>,
}

impl Verifier<'_> {
    fn define(&mut self, block: Block) -> Result<(), String> {
        let data = &self.f[block];
        let params = data.params.iter().map(|&value| (value, 0));
        for (value, position) in params.chain(data.insts.iter().copied().zip(1..)) {
            let op = self.f[value].op;
            require!(self.places[value].replace((block, position)).is_none(), "{value} is defined twice");
            require!(!matches!(op, Op::Const(_)), "the constant {value} is in a block");
            require!((op == Op::Param) == (position == 0), "{value} confuses parameter and instruction");
        }
        Ok(())
    }

    fn available(&self, value: Value, block: Block, position: u32) -> Result<(), String> {
        let is_available = match self.places[value] {
            Some((home, defined)) if home == block => defined < position,
            Some((home, _)) => self.dominators.dominates(home, block),
            None => self.f.as_const(value).is_some(),
        };
        require!(is_available, "{value} is used where its definition does not dominate; was it removed or moved?");
        Ok(())
    }

    fn is_virtual(&self, value: Value) -> bool {
        matches!(self.f[value].op, Op::Virtual(_))
    }

    fn types(&self, values: &[Value]) -> SmallVec<[Type; 32]> {
        values.iter().map(|&value| self.f[value].ty).collect()
    }

    fn instructions(&self, block: Block) -> Result<(), String> {
        let f = self.f;
        let unwinds = |edge: &EdgeRef| f[edge.from].end.flow == Flow::Invoke && edge.index == 1;
        let is_pad = self.cfg.predecessors(block).iter().any(unwinds);
        require!(!is_pad || !f[block].insts.is_empty(), "an invoke unwinds here, but nothing is caught");
        for (&value, position) in f[block].insts.iter().zip(1..) {
            let inst = &f[value];
            inst.args.iter().try_for_each(|&arg| self.available(arg, block, position))?;
            let types = self.types(&inst.args);
            require!(inst.op.accepts(&types, inst.ty), "{value}: {:?} cannot take {types:?} to {}", inst.op, inst.ty);
            require!((inst.op == Op::Caught) == (is_pad && position == 1), "{value}: caught is misplaced or missing");
            let uses_virtual = inst.args.iter().any(|&arg| self.is_virtual(arg));
            require!(!uses_virtual || inst.op.is_description(), "{value} uses an object that does not exist");
            let state = if inst.ty == Type::State { f.state(value).caller } else { f.state_of(value) };
            if let Some(state) = state {
                let in_call = f.state(state).frame.resume == Resume::InCall;
                require!(in_call == matches!(inst.op, Op::Call(_) | Op::State(_)), "{value}: {state} resumes wrongly");
            }
        }
        Ok(())
    }

    /// To be given the blocks in reverse postorder, in which a caller's state comes before its callee's.
    fn count_listed_monitors(&mut self, block: Block) {
        let f = self.f;
        for &state in f[block].insts.iter().filter(|&&value| matches!(f[value].op, Op::State(_))) {
            let parts = f.state(state);
            let real = parts.locks.iter().filter(|&&object| !self.is_virtual(object)).count() as u32;
            let own = real.saturating_sub(parts.frame.nested_locks.count_ones());
            let total = own + parts.caller.map_or(0, |caller| self.listed_monitors[caller]);
            if total > 0 {
                self.listed_monitors[state] = total;
            }
        }
    }

    /// An on-stack replacement starts with monitors, which its first state shows.
    fn monitors_at_entry(&self) -> u32 {
        let f = self.f;
        for &value in self.cfg.order.iter().flat_map(|&block| &f[block].insts) {
            if f[value].ty != Type::State
                && let Some(state) = f.state_of(value)
            {
                return self.listed_monitors[state].saturating_sub(u32::from(f[value].op == Op::Lock));
            }
        }
        0
    }

    /// `held` has the count at the start of each block that an earlier one leads to.
    fn monitors(&self, block: Block, held: &mut SecondaryMap<Block, Option<u32>>) -> Result<(), String> {
        let f = self.f;
        let data = &f[block];
        let listed = |state: Value| self.listed_monitors[state];
        let mut count = held[block].unwrap_or_else(|| self.monitors_at_entry());
        for &value in &data.insts {
            match f[value].op {
                Op::State(_) => continue,
                Op::Lock => count += 1,
                Op::Unlock => {
                    require!(count > 0, "{value} unlocks with no monitor held");
                    count -= 1;
                }
                Op::Call(Call { on_throw: OnThrow::Unwind, .. }) => {
                    let is_caught = data.end.flow == Flow::Invoke && data.insts.last() == Some(&value);
                    require!(count == 0 || is_caught, "{value} may unwind with a monitor held");
                }
                _ => {}
            }
            require!(
                f.state_of(value).is_none_or(|state| listed(state) == count),
                "{value}'s state has other monitors"
            );
        }
        match data.end.flow {
            Flow::Return | Flow::Throw => {
                require!(count == 0, "it leaves with a monitor held");
            }
            Flow::Trap(_) => {
                require!(listed(data.end.args[0]) == count, "its trap's state has other monitors");
            }
            _ => {}
        }
        for edge in &data.end.edges {
            require!(
                *held[edge.target].get_or_insert(count) == count,
                "monitors differ on the ways to {}",
                edge.target
            );
        }
        Ok(())
    }

    fn terminator(&self, block: Block) -> Result<(), String> {
        let (f, end) = (self.f, &self.f[block].end);
        end.uses().try_for_each(|value| self.available(value, block, u32::MAX))?;
        require!(!end.uses().any(|value| self.is_virtual(value)), "it passes on an object that does not exist");
        let shape = (&self.types(&end.args)[..], end.edges.len());
        let fits = match &end.flow {
            Flow::Open => false,
            Flow::Jump => matches!(shape, ([], 1)),
            Flow::Branch => matches!(shape, ([Type::Bool], 2)),
            Flow::Switch(keys) => shape == (&[Type::Int], keys.len() + 1) && keys.is_sorted_by(|a, b| a < b),
            Flow::Invoke => {
                matches!(shape, ([], 2))
                    && f[block].insts.last().is_some_and(|&call| matches!(f[call].op, Op::Call(_)))
                    && end
                        .edges
                        .iter()
                        .all(|edge| edge.args.is_empty() && self.cfg.predecessors(edge.target).len() == 1)
            }
            Flow::Return => {
                matches!(shape, ([] | [Type::Int | Type::Long | Type::Float | Type::Double | Type::Ref], 0))
            }
            Flow::Throw => matches!(shape, ([Type::Ref], 0)),
            Flow::Trap(_) => matches!(shape, ([Type::State], 0)) && f.state(end.args[0]).frame.resume != Resume::InCall,
        };
        require!(fits, "a malformed {:?} ends it", end.flow);
        for edge in &end.edges {
            require!(edge.target != f.entry, "it jumps to the entry block");
            require!(
                self.types(&edge.args) == self.types(&f[edge.target].params),
                "wrong arguments for {}",
                edge.target
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    fn problem(text: &str) -> String {
        super::verify(&crate::text::parse(text).unwrap()).unwrap_err().problem
    }

    #[test]
    fn finds_each_kind_of_fault() {
        let undominated = "b0(v0: bool):\n branch v0, b1, b2\nb1:\n v1 = int neg 1\n jump b2\nb2:\n return v1";
        assert!(problem(undominated).contains("does not dominate"));
        assert!(problem("b0(v0: int):\n v1 = int add v0, 1L\n return v1").contains("cannot take"));
        assert!(problem("b0:\n jump b1(1L)\nb1(v0: int):\n return v0").contains("wrong arguments"));
        let leaks = "b0(v0: ref):\n v1 = state state<m0 0 at 0 0> _, v0\n lock v0, v1\n return";
        assert!(problem(leaks).contains("leaves with a monitor held"));
        for misuse in
            ["int div 7, v1", "int*8 lanewise<add> v1, v1", "int*4 lanewise<sqrt> v1", "long*4 reinterpret v1"]
        {
            let text = format!("b0(v0: ref):\n v1 = int*4 load_lanes<int> v0, 0L\n v2 = {misuse}\n return");
            assert!(problem(&text).contains("cannot take"));
        }
        assert!(problem("b0:\n jump b0").contains("entry block"));
        assert!(problem("b0:\n v0 = ref caught\n throw v0").contains("caught is misplaced"));
        assert!(problem("b0:\n invoke b1, b2\nb1:\n return\nb2:\n v0 = ref caught\n throw v0").contains("malformed"));
        assert!(problem("b0:\n v0 = state state<m0 3 in_call 0 0> _\n poll v0\n return").contains("resumes wrongly"));
    }
}
