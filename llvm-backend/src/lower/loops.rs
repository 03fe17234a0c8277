//! Loop metadata.

use inkwell::context::AsContextRef;
use inkwell::values::{AsValueRef, BasicMetadataValueEnum, MetadataValue};
use llvm_sys::{core, debuginfo};

use super::Codegen;
use crate::loop_hints::{Hint, Unrolling, loop_hints};

impl<'ctx> Codegen<'ctx, '_> {
    /// Says that the function's probabilities were measured, so that they may hold LLVM's loop passes back.
    pub fn trust_profile(&mut self) {
        self.loop_hints = loop_hints(self.f).into_iter().map(|(header, it)| (header, self.loop_node(it))).collect();
    }

    fn loop_node(&self, hint: Hint) -> MetadataValue<'ctx> {
        let context = self.context;
        let option = |name, value: Option<i32>| {
            let name: BasicMetadataValueEnum = context.metadata_string(name).into();
            context.metadata_node(&[name].into_iter().chain(value.map(|it| self.int(it).into())).collect::<Vec<_>>())
        };
        let options = [
            // LLVM feels free to overwrite a node that has no option.
            Some(option("lanner.profiled", None)),
            hint.obstacle.is_some().then(|| option("llvm.loop.isvectorized", Some(1))),
            match hint.unrolling {
                Unrolling::Never => Some(option("llvm.loop.unroll.runtime.disable", None)),
                Unrolling::ByItsCosts => None,
                Unrolling::Times(count) => Some(option("llvm.loop.unroll.count", Some(count))),
            },
            (!hint.is_hot).then(|| option("llvm.loop.unroll.disable", None)),
        ];
        loop_id(context, options.into_iter().flatten())
    }
}

/// A node for `llvm.loop`, which names itself and then its options.
pub fn loop_id<'ctx>(
    context: impl AsContextRef<'ctx>,
    options: impl IntoIterator<Item = MetadataValue<'ctx>>,
) -> MetadataValue<'ctx> {
    let context = context.as_ctx_ref();
    // SAFETY: inkwell cannot make a node that names itself. Every handle is of this context, the array is passed with
    // its length, and replacing the placeholder also frees it.
    unsafe {
        let itself = debuginfo::LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
        let mut parts = vec![itself];
        parts.extend(options.into_iter().map(|option| core::LLVMValueAsMetadata(option.as_value_ref())));
        let node = core::LLVMMDNodeInContext2(context, parts.as_mut_ptr(), parts.len());
        debuginfo::LLVMMetadataReplaceAllUsesWith(itself, node);
        MetadataValue::new(core::LLVMMetadataAsValue(context, node))
    }
}
