//! Appends instructions to a block.

use lanner_metadata::Constant;

use crate::{
    Binary, Block, Cond, Const, Edge, Exit, Flow, Frame, Function, Op, Primitive, Resume, Terminator, Type, Unary,
    Value,
};

pub struct Builder<'f> {
    pub f: &'f mut Function,
    pub block: Block,
}

impl<'f> Builder<'f> {
    pub fn at_end(f: &'f mut Function, block: Block) -> Self {
        Builder { f, block }
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.f.create(op, ty, args);
        self.f.insts_mut(self.block).push(value);
        value
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.f.constant(Const::Java(Constant::Int(value)))
    }

    pub fn long(&mut self, value: i64) -> Value {
        self.f.constant(Const::Java(Constant::Long(value)))
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.f.constant(Const::Bool(value))
    }

    pub fn unary(&mut self, op: Unary, operand: Value) -> Value {
        self.emit(Op::Unary(op), self.f[operand].ty, &[operand])
    }

    pub fn convert(&mut self, operand: Value, to: Type) -> Value {
        if self.f[operand].ty == to { operand } else { self.emit(Op::Unary(Unary::Convert), to, &[operand]) }
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.f[left].ty, &[left, right])
    }

    pub fn compare(&mut self, cond: Cond, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(cond), Type::Bool, &[left, right])
    }

    /// Compares an integer with 0, or a reference with null.
    pub fn compare_zero(&mut self, cond: Cond, value: Value) -> Value {
        let ty = self.f[value].ty;
        let zero = self.f.constant(if ty == Type::Ref { Const::NULL } else { Const::integer(ty, 0) });
        self.compare(cond, value, zero)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Op::Select, self.f[yes].ty, &[condition, yes, no])
    }

    pub fn primitive(&mut self, primitive: Primitive, args: &[Value]) -> Value {
        self.emit(Op::Primitive(primitive), primitive.signature().1, args)
    }

    pub fn guard(&mut self, condition: Value, exit: Exit, state: Value) {
        self.emit(Op::Guard(exit), Type::Void, &[condition, state]);
    }

    /// The same frame with another operand stack.
    pub fn restate(&mut self, state: Value, resume: Resume, stack: &[Value]) -> Value {
        let parts = self.f.state(state);
        let args = [&self.f[state].args[..1], parts.locals, stack, parts.locks].concat();
        self.emit(Op::State(Frame { resume, stack: stack.len() as u32, ..parts.frame }), Type::State, &args)
    }

    pub fn end(&mut self, flow: Flow, args: &[Value], edges: Vec<Edge>) {
        self.f[self.block].end = Terminator::new(flow, args, edges);
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.f[self.block].end = Terminator::jump(target, args);
    }

    pub fn trap(&mut self, exit: Exit, state: Value) {
        self.end(Flow::Trap(exit), &[state], Vec::new());
    }

    pub fn branch(&mut self, condition: Value, probability: f32, yes: Edge, no: Edge) {
        let edges = vec![Edge { probability, ..yes }, Edge { probability: 1.0 - probability, ..no }];
        self.end(Flow::Branch, &[condition], edges);
    }

    /// Takes `edge` if the condition holds, and otherwise goes on in a new block.
    pub fn leave_if(&mut self, condition: Value, probability: f32, edge: Edge) {
        let rest = self.f.add_block();
        self.branch(condition, probability, edge, Edge::to(rest, &[]));
        self.block = rest;
    }

    /// Makes the call just emitted go to a new block when it throws. Returns that block and the exception.
    pub fn catch(&mut self) -> (Block, Value) {
        const THROWS: f32 = 0.01;
        let (normal, pad) = (self.f.add_block(), self.f.add_block());
        let edge = |target, probability| Edge { probability, ..Edge::to(target, &[]) };
        self.end(Flow::Invoke, &[], vec![edge(normal, 1.0 - THROWS), edge(pad, THROWS)]);
        self.block = normal;
        (pad, Builder::at_end(self.f, pad).emit(Op::Caught, Type::Ref, &[]))
    }
}
