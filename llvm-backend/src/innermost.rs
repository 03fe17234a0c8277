//! The innermost loops of an LLVM function. LLVM's C interface does not show its own loop analysis.

use hashbrown::{HashMap, HashSet};
use inkwell::context::ContextRef;
use inkwell::values::BasicMetadataValueEnum;
use llvm_sys::prelude::LLVMBasicBlockRef;
use petgraph::Direction;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use crate::listing::{Block, Instruction};
use crate::lower::loop_id;
use crate::{Result, llvm_error};

pub struct InnermostLoop<'a, 'ctx> {
    /// In reverse postorder, so the header is first, and only its phis use a value before it is defined.
    pub blocks: Vec<&'a Block<'ctx>>,
}

pub fn innermost_loops<'a, 'ctx>(blocks: &'a [Block<'ctx>]) -> Vec<InnermostLoop<'a, 'ctx>> {
    if blocks.is_empty() {
        return Vec::new();
    }
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: HashMap<_, _> = blocks.iter().map(|block| (block.handle, graph.add_node(()))).collect();
    for block in blocks {
        graph.extend_with_edges(block.successors.iter().map(|next| (nodes[&block.handle], nodes[next])));
    }
    let entry = nodes[&blocks[0].handle];
    let mut order: Vec<_> = DfsPostOrder::new(&graph, entry).iter(&graph).collect();
    order.reverse();
    let position: HashMap<NodeIndex, usize> = order.iter().copied().zip(0..).collect();
    let tree = dominators::simple_fast(&graph, entry);

    let mut latches: HashMap<NodeIndex, Vec<NodeIndex>> = HashMap::new();
    for &from in &order {
        for to in graph.neighbors(from).filter(|to| position[to] <= position[&from]) {
            if tree.dominators(from).into_iter().flatten().any(|dominator| dominator == to) {
                latches.entry(to).or_default().push(from);
            }
        }
    }

    let mut loops = Vec::new();
    for &header in order.iter().filter(|&node| latches.contains_key(node)) {
        let mut body: HashSet<NodeIndex> = HashSet::from([header]);
        let mut pending = latches[&header].clone();
        while let Some(node) = pending.pop() {
            if position.contains_key(&node) && body.insert(node) {
                pending.extend(graph.neighbors_directed(node, Direction::Incoming));
            }
        }
        if body.iter().all(|node| *node == header || !latches.contains_key(node)) {
            let mut body: Vec<_> = body.into_iter().collect();
            body.sort_by_key(|node| position[node]);
            loops.push(InnermostLoop { blocks: body.iter().map(|node| &blocks[node.index()]).collect() });
        }
    }
    loops
}

impl<'ctx> InnermostLoop<'_, 'ctx> {
    pub fn contains(&self, block: LLVMBasicBlockRef) -> bool {
        self.blocks.iter().any(|member| member.handle == block)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'ctx>> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// The loop keeps its other options.
    pub fn forbid_vectorizing(&self, context: ContextRef<'ctx>) -> Result<()> {
        let kind = context.get_kind_id("llvm.loop");
        let name = context.metadata_string("llvm.loop.isvectorized");
        let done = context.metadata_node(&[name.into(), context.i32_type().const_int(1, false).into()]);

        let header = self.blocks[0].handle;
        let latches = self.blocks.iter().filter(|block| block.successors.contains(&header));
        for jump in latches.filter_map(|latch| latch.instructions.last()) {
            let old = jump.handle.get_metadata(kind).and_then(|node| node.get_node_values()).unwrap_or_default();
            let mut options: Vec<_> =
                old.into_iter().skip(1).map(BasicMetadataValueEnum::into_metadata_value).collect();
            options.push(done);
            jump.handle.set_metadata(loop_id(context, options), kind).map_err(llvm_error)?;
        }
        Ok(())
    }
}
