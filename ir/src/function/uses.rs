//! Use lists: for each value, the instructions and terminators that have it as an operand.
//!
//! An edit only notes what it touches, and the next query catches up with those parts. So a query costs time in
//! proportion to the edits since the last one and to its answer, and a function that nobody asks pays nothing.
//! A list may hold entries that are no longer true. A query drops those from the list that it reads.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::{Block, BlockData, Function, Value};
use crate::VerifyError;

/// An instruction or terminator that has some value as an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct User {
    pub block: Block,
    /// None for the block's terminator and its edges.
    pub inst: Option<Value>,
}

/// It names no block for an instruction, so that moving one changes no list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    Inst(Value),
    Terminator(Block),
}

#[derive(Clone, Copy, Debug, Default)]
struct ValueStatus {
    /// The block that defines it, as of the last query.
    home: Option<Block>,
    /// The list of each of its operands has an entry for it.
    is_listed: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockStatus {
    /// Its parameters and instructions have it as their home.
    has_homes: bool,
    is_terminator_listed: bool,
}

#[derive(Debug, Default)]
pub(super) struct UseLists {
    lists: SecondaryMap<Value, SmallVec<[Entry; 2]>>,
    values: SecondaryMap<Value, ValueStatus>,
    blocks: SecondaryMap<Block, BlockStatus>,
    /// How many blocks the function had at the last query.
    known_blocks: usize,
    edited_blocks: Vec<Block>,
    edited_users: Vec<Entry>,
}

/// Most copies of a function are never asked, so a copy starts with no lists and builds them on its first query.
impl Clone for UseLists {
    fn clone(&self) -> UseLists {
        UseLists::default()
    }
}

impl UseLists {
    pub(super) fn before_editing_inst(&mut self, value: Value) {
        if self.values[value].is_listed {
            self.values[value].is_listed = false;
            self.edited_users.push(Entry::Inst(value));
        }
    }

    pub(super) fn before_editing_terminator(&mut self, block: Block) {
        if self.blocks[block].is_terminator_listed {
            self.blocks[block].is_terminator_listed = false;
            self.edited_users.push(Entry::Terminator(block));
        }
    }

    pub(super) fn before_editing_definitions(&mut self, block: Block, data: &BlockData) {
        if !self.blocks[block].has_homes {
            return;
        }
        self.blocks[block].has_homes = false;
        self.edited_blocks.push(block);
        for &value in data.params.iter().chain(&data.insts) {
            self.values[value].home.take_if(|home| *home == block);
        }
    }

    fn catch_up(&mut self, f: &Function) {
        for block in (self.known_blocks..f.block_count()).map(Block::new) {
            self.edited_blocks.push(block);
            self.edited_users.push(Entry::Terminator(block));
        }
        self.known_blocks = f.block_count();

        while let Some(block) = self.edited_blocks.pop() {
            self.blocks[block].has_homes = true;
            for &value in f[block].params.iter().chain(&f[block].insts) {
                self.values[value].home = Some(block);
                self.list_inst(f, value);
            }
        }
        while let Some(entry) = self.edited_users.pop() {
            match entry {
                Entry::Inst(value) => self.list_inst(f, value),
                Entry::Terminator(block) => {
                    self.blocks[block].is_terminator_listed = true;
                    self.add(f, entry, f[block].end.uses());
                }
            }
        }
    }

    fn list_inst(&mut self, f: &Function, value: Value) {
        let status = &mut self.values[value];
        if status.home.is_some() && !status.is_listed {
            status.is_listed = true;
            self.add(f, Entry::Inst(value), f[value].args.iter().copied());
        }
    }

    fn add(&mut self, f: &Function, entry: Entry, operands: impl Iterator<Item = Value>) {
        for operand in operands.filter(|&operand| f.as_const(operand).is_none()) {
            self.lists[operand].push(entry);
        }
    }

    fn users(&mut self, f: &Function, value: Value) -> Vec<User> {
        let list = &mut self.lists[value];
        list.sort_unstable();
        list.dedup();
        let mut users = Vec::with_capacity(list.len());
        list.retain(|entry| {
            let user = match *entry {
                Entry::Terminator(block) if f[block].end.uses().any(|operand| operand == value) => {
                    User { block, inst: None }
                }
                Entry::Inst(inst) if f[inst].args.contains(&value) => {
                    let Some(block) = self.values[inst].home else {
                        // If it is ever put back in a block, it has to be listed again.
                        self.values[inst].is_listed = false;
                        return false;
                    };
                    User { block, inst: Some(inst) }
                }
                _ => return false,
            };
            users.push(user);
            true
        });
        users
    }
}

impl Function {
    /// Each user once, in an order that does not depend on how the function came to be as it is. Users in unreachable
    /// blocks count, and instructions in no block do not.
    ///
    /// # Panics
    ///
    /// For a constant. Nearly every frame state holds some, and none is ever replaced, so they have no lists.
    pub fn users(&mut self, value: Value) -> Vec<User> {
        assert!(self.as_const(value).is_none(), "{value} is a constant, and constants have no use lists");
        self.with_use_lists(|uses, f| uses.users(f, value))
    }

    /// The block that has the value as a parameter or instruction.
    pub fn defining_block(&mut self, value: Value) -> Option<Block> {
        self.with_use_lists(|uses, _| uses.values[value].home)
    }

    fn with_use_lists<T>(&mut self, query: impl FnOnce(&mut UseLists, &Function) -> T) -> T {
        let mut uses = std::mem::take(&mut self.uses);
        uses.catch_up(self);
        let answer = query(&mut uses, self);
        self.uses = uses;
        answer
    }

    pub(super) fn verify_use_lists(&mut self) -> Result<(), VerifyError> {
        let mut homes = SecondaryMap::<Value, Option<Block>>::new();
        let mut expected = SecondaryMap::<Value, Vec<User>>::new();
        for (block, data) in &self.blocks {
            for &value in data.params.iter().chain(&data.insts) {
                homes[value] = Some(block);
                for &operand in &self[value].args {
                    expected[operand].push(User { block, inst: Some(value) });
                }
            }
            for operand in data.end.uses() {
                expected[operand].push(User { block, inst: None });
            }
        }
        for value in self.values.keys() {
            if self.as_const(value).is_some() {
                continue;
            }
            let mut listed = self.users(value);
            listed.sort_unstable();
            expected[value].sort_unstable();
            expected[value].dedup();
            if listed != expected[value] || self.defining_block(value) != homes[value] {
                let problem = format!("the use lists are wrong about {value}; is a value in two blocks?");
                return Err(VerifyError { block: homes[value].unwrap_or(self.entry), problem });
            }
        }
        Ok(())
    }
}
