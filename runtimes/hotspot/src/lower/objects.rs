//! Allocation, type tests, and accesses to references.

use inkwell::values::{BasicValueEnum, InstructionValue, PointerValue};
use inkwell::{AddressSpace, GlobalVisibility, IntPredicate};
use lanner_ir::{Access, Barrier, Op, Order, Place, Shape, Type, Value, VectorBox};
use lanner_llvm_backend::{Codegen, Error, Lowered, Result};
use lanner_metadata::{ClassId, Kind};

use super::HotSpot;
use crate::Config;
use crate::site::SiteKind;
use crate::x86_64::convention;

/// A word of the data section, which the VM fills.
pub fn slot<'ctx>(cg: &Codegen<'ctx, '_>, name: &str, is_constant: bool) -> PointerValue<'ctx> {
    cg.symbol(name, || {
        let global = cg.module.add_global(cg.context.i64_type(), None, name);
        global.set_visibility(GlobalVisibility::Hidden);
        global.set_constant(is_constant);
        global
    })
}

pub fn class_pointer<'ctx>(cg: &Codegen<'ctx, '_>, class: ClassId) -> Result<BasicValueEnum<'ctx>> {
    let slot = slot(cg, &format!("class.{}", class.0), true);
    Ok(cg.builder.build_load(cg.context.ptr_type(AddressSpace::default()), slot, "")?)
}

/// The class as a header holds it: a symbol whose "address" is those bits, so it becomes an immediate.
pub fn narrow_class<'ctx>(cg: &Codegen<'ctx, '_>, class: ClassId) -> BasicValueEnum<'ctx> {
    let name = format!("narrow.{}", class.0);
    let symbol = cg.symbol(&name, || {
        let global = cg.module.add_global(cg.context.i8_type(), None, &name);
        global.set_visibility(GlobalVisibility::Hidden);
        let range = cg.context.metadata_node(&[cg.long(0).into(), cg.long(1 << 32).into()]);
        global.set_metadata(range, cg.context.get_kind_id("absolute_symbol"));
        global
    });
    symbol.const_to_int(cg.context.i32_type()).into()
}

/// The helper for a load, a store or an atomic operation on a reference.
pub fn access_helper(op: Op, access: Access, config: &Config) -> String {
    let name = match (op, access.barrier, access.order) {
        (Op::Atomic(atomic, _), ..) => return format!("atomic.{atomic}"),
        (Op::Load(_), Barrier::Weak, _) => "load.weak",
        // A weak load would find null in a strong field of an object that only its finalizer keeps alive.
        (Op::Load(_), Barrier::Phantom | Barrier::KeepAlive, _) => "load.phantom",
        (Op::Load(_), _, Order::Plain) => "load",
        (Op::Load(_), ..) => "load.ordered",
        (_, Barrier::Weak, _) => "clear.weak",
        (_, Barrier::Phantom, _) => "clear.phantom",
        (_, Barrier::Elided, Order::Plain) if config.elide_initial_marks != 0 => "write",
        (_, _, Order::Plain) => "store",
        (_, _, Order::Volatile) => "store.volatile",
        _ => "store.release",
    };
    name.into()
}

