//! The JVMs that people run. Each computes what the interpreter does, on Lanner's code, or Lanner steps aside.

mod common;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::*;

const SOURCES: &str = "tests/programs/configurations";
const STEPS: [&str; 9] = ["allocate", "store", "copy", "lock", "classify", "fail", "calculate", "recurse", "yielding"];

/// Frequent collections, each of which checks the heap that compiled code left.
const CHECKED_HEAP: [&str; 3] = ["-Xmn4m", "-XX:+VerifyBeforeGC", "-XX:+VerifyAfterGC"];

static WORKOUT_OUTPUT: LazyLock<String> = LazyLock::new(|| interpreted(&program("Workout")));

fn program(class: &str) -> Program {
    let program = Program::new(SOURCES, class).options(["--strict"]);
    // Otherwise a method takes more calls to be compiled while others wait in the queue.
    let program =
        program.jvm(["Tier3DelayOn", "Tier3LoadFeedback", "Tier4LoadFeedback"].map(|it| format!("-XX:{it}=100000")));
    program.jvm(["-XX:+UnlockDiagnosticVMOptions", "-XX:CompileCommand=quiet"])
}

fn interpreted(program: &Program) -> String {
    program.clone().jvm(["-Xint"]).on_plain_jvm().assert_success().stdout.clone()
}

/// The steps are not inlined, or C1's copies in their callers would run in their place.
fn with_steps(program: Program) -> Program {
    let commands = STEPS.map(|step| format!("-XX:CompileCommand=dontinline,Workout.{step}"));
    program.options(["--only", "Workout,CacheFiller"]).jvm(commands)
}

fn workout(options: impl IntoIterator<Item: AsRef<OsStr>>) -> Program {
    with_steps(program("Workout")).jvm(["-Xbatch"]).jvm(options)
}

#[track_caller]
fn assert_steps_compiled(stats: &Stats) {
    for step in STEPS {
        assert_compiled(stats, &format!("Workout.{step}"));
    }
}

#[track_caller]
fn assert_works(workout: &Program) -> Stats {
    let (output, stats) = workout.on_lanner();
    output.assert_success().assert_silent().assert_prints(&WORKOUT_OUTPUT);
    assert_steps_compiled(&stats);
    stats
}

#[track_caller]
fn assert_steps_aside(program: &Program, why: &str) -> Output {
    let (output, stats) = program.on_lanner();
    output.assert_success().assert_says(why);
    assert!(stats.methods.is_empty(), "{stats}");
    output
}

/// Each line is a test that runs the workout with these options.
macro_rules! honoured {
    ($($name:ident: $options:literal,)+) => {
        $(#[test]
        fn $name() {
            assert_works(&workout(CHECKED_HEAP).jvm($options.split_whitespace()));
        })+
    };
}

mod heap {
    use super::*;

    honoured! {
        g1: "-XX:+UseG1GC",
        serial: "-XX:+UseSerialGC",
        parallel: "-XX:+UseParallelGC",
        over_32_gb: "-XX:+UseG1GC -Xms64m -Xmx33g -Xmn32m",
        wide_references: "-XX:+UseSerialGC -XX:-UseCompressedOops",
        unscaled_references: "-XX:+UseG1GC -Xmx64m",
        alignment_16: "-XX:+UseG1GC -XX:ObjectAlignmentInBytes=16 -Xms64m -Xmx40g -Xmn32m",
        compact_headers: "-XX:+UseG1GC -XX:+UseCompactObjectHeaders",
        compact_headers_and_wide_references: "-XX:+UseParallelGC -XX:+UseCompactObjectHeaders -XX:-UseCompressedOops",
        no_allocation_buffers: "-XX:+UseSerialGC -XX:-UseTLAB",
        no_allocation_prefetch: "-XX:+UseSerialGC -XX:AllocatePrefetchStyle=0 -XX:TLABSize=2k -XX:-ResizeTLAB",
        initial_card_marks_in_g1: "-XX:+UseG1GC -XX:-ReduceInitialCardMarks",
        initial_card_marks_in_serial: "-XX:+UseSerialGC -XX:-ReduceInitialCardMarks -XX:PretenureSizeThreshold=64",
        other_cards: "-XX:+UseParallelGC -XX:GCCardSizeInBytes=128 -XX:+UseCondCardMark -XX:+DeferInitialCardMark",
        another_class_space: "-Xshare:off -XX:CompressedClassSpaceSize=3g",
    }

    #[test]
    fn a_base_that_is_not_zero() {
        let folder = scratch();
        let log = folder.path().join("heap.log");
        for collector in ["-XX:+UseG1GC", "-XX:+UseSerialGC"] {
            let options = [collector, "-Xmx256m", "-XX:HeapBaseMinAddress=65g"];
            let logging = format!("-Xlog:gc+heap+coops=debug:file={}", log.display());
            assert_works(&workout(CHECKED_HEAP).jvm(options).jvm([logging]));
            assert!(fs::read_to_string(&log).unwrap().contains("Non-zero"));
        }
    }
}

