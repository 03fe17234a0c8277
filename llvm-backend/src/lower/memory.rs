//! Addresses, alias classes, and accesses to primitives.

use inkwell::context::ContextRef;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValue, BasicValueEnum, InstructionValue, MetadataValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};
use lanner_ir::{Access, Atomic, Inst, Op, Order, Place};
use lanner_metadata::Kind;

use super::{Codegen, Lowered, Runtime};
use crate::{Result, llvm_error};

/// The alias class of all memory off the heap.
const NATIVE: &str = "native";

fn alias_tag<'ctx>(context: ContextRef<'ctx>, name: &str) -> MetadataValue<'ctx> {
    let zero = context.i64_type().const_zero().into();
    let root = context.metadata_node(&[context.metadata_string("heap").into()]);
    let class = context.metadata_node(&[context.metadata_string(name).into(), root.into(), zero]);
    context.metadata_node(&[class.into(), class.into(), zero])
}

/// Whether the load or store has the alias class of a field or an array, and so cannot be off the heap.
pub fn has_alias_class_in_heap<'ctx>(context: ContextRef<'ctx>, access: InstructionValue<'ctx>) -> bool {
    access.get_metadata(context.get_kind_id("tbaa")).is_some_and(|tag| tag != alias_tag(context, NATIVE))
}

impl<'ctx> Codegen<'ctx, '_> {
    pub(super) fn storage(&self, kind: Kind) -> (BasicTypeEnum<'ctx>, u32) {
        match kind {
            Kind::Boolean | Kind::Byte => (self.context.i8_type().into(), 1),
            Kind::Char | Kind::Short => (self.context.i16_type().into(), 2),
            Kind::Int | Kind::Float => (self.ty(lanner_ir::Type::of(kind)), 4),
            Kind::Long | Kind::Double | Kind::Reference => (self.ty(lanner_ir::Type::of(kind)), 8),
        }
    }

    pub fn address(
        &self,
        runtime: &dyn Runtime<'ctx>,
        access: Access,
        args: &[BasicValueEnum<'ctx>],
    ) -> Result<PointerValue<'ctx>> {
        let (b, byte, object) = (&self.builder, self.context.i8_type(), args[0].into_pointer_value());
        // SAFETY: inkwell asks that the indices fit the type; each of these has one index into a sized type.
        unsafe {
            Ok(match access.place {
                Place::Field(field) => b.build_in_bounds_gep(byte, object, &[self.long(field.offset.into())], "")?,
                Place::Element => {
                    let first =
                        b.build_in_bounds_gep(byte, object, &[self.long(runtime.array_base(access.kind).into())], "")?;
                    let size = if access.kind == Kind::Reference {
                        runtime.reference_size()
                    } else {
                        self.storage(access.kind).1
                    };
                    let index =
                        b.build_int_z_extend_or_bit_cast(args[1].into_int_value(), self.context.i64_type(), "")?;
                    // In bounds, so LLVM may extend it either way.
                    if let Some(extension) = index.as_instruction().filter(|_| index != args[1].into_int_value()) {
                        extension.set_non_negative_flag(true).map_err(llvm_error)?;
                    }
                    b.build_in_bounds_gep(byte.array_type(size), first, &[index], "")?
                }
                Place::Within(_) => b.build_in_bounds_gep(byte, object, &[args[1].into_int_value()], "")?,
                Place::Heap | Place::Anywhere | Place::Native => {
                    b.build_gep(byte, object, &[args[1].into_int_value()], "")?
                }
            })
        }
    }

    /// Java's types keep each field, and each kind of array, apart from all others.
    pub fn set_alias_class(&self, inst: InstructionValue<'ctx>, access: Access) -> Result<()> {
        let name = match access.place {
            Place::Field(field) => format!("c{}+{}", field.holder.0, field.offset),
            Place::Element => format!("{}[]", access.kind),
            Place::Within(kind) => format!("{kind}[]"),
            Place::Native => NATIVE.into(),
            Place::Heap | Place::Anywhere => return Ok(()),
        };
        self.attach(inst, "tbaa", alias_tag(self.module.get_context(), &name))
    }

    pub(super) fn primitive_access(
        &self,
        runtime: &dyn Runtime<'ctx>,
        inst: &Inst,
        access: Access,
        args: &[BasicValueEnum<'ctx>],
    ) -> Lowered<'ctx> {
        let (b, (stored, size)) = (&self.builder, self.storage(access.kind));
        let address = self.address(runtime, access, args)?;
        let mut values = args[access.address_operands()..].to_vec();
        for value in values.iter_mut().filter(|_| size < 4) {
            *value = b.build_int_truncate(value.into_int_value(), stored.into_int_type(), "")?.into();
        }
        let strongest = AtomicOrdering::SequentiallyConsistent;
        let loaded = match inst.op {
            // It would be an exchange, which is no plain move.
            Op::Store(_) if access.place.may_fault() && access.order == Order::Volatile => {
                let release = Access { order: Order::Release, ..access };
                self.finish_access(runtime, b.build_store(address, values[0])?, release, size)?;
                return Ok(b.build_fence(strongest, false, "").map(|_| None)?);
            }
            Op::Store(_) => {
                return self.finish_access(runtime, b.build_store(address, values[0])?, access, size).map(|()| None);
            }
            Op::Atomic(op @ (Atomic::CompareAndSet | Atomic::CompareAndExchange), _) => {
                let outcome = b.build_cmpxchg(address, values[0], values[1], strongest, strongest)?;
                if op == Atomic::CompareAndSet {
                    return Ok(Some(b.build_extract_value(outcome, 1, "")?));
                }
                b.build_extract_value(outcome, 0, "")?
            }
            Op::Atomic(op, _) => {
                let op = if op == Atomic::Add { AtomicRMWBinOp::Add } else { AtomicRMWBinOp::Xchg };
                b.build_atomicrmw(op, address, values[0].into_int_value(), strongest)?.into()
            }
            _ => {
                let loaded = b.build_load(stored, address, "")?;
                loaded.as_instruction_value().map_or(Ok(()), |load| self.finish_access(runtime, load, access, size))?;
                loaded
            }
        };
        if size >= 4 {
            return Ok(Some(loaded));
        }
        let is_signed = matches!(access.kind, Kind::Byte | Kind::Short);
        Ok(Some(b.build_int_cast_sign_flag(loaded.into_int_value(), self.context.i32_type(), is_signed, "")?.into()))
    }

    pub(super) fn finish_access(
        &self,
        runtime: &dyn Runtime<'ctx>,
        inst: InstructionValue<'ctx>,
        access: Access,
        size: u32,
    ) -> Result<()> {
        let is_raw = !matches!(access.place, Place::Field(_) | Place::Element);
        inst.set_alignment(if is_raw && access.order == Order::Plain { 1 } else { size }).map_err(llvm_error)?;
        inst.set_volatile(access.place.may_fault() && !runtime.may_vectorize_faults()).map_err(llvm_error)?;
        let ordering = match access.order {
            Order::Plain => return self.set_alias_class(inst, access),
            Order::Opaque => AtomicOrdering::Monotonic,
            Order::Acquire => AtomicOrdering::Acquire,
            Order::Release => AtomicOrdering::Release,
            Order::Volatile => AtomicOrdering::SequentiallyConsistent,
        };
        inst.set_atomic_ordering(ordering).map_err(llvm_error)
    }
}
