//! Turns the parameters that merge boxes into parameters that merge vectors.
//!
//! An argument that is no box is unboxed on its edge, behind a guard that it has the same class. That is a guess, so it
//! is only made where the merged object is unboxed anyway.

use std::collections::{BTreeMap, BTreeSet};

use lanner_ir::analysis::{Cfg, EdgeRef};
use lanner_ir::{Block, Builder, Cond, Const, Function, Inst, Op, Resume, Type, Value, VectorBox};
use lanner_profile::Reason;

use crate::params::{ParamSlot, ParamSlots};
use crate::{Context, shape};

/// A class of boxes, and the type of their vectors.
#[derive(Clone, Copy, PartialEq)]
struct Contents {
    boxed: VectorBox,
    ty: Type,
}

struct Merges<'m> {
    cfg: &'m Cfg,
    slots: ParamSlots,
    /// The parameters that are to hold vectors.
    chosen: BTreeMap<Value, Contents>,
}

/// Returns whether it changed any. Only jumps may lead to a merge.
pub fn unbox_parameters(f: &mut Function, cx: &mut Context) -> bool {
    let cfg = f.cfg();
    let mut merges = Merges { cfg: &cfg, slots: ParamSlots::new(f, &cfg), chosen: BTreeMap::new() };
    merges.choose_all_that_get_boxes(f);
    let unboxed = merges.unboxed_anyway(f);
    loop {
        let params: Vec<_> = merges.chosen.keys().copied().collect();
        let count = params.len();
        for param in params {
            if !merges.can_unbox(f, cx, param, unboxed.contains(&param)) {
                merges.chosen.remove(&param);
            }
        }
        if merges.chosen.len() == count {
            break;
        }
    }
    merges.rewrite(f, cx);
    !merges.chosen.is_empty()
}

/// The anchor or poll that the block starts with.
fn opening(f: &Function, block: Block) -> Option<Value> {
    let first = f[block].insts.iter().copied().find(|&value| !f[value].op.is_description())?;
    (matches!(f[first].op, Op::Anchor | Op::Poll) && f.state(f[first].args[0]).frame.resume == Resume::At)
        .then_some(first)
}

impl Merges<'_> {
    fn slot(&self, f: &Function, param: Value) -> ParamSlot {
        self.slots.get(f, param).expect("only parameters are chosen")
    }

    fn arguments(&self, f: &Function, param: Value) -> Vec<Value> {
        let slot = self.slot(f, param);
        self.cfg.predecessors(slot.block).iter().map(|edge| edge.of(f).args[slot.index]).collect()
    }

    fn contents(&self, f: &Function, value: Value) -> Option<Contents> {
        match f[value].op {
            Op::BoxVector(boxed) => Some(Contents { boxed, ty: f[f[value].args[0]].ty }),
            _ => self.chosen.get(&value).copied(),
        }
    }

    fn choose_all_that_get_boxes(&mut self, f: &Function) {
        let params = self.cfg.order[1..].iter().flat_map(|&block| &f[block].params).copied();
        let mut others: Vec<_> = params.filter(|&param| f[param].ty == Type::Ref).collect();
        loop {
            let count = others.len();
            others.retain(|&param| {
                let contents = self.arguments(f, param).into_iter().find_map(|argument| self.contents(f, argument));
                self.chosen.extend(contents.map(|contents| (param, contents)));
                contents.is_none()
            });
            if others.len() == count {
                return;
            }
        }
    }

    /// The chosen parameters whose object reaches an unboxing.
    fn unboxed_anyway(&self, f: &Function) -> BTreeSet<Value> {
        let insts = self.cfg.order.iter().flat_map(|&block| &f[block].insts).map(|&value| &f[value]);
        let mut work: Vec<_> =
            insts.filter(|inst| matches!(inst.op, Op::UnboxVector(_))).map(|it| it.args[0]).collect();
        let mut unboxed = BTreeSet::new();
        while let Some(value) = work.pop() {
            if self.chosen.contains_key(&value) && unboxed.insert(value) {
                work.extend(self.arguments(f, value));
            }
        }
        unboxed
    }

    fn can_unbox(&self, f: &mut Function, cx: &Context, param: Value, is_unboxed_anyway: bool) -> bool {
        let (wanted, block) = (self.chosen[&param], self.slot(f, param).block);
        let opening = opening(f, block);
        let may_guess = opening.is_some_and(|opening| {
            let frame = f.state(f[opening].args[0]).frame;
            is_unboxed_anyway && cx.meta.may_speculate(frame.method, frame.bci, Reason::VectorClass)
        });
        let fits = |argument: Value| match (self.contents(f, argument), f.as_object(argument)) {
            (Some(contents), _) => contents == wanted,
            (None, Some(object)) => cx.meta.object(object).class == wanted.boxed.class,
            (None, None) => may_guess && f.as_const(argument) != Some(Const::NULL),
        };
        // A block with no state has no place to allocate the box again.
        self.arguments(f, param).into_iter().all(fits) && (opening.is_some() || self.is_only_passed_on(f, param))
    }

    /// Whether all that takes the parameter, besides states, is another chosen one.
    fn is_only_passed_on(&self, f: &mut Function, param: Value) -> bool {
        let users = f.users(param);
        users.iter().filter(|user| self.cfg.is_reachable(user.block)).all(|user| match user.inst {
            Some(inst) => f[inst].op.is_description(),
            None => {
                let end = &f[user.block].end;
                let mut passed = end.edges.iter().flat_map(|edge| edge.args.iter().zip(&f[edge.target].params));
                !end.args.contains(&param)
                    && passed.all(|(&arg, taker)| arg != param || self.chosen.contains_key(taker))
            }
        })
    }

    fn rewrite(&self, f: &mut Function, cx: &mut Context) {
        let slots: Vec<_> =
            self.chosen.iter().map(|(&param, &contents)| (param, self.slot(f, param), contents)).collect();
        // The guards' states are made from the edges' objects, so no edge changes until all are there.
        let mut passed = Vec::new();
        for &(_, slot, contents) in &slots {
            for &edge in self.cfg.predecessors(slot.block) {
                passed.push((edge, slot.index, self.unbox_on_edge(f, cx, edge, slot, contents)));
            }
        }
        for (edge, index, vector) in passed {
            f.edge_args_mut(edge)[index] = vector;
        }
        // Each parameter becomes the box of a new one, so that its users need not change.
        for (param, slot, contents) in slots {
            let vector = f.create(Op::Param, contents.ty, &[]);
            f.params_mut(slot.block)[slot.index] = vector;
            f[param] = Inst { op: Op::BoxVector(contents.boxed), ty: Type::Ref, args: [vector][..].into() };
            f.insts_mut(slot.block).insert(0, param);
        }
    }

    fn unbox_on_edge(
        &self,
        f: &mut Function,
        cx: &mut Context,
        edge: EdgeRef,
        slot: ParamSlot,
        contents: Contents,
    ) -> Value {
        let object = edge.of(f).args[slot.index];
        let is_known = self.contents(f, object).is_some() || f.as_object(object).is_some();
        if let Some(opening) = opening(f, slot.block).filter(|_| !is_known) {
            let state = shape::state_on_jump(f, edge.from, slot.block, opening);
            let mut e = cx.emitter(f, edge.from);
            e.check_zero(Cond::Ne, object, Reason::VectorClass, state);
            let has_class = e.emit(Op::HasClass(contents.boxed.class), Type::Bool, &[object]);
            e.check(has_class, Reason::VectorClass, state);
        }
        Builder::at_end(f, edge.from).emit(Op::UnboxVector(contents.boxed), contents.ty, &[object])
    }
}
