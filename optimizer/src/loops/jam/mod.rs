//! Unroll-and-jam: runs several iterations of an outer loop side by side in one inner loop. Each keeps its own order
//! of floating-point operations, but their chains overlap, and an element that all of them update is stored once.
//! If all read the same elements, as the bodies in a simulation do, they share one vector in place of a copy each.
//! The original loop stays behind for the iterations that are left. Needs an inner loop with no poll.
//!
//! ```text
//! for (i = 0; i < n; i++)                  for (i = 0; i + 1 < n; i += 2)
//!   for (j...) s += w[i][j] * x[j]   =>      for (j...) { s += w[i][j] * x[j]; t += w[i + 1][j] * x[j] }
//!   out[i] = s                               out[i] = s; out[i + 1] = t
//! ```
//!
//! Nothing is written before the last guard of the inner loops, so they all leave at the start of the first iteration.

mod plan;
mod vectors;

use hashbrown::HashMap;
use lanner_ir::{Binary, Block, Builder, Cond, Const, Edge, Exit, Function, Op, Type, Value, Values};
use lanner_profile::Reason;

use self::plan::Plan;
use super::{Nest, View, way_in};
use crate::Context;

const EXIT: Exit = Exit { reason: Reason::Jammed, speculative: true };

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    // A loop that holds just one other shares no block with another such.
    for each in nest.loops.all.iter().filter(|each| !each.is_innermost) {
        let outer = nest.view(f, each);
        let Some(plan) = Plan::new(f, &outer) else { continue };
        let frame = f.state(f[plan.poll].args[0]).frame;
        if cx.meta.may_speculate(frame.method, frame.bci, Reason::Jammed) {
            jam(f, &outer, &plan);
        }
    }
}

/// One iteration's copies of the outer loop's values.
#[derive(Clone, Default)]
struct Lane(HashMap<Value, Value>);

