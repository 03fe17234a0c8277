//! The front end, and the compiler as a whole, on the recordings of `tests/programs/samples`.

use lanner_driver::{Recording, Step};
use lanner_hotspot::{Stage, Unit};
use lanner_metadata::{Answer, Constant, Question};
use lanner_optimizer::Pass;

use crate::lowering::{self, Compiled};
use crate::passes::tested_passes;
use crate::{assert_snapshot, check_each, in_repository, print_checked};

/// The samples that have a snapshot in `snapshots/frontend`.
pub const FRONT_END: &[&str] = &["unreached", "choose", "handler", "locked", "link", "longLoop"];
/// Those in `snapshots/pipeline`. They change with any pass, so they are few.
pub const WHOLE_PIPELINE: &[&str] = &["grown", "handleCall", "offsetSum", "rarelyKept"];
const VECTORIZED: &[&str] = &["clear", "offsetSum", "fenced", "blend"];
/// Those that a test names.
const OTHERS: &[&str] = &[
    "inherited",
    "third",
    "joined",
    "byHandle",
    "roots",
    "fewCases",
    "inheritedByKin",
    "histogram",
    "strings",
    "phase",
    "phases",
];

/// For each pass, a sample that it changes in its place in the pipeline.
const WORK: &[(Pass, &str)] = &[
    (Pass::Simplify, "link"),
    (Pass::Inline, "dispatch"),
    (Pass::Unroll, "smooth"),
    (Pass::Escape, "rarelyKept"),
    (Pass::VectorBoxes, "laneSums"),
    (Pass::DropAnchors, "push"),
    (Pass::NestedLocks, "lockedWithin"),
    (Pass::CoarsenLocks, "lockedTwice"),
    (Pass::Hoist, "clear"),
    (Pass::ClosedForm, "cells"),
    (Pass::Skip, "find"),
    (Pass::SkipIdle, "indexOfLeast"),
    (Pass::IfConvert, "positions"),
    (Pass::MinChains, "distances"),
    (Pass::RangeChecks, "offsetSum"),
    (Pass::Divisions, "quotients"),
    (Pass::Recurrences, "polynomial"),
    (Pass::Polls, "clear"),
    (Pass::Jam, "addRows"),
    (Pass::BackEdgePolls, "last"),
    (Pass::MergeChecks, "neighbours"),
    (Pass::Fences, "fenced"),
    (Pass::Zeroing, "grown"),
    (Pass::Barriers, "push"),
    (Pass::ShareExits, "unreached"),
];

/// The samples in the lists above.
pub fn listed() -> Vec<&'static str> {
    let mut samples = [FRONT_END, WHOLE_PIPELINE, VECTORIZED, OTHERS].concat();
    samples.extend(WORK.iter().map(|&(_, sample)| sample));
    samples
}

pub fn load(sample: &str) -> Recording {
    Recording::load(&in_repository(&format!("snapshots/recordings/{sample}.lanner"))).unwrap()
}

pub fn version_1_fixture() -> Recording {
    Recording::load(&in_repository("tests/fixtures/recording-v1.lanner")).unwrap()
}

pub fn optimize(recording: &Recording) -> Unit {
    recording.optimize(|_, _, _| ()).unwrap()
}

fn compile(recording: &Recording, stage: Stage) -> Compiled {
    lowering::compile(&optimize(recording), &recording.target, stage)
}

struct Dump {
    step: Step,
    ir: String,
}

/// The IR after each step, starting with the front end's.
fn dumps(sample: &str) -> Vec<Dump> {
    let mut dumps = Vec::new();
    let observe = |step, function: &_, symbols: &_| dumps.push(Dump { step, ir: print_checked(function, symbols) });
    load(sample).optimize(observe).unwrap();
    dumps
}

#[test]
fn front_end() {
    check_each(FRONT_END, |sample| assert_snapshot("frontend", sample, &dumps(sample)[0].ir));
}

#[test]
fn whole_pipeline() {
    check_each(WHOLE_PIPELINE, |sample| assert_snapshot("pipeline", sample, &dumps(sample).last().unwrap().ir));
}

/// A pass's own cases would still pass if the earlier passes stopped giving it the shapes that it looks for.
#[test]
fn each_pass_finds_work_in_real_bytecode() {
    check_each(tested_passes(), |&pass| {
        let (_, sample) = WORK.iter().find(|(listed, _)| *listed == pass).expect("`WORK` has a sample for each pass");
        let dumps = dumps(sample);
        let first_run = dumps.iter().position(|dump| dump.step == Step::After(pass)).unwrap();
        assert_ne!(dumps[first_run - 1].ir, dumps[first_run].ir, "{pass} did nothing to {sample}");
    });
}

#[test]
fn counted_loops_are_vectorized() {
    for sample in VECTORIZED {
        let method = compile(&load(sample), Stage::Optimized).llvm_ir;
        assert!(method.contains(" x i32>"), "{sample} stayed scalar:\n{method}");
    }
}

