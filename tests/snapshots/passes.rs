//! Runs each pass alone on the cases in its folder.

use lanner_frontend::intrinsics::Support;
use lanner_ir::Routine;
use lanner_metadata::Metadata;
use lanner_optimizer::{Context, PIPELINE, Pass, Switches};

use crate::case::Case;
use crate::declarations::Program;
use crate::{check_each, print_checked};

/// Each pass of the pipeline once, but for `stress`, which runs only on request.
pub fn tested_passes() -> Vec<Pass> {
    let mut passes = Vec::new();
    for pass in PIPELINE {
        if pass != Pass::Stress && !passes.contains(&pass) {
            passes.push(pass);
        }
    }
    passes
}

/// The same on every machine. A runtime with any routine also has the scan that `skip` needs.
fn support() -> Support {
    Support { lock_elision: true, routines: vec![Routine::HashInts], array_bases: [16; 4], ..Support::default() }
}

/// The IR after the passes, and then what the VM must watch for it to stay right.
fn run(case: &Case, passes: &[Pass], disabled: &[Pass]) -> String {
    let mut program = Program::of(case);
    let request = program.request.clone();
    let symbols = program.symbols.clone();
    let mut meta = Metadata::new(&mut program, request, symbols);
    let support = support();
    let switches = Switches { disabled: disabled.to_vec(), ..Switches::default() };
    let mut context = Context::new(&mut meta, &support, &switches, &|_| true);

    let mut function = case.parse();
    for pass in passes {
        pass.run(&mut function, &mut context);
    }
    let mut output = print_checked(&function, &meta);
    for assumption in meta.assumptions() {
        output += &format!("; assumes {assumption:?}\n");
    }
    output
}

fn renumbered(case: &Case) -> String {
    run(case, &[], &[])
}

/// Only the clean-up that follows every pass, which is all that a disabled `simplify` does.
fn tidied(case: &Case) -> String {
    run(case, &[Pass::Simplify], &[Pass::Simplify])
}

fn optimized(case: &Case, pass: Pass) -> String {
    // The inliner would otherwise simplify between its rounds, and its snapshots would change with `simplify`.
    // `vector-boxes` only brings boxes and their unboxings together, for `simplify` to remove.
    let disabled: &[Pass] = if matches!(pass, Pass::Simplify | Pass::VectorBoxes) { &[] } else { &[Pass::Simplify] };
    run(case, &vec![pass; case.runs()], disabled)
}

fn check(case: &Case) {
    let pass: Pass = case.folder.parse().unwrap();
    let input = renumbered(case);
    let tidy_input = tidied(case);
    assert!(input == tidy_input, "any pass would change this input, by tidying it to:\n{tidy_input}");
    assert_eq!(case.is_refusal(), case.has_obstacle(), "a refusal marks its obstacle, and no other case does");

    let output = optimized(case, pass);
    if case.is_refusal() {
        assert!(output == input, "{pass} must refuse this case, but made:\n{output}");
        let twin = case.without_obstacles();
        assert!(optimized(&twin, pass) != tidied(&twin), "{pass} refuses this case even without its obstacle");
    } else {
        assert!(output != input, "{pass} did nothing");
        case.assert_becomes(&output);
    }
}

#[test]
fn each_pass_alone() {
    check_each(tested_passes().iter().flat_map(|pass| Case::all_in(&pass.to_string())), check);
}

#[test]
fn each_pass_has_a_case_to_transform_and_one_to_refuse() {
    check_each(tested_passes(), |pass| {
        let cases = Case::all_in(&pass.to_string());
        assert!(cases.iter().any(|case| !case.is_refusal()), "snapshots/{pass} has no case that the pass transforms");
        assert!(cases.iter().any(Case::is_refusal), "snapshots/{pass} has no case that the pass refuses");
    });
}
