//! Holds LLVM to Java's memory model: one read gives one value, and a write is whole.
//!
//! LLVM takes a plain access to be free of races, and so may repeat, split or narrow it. It does none of that to an
//! unordered atomic or a volatile access. Accesses to the heap are therefore plain only while the loop vectorizer runs,
//! which refuses the other kinds. `docs/llvm.md` says why that is sound.

use inkwell::AtomicOrdering;
use inkwell::module::Module;
use inkwell::types::{AnyType, AnyTypeEnum};
use inkwell::values::{BasicValue, InstructionOpcode, InstructionValue};

use crate::{Result, has_one_use, llvm_error};

/// Of the references that other threads may share.
const HEAP_ADDRESS_SPACE: u16 = 1;

/// A load or a store that another thread may race with.
struct SharedAccess<'ctx> {
    instruction: InstructionValue<'ctx>,
    ordering: AtomicOrdering,
    /// None for a vector, which cannot be atomic.
    scalar_bytes: Option<u32>,
}

impl<'ctx> SharedAccess<'ctx> {
    fn of(instruction: InstructionValue<'ctx>) -> Option<Self> {
        let operand = |index| instruction.get_operand(index)?.value();
        let (ty, address) = match instruction.get_opcode() {
            InstructionOpcode::Load => (instruction.get_type(), operand(0)?),
            InstructionOpcode::Store => (operand(0)?.get_type().as_any_type_enum(), operand(1)?),
            _ => return None,
        };
        let pointer = address.into_pointer_value().get_type();
        let never_changes = instruction.get_metadata(pointer.get_context().get_kind_id("invariant.load")).is_some();
        if pointer.get_address_space() != HEAP_ADDRESS_SPACE.into() || never_changes {
            return None;
        }
        let scalar_bytes = match ty {
            AnyTypeEnum::IntType(int) => Some(int.get_bit_width() / 8),
            AnyTypeEnum::FloatType(float) => Some(float.get_bit_width() / 8),
            _ => None,
        };
        Some(SharedAccess { instruction, ordering: instruction.get_atomic_ordering().ok()?, scalar_bytes })
    }

    /// The code generator has no way to split a store of a byte, and on a 64-bit target none for that of a constant.
    fn is_indivisible_store(&self) -> bool {
        let stored = match self.instruction.get_opcode() {
            InstructionOpcode::Store => self.instruction.get_operand(0).and_then(|operand| operand.value()),
            _ => None,
        };
        stored.is_some_and(|value| value.is_const() || self.scalar_bytes == Some(1))
    }

    fn set_ordering(&self, ordering: AtomicOrdering) -> Result<()> {
        self.instruction.set_atomic_ordering(ordering).map_err(llvm_error)
    }

    fn set_volatile(&self) -> Result<()> {
        self.instruction.set_volatile(true).map_err(llvm_error)
    }
}

fn instructions<'ctx>(module: &Module<'ctx>) -> impl Iterator<Item = InstructionValue<'ctx>> {
    let blocks = module.get_functions().flat_map(|function| function.get_basic_block_iter());
    blocks.flat_map(|block| block.get_instructions())
}

fn shared_accesses<'ctx>(module: &Module<'ctx>) -> impl Iterator<Item = SharedAccess<'ctx>> {
    instructions(module).filter_map(SharedAccess::of)
}

/// The load that serves only to give this instruction a lane of a vector.
fn load_of_lane(insertion: InstructionValue) -> Option<SharedAccess> {
    if insertion.get_opcode() != InstructionOpcode::InsertElement {
        return None;
    }
    let lane = insertion.get_operand(1)?.value()?.as_instruction_value()?;
    SharedAccess::of(lane).filter(|_| has_one_use(lane))
}

/// Makes each plain access unordered, or volatile if it is a vector.
pub fn make_atomic(module: &Module) -> Result<()> {
    for access in shared_accesses(module).filter(|access| access.ordering == AtomicOrdering::NotAtomic) {
        match access.scalar_bytes {
            Some(1 | 2 | 4 | 8) => access.set_ordering(AtomicOrdering::Unordered)?,
            _ => access.set_volatile()?,
        }
    }
    Ok(())
}

pub fn is_unordered(instruction: InstructionValue) -> bool {
    SharedAccess::of(instruction).is_some_and(|access| access.ordering == AtomicOrdering::Unordered)
}

/// Makes an unordered access plain. Any other instruction stays as it is.
pub fn make_plain(instruction: InstructionValue) -> Result<()> {
    if is_unordered(instruction) {
        instruction.set_atomic_ordering(AtomicOrdering::NotAtomic).map_err(llvm_error)?;
    }
    Ok(())
}

/// Leaves every access in a form that the code generator turns into exactly one move of the same width.
pub fn prepare_for_code_generator(module: &Module) -> Result<()> {
    // LLVM turns a masked access into a plain one when it finds the mask to be full.
    make_atomic(module)?;
    for access in shared_accesses(module).filter(|access| access.ordering == AtomicOrdering::Unordered) {
        let alignment = access.instruction.get_alignment().map_err(llvm_error)?;
        if access.is_indivisible_store() {
            // Neighbouring plain stores become one wide store.
            access.set_ordering(AtomicOrdering::NotAtomic)?;
        } else if access.scalar_bytes > Some(alignment) {
            // An atomic access that may be misaligned would become a call to a library.
            access.set_ordering(AtomicOrdering::NotAtomic)?;
            access.set_volatile()?;
        }
    }
    // No atomic load becomes a broadcast from memory.
    for load in instructions(module).filter_map(load_of_lane).filter(|load| load.ordering == AtomicOrdering::Unordered)
    {
        load.set_ordering(AtomicOrdering::NotAtomic)?;
        load.set_volatile()?;
    }
    Ok(())
}
