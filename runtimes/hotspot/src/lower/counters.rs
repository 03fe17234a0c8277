//! The counts of instrumented code.

use inkwell::values::BasicValueEnum;
use lanner_llvm_backend::{Codegen, Lowered};
use lanner_profile::CountedSite;

use super::HotSpot;

impl<'ctx> HotSpot<'ctx, '_> {
    /// The operand is a successor's number, a reference, or a class as a header holds it.
    pub(super) fn count(
        &self,
        cg: &Codegen<'ctx, '_>,
        site: CountedSite,
        operand: BasicValueEnum<'ctx>,
    ) -> Lowered<'ctx> {
        let Some(first_word) = self.unit.counters.first_word(site) else { return Ok(None) };
        let helper = if operand.is_pointer_value() {
            "count_class_of"
        } else if site.counts_classes() {
            "count_class"
        } else {
            "count"
        };
        let stripe = cg.helper_value("counter_stripe", &[])?;
        cg.helper(helper, &[stripe, cg.long(first_word as i64).into(), operand])
    }
}
