//! Runs the agent in a real JVM, with this executable standing in for the compiler.

mod compiler;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const JDK: &str = env!("LANNER_AGENT_JDK");
const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/agent-conversation");
/// For runs that end as soon as something has happened.
const LONG_MS: u32 = 60_000;

fn main() {
    let arguments: Vec<String> = env::args().collect();
    if arguments.last().is_some_and(|argument| argument.starts_with("--pid=")) {
        return compiler::play(&arguments[1]);
    }
    fs::create_dir_all(FOLDER).unwrap();
    fs::write(Path::new(FOLDER).join("agent.jar"), lanner_agent::JAR).unwrap();
    fs::write(Path::new(FOLDER).join("agent.so"), lanner_agent::STARTER).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conversation/Sample.java");
    let javac = Command::new(format!("{JDK}/bin/javac")).args(["--release", "17", "-d", FOLDER, source]).status();
    assert!(javac.unwrap().success());

    let (fault, strict) = ("lanner: the compiler failed on Sample.hot: lost", "; stopping because of --strict\n");
    let without = "; the application runs without Lanner\n";
    let installed = "no welcome\nfarewell: 1 invalidated\n1 fault while answering a question\n";
    check("install,--stats=x", &[], LONG_MS, (0, "replaced\n", installed));
    // The profile is then C1's alone, as it is by chance when C1 is quick.
    check("install,--stats=x", &["-Xbatch"], LONG_MS, (0, "replaced\n", installed));
    check("die,--strict", &[], LONG_MS, (70, "", &format!("lost: false\n{fault}{strict}farewell: 0 invalidated\n")));
    check("hang,--strict", &[], LONG_MS, (70, "", &format!("lost: true\n{fault}{strict}farewell: 0 invalidated\n")));
    check("unfit,--strict", &[], LONG_MS, (70, "", &format!("lanner: unfit{strict}")));
    let unstartable = format!("lanner: the compiler cannot be started: it ended unexpectedly{strict}");
    check("exit,--strict", &[], LONG_MS, (70, "", &unstartable));
    let epsilon =
        format!("lanner: the collector is Epsilon, and Lanner needs G1, Serial, Parallel, ZGC or Shenandoah{without}");
    check("install", &["-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC"], 100, (0, "unchanged\n", &epsilon));
}

fn check(words: &str, options: &[&str], run_ms: u32, expected: (i32, &str, &str)) {
    let executable = env::current_exe().unwrap().into_os_string().into_encoded_bytes();
    let executable: String = executable.iter().map(|byte| format!("%{byte:02X}")).collect();
    let output = Command::new(format!("{JDK}/bin/java"))
        .current_dir(FOLDER)
        .env_remove("JAVA_TOOL_OPTIONS")
        .args(["-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI", "-XX:+UseJVMCICompiler"])
        .args(["-XX:-UseJVMCINativeLibrary", "-XX:JVMCIThreads=2", "-Djvmci.Compiler=lanner"])
        .args(["--add-exports=jdk.internal.vm.ci/jdk.vm.ci.services=ALL-UNNAMED", "-Xbootclasspath/a:agent.jar"])
        .arg(format!("-agentpath:{FOLDER}/agent.so={executable},{words}"))
        .args(["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Sample::hot"])
        .args(options)
        .args(["-cp", ".", "Sample", &run_ms.to_string()])
        .output()
        .unwrap();
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!((output.status.code().unwrap(), &*stdout, &*stderr), expected, "{words} {options:?}");
    println!("ok: {words} {options:?}");
}
