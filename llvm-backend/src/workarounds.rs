//! Small changes to the IR and to LLVM's options, each of which keeps LLVM 22 from one of its miscompiles.
//!
//! The numbers are those of LLVM's tracker. `docs/llvm.md` says which release makes each change needless.

use std::ffi::CStr;

use inkwell::AtomicOrdering;
use inkwell::builder::Builder;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{
    AnyValue, AsValueRef, BasicValue, BasicValueEnum, FunctionValue, InstructionOpcode, InstructionValue, VectorValue,
};
use llvm_sys::LLVMOpcode::{LLVMCall, LLVMPHI, LLVMStore};

use crate::innermost::InnermostLoop;
use crate::opaque::opaque;
use crate::{Result, listing, llvm_error};

pub const OPTIONS: &[&CStr] = &[
    // In a loop around a jump table, it gives a phi the new value of another phi in place of the old (194832).
    c"-disable-early-taildup",
    // The merged store would not be atomic (200327).
    c"-simplifycfg-merge-cond-stores=false",
    // The same (199728).
    c"-enable-dse-partial-store-merging=false",
];

fn intrinsic<'ctx>(module: &Module<'ctx>, name: &str) -> Result<FunctionValue<'ctx>> {
    let declared = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(module, &[]));
    declared.ok_or_else(|| llvm_error(format!("it has no {name}")))
}

/// The calls of the functions whose names start so.
fn calls_of<'ctx>(module: &Module<'ctx>, prefix: &str) -> Vec<InstructionValue<'ctx>> {
    let is_named = |function: &FunctionValue| function.get_name().to_bytes().starts_with(prefix.as_bytes());
    let callees: Vec<_> = module.get_functions().filter(is_named).map(|function| function.as_value_ref()).collect();
    if callees.is_empty() {
        return Vec::new();
    }
    let instructions = module.get_functions().flat_map(listing::read).flat_map(|block| block.instructions);
    let calls = instructions.filter(|instruction| instruction.opcode == LLVMCall);
    let wanted = calls.filter(|call| call.operands.last().is_some_and(|callee| callees.contains(callee)));
    wanted.map(|call| call.handle).collect()
}

/// Where an iteration stores one vector's worth of neighbours, the vectorizer may narrow the loop to one iteration a
/// step. That breaks values which are used after the loop (195729), and reads an element anew for each array that it
/// is stored in. The vectorizer does not narrow a loop with any other side effect, so this adds one.
pub fn prevent_narrowing<'ctx>(module: &Module<'ctx>, each: &InnermostLoop<'_, 'ctx>) -> Result<()> {
    let stores = each.instructions().filter(|instruction| instruction.opcode == LLVMStore).count();
    let first = each.instructions().find(|instruction| instruction.opcode != LLVMPHI);
    if let Some(first) = first.filter(|_| stores > 1) {
        let builder = module.get_context().create_builder();
        builder.position_before(&first.handle);
        builder.build_call(intrinsic(module, "llvm.sideeffect")?, &[], "")?;
    }
    Ok(())
}

pub fn after_vectorizer(module: &Module) -> Result<()> {
    // These are from `prevent_narrowing`, and have done their work.
    for call in calls_of(module, "llvm.sideeffect") {
        call.erase_from_basic_block();
    }
    let builder = module.get_context().create_builder();
    for load in calls_of(module, "llvm.masked.load.") {
        if let Some(next) = load.get_next_instruction() {
            builder.position_before(&next);
            pin_masked_load(module, &builder, load.as_any_value_enum().into_vector_value())?;
        }
    }
    Ok(())
}

/// instcombine moves a masked load down to a select that is its only use, past any store (215453). The builder stands
/// behind the load.
pub fn pin_masked_load<'ctx>(module: &Module<'ctx>, builder: &Builder<'ctx>, loaded: VectorValue<'ctx>) -> Result<()> {
    builder.build_call(intrinsic(module, "llvm.fake.use")?, &[loaded.into()], "")?;
    Ok(())
}

pub fn before_code_generator(module: &Module) -> Result<()> {
    if !module.get_triple().as_str().to_bytes().starts_with(b"x86_64") {
        return Ok(());
    }
    for function in module.get_functions() {
        let instructions = function.get_basic_block_iter().flat_map(|block| block.get_instructions());
        for instruction in instructions {
            if let Some(counts) = counts_of_shifted_long_product(instruction) {
                // The back end takes this for a 16-bit multiplication if the factors are short, and loses the sign
                // (218844). It cannot if it does not see the count.
                instruction.set_operand(1, hide(function, counts)?);
            } else if stores_two_halves(instruction) {
                // CodeGenPrepare would store each half by itself, even if the store is atomic (199592).
                instruction.set_volatile(true).map_err(llvm_error)?;
            }
        }
    }
    Ok(())
}

fn comes_from(value: BasicValueEnum, opcode: InstructionOpcode) -> bool {
    value.as_instruction_value().is_some_and(|definition| definition.get_opcode() == opcode)
}

fn is_long(ty: BasicTypeEnum) -> bool {
    matches!(ty, BasicTypeEnum::IntType(int) if int.get_bit_width() == 64)
}

fn counts_of_shifted_long_product(shift: InstructionValue) -> Option<VectorValue> {
    if !matches!(shift.get_opcode(), InstructionOpcode::LShr | InstructionOpcode::AShr) {
        return None;
    }
    let shifted = shift.get_operand(0)?.value()?;
    let BasicValueEnum::VectorValue(counts) = shift.get_operand(1)?.value()? else { return None };
    let is_long_product = is_long(counts.get_type().get_element_type()) && comes_from(shifted, InstructionOpcode::Mul);
    (is_long_product && counts.is_const()).then_some(counts)
}

fn stores_two_halves(store: InstructionValue) -> bool {
    if store.get_opcode() != InstructionOpcode::Store || store.get_atomic_ordering() == Ok(AtomicOrdering::NotAtomic) {
        return false;
    }
    let stored = store.get_operand(0).and_then(|operand| operand.value());
    stored.is_some_and(|value| is_long(value.get_type()) && comes_from(value, InstructionOpcode::Or))
}

/// The same longs, computed at the function's start in a way that LLVM cannot see through.
fn hide<'ctx>(function: FunctionValue<'ctx>, constants: VectorValue<'ctx>) -> Result<VectorValue<'ctx>> {
    let context = function.get_type().get_context();
    let (b, long, vector) = (context.create_builder(), context.i64_type(), constants.get_type());
    let start = function.get_first_basic_block().and_then(|entry| entry.get_first_instruction());
    b.position_before(&start.ok_or_else(|| llvm_error("a function with a shift has no entry"))?);

    let zero = opaque(&b, long.const_zero())?;
    let first_lane = b.build_insert_element(vector.get_poison(), zero, long.const_zero(), "")?;
    let everywhere = context.i32_type().vec_type(vector.get_size()).const_zero();
    let zeros = b.build_shuffle_vector(first_lane, vector.get_poison(), everywhere, "")?;
    Ok(b.build_xor(zeros, constants, "")?)
}
