//! Replaces a loop's divisions of ints by an invariant with multiplications, which are faster and can be vectorized.
//! The reciprocal is computed ahead of the loop, after Granlund and Montgomery, "Division by invariant integers using
//! multiplication". Needs `hoist` to have made the divisor invariant. The check for zero stays where it is.
//!
//! ```text
//! for (i = 0; i < n; i++)              m = 2^s / d + 1
//!   b[i] = a[i] / d            =>      for (i = 0; i < n; i++)
//!                                        b[i] = (a[i] * m >> s) - (a[i] >> 31)
//! ```

use hashbrown::HashMap;
use lanner_ir::{Binary, Block, Builder, Function, Op, Type, Unary, Value};

use super::{Nest, View};

/// The reciprocal costs about two divisions, so a division has to run this often for each entry of the loop.
const MIN_RUNS: f32 = 8.0;

pub fn run(f: &mut Function) {
    let nest = Nest::new(f);
    // Outer loops come first, so that each reciprocal is computed as seldom as it can be.
    for each in nest.loops.all.iter().rev() {
        let divides = |&block: &Block| f[block].insts.iter().any(|&value| variable_divisor(f, value).is_some());
        if !each.blocks.iter().any(divides) {
            continue;
        }
        let view = nest.view(f, each);
        if !view.is_worth_speculating(f) {
            continue;
        }
        let mut reciprocals = HashMap::new();
        for &block in &each.blocks {
            let has_work = f[block].insts.iter().any(|&value| invariant_divisor(f, &view, value).is_some());
            if has_work && nest.frequency[block] >= MIN_RUNS * nest.frequency[view.preheader] {
                replace_divisions(f, &view, block, &mut reciprocals);
            }
        }
    }
}

/// LLVM deals with a constant divisor by itself.
fn variable_divisor(f: &Function, value: Value) -> Option<Value> {
    match (f[value].op, f[value].ty) {
        (Op::Binary(Binary::Div | Binary::Rem), Type::Int) if f.as_const(f[value].args[1]).is_none() => {
            Some(f[value].args[1])
        }
        _ => None,
    }
}

fn invariant_divisor(f: &Function, view: &View, value: Value) -> Option<Value> {
    variable_divisor(f, value).filter(|&divisor| view.is_invariant(divisor))
}

fn replace_divisions(f: &mut Function, view: &View, block: Block, reciprocals: &mut HashMap<Value, Reciprocal>) {
    for value in std::mem::take(f.insts_mut(block)) {
        if let Some(divisor) = invariant_divisor(f, view, value) {
            f.here = f.position(value);
            let ahead = || Reciprocal::emit(&mut Builder::at_end(f, view.preheader), divisor);
            let reciprocal = *reciprocals.entry(divisor).or_insert_with(ahead);
            let difference = reciprocal.divide(&mut Builder::at_end(f, block), value);
            (f[value].op, f[value].args) = (Op::Binary(Binary::Sub), difference[..].into());
            f.here = None;
        }
        f.insts_mut(block).push(value);
    }
}

#[derive(Clone, Copy)]
struct Reciprocal {
    /// A `Long` of at most 2^32, so that its product with an int cannot overflow.
    multiplier: Value,
    shift: Value,
    /// The divisor without its sign, as an unsigned int.
    magnitude: Value,
    /// -1 for a negative divisor, and otherwise 0.
    sign: Value,
}

impl Reciprocal {
    fn emit(b: &mut Builder, divisor: Value) -> Reciprocal {
        let (one, sign_bit) = (b.long(1), b.int(31));
        let wide = b.convert(divisor, Type::Long);
        let wide = b.unary(Unary::Abs, wide);
        // The loop may never reach its division, so a divisor of zero must do no harm here.
        let wide = b.binary(Binary::Max, wide, one);
        let below = b.binary(Binary::Sub, wide, one);
        let below = b.convert(below, Type::Int);

        // The shift is 31 and the divisor's logarithm, rounded up.
        let (zeros, most) = (b.unary(Unary::LeadingZeros, below), b.int(63));
        let shift = b.binary(Binary::Sub, most, zeros);
        let power = b.binary(Binary::Shl, one, shift);
        let rounded_down = b.binary(Binary::UnsignedDiv, power, wide);
        Reciprocal {
            multiplier: b.binary(Binary::Add, rounded_down, one),
            shift,
            magnitude: b.convert(wide, Type::Int),
            sign: b.binary(Binary::Shr, divisor, sign_bit),
        }
    }

    /// Returns two values whose difference is the result of the division or remainder.
    fn divide(self, b: &mut Builder, division: Value) -> [Value; 2] {
        let (dividend, sign_bit) = (b.f[division].args[0], b.int(31));
        let wide = b.convert(dividend, Type::Long);
        let product = b.binary(Binary::Mul, wide, self.multiplier);
        let floor = b.binary(Binary::Shr, product, self.shift);
        let floor = b.convert(floor, Type::Int);
        // Java rounds towards zero.
        let minus_one_if_negative = b.binary(Binary::Shr, dividend, sign_bit);
        let quotient = b.binary(Binary::Sub, floor, minus_one_if_negative);
        if b.f[division].op == Op::Binary(Binary::Rem) {
            [dividend, b.binary(Binary::Mul, quotient, self.magnitude)]
        } else {
            [b.binary(Binary::Xor, quotient, self.sign), self.sign]
        }
    }
}
