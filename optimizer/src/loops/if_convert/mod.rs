//! Turns a counted loop's branches on its data into selects, where the processor would often guess them wrong. LLVM
//! cannot: it does not know that the loads are in bounds, and has no scalar store under a condition. Needs the bounds
//! checks in their loops.
//!
//! ```text
//! for (i = 0; i < n; i++)                guard<hoisted_conditional> n <= b.length
//!   if (a[i] < limit) sum += b[i]   =>   for (i = 0; i < n; i++)
//!                                          sum = a[i] < limit ? sum + b[i] : sum
//! ```

mod flatten;
mod region;

use hashbrown::HashSet;
use lanner_ir::{Function, Type};

use self::region::Region;
use super::counted::Counted;
use super::{Nest, View, range_checks};
use crate::Context;

/// A shorter loop is likely to repeat a pattern that the processor learns.
const MIN_TRIPS: f32 = 16.0;
/// Each block may start a search over the others.
const MAX_BLOCKS: usize = 32;

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    // No two innermost loops share a block.
    for each in nest.loops.all.iter().filter(|each| each.is_innermost && each.blocks.len() <= MAX_BLOCKS) {
        let view = nest.view(f, each);
        if view.trips() >= MIN_TRIPS && view.is_worth_speculating(f) {
            convert_loop(f, cx, &view);
        }
    }
}

fn convert_loop(f: &mut Function, cx: &mut Context, view: &View) -> Option<()> {
    let (counted, poll) = (view.counted(f)?, view.poll(f)?);
    let regions = regions_that_pay(f, cx, view, &counted);
    if regions.is_empty() || f[counted.limit].ty != Type::Int {
        return None;
    }
    let loads_in_bounds = range_checks::eliminate_checks(f, cx, view, counted, poll)?;
    let mut flattened = HashSet::new();
    for region in regions {
        if !flattened.contains(&region.entry) && region.loads(f).all(|load| loads_in_bounds.contains(&load)) {
            flatten::run(f, cx.support, &region);
            flattened.extend(region.arms);
        }
    }
    Some(())
}

/// Outer ones first.
fn regions_that_pay(f: &Function, cx: &Context, view: &View, counted: &Counted) -> Vec<Region> {
    let entries = view.each.blocks.iter().filter(|&&block| view.is_after_test(f, counted, block));
    let regions = entries.filter_map(|&entry| Region::starting_at(f, view, entry));
    regions
        .filter(|region| region.can_run_always(f, cx.support, view, &counted.counter) && region.pays(f, view))
        .collect()
}
