//! Moves invariant checks, loads and arithmetic ahead of their loop. A hoisted check may fail where the original
//! would not have run, so it is a speculation. A hoisted load gets guards of its own, which `simplify` mostly drops.
//! Two arrays are the same or disjoint, so one test lets an element's load pass all the stores into another array.
//!
//! ```text
//! loop:                               guard<hoisted_invariant> (ne v0, null)
//!   guard (ne v0, null)       =>      v1 = array_length v0
//!   v1 = array_length v0              loop:
//! ```

use hashbrown::HashMap;
use lanner_frontend::Emitter;
use lanner_ir::{Binary, Block, Cond, Exit, Flow, Function, Op, Place, Primitive, Type, Unary, Value, scopes};
use lanner_metadata::{ClassId, Kind, Symbols};
use lanner_profile::Reason;

use super::{Nest, View};
use crate::memory::{Alias, Clobber, Clobbers};
use crate::{Context, tidy};

/// A load gets a guard for each array that the loop writes and that it may alias.
const MAX_ALIAS_CHECKS: usize = 4;
/// An edge that is rarer than this has probably been taken only for another caller.
const MAX_RARE_BRANCH: f32 = 0.001;

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        if let Some(poll) = view.poll(f).filter(|_| view.is_worth_speculating(f)) {
            let state = view.state_leaving(f, poll, view.preheader);
            let clobbers = Clobbers::in_blocks(f, &each.blocks, cx.meta);
            let mut insts = each.blocks.iter().flat_map(|&block| &f[block].insts);
            let may_miss_close = insts.any(|&value| scopes::may_miss_close(f, cx.meta, value));
            let has_call = each.blocks.iter().any(|&block| tidy::has(f, block, |op| matches!(op, Op::Call(_))));
            let e = cx.emitter(f, view.preheader);
            let written_arrays = HashMap::new();
            let mut hoister = Hoister { e, view, state, clobbers, written_arrays, may_miss_close, has_call };
            hoister.run();
            // The arrays that are written may have become invariant only now.
            if hoister.clobbers.has_element_store() {
                hoister.run();
            }
        }
    }
}

struct Hoister<'a, 'vm> {
    /// At the end of the preheader.
    e: Emitter<'a, 'vm>,
    view: View<'a>,
    state: Value,
    clobbers: Clobbers,
    /// What [`written_arrays`] gave for each kind so far. No store is hoisted, so it stays true.
    written_arrays: HashMap<Kind, Option<Vec<Value>>>,
    /// The loop may go on after another thread has closed a scope.
    may_miss_close: bool,
    has_call: bool,
}

impl Hoister<'_, '_> {
    fn run(&mut self) {
        // Behind an invariant branch, a check is likely to fail whenever the branch goes the other way.
        let mut is_behind_invariant_branch = false;
        for &block in &self.view.each.blocks {
            if self.view.runs_every_iteration(block) {
                self.block(block, Reason::HoistedInvariant);
            } else if self.view.runs_often(block) && !is_behind_invariant_branch {
                self.block(block, Reason::HoistedConditional);
            }
            let end = &self.e.f[block].end;
            if end.flow == Flow::Branch && self.view.is_invariant(end.args[0]) {
                is_behind_invariant_branch = is_behind_invariant_branch || !self.decide_ahead(block);
            }
        }
    }

    /// Guards that the block's invariant branch goes the way that it all but always has. `simplify` then folds it.
    fn decide_ahead(&mut self, block: Block) -> bool {
        let end = &self.e.f[block].end;
        let (condition, rare) = (end.args[0], end.edges.iter().position(|edge| edge.probability < MAX_RARE_BRANCH));
        let stays_usually = |rare: &usize| self.view.each.contains(end.edges[1 - rare].target);
        let may_guess = self.view.runs_often(block) && self.e.may_speculate(Reason::InvariantBranch, self.state);
        let Some(rare) = rare.filter(stays_usually).filter(|_| may_guess) else { return false };
        let is_usual = if rare == 0 { self.e.unary(Unary::Not, condition) } else { condition };
        self.e.check(is_usual, Reason::InvariantBranch, self.state);
        true
    }

    fn block(&mut self, block: Block, reason: Reason) {
        let exit = Some(self.e.exit(reason, self.state)).filter(|exit| exit.speculative);
        for value in self.e.f[block].insts.clone() {
            if self.prepare(value, exit).is_some() {
                self.view.varies.remove(&value);
                self.e.f.insts_mut(self.view.preheader).push(value);
            }
        }
        self.e.f.retain_insts(block, |_, value| !self.view.is_invariant(value));
    }

