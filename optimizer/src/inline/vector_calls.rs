//! Finds the receivers of the Vector API's dispatched calls. All species share the profiles there, so those come last.

use lanner_frontend::intrinsics::vectors::is_in_vector_api;
use lanner_ir::{Function, Op, Value};
use lanner_metadata::ClassId;
use lanner_profile::Reason;

use super::{Candidate, Phase};
use crate::Context;
use crate::params::{ParamSlot, ParamSlots};

/// How many merges to look through for a vector.
const MAX_MERGES: usize = 32;

pub enum Receiver {
    /// More inlining will tell its class.
    Pending,
    /// It is very likely of this class.
    Guessed(ClassId),
    Unknown,
}

pub fn receiver(f: &Function, cx: &mut Context, candidate: &Candidate, phase: Phase) -> Receiver {
    if !cx.support.vector_api || !is_in_vector_api(cx.meta, candidate.call.method) {
        return Receiver::Unknown;
    }
    let object = f[candidate.value].args[0];
    if matches!(f[object].op, Op::Call(call) if !call.settled && is_in_vector_api(cx.meta, call.method)) {
        return Receiver::Pending;
    }
    // The API demands that the operands of most operations are of one species.
    let operands = candidate.types[1..].iter().filter_map(|known| known.class.filter(|_| known.exact));
    let mut guesses: Vec<_> = merged_class(f, cx, object).into_iter().collect();
    guesses.extend(operands.filter(|_| phase > Phase::Early));
    let (frame, holder) = (f.state(candidate.state).frame, cx.meta.method(candidate.call.method).holder);
    let may_guess = cx.meta.may_speculate(frame.method, frame.bci, Reason::VectorClass);
    let bound = candidate.types[0].class.filter(|&known| cx.meta.is_subtype(known, holder) == Some(true));
    match guesses
        .into_iter()
        .find(|&class| may_guess && cx.meta.is_subtype(class, bound.unwrap_or(holder)) == Some(true))
    {
        Some(class) => Receiver::Guessed(class),
        None if phase == Phase::Early && candidate.is_in_vector_api(f, cx) => Receiver::Pending,
        None => Receiver::Unknown,
    }
}

/// The class of the vectors that enter a loop which carries the object, if they have one. What comes around the loop
/// depends on the very call that is to be bound, so only this breaks the circle.
fn merged_class(f: &Function, cx: &Context, object: Value) -> Option<ClassId> {
    let (cfg, mut web, mut next, mut found) = (f.cfg(), vec![object], 0, None);
    let (slots, mut is_carried) = (ParamSlots::new(f, &cfg), false);
    while let Some(&value) = web.get(next).filter(|_| next < MAX_MERGES) {
        next += 1;
        let class = match f[value].op {
            Op::BoxVector(boxed) => Some(boxed.class),
            Op::Param => {
                let ParamSlot { block, index } = slots.get(f, value)?;
                is_carried |= f.loops().headed_by(block).is_some();
                for argument in cfg.predecessors(block).iter().map(|edge| edge.of(f).args[index]) {
                    if !web.contains(&argument) {
                        web.push(argument);
                    }
                }
                None
            }
            _ => f.as_object(value).map(|constant| cx.meta.object(constant).class),
        };
        if class.is_some_and(|class| *found.get_or_insert(class) != class) {
            return None;
        }
    }
    found.filter(|_| is_carried)
}
