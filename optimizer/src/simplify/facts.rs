//! What dominating definitions, guards and branches say about values.
//!
//! Blocks come in reverse postorder, so a fact filed under a block holds from the current instruction on.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, Dominators};
use lanner_ir::{Binary, Block, Cond, Const, Edge, Flow, Function, Op, Place, Primitive, RefType, Type, Unary, Value};
use lanner_metadata::{ClassId, Metadata};
use smallvec::SmallVec;

use super::scoped::Scoped;
use crate::Context;
use crate::escape::boxes::boxed_in;
use crate::params::ParamSlots;

/// How many values to follow to find the type of a loop's parameter.
const MAX_WEB: usize = 32;

#[derive(PartialEq, Eq, Hash)]
enum Claim {
    Is(Value, bool),
    Compares(Cond, Value, Value),
}

pub struct Facts<'d> {
    dominators: &'d Dominators,
    visited: SecondaryMap<Block, bool>,
    claims: HashMap<Claim, Scoped<()>>,
    /// A type that is set later is at least as precise as those that dominate it.
    types: HashMap<Value, Scoped<RefType>>,
    /// What a guard has found a loaded value to be.
    constants: HashMap<Value, Scoped<Value>>,
    slots: ParamSlots,
}

/// The type of a value of this declared class.
pub fn declared(meta: &Metadata, class: Option<ClassId>) -> RefType {
    instance_of(meta, class.filter(|&class| meta.is_verified_type(class)))
}

fn instance_of(meta: &Metadata, class: Option<ClassId>) -> RefType {
    RefType { non_null: false, class, exact: class.is_some_and(|class| meta.class(class).is_leaf) }
}

impl<'d> Facts<'d> {
    pub fn new(f: &Function, cfg: &Cfg, dominators: &'d Dominators) -> Self {
        let mut visited = SecondaryMap::new();
        visited.resize(f.block_count());
        // Most blocks bring a claim and a type, from a guard or from the branch that leads to them.
        let claims = HashMap::with_capacity(cfg.order.len());
        let types = HashMap::with_capacity(cfg.order.len());
        Facts { dominators, visited, claims, types, constants: HashMap::new(), slots: ParamSlots::new(f, cfg) }
    }

    fn set_type(&mut self, block: Block, value: Value, known: RefType) {
        self.types.entry(value).or_default().set(self.dominators, block, known);
    }

    fn reaches(&self, from: Block, to: Block) -> bool {
        self.dominators.dominates(from, to)
    }

    /// False if folded branches have made the block unreachable.
    pub fn enter(&mut self, f: &Function, cx: &mut Context, cfg: &Cfg, block: Block) -> bool {
        if block == f.entry {
            for (&param, &known) in f[block].params.iter().zip(&cx.parameters) {
                self.set_type(block, param, known);
            }
        } else {
            let is_live = |from| self.visited[from] || cfg.is_retreating(from, block);
            let edges: SmallVec<[_; 4]> = edges_into(f, cfg, block).filter(|&(from, _)| is_live(from)).collect();
            // In an irreducible loop a later block may still be a way in.
            if edges.iter().all(|&(from, _)| self.reaches(block, from)) {
                return false;
            }
            if let [(from, _)] = edges[..]
                && self.visited[from]
                && self.reaches(from, block)
                && f[from].end.flow == Flow::Branch
            {
                self.learn(f, cx.meta, block, f[from].end.args[0], f[from].end.edges[0].target == block);
            }
            for &param in f[block].params.iter().filter(|&&param| f[param].ty == Type::Ref) {
                let known = self.merged_type(f, cx.meta, cfg, param);
                self.set_type(block, param, known);
            }
        }
        self.visited[block] = true;
        true
    }

