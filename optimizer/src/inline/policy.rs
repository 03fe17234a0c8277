//! Which calls are worth inlining, and in what order. Sizes estimate LLVM's time, which safepoints and exits drive.
//! Their unit is one plain instruction.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use lanner_frontend::intrinsics::vectors::{is_in_vector_api, passes_vectors};
use lanner_frontend::{InContext, ParsedMethod};
use lanner_ir::{Block, Function, Op, Primitive, Unary, Value};
use lanner_metadata::{Inlining, MethodId};
use lanner_profile::{InliningContext, Reason};

use super::{Candidate, Decision, Replacement};
use crate::notes::Verdict;
use crate::{Context, tidy};

/// A call or poll is a safepoint, for which LLVM has to keep a frame state.
const SAFEPOINT_SIZE: u32 = 6;
/// An allocation or monitor operation expands to a fast path and a call.
const SLOW_PATH_SIZE: u32 = 8;
/// Work on a whole array expands to a version for each of several lengths.
const ARRAY_LOOP_SIZE: u32 = 12;

/// A callee of this size is no larger than the call that it replaces, with its arguments and checks.
const TRIVIAL_SIZE: u32 = 14;
/// The size that a hot call's callee may have beyond a trivial one. A colder call gets less, in proportion.
const MAX_EXTRA_CALLEE_SIZE: f32 = 350.0;
/// From this heat up, a call gets the whole of that.
const FULL_SIZE_HEAT: f32 = 0.5;

/// A callee up to this many times as large is instrumented, since its context may need only a part of it.
const EXPLORED_SIZE_FACTOR: f32 = 2.5;

/// A longer method is unlikely to be small enough, so it is not even parsed.
const MAX_BYTECODE_BYTES: u32 = 500;
/// With counts by context, a hot call may need little of a long method.
const MAX_BYTECODE_BYTES_IN_CONTEXT: u32 = 1500;
/// Below this heat little more than a trivial callee fits, so only short methods are parsed.
const COLD_HEAT: f32 = 0.03;
const MAX_SHORT_BYTECODE_BYTES: u32 = 35;
/// A call that runs this often for each entry of the root may hold much of its time, however cold it looks.
const MIN_FREQUENCY_OF_PART: f32 = 0.5;

/// The size up to which the function may grow, the root's own included. `Switches::inline_scale` multiplies it.
const BUDGET: u32 = 1200;
/// The same for trivial and forced callees. It only stops a runaway.
const HARD_BUDGET: u32 = 6000;
/// The same within the Vector API. An operation is large until its constants arrive, and then is one instruction.
const VECTOR_API_BUDGET: u32 = 60_000;
/// Each round takes the calls within this factor of its best, so the hot callees of hot callees get their turn.
const ROUND_SPREAD: f32 = 8.0;

/// A call is nothing beside this much work, and the callee is better compiled alone.
const MAX_WORK: f32 = 3000.0;
/// A callee that came to more code than this by itself would bring all its own callees again.
const MAX_COMPILED_BYTES: i32 = 3000;
/// One that is passed a new object may be larger, since inlining it may remove the allocation.
const MAX_COMPILED_BYTES_GIVEN_ALLOCATION: i32 = 3 * MAX_COMPILED_BYTES;

/// Every frame adds to each frame state inside it. The frames of forced methods do not count.
const MAX_DEPTH: usize = 15;
/// Short methods may go deeper. Otherwise a loop at that limit would call each accessor that its own code inlines.
const MAX_DEPTH_OF_SHORT_METHOD: usize = 24;
/// Here all frames count. Method handles nest many small forced methods.
const MAX_FORCED_DEPTH: usize = 60;
/// A method may be inlined into itself once, which halves the calls of a recursion.
const MAX_RECURSIVE_FRAMES: usize = 1;
/// With counts by context, each level has its own receivers, as in a tree of nodes that evaluate each other.
const MAX_RECURSIVE_FRAMES_IN_CONTEXT: usize = 2;

/// Code is hot only if the hottest block runs at most this many times as often.
const HOT_SPREAD: f32 = 50.0;

/// Given those of all blocks, the frequency that counts as hot: the entry's, unless a loop dwarfs it.
pub fn hot_frequency(frequencies: impl Iterator<Item = f32>) -> f32 {
    frequencies.fold(1.0, |hot, frequency| hot.max(frequency / HOT_SPREAD))
}

pub struct Callee {
    pub function: Function,
    size: u32,
    /// The size of what one call runs.
    pub work: f32,
    is_forced: bool,
    pub context: Option<InliningContext>,
    /// It has branches that no instrumented code has counted in that context.
    pub has_uncounted_branch: bool,
}

#[derive(Default)]
pub struct Policy {
    /// Each method is parsed once for each context. None if it cannot be.
    callees: HashMap<(MethodId, Option<InContext>), Option<Rc<Callee>>>,
}

