//! Leaves the zeroing out where a copy is about to fill a new array of primitives. The allocation moves down to the
//! copy, and the guards that it passes leave at its state, so the interpreter never sees the array unfilled.
//!
//! ```text
//! v1 = new_array v0, s0                 guard v3, s0
//! guard v3, s1                    =>    v1 = new_unfilled v0, v4, s0
//! copy8 v2, 0, v1, 0, v4                copy8 v2, 0, v1, 0, v4
//! ```

use lanner_ir::{Binary, Block, Builder, Exit, Function, Inst, Op, Primitive, Routine, Type, Value, scopes};
use lanner_metadata::Kind;
use lanner_profile::Reason;

use crate::Context;

const EXIT: Exit = Exit { reason: Reason::Unfilled, speculative: true };

pub fn run(f: &mut Function, cx: &Context) {
    for &block in &f.cfg().order {
        let mut index = 0;
        while index < f[block].insts.len() {
            move_down(f, cx, block, index);
            index += 1;
        }
    }
}

/// None unless the instruction at `start` is an allocation that can move.
fn move_down(f: &mut Function, cx: &Context, block: Block, start: usize) -> Option<()> {
    let array = f[block].insts[start];
    let (Op::NewArray(class), &[length, state]) = (f[array].op, &f[array].args[..]) else { return None };
    let kind = cx.meta.class(class).element.filter(|&kind| kind != Kind::Reference)?;
    let frame = f.state(state).frame;
    if !cx.meta.may_speculate(frame.method, frame.bci, Reason::Unfilled) {
        return None;
    }

    let mut passed = Vec::new();
    let mut moved = vec![array];
    let mut rest = f[block].insts[start + 1..].iter().copied();
    let (write, count, shift) = loop {
        let value = rest.next()?;
        let inst = &f[value];
        let needs_array = |args: &[Value]| args.iter().any(|arg| moved.contains(arg));
        match inst.op {
            op if op.effects().observable => {
                let (count, shift) = fills(f, inst, array, cx.support.array_bases[kind.shift() as usize])?;
                break (value, count, shift);
            }
            Op::Guard(exit) if exit.speculative && !needs_array(&inst.args[..1]) => passed.push(value),
            op if op.is_description() && needs_array(&inst.args) => moved.push(value),
            op if op.effects().required || op.effects().safepoint || needs_array(&inst.args) => return None,
            // A scope may be closed during the allocation.
            op if scopes::is_liveness_check(&op) => return None,
            _ => passed.push(value),
        }
    };
    let rest: Vec<_> = [write].into_iter().chain(rest).collect();

    for &value in &passed {
        if let Op::Guard(_) = f[value].op {
            (f[value].op, f[value].args[1]) = (Op::Guard(EXIT), state);
        }
    }
    f.insts_mut(block).splice(start.., passed);
    let mut b = Builder::at_end(f, block);
    let (count, shift) = (b.convert(count, Type::Long), b.int(shift));
    let bytes = b.binary(Binary::Shl, count, shift);
    f[array] = Inst { op: Op::NewUnfilled(class), ty: Type::Ref, args: [length, bytes, state][..].into() };
    f.insts_mut(block).extend(moved.into_iter().chain(rest));
    Some(())
}

/// If the instruction writes `array` from its start: how many pieces, and the logarithm of their size.
fn fills(f: &Function, write: &Inst, array: Value, base: u32) -> Option<(Value, i32)> {
    let (start, shift) = match write.op {
        Op::Primitive(Primitive::Copy8) => (0, 0),
        Op::Primitive(Primitive::Copy16) => (0, 1),
        Op::Primitive(Primitive::Copy32) => (0, 2),
        Op::Primitive(Primitive::Copy64) => (0, 3),
        Op::Routine(Routine::Narrow) => (base, 0),
        Op::Routine(Routine::Widen) => (base, 1),
        _ => return None,
    };
    let [source, _, destination, offset, count] = write.args[..] else { return None };
    (source != array && destination == array && f.as_integer(offset) == Some(start.into())).then_some((count, shift))
}
