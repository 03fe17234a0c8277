//! The Vector API. Its Java fallback, which runs until a method is compiled, is the oracle.

mod common;

use std::ffi::OsStr;
use std::fs;
use std::time::Duration;

use common::*;

const FOLDER: &str = "tests/programs/vectors";
const SHAPES: [&str; 5] = ["64", "128", "256", "512", "Max"];
const GROUPS: [&str; 6] = ["Arithmetic", "Masks", "Shuffles", "Casts", "Arrays", "Segments"];
const WARNING: &str = "WARNING: Using incubator modules: jdk.incubator.vector\n";

fn program(class: &str) -> Program {
    Program::new(FOLDER, class).jvm(["--add-modules=jdk.incubator.vector"]).options(["--strict"])
}

fn operations(mode: &str, species: &[String]) -> Program {
    let commands = ["test*", "opaque*"].map(|method| format!("-XX:CompileCommand=dontinline,Operations::{method}"));
    let program = program("Compare").options(["--only=Operations.test*"]).args([mode]).args(species);
    program.jvm(["-Xbatch", "-XX:CompileThresholdScaling=0.1"]).jvm(commands).timeout(Duration::from_secs(600))
}

#[track_caller]
fn assert_agrees(program: &Program, species: &[String]) -> Stats {
    let (output, stats) = program.on_lanner();
    output.assert_success().assert_prints(&species.iter().map(|name| format!("{name} done\n")).collect::<String>());
    assert_eq!(output.stderr, WARNING);
    for group in GROUPS {
        assert_compiled(&stats, &format!("Operations.test{group}"));
    }
    stats
}

/// CI gives each type one shape. `LANNER_TEST_ALL=1` gives it all, also at AVX2 and with exits at random.
fn check_type(element: &str, shape_in_ci: &str) {
    let shapes = if is_thorough() { &SHAPES[..] } else { &[shape_in_ci] };
    let species: Vec<_> = shapes.iter().map(|shape| format!("{element}:{shape}")).collect();
    assert_agrees(&operations("unboxed", &species).options(["--stress=verify"]), &species);
    if is_thorough() {
        assert_agrees(&operations("unboxed", &species).jvm(["-XX:UseAVX=2"]), &species);
        assert_agrees(&operations("stressed", &species).options(["--stress=deopt"]), &species);
    }
}

macro_rules! types {
    ($($test:ident: $element:literal, $shape:literal;)*) => {$(
        #[test]
        fn $test() {
            check_type($element, $shape);
        }
    )*};
}

types! {
    bytes_agree_and_stay_unboxed: "byte", "512";
    shorts_agree_and_stay_unboxed: "short", "128";
    ints_agree_and_stay_unboxed: "int", "Max";
    longs_agree_and_stay_unboxed: "long", "64";
    floats_agree_and_stay_unboxed: "float", "Max";
    doubles_agree_and_stay_unboxed: "double", "256";
}

fn check_stressed(species: &str, jvm: impl IntoIterator<Item: AsRef<OsStr>>) {
    let species = [species.to_owned()];
    assert_agrees(&operations("stressed", &species).options(["--stress=deopt"]).jvm(jvm), &species);
}

#[test]
fn random_exits_keep_the_vectors_at_avx2() {
    check_stressed("float:256", ["-XX:UseAVX=2"]);
}

/// The barriers' slow paths have to keep the vector registers.
#[test]
fn random_exits_keep_the_vectors_under_zgc() {
    check_stressed("short:Max", Concurrent::Z.busy());
}

#[test]
fn the_interpreter_gets_the_vectors_at_a_guard_a_call_and_a_poll() {
    for place in ["guard", "call", "poll"] {
        let program = program("Leaving").options(["--only=Leaving.mix"]).args([place]);
        let commands = ["mix", "opaque*"].map(|method| format!("-XX:CompileCommand=dontinline,Leaving::{method}"));
        let expected = program.clone().jvm(["-XX:TieredStopAtLevel=1"]).on_plain_jvm();
        let (output, stats) = program.jvm(["-Xbatch"]).jvm(commands).on_lanner();
        output.assert_success().assert_prints(&expected.assert_success().stdout);
        let last = stats.of("Leaving.mix").filter(|it| it.outcome == Outcome::Compiled).last();
        assert!(last.is_some_and(|it| it.deoptimized), "{place}: {stats}");
    }
}

#[test]
fn cached_code_works_in_the_next_run() {
    let (cache, species) = (scratch(), ["double:128".to_owned()]);
    let program = operations("unboxed", &species).cached(&cache.path().join("cache"));
    assert_agrees(&program, &species);
    let stats = assert_agrees(&program, &species);
    assert!(stats.of("Operations.testArithmetic").all(|it| it.source == "cache"), "{stats}");
}

/// By way of a general register it takes three instructions.
#[test]
fn an_element_is_broadcast_straight_from_memory() {
    let recordings = scratch();
    let program = program("Scale").options(["--only=Scale.scale"]).jvm(["-Xbatch", "-XX:UseAVX=2"]);
    let (output, stats) = program.options([OsStr::new("--record"), recordings.path().as_os_str()]).on_lanner();
    output.assert_success().assert_prints("16.0\n");
    assert_compiled(&stats, "Scale.scale");
    let assembly = run(lanner().args(["replay", "--emit", "asm"]).arg(recordings.path())).stdout;
    assert!(assembly.lines().any(|line| line.contains("vbroadcastss") && line.contains("ptr [")), "{assembly}");
}

fn keyed(pin: u32) -> Program {
    let commands = ["dontinline,Keyed::mix", "exclude,Keyed::main"].map(|it| format!("-XX:CompileCommand={it}"));
    program("Keyed")
        .options(["--only=Keyed.mix"])
        .jvm(["-XX:CompileCommand=quiet", &format!("-Dpin={pin}")])
        .jvm(commands)
}

/// An entry that held the vector's lanes, or the math library's address, would miss.
#[test]
fn a_constant_vector_stays_out_of_the_cache() {
    let cache = scratch();
    for (pin, source) in [(739_154, "local"), (4821, "cache")] {
        let (output, stats) = keyed(pin).jvm(["-Xbatch"]).cached(&cache.path().join("cache")).on_lanner();
        output.assert_success().assert_prints("done\n");
        assert_compiled(&stats, "Keyed.mix");
        assert!(stats.of("Keyed.mix").all(|it| it.source == source), "{stats}");
    }
}

#[test]
fn vector_code_is_taken_over_above_c2() {
    let folder = scratch();
    let [stats, log] = ["stats.json", "log"].map(|it| folder.path().join(it));
    let program = keyed(4821).options(["--tier=above-c2", "--start-after=0", "--stress=takeover"]);
    let jvm = Running::start(&mut program.options([OsStr::new("--log-file"), log.as_os_str()]).lanner_command(&stats));
    wait_until("the takeover", || fs::read_to_string(&log).is_ok_and(|text| text.contains("took over Keyed.mix")));
    jvm.finish().assert_success().assert_prints("done\n");
    assert_compiled(&Stats::read(&stats), "Keyed.mix");
}

#[test]
fn without_the_vm_s_support_the_fallback_is_compiled() {
    let species = ["int:128".to_owned()];
    let options = ["-XX:+UnlockExperimentalVMOptions", "-XX:-EnableVectorSupport"];
    assert_agrees(&operations("stressed", &species).jvm(options), &species);
}