impl Policy {
    /// The callee, if it may be inlined here and is worth it.
    pub fn callee(
        &mut self,
        f: &Function,
        cx: &mut Context,
        candidate: &Candidate,
        id: MethodId,
        place: Option<InContext>,
    ) -> Result<Rc<Callee>, Verdict> {
        check_unparsed(f, cx, candidate, id, place.is_some())?;

        let is_forced = cx.meta.method(id).inlining == Inlining::Forced;
        let spares_boxes = spares_vector_boxes(f, cx, candidate, id);
        let is_given_allocation = f[candidate.value].args.iter().any(|&arg| matches!(f[arg].op, Op::New(_)));
        let max_bytes = if is_given_allocation { MAX_COMPILED_BYTES_GIVEN_ALLOCATION } else { MAX_COMPILED_BYTES };
        let is_wanted = is_forced || spares_boxes;
        if !is_wanted && cx.meta.compiled_size(id).is_some_and(|bytes| bytes > max_bytes) && !cx.meta.is_hot_in_c2(id) {
            return Err(Verdict::CompiledLarge);
        }

        let callee = self.callees.entry((id, place)).or_insert_with(|| parse(cx, id, place, is_forced));
        let callee = callee.clone().ok_or(Verdict::NoBytecode)?;
        if is_wanted {
            return Ok(callee);
        }
        if let Some(explored) = &cx.switches.explored {
            let is_explored = callee.size <= TRIVIAL_SIZE || callee.context.is_some_and(|it| explored.contains(&it));
            return if is_explored { Ok(callee) } else { Err(Verdict::Unexplored) };
        }
        let objection = if callee.size as f32 > max_size(candidate.heat) {
            Verdict::TooLarge
        } else if callee.work > MAX_WORK && !is_given_allocation {
            Verdict::LongRunning
        } else {
            return Ok(callee);
        };
        // Above C2, a call would lead back into C2's code.
        if cx.meta.is_hot_in_c2(id) { Ok(callee) } else { Err(objection) }
    }

    /// The callee, if it has been parsed, and counts in its context may yet make it small enough.
    pub fn worth_exploring(&self, id: MethodId, place: Option<InContext>, heat: f32) -> Option<&Callee> {
        let callee = self.callees.get(&(id, place))?.as_deref()?;
        let may_fit = callee.size as f32 <= EXPLORED_SIZE_FACTOR * max_size(heat);
        (callee.has_uncounted_branch && may_fit).then_some(callee)
    }
}

/// Whether the call passes vectors, which it would have to allocate, or the constants that their operations need.
fn spares_vector_boxes(f: &Function, cx: &Context, candidate: &Candidate, id: MethodId) -> bool {
    let is_given_box = || f[candidate.value].args.iter().any(|&arg| matches!(f[arg].op, Op::BoxVector(_)));
    let runs = candidate.heat >= COLD_HEAT || candidate.frequency >= MIN_FREQUENCY_OF_PART;
    cx.support.vector_api && runs && (passes_vectors(cx.meta, id) || is_given_box())
}

fn max_size(heat: f32) -> f32 {
    TRIVIAL_SIZE as f32 + MAX_EXTRA_CALLEE_SIZE * (heat / FULL_SIZE_HEAT).min(1.0)
}

/// Makes the objections that need no look at the callee's code.
fn check_unparsed(
    f: &Function,
    cx: &mut Context,
    candidate: &Candidate,
    id: MethodId,
    has_contexts: bool,
) -> Result<(), Verdict> {
    let method = cx.meta.method(id);
    if method.code_size == 0 {
        return Err(Verdict::NoBytecode);
    }
    if method.inlining == Inlining::Forbidden || !(cx.may_inline)(&cx.meta.method_name(id)) {
        return Err(Verdict::Forbidden);
    }
    let caller = f.state(candidate.state).frame;
    let needs_initializing = method.is_static && !cx.meta.class(method.holder).is_initialized;
    if needs_initializing && !cx.meta.may_speculate(caller.method, caller.bci, Reason::Uninitialized) {
        return Err(Verdict::Uninitialized);
    }
    let callers: Vec<_> = f.frames(candidate.state).map(|parts| parts.frame.method).collect();
    if callers.len() > MAX_FORCED_DEPTH {
        return Err(Verdict::TooDeep);
    }
    if method.inlining == Inlining::Forced {
        return Ok(());
    }
    let max_depth = if method.code_size <= MAX_SHORT_BYTECODE_BYTES { MAX_DEPTH_OF_SHORT_METHOD } else { MAX_DEPTH };
    if callers.iter().filter(|&&caller| cx.meta.method(caller).inlining != Inlining::Forced).count() > max_depth {
        return Err(Verdict::TooDeep);
    }
    let max_recursion = if has_contexts { MAX_RECURSIVE_FRAMES_IN_CONTEXT } else { MAX_RECURSIVE_FRAMES };
    if callers.iter().filter(|&&caller| caller == id).count() > max_recursion {
        return Err(Verdict::Recursive);
    }
    let max_bytes = if (has_contexts && candidate.heat >= FULL_SIZE_HEAT) || spares_vector_boxes(f, cx, candidate, id) {
        MAX_BYTECODE_BYTES_IN_CONTEXT
    } else if candidate.heat >= COLD_HEAT {
        MAX_BYTECODE_BYTES
    } else {
        MAX_SHORT_BYTECODE_BYTES
    };
    if method.code_size > max_bytes && !is_long_running_part(cx, candidate, id) {
        return Err(Verdict::TooLarge);
    }
    Ok(())
}

