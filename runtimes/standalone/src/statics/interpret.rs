//! Runs the front end's IR, as far as it keeps to primitives, their arrays and static fields. A `Bool` is 0 or 1.

use std::rc::Rc;

use lanner_classfile::Classes;
use lanner_frontend::intrinsics::{ArrayOp, FloatOp, Intrinsic, MathOp, ObjectOp};
use lanner_ir::{Const, Dispatch, Flow, Function, Inst, Op, Place, Primitive, Unary, Value};
use lanner_metadata::{ClassId, Constant, Kind, MethodId};

use super::{Statics, arithmetic, zero};

/// For all the initializers of one kernel.
const MAX_STEPS: u64 = 100_000_000;
const MAX_ELEMENTS: u64 = 4_000_000;
const MAX_DEPTH: usize = 200;
/// An array counts as at least so many elements.
const ARRAY_COST: u64 = 64;

/// Completes "the initializer of X". None is for the caller to name the place.
type Stop = Option<String>;

impl Statics {
    pub(super) fn call(
        &mut self,
        classes: &mut Classes,
        method: MethodId,
        args: &[Constant],
    ) -> Result<Constant, String> {
        if self.depth >= MAX_DEPTH {
            return Err(format!("is over the limit of {MAX_DEPTH} nested calls"));
        }
        if !self.parsed.contains_key(&method) {
            let f = lanner_frontend::parse(&mut classes.compilation(method), method, None);
            let f = f.map_err(|_| format!("calls {}", classes.symbols().method_name(method)))?;
            self.parsed.insert(method, Rc::new(f));
        }
        self.depth += 1;
        let result = self.run(classes, &self.parsed[&method].clone(), args);
        self.depth -= 1;
        result
    }

    fn run(&mut self, classes: &mut Classes, f: &Function, args: &[Constant]) -> Result<Constant, String> {
        let mut values = vec![Constant::Null; f.value_count()];
        self.steps += values.len() as u64 / 16;
        let read = |values: &[Constant], into: &mut Vec<Constant>, operands: &[Value]| {
            into.clear();
            into.extend(operands.iter().map(|&operand| match f.as_const(operand) {
                Some(Const::Java(constant)) => constant,
                Some(Const::Bool(truth)) => Constant::Int(truth.into()),
                _ => values[operand.as_u32() as usize],
            }));
        };
        let (mut block, mut operands) = (f.entry, args.to_vec());
        loop {
            let data = &f[block];
            data.params.iter().zip(&operands).for_each(|(param, &arg)| values[param.as_u32() as usize] = arg);
            self.steps += 1 + data.insts.len() as u64;
            if self.steps > MAX_STEPS {
                return Err(format!("is over the limit of {MAX_STEPS} steps"));
            }
            for &value in data.insts.iter().filter(|&&inst| !matches!(f[inst].op, Op::State(_) | Op::Anchor | Op::Poll))
            {
                read(&values, &mut operands, &f[value].args);
                values[value.as_u32() as usize] = self.step(classes, &f[value], &operands).map_err(|stop| {
                    let place = f.position(value).map(|position| classes.describe(position.method, position.bci));
                    stop.unwrap_or_else(|| format!("cannot get past {}", place.unwrap_or("its start".into())))
                })?;
            }
            read(&values, &mut operands, &data.end.args);
            let way = match (&data.end.flow, &operands[..]) {
                (Flow::Jump | Flow::Invoke, _) => 0,
                (Flow::Branch, &[holds]) => usize::from(holds == Constant::Int(0)),
                (Flow::Switch(keys), &[Constant::Int(key)]) => keys.binary_search(&key).unwrap_or(keys.len()),
                (Flow::Return, result) => return Ok(result.first().copied().unwrap_or(Constant::Null)),
                (Flow::Trap(_), _) => {
                    let frame = f.state(data.end.args[0]).frame;
                    return Err(format!("cannot get past {}", classes.describe(frame.method, frame.bci)));
                }
                _ => return Err("throws an exception".into()),
            };
            read(&values, &mut operands, &data.end.edges[way].args);
            block = data.end.edges[way].target;
        }
    }