impl<'ctx> HotSpot<'ctx, '_> {
    pub(super) fn allocate(
        &mut self,
        cg: &mut Codegen<'ctx, '_>,
        id: ClassId,
        lengths: &[BasicValueEnum<'ctx>],
        filled: BasicValueEnum<'ctx>,
        state: Option<Value>,
    ) -> Lowered<'ctx> {
        let class = self.unit.symbols.class(id);
        let (test, helper, mut args) = match (lengths, class.element, class.instance_size) {
            ([], _, Some(size)) => ("has_room", "new_instance", vec![cg.long(size.into()).into()]),
            (&[length], Some(kind), _) => {
                let (base, shift) = self.config.array_layout(kind);
                ("has_room_for_array", "new_array", vec![length, cg.long(base).into(), cg.long(shift).into()])
            }
            _ => return self.allocate_in_vm(cg, id, lengths, state),
        };
        let has_room = cg.helper_value(test, &args)?.into_int_value();
        let (fast, slow) = (cg.context.insert_basic_block_after(cg.block(), ""), cg.add_block("refill"));
        let rest = cg.context.insert_basic_block_after(fast, "");
        cg.likely(has_room, fast, slow)?;

        cg.builder.position_at_end(fast);
        args.push(narrow_class(cg, id));
        if !lengths.is_empty() {
            args.push(filled);
        }
        let bumped = cg.helper_value(helper, &args)?;
        cg.builder.build_unconditional_branch(rest)?;

        cg.builder.position_at_end(slow);
        let refilled = self.allocate_in_vm(cg, id, lengths, state)?.unwrap_or(bumped);
        cg.builder.build_unconditional_branch(rest)?;

        cg.builder.position_at_end(rest);
        let object = cg.builder.build_phi(cg.reference_type(), "")?;
        object.add_incoming(&[(&bumped, fast), (&refilled, slow)]);
        Ok(Some(object.as_basic_value()))
    }

    fn allocate_in_vm(
        &mut self,
        cg: &mut Codegen<'ctx, '_>,
        class: ClassId,
        lengths: &[BasicValueEnum<'ctx>],
        state: Option<Value>,
    ) -> Lowered<'ctx> {
        let mut args = vec![class_pointer(cg, class)?];
        if lengths.len() <= 1 {
            args.extend(lengths);
        } else {
            // The VM wants an array of ints, so the lengths go on the stack, two to a word.
            let (b, word) = (&cg.builder, cg.context.i64_type());
            args.push(cg.int(lengths.len() as i32).into());
            args.resize(convention::INTEGER_REGISTERS, word.get_poison().into());
            for pair in lengths.chunks(2) {
                let [low, high] =
                    [pair[0], pair[pair.len() - 1]].map(|half| b.build_int_z_extend(half.into_int_value(), word, ""));
                args.push(b.build_or(low?, b.build_left_shift(high?, cg.long(32), "")?, "")?.into());
            }
        }
        let site = match lengths.len() {
            0 => SiteKind::Refill("lanner::new_instance"),
            1 => SiteKind::Refill("lanner::new_array"),
            _ => SiteKind::Stub("lanner::new_multi_array"),
        };
        self.call(cg, site, &args, Type::Ref, state)
    }

    pub(super) fn instance_of(
        &self,
        cg: &Codegen<'ctx, '_>,
        id: ClassId,
        object: BasicValueEnum<'ctx>,
    ) -> Lowered<'ctx> {
        let class = self.unit.symbols.class(id);
        match class.display_offset {
            _ if class.is_leaf => cg.helper("instance_of_leaf", &[object, narrow_class(cg, id)]),
            Some(at) => cg.helper("instance_of_primary", &[object, class_pointer(cg, id)?, cg.long(at.into()).into()]),
            None => cg.helper("instance_of_secondary", &[object, class_pointer(cg, id)?]),
        }
    }

    pub(super) fn unbox_vector(
        &self,
        cg: &Codegen<'ctx, '_>,
        boxed: VectorBox,
        ty: Type,
        object: BasicValueEnum<'ctx>,
    ) -> Lowered<'ctx> {
        let shape = ty.shape().ok_or_else(|| Error::Unsupported("a box of no vector".into()))?;
        let field = Access::plain(Place::Heap, Kind::Reference);
        let field = cg.address(self, field, &[object, cg.long(boxed.payload.into()).into()])?;
        let array = cg.helper_value("load", &[field.into()])?;
        let stored = Shape::of_elements(shape.element, shape.lanes);
        let lanes =
            cg.load_vector(self, Access::plain(Place::Element, stored.element), stored, &[array, cg.long(0).into()])?;
        if !shape.is_mask() {
            return Ok(Some(lanes.into()));
        }
        Ok(Some(cg.builder.build_int_compare(IntPredicate::NE, lanes, lanes.get_type().const_zero(), "")?.into()))
    }

    pub(super) fn reference_access(
        &self,
        cg: &Codegen<'ctx, '_>,
        op: Op,
        access: Access,
        args: &[BasicValueEnum<'ctx>],
    ) -> Lowered<'ctx> {
        let helper = access_helper(op, access, self.config);
        let address = cg.address(self, access, args)?.into();
        let call = cg.call_helper(&helper, &[&[address], &args[access.address_operands()..]].concat())?;
        if access.order == Order::Plain && access.barrier != Barrier::KeepAlive {
            let last: Option<InstructionValue> = cg.block().get_last_instruction();
            last.map_or(Ok(()), |inst| cg.set_alias_class(inst, access))?;
        }
        Ok(call.try_as_basic_value().basic())
    }
}
