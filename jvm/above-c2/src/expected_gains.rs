//! What optimized IR may gain over C2's code, and whether a missing intrinsic rules it out.

use lanner_driver::Decline;
use lanner_frontend::intrinsics::table::is_slow_unless_expanded;
use lanner_hotspot::Unit;
use lanner_ir::{Function, Op};
use lanner_llvm_backend::Pipeline;
use lanner_optimizer::notes::{Notes, Verdict};

/// A call that runs less often than this, for each entry of the root, is too cold for its intrinsic to matter.
const MIN_FREQUENCY: f32 = 0.01;

/// Returns the reasons, in words, why this code should be faster than C2's. Code with none may still be faster, so
/// only a missing intrinsic declines the method.
pub fn expected_gains(unit: &Unit, notes: &Notes, called_by_c2: &[String]) -> Result<Vec<String>, Decline> {
    check_intrinsics(unit, notes)?;
    let mut gains = Vec::new();
    if has_hot_loop(&unit.function) {
        gains.push("it has a hot loop".into());
    }
    let inlined_names = unit.inlined.iter().map(|&method| unit.symbols.method_name(method));
    let newly_inlined = inlined_names.filter(|name| called_by_c2.contains(name)).count();
    if newly_inlined > 0 {
        gains.push(format!("it inlines {newly_inlined} of the hot methods that C2 calls"));
    }
    if !notes.removed_allocations.is_empty() {
        gains.push(format!("{} of its allocations go", notes.removed_allocations.len()));
    }
    Ok(gains)
}

fn check_intrinsics(unit: &Unit, notes: &Notes) -> Result<(), Decline> {
    for call in &notes.calls {
        // C2 does not know the target of a dispatched call either, so it gains nothing there.
        let is_as_in_c2 = matches!(call.verdict, Verdict::Intrinsic | Verdict::UnknownTarget | Verdict::ByProfile);
        let is_slow = !is_as_in_c2 && is_slow_unless_expanded(&unit.symbols, call.callee);
        if is_slow && call.frequency >= MIN_FREQUENCY {
            return Err(Decline::LacksIntrinsic(unit.symbols.method_name(call.callee)));
        }
    }
    Ok(())
}

fn has_hot_loop(function: &Function) -> bool {
    if Pipeline::for_function(function) == Pipeline::Loops {
        return true;
    }
    let cfg = function.cfg();
    let mut instructions = cfg.order.iter().flat_map(|&block| &function[block].insts);
    instructions.any(|&value| matches!(function[value].op, Op::Scan(..)))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use lanner_driver::{Recording, Trace};

    use super::*;

    /// A root with no loop or allocation. It calls three methods, each for a third of its entries.
    fn dispatch() -> (Unit, Notes) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../snapshots/recordings/dispatch.lanner");
        let recording = Recording::load(&path).unwrap();
        (recording.optimize(|_, _, _| ()).unwrap(), Trace::new(&recording, true).notes)
    }

    /// Makes one callee an intrinsic of this class that Lanner lacks, and its call this much rarer.
    fn is_declined(class: &str, times_rarer: f32) -> bool {
        let (mut unit, mut notes) = dispatch();
        let call = notes.calls.iter_mut().find(|call| call.verdict == Verdict::Inlined).unwrap();
        assert!((0.3..0.4).contains(&call.frequency), "{call:?}");
        call.frequency /= times_rarer;
        let callee = &mut unit.symbols.methods[call.callee.0 as usize];
        callee.is_intrinsic = true;
        unit.symbols.classes[callee.holder.0 as usize].name = class.into();
        matches!(expected_gains(&unit, &notes, &[]), Err(Decline::LacksIntrinsic(_)))
    }

    #[test]
    fn code_with_no_listed_gain_is_not_declined() {
        let (unit, notes) = dispatch();
        assert_eq!(expected_gains(&unit, &notes, &[]), Ok(Vec::new()));
    }

    #[test]
    fn a_missing_intrinsic_declines_only_on_a_warm_path() {
        assert!(is_declined("sun.security.Cipher", 1.0));
        assert!(!is_declined("sun.security.Cipher", 100.0));
    }
}
