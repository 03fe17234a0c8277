//! Declares a loop in the early module, and lowers it into the late one.

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue};
use lanner_ir::{Exit, Op, Primitive, Value};
use lanner_llvm_backend::{Codegen, Error, Lowered, Result, Runtime};
use lanner_metadata::{Kind, ObjectId};

use super::ArrayLoop;
use crate::helpers::built::add_attribute;

/// The one helper that a loop may call.
pub const OFFSET_IN_PAGE: &str = "vm.offset_in_page";

/// LLVM's `memory` attribute has two bits for each kind of memory, of which that of the arguments is first.
const READS_ARGUMENTS: u64 = 0b01;
const CHANGES_ARGUMENTS: u64 = 0b11;

impl ArrayLoop {
    pub fn declare_helper(self, module: &Module) {
        let writes = matches!(self, ArrayLoop::Routine(routine) if routine.effects().observable);
        add_attribute(
            self.signature().declare(module),
            "memory",
            if writes { CHANGES_ARGUMENTS } else { READS_ARGUMENTS },
        );
    }

    /// The module must hold [`OFFSET_IN_PAGE`].
    pub fn define_helper<'ctx>(
        self,
        context: &'ctx Context,
        module: &Module<'ctx>,
        has_wide_scans: bool,
    ) -> Result<()> {
        let mut runtime = Leaf(self.signature().define(module));
        lanner_llvm_backend::lower(context, module, &self.build(has_wide_scans), &mut runtime)
    }
}

/// The runtime of a function that only computes, and reaches arrays by byte offsets.
struct Leaf<'ctx>(FunctionValue<'ctx>);

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Error::Unsupported(format!("{what} in a loop over an array")))
}

impl<'ctx> Runtime<'ctx> for Leaf<'ctx> {
    fn begin(&mut self, cg: &mut Codegen<'ctx, '_>) -> Result<Vec<BasicValueEnum<'ctx>>> {
        cg.builder.position_at_end(cg.context.append_basic_block(self.0, "entry"));
        Ok(self.0.get_params())
    }

    fn object(&mut self, _: &Codegen<'ctx, '_>, _: ObjectId) -> Result<BasicValueEnum<'ctx>> {
        unsupported("an object")
    }

    fn array_base(&self, _: Kind) -> u32 {
        unreachable!("the offsets already count the header")
    }

    fn reference_size(&self) -> u32 {
        unreachable!("the elements are numbers")
    }

    fn instruction(&mut self, cg: &mut Codegen<'ctx, '_>, value: Value) -> Lowered<'ctx> {
        let Op::Primitive(Primitive::OffsetInPage) = cg.f[value].op else { return unsupported("this operation") };
        cg.helper(OFFSET_IN_PAGE, &cg.operands(self, &cg.f[value].args)?)
    }

    fn leave(&mut self, cg: &mut Codegen<'ctx, '_>, result: Option<BasicValueEnum<'ctx>>) -> Result<()> {
        cg.builder.build_return(result.as_ref().map(|result| result as &dyn BasicValue))?;
        Ok(())
    }

    fn throw(&mut self, _: &mut Codegen<'ctx, '_>, _: BasicValueEnum<'ctx>) -> Result<()> {
        unsupported("an exception")
    }

    fn trap(&mut self, _: &mut Codegen<'ctx, '_>, _: Exit, _: Value) -> Result<()> {
        unsupported("an exit")
    }
}
