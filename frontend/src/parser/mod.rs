//! Abstract interpretation of one method.
//!
//! Each bytecode block becomes an IR block that takes every live local, stack slot and monitor as a parameter. So
//! blocks can be parsed in any order, irreducible loops need no care, and the optimizer drops the parameters that
//! merge nothing.

mod calls;
mod checks;
mod control;
mod entry;
mod objects;
mod step;

pub use objects::field_access;

use std::collections::VecDeque;

use hashbrown::HashMap;
use lanner_ir::{Block, Builder, Cond, Edge, Frame, Function, Op, Position, Resume, Type, Value};
use lanner_metadata::{Body, Metadata, Method, MethodId};

use crate::flow::Flow;
use crate::liveness::{Live, Liveness};
use crate::{Emitter, InContext, MethodProfiles, Unparsable, monitors};

type Parsed<T = ()> = Result<T, Unparsable>;

/// With `osr_bci`, the function enters at that loop head and takes the interpreter's buffer.
pub fn parse(meta: &mut Metadata, id: MethodId, osr_bci: Option<u32>) -> Parsed<Function> {
    Ok(parse_in_context(meta, id, osr_bci, None)?.function)
}

pub struct ParsedMethod {
    pub function: Function,
    /// It has a branch or a switch that instrumented code has yet to count in this context.
    pub has_uncounted_branch: bool,
}

/// With no `place`, the method is parsed from the VM's profile alone.
pub fn parse_in_context(
    meta: &mut Metadata,
    id: MethodId,
    osr_bci: Option<u32>,
    place: Option<InContext>,
) -> Parsed<ParsedMethod> {
    let body = meta.body(id).ok_or(Unparsable::NoBytecode)?;
    let profiles = MethodProfiles::new(meta, id, place).ok_or(Unparsable::NoBytecode)?;
    let method = meta.method(id).clone();
    let flow = Flow::new(&body)?;
    let liveness = Liveness::new(&flow, method.max_locals as usize)?;
    let depths = monitors::depths(&flow)?;

    let mut f = Function::default();
    let entry = f.entry;
    let mut parser = Parser {
        e: Emitter { builder: Builder::at_end(&mut f, entry), meta },
        id,
        method: &method,
        body: &body,
        profiles: &profiles,
        has_uncounted_branch: false,
        flow: &flow,
        liveness: &liveness,
        is_osr: osr_bci.is_some(),
        outer_loops: Vec::new(),
        nodes: HashMap::new(),
        pending: VecDeque::new(),
        comparisons: HashMap::new(),
        node: Node { block: 0, copy: 0 },
        bci: 0,
        live: liveness.at_entry(0).clone(),
        frame: Slots::default(),
        stack_before: Vec::new(),
        state_before: None,
    };
    match osr_bci {
        Some(bci) => parser.enter_loop(bci, &depths)?,
        None => parser.enter_method()?,
    }
    while let Some((node, block, frame)) = parser.pending.pop_front() {
        (parser.node, parser.e.block, parser.frame) = (node, block, frame);
        parser.block()?;
    }
    let has_uncounted_branch = parser.has_uncounted_branch;
    f.here = None;
    Ok(ParsedMethod { function: f, has_uncounted_branch })
}

/// The interpreter's frame. An unused slot, and the second of a wide value, holds the dead constant.
#[derive(Clone, Default)]
struct Slots {
    locals: Vec<Value>,
    stack: Vec<Value>,
    locks: Vec<Value>,
}

/// Entering a nest of loops in the middle would fuse them into one. So the code is parsed afresh, as another copy,
/// each time that control reaches the header of a loop further out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    block: usize,
    copy: usize,
}

/// What a three-way comparison compared, so that a branch on it can compare directly.
#[derive(Clone, Copy)]
struct Comparison {
    left: Value,
    right: Value,
    nan_is_greater: bool,
}

struct Parser<'a, 'vm> {
    e: Emitter<'a, 'vm>,
    id: MethodId,
    method: &'a Method,
    body: &'a Body,
    profiles: &'a MethodProfiles,
    has_uncounted_branch: bool,
    flow: &'a Flow,
    liveness: &'a Liveness,
    is_osr: bool,
    /// The headers of the loops around an on-stack replacement's entry, outermost first.
    outer_loops: Vec<usize>,
    nodes: HashMap<Node, Block>,
    pending: VecDeque<(Node, Block, Slots)>,
    comparisons: HashMap<Value, Comparison>,

    node: Node,
    bci: u32,
    live: Live,
    frame: Slots,
    stack_before: Vec<Value>,
    state_before: Option<Value>,
}

