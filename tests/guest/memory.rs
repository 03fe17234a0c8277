//! Lanner takes little memory, keeps none of the application's alive, and waits while there is none to spare.

use std::fs;
use std::io::Write;

use crate::common::*;
use crate::host::*;

#[test]
fn it_waits_out_a_full_heap_before_its_start_and_during_its_work() {
    let mut jvm = start_late(&program("Blip").jvm(["-Xmx32m", "-XX:+UseSerialGC"]).args(["700", "20"]));
    await_activity(&jvm, "short_of_memory");
    jvm.write(".");
    await_takeover(&jvm);

    jvm.write(".");
    await_activity(&jvm, "short_of_memory");
    jvm.write(".");
    await_status(&jvm, "Lanner works again", |status| {
        ["working", "resting"].iter().any(|it| status["activity"] == *it)
    });
    jvm.finish().assert_success().assert_silent().assert_prints(READY_AND_DONE);
}

#[test]
fn it_never_starts_in_a_tight_heap_or_metaspace() {
    for (option, live_megabytes) in [("-Xmx32m", "26"), ("-XX:MaxMetaspaceSize=4m", "0")] {
        let program = program("Tight").jvm([option, "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError"]);
        let jvm = start_late(&program.args([live_megabytes]));
        await_activity(&jvm, "short_of_memory");
        let shown = run(lanner().args(["status", &jvm.pid().to_string()]));
        assert!(shown.stdout.starts_with("Lanner is waiting for free memory"), "{shown}");
        assert!(compilers_of(jvm.pid()).is_empty());
        jvm.finish().assert_success().assert_silent();
    }
}

#[test]
fn it_keeps_under_2_mb_of_the_heap_and_works_under_an_ample_limit_on_the_metaspace() {
    let jvm =
        start_late(&program("Tight").jvm(["-XX:+UseSerialGC", "-XX:-UseTLAB", "-XX:MaxMetaspaceSize=64m"]).args(["0"]));
    await_takeover(&jvm);
    let output = jvm.finish();
    let kilobytes: i64 = output.assert_success().stdout.lines().last().unwrap().parse().unwrap();
    assert!(kilobytes < 2000, "{output}");
}

