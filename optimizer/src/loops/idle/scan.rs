//! Builds the scan: the tests that it makes once, its length, and the loop over vectors.

use hashbrown::HashMap;
use lanner_frontend::intrinsics::Support;
use lanner_ir::analysis::EdgeRef;
use lanner_ir::{
    Binary, Block, Builder, Cond, Edge, Flow, Function, Lanewise, Op, Place, Primitive, Type, Unary, Value,
};

use super::path::{IdlePath, Shape, Test};
use crate::loops::View;
use crate::loops::counted::advance;
use crate::loops::polls::MAX_SHORT_TRIPS;

/// The probability that a test ahead of the scan fails.
const RARELY: f32 = 0.02;

#[derive(Clone, Copy)]
pub struct Vectors {
    pub lanes: u8,
    /// The second vector steps back to where one array's loads no longer straddle cache lines.
    pub are_aligned: bool,
}

/// Ends the builder's block with a scan, from which the header gets these parameters, advanced by what was skipped.
pub fn emit(b: Builder, support: &Support, view: &View, path: &IdlePath, params: &[Value], vectors: Vectors) {
    let (header, lanes) = (view.each.header, vectors.lanes);
    let values = b.f[header].params.iter().copied().zip(params.iter().copied()).collect();
    let mut scan = Scan { b, view, path, lanes, values, without_scan: Edge::to(header, params), count: None };
    scan.first_iteration();
    let misalignment = if vectors.are_aligned { scan.misalignment(support) } else { None };
    let skipped = scan.vector_loop(misalignment);

    let b = &mut scan.b;
    let mut advanced = params.to_vec();
    for (param, &step) in advanced.iter_mut().zip(&path.steps).filter(|(_, step)| **step != 0) {
        *param = advance(b, *param, step, skipped);
    }
    b.jump(header, &advanced);
}

struct Scan<'a> {
    b: Builder<'a>,
    view: &'a View<'a>,
    path: &'a IdlePath,
    lanes: u8,
    /// What stands for each of the loop's values: a rising one's first value, and the latest vector of one in lanes.
    values: HashMap<Value, Value>,
    without_scan: Edge,
    /// How many iterations stay within every bound so far, as a `Long` that may be negative.
    count: Option<Value>,
}

