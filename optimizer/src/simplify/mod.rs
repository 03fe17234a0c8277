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
mod numbering;
mod ranges;
mod scoped;
mod threading;
mod types;
mod vectors;

use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, Loops};
use lanner_ir::{Block, Const, Flow, Function, Op, RefType, Renames, Terminator, Type, Value};

pub use self::arithmetic::holds;
use self::facts::Facts;
pub use self::facts::declared;
use self::numbering::ValueNumbering;
use crate::loads::Loads;
use crate::{Context, Pass, tidy};

/// Each round is complete but for what flows around loops, or follows from a removed edge.
const MAX_ROUNDS: usize = 5;

/// What is known of each call's arguments where it stands.
pub type ArgumentTypes = HashMap<Value, Vec<RefType>>;

pub fn run(f: &mut Function, cx: &mut Context) -> ArgumentTypes {
    let mut arguments = ArgumentTypes::new();
    tidy::run(f);
    // The inliner calls this whether or not the pass is on.
    if cx.switches.disabled.contains(&Pass::Simplify) {
        return arguments;
    }
    for round in 1..=MAX_ROUNDS {
        let removed_edge = walk(f, cx, &mut arguments);
        tidy::run(f);
        // Only the walk knows the arguments' types, so it has the last word.
        if round < MAX_ROUNDS && threading::run(f) {
            tidy::run(f);
        } else if !removed_edge {
            break;
        }
    }
    arguments
}

/// Visits every instruction once, and edits only those that change. Returns whether it removed an edge.
fn walk(f: &mut Function, cx: &mut Context, arguments: &mut ArgumentTypes) -> bool {
    let cfg = f.cfg();
    let dominators = f.dominators();
    let loops = f.loops();
    let inst_count = cfg.order.iter().map(|&block| f[block].insts.len()).sum();
    arguments.clear();
    let mut simplifier = Simplifier {
        block: f.entry,
        placed: Vec::new(),
        facts: Facts::new(f, &cfg, &dominators),
        loads: Loads::new(&cfg),
        numbering: ValueNumbering::new(&dominators, inst_count),
        renames: Renames::default(),
        arguments,
        removed_edge: false,
        f,
        cx,
    };
    for &block in &cfg.order {
        simplifier.block(&cfg, &loops, block);
    }
    let Simplifier { renames, removed_edge, .. } = simplifier;
    f.here = None;
    f.rename(&renames);
    removed_edge
}

struct Simplifier<'s, 'a, 'vm> {
    f: &'s mut Function,
    cx: &'s mut Context<'a, 'vm>,
    block: Block,
    /// The instructions that `block` will have, so far.
    placed: Vec<Value>,
    facts: Facts<'s>,
    loads: Loads,
    numbering: ValueNumbering<'s>,
    renames: Renames,
    arguments: &'s mut ArgumentTypes,
    removed_edge: bool,
}

impl Simplifier<'_, '_, '_> {
    fn block(&mut self, cfg: &Cfg, loops: &Loops, block: Block) {
        self.block = block;
        if !self.facts.enter(self.f, self.cx, cfg, block) {
            return;
        }
        self.loads.enter(self.f, cfg, loops, self.cx.meta, block);
        self.placed.clear();
        let trap = self.instructions();
        self.f.set_insts(block, &self.placed);
        if let Some(trap) = trap {
            return self.cut_off(trap);
        }
        self.f.map_terminator_operands(block, |operand| self.renames.get(operand));
        self.terminator();
        self.loads.leave(cfg, block);
    }

    /// Stops at a guard that always fails, and returns the trap that is to end the block there.
    fn instructions(&mut self) -> Option<Terminator> {
        for index in 0..self.f[self.block].insts.len() {
            let value = self.f[self.block].insts[index];
            self.f.here = self.f.position(value);
            self.f.map_operands(value, |operand| self.facts.known_value(self.block, self.renames.get(operand)));
            if let (Op::Guard(exit), &[condition, state]) = (self.f[value].op, &self.f[value].args[..]) {
                match self.decide(condition) {
                    Some(true) => continue,
                    Some(false) => return Some(Terminator::new(Flow::Trap(exit), &[state], Vec::new())),
                    None if self.speculate_on_array_store(value) => continue,
                    None => {}
                }
            }
            let simpler = self.place(value);
            if simpler != value {
                self.renames.set(value, simpler);
            }
        }
        None
    }

    /// Ends the block here. The analyses still list its old edges, which only makes them more careful.
    fn cut_off(&mut self, end: Terminator) {
        self.f[self.block].end = end;
        self.removed_edge = true;
    }

    /// Appends the instruction, unless an existing value does its job.
    fn place(&mut self, value: Value) -> Value {
        // Frame states are a large share of all instructions, and none of them folds.
        if !self.f[value].op.is_description()
            && let Some(simpler) = self.fold(value).or_else(|| self.loads.visit(self.f, self.cx.meta, value))
        {
            return simpler;
        }
        let inst = &self.f[value];
        if !inst.op.effects().varies
            && let Some(earlier) = self.numbering.find_or_insert(self.f, self.block, value)
        {
            return earlier;
        }
        if let Op::Call(_) = inst.op {
            let types = inst.args.iter().map(|&arg| self.type_of(arg)).collect();
            self.arguments.insert(value, types);
        }
        self.facts.visit(self.f, self.cx.meta, self.block, value);
        self.placed.push(value);
        value
    }

    fn fold(&mut self, value: Value) -> Option<Value> {
        if self.f[value].ty == Type::Bool
            && let Some(truth) = self.decide(value)
        {
            return Some(self.bool(truth));
        }
        self.fold_arithmetic(value)
            .or_else(|| self.fold_type(value))
            .or_else(|| self.fold_load(value))
            .or_else(|| self.fold_vector(value))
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
