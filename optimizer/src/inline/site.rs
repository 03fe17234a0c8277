//! Takes a call out of its block, so that other code can stand in for it.

use lanner_frontend::Emitter;
use lanner_ir::{
    Block, Builder, Call, Exit, Flow, Function, Inst, OnThrow, Op, Resume, Terminator, Type, Value, Values,
};
use lanner_profile::Reason;

/// What becomes of an exception from the call.
#[derive(Clone, Copy)]
pub enum Handling {
    Uncaught(OnThrow),
    /// This block takes it as its parameter.
    Caught(Block),
}

pub struct Site {
    /// Holds what came before the call, and is open.
    pub block: Block,
    /// What came after. Its parameter, if the call had a result, is the call's value.
    pub next: Block,
    pub handling: Handling,
    /// The state is last.
    pub args: Values,
    result: Type,
}

impl Site {
    pub fn open(f: &mut Function, block: Block, value: Value) -> Site {
        let index = f[block].insts.iter().rposition(|&inst| inst == value).expect("calls are replaced latest first");
        let next = f.split(block, index + 1);
        f.insts_mut(block).pop();
        let Inst { op: Op::Call(call), ty: result, args } = f[value].clone() else { panic!("{value} is not a call") };
        if result != Type::Void {
            make_param(f, next, value);
        }
        let mut handling = Handling::Uncaught(call.on_throw);
        if f[next].insts.is_empty() && f[next].end.flow == Flow::Invoke {
            let (normal, pad) = (f[next].end.edges[0].target, f[next].end.edges[1].target);
            let exception = f.insts_mut(pad).remove(0);
            make_param(f, pad, exception);
            f[next].end = Terminator::jump(normal, &[]);
            handling = Handling::Caught(pad);
        }
        Site { block, next, handling, args, result }
    }

    pub fn state(&self) -> Value {
        self.args[self.args.len() - 1]
    }

    /// Ends `block` with a real call, with the original's arguments and exceptions.
    pub fn call(&self, f: &mut Function, block: Block, call: Call) {
        let mut b = Builder::at_end(f, block);
        let result = b.emit(Op::Call(call), self.result, &self.args);
        self.cover_last_call(&mut b);
        b.jump(self.next, (self.result != Type::Void).then_some(result).as_slice());
    }

    /// Ends the block by sending an exception where the call's would go.
    pub fn throw(&self, b: &mut Builder, exception: Value) {
        match self.handling {
            Handling::Caught(handler) => b.jump(handler, &[exception]),
            Handling::Uncaught(OnThrow::Unwind) => b.end(Flow::Throw, &[exception], Vec::new()),
            Handling::Uncaught(OnThrow::Deoptimize) => {
                let state = b.restate(self.state(), Resume::Throwing, &[exception]);
                b.trap(Exit { reason: Reason::UnseenException, speculative: true }, state);
            }
        }
    }

    /// Sends the exceptions of the call just emitted where the original's went.
    pub fn cover_last_call(&self, b: &mut Builder) {
        match (self.handling, b.f[b.block].insts.last().copied()) {
            (Handling::Caught(handler), _) => {
                let (pad, exception) = b.catch();
                Builder::at_end(b.f, pad).jump(handler, &[exception]);
            }
            (Handling::Uncaught(on_throw), Some(last)) => {
                if let Op::Call(call) = &mut b.f[last].op {
                    call.on_throw = on_throw;
                }
            }
            _ => {}
        }
    }
}

fn make_param(f: &mut Function, block: Block, value: Value) {
    f[value] = Inst { op: Op::Param, ty: f[value].ty, args: Values::new() };
    f.params_mut(block).push(value);
}

/// The state just before a call with these operands: its arguments are back on the stack.
pub fn state_before(e: &mut Emitter, call: Call, operands: &[Value]) -> Value {
    let (&state, passed) = operands.split_last().expect("a call has a state");
    let arguments = &passed[..passed.len() - usize::from(call.has_appendix)];
    let stack = [e.f.state(state).stack.to_vec(), e.slots(arguments)].concat();
    e.restate(state, Resume::At, &stack)
}