impl Scan<'_> {
    fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    fn shape(&self, value: Value) -> Option<Shape> {
        self.path.shape(self.view, value)
    }

    fn copy(&mut self, value: Value) {
        let inst = self.b.f[value].clone();
        let args: Vec<_> = inst.args.iter().map(|&arg| self.get(arg)).collect();
        let copy = self.b.emit_in_lanes(inst.op, inst.ty, &args);
        self.values.insert(value, copy);
    }

    /// The idle edges into a block other than the header.
    fn ways_in(&self, block: Block) -> Vec<EdgeRef> {
        self.view.nest.cfg.predecessors(block).iter().copied().filter(|&edge| self.path.has_edge(edge)).collect()
    }

    /// Computes all that is not in lanes, in the loop's own order. So each access follows the checks that it needs.
    fn first_iteration(&mut self) {
        for &block in &self.path.blocks {
            let data = self.b.f[block].clone();
            if let [only] = self.ways_in(block)[..] {
                for (&param, arg) in data.params.iter().zip(only.of(self.b.f).args.clone()) {
                    self.values.insert(param, self.get(arg));
                }
            }
            for &value in &data.insts {
                self.first_instruction(value);
            }
            if data.end.flow == Flow::Branch {
                self.require(data.end.args[0], self.path.has_edge(EdgeRef { from: block, index: 0 }));
            }
        }
    }

    fn first_instruction(&mut self, value: Value) {
        let inst = self.b.f[value].clone();
        match (inst.op, self.shape(value)) {
            (Op::Guard(_), _) => self.require(inst.args[0], true),
            // The scan does not rely on the loop for the bounds of what it reads.
            (Op::Load(access), Some(shape)) if access.place == Place::Element => {
                let (array, index) = (self.get(inst.args[0]), self.get(inst.args[1]));
                let length = self.b.emit(Op::ArrayLength, Type::Int, &[array]);
                let length = self.b.convert(length, self.b.f[index].ty);
                if shape == Shape::Lanes {
                    return self.bound(index, length, true);
                }
                let is_outside = self.b.compare(Cond::AboveEq, index, length);
                self.give_up_if(is_outside);
                self.copy(value);
            }
            (_, Some(Shape::Uniform | Shape::Rising)) => self.copy(value),
            _ => {}
        }
    }

    fn require(&mut self, condition: Value, outcome: bool) {
        match self.path.test(self.b.f, self.view, condition, outcome).expect("the idle path has a test for each") {
            Test::Uniform => {
                let holds = self.get(condition);
                let fails = if outcome { self.b.unary(Unary::Not, holds) } else { holds };
                self.give_up_if(fails);
            }
            Test::Bound { rising, limit, is_index } => self.bound(self.get(rising), self.get(limit), is_index),
            Test::Lanes => {}
        }
    }

    fn give_up_if(&mut self, condition: Value) {
        self.b.leave_if(condition, RARELY, self.without_scan.clone());
    }

    fn bound(&mut self, first: Value, limit: Value, is_index: bool) {
        if is_index {
            let is_negative = self.b.compare_zero(Cond::Lt, first);
            self.give_up_if(is_negative);
        }
        let [first, limit] = [first, limit].map(|end| self.b.convert(end, Type::Long));
        let room = self.b.binary(Binary::Sub, limit, first);
        self.count = Some(self.count.map_or(room, |count| self.b.binary(Binary::Min, count, room)));
    }

    /// Returns how many iterations are idle, as a `Long`. The second vector overlaps the first by the misalignment, and
    /// the last may overlap the one before.
    fn vector_loop(&mut self, misalignment: Option<Value>) -> Value {
        let lanes = i64::from(self.lanes);
        let (zero, step, most) = (self.b.long(0), self.b.long(lanes), self.b.long((MAX_SHORT_TRIPS - 1) * lanes));
        let count = self.count.unwrap_or(zero);
        let last = self.b.binary(Binary::Sub, count, step);
        let is_short = self.b.compare_zero(Cond::Lt, last);
        self.give_up_if(is_short);
        // The counter runs ahead of the vectors by the misalignment.
        let limit = misalignment.map_or(last, |ahead| self.b.binary(Binary::Add, last, ahead));
        let position_of =
            |b: &mut Builder, counter| misalignment.map_or(counter, |ahead| b.binary(Binary::Sub, counter, ahead));
        // The loop has no poll, so it has to be short.
        let limit = self.b.binary(Binary::Min, limit, most);

        let [head, tail, done] = [(); 3].map(|()| self.b.f.add_block());
        let [counter, base] = [head, done].map(|block| self.b.f.add_param(block, Type::Long));
        let position = if misalignment.is_some() { self.b.f.add_param(head, Type::Long) } else { counter };
        let lane = self.b.f.add_param(done, Type::Int);
        let param_count = self.b.f[head].params.len();
        self.b.jump(head, &[zero, zero][..param_count]);
        self.b.block = head;
        let busy_lane = self.first_busy_lane(position);
        let none = self.b.int(self.lanes.into());
        let is_found = self.b.compare(Cond::Ne, busy_lane, none);
        let ends = (0.5 * lanes as f32 / self.path.mean_run()).clamp(0.001, 0.4);
        self.b.leave_if(is_found, ends, Edge::to(done, &[position, busy_lane]));
        let next = self.b.binary(Binary::AddNoWrap, counter, step);
        let next_position = position_of(&mut self.b, next);
        let has_more = self.b.compare(Cond::Lt, next, limit);
        let again = Edge::to(head, &[next, next_position][..param_count]);
        self.b.branch(has_more, 1.0 - ends, again, Edge::to(tail, &[]));

        self.b.block = tail;
        let last = position_of(&mut self.b, limit);
        let busy_lane = self.first_busy_lane(last);
        self.b.jump(done, &[last, busy_lane]);
        self.b.block = done;
        let lane = self.b.convert(lane, Type::Long);
        self.b.binary(Binary::Add, base, lane)
    }

    /// How many lanes the first vector starts behind an aligned address, in an array with the widest elements.
    fn misalignment(&mut self, support: &Support) -> Option<Value> {
        let (load, kind) = self.path.lane_loads(self.b.f).max_by_key(|(_, kind)| kind.shift())?;
        let (array, first) = (self.get(self.b.f[load].args[0]), self.get(self.b.f[load].args[1]));
        let b = &mut self.b;
        let address = support.address(b, array, kind, first, kind.shift());
        let bytes = b.emit(Op::Primitive(Primitive::OffsetInPage), Type::Long, &address);
        let (shift, mask) = (b.int(kind.shift() as i32), b.long(i64::from(self.lanes) - 1));
        let elements = b.binary(Binary::Ushr, bytes, shift);
        Some(b.binary(Binary::And, elements, mask))
    }

    /// Runs the idle path with its branches turned into masks, for the iterations from `position` on.
    fn first_busy_lane(&mut self, position: Value) -> Value {
        // For each edge, the lanes that take it.
        let mut masks: HashMap<(Block, usize), Value> = HashMap::new();
        let mut mask = self.b.bool(true);
        for &block in &self.path.blocks {
            let data = self.b.f[block].clone();
            if block != self.view.each.header {
                mask = self.merge(block, &masks);
            }
            for &value in &data.insts {
                match self.b.f[value].op {
                    Op::Guard(_) => mask = self.narrow(mask, self.b.f[value].args[0], true),
                    _ if self.shape(value) != Some(Shape::Lanes) => {}
                    Op::Load(_) => self.load_lanes(value, position),
                    _ => self.copy(value),
                }
            }
            for index in (0..data.end.edges.len()).filter(|&index| self.path.has_edge(EdgeRef { from: block, index })) {
                let taken = data.end.args.first().map_or(mask, |&condition| self.narrow(mask, condition, index == 0));
                masks.insert((block, index), taken);
            }
        }
        let mask = self.b.in_all_lanes(mask, self.lanes);
        let is_busy = self.b.lanewise(Lanewise::Not, &[mask]);
        self.b.first_lane(is_busy)
    }

    /// Selects the block's parameters, and returns the lanes that reach it.
    fn merge(&mut self, block: Block, masks: &HashMap<(Block, usize), Value>) -> Value {
        let ways_in = self.ways_in(block);
        let mask_of = |edge: &EdgeRef| masks[&(edge.from, edge.index)];
        for (index, param) in self.b.f[block].params.clone().into_iter().enumerate() {
            if self.shape(param) != Some(Shape::Lanes) {
                continue;
            }
            let passed = |scan: &Self, edge: &EdgeRef| scan.get(passed_arg(scan.b.f, edge, index));
            let mut merged = passed(self, &ways_in[0]);
            for edge in &ways_in[1..] {
                let other = passed(self, edge);
                merged = self.b.emit_in_lanes(Op::Select, self.b.f[param].ty, &[mask_of(edge), other, merged]);
            }
            self.values.insert(param, merged);
        }
        ways_in[1..]
            .iter()
            .fold(mask_of(&ways_in[0]), |all, edge| self.b.binary_in_lanes(Binary::Or, all, mask_of(edge)))
    }

    /// The lanes of `mask` in which the condition has this outcome. One that is not in lanes has been made sure of.
    fn narrow(&mut self, mask: Value, condition: Value, outcome: bool) -> Value {
        if self.shape(condition) != Some(Shape::Lanes) {
            return mask;
        }
        let holds = self.get(condition);
        let wanted = if outcome { holds } else { self.b.emit_in_lanes(Op::Unary(Unary::Not), Type::Bool, &[holds]) };
        self.b.binary_in_lanes(Binary::And, mask, wanted)
    }

    fn load_lanes(&mut self, load: Value, position: Value) {
        let inst = self.b.f[load].clone();
        let Op::Load(access) = inst.op else { unreachable!("the caller has matched a load") };
        let (array, first) = (self.get(inst.args[0]), self.get(inst.args[1]));
        let first = self.b.convert(first, Type::Long);
        let index = self.b.binary(Binary::AddNoWrap, first, position);
        let loaded = self.b.load_lanes(access.kind, self.lanes, array, index);
        self.values.insert(load, loaded);
    }
}

fn passed_arg(f: &Function, edge: &EdgeRef, index: usize) -> Value {
    edge.of(f).args[index]
}
