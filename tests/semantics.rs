//! Programs shaped after other compilers' bugs must print what the interpreter prints, from a cold cache and a warm one.

mod common;

use common::*;

const FOLDER: &str = "tests/programs/semantics";
const AGAIN: &str = "-- again\n";
const TINY_VERIFIED: [&str; 5] =
    ["-Xmn2m", "-Xmx256m", "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyBeforeGC", "-XX:+VerifyAfterGC"];

/// Options of Lanner and of the JVM. CI gives each program every collector, the verified heap and every stress
/// switch, in three runs, and one concurrent collector in a fourth; `LANNER_TEST_ALL=1` tries each by itself under each
/// collector.
fn configurations(name: &str) -> Vec<(Vec<&'static str>, Vec<&'static str>)> {
    let kinds = [
        (vec!["--stress=verify"], vec![]),
        (vec!["--stress=invalidate"], TINY_VERIFIED.to_vec()),
        (vec!["--stress=deopt,profiles"], vec![]),
        (vec![], vec![]),
        (vec!["--stress=deopt"], vec![]),
        (vec!["--stress=profiles"], vec![]),
        (vec![], TINY_VERIFIED.to_vec()),
        (vec!["--stress=invalidate"], vec![]),
    ];
    let with = |(options, jvm): &(Vec<_>, Vec<_>), collector| (options.clone(), [&jvm[..], &[collector]].concat());
    if is_thorough() {
        let stresses = kinds.iter().filter(|(_, jvm)| jvm.is_empty()).map(|(options, _)| options);
        let concurrent =
            stresses.flat_map(|options| Concurrent::ALL.map(|collector| (options.clone(), collector.busy())));
        return kinds
            .iter()
            .flat_map(|kind| COLLECTORS.map(|collector| with(kind, collector)))
            .chain(concurrent)
            .collect();
    }
    let concurrent = (vec![], Concurrent::ALL[name.len() % 3].busy());
    kinds
        .iter()
        .zip(name.len()..)
        .take(3)
        .map(|(kind, turn)| with(kind, COLLECTORS[turn % 3]))
        .chain([concurrent])
        .collect()
}

fn rounds(name: &str, count: &str) -> Program {
    Program::new(FOLDER, "Rounds").args([name, count])
}

fn matches_the_interpreter(name: &str) {
    let expected = rounds(name, "2").jvm(["-Xint"]).on_plain_jvm();
    let (first_round, _) = expected.assert_success().stdout.split_once(AGAIN).unwrap();
    for (index, (options, jvm)) in configurations(name).into_iter().enumerate() {
        // Most of the time goes into the JDK's own methods, which CI compiles once.
        let only = if index == 0 || is_thorough() { "--only=*".into() } else { format!("--only={name}*") };
        let program = rounds(name, "1").options(["--strict", &only]).options(options).jvm(["-Xbatch"]).jvm(jvm);
        let cache = scratch();
        let program = program.cached(&cache.path().join("cache"));
        let (output, stats) = program.on_lanner();
        output.assert_success().assert_prints(first_round).assert_silent();
        if index == 0 || is_thorough() {
            let (output, warm) = program.on_lanner();
            output.assert_success().assert_prints(first_round).assert_silent();
            let has_own_hit = warm.methods.iter().any(|it| it.name.starts_with(name) && it.source == "cache");
            assert!(stats.cache == "cold" && warm.cache == "warm" && has_own_hit, "{warm}");
        }
        let own: Vec<_> = stats.methods.iter().filter(|it| it.name.starts_with(name)).collect();
        assert!(own.iter().any(|it| it.outcome == Outcome::Compiled), "no method of {name} was compiled");
        for method in own.iter().filter(|it| it.outcome != Outcome::Compiled) {
            let is_by_design = ["jsr and ret", "monitors are not balanced", "this time"];
            assert!(
                is_by_design.iter().any(|it| method.reasons[0].contains(it)),
                "{}: {:?}",
                method.name,
                method.reasons
            );
        }
    }

    assert_takeover_prints(name, &expected.stdout);
}

/// The first round gives C2 the methods, and the second runs in Lanner's code.
fn assert_takeover_prints(name: &str, expected: &str) {
    let folder = scratch();
    let path = folder.path().join("stats.json");
    let program = rounds(name, "2").options(["--strict", "--tier=above-c2", "--stress=takeover"]).jvm(["-Xbatch"]);
    let mut jvm = Running::start(&mut program.lanner_command(&path));
    jvm.wait_for(AGAIN);
    jvm.wait_for_takeover();
    jvm.finish().assert_success().assert_prints(expected).assert_silent();
    assert!(Stats::read(&path).compiled > 0);
}

macro_rules! programs {
    ($($test:ident: $name:literal,)*) => {
        $(#[test] fn $test() { matches_the_interpreter($name) })*

        #[test]
        fn every_program_is_listed() {
            for file in files_below(&repository().join(FOLDER)) {
                let name = file.file_stem().unwrap().to_str().unwrap();
                assert!(["Rounds", $($name),*].contains(&name), "{name} has no test");
            }
        }
    };
}

programs! {
    casts_and_shifts: "CastsAndShifts",
    class_init: "ClassInit",
    data_branches: "DataBranches",
    divisions: "Divisions",
    exhaustion: "Exhaustion",
    float_identities: "FloatIdentities",
    handles: "Handles",
    identities: "Identities",
    idle_loops: "IdleLoops",
    inflated_locks: "InflatedLocks",
    integer_division: "IntegerDivision",
    intrinsics: "Intrinsics",
    kept_registers: "KeptRegisters",
    late_subclass: "LateSubclass",
    loop_bounds: "LoopBounds",
    loop_nests: "LoopNests",
    nested_locks: "NestedLocks",
    odd_bytecode: "OddBytecode",
    jump_tables: "JumpTables",
    min_chains: "MinChains",
    rare_escape: "RareEscape",
    raw_memory: "RawMemory",
    reachability: "Reachability",
    recurrences: "Recurrences",
    reference_copies: "ReferenceCopies",
    searches: "Searches",
    spin_and_publish: "SpinAndPublish",
    swapped_references: "SwappedReferences",
    type_checks: "TypeChecks",
    unwinding: "Unwinding",
    vector_loops: "VectorLoops",
    virtual_objects: "VirtualObjects",
    virtual_threads: "VirtualThreads",
    wide_calls: "WideCalls",
    write_barriers: "WriteBarriers",
}
