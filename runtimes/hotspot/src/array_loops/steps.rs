//! What the loops share: their skeleton, and their accesses to arrays.

use lanner_ir::{Access, Binary, Block, Builder, Cond, Edge, Flow, Op, Place, Shape, Type, Unary, Value};
use lanner_metadata::Kind;

/// Most arrays are the contents of short strings.
pub const EVEN: f32 = 0.5;
pub const LOOP_GOES_ON: f32 = 0.9;
pub const SEARCH_ENDS: f32 = 0.05;

/// Elements from some byte offset in an array on. Indices and lengths are `Long`s.
#[derive(Clone, Copy)]
pub struct Elements {
    pub array: Value,
    pub offset: Value,
    pub kind: Kind,
}

impl Elements {
    /// From the two operands of an address.
    pub fn at(address: &[Value], kind: Kind) -> Elements {
        Elements { array: address[0], offset: address[1], kind }
    }

    pub fn skipping(self, b: &mut Builder, count: Value) -> Elements {
        let shift = b.int(self.kind.shift() as i32);
        let bytes = b.binary(Binary::Shl, count, shift);
        Elements { offset: b.binary(Binary::Add, self.offset, bytes), ..self }
    }

    pub fn shape(self, lanes: u8) -> Shape {
        Shape::of_elements(self.kind, lanes)
    }

    pub fn load(self, b: &mut Builder, index: Value, lanes: u8) -> Value {
        let (first, shape) = (self.skipping(b, index), self.shape(lanes));
        b.emit(Op::Load(Access::plain(Place::Heap, shape.element)), Type::Vector(shape), &[first.array, first.offset])
    }

    /// Gives an `Int` that is extended with zeros. The elements are bytes or shorts.
    pub fn load_unsigned(self, b: &mut Builder, index: Value) -> Value {
        let (first, is_byte) = (self.skipping(b, index), self.kind == Kind::Byte);
        let access = Access::plain(Place::Heap, if is_byte { Kind::Boolean } else { Kind::Char });
        b.emit(Op::Load(access), Type::Int, &[first.array, first.offset])
    }

    /// Of a vector or of one element.
    pub fn store(self, b: &mut Builder, index: Value, value: Value) {
        let first = self.skipping(b, index);
        b.emit(Op::Store(Access::plain(Place::Heap, self.kind)), Type::Void, &[first.array, first.offset, value]);
    }
}

/// From a count, which is not negative.
pub fn length(b: &mut Builder, count: Value) -> Value {
    let (wide, low_half) = (b.convert(count, Type::Long), b.long(u32::MAX.into()));
    b.binary(Binary::And, wide, low_half)
}

pub fn plus(b: &mut Builder, index: Value, amount: i64) -> Value {
    let amount = b.long(amount);
    b.binary(Binary::Add, index, amount)
}

/// A block that returns the value, or nothing.
pub fn returning(b: &mut Builder, result: Option<Value>) -> Block {
    let block = b.f.add_block();
    Builder::at_end(b.f, block).end(Flow::Return, result.as_slice(), Vec::new());
    block
}

/// Ends the block by returning a `Long` index as an `Int`.
pub fn return_index(b: &mut Builder, index: Value) {
    let result = b.convert(index, Type::Int);
    b.end(Flow::Return, &[result], Vec::new());
}

/// Runs `body` on each vector of `length` elements, given its first index, and then goes to `done`. If the elements do
/// not fill one vector it does nothing, and building goes on there.
///
/// If elements are left over, it runs once more on the last vector of the array, which overlaps the one before. So the
/// body must be harmless to repeat on an element.
pub fn each_vector(b: &mut Builder, length: Value, lanes: u8, done: Block, body: impl FnOnce(&mut Builder, Value)) {
    let [head, tail, too_few] = [(); 3].map(|()| b.f.add_block());
    let (index, zero, last_index) = (b.f.add_param(head, Type::Long), b.long(0), plus(b, length, -i64::from(lanes)));
    let is_short = b.compare_zero(Cond::Lt, last_index);
    b.branch(is_short, EVEN, Edge::to(too_few, &[]), Edge::to(head, &[zero]));

    b.block = head;
    body(b, index);
    let next = plus(b, index, lanes.into());
    let next_fits = b.compare(Cond::BelowEq, next, last_index);
    b.branch(next_fits, LOOP_GOES_ON, Edge::to(head, &[next]), Edge::to(tail, &[]));

    b.block = tail;
    let none_left = b.compare(Cond::Eq, next, length);
    b.branch(none_left, EVEN, Edge::to(done, &[]), Edge::to(head, &[last_index]));
    b.block = too_few;
}

/// If a lane of the mask is set, returns the index of the first such. `index` is that of the vector's first lane.
pub fn return_first_hit(b: &mut Builder, index: Value, hits: Value) {
    let (found, bits) = (b.f.add_block(), b.mask_bits(hits));
    let is_any = b.compare_zero(Cond::Ne, bits);
    b.leave_if(is_any, SEARCH_ENDS, Edge::to(found, &[]));

    let b = &mut Builder::at_end(b.f, found);
    let lane = b.unary(Unary::TrailingZeros, bits);
    let position = b.binary(Binary::Add, index, lane);
    return_index(b, position);
}
