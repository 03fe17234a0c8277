//! `lanner run` and `lanner flags`, as their callers see them.

mod common;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use common::*;

const SOURCES: &str = "tests/programs/launcher";
const HOT: &str = "app.Hot.first";

static HOT_OUTPUT: LazyLock<String> = LazyLock::new(|| hot().on_plain_jvm().assert_success().stdout.clone());

fn hot() -> Program {
    Program::new(SOURCES, "app.Hot").jvm(["-Xbatch"])
}

fn action(name: &str) -> Program {
    Program::new(SOURCES, "app.Actions").jvm(["-Xbatch"]).args([name])
}

/// `lanner run` in `folder`, with the stats in `stats.json`, up to JAVA.
fn run_in(folder: &Path) -> Command {
    let mut command = lanner();
    command.current_dir(folder).args(["run", "--stats", "stats.json"]);
    command
}

/// The output of `lanner flags` in `folder`, with the stats in `stats.json`.
fn flags_in(folder: &Path) -> String {
    // With no PATH there is no default java to depend on.
    let output = run(lanner().current_dir(folder).env("PATH", "").args(["flags", "--stats", "stats.json"]));
    assert_eq!(output.assert_success().assert_silent().stdout.lines().count(), 1, "{output}");
    output.stdout.trim_end().into()
}

/// Removes the file, so that a later run cannot pass on this one's stats.
fn take_stats(folder: &Path) -> Stats {
    let stats = Stats::read(&folder.join("stats.json"));
    fs::remove_file(folder.join("stats.json")).unwrap();
    stats
}

/// The arguments that start `app.Hot` with -cp, -jar and -m.
fn three_ways(folder: &Path) -> [Vec<OsString>; 3] {
    let (classes, jar) = (classes(SOURCES), folder.join("app.jar"));
    run(command(jdk_tool("jar")).arg("cfe").arg(&jar).args(["app.Hot", "-C"]).arg(&classes).arg(".")).assert_success();
    [
        hot().java_arguments(),
        vec!["-Xbatch".into(), "-jar".into(), jar.into()],
        vec!["-Xbatch".into(), "-p".into(), classes.into(), "-m".into(), "app/app.Hot".into()],
    ]
}

mod starting {
    use super::*;

    #[test]
    fn run_works_with_a_class_path_a_jar_and_a_module() {
        let folder = scratch();
        for arguments in three_ways(folder.path()) {
            let output = run(run_in(folder.path()).arg(jdk_tool("java")).args(arguments));
            output.assert_success().assert_silent().assert_prints(&HOT_OUTPUT);
            assert_compiled(&take_stats(folder.path()), HOT);
        }
    }

