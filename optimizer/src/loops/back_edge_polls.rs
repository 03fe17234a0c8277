//! Moves the poll of a loop that seldom repeats from its header to its back edge, so that the first iteration has none.
//! Needs `polls` and `jam` to have run, since those look for the poll in the header.
//!
//! ```text
//! loop: poll                           loop: if (node.key == key) break
//!   if (node.key == key) break   =>      node = node.next
//!   node = node.next                     poll
//! ```

use lanner_ir::{Builder, Function, Op, Type};

use super::Nest;

/// With more trips than this, one poll less is not worth a second state.
const MAX_TRIPS: f32 = 16.0;

pub fn run(f: &mut Function) {
    let nest = Nest::new(f);
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        let Some(poll) = view.poll(f).filter(|_| view.trips() <= MAX_TRIPS) else { continue };
        f.here = f.position(poll);
        let state = view.state_leaving(f, poll, view.latch);
        Builder::at_end(f, view.latch).emit(Op::Poll, Type::Void, &[state]);
        f.retain_insts(each.header, |_, value| value != poll);
    }
    f.here = None;
}
