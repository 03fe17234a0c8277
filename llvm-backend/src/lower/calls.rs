//! Calls: to the runtime's helpers, to LLVM's intrinsics, and those that carry an interpreter state.

use inkwell::attributes::AttributeLoc;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::{AsTypeRef, BasicTypeEnum};
use inkwell::values::{AsValueRef, BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, FunctionValue};
use llvm_sys::core;

use super::{Codegen, Lowered};
use crate::{Error, Result};

/// A call that will become a statepoint.
pub struct SiteCall<'ctx, 'a> {
    pub callee: FunctionValue<'ctx>,
    pub args: &'a [BasicValueEnum<'ctx>],
    /// The operands of its "deopt" bundle.
    pub state: &'a [BasicValueEnum<'ctx>],
    pub attributes: &'a [(&'a str, &'a str)],
}

impl<'ctx> Codegen<'ctx, '_> {
    fn call(&self, function: FunctionValue<'ctx>, args: &[BasicValueEnum<'ctx>]) -> Result<CallSiteValue<'ctx>> {
        let args: Vec<BasicMetadataValueEnum> = args.iter().map(|&arg| arg.into()).collect();
        Ok(self.builder.build_call(function, &args, "")?)
    }

    /// Calls a function that the runtime put in the module.
    pub fn call_helper(&self, name: &str, args: &[BasicValueEnum<'ctx>]) -> Result<CallSiteValue<'ctx>> {
        self.call(self.module.get_function(name).ok_or_else(|| Error::Unsupported(name.into()))?, args)
    }

    pub fn helper(&self, name: &str, args: &[BasicValueEnum<'ctx>]) -> Lowered<'ctx> {
        Ok(self.call_helper(name, args)?.try_as_basic_value().basic())
    }

    pub fn helper_value(&self, name: &str, args: &[BasicValueEnum<'ctx>]) -> Result<BasicValueEnum<'ctx>> {
        self.helper(name, args)?.ok_or_else(|| Error::Unsupported(format!("a result of {name}")))
    }

    pub(super) fn intrinsic(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'ctx>],
        args: &[BasicValueEnum<'ctx>],
    ) -> Result<BasicValueEnum<'ctx>> {
        let result = self.call_intrinsic(name, types, args)?.try_as_basic_value().basic();
        result.ok_or_else(|| Error::Llvm(format!("{name} has no result")))
    }

    pub(super) fn call_intrinsic(
        &self,
        name: &str,
        types: &[BasicTypeEnum<'ctx>],
        args: &[BasicValueEnum<'ctx>],
    ) -> Result<CallSiteValue<'ctx>> {
        let function = Intrinsic::find(name).and_then(|it| it.get_declaration(self.module, types));
        self.call(function.ok_or_else(|| Error::Llvm(format!("it has no {name}")))?, args)
    }

    /// Takes `unwind`: with one, the call is an `invoke`, and building goes on in its normal successor.
    pub fn site(&mut self, call: SiteCall<'ctx, '_>) -> Option<BasicValueEnum<'ctx>> {
        let raw = |values: &[BasicValueEnum]| values.iter().map(AsValueRef::as_value_ref).collect::<Vec<_>>();
        let (mut args, mut state) = (raw(call.args), raw(call.state));
        let (builder, ty, callee) =
            (self.builder.as_mut_ptr(), call.callee.get_type().as_type_ref(), call.callee.as_value_ref());
        let edges = self.unwind.take().map(|pad| (self.context.insert_basic_block_after(self.block(), ""), pad));
        // SAFETY: inkwell has no `invoke` with bundles. Every handle is live and of this context, each array is
        // passed with its length, and LLVM copies the bundle before it is disposed of.
        let site = unsafe {
            let mut bundle =
                core::LLVMCreateOperandBundle(c"deopt".as_ptr(), 5, state.as_mut_ptr(), state.len() as u32);
            let (count, args, name) = (args.len() as u32, args.as_mut_ptr(), c"".as_ptr());
            let site = match edges {
                Some((normal, pad)) => core::LLVMBuildInvokeWithOperandBundles(
                    builder,
                    ty,
                    callee,
                    args,
                    count,
                    normal.as_mut_ptr(),
                    pad.as_mut_ptr(),
                    &mut bundle,
                    1,
                    name,
                ),
                None => core::LLVMBuildCallWithOperandBundles(builder, ty, callee, args, count, &mut bundle, 1, name),
            };
            core::LLVMDisposeOperandBundle(bundle);
            CallSiteValue::new(site)
        };
        site.set_call_convention(call.callee.get_call_conventions());
        for (key, value) in call.attributes {
            site.add_attribute(AttributeLoc::Function, self.context.create_string_attribute(key, value));
        }
        if let Some((normal, _)) = edges {
            self.builder.position_at_end(normal);
        }
        site.try_as_basic_value().basic()
    }

    /// Starts the block that a statepoint unwinds to.
    pub fn landing_pad(&self, personality: FunctionValue<'ctx>) {
        // SAFETY: inkwell cannot name the token type. The builder stands in a block of the function.
        unsafe {
            let token = core::LLVMTokenTypeInContext(self.context.raw());
            let pad = core::LLVMBuildLandingPad(
                self.builder.as_mut_ptr(),
                token,
                personality.as_value_ref(),
                0,
                c"".as_ptr(),
            );
            core::LLVMSetCleanup(pad, 1);
        }
    }
}