    #[test]
    fn flags_work_on_the_command_line_and_in_java_tool_options() {
        let root = scratch();
        let folder = root.path().join("it's 100%, a=b*");
        fs::create_dir(&folder).unwrap();
        let flags = flags_in(&folder);
        for arguments in three_ways(root.path()) {
            let mut shell = command("sh");
            shell.env("FLAGS", &flags).args(["-c", r#"exec "$0" $FLAGS "$@""#]).arg(jdk_tool("java"));
            run(shell.args(&arguments)).assert_success().assert_silent().assert_prints(&HOT_OUTPUT);
            assert_compiled(&take_stats(&folder), HOT);

            let output = run(command(jdk_tool("java")).env("JAVA_TOOL_OPTIONS", &flags).args(&arguments));
            output.assert_success().assert_prints(&HOT_OUTPUT);
            assert_eq!(output.stderr, format!("Picked up JAVA_TOOL_OPTIONS: {flags}\n"));
            assert_compiled(&take_stats(&folder), HOT);
        }
    }

    #[test]
    fn an_agent_from_flags_is_not_loaded_again() {
        let folder = scratch();
        let mut command = lanner();
        command.env("JAVA_TOOL_OPTIONS", flags_in(folder.path())).args(["run", "--exclude", HOT]);
        let output = run(command.arg(jdk_tool("java")).args(hot().java_arguments()));
        output.assert_success().assert_prints(&HOT_OUTPUT).assert_says("already load Lanner");
        assert_compiled(&take_stats(folder.path()), HOT);
    }

    #[test]
    fn java_is_found_in_path() {
        let folder = scratch();
        let output = run(run_in(folder.path()).env("PATH", jdk().join("bin")).arg("java").args(hot().java_arguments()));
        output.assert_success().assert_silent();
        assert_compiled(&take_stats(folder.path()), HOT);
    }

    #[test]
    fn java_may_be_a_wrapper_script() {
        let folder = scratch();
        script(&folder.path().join("java"), r#"exec "$REAL_JAVA" "$@""#);
        let mut command = run_in(folder.path());
        command.env("REAL_JAVA", jdk_tool("java")).arg("./java").args(hot().java_arguments());
        run(&mut command).assert_success().assert_silent().assert_prints(&HOT_OUTPUT);
        assert_compiled(&take_stats(folder.path()), HOT);

        command.env("REAL_JAVA", jdk_17().join("bin/java")).env("LANNER_STRICT", "1");
        run(&mut command).assert_status(70).assert_says("JDK 17");
    }

    #[test]
    fn a_jdk_tool_gets_the_options_too() {
        let folder = scratch();
        let mut command = run_in(folder.path());
        command.args(["--only", "java.lang.String*"]).arg(jdk_tool("javac")).args(["-J-Xbatch", "-d", "."]);
        run(command.arg(repository().join(SOURCES).join("app/Hello.java"))).assert_success().assert_silent();
        assert!(folder.path().join("app/Hello.class").exists());
        assert_compiled(&take_stats(folder.path()), "java.lang.String.charAt");
    }

    #[test]
    fn help_has_examples_and_version_a_number() {
        for words in [&["--help"][..], &["run", "--help"], &["flags", "--help"]] {
            let output = run(lanner().args(words));
            assert!(output.assert_success().stdout.contains("Examples:") && !output.stdout.contains("compile-for"));
        }
        run(lanner().arg("--version")).assert_prints(&format!("lanner {}\n", lanner_driver::BUILD));
    }
}

mod like_java {
    use super::*;

    #[test]
    fn arguments_arrive_unchanged() {
        let (output, stats) = action("arguments").args(["", "a b", "--strict", "--", "-XX:+UseZGC"]).on_lanner();
        output.assert_success().assert_silent().assert_prints("arguments||a b|--strict|--|-XX:+UseZGC\n");
        assert_compiled(&stats, HOT);
    }

    #[test]
    fn stdin_reaches_the_application() {
        let folder = scratch();
        let mut java = Running::start(&mut action("copy").lanner_command(&folder.path().join("stats.json")));
        java.write("one\ntwo\n");
        java.finish().assert_success().assert_silent().assert_prints("one\ntwo\n");
        assert_compiled(&take_stats(folder.path()), HOT);
    }

    #[test]
    fn every_way_to_exit_keeps_its_status_and_the_stats() {
        for (name, status) in [("exit", 3), ("halt", 4), ("throw", 1)] {
            let (output, stats) = action(name).on_lanner();
            assert!(!output.assert_status(status).stderr.contains("lanner: "), "{output}");
            assert_compiled(&stats, "app.Hot.third");
        }
    }

    /// Ends a JVM whose compiler is running, and waits until all that it started is gone.
    fn end_with(end: impl FnOnce(Running) -> Output) -> (Output, tempfile::TempDir) {
        let folder = scratch();
        let mut java = Running::start(&mut action("wait").lanner_command(&folder.path().join("stats.json")));
        java.wait_for("ready\n");
        let mut processes = compilers_of(java.pid());
        processes.extend(processes.clone().into_iter().flat_map(descendants));
        assert!(!processes.is_empty(), "the JVM has no compiler process");
        let output = end(java);
        // An orphan stays a zombie where process 1 does not reap.
        let runs = |pid| fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
        wait_until("the compiler's processes end", || !processes.iter().any(runs));
        (output, folder)
    }

    #[test]
    fn nothing_outlives_a_normal_exit() {
        let (output, folder) = end_with(Running::finish);
        output.assert_success().assert_silent();
        assert_compiled(&take_stats(folder.path()), HOT);
    }

    #[test]
    fn sigterm_runs_the_shutdown_hooks() {
        let (output, folder) = end_with(|java| java.stop_with(libc::SIGTERM));
        assert!(output.assert_status(143).assert_silent().stdout.ends_with("hook\n"), "{output}");
        assert_compiled(&take_stats(folder.path()), HOT);
    }

    #[test]
    fn nothing_outlives_sigkill() {
        let (output, _folder) = end_with(|java| java.stop_with(libc::SIGKILL));
        assert_eq!(output.status.signal(), Some(libc::SIGKILL), "{output}");
    }
}

mod options {
    use super::*;

    #[test]
    fn stats_are_named_after_the_jvm_s_own_pid() {
        let folder = scratch();
        let output = run(&mut action("pid").lanner_command(&folder.path().join("stats-%p.json")));
        output.assert_success().assert_prints(&format!("{}\n", output.pid));
        let stats = Stats::read(&folder.path().join(format!("stats-{}.json", output.pid)));
        assert_compiled(&stats, "app.Hot.first(I)I");
        assert!(stats.compile_cpu_ms > 0.0);
        assert_eq!(files_below(folder.path()).len(), 1);
    }

    #[test]
    fn a_path_beyond_ascii_works_in_the_c_locale() {
        let folder = scratch();
        let path = folder.path().join("größe, 100%41.json");
        run(hot().lanner_command(&path).env("LC_ALL", "C")).assert_success().assert_silent();
        assert_compiled(&Stats::read(&path), HOT);
    }

    #[test]
    fn stats_are_written_when_nothing_gets_hot() {
        let (output, stats) = Program::new(SOURCES, "app.Hello").on_lanner();
        output.assert_success().assert_silent().assert_prints("hello\n");
        assert_eq!(stats.of("app.Hello.main").count(), 0);
    }

    #[test]
    fn recordings_are_private_and_one_per_compilation() {
        let folder = scratch();
        let (output, stats) =
            hot().options(["--only", "app.Hot", "--record"]).options([folder.path().join("new/%p")]).on_lanner();
        output.assert_success().assert_silent();
        assert_compiled(&stats, HOT);

        let recordings = folder.path().join(format!("new/{}", output.pid));
        assert_eq!(recordings.metadata().unwrap().mode() & 0o777, 0o700);
        let files = files_below(&recordings);
        assert_eq!(files.len(), stats.compiled + stats.declined, "{files:?}");
        for file in files {
            let found = recordings.join(&file).metadata().unwrap();
            assert!(file.extension().is_some_and(|it| it == "lanner") && found.len() > 0, "{file:?}");
            assert_eq!(found.mode() & 0o777, 0o600, "{file:?}");
        }
    }

    #[test]
    fn only_compiles_nothing_else() {
        let stats = hot().options(["--only", "app.Hot.first,*.third"]).assert_same_as_plain_jvm();
        assert_compiled(&stats, HOT);
        assert_compiled(&stats, "app.Hot.third");
        assert!(stats.has("app.Hot.second", Outcome::Excluded), "{stats}");
        assert!(stats.with(Outcome::Compiled).all(|it| it.name.contains(".first(") || it.name.contains(".third(")));
    }

    #[test]
    fn exclude_wins_over_only_and_is_no_error_under_strict() {
        let stats = hot().options(["--strict", "--only", "app.*", "--exclude", "*.second"]).assert_same_as_plain_jvm();
        assert_compiled(&stats, HOT);
        assert!(stats.has("app.Hot.second", Outcome::Excluded), "{stats}");
        assert!(!stats.has("app.Hot.second", Outcome::Compiled), "{stats}");
    }

    #[test]
    fn variables_stand_in_for_options_and_options_win() {
        let folder = scratch();
        let mut command = lanner();
        command.current_dir(folder.path()).envs([
            ("LANNER_STATS", "stats.json"),
            ("LANNER_ONLY", "app.Hot.first,app.Hot.second"),
            ("LANNER_EXCLUDE", "app.Hot.first"),
        ]);
        command.args(["run", "--exclude", "app.Hot.second"]).arg(jdk_tool("java")).args(hot().java_arguments());
        run(&mut command).assert_success().assert_silent();
        let stats = take_stats(folder.path());
        assert_compiled(&stats, HOT);
        assert!(stats.has("app.Hot.second", Outcome::Excluded) && stats.has("app.Hot.third", Outcome::Excluded));
    }
}

mod errors {
    use super::*;

    #[test]
    fn a_java_that_cannot_start_has_a_shell_s_status() {
        run(lanner().args(["run", "no-such-java"])).assert_status(127).assert_says("no-such-java");
        run(lanner().args(["run", "/no/such/java"])).assert_status(127).assert_says("/no/such/java");
        run(lanner().arg("run").arg(jdk().join("release"))).assert_status(126).assert_says("not an executable");
    }

    #[test]
    fn an_unwritable_output_stops_the_launch() {
        let folder = scratch();
        fs::write(folder.path().join("file"), "").unwrap();
        for option in ["--stats", "--record"] {
            let mut command = lanner();
            command.current_dir(folder.path()).args(["run", option, "file/below"]);
            let output = run(command.arg(jdk_tool("java")).args(hot().java_arguments()));
            output.assert_status(2).assert_prints("").assert_says(&format!("cannot write {option}"));
        }
    }

    #[test]
    fn a_bad_option_is_named() {
        for (option, value) in [("--tier", "c3"), ("--only", "two words"), ("--compile-timeout", "0")] {
            let output = run(lanner().args(["run", option, value, "java"]));
            assert!(output.assert_status(2).stderr.contains(option), "{output}");
        }
    }
}

mod stepping_aside {
    use super::*;

    /// Without --strict the application runs after one line. With it, the application does not start.
    const UNLOCK: &str = "-XX:+UnlockExperimentalVMOptions";

    #[track_caller]
    fn assert_steps_aside(folder: &Path, command: &mut Command, why: &str, stdout: &str) {
        run(command).assert_success().assert_says(why).assert_prints(stdout);
        assert!(take_stats(folder).methods.is_empty());
        run(command.env("LANNER_STRICT", "1")).assert_status(70).assert_says(why).assert_prints("");
    }

    #[test]
    fn for_jvm_options() {
        let folder = scratch();
        for (option, why) in [("-XX:+UseEpsilonGC", "Epsilon"), ("-Xint", "-Xint")] {
            let mut command = hot().jvm([UNLOCK, option]).lanner_command(&folder.path().join("stats.json"));
            assert_steps_aside(folder.path(), &mut command, why, &HOT_OUTPUT);
        }
    }

    #[test]
    fn for_options_in_variables_and_files() {
        let folder = scratch();
        let stats = folder.path().join("stats.json");
        for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            let mut command = hot().lanner_command(&stats);
            assert_steps_aside(
                folder.path(),
                command.env(variable, format!("{UNLOCK} -XX:+UseEpsilonGC")),
                "Epsilon",
                &HOT_OUTPUT,
            );
        }
        fs::write(folder.path().join("options"), format!("{UNLOCK} '-XX:+UseEpsilonGC'\n")).unwrap();
        fs::write(folder.path().join("flags"), "# the collector\n+UnlockExperimentalVMOptions\n+UseEpsilonGC\n")
            .unwrap();
        for option in ["@options", "-XX:VMOptionsFile=options", "-XX:Flags=flags"] {
            let mut command = hot().jvm([option]).lanner_command(&stats);
            assert_steps_aside(folder.path(), command.current_dir(&folder), "Epsilon", &HOT_OUTPUT);
        }
    }

    #[test]
    fn not_for_an_option_that_a_later_one_undoes() {
        assert_compiled(&hot().jvm([UNLOCK, "-XX:+UseEpsilonGC", "-XX:-UseEpsilonGC"]).assert_same_as_plain_jvm(), HOT);
    }

    #[test]
    fn for_jdk_17() {
        let folder = scratch();
        let source = repository().join(SOURCES).join("app/Hello.java");
        run(command(jdk_tool("javac")).args(["--release", "17", "-d"]).arg(folder.path()).arg(source)).assert_success();
        let mut command = run_in(folder.path());
        command.arg(jdk_17().join("bin/java")).args(["-cp", ".", "app.Hello"]);
        assert_steps_aside(folder.path(), &mut command, "JDK 17", "hello\n");
    }

    #[test]
    fn when_the_agent_cannot_be_written() {
        // Not `scratch`: a checkout whose path has a space would make Lanner ignore this TMPDIR.
        let folder = private_folder();
        let file = folder.path().join("file");
        fs::write(&file, "").unwrap();
        let nowhere = [("XDG_CACHE_HOME", &file), ("TMPDIR", &file)];
        let mut command = hot().lanner_command(&folder.path().join("stats.json"));
        assert_steps_aside(folder.path(), command.envs(nowhere), "the agent's files", &HOT_OUTPUT);

        // Root would have one more place.
        let flags = |option: &str| {
            let mut command = with_mounts("mount -t tmpfs -o ro none /var/cache", folder.path());
            run(command.envs(nowhere).arg(lanner().get_program()).args(["flags", option]))
        };
        flags("--no-cache").assert_success().assert_says("the agent's files").assert_prints("\n");
        flags("--strict").assert_status(70).assert_prints("");
    }
}