/// Whether the call looks cold only beside a loop of the root, while its callee holds time in loops of its own.
fn is_long_running_part(cx: &mut Context, candidate: &Candidate, id: MethodId) -> bool {
    candidate.frequency >= MIN_FREQUENCY_OF_PART
        && cx.meta.method(id).code_size <= MAX_BYTECODE_BYTES
        && cx.meta.is_hot_in_c2(id)
}

/// A call that competes for the budget.
struct Bid {
    call: Value,
    size: u32,
    /// Heat for each unit of size. It is infinite for a trivial or forced callee.
    reward: f32,
    is_in_vector_api: bool,
}

/// Drops the inlining that has to wait for a later round, or does not fit.
pub fn fit_budget(f: &Function, cx: &Context, decisions: &mut Vec<Decision>) {
    let scale = cx.switches.budget_scale();
    let mut bids = Vec::new();
    for Decision { candidate, replacement } in decisions.iter() {
        if let Replacement::Inline(target, callee) = replacement {
            // What is to be explored has fitted into an earlier compilation.
            let is_free = callee.is_forced || callee.size <= TRIVIAL_SIZE || cx.switches.explored.is_some();
            let is_free = is_free || spares_vector_boxes(f, cx, candidate, target.method);
            let is_in_vector_api = candidate.is_in_vector_api(f, cx)
                || (cx.support.vector_api && is_in_vector_api(cx.meta, target.method));
            let reward = if is_free { f32::INFINITY } else { candidate.heat / callee.size as f32 };
            bids.push(Bid { call: candidate.value, size: callee.size, reward, is_in_vector_api });
        }
    }
    bids.sort_by(|a, b| b.reward.total_cmp(&a.reward));

    let mut total_size: u32 = f.cfg().order.iter().map(|&block| block_size(f, block)).sum();
    let mut best_reward = None;
    let mut dropped = HashSet::new();
    for bid in bids {
        let fits = |budget: u32| (total_size + bid.size) as f32 <= scale * budget as f32;
        let is_taken = if bid.reward == f32::INFINITY {
            fits(HARD_BUDGET) || (bid.is_in_vector_api && total_size + bid.size <= VECTOR_API_BUDGET)
        } else {
            fits(BUDGET) && bid.reward * ROUND_SPREAD >= *best_reward.get_or_insert(bid.reward)
        };
        if is_taken {
            total_size += bid.size;
        } else {
            dropped.insert(bid.call);
        }
    }
    decisions.retain(|decision| !dropped.contains(&decision.candidate.value));
}

fn parse(cx: &mut Context, id: MethodId, place: Option<InContext>, is_forced: bool) -> Option<Rc<Callee>> {
    let ParsedMethod { mut function, has_uncounted_branch } =
        lanner_frontend::parse_in_context(cx.meta, id, None, place).ok()?;
    let context = place.map(|place| place.context);
    tidy::run(&mut function);
    let frequency = function.frequencies();
    let mut size = 0;
    let mut work = 0.0;
    for &block in &function.cfg().order {
        let own_size = block_size(&function, block);
        size += own_size;
        work += own_size as f32 * frequency[block];
    }
    Some(Rc::new(Callee { function, size, work, is_forced, context, has_uncounted_branch }))
}

fn block_size(f: &Function, block: Block) -> u32 {
    let size = |op: &Op| match op {
        Op::State(_) | Op::Virtual(_) | Op::Anchor | Op::Compare(_) | Op::Fence(_) | Op::BoxVector(_) => 0,
        // Instrumented code has to inline what the final code will.
        Op::Count(_) | Op::CountClass(..) | Op::Unary(Unary::Not | Unary::Convert) => 0,
        Op::Call(_) | Op::Poll => SAFEPOINT_SIZE,
        Op::New(_) | Op::NewArray(_) | Op::Lock | Op::Unlock => SLOW_PATH_SIZE,
        Op::Scan(..) | Op::Routine(_) => ARRAY_LOOP_SIZE,
        Op::Primitive(Primitive::Copy8 | Primitive::Copy16 | Primitive::TryCopy | Primitive::TryCopyOf) => {
            ARRAY_LOOP_SIZE
        }
        _ => 1,
    };
    // A jump is free, and a branch counts as one instruction together with its comparison.
    let terminator_size = f[block].end.edges.len() as u32 / 2;
    terminator_size + f[block].insts.iter().map(|&value| size(&f[value].op)).sum::<u32>()
}