    /// The join of all that flows into a parameter, through the parameters of blocks still to come.
    fn merged_type(&self, f: &Function, meta: &Metadata, cfg: &Cfg, param: Value) -> RefType {
        let mut web = vec![param];
        let mut next = 0;
        let mut joined = None;
        let mut non_null = true;
        while let Some(slot) = web.get(next).and_then(|&member| self.slots.get(f, member)) {
            next += 1;
            for (from, edge) in edges_into(f, cfg, slot.block) {
                let value = edge.args[slot.index];
                if self.slots.get(f, value).is_some_and(|source| !self.visited[source.block]) {
                    if !web.contains(&value) {
                        web.push(value);
                    }
                } else if f.as_const(value) == Some(Const::NULL) {
                    non_null = false;
                } else {
                    let known = self.type_at(f, meta, from, value);
                    non_null &= known.non_null;
                    joined = Some(joined.map_or(known, |so_far| join(meta, so_far, known)));
                }
            }
            if web.len() > MAX_WEB {
                return RefType::default();
            }
        }
        RefType { non_null, ..joined.unwrap_or_default() }
    }

    pub fn visit(&mut self, f: &Function, meta: &mut Metadata, block: Block, value: Value) {
        let inst = &f[value];
        match inst.op {
            Op::Guard(_) => {
                self.learn(f, meta, block, inst.args[0], true);
                self.learn_constant(f, block, inst.args[0]);
            }
            Op::Load(access) if access.place == Place::Element && inst.ty == Type::Ref => {
                let array = self.type_at(f, meta, block, inst.args[0]).class;
                let element = instance_of(meta, array.and_then(|class| meta.class(class).element_class));
                self.set_type(block, value, element);
            }
            Op::Primitive(Primitive::TryCopyOf) => {
                let mirror = &f[inst.args[4]];
                let like = match (f.as_object(inst.args[4]).and_then(|object| meta.object(object).mirror_of), mirror.op)
                {
                    (Some(class), _) => RefType::exactly(class),
                    (_, Op::Primitive(Primitive::ClassOf)) => self.type_at(f, meta, block, mirror.args[0]),
                    _ => RefType::default(),
                };
                self.set_type(block, value, RefType { non_null: false, ..like });
            }
            Op::Primitive(Primitive::TryClone) => {
                let like = RefType { non_null: false, ..self.type_at(f, meta, block, inst.args[0]) };
                self.set_type(block, value, like);
            }
            _ => {}
        }
    }

    /// Only of a load, since a loop's counter has to keep its form.
    fn learn_constant(&mut self, f: &Function, block: Block, condition: Value) {
        if let (Op::Compare(Cond::Eq), &[loaded, constant]) = (f[condition].op, &f[condition].args[..])
            && matches!(f[loaded].op, Op::Load(_))
            && (f.as_integer(constant).is_some() || f.as_object(constant).is_some())
        {
            self.constants.entry(loaded).or_default().set(self.dominators, block, constant);
        }
    }

    /// The constant that the value is known to be here, or else the value.
    pub fn known_value(&self, block: Block, value: Value) -> Value {
        if self.constants.is_empty() {
            return value;
        }
        self.constants.get(&value).and_then(|scoped| scoped.get(self.dominators, block)).unwrap_or(value)
    }

    pub fn type_at(&self, f: &Function, meta: &Metadata, block: Block, value: Value) -> RefType {
        let refined = self.types.get(&value).and_then(|scoped| scoped.get(self.dominators, block));
        refined.unwrap_or_else(|| defined_type(f, meta, value))
    }

    pub fn decide(&self, f: &Function, block: Block, condition: Value) -> Option<bool> {
        if let Some(Const::Bool(truth)) = f.as_const(condition) {
            return Some(truth);
        }
        let holds = |claim| self.claims.get(&claim).is_some_and(|scoped| scoped.get(self.dominators, block).is_some());
        [true, false].into_iter().find(|&truth| holds(claim(f, condition, truth)))
    }

