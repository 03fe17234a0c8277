//! What the profile says of each loop: LLVM's costly loop passes are only for those that hold the time.

use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, Dominators, Loop, Loops, frequencies};
use lanner_ir::{Block, Function, Op, Place, Value};

/// Of the function's work.
const MIN_SHARE: f32 = 0.01;
const MIN_VECTOR_TRIPS: f32 = 6.0;
const MIN_UNROLLED_TRIPS: f32 = 16.0;
/// The instructions in all copies of a loop that has several exits.
const MAX_UNROLLED_SIZE: usize = 96;
/// How far to look for the load that an index comes from.
const MAX_DEPTH: usize = 5;

/// Why LLVM may not vectorize a loop.
#[derive(Clone, Copy)]
pub enum Obstacle {
    HoldsLoop,
    Cold,
    Safepoint,
    FewTrips,
    SmallLookups,
}

/// What LLVM does with a loop whose length is known only at run time.
#[derive(Clone, Copy, PartialEq)]
pub enum Unrolling {
    Never,
    ByItsCosts,
    Times(i32),
}

#[derive(Clone, Copy)]
pub struct Hint {
    /// With None, LLVM may vectorize the loop.
    pub obstacle: Option<Obstacle>,
    pub unrolling: Unrolling,
    /// It is no cheaper left as it is.
    pub is_hot: bool,
}

/// By header.
pub fn loop_hints(f: &Function) -> HashMap<Block, Hint> {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg, &Dominators::new(f, &cfg));
    let frequency = frequencies(f, &cfg, &loops);
    let work = |blocks: &[Block]| blocks.iter().map(|&it| frequency[it] * (1 + f[it].insts.len()) as f32).sum::<f32>();
    let total = work(&cfg.order);
    let hint = |each: &Loop| {
        let entered: f32 = each.entries.iter().map(|edge| frequency[edge.from] * edge.of(f).probability).sum();
        let is_hot = work(&each.blocks) >= MIN_SHARE * total;
        let mut ops = each.blocks.iter().flat_map(|&block| &f[block].insts).map(|&it| f[it].op);
        let is_plain = is_hot && !ops.any(|op| op.effects().safepoint);
        let runs = |trips: f32| is_plain && each.is_innermost && frequency[each.header] >= trips * entered;
        let obstacle = if !each.is_innermost {
            Some(Obstacle::HoldsLoop)
        } else if !is_hot {
            Some(Obstacle::Cold)
        } else if !is_plain {
            Some(Obstacle::Safepoint)
        } else if !runs(MIN_VECTOR_TRIPS) {
            Some(Obstacle::FewTrips)
        } else {
            looks_up_small_elements(f, each).then_some(Obstacle::SmallLookups)
        };
        let unrolling = if runs(MIN_UNROLLED_TRIPS) { unrolling(f, each) } else { Unrolling::Never };
        Hint { obstacle, unrolling, is_hot: is_plain }
    };
    loops.all.iter().map(|each| (each.header, hint(each))).collect()
}

/// Each copy of a loop with several exits keeps its branches, so that pays only for a small one.
fn unrolling(f: &Function, each: &Loop) -> Unrolling {
    let (mut exits, mut size, mut has_vectors) = (0, 0, false);
    for &block in &each.blocks {
        exits += f[block].end.edges.iter().filter(|edge| !each.contains(edge.target)).count();
        for &value in &f[block].insts {
            match f[value].op {
                Op::Guard(_) => exits += 1,
                Op::LoadLanes(_) => has_vectors = true,
                op if op.is_description() => {}
                _ => size += 1,
            }
        }
    }
    if exits <= 1 {
        Unrolling::ByItsCosts
    } else if has_vectors || 2 * size > MAX_UNROLLED_SIZE {
        Unrolling::Never
    } else if 4 * size > MAX_UNROLLED_SIZE {
        Unrolling::Times(2)
    } else {
        Unrolling::Times(4)
    }
}

/// No processor gathers bytes or chars, and LLVM underrates the cost of doing it lane by lane.
fn looks_up_small_elements(f: &Function, each: &Loop) -> bool {
    let insts: Vec<_> = each.blocks.iter().flat_map(|&block| &f[block].insts).copied().collect();
    insts.iter().any(|&it| match f[it].op {
        Op::Load(access) if access.place == Place::Element && access.kind.shift() < 2 => {
            comes_from_load(f, &insts, f[it].args[1], MAX_DEPTH)
        }
        _ => false,
    })
}

fn comes_from_load(f: &Function, insts: &[Value], value: Value, depth: usize) -> bool {
    let is_loaded = |&arg: &Value| comes_from_load(f, insts, arg, depth - 1);
    depth > 0 && insts.contains(&value) && (matches!(f[value].op, Op::Load(_)) || f[value].args.iter().any(is_loaded))
}
