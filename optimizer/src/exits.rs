//! Gives the guards between two side effects one exit, at the first one's state. LLVM's time grows with the number of
//! states, and the interpreter can redo the work in between. Once a shared exit is taken, all guards are kept apart,
//! so that the next failure names its cause.
//!
//! ```text
//! guard<null_check> v0, s0             guard<shared_exit> v0, s0
//! guard<bounds_check> v1, s1     =>    guard<shared_exit> v1, s0
//! ```

use cranelift_entity::SecondaryMap;
use lanner_ir::{Block, Exit, Function, Op, Value};
use lanner_profile::Reason;

use crate::Context;

pub fn run(f: &mut Function, cx: &mut Context) {
    let cfg = f.cfg();
    let mut at_end = SecondaryMap::<Block, Option<Value>>::new();
    for &block in &cfg.order {
        let mut leader = if let [edge] = cfg.predecessors(block) { at_end[edge.from] } else { None };
        for value in f[block].insts.clone() {
            match (f[value].op, leader) {
                (Op::Guard(exit), _) if !may_share(exit) => {}
                (Op::Guard(_), None) => leader = Some(value),
                (Op::Guard(_), Some(first)) => {
                    let state = f[first].args[1];
                    let frame = f.state(state).frame;
                    // An exit that tolerates rare failures must go on doing so.
                    let is_tolerant = [first, value].iter().any(|&guard| f[guard].op == exit_for(Reason::Unobserved));
                    let reason = if is_tolerant { Reason::Unobserved } else { Reason::SharedExit };
                    let may_speculate = |reason| cx.meta.may_speculate(frame.method, frame.bci, reason);
                    if may_speculate(Reason::SharedExit) && may_speculate(reason) {
                        (f[first].op, f[value].op, f[value].args[1]) = (exit_for(reason), exit_for(reason), state);
                    }
                }
                (op, _) if op.effects().observable || op.effects().safepoint => leader = None,
                _ => {}
            }
        }
        at_end[block] = leader;
    }
}

fn exit_for(reason: Reason) -> Op {
    Op::Guard(Exit { reason, speculative: true })
}

/// Guesses that no profile supports fail too often to hide why. Those before a loop have one state already.
fn may_share(exit: Exit) -> bool {
    use Reason::*;
    let before_loops =
        [HoistedInvariant, HoistedBounds, HoistedConditional, LoopLimit, ShortLoop, DistinctArrays, Jammed];
    let guesses = [ExactArray, FixedLength, InvariantBranch, LockHeld, VectorClass];
    exit.speculative && !guesses.contains(&exit.reason) && !before_loops.contains(&exit.reason)
}