impl<'a> Parser<'a, '_> {
    fn block(&mut self) -> Parsed {
        let (flow, block) = (self.flow, self.node.block);
        let mut marker = match &flow.blocks[block] {
            target if !target.latches.is_empty() => Some(Op::Poll),
            target => (target.ways_in != 1).then_some(Op::Anchor),
        };
        for (instruction, live) in flow.code(block).iter().zip(self.liveness.within(flow, block)) {
            self.arrive(instruction.bci, live, marker);
            let count = self.e.f.value_count();
            self.step(instruction)?;
            let f = &*self.e.f;
            if f[self.e.block].end.flow != lanner_ir::Flow::Open {
                return Ok(());
            }
            marker = f.created_since(count).iter().any(|inst| inst.op.effects().observable).then_some(Op::Anchor);
        }
        let next = flow.code(block)[flow.code(block).len() - 1].next;
        self.arrive(next, self.liveness.at_entry(flow.block_at(next)?).clone(), marker);
        self.goto(next)
    }

    /// Starts a bytecode, with a poll or an anchor if one is due.
    fn arrive(&mut self, bci: u32, live: Live, marker: Option<Op>) {
        (self.bci, self.live, self.state_before) = (bci, live, None);
        self.e.f.here = Some(Position { method: self.id, bci });
        self.stack_before.clone_from(&self.frame.stack);
        if let Some(op) = marker {
            let state = self.before();
            self.e.emit(op, Type::Void, &[state]);
        }
    }

    fn goto(&mut self, bci: u32) -> Parsed {
        let edge = self.edge(bci)?;
        self.e.jump(edge.target, &edge.args);
        Ok(())
    }

    /// An edge that carries the current frame to `bci`.
    fn edge(&mut self, bci: u32) -> Parsed<Edge> {
        let block = self.flow.block_at(bci)?;
        let further_out = self.outer_loops[..self.node.copy].iter().position(|&header| header == block);
        let node = Node { block, copy: further_out.unwrap_or(self.node.copy) };
        let live = self.liveness.at_entry(block);
        let mut frame = Slots { locals: self.live_locals(live), ..self.frame.clone() };

        let f = &mut *self.e.f;
        let is_new = !self.nodes.contains_key(&node);
        let target = *self.nodes.entry(node).or_insert_with(|| f.add_block());
        let mut edge = Edge::to(target, &[]);
        for slot in frame.locals.iter_mut().chain(&mut frame.stack).chain(&mut frame.locks) {
            if f[*slot].ty != Type::Void {
                edge.args.push(*slot);
                if is_new {
                    *slot = f.add_param(target, f[*slot].ty);
                }
            }
        }
        if is_new {
            self.pending.push_back((node, target, frame));
        }
        let agrees =
            edge.args.iter().map(|&argument| f[argument].ty).eq(f[target].params.iter().map(|&param| f[param].ty));
        if agrees { Ok(edge) } else { Err(Unparsable::Malformed(bci)) }
    }

    fn live_locals(&mut self, live: &Live) -> Vec<Value> {
        let dead = self.e.dead();
        let locals = self.frame.locals.iter().enumerate();
        locals.map(|(local, &value)| if live.type_of(local).is_some() { value } else { dead }).collect()
    }

    fn state(&mut self, bci: u32, resume: Resume, stack: &[Value]) -> Value {
        let locals = self.live_locals(&self.live.clone());
        let frame = Frame::new(self.id, bci, resume, locals.len() as u32, stack.len() as u32);
        let args = [&[self.e.dead()], &locals[..], stack, &self.frame.locks].concat();
        self.e.emit(Op::State(frame), Type::State, &args)
    }

    /// The state that runs the current bytecode again.
    fn before(&mut self) -> Value {
        let state = self.state_before.unwrap_or_else(|| self.state(self.bci, Resume::At, &self.stack_before.clone()));
        self.state_before = Some(state);
        state
    }

    fn malformed(&self) -> Unparsable {
        Unparsable::Malformed(self.bci)
    }

    fn push(&mut self, value: Value) {
        let slots = self.e.slots(&[value]);
        self.frame.stack.extend(slots);
    }

    fn pop(&mut self) -> Parsed<Value> {
        match self.frame.stack.pop() {
            Some(top) if self.e.f[top].ty == Type::Void => self.frame.stack.pop(),
            top => top,
        }
        .ok_or(self.malformed())
    }

    /// In the order in which they were pushed.
    fn pop_many(&mut self, count: usize) -> Parsed<Vec<Value>> {
        let mut values = (0..count).map(|_| self.pop()).collect::<Parsed<Vec<_>>>()?;
        values.reverse();
        Ok(values)
    }

    fn pop_non_null(&mut self) -> Parsed<Value> {
        let object = self.pop()?;
        self.check_not_null(object).map(|()| object)
    }

    fn compare_directly(&mut self, cond: Cond, comparison: Comparison) -> Value {
        let holds_for_nan = self.e.f[comparison.left].ty.is_float()
            && match cond {
                Cond::Gt | Cond::Ge => comparison.nan_is_greater,
                Cond::Lt | Cond::Le => !comparison.nan_is_greater,
                _ => false,
            };
        // The negation of the opposite ordered test is this one, or unordered.
        let cond = if holds_for_nan { cond.negated(Type::Int).negated(Type::Double) } else { cond };
        self.e.compare(cond, comparison.left, comparison.right)
    }
}