    fn learn(&mut self, f: &Function, meta: &mut Metadata, block: Block, condition: Value, truth: bool) {
        self.claims.entry(claim(f, condition, truth)).or_default().set(self.dominators, block, ());
        let args = &f[condition].args[..];
        let is_null_test =
            |test: Value| f[test].op == Op::Compare(Cond::Eq) && f.as_const(f[test].args[1]) == Some(Const::NULL);
        let (object, known) = match (f[condition].op, truth) {
            (Op::Unary(Unary::Not), _) => return self.learn(f, meta, block, args[0], !truth),
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false) => {
                return args.iter().for_each(|&each| self.learn(f, meta, block, each, truth));
            }
            (Op::Binary(Binary::Or), true) => match f[args[1]].op {
                Op::InstanceOf(class) if is_null_test(args[0]) && f[args[0]].args[0] == f[args[1]].args[0] => {
                    (f[args[0]].args[0], instance_of(meta, Some(class)))
                }
                _ => return,
            },
            (Op::Compare(Cond::Ne), true) | (Op::Compare(Cond::Eq), false)
                if f.as_const(args[1]) == Some(Const::NULL) =>
            {
                (args[0], RefType::NON_NULL)
            }
            (Op::InstanceOf(class), true) => (args[0], RefType { non_null: true, ..instance_of(meta, Some(class)) }),
            (Op::HasClass(class), true) => (args[0], RefType::exactly(class)),
            _ => return,
        };
        let old = self.type_at(f, meta, block, object);
        let is_better = match (old.class, known.class) {
            _ if old.exact => false,
            (Some(old), Some(new)) => known.exact || meta.is_subtype(new, old) == Some(true),
            (old, _) => old.is_none(),
        };
        let refined = RefType { non_null: old.non_null || known.non_null, ..if is_better { known } else { old } };
        self.set_type(block, object, refined);
    }
}

/// Unlike the analysis, this leaves out the edges that folding has removed.
fn edges_into<'f>(f: &'f Function, cfg: &Cfg, block: Block) -> impl Iterator<Item = (Block, &'f Edge)> {
    let by_source = cfg.predecessors(block).chunk_by(|a, b| a.from == b.from);
    let edges = by_source.flat_map(|listed| {
        let from = listed[0].from;
        let edges = &f[from].end.edges;
        // Folding leaves a block one edge or none.
        listed.iter().take(edges.len()).map(move |edge| (from, &edges[if edges.len() == 1 { 0 } else { edge.index }]))
    });
    edges.filter(move |(_, edge)| edge.target == block)
}

fn claim(f: &Function, condition: Value, truth: bool) -> Claim {
    let (Op::Compare(cond), &[a, b]) = (f[condition].op, &f[condition].args[..]) else {
        return Claim::Is(condition, truth);
    };
    let cond = if truth { cond } else { cond.negated(f[a].ty) };
    if a <= b { Claim::Compares(cond, a, b) } else { Claim::Compares(cond.swapped(), b, a) }
}

/// What the operation alone says.
fn defined_type(f: &Function, meta: &Metadata, value: Value) -> RefType {
    match f[value].op {
        Op::New(class) | Op::NewArray(class) => RefType::exactly(class),
        Op::BoxVector(boxed) => RefType::exactly(boxed.class),
        Op::Const(_) => {
            f.as_object(value).map(|object| RefType::exactly(meta.object(object).class)).unwrap_or_default()
        }
        Op::Load(lanner_ir::Access { place: Place::Field(field), .. }) => declared(meta, field.class),
        Op::Call(call) if boxed_in(&f[value].op, meta).is_some() => RefType::exactly(meta.method(call.method).holder),
        Op::Call(call) => declared(meta, meta.method(call.method).result_class),
        Op::Caught | Op::Primitive(Primitive::ClassOf | Primitive::CurrentThread | Primitive::CurrentCarrierThread) => {
            RefType::NON_NULL
        }
        _ => RefType::default(),
    }
}

/// Leaves `non_null` to the caller.
fn join(meta: &Metadata, a: RefType, b: RefType) -> RefType {
    if a.class == b.class {
        return RefType { exact: a.exact && b.exact, ..a };
    }
    let common = a
        .class
        .zip(b.class)
        .and_then(|(a, b)| meta.ancestors(a).find(|&above| meta.ancestors(b).any(|other| other == above)));
    RefType { class: common, ..RefType::default() }
}
