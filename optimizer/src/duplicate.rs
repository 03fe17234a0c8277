//! Copies blocks, and restores SSA form behind them: where the copy and the original meet again, a parameter merges
//! them. It edits only the blocks that use what was copied, and the merges on the way there.

use std::sync::Arc;

use hashbrown::HashMap;
use lanner_ir::analysis::{Cfg, EdgeRef, Loop};
use lanner_ir::{Block, Flow, Function, Value};

/// For each value of a block that is copied, that block.
type Homes = HashMap<Value, Block>;

/// Gives each edge a copy of its target, which must not end in an `invoke`. Leaves needless parameters to `tidy`.
pub fn for_edges(f: &mut Function, edges: &[EdgeRef]) {
    let originals: Vec<_> = edges.iter().map(|edge| edge.of(f).target).collect();
    let mut homes = Homes::new();
    for &block in &originals {
        homes.extend(f[block].params.iter().chain(&f[block].insts).map(|&value| (value, block)));
    }
    for block in blocks_using(f, &homes) {
        Localizer { homes: &homes, block, copies: HashMap::new(), insts: Vec::new() }.run(f);
    }

    let mut at_end = HashMap::new();
    for (edge, original) in edges.iter().zip(originals) {
        let mut values = HashMap::new();
        let copy = copy_block(f, original, &mut values);
        at_end.extend(values.into_iter().map(|(old, new)| ((old, copy), new)));
        edge.of_mut(f).target = copy;
    }

    let mut updater = SsaUpdater { cfg: f.cfg(), homes: &homes, at_end };
    for block in blocks_using(f, &homes) {
        updater.rewrite_uses(f, block);
    }
}

/// Copies of a whole loop. The caller leads control through them, and then calls [`Region::restore_ssa`].
pub struct Region<'l> {
    each: &'l Loop,
    /// Those of the loop's values that are used outside it.
    homes: Homes,
    outside_users: Vec<Block>,
    at_end: HashMap<(Value, Block), Value>,
}

impl<'l> Region<'l> {
    /// A handler outside the loop cannot have a second way in.
    pub fn can_copy(f: &Function, each: &Loop) -> bool {
        let mut invokes = each.blocks.iter().map(|&block| &f[block].end).filter(|end| end.flow == Flow::Invoke);
        invokes.all(|end| end.edges.iter().all(|edge| each.contains(edge.target)))
    }

    pub fn new(f: &mut Function, each: &'l Loop) -> Region<'l> {
        let mut homes = Homes::new();
        for &block in &each.blocks {
            homes.extend(f[block].params.iter().chain(&f[block].insts).map(|&value| (value, block)));
        }
        let mut outside_users = blocks_using(f, &homes);
        outside_users.retain(|&block| !each.contains(block));
        for &block in &outside_users {
            Localizer { homes: &homes, block, copies: HashMap::new(), insts: Vec::new() }.run(f);
        }
        homes.retain(|&value, _| f.users(value).iter().any(|user| !each.contains(user.block)));
        Region { each, homes, outside_users, at_end: HashMap::new() }
    }

    /// Returns the copy of each block. The copy is a loop of its own, with no way in.
    pub fn copy(&mut self, f: &mut Function) -> HashMap<Block, Block> {
        let mut values = HashMap::new();
        let blocks: HashMap<_, _> =
            self.each.blocks.iter().map(|&block| (block, copy_block(f, block, &mut values))).collect();
        for original in &self.each.blocks {
            let copy = blocks[original];
            for edge in &mut f[copy].end.edges {
                match blocks.get(&edge.target) {
                    Some(&target) => edge.target = target,
                    None => self.at_end.extend(self.homes.keys().map(|value| ((*value, copy), values[value]))),
                }
            }
        }
        blocks
    }

    pub fn restore_ssa(self, f: &mut Function) {
        let cfg = f.cfg();
        let mut updater = SsaUpdater { cfg: cfg.clone(), homes: &self.homes, at_end: self.at_end };
        for block in self.outside_users.into_iter().filter(|&block| cfg.is_reachable(block)) {
            updater.rewrite_uses(f, block);
        }
    }
}

/// The reachable blocks that use one of these values outside its home, in reverse postorder.
fn blocks_using(f: &mut Function, homes: &Homes) -> Vec<Block> {
    let cfg = f.cfg();
    let mut blocks = Vec::new();
    for (&value, &home) in homes {
        let using = f.users(value).into_iter().map(|user| user.block);
        blocks.extend(using.filter(|&block| block != home && cfg.is_reachable(block)));
    }
    blocks.sort_unstable_by_key(|&block| cfg.position(block));
    blocks.dedup();
    blocks
}

/// A state cannot be a parameter, so a block gets its own copy of each one from a block that is to be copied.
struct Localizer<'h> {
    homes: &'h Homes,
    block: Block,
    copies: HashMap<Value, Value>,
    /// The block's instructions so far, with the copies among them.
    insts: Vec<Value>,
}

