//! Builds the late helpers that call the VM's routines for checksums, ciphers, sorting and the like. Each helper
//! follows from its routine's signature.
//!
//! The routines take C's arguments, but some reload r12 with the heap base. So they are called with `preserve_nonecc`,
//! under which they save no register. That convention has four argument registers before C's six, and two after them.

use inkwell::GlobalVisibility;
use inkwell::builder::Builder;
use inkwell::module::Module;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FunctionValue};
use lanner_ir::{Routine, Type};
use lanner_llvm_backend::{Error, Result};

use super::built::{Signature, add_attribute};
use crate::config::Config;
use crate::x86_64::convention;

/// The first of these is r12.
const REGISTERS_BEFORE_C: usize = 4;
const C_REGISTERS: usize = 6;
const REGISTERS_AFTER_C: usize = 2;

/// The helper in `thread.ll` that lets the VM survive a fault in a routine.
pub const SET_UNSAFE_ACCESS: &str = "set_unsafe_access";

#[derive(Clone, Copy)]
pub struct VmRoutine {
    routine: Routine,
    vm_name: &'static str,
}

impl VmRoutine {
    /// Returns `None` for any other helper, which includes the routines that Lanner implements itself.
    pub fn called_by(helper: &str) -> Option<VmRoutine> {
        let name = helper.strip_prefix("vm.")?;
        Some(VmRoutine { routine: name.parse().ok()?, vm_name: Config::vm_name(name)? })
    }

    /// Whether it takes addresses outside the heap, which may be unmapped.
    pub fn may_fault(self) -> bool {
        matches!(self.routine, Routine::CopyMemory | Routine::SetMemory)
    }

    pub fn declare_helper(self, module: &Module) {
        self.signature().declare(module);
    }

    /// If the routine may fault, the module must hold [`SET_UNSAFE_ACCESS`].
    pub fn define_helper(self, module: &Module, heap_base: i64) -> Result<()> {
        let helper = self.signature().define(module);
        let context = module.get_context();
        let builder = context.create_builder();
        builder.position_at_end(context.append_basic_block(helper, "entry"));

        let unused = BasicValueEnum::from(context.i64_type().get_poison());
        let mut arguments = vec![context.i64_type().const_int(heap_base as u64, false).into()];
        arguments.resize(REGISTERS_BEFORE_C, unused);
        for (index, argument) in c_arguments(&builder, helper)?.into_iter().enumerate() {
            if index == C_REGISTERS {
                // C has the remaining arguments on the stack.
                arguments.extend([unused; REGISTERS_AFTER_C]);
            }
            arguments.push(argument);
        }
        let callee = self.declare_routine(module, &arguments);
        let arguments: Vec<BasicMetadataValueEnum> = arguments.into_iter().map(Into::into).collect();

        if self.may_fault() {
            set_unsafe_access(module, &builder, true)?;
        }
        let call = builder.build_call(callee, &arguments, "result")?;
        call.set_call_convention(convention::OUTGOING);
        if self.may_fault() {
            set_unsafe_access(module, &builder, false)?;
        }
        match call.try_as_basic_value().basic() {
            Some(result) if self.signature().result != Type::Void => builder.build_return(Some(&result))?,
            _ => builder.build_return(None)?,
        };
        Ok(())
    }

    fn signature(self) -> Signature {
        Signature {
            name: format!("vm.{}", self.routine),
            operands: self.routine.operands(),
            result: self.routine.shape().1,
        }
    }

    fn declare_routine<'ctx>(self, module: &Module<'ctx>, arguments: &[BasicValueEnum<'ctx>]) -> FunctionValue<'ctx> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.get_type().into()).collect();
        let signature = module.get_context().i32_type().fn_type(&parameters, false);
        let routine = module.add_function(&format!("call.{}", self.vm_name), signature, None);
        routine.set_call_conventions(convention::OUTGOING);
        routine.as_global_value().set_visibility(GlobalVisibility::Hidden);
        add_attribute(routine, "nounwind", 0);
        routine
    }
}

/// A reference and the offset that follows it become one address, and an int is zero-extended.
fn c_arguments<'ctx>(builder: &Builder<'ctx>, helper: FunctionValue<'ctx>) -> Result<Vec<BasicValueEnum<'ctx>>> {
    let context = helper.get_type().get_context();
    let mut arguments = Vec::new();
    let mut pending_base = None;
    for parameter in helper.get_param_iter() {
        if parameter.is_pointer_value() {
            pending_base = Some(parameter.into_pointer_value());
            continue;
        }
        let integer = parameter.into_int_value();
        arguments.push(match pending_base.take() {
            // SAFETY: a byte has no fields, so one index of any value is valid for it.
            Some(base) => unsafe { builder.build_gep(context.i8_type(), base, &[integer], "address") }?.into(),
            None => builder.build_int_z_extend_or_bit_cast(integer, context.i64_type(), "word")?.into(),
        });
    }
    Ok(arguments)
}

fn set_unsafe_access<'ctx>(module: &Module<'ctx>, builder: &Builder<'ctx>, is_inside: bool) -> Result<()> {
    let setter = module.get_function(SET_UNSAFE_ACCESS).ok_or_else(|| Error::Unsupported(SET_UNSAFE_ACCESS.into()))?;
    let state = module.get_context().i8_type().const_int(is_inside.into(), false);
    builder.build_call(setter, &[state.into()], "")?;
    Ok(())
}
