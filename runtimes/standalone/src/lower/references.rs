//! The shared lowering sees a reference as a pointer to an array's first element. Its length and the tag of its class
//! travel beside it, through phis and selects of their own.

use hashbrown::HashMap;
use inkwell::context::Context;
use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode, IntValue, PhiValue, PointerValue};
use lanner_llvm_backend::{Error, Result};

/// Both are 0 for null.
#[derive(Clone, Copy)]
pub struct Beside<'ctx> {
    pub length: IntValue<'ctx>,
    pub tag: IntValue<'ctx>,
}

pub struct References<'ctx> {
    context: &'ctx Context,
    known: HashMap<PointerValue<'ctx>, Beside<'ctx>>,
    /// A phi of pointers, and the two beside it that have no inputs yet.
    open: Vec<[PhiValue<'ctx>; 3]>,
}

impl<'ctx> References<'ctx> {
    pub fn new(context: &'ctx Context) -> Self {
        References { context, known: HashMap::new(), open: Vec::new() }
    }

    pub fn define(
        &mut self,
        pointer: PointerValue<'ctx>,
        length: IntValue<'ctx>,
        tag: IntValue<'ctx>,
    ) -> BasicValueEnum<'ctx> {
        self.known.insert(pointer, Beside { length, tag });
        pointer.into()
    }

    pub fn beside(&mut self, reference: BasicValueEnum<'ctx>) -> Result<Beside<'ctx>> {
        let (pointer, int) = (reference.into_pointer_value(), self.context.i32_type());
        if let Some(&known) = self.known.get(&pointer) {
            return Ok(known);
        } else if pointer.is_null() {
            return Ok(Beside { length: int.const_zero(), tag: int.const_zero() });
        }
        let unknown = || Error::Unsupported(format!("the length of {pointer}"));
        let (inst, b) = (pointer.as_instruction_value().ok_or_else(unknown)?, self.context.create_builder());
        b.position_before(&inst);
        let [length, tag] = if let Ok(phi) = PhiValue::try_from(inst) {
            let [length, tag] = [b.build_phi(int, "length")?, b.build_phi(int, "tag")?];
            self.open.push([phi, length, tag]);
            [length.as_basic_value(), tag.as_basic_value()]
        } else if inst.get_opcode() == InstructionOpcode::Select {
            let operand = |index| inst.get_operand(index).and_then(|operand| operand.value()).ok_or_else(unknown);
            let (test, yes, no) = (operand(0)?.into_int_value(), self.beside(operand(1)?)?, self.beside(operand(2)?)?);
            [b.build_select(test, yes.length, no.length, "length")?, b.build_select(test, yes.tag, no.tag, "tag")?]
        } else {
            return Err(unknown());
        };
        self.define(pointer, length.into_int_value(), tag.into_int_value());
        Ok(self.known[&pointer])
    }

    /// Once every edge is there.
    pub fn finish(&mut self) -> Result<()> {
        while let Some([pointer, length, tag]) = self.open.pop() {
            for (value, block) in pointer.get_incomings() {
                let beside = self.beside(value)?;
                length.add_incoming(&[(&beside.length, block)]);
                tag.add_incoming(&[(&beside.tag, block)]);
            }
        }
        Ok(())
    }
}