#[test]
fn the_terms_of_a_floating_point_difference_are_vectorized_and_keep_their_order() {
    let method = compile(&load("roots"), Stage::Optimized).llvm_ir;
    assert!(method.contains("@llvm.sqrt.v") && method.contains("@llvm.vector.reduce.fadd"), "{method}");
    assert!(!method.contains("reassoc"), "{method}");
}

#[test]
fn a_small_loop_that_keeps_a_guard_is_unrolled_and_tests_its_counter_once() {
    let method = compile(&load("histogram"), Stage::Optimized).llvm_ir;
    assert!(method.contains("%xtraiter") && method.matches("store atomic i32").count() == 5, "{method}");
}

#[test]
fn a_scan_takes_64_bytes_at_a_time_unless_that_slows_the_processor() {
    let is_wide = |avx: i64, cpu: &str| {
        let mut recording = load("find");
        let mut config = serde_json::to_value(&recording.target.config).unwrap();
        config["avx"] = avx.into();
        recording.target.config = serde_json::from_value(config).unwrap();
        recording.target.machine.cpu = cpu.into();
        compile(&recording, Stage::Final).llvm_ir.contains("<16 x i32>")
    };
    assert!(is_wide(3, "icelake-server"));
    assert!(!is_wide(2, "icelake-server"));
    assert!(!is_wide(3, "cascadelake"));
}

#[test]
fn a_copy_into_an_array_of_a_narrower_class_tests_its_elements_without_the_library() {
    let assembly = assembly("strings");
    assert!(assembly.contains("_generic_arraycopy"), "{assembly}");
    // Only the loop for elements of exactly that class stores a reference by itself.
    let method = compile(&load("strings"), Stage::Final).llvm_ir;
    assert!(method.lines().any(|line| line.contains("store atomic i32") && line.contains(" release")), "{method}");
}

#[test]
fn a_callee_that_holds_time_in_c2_s_code_is_inlined_although_a_loop_dwarfs_its_call() {
    let calls = |recording: &Recording| {
        let unit = optimize(recording);
        print_checked(&unit.function, &unit.symbols).matches("call<").count()
    };
    let mut recording = load("phases");
    assert_eq!(calls(&recording), 1);

    let exchanges = &mut recording.transcript.exchanges;
    let hint = exchanges.iter_mut().find(|exchange| matches!(exchange.question, Question::IsHotInC2(_)));
    hint.unwrap().answer = Answer::Constant(Constant::Int(1));
    assert_eq!(calls(&recording), 0);
}

#[test]
fn a_concatenation_has_room_for_all_its_parts() {
    let ir = dumps("joined").pop().unwrap().ir;
    assert!(ir.lines().any(|line| line.contains(" = ref new_") && line.contains("> 48, ")), "{ir}");
}

#[test]
fn a_store_through_a_var_handle_reaches_the_field_s_load() {
    let ir = dumps("byHandle").pop().unwrap().ir;
    assert!(ir.contains("return 5") && !ir.contains(" heap>"), "{ir}");
}

#[test]
fn the_slow_path_of_an_allocation_spills_nothing() {
    let assembly = assembly("push");
    assert!(assembly.contains("lanner::new_instance") && !assembly.contains("qword ptr [rsp"), "{assembly}");
}

fn assembly(sample: &str) -> String {
    let recording = in_repository(&format!("snapshots/recordings/{sample}.lanner"));
    let mut replay = std::process::Command::new(env!("CARGO_BIN_EXE_lanner"));
    String::from_utf8(replay.args(["replay", "--emit", "asm"]).arg(recording).output().unwrap().stdout).unwrap()
}

#[test]
fn the_null_check_of_a_compressed_reference_is_its_access() {
    let assembly = assembly("third");
    assert_eq!(assembly.matches("on null goes to").count(), 3, "{assembly}");
}

#[test]
fn a_small_switch_makes_no_indirect_jump() {
    let assembly = assembly("fewCases");
    assert!(!assembly.is_empty() && !assembly.contains("  jmp r"), "{assembly}");
}

#[test]
fn a_transcript_always_gives_the_same_code() {
    for sample in ["dispatch", "handler", "longLoop"] {
        assert_eq!(compile(&load(sample), Stage::Final), compile(&load(sample), Stage::Final));
    }
}

#[test]
fn unanswered_questions_give_slower_code() {
    let mut recording = load("dispatch");
    recording.transcript.exchanges.truncate(1);
    let unit = optimize(&recording);
    assert!(unit.inlined.is_empty());
    assert!(print_checked(&unit.function, &unit.symbols).contains(" interface "));
}

#[test]
fn recordings_of_every_released_format_still_compile() {
    assert!(!compile(&version_1_fixture(), Stage::Final).machine_code.is_empty());
}
