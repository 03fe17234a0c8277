//! Finds the blocks between a branch and the merge of all its paths, and says whether to run them all.

use lanner_frontend::intrinsics::Support;
use lanner_ir::{Access, Binary, Block, Flow, Function, Op, Order, Place, Type, Unary, Value};
use lanner_metadata::Kind;

use crate::loops::View;
use crate::loops::counted::Induction;
use crate::loops::linear::Linear;

const CYCLES_PER_WRONG_GUESS: f32 = 16.0;
const CYCLES_PER_INSTRUCTION: f32 = 0.3;
/// A profile says how often a branch is taken, and not whether in a pattern. So the gain has to be well over the cost.
const MIN_GAIN_OVER_COST: f32 = 1.5;
/// How far to look for the load that a condition comes from.
const MAX_DEPTH: usize = 5;

pub struct Region {
    /// It ends with the branch.
    pub entry: Block,
    /// In reverse postorder. Only `entry` and other arms lead to them.
    pub arms: Vec<Block>,
    pub merge: Block,
}

impl Region {
    pub fn starting_at(f: &Function, view: &View, entry: Block) -> Option<Region> {
        if f[entry].end.flow != Flow::Branch {
            return None;
        }
        let mut arms = Vec::new();
        let mut ahead: Vec<Block> = f[entry].end.edges.iter().map(|edge| edge.target).collect();
        loop {
            if ahead.iter().any(|&block| !view.each.contains(block) || block == view.each.header) {
                return None;
            }
            let next = *view.each.blocks.iter().find(|block| ahead.contains(block))?;
            ahead.retain(|&block| block != next);
            if ahead.is_empty() {
                return Some(Region { entry, arms, merge: next });
            }
            let ways_in = view.nest.cfg.predecessors(next);
            let is_inside = ways_in.iter().all(|edge| edge.from == entry || arms.contains(&edge.from));
            if !is_inside || !matches!(f[next].end.flow, Flow::Jump | Flow::Branch) {
                return None;
            }
            ahead.extend(f[next].end.edges.iter().map(|edge| edge.target));
            arms.push(next);
        }
    }

    fn instructions<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.arms.iter().flat_map(|&arm| &f[arm].insts).copied()
    }

    pub fn loads<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.instructions(f).filter(|&value| matches!(f[value].op, Op::Load(_)))
    }

    /// The entry, and the arms that branch again.
    fn branches<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Block> + 'a {
        let blocks = std::iter::once(self.entry).chain(self.arms.iter().copied());
        blocks.filter(|&block| f[block].end.flow == Flow::Branch)
    }

    /// Provided that its loads are in bounds.
    pub fn can_run_always(&self, f: &Function, support: &Support, view: &View, counter: &Induction) -> bool {
        // A load may rely on a test of its array's class.
        let compares_numbers = |block: Block| {
            let condition = &f[f[block].end.args[0]];
            matches!(condition.op, Op::Compare(_)) && f[condition.args[0]].ty != Type::Ref
        };
        let can_run = |value: Value| match f[value].op {
            Op::Load(access) => is_plain_number(access),
            // LLVM masks the stores to neighbouring elements, in vectors.
            Op::Store(access) => {
                let follows_counter = Linear::of(f, view, counter, f[value].args[1]).is_some();
                is_plain_number(access) && support.has_array_helpers() && !follows_counter
            }
            Op::Guard(_) | Op::State(_) | Op::Virtual(_) | Op::Compare(_) | Op::Select => true,
            Op::Unary(op) => op != Unary::Sqrt,
            op @ Op::Binary(_) => !op.effects().pinned,
            _ => false,
        };
        self.branches(f).all(compares_numbers) && self.instructions(f).all(can_run)
    }

    /// Both sides are in cycles for each time that the entry runs.
    pub fn pays(&self, f: &Function, view: &View) -> bool {
        let share = |block: Block| view.nest.frequency[block] / view.nest.frequency[self.entry].max(f32::MIN_POSITIVE);
        let mut gain = 0.0;
        for block in self.branches(f).filter(|&block| comes_from_element(f, view, f[block].end.args[0], MAX_DEPTH)) {
            let taken = f[block].end.edges[0].probability;
            gain += share(block) * taken.min(1.0 - taken) * CYCLES_PER_WRONG_GUESS;
        }
        let mut cost = 0.0;
        for &arm in &self.arms {
            let instructions: u8 = f[arm].insts.iter().fold(0, |sum, &value| sum.saturating_add(size(f[value].op)));
            cost += (1.0 - share(arm)) * f32::from(instructions) * CYCLES_PER_INSTRUCTION;
        }
        // LLVM converts plain arithmetic by itself.
        let touches_memory = self.instructions(f).any(|value| matches!(f[value].op, Op::Load(_) | Op::Store(_)));
        touches_memory && gain >= MIN_GAIN_OVER_COST * cost
    }
}

fn is_plain_number(access: Access) -> bool {
    access.place == Place::Element && access.order == Order::Plain && access.kind != Kind::Reference
}

/// Roughly, in machine instructions. A bounds check counts as its comparison, since most are hoisted.
fn size(op: Op) -> u8 {
    match op {
        Op::State(_) | Op::Virtual(_) | Op::Guard(_) => 0,
        Op::Store(_) => 3,
        Op::Binary(Binary::Mul) => 2,
        _ => 1,
    }
}

fn comes_from_element(f: &Function, view: &View, value: Value, depth: usize) -> bool {
    if depth == 0 || view.is_invariant(value) {
        return false;
    }
    matches!(f[value].op, Op::Load(Access { place: Place::Element, .. }))
        || f[value].args.iter().any(|&operand| comes_from_element(f, view, operand, depth - 1))
}
