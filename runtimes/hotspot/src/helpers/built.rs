//! The functions of the late helpers that are built in Rust, and not read from a template.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{Linkage, Module};
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::FunctionValue;
use lanner_ir::Type;

pub struct Signature {
    pub name: String,
    pub operands: Vec<Type>,
    /// It is `Int` or `Void`.
    pub result: Type,
}

impl Signature {
    /// For the early module.
    pub fn declare<'ctx>(&self, module: &Module<'ctx>) -> FunctionValue<'ctx> {
        let helper = self.add_to(module);
        add_attribute(helper, "willreturn", 0);
        add_attribute(helper, "nounwind", 0);
        let leaf = module.get_context().create_string_attribute("gc-leaf-function", "");
        helper.add_attribute(AttributeLoc::Function, leaf);
        helper
    }

    /// For the late module. The caller adds the body.
    pub fn define<'ctx>(&self, module: &Module<'ctx>) -> FunctionValue<'ctx> {
        let helper = self.add_to(module);
        helper.set_linkage(Linkage::LinkOnceODR);
        add_attribute(helper, "alwaysinline", 0);
        helper
    }

    fn add_to<'ctx>(&self, module: &Module<'ctx>) -> FunctionValue<'ctx> {
        let context = module.get_context();
        let llvm_type = |operand: &Type| -> BasicMetadataTypeEnum {
            match operand {
                Type::Ref => context.ptr_type(AddressSpace::from(1)).into(),
                Type::Long => context.i64_type().into(),
                _ => context.i32_type().into(),
            }
        };
        let parameters: Vec<_> = self.operands.iter().map(llvm_type).collect();
        let ty = match self.result {
            Type::Void => context.void_type().fn_type(&parameters, false),
            _ => context.i32_type().fn_type(&parameters, false),
        };
        module.add_function(&self.name, ty, None)
    }
}

/// The value of a mere flag is 0.
pub fn add_attribute(function: FunctionValue, name: &str, value: u64) {
    let context = function.get_type().get_context();
    let attribute = context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value);
    function.add_attribute(AttributeLoc::Function, attribute);
}
