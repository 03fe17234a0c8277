//! Finds the ways through a loop on which an iteration is idle, and how each value there depends on the iteration.

use hashbrown::{HashMap, HashSet};
use lanner_ir::analysis::EdgeRef;
use lanner_ir::{Access, Binary, Block, Cond, Flow, Function, Op, Order, Place, Type, Value, lanes, scopes};
use lanner_metadata::Kind;

use super::steps::{edges_with_steps, likely_steps};
use crate::loops::View;

/// How a value changes over idle iterations. One without a shape cannot be computed in a scan.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Uniform,
    /// An int that grows by one.
    Rising,
    /// It comes from elements at rising indices, so a vector has it for several iterations.
    Lanes,
}

/// How a scan makes sure of a condition.
#[derive(Clone, Copy)]
pub enum Test {
    /// Once, before it starts.
    Uniform,
    /// By its length: `rising` is to stay below `limit`, and with `is_index` also not to be negative.
    Bound { rising: Value, limit: Value, is_index: bool },
    /// In each lane.
    Lanes,
}

pub struct IdlePath {
    /// In reverse postorder, from the header to the latch.
    pub blocks: Vec<Block>,
    /// The edges between those that an idle iteration may take.
    edges: HashSet<(Block, usize)>,
    /// What an idle iteration adds to each of the header's parameters.
    pub steps: Vec<i64>,
    shapes: HashMap<Value, Shape>,
    /// The share of the iterations that are idle.
    share: f32,
}

impl IdlePath {
    pub fn find(f: &Function, view: &View) -> Option<IdlePath> {
        let steps = likely_steps(f, view)?;
        let mut path =
            IdlePath { blocks: Vec::new(), edges: HashSet::new(), steps, shapes: HashMap::new(), share: 0.0 };
        path.edges = edges_with_steps(f, view, &path.steps);
        path.keep_computable_blocks(f, view);
        path.keep_ways_to_latch(f, view);
        path.share = path.share_of_iterations(f, view);
        let tests_lanes = path.conditions(f).any(|condition| path.shape(view, condition) == Some(Shape::Lanes));
        tests_lanes.then_some(path)
    }

    pub fn shape(&self, view: &View, value: Value) -> Option<Shape> {
        if view.is_invariant(value) { Some(Shape::Uniform) } else { self.shapes.get(&value).copied() }
    }

    pub fn has_edge(&self, edge: EdgeRef) -> bool {
        self.edges.contains(&(edge.from, edge.index))
    }

    pub fn mean_run(&self) -> f32 {
        self.share / (1.0 - self.share).max(f32::EPSILON)
    }

    /// How many iterations run for each that leaves the idle path by a test which is not in lanes, such as the loop's own.
    pub fn mean_run_to_bound(&self, f: &Function, view: &View) -> f32 {
        let mut frequency = 0.0;
        for &block in &self.blocks {
            let end = &f[block].end;
            if end.flow == Flow::Branch && self.shape(view, end.args[0]) != Some(Shape::Lanes) {
                let leaving = usize::from(self.edges.contains(&(block, 0)));
                frequency += view.nest.frequency[block] * end.edges[leaving].probability;
            }
        }
        view.nest.frequency[view.each.header] / frequency.max(f32::MIN_POSITIVE)
    }

