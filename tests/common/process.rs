//! Child processes with a clean environment, captured output and a deadline.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use tempfile::TempDir;
use wait_timeout::ChildExt;

use super::credentials::{check_bucket_is_local, replace_aws_variables};

/// Only a hang takes this long.
pub const TIMEOUT: Duration = Duration::from_secs(180);

/// A folder that is removed when dropped.
pub fn scratch() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// Like `scratch`, with no folder above it that another user can write, whatever the checkout's modes are.
pub fn private_folder() -> TempDir {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir_in("/tmp").unwrap()
}

/// A command that the developer's own JVM options, Lanner options, cache and AWS account do not reach.
/// It runs in Cargo's temporary folder, which is where a crashed JVM leaves its `hs_err` file.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let ours = env::vars_os().map(|(name, _)| name).filter(|name| name.as_encoded_bytes().starts_with(b"LANNER_"));
    for name in ours.chain(["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(Into::into)) {
        command.env_remove(name);
    }
    replace_aws_variables(&mut command);
    let temporary = Path::new(env!("CARGO_TARGET_TMPDIR"));
    // The other tier compiles little, and late. Its tests ask for it.
    command.env("LANNER_TIER", "replace-c2");
    // The tests of the cache have private ones. No other may depend on what ran before.
    command.env("LANNER_NO_CACHE", "1");
    command.env("XDG_CACHE_HOME", temporary.join("cache")).current_dir(temporary);
    command
}

pub fn lanner() -> Command {
    command(env!("CARGO_BIN_EXE_lanner"))
}

/// Runs the arguments that follow, after a shell has made these mounts for them alone. `$0` in them is the folder.
pub fn with_mounts(mounts: &str, folder: &Path) -> Command {
    let mut command = command("unshare");
    // SAFETY: `geteuid` takes no arguments and cannot fail.
    if unsafe { libc::geteuid() } != 0 {
        command.arg("--map-root-user");
    }
    command.args(["--mount", "sh", "-c", &format!(r#"{mounts} && exec "$@""#)]).arg(folder);
    command
}

pub fn script(path: &Path, body: &str) {
    // A file that this process holds open for writing is "busy" in the children that other tests fork.
    run(command("sh").args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#]).arg(path).arg(body)).assert_success();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs to the end, with no input.
pub fn run(command: &mut Command) -> Output {
    Running::start(command).finish()
}

#[track_caller]
pub fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < TIMEOUT, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(process: u32, number: i32) {
    // SAFETY: `kill` touches no memory of this process.
    assert_eq!(unsafe { libc::kill(process.try_into().unwrap(), number) }, 0);
}

/// None for a process that has ended.
fn parent_of(process: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z").and(fields.next())?.parse().ok()
}

pub fn is_running(process: u32) -> bool {
    parent_of(process).is_some()
}

fn all_processes() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

pub fn children(parent: u32) -> Vec<u32> {
    all_processes().filter(|&process| parent_of(process) == Some(parent)).collect()
}

pub fn descendants(process: u32) -> Vec<u32> {
    children(process).into_iter().flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

/// A JVM has at most one at a time, which is not its child.
pub fn compilers_of(jvm: u32) -> Vec<u32> {
    let last_argument = format!("\0--pid={jvm}\0");
    let names_jvm = |process: u32| {
        fs::read(format!("/proc/{process}/cmdline")).is_ok_and(|words| words.ends_with(last_argument.as_bytes()))
    };
    // A worker has the compiler's arguments until it runs its own program.
    all_processes().filter(|&process| names_jvm(process) && !parent_of(process).is_some_and(names_jvm)).collect()
}

/// Killed when dropped. The output goes to files, so that neither side can block on a full pipe.
pub struct Running {
    child: Child,
    command: String,
    streams: TempDir,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        check_bucket_is_local(command).unwrap_or_else(|why| panic!("{why}: {command:?}"));
        let streams = scratch();
        let file = |name| fs::File::options().append(true).create(true).open(streams.path().join(name)).unwrap();
        command.stdin(Stdio::piped()).stdout(file("stdout")).stderr(file("stderr"));
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Running { child, command: format!("{command:?}"), streams }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn write(&mut self, input: &str) {
        self.child.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
    }

    /// Returns stdout so far, once it contains `text`.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_in("stdout", text)
    }

    #[track_caller]
    pub fn wait_for_error(&mut self, text: &str) -> String {
        self.wait_in("stderr", text)
    }

    #[track_caller]
    fn wait_in(&mut self, stream: &str, text: &str) -> String {
        wait_until(text, || self.read(stream).contains(text) || self.child.try_wait().unwrap().is_some());
        let found = self.read(stream);
        assert!(found.contains(text), "{} ended early:\n{}{}", self.command, self.read("stdout"), self.read("stderr"));
        found
    }

    /// Sends the signal and waits for the end. The input stays open, so that only the signal can end the process.
    pub fn stop_with(mut self, number: i32) -> Output {
        let _input = self.child.stdin.take();
        signal(self.pid(), number);
        self.finish()
    }

    /// Closes the input and waits for the end.
    pub fn finish(self) -> Output {
        self.finish_within(TIMEOUT)
    }

    pub fn finish_within(mut self, timeout: Duration) -> Output {
        drop(self.child.stdin.take());
        let status = self.child.wait_timeout(timeout).unwrap();
        let (stdout, stderr) = (self.read("stdout"), self.read("stderr"));
        let Some(status) = status else { panic!("{} still runs after {timeout:?}:\n{stdout}{stderr}", self.command) };
        Output { status, stdout, stderr, pid: self.pid(), command: self.command.clone() }
    }

    pub fn read(&self, stream: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.streams.path().join(stream)).unwrap()).into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub pid: u32,
    command: String,
}

impl Output {
    #[track_caller]
    pub fn assert_status(&self, status: i32) -> &Self {
        assert!(self.status.code() == Some(status), "expected status {status} from {self}");
        self
    }

    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        self.assert_status(0)
    }

    #[track_caller]
    pub fn assert_silent(&self) -> &Self {
        assert!(self.stderr.is_empty(), "expected nothing on stderr from {self}");
        self
    }

    #[track_caller]
    pub fn assert_prints(&self, stdout: &str) -> &Self {
        assert!(self.stdout == stdout, "expected the output\n{stdout}\nfrom {self}");
        self
    }

    /// Stderr is one `lanner: ` line that contains `text`, apart from the JVM's notices about its variables.
    #[track_caller]
    pub fn assert_says(&self, text: &str) -> &Self {
        let lines: Vec<_> = self.stderr.lines().filter(|line| !line.contains("Picked up ")).collect();
        let is_said = matches!(*lines, [line] if line.starts_with("lanner: ") && line.contains(text));
        assert!(is_said, "expected one message with {text:?} from {self}");
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}\n--- stdout\n{}--- stderr\n{}", self.command, self.status, self.stdout, self.stderr)
    }
}
