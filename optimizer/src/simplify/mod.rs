//! Folds constants, merges equal values, and drops the checks and branches that dominating ones decide.
//! Needs nothing; runs until little changes.
//!
//! ```text
//! guard (ne v0, null); v1 = load<f> v0          guard (ne v0, null); v1 = load<f> v0
//! guard (ne v0, null); v2 = load<f> v0    =>    return v1
//! return v2
//! ```

mod arithmetic;
mod constants;
mod facts;
mod threading;
mod types;

use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, Dominators, Loops};
use lanner_ir::{Block, Const, Flow, Function, Inst, Op, RefType, Renames, Terminator, Type, Value};

use self::facts::Facts;
pub use self::facts::declared;
use crate::loads::Loads;
use crate::{Context, Pass, tidy};

/// Each round is complete but for what flows around loops, or follows from a removed edge.
const MAX_ROUNDS: usize = 5;

/// What is known of each call's arguments where it stands.
pub type ArgumentTypes = HashMap<Value, Vec<RefType>>;

pub fn run(f: &mut Function, cx: &mut Context) -> ArgumentTypes {
    let mut arguments = ArgumentTypes::new();
    tidy::run(f);
    // The inliner calls this too.
    let rounds = if cx.switches.disabled.contains(&Pass::Simplify) { 0 } else { MAX_ROUNDS };
    for round in 1..=rounds {
        let cfg = Cfg::new(f);
        let dominators = Dominators::new(f, &cfg);
        let loops = Loops::new(f, &cfg, &dominators);
        let mut walk = Simplifier {
            block: f.entry,
            f,
            cx,
            facts: Facts::new(&dominators),
            loads: Loads::default(),
            numbered: HashMap::new(),
            renames: Renames::default(),
            arguments: ArgumentTypes::new(),
            removed_edge: false,
        };
        cfg.order.iter().for_each(|&block| walk.block(&cfg, &loops, block));
        let Simplifier { renames, removed_edge, arguments: found, .. } = walk;
        arguments = found;
        f.here = None;
        f.rename(&renames);
        tidy::run(f);
        // Only the walk knows the arguments' types, so it has the last word.
        if round < rounds && threading::run(f) {
            tidy::run(f);
        } else if !removed_edge {
            break;
        }
    }
    arguments
}

struct Simplifier<'s, 'a, 'vm> {
    f: &'s mut Function,
    cx: &'s mut Context<'a, 'vm>,
    block: Block,
    facts: Facts<'s>,
    loads: Loads,
    numbered: HashMap<Inst, Vec<(Block, Value)>>,
    renames: Renames,
    arguments: ArgumentTypes,
    removed_edge: bool,
}

impl Simplifier<'_, '_, '_> {
    fn block(&mut self, cfg: &Cfg, loops: &Loops, block: Block) {
        self.block = block;
        if !self.facts.enter(self.f, self.cx, cfg, block) {
            return;
        }
        self.loads.enter(self.f, cfg, loops, self.cx.meta, block);
        for value in std::mem::take(&mut self.f[block].insts) {
            self.f.here = self.f.position(value);
            self.renames.apply(&mut self.f[value].args);
            if let (Op::Guard(exit), &[condition, state]) = (self.f[value].op, &self.f[value].args[..]) {
                match self.decide(condition) {
                    Some(true) => continue,
                    Some(false) => return self.cut_off(Terminator::new(Flow::Trap(exit), &[state], Vec::new())),
                    None if self.speculate_on_array_store(value) => continue,
                    None => {}
                }
            }
            let simpler = self.place(value);
            self.renames.set(value, simpler);
        }
        self.renames.apply(self.f[block].end.uses_mut());
        self.terminator();
        self.loads.leave(block);
    }

    /// Ends the block here. The analyses still list its old edges, which only makes them more careful.
    fn cut_off(&mut self, end: Terminator) {
        self.f[self.block].end = end;
        self.removed_edge = true;
    }

    /// Appends the instruction, unless an existing value does its job.
    fn place(&mut self, value: Value) -> Value {
        if let Some(simpler) = self.fold(value).or_else(|| self.loads.visit(self.f, self.cx.meta, value)) {
            return simpler;
        }
        let inst = &self.f[value];
        if !inst.op.effects().varies {
            let equals = self.numbered.entry(inst.clone()).or_default();
            if let Some(&(_, earlier)) = equals.iter().rev().find(|(home, _)| self.facts.reaches(*home, self.block)) {
                return earlier;
            }
            equals.push((self.block, value));
        }
        if let Op::Call(_) = inst.op {
            let types = self.f[value].args.iter().map(|&arg| self.type_of(arg)).collect();
            self.arguments.insert(value, types);
        }
        self.facts.visit(self.f, self.cx.meta, self.block, value);
        self.f[self.block].insts.push(value);
        value
    }

    fn fold(&mut self, value: Value) -> Option<Value> {
        if self.f[value].ty == Type::Bool
            && let Some(truth) = self.decide(value)
        {
            return Some(self.bool(truth));
        }
        self.fold_arithmetic(value).or_else(|| self.fold_type(value)).or_else(|| self.fold_load(value))
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.f.create(op, ty, args);
        self.place(value)
    }

    fn bool(&mut self, truth: bool) -> Value {
        self.f.constant(Const::Bool(truth))
    }

    fn type_of(&self, value: Value) -> RefType {
        self.facts.type_at(self.f, self.cx.meta, self.block, value)
    }

    fn decide(&self, condition: Value) -> Option<bool> {
        self.facts.decide(self.f, self.block, condition)
    }

    fn terminator(&mut self) {
        let end = &self.f[self.block].end;
        let chosen = match &end.flow {
            Flow::Branch => self.decide(end.args[0]).map(|holds| usize::from(!holds)),
            Flow::Switch(keys) => {
                self.f.as_integer(end.args[0]).map(|key| keys.binary_search(&(key as i32)).unwrap_or(keys.len()))
            }
            _ => None,
        };
        if let Some(edge) = chosen.map(|index| &end.edges[index]) {
            self.cut_off(Terminator::jump(edge.target, &edge.args));
        }
    }
}
