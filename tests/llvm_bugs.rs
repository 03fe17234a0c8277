//! Programs that LLVM 22 would miscompile. `docs/llvm.md` lists the guards.

mod common;

use common::*;

const FOLDER: &str = "tests/programs/llvm";

#[test]
fn counters_of_several_widths_wrap() {
    Program::new(FOLDER, "NarrowCounters").assert_right_in_both_tiers(&[
        "twoMasks",
        "storeUnderMask",
        "remainder",
        "cast",
        "wrappingVariable",
    ]);
}

#[test]
fn a_word_is_not_forwarded_over_a_store_to_one_of_its_bytes() {
    Program::new(FOLDER, "PatchedWord").assert_right_in_both_tiers(&["chain"]);
}

#[test]
fn a_masked_load_stays_before_a_store() {
    Program::new(FOLDER, "MaskedSwap").assert_right_in_both_tiers(&["take", "takeEarly"]);
}

#[test]
fn a_loop_over_records_leaves_its_last_value() {
    Program::new(FOLDER, "LastOfFour").assert_right_in_both_tiers(&["copy", "copyToField"]);
}

#[test]
fn a_long_product_of_shorts_keeps_its_sign() {
    Program::new(FOLDER, "HighProduct").assert_right_in_both_tiers(&["scale"]);
}