impl Lane {
    fn get(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    fn all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn bind(&mut self, params: &[Value], args: &[Value]) {
        self.0.extend(params.iter().copied().zip(args.iter().copied()));
    }

    fn copy(&mut self, b: &mut Builder, value: Value) {
        let inst = b.f[value].clone();
        b.f.here = b.f.position(value);
        self.0.insert(value, b.emit_in_lanes(inst.op, inst.ty, &self.all(&inst.args)));
        b.f.here = None;
    }

    /// For what runs ahead of its turn.
    fn copy_early(&mut self, b: &mut Builder, value: Value, state: Value) {
        match b.f[value].op {
            Op::Guard(_) => b.guard(self.get(b.f[value].args[0]), EXIT, state),
            op if op.is_description() || op == Op::Poll => {}
            _ => self.copy(b, value),
        }
    }

    fn require_distinct(&self, b: &mut Builder, (read, written): (Value, Value), state: Value) {
        let differ = b.compare(Cond::Ne, self.get(read), written);
        b.guard(differ, EXIT, state);
    }
}

fn params_like(f: &mut Function, block: Block, models: &[Value]) -> Vec<Value> {
    models.iter().map(|&model| f.add_param(block, f[model].ty)).collect()
}

fn jam(f: &mut Function, outer: &View, plan: &Plan) {
    let (start, params) = outer.add_block_ahead(f);
    let (header, body) = (outer.each.header, f.add_block());
    let originals = f[header].params.clone();

    // Its jump only gives the state its values.
    Builder::at_end(f, start).jump(header, &params);
    let state = outer.state_leaving(f, plan.poll, start);
    let b = &mut Builder::at_end(f, start);
    b.emit(Op::Poll, Type::Void, &[state]);
    let counter = plan.outer.counter;
    let [first, limit] = [params[counter.index], plan.outer.limit].map(|end| b.convert(end, Type::Long));
    let ahead = b.long((plan.lanes - 1) * counter.stride);
    let last = b.binary(Binary::AddNoWrap, first, ahead);
    let has_enough = b.compare(plan.outer.cond, last, limit);
    b.branch(has_enough, 1.0 - plan.lanes as f32 / outer.trips(), Edge::to(body, &[]), Edge::to(header, &params));

    b.block = body;
    let mut lanes: Vec<_> = (0..plan.lanes).map(|number| open_lane(b, plan, &params, number, state)).collect();
    if plan.is_in_vectors {
        vectors::inner_loop(b, outer, plan, &mut lanes, state);
    } else {
        inner_loop(b, plan, &mut lanes, state);
    }
    let mut carried = Values::from_slice(&params);
    for lane in &mut lanes {
        lane.bind(&originals, &carried);
        carried = close_lane(b, outer, plan, lane);
    }
    b.jump(start, &carried);

    let repeats = 1.0 - 2.0 / (plan.lanes + 1) as f32;
    let edges = &mut f[header].end.edges;
    (edges[plan.outer.stay].probability, edges[1 - plan.outer.stay].probability) = (repeats, 1.0 - repeats);
}

/// Runs an iteration as far as its inner loop.
fn open_lane(b: &mut Builder, plan: &Plan, params: &[Value], number: i64, state: Value) -> Lane {
    let mut lane = Lane::default();
    for induction in &plan.inductions {
        let distance = b.f.constant(Const::integer(b.f[induction.param].ty, number * induction.stride));
        let add = if induction.param == plan.outer.counter.param { Binary::AddNoWrap } else { Binary::Add };
        lane.0.insert(induction.param, b.binary(add, params[induction.index], distance));
    }
    plan.before.iter().for_each(|&value| lane.copy_early(b, value, state));
    for &pair in plan.distinct.iter().filter(|(read, _)| !plan.body.contains(read)) {
        lane.require_distinct(b, pair, state);
    }
    lane
}

fn inner_loop(b: &mut Builder, plan: &Plan, lanes: &mut [Lane], state: Value) {
    let (original, counter) = (b.f[plan.inner.test].clone(), plan.inner.counter);
    let [header, body, done] = [(); 3].map(|()| b.f.add_block());
    // The lanes share the counter.
    let slots = |lane: usize| (0..original.params.len()).filter(move |&slot| lane == 0 || slot != counter.index);
    let arguments = |lanes: &[Lane], args: &[Value]| -> Values {
        lanes.iter().enumerate().flat_map(|(number, lane)| slots(number).map(|slot| lane.get(args[slot]))).collect()
    };
    b.jump(header, &arguments(lanes, &plan.entry));
    b.block = header;
    for number in 0..lanes.len() {
        for param in slots(number).map(|slot| original.params[slot]) {
            let ty = b.f[param].ty;
            lanes[number].0.insert(param, b.f.add_param(header, ty));
        }
        let shared = lanes[0].get(counter.param);
        lanes[number].0.insert(counter.param, shared);
        original.insts.iter().for_each(|&value| lanes[number].copy_early(b, value, state));
    }
    let mut end = original.end.clone();
    end.args = lanes[0].all(&end.args);
    for (index, edge) in end.edges.iter_mut().enumerate() {
        (edge.target, edge.args) = (if index == plan.inner.stay { body } else { done }, Values::new());
    }
    b.f[header].end = end;

    b.block = body;
    let (count, mut stored) = (lanes.len(), None);
    for (number, lane) in lanes.iter_mut().enumerate() {
        for &value in &plan.body {
            match (plan.update, stored) {
                (Some((load, _)), Some(earlier)) if load == value => drop(lane.0.insert(load, earlier)),
                (Some((_, store)), _) if store == value && number + 1 < count => {
                    stored = Some(lane.get(b.f[store].args[2]));
                }
                _ => lane.copy_early(b, value, state),
            }
            for &pair in plan.distinct.iter().filter(|&&(read, _)| read == value) {
                lane.require_distinct(b, pair, state);
            }
        }
    }
    b.jump(header, &arguments(lanes, &plan.back));
    b.block = done;
}

/// Runs the rest of an iteration. Returns what the next starts with.
fn close_lane(b: &mut Builder, outer: &View, plan: &Plan, lane: &mut Lane) -> Values {
    let inner = b.f[plan.inner.test].clone();
    for &value in plan.before.iter().chain(&inner.insts) {
        if b.f[value].op.is_description() {
            lane.copy(b, value);
        }
    }
    let copies: HashMap<_, _> = plan.after.iter().map(|&block| (block, b.f.add_block())).collect();
    let exit = &inner.end.edges[1 - plan.inner.stay];
    b.jump(copies[&exit.target], &lane.all(&exit.args));
    for &block in &plan.after {
        let mut data = b.f[block].clone();
        b.block = copies[&block];
        lane.bind(&data.params, &params_like(b.f, b.block, &data.params));
        data.insts.iter().for_each(|&value| lane.copy(b, value));
        if block != outer.latch {
            data.end.uses_mut().for_each(|operand| *operand = lane.get(*operand));
            data.end.edges.iter_mut().for_each(|edge| edge.target = copies[&edge.target]);
            b.f[b.block].end = data.end;
        }
    }
    lane.all(&way_in(b.f, outer.latch).args)
}