mod code {
    use super::*;

    honoured! {
        frame_pointers: "-XX:+PreserveFramePointer",
        no_avx: "-XX:UseAVX=0",
        avx_2: "-XX:UseAVX=2",
        a_small_stack: "-Xss180k",
        other_stack_zones: "-XX:StackReservedPages=0 -XX:StackShadowPages=50",
        far_calls: "-XX:+ForceUnreachable -XX:ReservedCodeCacheSize=2g -XX:CodeEntryAlignment=64",
        no_lookup_shortcuts: "-XX:-UseSecondarySupersTable -XX:-UseInlineCaches -XX:-ImplicitNullChecks",
        a_monitor_table: "-XX:+UseObjectMonitorTable",
        no_continuations: "-XX:+UnlockExperimentalVMOptions -XX:-VMContinuations",
        many_safepoints: "-XX:+SafepointALot -XX:GuaranteedSafepointInterval=5 -XX:+DeoptimizeNMethodBarriersALot",
    }

    #[test]
    fn vector_loops_survive_polls_at_each_width() {
        for option in ["-XX:UseAVX=0", "-XX:UseAVX=2", "-XX:MaxVectorSize=16", "-XX:MaxVectorSize=64"] {
            let polling = program("Polling").options(["--only", "Polling.sum"]);
            // The JVM warns of a width that the machine lacks.
            let (output, stats) = polling.jvm(["-Xbatch", "-XX:-PrintWarnings", option]).on_lanner();
            output.assert_success().assert_silent().assert_prints("0\n");
            assert_compiled(&stats, "Polling.sum");
        }
    }

    #[test]
    fn a_full_code_cache() {
        let filler = with_steps(program("CacheFiller")).jvm(["-Xbatch", "--enable-native-access=ALL-UNNAMED"]);
        let filler = filler.jvm(["-XX:CompileCommand=dontinline,CacheFiller.*"]);
        // The JVM's own complaints are not the program's output.
        let filler = filler.jvm(["-XX:ReservedCodeCacheSize=8m", "-Xlog:disable", "-XX:+DisplayVMOutputToStderr"]);
        let (output, stats) = filler.on_lanner();
        output.assert_success().assert_prints(&interpreted(&filler));
        assert!(output.stderr.contains("CodeCache is full") && !output.stderr.contains("lanner: "), "{output}");
        assert_compiled(&stats, "CacheFiller.before");
        assert_steps_compiled(&stats);
    }
}

mod compilation {
    use super::*;

    honoured! {
        without_tiers: "-XX:-TieredCompilation",
        without_type_profiles: "-XX:TypeProfileWidth=0",
        before_the_first_call: "-Xcomp -XX:CompileCommand=compileonly,Workout.*",
        before_the_first_call_without_tiers: "-Xcomp -XX:-TieredCompilation -XX:CompileCommand=compileonly,Workout.*",
    }

    #[test]
    fn without_inlining() {
        assert!(assert_works(&workout(["-XX:-Inline"])).methods.iter().all(|it| it.inlined.is_empty()));
    }

    /// Every other test here has -Xbatch.
    #[test]
    fn in_the_background() {
        let workout = with_steps(program("Workout"));
        let has_compiled = [1, 8, 64].into_iter().any(|rounds| {
            let (output, stats) = workout.clone().args([rounds.to_string()]).on_lanner();
            output.assert_success().assert_silent().assert_prints(&WORKOUT_OUTPUT.repeat(rounds));
            STEPS.iter().all(|step| stats.has(&format!("Workout.{step}"), Outcome::Compiled))
        });
        assert!(has_compiled);
    }
}

mod tools {
    use super::*;

    #[test]
    fn a_flight_recording_samples_compiled_frames() {
        let folder = scratch();
        let recording = folder.path().join("recording.jfr");
        let start = format!("-XX:StartFlightRecording:filename={},settings=profile", recording.display());
        assert_works(&workout([&start, "-Xlog:jfr+startup=off"]).jvm(["-Xmn4m"]));

        let mut jfr = command(jdk_tool("jfr"));
        jfr.args(["print", "--events", "jdk.ExecutionSample,jdk.ObjectAllocationSample"]).arg(&recording);
        assert!(run(&mut jfr).assert_success().stdout.contains("Workout.allocate(int) line:"));
    }

    #[test]
    fn a_debugger_gets_the_plain_jvm() {
        let debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
        assert_steps_aside(&Program::new(SOURCES, "Workout").jvm([debugger]), "jdwp").assert_prints(&WORKOUT_OUTPUT);
    }

