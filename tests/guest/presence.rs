//! What an application sees of its JVM is the same with Lanner.

use std::fs;

use crate::common::*;
use crate::host::*;

#[test]
fn the_manifest_threads_modules_properties_and_children_are_the_application_s_own() {
    let folder = scratch();
    let jar = jar(folder.path(), "Surroundings", "Implementation-Version: 4.2");
    let mut plain = Running::start(command(jdk_tool("java")).args(LOOPS_APART).arg("-jar").arg(&jar));
    plain.write(".");
    let expected = plain.wait_for("alone\n");
    assert!(expected.contains("version 4.2\n") && expected.contains("descendants 0\n"), "{expected}");

    let mut jvm = start_command(lanner_run().arg(jdk_tool("java")).args(LOOPS_APART).arg("-jar").arg(&jar));
    await_takeover(&jvm);
    let compiler = compilers_of(jvm.pid());
    jvm.write(".");
    jvm.wait_for("alone\n");
    assert_eq!(compilers_of(jvm.pid()), compiler, "the application has ended the compiler");
    jvm.finish().assert_success().assert_silent().assert_prints(&expected);
}

#[test]
fn in_place_of_c2_the_manifest_and_the_children_are_too() {
    let folder = scratch();
    let jar = jar(folder.path(), "Surroundings", "Implementation-Version: 4.2");
    let mut command = lanner();
    let jvm = start_command(
        command.args(["run", "--only=Work"]).arg(jdk_tool("java")).args(LOOPS_APART).arg("-jar").arg(&jar),
    );
    await_status(&jvm, "a method was compiled", |status| status["compiled"].as_u64() > Some(0));
    let output = jvm.finish();
    let printed = &output.assert_success().assert_silent().stdout;
    assert!(printed.contains("version 4.2\n") && printed.contains("descendants 0\n"), "{output}");
}

#[test]
fn its_events_stay_off_and_its_recording_in_memory_loses_none() {
    let folder = scratch();
    let mut jvm = start(&program("Orders").args([folder.path().join("orders.jfr")]));
    await_takeover(&jvm);
    jvm.write(".");
    jvm.wait_for("recording\n");
    // The sampling ends while the recording runs.
    await_activity(&jvm, "resting");
    let expected = "ready\nenabled false, recorder false\nrecording\nlost 0\n";
    jvm.finish().assert_success().assert_silent().assert_prints(expected);
}

#[test]
fn virtual_threads_are_reported_to_jvmti_only_for_another_agent() {
    let folder = scratch();
    let other_agent = format!("-javaagent:{}", jar(folder.path(), "Yields", "Premain-Class: Yields").display());
    let options = fs::read_to_string(repository().join("tests/programs/guest/javac.options")).unwrap();
    let program = program("Yields").jvm(options.lines());

    let jvm = start(&program);
    await_takeover(&jvm);
    jvm.finish().assert_success().assert_silent().assert_prints("ready\nfalse\n");

    // An agent in this variable is loaded ahead of Lanner, and one on the command line behind it.
    let mut ahead = lanner_run();
    ahead.env("JAVA_TOOL_OPTIONS", &other_agent).arg(jdk_tool("java")).args(program.java_arguments());
    run(&mut ahead).assert_success().assert_prints("ready\ntrue\n");
    start(&program.jvm([&other_agent])).finish().assert_success().assert_prints("ready\ntrue\n");
}

#[test]
fn c2_s_code_for_the_jdk_s_methods_outlasts_the_agent_s_start() {
    let folder = scratch();
    let log_file = folder.path().join("log");
    let log_option = format!("-Xlog:deoptimization=debug,jit+compilation=debug:file={}", log_file.display());
    let program = program("OneKindOfKey").jvm(["-Xbatch", "-XX:CompileCommand=dontinline,*::computeIfAbsent"]);
    let jvm = start_late(&program.jvm([log_option]));
    await_takeover(&jvm);
    let log = fs::read_to_string(log_file).unwrap();
    jvm.finish().assert_success().assert_silent().assert_prints(READY_AND_DONE);
    let lines: Vec<&str> = log.lines().filter(|line| line.contains("computeIfAbsent")).collect();
    assert!(lines.iter().any(|line| line.contains(" 4 ")), "C2 has not compiled it: {lines:#?}");
    assert!(!lines.iter().any(|line| line.contains("trap_bci")), "{lines:#?}");
}

#[test]
fn the_agent_is_not_interpreted_beside_another_since_virtual_threads_would_start_slowly() {
    let folder = scratch();
    let other_agent = format!("-javaagent:{}", jar(folder.path(), "Yields", "Premain-Class: Yields").display());
    let jvm = start(&program("Work").jvm([other_agent]));
    await_takeover(&jvm);
    let compiled = run(command(jdk_tool("jcmd")).args([&jvm.pid().to_string(), "Compiler.codelist"]));
    assert!(compiled.assert_success().stdout.contains(" lanner.agent."));
    jvm.finish().assert_success().assert_silent().assert_prints(READY_AND_DONE);
}

#[test]
fn a_full_temp_folder_and_a_limit_on_file_sizes_do_no_harm() {
    let folder = scratch();
    // The agent's files are larger than the limit, and so must be there already.
    run(lanner_run().arg(jdk_tool("java")).arg("--version")).assert_success();
    let mounts = r#"mount -t tmpfs -o size=4k none "$0" && head -c 4096 /dev/zero >"$0/full" && ulimit -f 64"#;
    let mut command = lanner_run_with_mounts(mounts, folder.path());
    let program = program("Work").jvm([format!("-Djava.io.tmpdir={}", folder.path().display())]);
    assert_takes_over(command.env("TMPDIR", folder.path()).arg(jdk_tool("java")).args(program.java_arguments()))
        .assert_silent();
}

#[test]
fn a_limit_on_file_sizes_that_leaves_no_place_for_the_agent_does_no_harm() {
    let folder = private_folder();
    let mut command = command("sh");
    command.envs([("XDG_CACHE_HOME", folder.path()), ("TMPDIR", folder.path())]);
    command.args(["-c", r#"ulimit -f 64 && exec "$0" run "$@""#]).arg(lanner().get_program());
    let output = run(command.arg(jdk_tool("java")).args(program("Work").java_arguments()));
    output.assert_success().assert_prints(READY_AND_DONE).assert_says("cannot write the agent's files");
}

#[test]
fn a_killed_jvm_leaves_nothing_in_its_temp_folder() {
    let folder = scratch();
    let jvm = start(&program("Work").jvm([format!("-Djava.io.tmpdir={}", folder.path().display())]));
    await_takeover(&jvm);
    jvm.stop_with(libc::SIGKILL);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
