//! Lanner works in a JVM that has been made to start fast, or to be small.

use std::path::Path;

use crate::common::*;
use crate::host::*;

/// `training` makes an archive on the plain JVM, and with `using` the JVM does not start unless it accepts that.
fn assert_takes_over_with_archive(training: &str, using: [&str; 2]) {
    let folder = scratch();
    let jar = jar(folder.path(), "Work", "");
    run(command(jdk_tool("java")).current_dir(&folder).args([training, "-jar"]).arg(&jar)).assert_success();
    let mut command = lanner_run();
    assert_takes_over(
        command.current_dir(&folder).arg(jdk_tool("java")).args(using).args(LOOPS_APART).arg("-jar").arg(&jar),
    )
    .assert_silent();
}

#[test]
fn with_an_aot_cache_that_was_trained_without_it() {
    assert_takes_over_with_archive("-XX:AOTCacheOutput=app.aot", ["-XX:AOTCache=app.aot", "-XX:AOTMode=on"]);
}

#[test]
fn with_a_class_archive_that_was_made_without_it() {
    assert_takes_over_with_archive("-XX:ArchiveClassesAtExit=app.jsa", ["-XX:SharedArchiveFile=app.jsa", "-Xshare:on"]);
}

#[test]
fn with_another_system_class_loader_in_both_tiers() {
    let program = program("Work").jvm(["-Djava.system.class.loader=SystemLoader", "-Xlog:disable"]);
    assert_takes_over(lanner_run().arg(jdk_tool("java")).args(program.java_arguments())).assert_silent();

    let jvm = start_command(lanner().args(["run", "--only=Work"]).arg(jdk_tool("java")).args(program.java_arguments()));
    await_status(&jvm, "a method was compiled", |status| status["compiled"].as_u64() > Some(0));
    jvm.finish().assert_success().assert_silent();
}

fn link(modules: &str, runtime: &Path) {
    run(command(jdk_tool("jlink")).args(["--add-modules", modules, "--output"]).arg(runtime)).assert_success();
}

#[test]
fn in_a_runtime_that_has_only_jvmci() {
    let folder = scratch();
    let runtime = folder.path().join("runtime");
    link("jdk.internal.vm.ci", &runtime);
    assert_takes_over(lanner_run().arg(runtime.join("bin/java")).args(program("Work").java_arguments()))
        .assert_silent();
}

#[test]
fn a_runtime_without_jvmci_gets_one_line() {
    let folder = scratch();
    let runtime = folder.path().join("runtime");
    link("java.base", &runtime);
    let (java, arguments) = (runtime.join("bin/java"), program("Work").java_arguments());
    let flags = run(lanner().args(["flags", "--tier=above-c2"])).stdout;
    for output in [
        run(lanner_run().arg(&java).args(&arguments)),
        run(command(&java).args(flags.split_whitespace()).args(&arguments)),
    ] {
        output.assert_success().assert_prints(READY_AND_DONE).assert_says("lacks the module jdk.internal.vm.ci");
    }
}
