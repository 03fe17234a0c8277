//! Keeps apart the paths that meet only to be told apart again, as an inlined test or a result that may be null does.
//! What each path knew then still holds behind the second test.
//!
//! ```text
//! b1: jump b3(null)     b2: jump b3(v1)             b1: jump b4     b2: jump b3(v1)
//! b3(v2): branch (eq v2, null), b4, b5       =>     b3(v2): branch (eq v2, null), b4, b5
//! ```

use hashbrown::HashSet;
use lanner_ir::analysis::{Cfg, EdgeRef};
use lanner_ir::{Binary, Block, Builder, Cond, Const, Edge, Flow, Function, Op, Type, Unary, Value, Values};

use crate::duplicate;

/// Instructions, states aside, in a block that is copied.
const MAX_SIZE: usize = 8;
const MAX_COPIES: usize = 4;
/// Merges on the way to the test. Each takes a round.
const MAX_CHAIN: usize = 2;

/// Returns whether anything changed. Folding the copied tests is left to the caller.
pub fn run(f: &mut Function) -> bool {
    let cfg = f.cfg();
    if cfg.order.iter().filter_map(|&block| flatten_diamond(f, &cfg, block)).count() > 0 {
        return true;
    }
    let mut edges = Vec::new();
    let mut chosen = HashSet::new();
    for &block in &cfg.order {
        let ways_in = cfg.predecessors(block);
        // A copy's own edges are not in the analysis.
        let is_plain = |edge: &EdgeRef| !cfg.is_retreating(edge.from, block) && !chosen.contains(&edge.from);
        if !f[block].params.is_empty() && ways_in.len() > 1 && ways_in.iter().all(is_plain) && is_cheap(f, block) {
            let deciding: Vec<_> = ways_in.iter().copied().filter(|edge| decides(f, edge.of(f), MAX_CHAIN)).collect();
            if (1..=MAX_COPIES).contains(&deciding.len()) {
                edges.extend(deciding.into_iter().take(ways_in.len() - 1));
                chosen.insert(block);
            }
        }
    }
    if !edges.is_empty() {
        duplicate::for_edges(f, &edges);
    }
    !edges.is_empty()
}

/// A branch that only chooses between 0 and 1 becomes its condition.
fn flatten_diamond(f: &mut Function, cfg: &Cfg, block: Block) -> Option<()> {
    let end = &f[block].end;
    if end.flow != Flow::Branch {
        return None;
    }
    let [yes, no] = [0, 1].map(|index| {
        let edge = &end.edges[index];
        let arm = &f[edge.target];
        let is_empty = arm.params.is_empty() && arm.insts.is_empty() && arm.end.flow == Flow::Jump;
        if is_empty && cfg.predecessors(edge.target).len() == 1 { &arm.end.edges[0] } else { edge }
    });
    if yes.target != no.target {
        return None;
    }
    let mut differing = (0..yes.args.len()).filter(|&index| yes.args[index] != no.args[index]);
    let index = differing.next().filter(|_| differing.next().is_none())?;
    let mut condition = end.args[0];
    let ty = f[yes.args[index]].ty;
    let values = (f.as_integer(yes.args[index])?, f.as_integer(no.args[index])?);
    let mut merged = yes.clone();
    let mut b = Builder::at_end(f, block);
    match values {
        (1, 0) => {}
        (0, 1) => condition = b.unary(Unary::Not, condition),
        _ => return None,
    }
    merged.args[index] = b.convert(condition, ty);
    b.jump(merged.target, &merged.args);
    Some(())
}

fn is_cheap(f: &Function, block: Block) -> bool {
    let is_work = |op: &Op| !op.is_description() && *op != Op::Anchor && op.counted_site().is_none();
    let work = || f[block].insts.iter().map(|&value| f[value].op).filter(is_work);
    work().count() <= MAX_SIZE && work().all(|op| !op.effects().safepoint && !op.effects().observable)
}

/// Whether the edge's arguments decide its target's branch, or make one of its guards fail.
fn decides(f: &Function, edge: &Edge, chain: usize) -> bool {
    let target = &f[edge.target];
    let incoming = |value| target.params.iter().position(|&param| param == value).map(|index| edge.args[index]);
    let outcome = |condition: Value| {
        let (Op::Compare(cond), &[left, right]) = (f[condition].op, &f[condition].args[..]) else { return None };
        let constant = f.as_const(right)?;
        // A method that returns a boolean masks it.
        if let (Op::Binary(op @ Binary::And), &[masked, mask]) = (f[left].op, &f[left].args[..]) {
            let result = op.evaluate(f[left].ty, f.as_integer(incoming(masked)?)?, f.as_integer(mask)?)?;
            return Some(super::arithmetic::holds(cond, result, f.as_integer(right)?));
        }
        let left = incoming(left)?;
        match (f[left].op, f[left].ty) {
            (Op::New(_) | Op::NewArray(_), _) => Some(cond == Cond::Ne),
            (Op::Const(passed), Type::Ref) => Some((passed == constant) == (cond == Cond::Eq)),
            _ => Some(super::arithmetic::holds(cond, f.as_integer(left)?, f.as_integer(right)?)),
        }
    };
    let fails = |&value: &Value| matches!(f[value].op, Op::Guard(_)) && outcome(f[value].args[0]) == Some(false);
    target.insts.iter().any(fails)
        || match target.end.flow {
            Flow::Jump if chain > 0 => {
                let next = &target.end.edges[0];
                let args: Values = next.args.iter().map(|&arg| incoming(arg).unwrap_or(arg)).collect();
                is_cheap(f, next.target) && args != next.args && decides(f, &Edge { args, ..next.clone() }, chain - 1)
            }
            Flow::Branch => outcome(target.end.args[0]).is_some(),
            Flow::Switch(_) => {
                incoming(target.end.args[0]).is_some_and(|key| matches!(f[key].op, Op::Const(Const::Java(_))))
            }
            _ => false,
        }
}
