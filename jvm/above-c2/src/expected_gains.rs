//! Whether optimized IR is worth LLVM's time and a trial.

use lanner_driver::Decline;
use lanner_frontend::intrinsics::table::is_slow_unless_expanded;
use lanner_hotspot::Unit;
use lanner_ir::{Function, Op};
use lanner_llvm_backend::Pipeline;
use lanner_optimizer::notes::{Notes, Verdict};

const VECTOR_API: [&str; 2] = ["jdk.incubator.vector.", "jdk.internal.vm.vector."];

/// Returns the reasons, in words, why this code should be faster than C2's. It declines the method if there is none.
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
    if gains.is_empty() { Err(Decline::NoGain) } else { Ok(gains) }
}

fn check_intrinsics(unit: &Unit, notes: &Notes) -> Result<(), Decline> {
    for call in &notes.calls {
        let name = unit.symbols.method_name(call.callee);
        let is_vector_api = VECTOR_API.iter().any(|package| name.starts_with(package));
        // C2 does not know the target of a dispatched call either, so it gains nothing there.
        let is_as_in_c2 = matches!(call.verdict, Verdict::Intrinsic | Verdict::UnknownTarget | Verdict::ByProfile);
        if is_vector_api || (!is_as_in_c2 && is_slow_unless_expanded(&unit.symbols, call.callee)) {
            return Err(Decline::LacksIntrinsic(name));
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
