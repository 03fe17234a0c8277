//! What HotSpot expects of compiled code: about referents, reachability fences, shared arenas, polls and final fields.

mod common;

use std::fs;
use std::path::Path;
use std::time::Duration;

use common::*;
use serde_json::Value;

const FOLDER: &str = "tests/programs/contract";
/// Enough for HotSpot to ask for a method that has no loop.
const ROUNDS: &str = "-Drounds=20000";
/// A loop that never polls hangs the JVM.
const PATIENCE: Duration = Duration::from_secs(60);

/// One method of a program, whose name is also the argument that makes the program run it.
struct Case {
    class: &'static str,
    method: &'static str,
    result: &'static str,
}

impl Case {
    fn name(&self) -> String {
        format!("{}.{}", self.class, self.method)
    }

    fn program(&self) -> Program {
        let method = format!("dontinline,{}::{}", self.class, self.method);
        let commands = ["quiet", &method, "dontinline,Refers::pause", "dontinline,java.lang.ref.Reference::get"];
        let program = Program::new(FOLDER, self.class).args([self.method]).timeout(PATIENCE);
        let program = program.options(["--strict", "--stress=verify", "--only", &self.name()]);
        program.jvm(["-Xmx256m", "-XX:+UseG1GC"]).jvm(commands.map(|it| format!("-XX:CompileCommand={it}")))
    }

    #[track_caller]
    fn assert_result(&self, output: &Output) {
        output.assert_success().assert_prints(&format!("{}: {}\n", self.method, self.result));
    }

    fn check_in_place_of_c2(&self) {
        self.assert_result(&self.program().jvm(["-Xint"]).on_plain_jvm());
        let (output, stats) = self.program().jvm(["-Xbatch", ROUNDS]).on_lanner();
        self.assert_result(&output);
        assert_compiled(&stats, &self.name());
        // A second compilation would mean that the code left for the interpreter while it was warming up.
        let entries = stats.of(&self.name()).filter(|it| it.osr_bci.is_none()).count();
        assert_eq!((entries, stats.declined), (1, 0), "{stats}");
    }

    /// The program warms up until its input ends, so C2's code is gone before it provokes the fault.
    fn check_above_c2(&self) {
        let folder = scratch();
        let stats = folder.path().join("stats.json");
        let program = self.program().options(["--tier=above-c2", "--start-after=0", "--stress=takeover"]);
        let jvm = Running::start(&mut program.lanner_command(&stats));
        wait_until("Lanner's code is installed", || has_live_entry(&stats));
        self.assert_result(&jvm.finish_within(PATIENCE));
        assert_compiled(&Stats::read(&stats), &self.name());
    }
}

/// Whether calls reach Lanner's code, by a file that is rewritten meanwhile.
fn has_live_entry(stats: &Path) -> bool {
    let Ok(text) = fs::read_to_string(stats) else { return false };
    let stats: Value = serde_json::from_str(&text).unwrap();
    let is_taken_over = stats["takeovers"].as_array().unwrap().iter().any(|it| it["state"] == "unverified");
    let is_entry = |it: &Value| it["outcome"] == "compiled" && it["osr_bci"].is_null() && it["deoptimized"] == false;
    is_taken_over && stats["methods"].as_array().unwrap().iter().any(is_entry)
}

macro_rules! in_both_tiers {
    ($($test:ident: $class:literal, $method:literal, $result:expr;)*) => {$(
        mod $test {
            use super::*;

            const CASE: Case = Case { class: $class, method: $method, result: $result };

            #[test]
            fn in_place_of_c2() {
                CASE.check_in_place_of_c2();
            }

            #[test]
            fn above_c2() {
                CASE.check_above_c2();
            }
        }
    )*};
}

const CLEARED: &str = "set before true, cleared after true";
const KEPT_ALIVE: &str = "read freed memory false";
const CLOSED: &str = "java.lang.IllegalStateException";

