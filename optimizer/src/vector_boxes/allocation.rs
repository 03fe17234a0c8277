//! Allocates a box ahead of each use that needs an object. What is left of the box then only describes one.

use lanner_frontend::field_access;
use lanner_ir::{
    Access, Block, Builder, Const, Fence, Function, Inst, Op, Place, Resume, Shape, Type, Value, VectorBox, VectorOp,
    Virtual,
};

use crate::Context;

/// A position in a block, ahead of the instruction with this index, or of the terminator.
#[derive(Clone, Copy)]
struct Point {
    block: Block,
    index: usize,
}

struct Allocator<'m, 'a, 'vm> {
    f: &'m mut Function,
    cx: &'m mut Context<'a, 'vm>,
    /// The objects so far, each with its box and its block.
    allocated: Vec<(Value, Block, Value)>,
    /// The boxes that some use needs and could not get. The code cannot be lowered then.
    unplaced: Vec<Value>,
}

pub fn run(f: &mut Function, cx: &mut Context) {
    let cfg = f.cfg();
    let mut allocator = Allocator { f, cx, allocated: Vec::new(), unplaced: Vec::new() };
    for &block in &cfg.order {
        allocator.block(block);
    }
    let Allocator { unplaced, .. } = allocator;
    for &block in &cfg.order {
        for value in f[block].insts.clone().into_iter().filter(|value| !unplaced.contains(value)) {
            if let Op::BoxVector(VectorBox { class, payload }) = f[value].op {
                let [length, offset] = [0, payload.into()].map(|number| f.constant(Const::integer(Type::Int, number)));
                let op = Op::Virtual(Virtual { class, number: cx.next_virtual(), is_box: false });
                f[value] = Inst { op, ty: Type::Ref, args: [length, offset, f[value].args[0]][..].into() };
            }
        }
    }
}

impl Allocator<'_, '_, '_> {
    fn block(&mut self, block: Block) {
        for user in self.f[block].insts.clone() {
            let is_description = self.f[user].op.is_description();
            for (position, operand) in self.f[user].args.clone().into_iter().enumerate() {
                // A state names the object once there is one, since it may be locked.
                let object = if is_description {
                    self.existing(operand, block)
                } else {
                    self.object(operand, block, Some(user))
                };
                self.f.set_operand(user, position, object.unwrap_or(operand));
            }
        }
        for operand in self.f[block].end.uses().collect::<Vec<_>>() {
            if let Some(object) = self.object(operand, block, None) {
                self.f.map_terminator_operands(block, |used| if used == operand { object } else { used });
            }
        }
    }

    /// The object that was allocated for a box on every way here. Blocks come in reverse postorder, and their
    /// instructions in order, so one in this block is ahead of the use.
    fn existing(&self, value: Value, block: Block) -> Option<Value> {
        let mut objects = self.allocated.iter().filter(|&&(boxed, ..)| boxed == value);
        objects.find(|&&(_, home, _)| self.f.dominators().dominates(home, block)).map(|&(.., object)| object)
    }

    /// None unless the value is a box. With no `user`, it is for the terminator.
    fn object(&mut self, value: Value, block: Block, user: Option<Value>) -> Option<Value> {
        let Op::BoxVector(boxed) = self.f[value].op else { return None };
        if let Some(object) = self.existing(value, block) {
            return Some(object);
        }
        let insts = &self.f[block].insts;
        let index = insts.iter().position(|&inst| Some(inst) == user).unwrap_or(insts.len());
        let placed = self.place(value, Point { block, index });
        let object = placed.and_then(|(point, state)| Some((point.block, self.allocate(value, boxed, point, state)?)));
        match object {
            Some((home, object)) => self.allocated.push((value, home, object)),
            None => self.unplaced.push(value),
        }
        object.map(|(_, object)| object)
    }

    /// The last point ahead of the use at which some state holds, and that state. The box must exist there.
    fn place(&self, boxed: Value, mut point: Point) -> Option<(Point, Value)> {
        let (f, cfg) = (&*self.f, self.f.cfg());
        let (mut block, mut end, mut is_ahead_of_box) = (point.block, point.index, false);
        loop {
            for (index, &value) in f[block].insts[..end].iter().enumerate().rev() {
                let op = f[value].op;
                let state = f.state_of(value).filter(|_| matches!(op, Op::Anchor | Op::Guard(_) | Op::Poll));
                if let Some(state) = state.filter(|&state| f.state(state).frame.resume == Resume::At) {
                    return Some((point, state));
                }
                is_ahead_of_box |= value == boxed;
                if op.effects().observable {
                    point = Some(Point { block, index }).filter(|_| !is_ahead_of_box)?;
                }
            }
            block = match cfg.predecessors(block) {
                [only] => only.from,
                _ if is_ahead_of_box => return None,
                // Either way into the merge may have done something observable.
                _ => {
                    let above = *cfg.order[..cfg.position(block)]
                        .iter()
                        .rfind(|&&above| f.dominators().dominates(above, block))?;
                    point = Point { block: above, index: f[above].insts.len() };
                    above
                }
            };
            end = f[block].insts.len();
        }
    }

    fn allocate(&mut self, value: Value, boxed: VectorBox, point: Point, state: Value) -> Option<Value> {
        let (vector, meta) = (self.f[value].args[0], &mut *self.cx.meta);
        let shape = self.f[vector].ty.shape()?;
        let array_class = meta.jdk_class(shape.element.array_descriptor())?;
        let payload = meta.find_field(boxed.class, "payload")?;
        let stored = Shape::of_elements(shape.element, shape.lanes);

        self.f.here = self.f.position(value);
        let rest = self.f.insts_mut(point.block).split_off(point.index);
        let mut b = Builder::at_end(self.f, point.block);
        let (length, first) = (b.int(shape.lanes.into()), self.cx.support.array_bases[stored.element.shift() as usize]);
        let (array, first) = (b.emit(Op::NewArray(array_class), Type::Ref, &[length, state]), b.long(first.into()));
        let lanes = b.reshape(VectorOp::ZeroExtend, vector, stored);
        b.emit(
            Op::Store(Access::plain(Place::Within(stored.element), stored.element)),
            Type::Void,
            &[array, first, lanes],
        );
        let object = b.emit(Op::New(boxed.class), Type::Ref, &[state]);
        b.emit(Op::Store(field_access(meta, &payload)), Type::Void, &[object, array]);
        // In place of the constructor's.
        b.emit(Op::Fence(Fence::Publish), Type::Void, &[object]);
        self.f.insts_mut(point.block).extend(rest);
        self.f.here = None;
        Some(object)
    }
}