    #[test]
    fn an_agent_redefines_compiled_and_inlined_classes() {
        let folder = scratch();
        let jar = jar(folder.path(), "Premain-Class: Redefiner\nCan-Redefine-Classes: true\n");
        let roots = ["Redefiner$Compiled.value", "Redefiner.running"];
        let redefiner =
            program("Redefiner").options(["--only", "Redefiner*"]).jvm([format!("-javaagent:{}", jar.display())]);
        let redefiner = redefiner.jvm(["-Xbatch", "-XX:CompileCommand=dontinline,*.opaque*"]);
        let redefiner = redefiner.jvm(roots.map(|root| format!("-XX:CompileCommand=dontinline,{root}")));

        let (output, stats) = redefiner.on_lanner();
        output.assert_success().assert_silent().assert_prints(&interpreted(&redefiner));
        for root in roots {
            let inlining = stats.of(root).filter(|it| it.inlined.contains(&"Redefiner$Inlined.value(I)I".into()));
            assert!(inlining.count() >= 3, "{root} was not compiled after each change: {stats}");
        }
    }

    #[test]
    fn classes_unload_while_others_compile() {
        let churn =
            program("Churn").options(["--only", "Churn*"]).jvm(["-Xbatch", "-XX:CompileCommand=dontinline,Churn.host"]);
        let churn = churn.jvm(["-XX:CompileCommand=dontinline,Churn*.applyAsInt"]);
        // G1's concurrent marking takes young objects to be alive.
        let churn = churn.jvm(["-XX:MaxTenuringThreshold=0"]);
        let expected = interpreted(&churn);
        assert!(expected.ends_with("unloaded true\n"), "{expected}");
        for collector in ["-XX:+UseSerialGC", "-XX:+ExplicitGCInvokesConcurrent"] {
            let (output, stats) = churn.clone().jvm([collector]).on_lanner();
            output.assert_success().assert_silent().assert_prints(&expected);
            let guests = stats.with(Outcome::Compiled).filter(|it| it.name.starts_with("Churn$Guest"));
            assert!(guests.count() >= 6, "{stats}");
            assert_compiled(&stats, "Churn.host");
        }
    }
}

/// The JVM accepts each of these, and Lanner's code would not do what it asks.
#[test]
fn other_demands_on_compiled_code_get_the_plain_jvm() {
    for option in [
        "-XX:DiagnoseSyncOnValueBasedClasses=2",
        "-XX:+AlwaysSafeConstructors",
        "-XX:+AlwaysAtomicAccesses",
        "-XX:CodeEntryAlignment=16",
        "-XX:AllocatePrefetchStepSize=8",
    ] {
        let unlocks = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"];
        assert_steps_aside(&Program::new(SOURCES, "Polling").jvm(unlocks).jvm([option]), option).assert_prints("0\n");
    }
}

/// All the programs in one jar.
fn jar(folder: &Path, manifest: &str) -> PathBuf {
    fs::write(folder.join("manifest"), manifest).unwrap();
    let mut jar = command(jdk_tool("jar"));
    jar.current_dir(folder).args(["--create", "--file=app.jar", "--manifest=manifest", "-C"]);
    run(jar.arg(classes(SOURCES)).arg(".")).assert_success();
    folder.join("app.jar")
}

mod archives {
    use super::*;

    /// Both writing and reading work under `lanner run`, as they do without it.
    #[track_caller]
    fn check(write: &str, read: &str, require: &str, why: &str) {
        let folder = scratch();
        let workout = Program::from_classes(&jar(folder.path(), ""), "Workout");
        let option = |name| format!("-XX:{name}={}", folder.path().join("archive").display());

        let (output, _) = workout.clone().jvm([option(write)]).on_lanner();
        assert!(output.assert_success().stderr.contains("running without Lanner"), "{output}");
        assert_steps_aside(&workout.clone().jvm([&option(read), require]), why).assert_prints(&WORKOUT_OUTPUT);

        // `lanner flags` cannot step aside. The JVM then drops the archive, and starts.
        let stats = folder.path().join("stats.json");
        let flags = run(lanner().args(["flags", "--only", "Workout", "--stats"]).arg(&stats)).stdout;
        let arguments = with_steps(workout.jvm(["-Xbatch", "-XX:CompileCommand=quiet", &option(read)]));
        let output = run(command(jdk_tool("java")).args(flags.split_whitespace()).args(arguments.java_arguments()));
        assert!(output.assert_success().stdout.ends_with(&*WORKOUT_OUTPUT), "{output}");
        assert_steps_compiled(&Stats::read(&stats));
    }

    #[test]
    fn a_class_archive_made_without_lanner() {
        check("ArchiveClassesAtExit", "SharedArchiveFile", "-Xshare:on", "class archive");
    }

    #[test]
    fn an_aot_cache_made_without_lanner() {
        check("AOTCacheOutput", "AOTCache", "-XX:AOTMode=on", "AOT cache");
    }

    #[test]
    fn the_jdk_s_own_archive_is_used() {
        assert_works(&workout(["-Xshare:on"]));
    }
}