in_both_tiers! {
    a_weak_referent_is_dead_after_refers_to: "Refers", "weak", CLEARED;
    a_phantom_referent_is_dead_after_refers_to: "Refers", "phantom", CLEARED;
    a_referent_is_dead_after_a_comparison_with_an_object: "Refers", "other", CLEARED;

    a_fence_holds_in_a_loop_that_polls: "Fence", "polled", KEPT_ALIVE;
    a_fence_holds_in_an_inner_loop: "Fence", "nested", KEPT_ALIVE;
    a_fence_holds_what_a_virtual_object_holds: "Fence", "wrapped", KEPT_ALIVE;
    a_direct_buffer_s_fence_holds: "Fence", "buffered", KEPT_ALIVE;

    a_liveness_check_stays_in_a_loop_that_allocates: "ArenaAlloc", "looped", CLOSED;
    a_liveness_check_is_repeated_after_an_allocation: "ArenaAlloc", "straight", CLOSED;

    a_direct_call_of_an_intrinsic_is_no_poll: "NoPoll", "direct", "collected";
    a_megamorphic_call_is_no_poll: "NoPoll", "virtual", "collected";

    a_rewritten_static_final_is_not_folded: "OldFinal", "plain", "2";
    a_final_that_is_rewritten_through_a_subclass_is_not_folded: "OldFinal", "inherited", "2";
    a_rewritten_final_of_a_hidden_class_is_not_folded: "OldFinal", "hidden", "2";
}

/// Inside a class initializer, HotSpot does not wait for a compilation even under `-Xbatch`. So the test does.
#[test]
fn a_static_final_is_not_folded_while_its_class_is_being_initialized() {
    let (case, folder) = (Case { class: "OldFinal", method: "initializing", result: "2" }, scratch());
    let stats = folder.path().join("stats.json");
    let jvm = Running::start(&mut case.program().lanner_command(&stats));
    wait_until("the reader is compiled", || {
        let status = run(lanner().args(["status", &jvm.pid().to_string()]));
        status.status.success() && !status.stdout.contains("\n0 compiled")
    });
    case.assert_result(&jvm.finish_within(PATIENCE));
    assert_compiled(&Stats::read(&stats), &case.name());
}

#[test]
fn an_old_class_s_final_is_folded_and_cached_only_while_nothing_rewrites_it() {
    let (case, cache, recordings) = (Case { class: "OldFinal", method: "plain", result: "2" }, scratch(), scratch());
    let program = case.program().jvm(["-Xbatch", ROUNDS]);
    let constant = program.clone().jvm(["-Dconstant=true"]);
    constant.clone().options([Path::new("--record"), recordings.path()]).on_lanner().0.assert_success();
    let ir = last_replay(recordings.path(), "OldFinal.plain", "ir");
    assert!(ir.contains("return 1\n"), "{ir}");

    for hits in [0, 1] {
        let (output, stats) = constant.clone().cached(cache.path()).on_lanner();
        output.assert_success().assert_prints("plain: 1\n");
        assert_eq!(stats.cache_hits, hits, "{stats}");
    }
    let (output, stats) = program.cached(cache.path()).on_lanner();
    case.assert_result(&output);
    assert_compiled(&stats, "OldFinal.plain");
}

#[test]
fn loops_over_native_memory_are_still_vectorized() {
    let recordings = scratch();
    let program = Program::new(FOLDER, "Sums").jvm(["-Xbatch", ROUNDS]);
    let program = program.options(["--strict", "--stress=verify", "--only=Sums.segment,Sums.buffer", "--record"]);
    program.options([recordings.path()]).on_lanner().0.assert_success().assert_prints("16843009 256\n");
    for method in ["Sums.segment", "Sums.buffer"] {
        let llvm = last_replay(recordings.path(), method, "llvm");
        assert!(llvm.contains("llvm.vector.reduce.add"), "{method} stayed scalar:\n{llvm}");
    }
}

/// What `lanner replay` emits for the method's last compilation.
fn last_replay(recordings: &Path, method: &str, emit: &str) -> String {
    let number = |name: &String| name.split('-').next().unwrap().parse::<u32>().unwrap();
    let names = files_below(recordings).into_iter().map(|it| it.display().to_string());
    let last = names.filter(|name| name.contains(method)).max_by_key(number).expect("it was compiled");
    run(lanner().args(["replay", "--emit", emit]).arg(recordings.join(last))).assert_success().stdout.clone()
}
