//! Under `--strict`, a failure decides the exit status even if the program ends before the failure has stopped it.
//!
//! Each test holds the news of a failure back at one point on its way, and ends the program meanwhile.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use crate::common::*;

const ENDINGS: [&str; 3] = ["return", "exit", "halt"];
/// Gives an ending program time to get ahead of the failure. The expected result does not depend on it.
const HEAD_START: Duration = Duration::from_millis(500);

struct Jvm {
    process: Running,
    folder: TempDir,
}

/// HotSpot requests only `hot`, so the compiler does nothing before the test has made that method hot.
fn program(ending: &str) -> Program {
    let program = Program::new("tests/programs/agent", "Ending").args([ending]);
    let only_hot = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Ending::hot"];
    program.options(["--strict", "--compile-timeout=150"]).jvm(only_hot)
}

impl Jvm {
    fn start(program: Program) -> Jvm {
        let folder = scratch();
        let mut process = Running::start(&mut program.lanner_command(&folder.path().join("stats.json")));
        process.wait_for("ready");
        Jvm { process, folder }
    }

    fn stats_path(&self) -> PathBuf {
        self.folder.path().join("stats.json")
    }

    fn heat(&mut self) {
        self.process.write(".");
    }

    fn heat_until(&mut self, outcome: Outcome) {
        self.heat();
        wait_until("the compilation has ended", || Stats::read(&self.stats_path()).has("Ending.hot", outcome));
    }

    fn end(&mut self) {
        self.process.write(".");
        self.process.wait_for("ending");
        thread::sleep(HEAD_START);
    }

    /// The compiler cannot exit until the test has read the pipe, and the agent waits for that exit.
    fn turn_stats_into_a_pipe(&self) {
        fs::remove_file(self.stats_path()).unwrap();
        make_pipe(&self.stats_path());
    }

    #[track_caller]
    fn assert_stopped(self, why: &str) {
        self.process.finish().assert_status(70).assert_says(why).assert_says("stopping because of --strict");
    }
}

fn make_pipe(path: &Path) {
    run(command("mkfifo").arg(path)).assert_success();
}

fn await_compiler(jvm: &Jvm) -> u32 {
    wait_until("the compiler has started", || !compilers_of(jvm.process.pid()).is_empty());
    compilers_of(jvm.process.pid())[0]
}

fn await_child(parent: u32) -> u32 {
    wait_until("a child has started", || !children(parent).is_empty());
    children(parent)[0]
}

#[test]
fn with_no_failure_the_status_is_the_programs_own() {
    for ending in ENDINGS {
        let mut jvm = Jvm::start(program(ending));
        jvm.heat_until(Outcome::Compiled);
        jvm.end();
        jvm.process.finish().assert_success().assert_silent();
    }
}

#[test]
fn the_agent_is_still_stopping_the_jvm() {
    for ending in ENDINGS {
        let mut jvm = Jvm::start(program(ending).options(["--fault=compiler-panic=Ending.hot"]));
        jvm.turn_stats_into_a_pipe();
        jvm.heat();
        jvm.process.wait_for_error("stopping because of --strict");
        jvm.end();
        assert!(Stats::read(&jvm.stats_path()).has("Ending.hot", Outcome::Declined));
        jvm.assert_stopped("the compiler crashed: injected fault");
    }
}

#[test]
fn only_the_compiler_knows_of_its_crash() {
    for ending in ENDINGS {
        // The compiler logs a decline before it tells the agent, and this log is a pipe that is full.
        let folder = scratch();
        let log = folder.path().join("log");
        make_pipe(&log);
        let mut pipe = File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(&log).unwrap();
        while pipe.write(&[0; 4096]).is_ok() {}

        let mut jvm =
            Jvm::start(program(ending).options(["--fault=worker-kill=Ending.hot", "--log-file"]).options([&log]));
        jvm.heat_until(Outcome::Declined);
        jvm.end();
        jvm.assert_stopped("the compiler failed on Ending.hot");
    }
}

#[test]
fn the_compiler_has_not_noticed_that_its_worker_died() {
    for ending in ENDINGS {
        let mut jvm = Jvm::start(program(ending).options(["--fault=worker-hang=Ending.hot"]));
        jvm.heat();
        let compiler = await_compiler(&jvm);
        let worker = await_child(compiler);
        // Until the worker runs its own program, the compiler is still inside the call that starts it.
        let arguments = format!("/proc/{worker}/cmdline");
        wait_until("the worker runs", || fs::read_to_string(&arguments).unwrap().ends_with("worker\0"));
        signal(compiler, libc::SIGSTOP);
        signal(worker, libc::SIGKILL);
        wait_until("the worker is dead", || !is_running(worker));
        jvm.end();
        signal(compiler, libc::SIGCONT);
        jvm.assert_stopped("LLVM's process ended with signal: 9");
    }
}

#[test]
fn nobody_has_noticed_that_the_compiler_died() {
    for ending in ENDINGS {
        let mut jvm = Jvm::start(program(ending));
        jvm.heat_until(Outcome::Compiled);
        let compiler = await_compiler(&jvm);
        signal(compiler, libc::SIGKILL);
        wait_until("the compiler is dead", || !is_running(compiler));
        jvm.end();
        jvm.assert_stopped("the compiler crashed: its process died");
    }
}

#[test]
fn a_compiler_that_is_terminated_with_the_application_has_not_crashed() {
    let mut jvm = Jvm::start(program("return"));
    jvm.heat_until(Outcome::Compiled);
    let compiler = await_compiler(&jvm);
    signal(compiler, libc::SIGTERM);
    jvm.process.stop_with(libc::SIGTERM).assert_status(128 + libc::SIGTERM).assert_silent();
    wait_until("the compiler has ended", || !is_running(compiler));
}

#[test]
fn the_compiler_is_still_refusing_the_cache() {
    let cache = scratch();
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o777)).unwrap();
    for ending in ENDINGS {
        let mut jvm = Jvm::start(program(ending).cached(cache.path()));
        jvm.turn_stats_into_a_pipe();
        jvm.heat();
        await_compiler(&jvm);
        jvm.end();
        assert!(Stats::read(&jvm.stats_path()).methods.is_empty());
        jvm.assert_stopped("others can write it");
    }
}
