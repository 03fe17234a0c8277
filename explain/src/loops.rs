//! What became of each loop. LLVM remarks only on those that Lanner lets it vectorize, so the IR tells of the rest.

use lanner_hotspot::Unit;
use lanner_ir::analysis::Loop;
use lanner_ir::{Function, Op, Value};
use lanner_llvm_backend::Pipeline;
use lanner_llvm_backend::loop_hints::{Obstacle, loop_hints};

use crate::decisions::{Row, Tone};
use crate::java_name::class_name;
use crate::places::Places;
use crate::remaining::merge;

const NOT_VECTORIZED: &str = "not vectorized";

/// Adds to the rows that come from LLVM's remarks.
pub fn complete(mut rows: Vec<Row>, unit: &Unit, places: &mut Places) -> Vec<Row> {
    let f = &unit.function;
    let (hints, frequencies, loops) = (loop_hints(f), f.frequencies(), f.loops());
    let mut unremarked = Vec::new();
    let mut inner_places = Vec::new();
    for each in &loops.all {
        let positions = instructions(f, each).filter_map(|value| f.position(value));
        let own_places: Vec<usize> = positions.map(|position| places.of(Some(position))).collect();
        let place = own_places.first().copied().unwrap_or_default();
        let runs = frequencies[each.header];
        let shape = instructions(f, each).find_map(|value| f[value].ty.shape());
        if let Some(count) = shape.filter(|_| each.is_innermost).map(|shape| shape.lanes) {
            let verdict = format!("it runs {count} iterations in the lanes of one vector");
            rows.push(Row {
                place,
                subject: "vectorized".into(),
                verdict,
                tone: Tone::Good,
                runs: Some(runs),
                ..Row::default()
            });
            inner_places.push(place);
            continue;
        }
        let (verdict, tone) = match hints[&each.header].obstacle {
            // A long loop runs in strips, and the loop over those is not the program's.
            _ if !each.is_innermost && (place == 0 || inner_places.contains(&place)) => continue,
            Some(obstacle) => describe(obstacle, f, each, places),
            None if matches!(unit.pipeline, Pipeline::Off | Pipeline::Straight) => {
                ("an option turned LLVM's loop passes off".into(), Tone::Bad)
            }
            None => {
                let mut is_remarked = false;
                for row in rows.iter_mut().filter(|row| row.place == 0 || own_places.contains(&row.place)) {
                    row.runs = Some(runs.max(row.runs.unwrap_or_default()));
                    is_remarked = true;
                }
                inner_places.extend(&own_places);
                if is_remarked {
                    continue;
                }
                ("LLVM unrolled or replaced it first, or its counter may wrap around".into(), Tone::Plain)
            }
        };
        inner_places.push(place);
        unremarked.push(Row {
            place,
            subject: NOT_VECTORIZED.into(),
            verdict,
            tone,
            runs: Some(runs),
            ..Row::default()
        });
    }
    rows.extend(merge(unremarked));

    let cfg = f.cfg();
    for &block in &cfg.order {
        let closes_cycle = cfg.predecessors(block).iter().any(|edge| cfg.is_retreating(edge.from, block));
        if closes_cycle && loops.headed_by(block).is_none() {
            let place = places.of(f[block].insts.iter().find_map(|&value| f.position(value)));
            let verdict = "it has more than one entry".into();
            rows.push(Row { place, subject: NOT_VECTORIZED.into(), verdict, tone: Tone::Bad, ..Row::default() });
        }
        for &scan in f[block].insts.iter().filter(|&&value| matches!(f[value].op, Op::Scan(..))) {
            let (place, verdict) = (places.of(f.position(scan)), "a vector scan does its search".into());
            rows.push(Row { place, subject: "vectorized".into(), verdict, tone: Tone::Good, ..Row::default() });
        }
    }
    rows.sort_by_key(|row| row.tone != Tone::Good);
    rows
}

fn instructions<'a>(f: &'a Function, each: &'a Loop) -> impl Iterator<Item = Value> + 'a {
    each.blocks.iter().flat_map(|&block| &f[block].insts).copied()
}

fn describe(obstacle: Obstacle, f: &Function, each: &Loop, places: &Places) -> (String, Tone) {
    match obstacle {
        Obstacle::HoldsLoop => ("it holds another loop".into(), Tone::Plain),
        Obstacle::Cold => ("it does under 1% of the method's work".into(), Tone::Plain),
        Obstacle::FewTrips => ("it runs too few times in a row to fill a vector".into(), Tone::Plain),
        Obstacle::SmallLookups => ("it looks up bytes or chars by a loaded index".into(), Tone::Bad),
        Obstacle::Safepoint => (safepoint(f, each, places), Tone::Bad),
    }
}

/// Names the loop's most frequent call, allocation or lock. Only a loop with none of them is held back by its poll.
fn safepoint(f: &Function, each: &Loop, places: &Places) -> String {
    let frequencies = f.frequencies();
    let mut blocks = each.blocks.clone();
    blocks.sort_by(|&a, &b| frequencies[b].total_cmp(&frequencies[a]));
    for &value in blocks.iter().flat_map(|&block| &f[block].insts) {
        match f[value].op {
            Op::Call(call) => return format!("it calls {}", places.short_name(call.method)),
            Op::New(class) | Op::NewArray(class) | Op::NewUnfilled(class) => {
                return format!("it allocates {}", class_name(&places.symbols.class(class).name));
            }
            Op::Lock => return "it takes a lock".into(),
            op if op != Op::Poll && op.effects().safepoint => return "it calls into the VM".into(),
            _ => {}
        }
    }
    "its number of iterations is not known in advance, so each one polls for a safepoint".into()
}
