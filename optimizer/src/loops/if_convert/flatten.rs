//! Runs a region's arms one after the other. Each has a predicate, which says whether the branches would have led to it.

use hashbrown::HashMap;
use lanner_frontend::intrinsics::Support;
use lanner_ir::{
    Access, Binary, Block, Builder, Edge, Exit, Flow, Function, Op, Primitive, Renames, Terminator, Type, Unary, Value,
};

use super::region::Region;

/// That an arm's guard would fail, and also that the arm is then to run.
const RARELY: f32 = 0.001;

/// An edge that is no longer there.
struct WayIn {
    predicate: Value,
    args: Vec<Value>,
}

pub fn run(f: &mut Function, support: &Support, region: &Region) {
    let mut ways_in: HashMap<Block, Vec<WayIn>> = HashMap::new();
    let mut renames = Renames::default();
    let end = f[region.entry].end.clone();
    let mut b = Builder::at_end(f, region.entry);
    note_edges(&mut b, &end, None, &mut ways_in);
    for &arm in &region.arms {
        let (ways, data) = (ways_in.remove(&arm).unwrap_or_default(), std::mem::take(&mut b.f[arm]));
        let predicate = any_of(&mut b, &ways);
        for (param, value) in data.params.into_iter().zip(selected_args(&mut b, &ways)) {
            renames.set(param, value);
        }
        for value in data.insts {
            b.f.here = b.f.position(value);
            match (b.f[value].op, &b.f[value].args.clone()[..]) {
                (Op::Guard(exit), &[condition, state]) => guard_if(&mut b, predicate, condition, exit, state),
                (Op::Store(access), &[array, index, stored]) => {
                    store_if(&mut b, support, predicate, access, [array, index, stored]);
                }
                _ => b.f.insts_mut(b.block).push(value),
            }
        }
        note_edges(&mut b, &data.end, Some(predicate), &mut ways_in);
    }
    let args = selected_args(&mut b, &ways_in[&region.merge]);
    b.jump(region.merge, &args);
    f.here = None;
    f.rename(&renames);
}

/// The entry has no predicate, since it always runs.
fn note_edges(b: &mut Builder, end: &Terminator, predicate: Option<Value>, ways_in: &mut HashMap<Block, Vec<WayIn>>) {
    for (index, edge) in end.edges.iter().enumerate() {
        let condition = match (&end.flow, index) {
            (Flow::Branch, 0) => Some(end.args[0]),
            (Flow::Branch, _) => Some(b.unary(Unary::Not, end.args[0])),
            _ => None,
        };
        let both = predicate.into_iter().chain(condition).reduce(|first, second| b.binary(Binary::And, first, second));
        let way = WayIn { predicate: both.expect("the entry ends with a branch"), args: edge.args.to_vec() };
        ways_in.entry(edge.target).or_default().push(way);
    }
}

fn any_of(b: &mut Builder, ways: &[WayIn]) -> Value {
    ways[1..].iter().fold(ways[0].predicate, |any, way| b.binary(Binary::Or, any, way.predicate))
}

/// What the block's parameters get, if it is reached. At most one way's predicate holds.
fn selected_args(b: &mut Builder, ways: &[WayIn]) -> Vec<Value> {
    let mut selected = ways[0].args.clone();
    for way in &ways[1..] {
        for (so_far, &arg) in selected.iter_mut().zip(&way.args).filter(|(so_far, arg)| **so_far != **arg) {
            *so_far = b.select(way.predicate, arg, *so_far);
        }
    }
    selected
}

/// The guard stays under the predicate, since its state holds only there and later passes may leave at it. The condition
/// is tested first, since the processor can guess that.
fn guard_if(b: &mut Builder, predicate: Value, condition: Value, exit: Exit, state: Value) {
    let [would_fail, fails, rest] = [(); 3].map(|()| b.f.add_block());
    b.branch(condition, 1.0 - RARELY, Edge::to(rest, &[]), Edge::to(would_fail, &[]));
    b.block = would_fail;
    b.branch(predicate, RARELY, Edge::to(fails, &[]), Edge::to(rest, &[]));
    b.block = fails;
    b.guard(condition, exit, state);
    b.jump(rest, &[]);
    b.block = rest;
}

fn store_if(b: &mut Builder, support: &Support, predicate: Value, access: Access, [array, index, stored]: [Value; 3]) {
    let shift = access.kind.shift() as usize;
    let (index, size, base) =
        (b.convert(index, Type::Long), b.long(1 << shift), b.long(support.array_bases[shift].into()));
    let distance = b.binary(Binary::Mul, index, size);
    let offset = b.binary(Binary::Add, distance, base);
    let bits = match b.f[stored].ty {
        Type::Float => b.emit(Op::Unary(Unary::Bitcast), Type::Int, &[stored]),
        Type::Double => b.emit(Op::Unary(Unary::Bitcast), Type::Long, &[stored]),
        _ => stored,
    };
    let store = [Primitive::StoreIf8, Primitive::StoreIf16, Primitive::StoreIf32, Primitive::StoreIf64][shift];
    b.primitive(store, &[array, offset, bits, predicate]);
}