    /// The arrays that must differ from `array` for the loop to leave its elements alone.
    fn possible_aliases(&mut self, array: Value, alias: Alias) -> Option<Vec<Value>> {
        let Alias::Element(kind) = alias else { return None };
        let scan = || written_arrays(self.e.f, self.e.meta, &self.view.each.blocks, kind);
        let written = self.written_arrays.entry(kind).or_insert_with(scan).as_ref()?;
        let can_compare = written.iter().all(|&other| other != array && self.view.is_invariant(other));
        (can_compare && self.e.may_speculate(Reason::DistinctArrays, self.state)).then(|| written.clone())
    }

    /// Makes the instruction safe to run in the preheader, if it can be.
    fn prepare(&mut self, value: Value, exit: Option<Exit>) -> Option<()> {
        let inst = self.e.f[value].clone();
        if let Op::Guard(Exit { speculative: true, .. }) = inst.op
            && self.view.is_invariant(inst.args[0])
        {
            self.e.f[value].op = Op::Guard(exit?);
            self.e.f[value].args[1] = self.state;
            return Some(());
        }
        if inst.ty == Type::State || !inst.args.iter().all(|&arg| self.view.is_invariant(arg)) {
            return None;
        }
        let mut aliases = Vec::new();
        let tests: &[Op] = match inst.op {
            op if !op.effects().pinned => return Some(()),
            Op::InstanceOf(_) => return Some(()),
            // Only a call can mount or unmount a virtual thread.
            Op::Primitive(Primitive::CurrentThread) => return (!self.has_call).then_some(()),
            Op::Binary(Binary::Div | Binary::Rem) => {
                return self.e.f.as_integer(inst.args[1]).filter(|&divisor| divisor != 0).map(drop);
            }
            Op::HasClass(_) | Op::Primitive(Primitive::IsArray | Primitive::IsReferenceArray) => &[],
            Op::UnboxVector(boxed) => &[Op::HasClass(boxed.class)],
            Op::ArrayLength => &[Op::Primitive(Primitive::IsArray)],
            op if self.may_miss_close && scopes::is_liveness_check(&op) => return None,
            Op::Load(access) => {
                let alias = Alias::of(&access)?;
                if self.clobbers.hits(alias) {
                    aliases = self.possible_aliases(inst.args[0], alias)?;
                }
                match access.place {
                    // A static field.
                    Place::Field(field) if self.is_mirror_of(inst.args[0], field.holder) => return Some(()),
                    Place::Field(field) => &[Op::InstanceOf(field.holder)],
                    _ if access.kind == Kind::Reference => &[Op::Primitive(Primitive::IsReferenceArray)],
                    _ => &[Op::Primitive(Primitive::IsArray)],
                }
            }
            _ => return None,
        };
        let (exit, object, e) = (exit?, inst.args[0], &mut self.e);
        let is_object = e.compare_zero(Cond::Ne, object);
        e.guard(is_object, exit, self.state);
        for &test in tests {
            let passes = e.emit(test, Type::Bool, &[object]);
            e.guard(passes, exit, self.state);
        }
        if let (Op::Load(access), &[array, index]) = (inst.op, &inst.args[..]) {
            if access.kind != Kind::Reference {
                let (shift, wanted) =
                    (e.primitive(Primitive::ElementShift, &[array]), e.int(access.kind.shift() as i32));
                let fits = e.compare(Cond::Eq, shift, wanted);
                e.guard(fits, exit, self.state);
            }
            for other in aliases {
                let differ = e.compare(Cond::Ne, array, other);
                e.check(differ, Reason::DistinctArrays, self.state);
            }
            let length = e.length(array);
            let is_inside = e.compare(Cond::Below, index, length);
            e.guard(is_inside, exit, self.state);
        }
        Some(())
    }

    fn is_mirror_of(&self, value: Value, class: ClassId) -> bool {
        self.e.f.as_object(value).is_some_and(|object| self.e.meta.object(object).mirror_of == Some(class))
    }
}

/// The arrays whose elements of this kind the blocks store into. None if they are too many, or not all are known.
fn written_arrays(f: &Function, symbols: &Symbols, blocks: &[Block], kind: Kind) -> Option<Vec<Value>> {
    let mut arrays = Vec::new();
    for inst in blocks.iter().flat_map(|&block| &f[block].insts).map(|&value| &f[value]) {
        match Clobber::of(&inst.op, symbols).filter(|clobber| clobber.hits(Alias::Element(kind))) {
            None => {}
            Some(Clobber::One(_)) if arrays.contains(&inst.args[0]) => {}
            Some(Clobber::One(_)) if arrays.len() < MAX_ALIAS_CHECKS => arrays.push(inst.args[0]),
            Some(_) => return None,
        }
    }
    Some(arrays)
}