    fn step(&mut self, classes: &mut Classes, inst: &Inst, args: &[Constant]) -> Result<Constant, Stop> {
        use Constant::{Int, Null, Object};
        let class_of = |object| classes.symbols().object(object).class;
        Ok(match (inst.op, args) {
            (Op::Guard(_), [Int(1), _]) => Null,
            (Op::ArrayLength, [Object(array)]) => Int(self.arrays.get(array).ok_or(None)?.len() as i32),
            (Op::InstanceOf(_), [Null]) => Int(0),
            (Op::InstanceOf(class), &[Object(object)]) => Int(classes.is_subtype(class_of(object), class).into()),
            (Op::Primitive(Primitive::IsBooleanArray), &[Object(object)]) => {
                Int((classes.symbols().class(class_of(object)).element == Some(Kind::Boolean)).into())
            }
            (Op::NewArray(class), &[Int(length), _]) => {
                let kind =
                    classes.symbols().class(class).element.filter(|&kind| kind != Kind::Reference).ok_or(None)?;
                self.spend_elements(length as u64)?;
                self.add_array(classes, class, vec![zero(kind); length as usize])
            }
            (Op::Load(access) | Op::Store(access), _) => {
                let place = match (access.place, args) {
                    (Place::Element, [Object(array), Int(index), ..]) => {
                        self.arrays.get_mut(array).and_then(|elements| elements.get_mut(*index as usize)).ok_or(None)?
                    }
                    (Place::Field(field), _) => {
                        let key = (field.holder, field.offset);
                        let first = match self.fields.get(&key) {
                            Some(&known) => known,
                            None => {
                                classes.static_field(key.0, key.1).ok_or(None)?.constant.unwrap_or(zero(access.kind))
                            }
                        };
                        let is_complete = self.initialize(classes, field.holder);
                        let is_settled = || {
                            self.fields.get(&key).is_some_and(|value| !matches!(value, Object(_)))
                                && classes.static_field(key.0, key.1).is_some_and(|field| field.is_final)
                        };
                        (is_complete || is_settled()).then_some(()).ok_or(None)?;
                        if matches!(inst.op, Op::Load(_)) {
                            return Ok(self.fields.get(&key).copied().unwrap_or(first));
                        }
                        self.fields.entry(key).or_insert(first)
                    }
                    _ => return Err(None),
                };
                if let Op::Store(_) = inst.op {
                    *place = args[args.len() - 1];
                }
                *place
            }
            (Op::Call(call), [args @ .., _]) => match self.native(classes, call.method, args)? {
                Some(result) => result,
                None if call.dispatch == Dispatch::Static && classes.symbols().method(call.method).code_size > 0 => {
                    self.initialize_if_own(classes, classes.symbols().method(call.method).holder);
                    self.call(classes, call.method, args)?
                }
                None => return Err(None),
            },
            _ => arithmetic::evaluate(inst, args).ok_or(None)?,
        })
    }

    fn spend_elements(&mut self, count: u64) -> Result<(), Stop> {
        self.elements += count.max(ARRAY_COST);
        (self.elements <= MAX_ELEMENTS)
            .then_some(())
            .ok_or(Some(format!("is over the limit of {MAX_ELEMENTS} array elements")))
    }

    fn add_array(&mut self, classes: &mut Classes, class: ClassId, elements: Vec<Constant>) -> Constant {
        let array = classes.define_array(class, elements.len() as u32);
        self.arrays.insert(array, elements);
        Constant::Object(array)
    }

    /// None for a method that is to run as its bytecode.
    fn native(&mut self, classes: &mut Classes, method: MethodId, args: &[Constant]) -> Result<Option<Constant>, Stop> {
        use Constant::*;
        const SQRT: MathOp = MathOp::Unary(Unary::Sqrt);
        let symbols = classes.symbols();
        let Some(intrinsic) = Intrinsic::by_name(symbols, method) else { return Ok(None) };
        Ok(Some(match (intrinsic, args) {
            // Assertions are off, as they are for `java` without `-ea`.
            (Intrinsic::DesiredAssertionStatus, _) => Int(0),
            (Intrinsic::Float(FloatOp::Bitcast(_)), &[Float(bits)]) => Int(bits as i32),
            (Intrinsic::Float(FloatOp::Bitcast(_)), &[Int(bits)]) => Float(bits as u32),
            (Intrinsic::Float(FloatOp::Bitcast(_)), &[Double(bits)]) => Long(bits as i64),
            (Intrinsic::Float(FloatOp::Bitcast(_)), &[Long(bits)]) => Double(bits as u64),
            (Intrinsic::Math(SQRT) | Intrinsic::StrictMath(SQRT), &[Double(bits)]) => {
                Double(f64::from_bits(bits).sqrt().to_bits())
            }
            (Intrinsic::Object(ObjectOp::Clone), &[Object(array)]) => {
                let (class, elements) = (symbols.object(array).class, self.arrays.get(&array).ok_or(None)?.clone());
                self.spend_elements(elements.len() as u64)?;
                self.add_array(classes, class, elements)
            }
            (Intrinsic::Array(ArrayOp::Copy), &[Object(source), Int(from), Object(target), Int(to), Int(count)]) => {
                if symbols.object(source).class != symbols.object(target).class || (from | to | count) < 0 {
                    return Err(None);
                }
                let range = |start: i32| start as usize..start as usize + count as usize;
                let part =
                    self.arrays.get(&source).and_then(|elements| elements.get(range(from))).ok_or(None)?.to_vec();
                self.arrays
                    .get_mut(&target)
                    .and_then(|elements| elements.get_mut(range(to)))
                    .ok_or(None)?
                    .copy_from_slice(&part);
                self.steps += count as u64 / 16;
                Null
            }
            _ => return Ok(None),
        }))
    }
}