    pub fn instructions<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| &f[block].insts).copied()
    }

    pub fn lane_loads<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = (Value, Kind)> + 'a {
        self.instructions(f).filter_map(|value| match f[value].op {
            Op::Load(access) if self.shapes.get(&value) == Some(&Shape::Lanes) => Some((value, access.kind)),
            _ => None,
        })
    }

    /// Those of its guards and branches.
    fn conditions<'a>(&'a self, f: &'a Function) -> impl Iterator<Item = Value> + 'a {
        let guards = self.instructions(f).filter(|&value| matches!(f[value].op, Op::Guard(_)));
        let branches = self.blocks.iter().flat_map(|&block| &f[block].end.args).copied();
        guards.map(|guard| f[guard].args[0]).chain(branches)
    }

    pub fn only_exits_are_busy(&self, f: &Function, view: &View) -> bool {
        let is_idle_or_exit = |block: Block, index: usize| {
            self.edges.contains(&(block, index)) || !view.each.contains(f[block].end.edges[index].target)
        };
        let mut ahead_of_latch = self.blocks.iter().filter(|&&block| block != view.latch);
        ahead_of_latch.all(|&block| (0..f[block].end.edges.len()).all(|index| is_idle_or_exit(block, index)))
    }

    /// None if no scan can tell whether the condition has this outcome.
    pub fn test(&self, f: &Function, view: &View, condition: Value, outcome: bool) -> Option<Test> {
        match self.shape(view, condition) {
            Some(Shape::Uniform) => return Some(Test::Uniform),
            Some(Shape::Lanes) => return Some(Test::Lanes),
            _ => {}
        }
        let (Op::Compare(cond), &[left, right]) = (f[condition].op, &f[condition].args[..]) else { return None };
        let cond = if outcome { cond } else { cond.negated(f[left].ty) };
        let (rising, cond, limit) = match (self.shape(view, left)?, self.shape(view, right)?) {
            (Shape::Rising, Shape::Uniform) => (left, cond, right),
            (Shape::Uniform, Shape::Rising) => (right, cond.swapped(), left),
            _ => return None,
        };
        // Each of these holds below the limit.
        matches!(cond, Cond::Lt | Cond::Le | Cond::Ne | Cond::Below).then_some(Test::Bound {
            rising,
            limit,
            is_index: cond == Cond::Below,
        })
    }

    /// Goes forward from the header, and gives the values their shapes on the way.
    fn keep_computable_blocks(&mut self, f: &Function, view: &View) {
        for (&param, &step) in f[view.each.header].params.iter().zip(&self.steps) {
            match step {
                0 => self.shapes.insert(param, Shape::Uniform),
                1 if f[param].ty == Type::Int => self.shapes.insert(param, Shape::Rising),
                _ => None,
            };
        }
        for &block in &view.each.blocks {
            let ways_in = view.nest.cfg.predecessors(block).iter().copied();
            let ways_in: Vec<_> = ways_in.filter(|&edge| self.has_edge(edge)).collect();
            if block != view.each.header {
                self.shape_params(f, view, block, &ways_in);
            }
            let is_reached = block == view.each.header || !ways_in.is_empty();
            let is_computable = is_reached && f[block].insts.iter().all(|&value| self.visit(f, view, value));
            if is_computable {
                self.blocks.push(block);
            }
            for index in 0..f[block].end.edges.len() {
                if !is_computable || !self.can_follow(f, view, block, index) {
                    self.edges.remove(&(block, index));
                }
            }
        }
    }

    fn shape_params(&mut self, f: &Function, view: &View, block: Block, ways_in: &[EdgeRef]) {
        for (index, &param) in f[block].params.iter().enumerate() {
            let shapes: Vec<_> = ways_in.iter().map(|edge| self.shape(view, edge.of(f).args[index])).collect();
            let fits_lanes = |shape: &Option<Shape>| matches!(shape, Some(Shape::Uniform | Shape::Lanes));
            match shapes[..] {
                [Some(only)] => self.shapes.insert(param, only),
                [_, _, ..] if f[param].ty != Type::Ref && shapes.iter().all(fits_lanes) => {
                    self.shapes.insert(param, Shape::Lanes)
                }
                _ => None,
            };
        }
    }

    /// Returns whether an idle iteration may run the instruction.
    fn visit(&mut self, f: &Function, view: &View, value: Value) -> bool {
        let inst = &f[value];
        if let Some(shape) = self.shape_of_instruction(f, view, value) {
            self.shapes.insert(value, shape);
        }
        match inst.op {
            Op::Guard(_) => self.test(f, view, inst.args[0], true).is_some(),
            Op::Poll => view.poll(f) == Some(value),
            op => !op.effects().required && !op.effects().safepoint,
        }
    }

    fn shape_of_instruction(&self, f: &Function, view: &View, value: Value) -> Option<Shape> {
        use Shape::*;
        let inst = &f[value];
        if inst.op.is_description() || scopes::is_liveness_check(&inst.op) {
            return None;
        }
        let operands: Vec<Shape> = inst.args.iter().map(|&arg| self.shape(view, arg)).collect::<Option<_>>()?;
        let is_uniform = operands.iter().all(|&shape| shape == Uniform);
        match (inst.op, &operands[..]) {
            (Op::Load(Access { place: Place::Field(_) | Place::Element, order: Order::Plain, .. }), _)
                if is_uniform =>
            {
                Some(Uniform)
            }
            (Op::Load(Access { place: Place::Element, order: Order::Plain, .. }), [Uniform, Rising]) => {
                (inst.ty != Type::Ref).then_some(Lanes)
            }
            (Op::ArrayLength | Op::InstanceOf(_) | Op::HasClass(_), [Uniform]) => Some(Uniform),
            (Op::Binary(Binary::Add | Binary::Sub), [Rising, Uniform]) => Some(Rising),
            (Op::Binary(Binary::Add), [Uniform, Rising]) => Some(Rising),
            (op, _) if is_uniform && !op.effects().pinned => Some(Uniform),
            _ if operands.contains(&Lanes) && !operands.contains(&Rising) && lanes::has_lane_form(f, inst) => {
                Some(Lanes)
            }
            _ => None,
        }
    }

    fn can_follow(&self, f: &Function, view: &View, block: Block, index: usize) -> bool {
        let end = &f[block].end;
        match end.flow {
            Flow::Jump => true,
            // A scan can make sure of only one outcome of a test that is not in lanes.
            Flow::Branch => match self.test(f, view, end.args[0], index == 0) {
                Some(Test::Lanes) => true,
                Some(_) => end.edges[index].probability > end.edges[1 - index].probability,
                None => false,
            },
            _ => false,
        }
    }

    fn keep_ways_to_latch(&mut self, f: &Function, view: &View) {
        let mut kept: HashSet<Block> = HashSet::new();
        for &block in self.blocks.iter().rev() {
            for (index, edge) in f[block].end.edges.iter().enumerate() {
                if !kept.contains(&edge.target) {
                    self.edges.remove(&(block, index));
                }
            }
            let goes_on = (0..f[block].end.edges.len()).any(|index| self.edges.contains(&(block, index)));
            if goes_on || block == view.latch {
                kept.insert(block);
            }
        }
        self.blocks.retain(|block| kept.contains(block));
    }

    fn share_of_iterations(&self, f: &Function, view: &View) -> f32 {
        let mut shares: HashMap<Block, f32> = HashMap::from([(view.each.header, 1.0)]);
        for &block in &self.blocks {
            for (index, edge) in f[block].end.edges.iter().enumerate() {
                if self.edges.contains(&(block, index)) {
                    *shares.entry(edge.target).or_default() += shares[&block] * edge.probability;
                }
            }
        }
        shares.get(&view.latch).copied().unwrap_or(0.0)
    }
}
