//! When an access off the heap faults, the VM steps over the instruction. Its decoder knows every VEX encoding, but
//! few others: `movsxd`, `test` on a byte or `vpternlog` would crash it. So such code uses VEX and plain moves alone.
//! Code with the Vector API's widest vectors keeps AVX-512, and its accesses to vectors are plain moves too.

use inkwell::attributes::AttributeLoc;
use inkwell::builder::Builder;
use inkwell::targets::TargetMachine;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue};
use lanner_llvm_backend::{Result, has_alias_class_in_heap, llvm_error, opaque, opaque_vector};

/// Before LLVM optimizes.
pub fn limit_encodings(function: FunctionValue, machine: &TargetMachine) {
    let features = format!("{},-avx512f", machine.get_feature_string().to_string_lossy());
    let attribute = function.get_type().get_context().create_string_attribute("target-features", &features);
    function.add_attribute(AttributeLoc::Function, attribute);
}

/// Afterwards. An access that may be off the heap has no alias class, or that of native memory.
pub fn use_plain_moves(function: FunctionValue, keeps_avx512: bool) -> Result<()> {
    let context = function.get_type().get_context();
    let (b, invariant) = (context.create_builder(), context.get_kind_id("invariant.load"));
    let all: Vec<_> = function.get_basic_block_iter().flat_map(|block| block.get_instructions()).collect();
    for access in all {
        let Some(is_store) = is_store(access) else { continue };
        let operand = |index| access.get_operand(index).and_then(|operand| operand.value());
        let is_managed = operand(is_store.into())
            .is_some_and(|address| address.into_pointer_value().get_type().get_address_space() == 1.into());
        if !is_managed || has_alias_class_in_heap(context, access) || access.get_metadata(invariant).is_some() {
            continue;
        }
        if access.get_opcode() != InstructionOpcode::Call {
            access.set_volatile(true).map_err(llvm_error)?;
        }
        if let Some(stored) = operand(0).filter(|_| is_store) {
            b.position_before(&access);
            if let Some((_, same)) = through_register(&b, stored, keeps_avx512)? {
                access.set_operand(0, same);
            }
        } else if let Some((loaded, next)) = as_value(access).zip(access.get_next_instruction()) {
            b.position_before(&next);
            if let Some((first, same)) = through_register(&b, loaded, keeps_avx512)? {
                same.as_instruction_value().inspect(|inst| access.replace_all_uses_with(inst));
                if let Some(first) = first {
                    first.set_operand(0, loaded);
                }
            }
        }
    }
    Ok(())
}

/// None unless it is a load or a store, with or without a mask. Both forms start with the same operands.
fn is_store(instruction: InstructionValue) -> Option<bool> {
    match instruction.get_opcode() {
        InstructionOpcode::Load => Some(false),
        InstructionOpcode::Store => Some(true),
        InstructionOpcode::Call => {
            let callee = CallSiteValue::try_from(instruction).ok()?.get_called_fn_value()?;
            let access = callee.get_name().to_str().ok()?.strip_prefix("llvm.masked.")?.split('.').next()?;
            matches!(access, "load" | "store").then_some(access == "store")
        }
        _ => None,
    }
}

fn as_value(inst: InstructionValue) -> Option<BasicValueEnum> {
    inkwell::values::AnyValue::as_any_value_enum(&inst).try_into().ok()
}

/// The instruction that takes the value, and the value again, which LLVM can no longer fold into another instruction.
/// None for a pointer, and for a whole vector if only VEX can encode what is done to it.
fn through_register<'ctx>(
    b: &Builder<'ctx>,
    value: BasicValueEnum<'ctx>,
    keeps_avx512: bool,
) -> Result<Option<(Option<InstructionValue<'ctx>>, BasicValueEnum<'ctx>)>> {
    if keeps_avx512 && matches!(bits_of(value.get_type()), Some(128 | 256 | 512)) && value.is_vector_value() {
        let same = opaque_vector(b, value.into_vector_value())?;
        return Ok(Some((same.as_instruction(), same.into())));
    }
    let Some((bits, block)) = bits_of(value.get_type()).filter(|&bits| bits <= 64).zip(b.get_insert_block()) else {
        return Ok(None);
    };
    let context = block.get_context();
    let Ok(exact) = context.custom_width_int_type(bits.try_into().unwrap_or(std::num::NonZeroU32::MIN)) else {
        return Ok(None);
    };
    let word = context.i64_type();
    let cast = b.build_bit_cast(value, exact, "")?;
    let wide = b.build_int_z_extend_or_bit_cast(cast.into_int_value(), word, "")?;
    let same: BasicValueEnum = opaque(b, wide)?.into();
    let first =
        [cast, wide.into(), same].into_iter().find(|&step| step != value).and_then(|step| step.as_instruction_value());
    let narrow = b.build_int_truncate_or_bit_cast(same.into_int_value(), exact, "")?;
    Ok(Some((first, b.build_bit_cast(narrow, value.get_type().as_basic_type_enum(), "")?)))
}

fn bits_of(ty: BasicTypeEnum) -> Option<u32> {
    match ty {
        BasicTypeEnum::IntType(ty) => Some(ty.get_bit_width()),
        BasicTypeEnum::FloatType(ty) => Some(ty.get_bit_width()),
        BasicTypeEnum::VectorType(ty) => Some(ty.get_size() * bits_of(ty.get_element_type())?),
        _ => None,
    }
}
