//! One bytecode: locals, the stack and arithmetic here, the rest by topic.

use lanner_ir::{Binary, Cond, Const, Type, Value};
use lanner_metadata::Linked;
use lanner_profile::Reason;

use super::{Comparison, Parsed, Parser};
use crate::bytecode::{Bytecode, Instruction};

impl Parser<'_, '_> {
    pub(super) fn step(&mut self, instruction: &Instruction) -> Parsed {
        let result = match instruction.code {
            Bytecode::Nop => return Ok(()),
            Bytecode::Push(constant) => self.e.f.constant(Const::Java(constant)),
            Bytecode::Load(ty, local) => self.local(ty, local)?,
            Bytecode::Store(_, local) => {
                let value = self.pop()?;
                let slots = self.e.slots(&[value]);
                let malformed = self.malformed();
                self.frame.locals.get_mut(local..local + slots.len()).ok_or(malformed)?.copy_from_slice(&slots);
                return Ok(());
            }
            Bytecode::Increment(local, amount) => {
                let (value, amount) = (self.local(Type::Int, local)?, self.e.int(amount));
                self.frame.locals[local] = self.e.binary(Binary::Add, value, amount);
                return Ok(());
            }
            Bytecode::Pop(count) => return self.shuffle(count, |top| top.clear()),
            Bytecode::Swap => return self.shuffle(2, |top| top.swap(0, 1)),
            Bytecode::Dup { count, depth } => {
                return self.shuffle(depth, |top| *top = [&top[depth - count..], &top[..]].concat());
            }
            Bytecode::Binary(op) => self.binary(op)?,
            Bytecode::Unary(op) => self.pop().map(|value| self.e.unary(op, value))?,
            Bytecode::Convert(to) => self.pop().map(|value| self.e.convert(value, to))?,
            Bytecode::Compare { nan_is_greater } => self.three_way(nan_is_greater)?,
            Bytecode::If { cond, with_zero, target } => {
                return self.branch(cond, with_zero, [target, instruction.next]);
            }
            Bytecode::Goto(target) => return self.goto(target),
            Bytecode::Switch { ref keys, ref targets } => return self.switch(keys, targets),
            Bytecode::Return { has_value } => return self.return_from_method(has_value),
            Bytecode::Throw => return self.pop_non_null().and_then(|exception| self.dispatch(exception)),
            Bytecode::ArrayLength => self.pop_non_null().map(|array| self.e.length(array))?,
            Bytecode::ArrayLoad(kind) => self.load_element(kind)?,
            Bytecode::ArrayStore(kind) => return self.store_element(kind),
            Bytecode::MonitorEnter => return self.pop_non_null().map(|owner| self.lock(owner, instruction.next)),
            Bytecode::MonitorExit => return self.monitor_exit(),
            _ => return self.step_linked(&instruction.code),
        };
        self.push(result);
        Ok(())
    }

    /// A bytecode with an operand in the constant pool.
    fn step_linked(&mut self, code: &Bytecode) -> Parsed {
        let result = match (code, self.body.link(self.bci)) {
            (Bytecode::Ldc, Some(&Linked::Constant(constant))) => self.e.f.constant(Const::Java(constant)),
            (Bytecode::GetField, Some(Linked::Field(field))) => self.get_field(field)?,
            (Bytecode::PutField, Some(Linked::Field(field))) => return self.put_field(field),
            (&Bytecode::Invoke(how), Some(&Linked::Method { method, receiver_check, appendix })) => {
                return self.invoke(how, method, receiver_check, appendix);
            }
            (Bytecode::New, Some(&Linked::Class(class))) => self.new_instance(class),
            (&Bytecode::NewArray { dimensions }, Some(&Linked::Class(class))) => self.new_array(class, dimensions)?,
            (Bytecode::CheckCast, Some(&Linked::Class(class))) => self.check_cast(class)?,
            (Bytecode::InstanceOf, Some(&Linked::Class(class))) => self.instance_of(class)?,
            // The interpreter does not resolve the class to test null, so this may stay unresolved for good.
            (Bytecode::CheckCast | Bytecode::InstanceOf, None) => {
                let (object, state) = (self.pop()?, self.before());
                self.e.check_zero(Cond::Eq, object, Reason::Unresolved, state);
                if *code == Bytecode::CheckCast { self.e.f.constant(Const::NULL) } else { self.e.int(0) }
            }
            (_, None) => {
                let state = self.before();
                self.e.leave(Reason::Unresolved, state);
                return Ok(());
            }
            _ => return Err(self.malformed()),
        };
        self.push(result);
        Ok(())
    }

    fn local(&self, ty: Type, local: usize) -> Parsed<Value> {
        Some(self.frame.locals[local]).filter(|&value| self.e.f[value].ty == ty).ok_or(self.malformed())
    }

    fn shuffle(&mut self, depth: usize, change: impl FnOnce(&mut Vec<Value>)) -> Parsed {
        let start = self.frame.stack.len().checked_sub(depth).ok_or(self.malformed())?;
        let mut top = self.frame.stack.split_off(start);
        change(&mut top);
        self.frame.stack.extend(top);
        Ok(())
    }

    fn binary(&mut self, op: Binary) -> Parsed<Value> {
        let (right, left) = (self.pop()?, self.pop()?);
        if matches!(op, Binary::Div | Binary::Rem) && !self.e.f[left].ty.is_float() {
            let is_divisor = self.e.compare_zero(Cond::Ne, right);
            self.check(is_divisor, Reason::DivisionByZero)?;
        }
        Ok(self.e.binary(op, left, right))
    }

    fn three_way(&mut self, nan_is_greater: bool) -> Parsed<Value> {
        let comparison = Comparison { right: self.pop()?, left: self.pop()?, nan_is_greater };
        let [greater, less] = [Cond::Gt, Cond::Lt].map(|cond| {
            let holds = self.compare_directly(cond, comparison);
            self.e.convert(holds, Type::Int)
        });
        let result = self.e.binary(Binary::Sub, greater, less);
        self.comparisons.insert(result, comparison);
        Ok(result)
    }
}
