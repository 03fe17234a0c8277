//! Scripts, build tools, `lanner attach`, and the options of `lanner flags` in other hands.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use crate::common::*;
use crate::host::*;

const JVMCI_ON: [&str; 3] = ["-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI", "-XX:+EnableDynamicAgentLoading"];
const NOBODY: u32 = 65534;

#[test]
fn a_start_script_is_run_once_and_its_jvm_gets_lanner() {
    let folder = scratch();
    let path = folder.path().join("run-java.sh");
    script(&path, r#"echo "$1" >>calls; shift; exec "$REAL_JAVA" "$@""#);
    let mut command = lanner_run();
    command.current_dir(&folder).env("REAL_JAVA", jdk_tool("java")).env("JAVA_TOOL_OPTIONS", "-Dkept=yes");
    let output = assert_takes_over(command.arg(path).arg("start").args(program("Work").java_arguments()));
    assert!(output.stderr.ends_with(" -Dkept=yes\n") && output.stderr.lines().count() == 1, "{output}");
    assert_eq!(fs::read_to_string(folder.path().join("calls")).unwrap(), "start\n");
}

#[test]
fn maven_s_tests_get_lanner_and_keep_their_own_options_and_their_coverage() {
    let folder = scratch();
    let project = repository().join("tests/programs/maven/.");
    run(command("cp").arg("-r").arg(project).arg(folder.path())).assert_success();
    let mut command = lanner_run();
    command.current_dir(&folder).env("JAVA_HOME", jdk()).args(["--only=SumTest", "mvn", "--batch-mode", "test"]);
    let mut maven = Running::start(&mut command);
    maven.wait_for("Running SumTest");
    await_status(&maven, "the test was taken over", |_| {
        descendants(maven.pid()).into_iter().any(|process| has_taken_over(&status(process), "SumTest."))
    });
    fs::write(folder.path().join("stop"), "").unwrap();
    maven.finish().assert_success();
    let coverage = fs::read(folder.path().join("target/jacoco.exec")).unwrap();
    assert!(String::from_utf8_lossy(&coverage).contains("SumTest"));
}

fn attach(jvm: &Running) -> Output {
    run(lanner().args(["attach", &jvm.pid().to_string()]).args(AT_ONCE))
}

#[test]
fn attach_joins_a_jvm_that_has_jvmci_on_and_only_once() {
    let jvm = start_command(command(jdk_tool("java")).args(program("Work").jvm(JVMCI_ON).java_arguments()));
    attach(&jvm).assert_success().assert_silent().assert_prints("");
    await_takeover(&jvm);
    attach(&jvm).assert_status(70).assert_says("already at work");
    let compiler = compilers_of(jvm.pid())[0];
    jvm.finish().assert_success().assert_silent().assert_prints(READY_AND_DONE);
    wait_until("the compiler has ended", || !is_running(compiler));
}

#[test]
fn attach_says_why_it_cannot_and_the_process_runs_on() {
    for (option, why) in [
        ("-XX:+EnableDynamicAgentLoading", "it was not started with -XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI"),
        ("-XX:-EnableDynamicAgentLoading", "Dynamic agent loading is not enabled"),
        ("-XX:+DisableAttachMechanism", "-XX:+DisableAttachMechanism"),
        ("-XX:+UnlockExperimentalVMOptions -XX:+UseEpsilonGC", "Epsilon"),
    ] {
        let jvm =
            start_command(command(jdk_tool("java")).args(program("Work").jvm(option.split(' ')).java_arguments()));
        attach(&jvm).assert_status(70).assert_says(why);
        jvm.finish().assert_success().assert_silent().assert_prints(READY_AND_DONE);
    }
    let other = Running::start(&mut command("cat"));
    attach(&other).assert_status(70).assert_says("it is not a JVM");
    other.finish().assert_success();
}

#[test]
fn under_flags_c2_runs_where_lanner_cannot() {
    let folder = scratch();
    let source = repository().join("tests/programs/launcher/app/Hot.java");
    run(command(jdk_tool("javac")).args(["--release", "17", "-d"]).arg(folder.path()).arg(source)).assert_success();
    let by_c2 = regex_lite::Regex::new(r" 4 +app\.Hot::first").unwrap();
    for tier in ["--tier=above-c2", "--tier=replace-c2"] {
        let flags = run(lanner().args(["flags", tier])).stdout;
        for (home, option, why) in [
            (jdk_17().as_path(), "-Dany=option", "this is JDK 17"),
            (jdk(), "-XX:+UseEpsilonGC", "Epsilon"),
            (jdk(), "-XX:DiagnoseSyncOnValueBasedClasses=2", "DiagnoseSyncOnValueBasedClasses"),
        ] {
            let mut java = command(home.join("bin/java"));
            java.args(flags.split_whitespace()).args([
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:+UnlockExperimentalVMOptions",
                option,
            ]);
            let output = run(java.args(["-Xbatch", "-XX:+PrintCompilation", "-cp"]).arg(folder.path()).arg("app.Hot"));
            assert!(by_c2.is_match(&output.assert_success().assert_says(why).stdout), "{output}");
            assert!(!output.stdout.contains("COMPILE SKIPPED"), "{output}");
        }
    }
}

#[test]
fn unknown_options_are_ignored_only_where_the_jdk_is_unchecked() {
    // This stands for the options that replace C2, on a JDK that has no JVMCI.
    let unknown = ["-XX:+NoSuchOption", "--version"];
    let flags = run(lanner().args(["flags", "--tier=replace-c2"])).stdout;
    run(command(jdk_tool("java")).args(flags.split_whitespace()).args(unknown)).assert_success();
    run(lanner().args(["run", "--tier=replace-c2"]).arg(jdk_tool("java")).args(unknown)).assert_status(1);
}

/// Only root can become another user. For anyone else, this shows that their own options work.
#[test]
fn root_s_flags_work_for_another_user_from_a_closed_folder() {
    let root = private_folder();
    fs::set_permissions(&root, Permissions::from_mode(0o755)).unwrap();
    let jar = jar(root.path(), "Work", "");
    let closed = private_folder();
    let executable = closed.path().join("lanner");
    run(command("cp").arg(lanner().get_program()).arg(&executable)).assert_success();
    let flags = run(command(executable).env("XDG_CACHE_HOME", root.path()).arg("flags").args(AT_ONCE));

    let mut java = command(jdk_tool("java"));
    java.current_dir(&root)
        .args(flags.assert_success().stdout.split_whitespace())
        .args(LOOPS_APART)
        .arg("-jar")
        .arg(jar);
    if root.path().metadata().unwrap().uid() == 0 {
        java.uid(NOBODY).gid(NOBODY);
    }
    assert_takes_over(&mut java).assert_silent();
}

#[test]
fn lanner_may_lie_in_a_folder_with_accents_when_no_locale_is_set() {
    let root = scratch();
    let executable = root.path().join("données/lanner");
    fs::create_dir(executable.parent().unwrap()).unwrap();
    fs::hard_link(lanner().get_program(), &executable).unwrap();
    let mut command = command(executable);
    for name in ["LANG", "LC_ALL", "LC_CTYPE"] {
        command.env_remove(name);
    }
    command.arg("run").args(AT_ONCE).arg(jdk_tool("java"));
    assert_takes_over(command.args(program("Work").java_arguments())).assert_silent();
}

#[test]
fn a_folder_that_allows_no_code_is_passed_over() {
    let folder = private_folder();
    let mut command = lanner_run_with_mounts(r#"mount -t tmpfs -o noexec,mode=700 none "$0""#, folder.path());
    command.env("XDG_CACHE_HOME", folder.path()).arg("--strict").arg(jdk_tool("java"));
    run(command.args(program("Work").java_arguments())).assert_success().assert_silent();
}
