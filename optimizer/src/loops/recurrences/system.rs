//! Recognizes a loop that does nothing but step a linear system: `variables = step * variables + terms of the elements`.

use hashbrown::{HashMap, HashSet};
use lanner_ir::{Access, Binary, Cond, Function, Op, Order, Place, Type, Unary, Value, lanes};

use super::matrix::Matrix;
use crate::loops::counted::{Counted, Induction};
use crate::loops::{View, way_in};

const MAX_VARIABLES: usize = 4;
/// Instructions that the variables depend on.
const MAX_SIZE: usize = 48;

pub struct System {
    pub counted: Counted,
    pub inductions: Vec<Induction>,
    /// The header's other parameters, and what an iteration makes of each.
    pub variables: Vec<Value>,
    pub next: Vec<Value>,
    pub step: Matrix,
    /// The instructions that lead to `next`, in their order.
    pub body: Vec<Value>,
}

/// How a value changes from one iteration to the next.
#[derive(Clone, PartialEq)]
enum Shape {
    Uniform,
    /// It grows by one, modulo 2^32. Since no index leaves its array, one of this shape grows by exactly one.
    Rising,
    /// It comes from neighbouring elements, and not from the variables.
    Term,
    /// The variables with these factors, plus a term.
    Linear(Vec<i64>),
}

impl System {
    pub fn find(f: &Function, view: &View) -> Option<System> {
        let (header, counted) = (view.each.header, view.counted(f)?);
        let counts_up = counted.counter.stride == 1 && counted.offset == 0 && f[counted.limit].ty == Type::Int;
        (counts_up && matches!(counted.cond, Cond::Lt | Cond::Le) && view.is_straight(f, &counted)).then_some(())?;
        let insts: Vec<Value> = view.instructions(f).collect();
        insts.iter().all(|&value| f[value].op == Op::Poll || !f[value].op.effects().required).then_some(())?;

        let (mut inductions, mut variables, mut next) = (Vec::new(), Vec::new(), Vec::new());
        for (&param, &passed) in f[header].params.iter().zip(&way_in(f, view.latch).args) {
            if let Some(induction) = view.induction(f, param) {
                inductions.push(induction);
            } else {
                variables.push(param);
                next.push(passed);
            }
        }
        let are_integers = variables.iter().all(|&variable| matches!(f[variable].ty, Type::Int | Type::Long));
        (are_integers && variables.len() <= MAX_VARIABLES).then_some(())?;
        let body = needed_for(f, &insts, &next);
        (body.len() <= MAX_SIZE).then_some(())?;

        let identity = Matrix::identity(variables.len());
        let mut shapes = Shapes { f, view, known: HashMap::new() };
        shapes.known.extend(variables.iter().copied().zip(identity.0.iter().cloned().map(Shape::Linear)));
        shapes.known.extend(inductions.iter().filter(|it| it.stride == 1).map(|it| (it.param, Shape::Rising)));
        for &value in &body {
            let shape = shapes.of_instruction(value)?;
            shapes.known.insert(value, shape);
        }
        let rows = next.iter().map(|&value| match shapes.of(value)? {
            Shape::Linear(factors) => Some(factors),
            _ => None,
        });
        let step = Matrix(rows.collect::<Option<_>>()?);
        // LLVM vectorizes plain sums.
        (step != identity).then_some(System { counted, inductions, variables, next, step, body })
    }
}

/// Those of the instructions that these values depend on.
fn needed_for(f: &Function, insts: &[Value], values: &[Value]) -> Vec<Value> {
    let mut needed: HashSet<Value> = values.iter().copied().collect();
    for value in insts.iter().rev() {
        if needed.contains(value) {
            needed.extend(f[*value].args.iter().copied());
        }
    }
    insts.iter().copied().filter(|value| needed.contains(value)).collect()
}

struct Shapes<'a> {
    f: &'a Function,
    view: &'a View<'a>,
    known: HashMap<Value, Shape>,
}

impl Shapes<'_> {
    fn of(&self, value: Value) -> Option<Shape> {
        if self.view.is_invariant(value) { Some(Shape::Uniform) } else { self.known.get(&value).cloned() }
    }

    fn of_instruction(&self, value: Value) -> Option<Shape> {
        use Shape::*;
        let (f, inst) = (self.f, &self.f[value]);
        let operands: Vec<Shape> = inst.args.iter().map(|&arg| self.of(arg)).collect::<Option<_>>()?;
        let constant = inst.args.get(1).and_then(|&right| f.as_integer(right));
        let is_integer = matches!(inst.ty, Type::Int | Type::Long);
        let top_bit = if inst.ty == Type::Long { 63 } else { 31 };
        Some(match (inst.op, &operands[..]) {
            (Op::Load(Access { place: Place::Element, order: Order::Plain, .. }), [Uniform, Rising]) => {
                (inst.ty != Type::Ref).then_some(Term)?
            }
            (Op::Binary(Binary::Add | Binary::AddNoWrap), [Rising, Uniform] | [Uniform, Rising]) => Rising,
            (Op::Binary(Binary::Sub), [Rising, Uniform]) => Rising,
            (Op::Binary(Binary::MulNoWrap), [Rising, Uniform]) if constant == Some(1) => Rising,
            (Op::Unary(Unary::Convert), [Rising]) if is_integer => Rising,

            (Op::Binary(Binary::Add), [Linear(left), Linear(right)]) => Linear(sum(left, right)),
            (Op::Binary(Binary::Sub), [Linear(left), Linear(right)]) => Linear(sum(left, &scaled(right, -1))),
            (Op::Binary(Binary::Add | Binary::Sub), [Linear(left), Uniform | Term]) => Linear(left.clone()),
            (Op::Binary(Binary::Add), [Uniform | Term, Linear(right)]) => Linear(right.clone()),
            (Op::Binary(Binary::Sub), [Uniform | Term, Linear(right)]) => Linear(scaled(right, -1)),
            (Op::Unary(Unary::Neg), [Linear(only)]) => Linear(scaled(only, -1)),
            (Op::Binary(Binary::Mul), [Linear(left), Uniform]) => Linear(scaled(left, constant?)),
            (Op::Binary(Binary::Shl), [Linear(left), Uniform]) => Linear(scaled(left, 1 << (constant? & top_bit))),

            (Op::Unary(_) | Op::Binary(_), _) if operands.iter().all(|shape| *shape == Uniform) => Uniform,
            _ if operands.contains(&Term) && operands.iter().all(|shape| matches!(shape, Uniform | Term)) => {
                lanes::has_lane_form(f, inst).then_some(Term)?
            }
            _ => return None,
        })
    }
}

fn sum(left: &[i64], right: &[i64]) -> Vec<i64> {
    left.iter().zip(right).map(|(left, &right)| left.wrapping_add(right)).collect()
}

fn scaled(factors: &[i64], by: i64) -> Vec<i64> {
    factors.iter().map(|factor| factor.wrapping_mul(by)).collect()
}
