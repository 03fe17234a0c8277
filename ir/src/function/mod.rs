//! A function: its values, blocks and edges.

mod cache;
mod edit;
mod renames;
#[cfg(test)]
mod tests;
mod uses;

use std::ops::Index;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::HashMap;
use lanner_metadata::{Constant, MethodId, ObjectId};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use self::cache::Cache;
pub use self::renames::Renames;
use self::uses::UseLists;
pub use self::uses::User;
use crate::{Const, Exit, Frame, Op, Type};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "b");

pub type Values = SmallVec<[Value; 4]>;

#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Values,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub end: Terminator,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terminator {
    pub flow: Flow,
    pub args: Values,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Flow {
    /// The block is still being built.
    #[default]
    Open,
    Jump,
    /// On a `Bool`: the first edge if it holds, else the second.
    Branch,
    /// On an `Int`: an edge for each key, then the default.
    Switch(Vec<i32>),
    /// The block's last instruction is a call: the first edge if it returns, the second if it throws.
    Invoke,
    Return,
    Throw,
    /// Leaves for the interpreter at its operand, a state.
    Trap(Exit),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub target: Block,
    pub args: Values,
    pub probability: f32,
}

/// The bytecode that an instruction came from. It is for people, and changes no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub method: MethodId,
    pub bci: u32,
}

/// Blocks that the entry does not reach are garbage, as are values in no block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub entry: Block,
    /// The position of the instructions that are created next.
    pub here: Option<Position>,
    positions: SecondaryMap<Value, Option<Position>>,
    values: PrimaryMap<Value, Inst>,
    blocks: PrimaryMap<Block, BlockData>,
    #[serde(skip)]
    constants: HashMap<Const, Value>,
    #[serde(skip)]
    uses: UseLists,
    #[serde(skip)]
    cache: Cache,
}

/// A state's operands by role.
pub struct StateParts<'a> {
    pub frame: Frame,
    pub caller: Option<Value>,
    pub locals: &'a [Value],
    pub stack: &'a [Value],
    pub locks: &'a [Value],
}

/// `SmallVec` clones one element at a time, which costs several times as much as copying them all.
impl Clone for Inst {
    fn clone(&self) -> Inst {
        Inst { op: self.op, ty: self.ty, args: Values::from_slice(&self.args) }
    }
}

impl Edge {
    pub fn to(target: Block, args: &[Value]) -> Edge {
        Edge { target, args: args.into(), probability: 1.0 }
    }
}

impl Terminator {
    pub fn new(flow: Flow, args: &[Value], edges: Vec<Edge>) -> Terminator {
        Terminator { flow, args: args.into(), edges }
    }

    pub fn jump(target: Block, args: &[Value]) -> Terminator {
        Terminator::new(Flow::Jump, &[], vec![Edge::to(target, args)])
    }

    /// Its own operands and those of its edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

impl Default for Function {
    fn default() -> Self {
        let mut blocks = PrimaryMap::new();
        let entry = blocks.push(BlockData::default());
        Function {
            entry,
            here: None,
            positions: SecondaryMap::new(),
            values: PrimaryMap::new(),
            blocks,
            constants: HashMap::new(),
            uses: UseLists::default(),
            cache: Cache::default(),
        }
    }
}

impl Function {
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// An instruction that is in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.values.push(Inst { op, ty, args: Values::from_slice(args) });
        self.positions[value] = self.here;
        value
    }

    /// None for constants, and for what a pass made up.
    #[inline]
    pub fn position(&self, value: Value) -> Option<Position> {
        self.positions[value]
    }

    pub fn constant(&mut self, constant: Const) -> Value {
        let inst = Inst { op: Op::Const(constant), ty: constant.ty(), args: Values::new() };
        *self.constants.entry(constant).or_insert_with(|| self.values.push(inst))
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Those made since `value_count` was this.
    pub fn created_since(&self, count: usize) -> &[Inst] {
        &self.values.values().as_slice()[count..]
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn as_const(&self, value: Value) -> Option<Const> {
        if let Op::Const(constant) = self[value].op { Some(constant) } else { None }
    }

    /// An `Int` or `Long` constant, sign-extended.
    pub fn as_integer(&self, value: Value) -> Option<i64> {
        match self.as_const(value)? {
            Const::Java(Constant::Int(int)) => Some(int.into()),
            Const::Java(Constant::Long(long)) => Some(long),
            _ => None,
        }
    }

    pub fn as_object(&self, value: Value) -> Option<ObjectId> {
        if let Const::Java(Constant::Object(object)) = self.as_const(value)? { Some(object) } else { None }
    }

    /// The state operand of an instruction that has one.
    pub fn state_of(&self, value: Value) -> Option<Value> {
        self[value].args.last().copied().filter(|&last| self[last].ty == Type::State)
    }

    pub fn state(&self, state: Value) -> StateParts<'_> {
        let Inst { op: Op::State(frame), args, .. } = &self[state] else {
            panic!("{state} is not a state: only a state instruction may have that type")
        };
        let (locals, rest) = args[1..].split_at(frame.locals as usize);
        let (stack, locks) = rest.split_at(frame.stack as usize);
        let caller = Some(args[0]).filter(|&caller| self[caller].ty == Type::State);
        StateParts { frame: *frame, caller, locals, stack, locks }
    }

    /// A state's frames, innermost first.
    pub fn frames(&self, state: Value) -> impl Iterator<Item = StateParts<'_>> {
        std::iter::successors(Some(self.state(state)), |parts| parts.caller.map(|caller| self.state(caller)))
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}
