//! Adds an exit that is taken now and then before half of the guards and polls, so that their states are put to use.
//! The program must not notice.
//!
//! ```text
//! guard<null_check> v0, s0     =>     guard<stress expected> stress_roll, s0
//!                                     guard<null_check> v0, s0
//! ```

use std::hash::{DefaultHasher, Hash, Hasher};

use lanner_ir::{Builder, Exit, Function, Op, Primitive};
use lanner_profile::Reason;

pub fn run(f: &mut Function, seed: u64) {
    let mut random = DefaultHasher::new();
    (seed, f.value_count()).hash(&mut random);
    for &block in &f.cfg().order {
        for value in std::mem::take(f.insts_mut(block)) {
            value.hash(&mut random);
            if let (Op::Guard(_) | Op::Poll, Some(state), 0) = (f[value].op, f.state_of(value), random.finish() & 1) {
                let mut b = Builder::at_end(f, block);
                let stays = b.primitive(Primitive::StressRoll, &[]);
                b.guard(stays, Exit { reason: Reason::Stress, speculative: false }, state);
            }
            f.insts_mut(block).push(value);
        }
    }
}

/// At the entry, and at each poll.
pub fn slow_down(f: &mut Function, share: f32) {
    for &block in &f.cfg().order {
        let insts = std::mem::take(f.insts_mut(block));
        let mut b = Builder::at_end(f, block);
        let share = b.int((share * 1024.0) as i32);
        if block == b.f.entry {
            b.primitive(Primitive::BusyWait, &[share]);
        }
        for value in insts {
            b.f.insts_mut(block).push(value);
            if b.f[value].op == Op::Poll {
                b.primitive(Primitive::BusyWait, &[share]);
            }
        }
    }
}
