//! LLVM runs in worker processes, since it can crash or take for ever. A dead worker costs one method.

use std::io::{self, BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use lanner_hotspot::{Backend, Unit};
use lanner_protocol::{Code, receive, send};
use serde::{Deserialize, Serialize};

use crate::fault::FaultKind;
use crate::{Decline, Target, thread_cpu_time};

const MAX_MEMORY: u64 = 1 << 30;

static RUNNING: Mutex<Vec<Child>> = Mutex::new(Vec::new());

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub unit: Unit,
    pub fault: Option<FaultKind>,
}

#[derive(Serialize, Deserialize)]
struct Finished {
    code: Result<Code, Decline>,
    cpu_time: Duration,
}

/// The worker's side: reads a `Target`, then answers each `Job`, until its input ends.
pub fn run_worker() -> Result<()> {
    // SAFETY: the limits are valid for the reads, and `prctl` takes no pointer here.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: MAX_MEMORY, rlim_max: MAX_MEMORY });
    }
    crate::start_logging();
    let (mut input, mut output) = (io::stdin().lock(), io::BufWriter::new(io::stdout().lock()));
    let target: Target = receive(&mut input)?;
    let backend = Backend::new(&target.config, &target.machine)?;
    let mut counted = Duration::ZERO;
    while let Ok(job) = receive::<Job>(&mut input) {
        let code = Decline::on_panic(|| {
            job.fault.inspect(|it| it.strike());
            Ok(backend.compile(&job.unit, |_, _| ())?)
        });
        let before = std::mem::replace(&mut counted, thread_cpu_time());
        send(&mut output, &Finished { code, cpu_time: counted - before })?;
    }
    Ok(())
}

fn running() -> MutexGuard<'static, Vec<Child>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For the end of the process. Threads that then miss their worker wait for good, rather than report a crash.
pub fn end_all() {
    let mut all = running();
    all.drain(..).for_each(|child| drop(end(child)));
    std::mem::forget(all);
}

fn end(mut child: Child) -> String {
    drop(child.kill());
    child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
}

/// The compiler's side. Its process starts when first needed, and again after a failure.
#[derive(Default)]
pub struct Worker {
    process: Option<Process>,
    /// For the caller to take.
    pub cpu_time: Duration,
}

struct Process {
    id: u32,
    input: ChildStdin,
    output: ChildStdout,
}

impl Worker {
    /// None if the deadline passed.
    pub fn compile(&mut self, target: &Target, job: &Job, deadline: Instant) -> Option<Result<Code, Decline>> {
        // One that died while idle is no reason to lose a method.
        let is_dead = |it: &Process| {
            running().iter_mut().any(|child| child.id() == it.id && !matches!(child.try_wait(), Ok(None)))
        };
        if self.process.as_ref().is_some_and(is_dead) {
            self.discard();
        }
        match self.try_compile(target, job, deadline) {
            Ok(finished) => {
                self.cpu_time += finished.cpu_time;
                if finished.code.as_ref().is_err_and(Decline::is_fault) {
                    self.discard();
                }
                Some(finished.code)
            }
            Err(error) => {
                let why = self.discard().map_or_else(
                    || format!("LLVM's process did not start: {error}"),
                    |it| format!("LLVM's process ended with {it}"),
                );
                (error.kind() != io::ErrorKind::TimedOut).then_some(Err(Decline::Crashed(why)))
            }
        }
    }

    fn try_compile(&mut self, target: &Target, job: &Job, deadline: Instant) -> io::Result<Finished> {
        let process = match &mut self.process {
            Some(process) => process,
            none => {
                let process = none.insert(start()?);
                send(&mut Timed(&mut process.input, deadline), target)?;
                process
            }
        };
        send(&mut Timed(&mut process.input, deadline), job)?;
        receive(&mut BufReader::new(Timed(&mut process.output, deadline)))
    }

    /// Returns how it ended.
    fn discard(&mut self) -> Option<String> {
        let (id, mut all) = (self.process.take()?.id, running());
        let index = all.iter().position(|child| child.id() == id)?;
        Some(end(all.swap_remove(index)))
    }
}

fn start() -> io::Result<Process> {
    let mut all = running();
    let stderr = if tracing::enabled!(tracing::Level::ERROR) { Stdio::inherit() } else { Stdio::null() };
    // This path stays valid when the binary is replaced, so the worker is always of the same build.
    let mut command = Command::new("/proc/self/exe");
    let mut child =
        command.arg0("lanner").arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    let process = pipes.map(|(input, output)| Process { id: child.id(), input, output });
    all.push(child);
    process.ok_or_else(|| io::Error::other("it has no pipes"))
}

/// A pipe that gives up at a deadline.
struct Timed<'a, P>(&'a mut P, Instant);

impl<P: AsRawFd> Timed<'_, P> {
    fn wait(&self, events: libc::c_short) -> io::Result<()> {
        let mut wanted = libc::pollfd { fd: self.0.as_raw_fd(), events, revents: 0 };
        let left = self.1.saturating_duration_since(Instant::now()).as_millis() as i32;
        // SAFETY: `wanted` is one valid entry.
        match unsafe { libc::poll(&mut wanted, 1, left) } {
            0 => Err(io::ErrorKind::TimedOut.into()),
            1 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Read for Timed<'_, ChildStdout> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.wait(libc::POLLIN)?;
        self.0.read(bytes)
    }
}

impl io::Write for Timed<'_, ChildStdin> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait(libc::POLLOUT)?;
        // A pipe that is ready takes this much without blocking.
        self.0.write(&bytes[..bytes.len().min(libc::PIPE_BUF)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
