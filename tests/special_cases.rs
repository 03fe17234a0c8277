//! What the JDK and the VM expect of compiled code beyond its results. The interpreter is the oracle.

mod common;

use common::*;

/// A program, and the methods that Lanner is to compile in it.
#[derive(Clone)]
struct Case {
    program: Program,
    roots: Vec<String>,
}

impl Case {
    /// No root is inlined, or C1's copy in a caller would run in its place. Nor is a method named `opaque…`.
    fn new(class: &str, methods: &[&str]) -> Self {
        let program = Program::new("tests/programs/special", class).options(["--strict"]);
        let program = program.jvm(["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*.opaque*"]);
        let case = Case { program, roots: Vec::new() };
        methods.iter().fold(case, |case, method| case.root(&format!("{class}.{method}")))
    }

    fn root(self, method: &str) -> Self {
        self.jvm([format!("-XX:CompileCommand=dontinline,{method}")]).inlinable_root(method)
    }

    fn inlinable_root(mut self, method: &str) -> Self {
        self.roots.push(method.into());
        Case { program: self.program.options(["--only", method]), ..self }
    }

    fn jvm(self, options: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Self {
        Case { program: self.program.jvm(options), ..self }
    }

    fn args(self, arguments: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) -> Self {
        Case { program: self.program.args(arguments), ..self }
    }

    /// The interpreter's output, which must hold `expected` to show that the program reached its case.
    #[track_caller]
    fn oracle(&self, expected: &str) -> String {
        let output = self.program.clone().jvm(["-Xint"]).on_plain_jvm();
        assert!(output.assert_success().assert_silent().stdout.contains(expected), "no {expected:?} from {output}");
        output.stdout
    }

    #[track_caller]
    fn assert_prints(&self, stdout: &str) -> Stats {
        let (output, stats) = self.program.on_lanner();
        output.assert_success().assert_silent().assert_prints(stdout);
        for root in &self.roots {
            assert_compiled(&stats, root);
        }
        stats
    }

    #[track_caller]
    fn check(&self, expected: &str) -> Stats {
        self.assert_prints(&self.oracle(expected))
    }

    #[track_caller]
    fn check_each_collector(&self, expected: &str) -> Vec<Stats> {
        let stdout = self.oracle(expected);
        let options =
            COLLECTORS.map(|collector| vec![collector]).into_iter().chain(Concurrent::ALL.map(Concurrent::busy));
        options.map(|options| self.clone().jvm(options).assert_prints(&stdout)).collect()
    }
}

fn inlines(stats: &Stats, root: &str, callee: &str) -> bool {
    stats.of(root).flat_map(|it| &it.inlined).any(|it| it.split('(').next() == Some(callee))
}

#[track_caller]
fn assert_inlines(stats: &Stats, root: &str, callee: &str) {
    assert!(inlines(stats, root, callee), "{root} does not inline {callee}: {:#?}", Vec::from_iter(stats.of(root)));
}

/// Otherwise the interpreter may have run the case.
#[track_caller]
fn assert_stays_compiled(stats: &Stats, root: &str) {
    assert!(stats.of(root).any(|it| it.outcome == Outcome::Compiled && !it.deoptimized), "{root} was deoptimized");
}

#[test]
fn caller_sensitive_methods_and_stack_walkers_see_inlined_frames() {
    let stats = Case::new("Callers", &["lookup", "reflect", "callerClass", "walk"]).check("IllegalAccessException");
    for (root, callee) in
        [("lookup", "lookup"), ("reflect", "invoke"), ("callerClass", "callerClass"), ("walk", "walk")]
    {
        assert_inlines(&stats, &format!("Callers.{root}"), &format!("Insider.{callee}"));
    }
}

#[test]
fn the_deepest_loop_that_is_inlined_still_inlines_its_accessors() {
    let stats = Case::new("DeepLoop", &["root"]).check("hash: ");
    assert_inlines(&stats, "DeepLoop.root", "DeepLoop.hash");
    assert_inlines(&stats, "DeepLoop.root", "java.lang.String.checkIndex");
}

#[test]
fn critical_sections_finish_on_the_reserved_stack() {
    let case = Case::new("ReservedStack", &["criticalAlone", "criticalInlined", "lock", "opaqueDig"]);
    let stats = case.jvm(["-Xss256k", "-XX:-RestrictReservedStack", "-XX:-PrintWarnings"]).check("Delayed");
    assert_inlines(&stats, "ReservedStack.criticalInlined", "ReservedStack.critical");
    assert_inlines(&stats, "ReservedStack.lock", "java.util.concurrent.locks.ReentrantLock$Sync.lock");
}

#[test]
fn finalizers_are_registered_once() {
    let case = Case::new("Finalizers", &["unused", "cloned"]).root("Finalizers$Parent.<init>");
    let stats = case.check("never escapes: 10000 x finalized 1");
    assert_inlines(&stats, "Finalizers.unused", "java.lang.Object.<init>");
}

#[test]
fn references_are_cleared_neither_early_nor_never() {
    let case = Case::new("References", &["get", "refersTo", "fenced", "awaitClearing"]).jvm(["-Xmx64m"]);
    case.check_each_collector("enqueued true");
    // With these, `System.gc` promotes everything and marks while the program runs.
    case.jvm(["-XX:+UseG1GC", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"]).check("held: 0");
}

#[test]
fn jni_calls_go_both_ways() {
    let folder = scratch();
    let library = folder.path().join("libnatives.so");
    let mut cc = command("cc");
    cc.args(["-shared", "-fPIC", "-O2", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&library);
    cc.arg("-I").arg(jdk().join("include")).arg("-I").arg(jdk().join("include/linux"));
    run(cc.arg(repository().join("tests/programs/special/natives.c"))).assert_success();

    let case = Case::new("Natives", &["arguments", "writes", "roundTrip", "called", "ofTheJdk"]);
    case.jvm(["--enable-native-access=ALL-UNNAMED"]).args([library]).check("through C, locked true");
}

#[test]
fn foreign_calls_go_both_ways() {
    let case = Case::new("Foreign", &["scale", "lengthOnHeap", "sort", "compare"]);
    case.jvm(["--enable-native-access=ALL-UNNAMED"]).check("upcall: 2500 x [1, 2, 3]");
}

#[test]
fn closing_a_shared_arena_stops_a_loop() {
    let stats = Case::new("ClosedArena", &["sum", "fill"]).check("write: java.lang.IllegalStateException");
    assert_inlines(&stats, "ClosedArena.sum", "jdk.internal.misc.ScopedMemoryAccess.getIntUnalignedInternal");
    assert_inlines(&stats, "ClosedArena.fill", "jdk.internal.misc.ScopedMemoryAccess.putIntUnalignedInternal");
}

mod a_truncated_file_throws {
    use super::*;

    #[track_caller]
    fn check(methods: &[&str]) {
        let folder = scratch();
        let stats = Case::new("TruncatedFile", methods).args([folder.path()]).args(methods).check("InternalError");
        for method in methods {
            let root = format!("TruncatedFile.{method}");
            let accesses = stats.of(&root).flat_map(|it| &it.inlined).any(|it| it.contains("ScopedMemoryAccess"));
            assert!(accesses, "{root} leaves the access to a callee");
        }
    }

    #[test]
    fn in_reads_of_each_width() {
        check(&["readByte", "readShort", "readInt", "readLong", "readFloats", "readSwapped", "readFolded"]);
    }

    #[test]
    fn in_writes_and_atomics() {
        check(&["write", "atomic"]);
    }

    #[test]
    fn in_loops_and_copies() {
        check(&["readLoop", "writeLoop", "bulk"]);
    }
}

#[test]
fn virtual_threads_keep_their_identity_and_monitors() {
    let case = Case::new("CurrentThread", &["identity", "locals", "rebinds", "contends", "takesTurns"]);
    // The JDK's methods that change the current thread in mid-frame.
    let case = case.inlinable_root("java.lang.VirtualThread.mount").inlinable_root("java.lang.VirtualThread.unmount");
    let case = case.inlinable_root("jdk.internal.vm.Continuation.yield0");
    let case = case.inlinable_root("java.lang.VirtualThread.runContinuation");
    case.jvm(["-Djdk.virtualThreadScheduler.parallelism=3"]).check("20000 right, count 20000, turn 20000");
}

#[test]
fn stack_traces_and_thread_dumps_show_the_interpreter_s_frames() {
    let stats = Case::new("Traces", &["throwing", "parking", "blocking", "spinning"]).check("waiting to lock");
    for (root, callee) in [("throwing", "divide"), ("parking", "middle"), ("blocking", "enter"), ("spinning", "spin")] {
        assert_inlines(&stats, &format!("Traces.{root}"), &format!("Traces.{callee}"));
    }
    for root in ["Traces.parking", "Traces.blocking", "Traces.spinning"] {
        assert_stays_compiled(&stats, root);
    }
}

#[test]
fn hot_exceptions_keep_their_messages_on_request() {
    let methods = ["field", "call", "element", "lock", "raise", "store", "sizes", "copy", "character"];
    let case = Case::new("Messages", &methods);
    let (output, _) = case.program.on_lanner();
    let is_shared = |line: &str| line.starts_with("field: ") && line.ends_with(" x java.lang.NullPointerException");
    assert!(output.assert_success().stdout.lines().any(is_shared), "no hot exception was shared: {output}");

    let stats = case.jvm(["-XX:-OmitStackTraceInFastThrow"]).check("because \"chain.next\" is null");
    assert_inlines(&stats, "Messages.field", "Messages.inlinedField");
}

#[test]
fn a_loader_of_compiled_and_inlined_classes_is_collected() {
    let plugin = "Unloading$Plugin.applyAsInt";
    for stats in Case::new("Unloading", &["host"]).inlinable_root(plugin).check_each_collector("collected: true") {
        assert_inlines(&stats, "Unloading.host", plugin);
    }
}

#[test]
fn loops_are_entered_with_monitors_held() {
    let case = Case::new("LockedLoops", &["nested", "relocking", "inflated", "throwing"]);
    let stdout = case.oracle("true true true, then false false false");
    // Compact headers keep monitors in a table.
    for headers in ["-XX:-UseCompactObjectHeaders", "-XX:+UseCompactObjectHeaders"] {
        let stats = case.clone().jvm([headers]).assert_prints(&stdout);
        for root in &case.roots {
            assert!(
                stats.of(root).any(|it| it.outcome == Outcome::Compiled && it.osr_bci.is_some()),
                "{root}: {stats}"
            );
        }
    }
}

mod compile_commands {
    use super::*;

    /// The callees that are inlined under these options.
    fn inlined(options: &[&str]) -> Vec<&'static str> {
        let stats = Case::new("Directed", &["root"]).jvm(options).check("\n");
        let callees = ["plain", "kept", "banned", "rare"].into_iter();
        callees.filter(|callee| inlines(&stats, "Directed.root", &format!("Directed.{callee}"))).collect()
    }

    #[test]
    fn decide_what_is_inlined() {
        assert_eq!(inlined(&[]), ["plain", "kept", "banned"]);
        let commands = [
            "-XX:CompileCommand=dontinline,Directed.kept",
            "-XX:CompileCommand=exclude,Directed.banned",
            "-XX:CompileCommand=inline,Directed.rare",
        ];
        assert_eq!(inlined(&commands), ["plain", "rare"]);
    }

    /// JMH relies on this to keep a benchmark's results alive.
    #[test]
    fn a_blackhole_is_not_an_empty_method() {
        let case = Case::new("Directed", &["root"]);
        assert_inlines(&case.check("\n"), "Directed.root", "Directed.consume");
        let case = case.jvm(["-XX:+UnlockExperimentalVMOptions", "-XX:CompileCommand=blackhole,Directed.consume"]);
        assert!(!inlines(&case.check("\n"), "Directed.root", "Directed.consume"));
    }

    #[test]
    fn an_excluded_method_is_not_compiled() {
        let case = Case::new("Directed", &["kept"]).jvm(["-XX:CompileCommand=exclude,Directed.root"]);
        assert_eq!(case.check("\n").of("Directed.root").count(), 0);
    }
}
