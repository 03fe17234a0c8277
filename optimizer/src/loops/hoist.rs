//! Moves invariant checks, loads and arithmetic ahead of their loop. A hoisted check may fail where the original
//! would not have run, so it is a speculation. A hoisted load gets guards of its own, which `simplify` mostly drops.
//! Two arrays are the same or disjoint, so one test lets an element's load pass all the stores into another array.
//!
//! ```text
//! loop:                               guard<hoisted_invariant> (ne v0, null)
//!   guard (ne v0, null)       =>      v1 = array_length v0
//!   v1 = array_length v0              loop:
//! ```

use lanner_frontend::Emitter;
use lanner_ir::{Binary, Block, Cond, Exit, Flow, Function, Op, Place, Primitive, Type, Value, scopes};
use lanner_metadata::Kind;
use lanner_profile::Reason;

use super::{Nest, View};
use crate::Context;
use crate::memory::{Alias, Clobber};

const MAX_RIVALS: usize = 4;

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        if let Some(poll) = view.poll(f).filter(|_| view.is_worth_speculating(f)) {
            let state = view.state_leaving(f, poll, view.preheader);
            let clobbers = Clobber::in_blocks(f, &each.blocks, cx.meta);
            let mut insts = each.blocks.iter().flat_map(|&block| &f[block].insts);
            let may_miss_close = insts.any(|&value| scopes::may_miss_close(f, cx.meta, value));
            let mut hoister = Hoister { e: cx.emitter(f, view.preheader), view, state, clobbers, may_miss_close };
            hoister.run();
            // The arrays that are written may have become invariant only now.
            if hoister.clobbers.iter().any(|it| matches!(it, Clobber::One(Alias::Element(_)))) {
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
    clobbers: Vec<Clobber>,
    /// The loop may go on after another thread has closed a scope.
    may_miss_close: bool,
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
            is_behind_invariant_branch |= end.flow == Flow::Branch && self.view.is_invariant(end.args[0]);
        }
    }

    fn block(&mut self, block: Block, reason: Reason) {
        let exit = Some(self.e.exit(reason, self.state)).filter(|exit| exit.speculative);
        for value in self.e.f[block].insts.clone() {
            if self.prepare(value, exit).is_some() {
                self.view.varies[value] = false;
                self.e.f[self.view.preheader].insts.push(value);
            }
        }
        self.e.f[block].insts.retain(|&it| !self.view.is_invariant(it));
    }

    /// The arrays that must differ from `array` for the loop to leave its elements alone.
    fn rivals(&self, array: Value, alias: Alias) -> Option<Vec<Value>> {
        let (f, mut rivals) = (&*self.e.f, Vec::new());
        for inst in self.view.each.blocks.iter().flat_map(|&block| &f[block].insts).map(|&it| &f[it]) {
            match Clobber::of(&inst.op, self.e.meta).filter(|it| it.hits(alias)) {
                None => {}
                Some(Clobber::One(Alias::Element(_)))
                    if self.view.is_invariant(inst.args[0]) && inst.args[0] != array =>
                {
                    rivals.extend((!rivals.contains(&inst.args[0])).then_some(inst.args[0]));
                }
                Some(_) => return None,
            }
        }
        (rivals.len() <= MAX_RIVALS && self.e.may_speculate(Reason::DistinctArrays, self.state)).then_some(rivals)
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
        let mut rivals = Vec::new();
        let tests: &[Op] = match inst.op {
            op if !op.effects().pinned => return Some(()),
            Op::InstanceOf(_) => return Some(()),
            Op::Binary(Binary::Div | Binary::Rem) => {
                return self.e.f.as_integer(inst.args[1]).filter(|&it| it != 0).map(drop);
            }
            Op::HasClass(_) | Op::Primitive(Primitive::IsArray | Primitive::IsReferenceArray) => &[],
            Op::ArrayLength => &[Op::Primitive(Primitive::IsArray)],
            op if self.may_miss_close && scopes::is_liveness_check(&op) => return None,
            Op::Load(access) => {
                let alias = Alias::of(&access)?;
                if self.clobbers.iter().any(|it| it.hits(alias)) {
                    rivals = self.rivals(inst.args[0], alias)?;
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
            for rival in rivals {
                let differ = e.compare(Cond::Ne, array, rival);
                e.check(differ, Reason::DistinctArrays, self.state);
            }
            let length = e.length(array);
            let is_inside = e.compare(Cond::Below, index, length);
            e.guard(is_inside, exit, self.state);
        }
        Some(())
    }

    fn is_mirror_of(&self, value: Value, class: lanner_metadata::ClassId) -> bool {
        self.e.f.as_object(value).is_some_and(|it| self.e.meta.object(it).mirror_of == Some(class))
    }
}