#[test]
fn at_rest_it_keeps_nothing_for_the_classes_and_methods_that_it_has_only_looked_at() {
    let jvm = start(&program("Hasher").jvm(["-XX:CompileCommand=dontinline,java.util.Arrays::hashCode"]));
    await_status(&jvm, "it has taken over and rests", |status| {
        has_taken_over(status, "java.util.Arrays.hashCode") && status["activity"] == "resting"
    });
    let histogram = run(command(jdk_tool("jcmd")).args([&jvm.pid().to_string(), "GC.class_histogram"]));
    let instances = |class: &str| -> u32 {
        let line = histogram.assert_success().stdout.lines().find(|line| line.contains(class)).expect(class);
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    assert!(instances(" jdk.vm.ci.hotspot.HotSpotResolvedJavaMethodImpl ") < 50, "{histogram}");
    assert!(instances(" java.lang.ClassValue$ClassValueMap ") < 5, "{histogram}");
}

#[test]
fn every_class_of_the_jdk_that_it_needs_is_initialized_while_there_is_room() {
    let folder = scratch();
    let log_file = folder.path().join("log");
    let jvm = start(&program("Work").jvm([format!("-Xlog:class+init:file={}:tid", log_file.display())]));
    await_takeover(&jvm);
    jvm.finish().assert_success();

    let log = fs::read_to_string(log_file).unwrap();
    let (before, after) = log.split_once("Initializing 'lanner/agent/above/JvmciLoader'").unwrap();
    let thread = before.lines().last().unwrap().split(' ').next().unwrap();
    let on_thread = after.lines().filter(|line| line.starts_with(thread) && !line.contains("(no method)"));
    let classes = on_thread.filter_map(|line| line.split_once("Initializing '")?.1.split('\'').next());
    assert!(classes.clone().any(|class| class.starts_with("jdk/vm/ci/")), "this is not the tier's thread: {thread}");
    // A hidden class is made anew for each user, so the application never meets a broken one.
    let is_shared = |class: &&str| !["lanner/", "jdk/vm/ci/", "+0x"].iter().any(|part| class.contains(part));
    assert_eq!(classes.filter(is_shared).collect::<Vec<_>>(), [""; 0], "add them to JdkClasses");
}

#[test]
fn a_dropped_loader_unloads_while_its_method_is_on_trial() {
    let jvm = start(&program("Redeploy"));
    await_status(&jvm, "the plug-in was taken over", |status| has_taken_over(status, "Plugin."));
    jvm.finish().assert_success().assert_silent().assert_prints("ready\nunloaded\n");
}

#[test]
fn a_dropped_loader_unloads_while_its_method_is_being_compiled() {
    let program = program("Redeploy");
    let mut command = lanner_run();
    command.args(["--only=Plugin", "--fault=worker-hang=Plugin"]).arg(jdk_tool("java"));
    let jvm = start_command(command.args(program.java_arguments()));
    wait_until("LLVM is at work", || {
        compilers_of(jvm.pid()).into_iter().any(|compiler| !children(compiler).is_empty())
    });
    jvm.finish().assert_success().assert_silent().assert_prints("ready\nunloaded\n");
}

#[test]
fn a_dropped_loader_unloads_while_cached_code_waits_for_its_classes() {
    let cache = private_folder();
    let start_cached = |program: Program, start_after: &str| {
        let mut command = lanner();
        command
            .env_remove("LANNER_NO_CACHE")
            .args(["run", "--tier=above-c2", start_after, "--cache"])
            .arg(cache.path());
        start_command(command.arg(jdk_tool("java")).args(program.java_arguments()))
    };
    let other_job = start_cached(program("Redeploy").args(["other"]), "--start-after=0");
    await_status(&other_job, "a verdict", |status| status["kept"] != status["unverified"] || status["kept"] == 1);
    other_job.finish().assert_success();

    let jvm = start_cached(program("Redeploy"), "--start-after=2");
    await_status(&jvm, "the entries were read", |status| status["cache"] == "warm" && status["activity"] == "working");
    jvm.finish().assert_success().assert_silent().assert_prints("ready\nunloaded\n");
}

#[test]
fn it_starts_in_a_container_only_if_it_fits_beside_the_whole_heap() {
    let folder = scratch();
    let groups = folder.path().display();
    for (file, text) in [
        ("cgroup", "0::/\n".to_owned()),
        ("mountinfo", format!("1 1 0:1 / {groups} rw - cgroup2 cgroup2 rw\n")),
        ("memory.max", format!("{}\n", 512 << 20)),
        ("memory.current", format!("{}\n", 100 << 20)),
    ] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    // The shell becomes the JVM, and so has its process id.
    let mounts = r#"mount --bind "$0/cgroup" /proc/$$/cgroup && mount --bind "$0/mountinfo" /proc/$$/mountinfo"#;
    for (options, activity) in [
        (&["-Xmx400m"][..], "short_of_memory"),
        (&["-Xmx300m"], "working"),
        // The group's usage is taken to include the pages that are in memory.
        (&["-Xmx400m", "-Xms400m", "-XX:+AlwaysPreTouch"], "working"),
    ] {
        let program = program("Work").jvm(["-XX:-UseContainerSupport"]).jvm(options);
        let mut command = lanner_run_with_mounts(mounts, folder.path());
        let jvm = start_command(command.arg(jdk_tool("java")).args(program.java_arguments()));
        await_activity(&jvm, activity);
        assert_eq!(compilers_of(jvm.pid()).is_empty(), activity == "short_of_memory");
        jvm.finish().assert_success().assert_silent();
    }
}

#[test]
fn the_compiler_leaves_when_the_machine_runs_short_and_comes_back() {
    let folder = scratch();
    let meminfo = folder.path().join("meminfo");
    let set_free_megabytes = |megabytes: u32| {
        // The file is never empty, and keeps its length.
        let mut file = fs::File::options().write(true).create(true).truncate(false).open(&meminfo).unwrap();
        file.write_all(format!("MemAvailable: {:9} kB\n", megabytes << 10).as_bytes()).unwrap();
    };
    set_free_megabytes(100);
    let mut command = lanner_run_with_mounts(r#"mount --bind "$0/meminfo" /proc/meminfo"#, folder.path());
    let jvm = start_command(command.arg("--strict").arg(jdk_tool("java")).args(program("Work").java_arguments()));
    await_activity(&jvm, "short_of_memory");
    assert!(compilers_of(jvm.pid()).is_empty());

    set_free_megabytes(1000);
    await_takeover(&jvm);
    let compiler = compilers_of(jvm.pid())[0];
    set_free_megabytes(50);
    wait_until("LLVM's process has ended", || children(compiler).is_empty());
    set_free_megabytes(30);
    wait_until("the compiler has ended", || !is_running(compiler));
    await_activity(&jvm, "short_of_memory");

    set_free_megabytes(1000);
    await_takeover(&jvm);
    jvm.finish().assert_success().assert_silent().assert_prints(READY_AND_DONE);
}
