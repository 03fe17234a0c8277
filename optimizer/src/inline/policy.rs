//! Which calls are worth inlining, and in what order. Sizes estimate LLVM's time, which safepoints and exits drive.

use std::rc::Rc;

use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, Dominators, Loops, frequencies};
use lanner_ir::{Function, Op, Value};
use lanner_metadata::{Inlining, MethodId};
use lanner_profile::Reason;

use super::{Candidate, Step};
use crate::notes::Verdict;
use crate::{Context, tidy};

/// No larger than the call that it replaces.
const TRIVIAL_SIZE: u32 = 14;
const TRIVIAL_BYTECODE: u32 = 35;
const MAX_BYTECODE: u32 = 500;
/// For a call that runs at least once for each entry. A colder one gets less.
const MAX_CALLEE_SIZE: f32 = 350.0;
const BUDGET: u32 = 1200;
/// Stops a runaway of trivial and forced callees.
const HARD_BUDGET: u32 = 6000;
/// A call is nothing beside this much work, and the callee is better compiled alone.
const MAX_WORK: f32 = 3000.0;
/// A callee that came to more code than this by itself would bring all its own callees again.
const MAX_COMPILED_BYTES: i32 = 3000;
const MAX_DEPTH: usize = 15;
const MAX_FORCED_DEPTH: usize = 60;
/// Each round takes the calls within this factor of its best, so the hot callees of hot callees get their turn.
const ROUND_SPREAD: f32 = 8.0;

/// The frequency that counts as hot: the entry's, unless a loop dwarfs it.
pub fn unit_frequency(all: impl Iterator<Item = f32>) -> f32 {
    all.fold(1.0, |unit, frequency| unit.max(frequency / 50.0))
}

pub struct Callee {
    pub function: Function,
    size: u32,
    /// The size of what one call runs.
    work: f32,
    is_forced: bool,
}

#[derive(Default)]
pub struct Policy {
    callees: HashMap<MethodId, Option<Rc<Callee>>>,
}

impl Policy {
    /// The callee, if it may be inlined here and is worth it.
    pub fn callee(
        &mut self,
        f: &Function,
        cx: &mut Context,
        it: &Candidate,
        id: MethodId,
    ) -> Result<Rc<Callee>, Verdict> {
        let method = cx.meta.method(id);
        let is_forced = method.inlining == Inlining::Forced;
        let frames: Vec<_> = f.frames(it.state).map(|parts| parts.frame).collect();
        let depth = frames.iter().filter(|it| cx.meta.method(it.method).inlining != Inlining::Forced).count();
        let recursion = frames.iter().filter(|it| it.method == id).count();
        let max_bytecode = if it.heat >= 0.03 { MAX_BYTECODE } else { TRIVIAL_BYTECODE };
        let can_initialize = !method.is_static
            || cx.meta.class(method.holder).is_initialized
            || cx.meta.may_speculate(frames[0].method, frames[0].bci, Reason::Uninitialized);
        let is_excluded = !(cx.may_inline)(&cx.meta.method_name(id));
        first_objection(&[
            (method.code_size == 0, Verdict::NoBytecode),
            (method.inlining == Inlining::Forbidden || is_excluded, Verdict::Forbidden),
            (!can_initialize, Verdict::Uninitialized),
            (frames.len() > MAX_FORCED_DEPTH || (!is_forced && depth > MAX_DEPTH), Verdict::TooDeep),
            (!is_forced && recursion > 1, Verdict::Recursive),
            (!is_forced && method.code_size > max_bytecode, Verdict::TooLarge),
        ])?;

        let is_new = |&arg: &Value| matches!(f[arg].op, Op::New(_));
        let brings_context = f[it.value].args.iter().any(is_new);
        let max_compiled = MAX_COMPILED_BYTES * if brings_context { 3 } else { 1 };
        if !is_forced
            && cx.meta.compiled_size(id).is_some_and(|bytes| bytes > max_compiled)
            && !cx.meta.is_hot_in_c2(id)
        {
            return Err(Verdict::CompiledLarge);
        }

        let callee = self.callees.entry(id).or_insert_with(|| parse(cx, id, is_forced));
        let callee = callee.clone().ok_or(Verdict::NoBytecode)?;
        let max_size = TRIVIAL_SIZE as f32 + MAX_CALLEE_SIZE * (2.0 * it.heat).min(1.0);
        let verdict = first_objection(&[
            (!is_forced && callee.size as f32 > max_size, Verdict::TooLarge),
            (!is_forced && callee.work > MAX_WORK && !brings_context, Verdict::LongRunning),
        ]);
        // Above C2, a call would lead back into C2's code.
        if verdict.is_err() && cx.meta.is_hot_in_c2(id) { Ok(callee) } else { verdict.map(|()| callee) }
    }

    /// Drops the inlining that has to wait for a later round, or does not fit.
    pub fn choose(&self, f: &Function, scale: f32, steps: &mut Vec<(Candidate, Step)>) {
        let mut ranked = Vec::new();
        for (candidate, step) in steps.iter() {
            if let Step::Inline(_, callee) = step {
                let is_free = callee.is_forced || callee.size <= TRIVIAL_SIZE;
                let reward = if is_free { f32::INFINITY } else { candidate.heat / callee.size as f32 };
                ranked.push((reward, candidate.value, callee.size));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut total: u32 = Cfg::new(f).order.iter().map(|&block| block_size(f, block)).sum();
        let mut best = None;
        ranked.retain(|&(reward, _, size)| {
            let fits = match reward {
                f32::INFINITY => (total + size) as f32 <= scale * HARD_BUDGET as f32,
                _ => {
                    (total + size) as f32 <= scale * BUDGET as f32
                        && reward * ROUND_SPREAD >= *best.get_or_insert(reward)
                }
            };
            total += if fits { size } else { 0 };
            fits
        });
        steps
            .retain(|(it, step)| !matches!(step, Step::Inline(..)) || ranked.iter().any(|chosen| chosen.1 == it.value));
    }
}

fn first_objection(all: &[(bool, Verdict)]) -> Result<(), Verdict> {
    all.iter().find(|it| it.0).map_or(Ok(()), |it| Err(it.1))
}

fn parse(cx: &mut Context, id: MethodId, is_forced: bool) -> Option<Rc<Callee>> {
    let mut function = lanner_frontend::parse(cx.meta, id, None).ok()?;
    tidy::run(&mut function);
    let cfg = Cfg::new(&function);
    let frequency = frequencies(&function, &cfg, &Loops::new(&function, &cfg, &Dominators::new(&function, &cfg)));
    let sizes = cfg.order.iter().map(|&block| (block_size(&function, block), frequency[block]));
    let (size, work) = sizes.fold((0, 0.0), |(total, work), (size, runs)| (total + size, work + size as f32 * runs));
    Some(Rc::new(Callee { function, size, work, is_forced }))
}

fn block_size(f: &Function, block: lanner_ir::Block) -> u32 {
    let size = |op: Op| match op {
        Op::State(_) | Op::Virtual(_) | Op::Anchor | Op::Compare(_) | Op::Fence(_) => 0,
        Op::Call(_) | Op::Poll => 6,
        Op::New(_) | Op::NewArray(_) | Op::Lock | Op::Unlock => 8,
        _ => 1,
    };
    f[block].end.edges.len() as u32 / 2 + f[block].insts.iter().map(|&value| size(f[value].op)).sum::<u32>()
}
