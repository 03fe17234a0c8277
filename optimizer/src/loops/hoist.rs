//! Moves invariant checks, loads and arithmetic ahead of their loop. A hoisted check may fail where the original
//! would not have run, so it is a speculation. A hoisted load gets guards of its own, which `simplify` mostly drops.
//!
//! ```text
//! loop:                               guard<hoisted_invariant> (ne v0, null)
//!   guard (ne v0, null)       =>      v1 = array_length v0
//!   v1 = array_length v0              loop:
//! ```

use lanner_frontend::Emitter;
use lanner_ir::{Binary, Block, Cond, Exit, Flow, Function, Op, Place, Primitive, Type, Value};
use lanner_metadata::Kind;
use lanner_profile::Reason;

use super::{Nest, View};
use crate::Context;
use crate::memory::{Alias, Clobber};

pub fn run(f: &mut Function, cx: &mut Context) {
    let nest = Nest::new(f);
    for each in &nest.loops.all {
        let view = nest.view(f, each);
        if let Some(poll) = view.poll(f).filter(|_| view.is_worth_speculating(f)) {
            let state = view.state_leaving(f, poll, view.preheader);
            let clobbers = Clobber::in_blocks(f, &each.blocks, cx.meta);
            Hoister { e: cx.emitter(f, view.preheader), view, state, clobbers }.run();
        }
    }
}

struct Hoister<'a, 'vm> {
    /// At the end of the preheader.
    e: Emitter<'a, 'vm>,
    view: View<'a>,
    state: Value,
    clobbers: Vec<Clobber>,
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
        for value in std::mem::take(&mut self.e.f[block].insts) {
            let is_hoisted = self.prepare(value, exit).is_some();
            self.view.varies[value] = !is_hoisted;
            self.e.f[if is_hoisted { self.view.preheader } else { block }].insts.push(value);
        }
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
        let tests: &[Op] = match inst.op {
            op if !op.effects().pinned => return Some(()),
            Op::InstanceOf(_) => return Some(()),
            Op::Binary(Binary::Div | Binary::Rem) => {
                return self.e.f.as_integer(inst.args[1]).filter(|&it| it != 0).map(drop);
            }
            Op::HasClass(_) | Op::Primitive(Primitive::IsArray | Primitive::IsReferenceArray) => &[],
            Op::ArrayLength => &[Op::Primitive(Primitive::IsArray)],
            Op::Load(access) => {
                Alias::of(&access).filter(|&alias| !self.clobbers.iter().any(|it| it.hits(alias)))?;
                match access.place {
                    // A static field.
                    Place::Field(field) if self.is_mirror_of(inst.args[0], field.holder) => return Some(()),
                    Place::Field(field) => &[Op::InstanceOf(field.holder)],
                    _ if access.kind == Kind::Reference => &[Op::Primitive(Primitive::IsReferenceArray)],
                    _ => return None,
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
        if let [array, index] = inst.args[..] {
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
