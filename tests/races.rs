//! Litmus tests of the memory model: what a program with a data race may still rely on.

mod common;

use common::*;

const FOLDER: &str = "tests/programs/races";

#[test]
fn no_race_breaks_a_bounds_check() {
    Program::new(FOLDER, "RacyIndex").assert_right_in_both_tiers(&["count"]);
}

#[test]
fn one_read_gives_one_value() {
    Program::new(FOLDER, "TwoValues").assert_right_in_both_tiers(&["copy"]);
}

#[test]
fn a_write_is_whole() {
    Program::new(FOLDER, "TornWrite").assert_right_in_both_tiers(&["flip"]);
}

#[test]
fn a_vector_loop_reads_each_element_once() {
    Program::new(FOLDER, "RacyElements").assert_right_in_both_tiers(&[
        "copyAndSum",
        "lookUp",
        "copyPairs",
        "copyTwice",
    ]);
}

#[test]
fn a_releasing_write_of_a_long_is_whole() {
    Program::new(FOLDER, "TornLong").assert_right_in_both_tiers(&["publish"]);
}
