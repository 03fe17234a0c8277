//! Vectorizes polynomial hashes and sums of sums, which LLVM does not. In such a loop each variable becomes a constant
//! combination of the variables, plus a term of the elements. Wrapping arithmetic lets each lane run over every Nth
//! element by itself, and the lanes be weighted and added at the end. The original loop stays behind for the iterations
//! that are left. Needs `range-checks` to have removed the loop's checks.
//!
//! ```text
//! for (i = 0; i < n; i++)            v = [0, 0, 0, h]
//!   h = 31 * h + a[i]         =>     for (i = 0; i + 4 <= n; i += 4) v = 31^4 * v + a[i..i + 4]
//!                                    h = sum(v * [31^3, 31^2, 31, 1])
//!                                    for (; i < n; i++) h = 31 * h + a[i]
//! ```

mod matrix;
mod system;

use hashbrown::HashMap;
use lanner_ir::{Binary, Builder, Cond, Const, Edge, Function, Lanewise, Op, Shape, Type, Value};

use self::matrix::Matrix;
use self::system::System;
use super::counted::advance;
use super::polls::STRIP;
use super::{Nest, View};
use crate::Context;

/// In a shorter loop, adding up the lanes and a second mispredicted exit cost what the vectors save.
const MIN_TRIPS: f32 = 32.0;

pub fn run(f: &mut Function, cx: &Context) {
    if !cx.support.has_array_helpers() {
        return;
    }
    let nest = Nest::new(f);
    // No two innermost loops share a block, and this pass renames nothing.
    for each in nest.loops.all.iter().filter(|each| each.is_innermost) {
        let view = nest.view(f, each);
        if view.trips() >= MIN_TRIPS
            && let Some(poll) = view.poll(f)
            && let Some(system) = System::find(f, &view)
        {
            f.here = f.position(poll);
            transform(f, &view, &system, poll);
            f.here = None;
        }
    }
}

/// A vector multiplication takes long, so more lanes pay until the iterations that are left over outweigh them.
fn lane_count(f: &Function, view: &View, system: &System) -> u8 {
    let has_longs = system.variables.iter().any(|&variable| f[variable].ty == Type::Long);
    match view.trips() {
        ..64.0 => 8,
        512.0.. if !has_longs => 32,
        _ => 16,
    }
}

fn transform(f: &mut Function, view: &View, system: &System, poll: Value) {
    let (header, lanes) = (view.each.header, lane_count(f, view, system));
    let originals = f[header].params.clone();
    let (start, params) = view.add_block_ahead(f);
    let again = f.add_block();

    let b = &mut Builder::at_end(f, start);
    let [first, limit] =
        [params[system.counted.counter.index], system.counted.limit].map(|it| b.convert(it, Type::Long));
    let (room, mask, strip) = (b.binary(Binary::Sub, limit, first), b.long(-i64::from(lanes)), b.long(STRIP));
    let in_vectors = b.binary(Binary::And, room, mask);
    let is_short = b.compare_zero(Cond::Le, in_vectors);
    b.leave_if(is_short, f32::from(lanes) / (2.0 * view.trips()), Edge::to(header, &params));
    let count = b.binary(Binary::Min, in_vectors, strip);

    let at_start: HashMap<_, _> = originals.iter().copied().zip(params.iter().copied()).collect();
    let vectors = VectorLoop { system, lanes, at_start: &at_start };
    let trips = view.trips().min(STRIP as f32) / f32::from(lanes);
    let ends = vectors.emit(b, count, trips);
    let mut at_end = vectors.inductions_after(b, count);
    at_end.extend(system.variables.iter().copied().zip(vectors.add_up(b, &ends)));
    let results: Vec<_> = originals.iter().map(|param| at_end[param]).collect();

    let has_more = b.compare(Cond::Lt, count, in_vectors);
    let repeats = (1.0 - STRIP as f32 / view.trips()).max(0.001);
    b.branch(has_more, repeats, Edge::to(again, &[]), Edge::to(header, &results));
    b.block = again;
    b.jump(start, &results);
    let state = view.state_leaving(f, poll, again);
    Builder::at_end(f, again).emit(Op::Poll, Type::Void, &[state]);

    let (stay, stays) = (system.counted.stay, 1.0 - 2.0 / f32::from(lanes));
    let edges = &mut f[header].end.edges;
    (edges[stay].probability, edges[1 - stay].probability) = (stays, 1.0 - stays);
}

