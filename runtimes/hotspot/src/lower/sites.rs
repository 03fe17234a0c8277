//! The calls that become statepoints.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::{BasicMetadataTypeEnum, BasicType};
use inkwell::values::BasicValueEnum;
use lanner_ir::{Type, Value, scopes};
use lanner_llvm_backend::{Codegen, Lowered, Result, SiteCall};

use super::HotSpot;
use crate::debug_info::StateShape;
use crate::site::{Kept, Site, SiteKind};
use crate::x86_64::{convention, patch_size};

/// `memory(read, inaccessiblemem: readwrite)`: two bits for each kind of memory, of which inaccessible is second.
const READS_ONLY: u64 = 0b01_01_01_01_11_01;

impl<'ctx> HotSpot<'ctx, '_> {
    /// With Java's calling convention, which the stubs share unless they keep the registers.
    pub(super) fn call(
        &mut self,
        cg: &mut Codegen<'ctx, '_>,
        kind: SiteKind,
        args: &[BasicValueEnum<'ctx>],
        result: Type,
        state: Option<Value>,
    ) -> Lowered<'ctx> {
        if kind.kept_registers() == Kept::General {
            return self.site(cg, kind, args, result, state);
        }
        let args = convention::outgoing(cg, self.config, args, None)?;
        self.site(cg, kind, &args, result, state)
    }

    pub(super) fn leave_with(
        &mut self,
        cg: &mut Codegen<'ctx, '_>,
        kind: SiteKind,
        value: Option<BasicValueEnum<'ctx>>,
    ) -> Result<()> {
        let args = convention::outgoing(cg, self.config, &[], value)?;
        self.site(cg, kind, &args, Type::Void, None)?;
        cg.builder.build_return(None)?;
        Ok(())
    }

    /// Goes through the site, out of line, if a fast path did not do the job.
    pub(super) fn slow_unless(
        &mut self,
        cg: &mut Codegen<'ctx, '_>,
        is_done: BasicValueEnum<'ctx>,
        kind: SiteKind,
        args: &[BasicValueEnum<'ctx>],
        state: Option<Value>,
    ) -> Lowered<'ctx> {
        let (slow, rest) = (cg.add_block("slow"), cg.context.insert_basic_block_after(cg.block(), ""));
        cg.likely(is_done.into_int_value(), rest, slow)?;
        cg.builder.position_at_end(slow);
        self.call(cg, kind, args, Type::Void, state)?;
        cg.builder.build_unconditional_branch(rest)?;
        cg.builder.position_at_end(rest);
        Ok(None)
    }

    /// Whether a scope that the function checks may be closed at the site, with the frame not deoptimized. The site
    /// then counts as a write, so that LLVM moves neither a check nor an access past it.
    fn may_miss_close(&self, kind: SiteKind, state: Option<Value>) -> bool {
        let is_inside_access = |state| scopes::is_inside_access(&self.unit.function, &self.unit.symbols, state);
        self.checks_scopes && (!matches!(kind, SiteKind::Poll) || state.is_some_and(is_inside_access))
    }

    fn site(
        &mut self,
        cg: &mut Codegen<'ctx, '_>,
        kind: SiteKind,
        args: &[BasicValueEnum<'ctx>],
        result: Type,
        state: Option<Value>,
    ) -> Lowered<'ctx> {
        let shape = state.map(|state| StateShape::new(cg.f, state)).unwrap_or_default();
        let mut operands = shape.operands.iter().map(|&operand| in_state(cg, operand)).collect::<Result<Vec<_>>>()?;
        operands.extend(self.lock_record.filter(|_| shape.holds_monitor()).map(BasicValueEnum::from));

        // A declaration each, since LLVM misreads effects that are put on a call with a state.
        let id = self.sites.all.len().to_string();
        let types: Vec<BasicMetadataTypeEnum> = args.iter().map(|arg| arg.get_type().into()).collect();
        let ty = if result == Type::Void {
            cg.context.void_type().fn_type(&types, false)
        } else {
            cg.ty(result).fn_type(&types, false)
        };
        let callee = cg.module.add_function(&format!("{}.{id}", name(kind)), ty, None);
        let is_slow_path = kind.kept_registers() == Kept::General;
        callee.set_call_conventions(if is_slow_path { convention::SLOW_PATH } else { convention::OUTGOING });
        let attribute = |name, value| cg.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value);
        let is_allocation = matches!(kind, SiteKind::Stub(_) | SiteKind::Refill(_)) && result == Type::Ref;
        if (is_allocation || matches!(kind, SiteKind::Poll)) && !self.may_miss_close(kind, state) {
            callee.add_attribute(AttributeLoc::Function, attribute("memory", READS_ONLY));
        }
        if is_allocation {
            // The stub deoptimizes its caller rather than return null.
            callee.add_attribute(AttributeLoc::Return, attribute("nonnull", 0));
        }

        let size = patch_size(kind, &self.sites, self.config).to_string();
        let mut attributes = vec![("statepoint-id", &*id), ("statepoint-num-patch-bytes", &*size)];
        if kind.kept_registers() == Kept::All {
            attributes.push(("deopt-lowering", "live-in"));
        }
        self.sites.all.push(Site { kind, state: shape });
        Ok(cg.site(SiteCall { callee, args, state: &operands, attributes: &attributes }))
    }
}

fn in_state<'ctx>(cg: &Codegen<'ctx, '_>, operand: Value) -> Result<BasicValueEnum<'ctx>> {
    let value = cg.value(operand)?;
    let Type::Vector(shape) = cg.f[operand].ty else { return Ok(value) };
    Ok(cg.vector_in_state(shape, value.into_vector_value())?.into())
}

fn name(kind: SiteKind) -> &'static str {
    match kind {
        SiteKind::Call { .. } => "java",
        SiteKind::Stub(_) | SiteKind::Refill(_) => "stub",
        SiteKind::Poll => "poll",
        SiteKind::Trap(..) => "trap",
        SiteKind::Return => "return",
        SiteKind::Throw => "throw",
    }
}