impl Localizer<'_> {
    fn run(mut self, f: &mut Function) {
        for user in f[self.block].insts.clone() {
            for index in 0..f[user].args.len() {
                let local = self.localize(f, f[user].args[index]);
                f.set_operand(user, index, local);
            }
            self.insts.push(user);
        }
        if let Some(&operand) = f[self.block].end.args.first() {
            f.terminator_args_mut(self.block)[0] = self.localize(f, operand);
        }
        f.set_insts(self.block, &self.insts);
    }

    fn localize(&mut self, f: &mut Function, value: Value) -> Value {
        if !f[value].op.is_description() || self.homes.get(&value).is_none_or(|&home| home == self.block) {
            return value;
        }
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let mut inst = f[value].clone();
        for operand in &mut inst.args {
            *operand = self.localize(f, *operand);
        }
        let copy = f.create(inst.op, inst.ty, &inst.args);
        self.insts.push(copy);
        self.copies.insert(value, copy);
        copy
    }
}

/// `copies` has the copy of each value so far, and gets those of this block's.
fn copy_block(f: &mut Function, original: Block, copies: &mut HashMap<Value, Value>) -> Block {
    let mut data = f[original].clone();
    for value in data.params.iter_mut().chain(&mut data.insts) {
        let mut inst = f[*value].clone();
        for operand in &mut inst.args {
            *operand = copies.get(operand).copied().unwrap_or(*operand);
        }
        f.here = f.position(*value);
        let copy = f.create(inst.op, inst.ty, &inst.args);
        copies.insert(std::mem::replace(value, copy), copy);
    }
    f.here = None;
    for operand in data.end.uses_mut() {
        *operand = copies.get(operand).copied().unwrap_or(*operand);
    }
    let copy = f.add_block();
    f[copy] = data;
    copy
}

/// After Braun et al., "Simple and Efficient Construction of Static Single Assignment Form".
struct SsaUpdater<'h> {
    cfg: Arc<Cfg>,
    homes: &'h Homes,
    /// What stands for an original value at the end of a block.
    at_end: HashMap<(Value, Block), Value>,
}

impl SsaUpdater<'_> {
    fn rewrite_uses(&mut self, f: &mut Function, block: Block) {
        for user in f[block].insts.clone() {
            for index in 0..f[user].args.len() {
                let reaching = self.reaching_definition(f, f[user].args[index], block);
                f.set_operand(user, index, reaching);
            }
        }
        // Updating appends arguments to edges, and those are right already.
        let end = f[block].end.clone();
        for (index, &value) in end.args.iter().enumerate() {
            f.terminator_args_mut(block)[index] = self.reaching_definition(f, value, block);
        }
        for (edge_index, edge) in end.edges.iter().enumerate() {
            for (index, &value) in edge.args.iter().enumerate() {
                let reaching = self.reaching_definition(f, value, block);
                f.edge_args_mut(EdgeRef { from: block, index: edge_index })[index] = reaching;
            }
        }
    }

    fn reaching_definition(&mut self, f: &mut Function, value: Value, block: Block) -> Value {
        if !self.homes.contains_key(&value) {
            return value;
        }
        let cfg = self.cfg.clone();
        let mut unfilled = Vec::new();
        let found = self.find(f, value, block, &mut unfilled);
        while let Some(merge) = unfilled.pop() {
            for &edge in cfg.predecessors(merge) {
                let arg = self.find(f, value, edge.from, &mut unfilled);
                f.edge_args_mut(edge).push(arg);
            }
        }
        found
    }

    /// Goes up to a definition, or to a merge, which gets a parameter and joins `unfilled`.
    fn find(&mut self, f: &mut Function, value: Value, start: Block, unfilled: &mut Vec<Block>) -> Value {
        let home = self.homes[&value];
        let mut passed = Vec::new();
        let mut block = start;
        let found = loop {
            if block == home {
                break value;
            }
            if let Some(&known) = self.at_end.get(&(value, block)) {
                break known;
            }
            passed.push(block);
            let [only] = self.cfg.predecessors(block) else {
                unfilled.push(block);
                break f.add_param(block, f[value].ty);
            };
            block = only.from;
        };
        // The next search that comes this way stops here.
        self.at_end.extend(passed.into_iter().map(|block| ((value, block), found)));
        found
    }
}