struct VectorLoop<'a> {
    system: &'a System,
    lanes: u8,
    /// The value of each of the original header's parameters ahead of the vectors.
    at_start: &'a HashMap<Value, Value>,
}

impl VectorLoop<'_> {
    /// Runs `count` iterations, a positive multiple of the lanes. Returns each variable's lanes.
    fn emit(&self, b: &mut Builder, count: Value, trips: f32) -> Vec<Value> {
        let variables = &self.system.variables;
        let [head, done] = [(); 2].map(|()| b.f.add_block());
        let mut entry = vec![b.long(0)];
        for &variable in variables {
            // The last lane is the one that needs no weight at the end.
            let zero = b.f.constant(Const::integer(b.f[variable].ty, 0));
            let mut lanes = vec![zero; usize::from(self.lanes) - 1];
            lanes.push(self.at_start[&variable]);
            entry.push(b.pack(&lanes));
        }
        b.jump(head, &entry);

        b.block = head;
        let params: Vec<_> = entry.iter().map(|&value| b.f.add_param(head, b.f[value].ty)).collect();
        let (position, step) = (params[0], b.long(self.lanes.into()));
        let mut next = self.terms(b, position);
        let leap = self.system.step.power(self.lanes.into());
        for (row, sum) in next.iter_mut().enumerate() {
            for (column, &vector) in params[1..].iter().enumerate().filter(|&(column, _)| leap[row][column] != 0) {
                let factor = b.f.constant(Const::integer(b.shape(vector).scalar(), leap[row][column]));
                let product = b.binary_in_lanes(Binary::Mul, vector, factor);
                *sum = b.binary_in_lanes(Binary::Add, product, *sum);
            }
        }
        let advanced = b.binary(Binary::AddNoWrap, position, step);
        let has_more = b.compare(Cond::Lt, advanced, count);
        let back = Edge::to(head, &[&[advanced], &next[..]].concat());
        b.branch(has_more, 1.0 - 1.0 / trips, back, Edge::to(done, &[]));
        b.block = done;
        next
    }

    fn inductions_after(&self, b: &mut Builder, iterations: Value) -> HashMap<Value, Value> {
        let mut values = HashMap::new();
        for induction in &self.system.inductions {
            values.insert(induction.param, advance(b, self.at_start[&induction.param], induction.stride, iterations));
        }
        values
    }

    /// What the iterations from `position` on add to each variable. That is what they make of variables that are zero.
    fn terms(&self, b: &mut Builder, position: Value) -> Vec<Value> {
        let mut copies = self.inductions_after(b, position);
        for &variable in &self.system.variables {
            copies.insert(variable, b.zeros(Shape::of_scalars(b.f[variable].ty, self.lanes)));
        }
        for &value in &self.system.body {
            let inst = b.f[value].clone();
            let args: Vec<_> = inst.args.iter().map(|arg| copies.get(arg).copied().unwrap_or(*arg)).collect();
            let copy = if let Op::Load(access) = inst.op {
                let index = b.convert(args[1], Type::Long);
                b.load_lanes(access.kind, self.lanes, args[0], index)
            } else {
                b.emit_in_lanes(inst.op, inst.ty, &args)
            };
            copies.insert(value, copy);
        }
        self.system.next.iter().map(|next| copies[next]).collect()
    }

    /// Takes each lane through the iterations that follow its last one, and adds them up.
    fn add_up(&self, b: &mut Builder, vectors: &[Value]) -> Vec<Value> {
        let weights: Vec<Matrix> = (0..self.lanes).rev().map(|steps| self.system.step.power(steps.into())).collect();
        let mut results = Vec::new();
        for (row, &own) in vectors.iter().enumerate() {
            let ty = b.shape(own).scalar();
            let mut sum = None;
            for (column, &vector) in vectors.iter().enumerate() {
                if weights.iter().all(|weight| weight[row][column] == 0) {
                    continue;
                }
                let factors: Vec<_> =
                    weights.iter().map(|it| b.f.constant(Const::integer(ty, it[row][column]))).collect();
                let factors = b.pack(&factors);
                let product = b.lanewise(Lanewise::Mul, &[vector, factors]);
                sum = Some(sum.map_or(product, |sum| b.lanewise(Lanewise::Add, &[sum, product])));
            }
            results.push(b.reduce(Lanewise::Add, sum.expect("the last lane's weight is the identity")));
        }
        results
    }
}
