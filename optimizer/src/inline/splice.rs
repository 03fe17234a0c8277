//! Copies a callee's IR into a call site.

use cranelift_entity::SecondaryMap;
use lanner_ir::{Block, Builder, Call, Edge, Flow, Function, OnThrow, Op, Terminator, Type, Value, Values};

use super::site::Site;

pub fn splice(f: &mut Function, site: &Site, callee: &Function, arity: usize) {
    let order = &callee.cfg().order;
    let mut copies = Copies { callee, values: SecondaryMap::new(), blocks: SecondaryMap::with_default(site.block) };
    for (&param, &arg) in callee[callee.entry].params.iter().zip(&site.args[..arity]) {
        copies.values[param] = Some(arg);
    }
    for &block in &order[1..] {
        copies.blocks[block] = f.add_block();
        for &param in &callee[block].params {
            copies.values[param] = Some(f.add_param(copies.blocks[block], callee[param].ty));
        }
    }
    for &block in order {
        let mut b = Builder::at_end(f, copies.blocks[block]);
        let data = &callee[block];
        for &value in &data.insts {
            let inst = &callee[value];
            let mut args = copies.all(b.f, &inst.args);
            if inst.ty == Type::State && callee.state(value).caller.is_none() {
                args[0] = site.state();
            }
            b.f.here = callee.position(value);
            copies.values[value] = Some(b.emit(inst.op, inst.ty, &args));
            // A call whose exception the callee never looks at now has the caller's frame to pass.
            if matches!(inst.op, Op::Call(Call { on_throw: OnThrow::Unwind, .. }))
                && !(data.end.flow == Flow::Invoke && data.insts.last() == Some(&value))
            {
                site.cover_last_call(&mut b);
            }
        }
        copies.terminator(&mut b, site, &data.end);
    }
}

struct Copies<'c> {
    callee: &'c Function,
    values: SecondaryMap<Value, Option<Value>>,
    blocks: SecondaryMap<Block, Block>,
}

impl Copies<'_> {
    fn all(&self, f: &mut Function, values: &[Value]) -> Values {
        let copy = |&value: &Value| match self.callee.as_const(value) {
            Some(constant) => f.constant(constant),
            None => self.values[value].expect("in reverse postorder a definition comes before its uses"),
        };
        values.iter().map(copy).collect()
    }

    fn terminator(&self, b: &mut Builder, site: &Site, end: &Terminator) {
        let args = self.all(b.f, &end.args);
        match &end.flow {
            Flow::Return => b.jump(site.next, &args),
            Flow::Throw => site.throw(b, args[0]),
            flow => {
                let copy =
                    |edge: &Edge| Edge { target: self.blocks[edge.target], args: self.all(b.f, &edge.args), ..*edge };
                let edges = end.edges.iter().map(copy).collect();
                b.end(flow.clone(), &args, edges);
            }
        }
    }
}
