//! LLVM runs in worker processes, since it can crash or take for ever. A dead worker costs one method.

use std::io::{self, BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use lanner_hotspot::{Backend, Explanation, Stage, Unit};
use lanner_protocol::{Code, receive, send};
use serde::{Deserialize, Serialize};

use crate::fault::FaultKind;
use crate::reuse::RemoteJob;
use crate::{Decline, STACK_SIZE, Target, thread_cpu_time};

/// How often a busy worker's memory is looked at.
const TICK_MS: i32 = 20;
const CONFUSED: &str = "its worker answered another task";

static RUNNING: Mutex<Vec<Running>> = Mutex::new(Vec::new());
/// The first death of a worker that had a task.
static FIRST_CRASH: OnceLock<Decline> = OnceLock::new();

struct Running {
    child: Child,
    has_task: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub unit: Unit,
    pub fault: Option<FaultKind>,
}

/// Generic, so that the sender can lend what the worker owns.
#[derive(Serialize, Deserialize)]
enum Task<J, R> {
    /// With the stages whose LLVM IR is wanted.
    Code(J, Vec<Stage>),
    /// For a server's client. The front end runs here too, since its input is not trusted.
    Entry(R),
}

#[derive(Serialize, Deserialize)]
enum Product {
    Code(Code),
    Entry(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
struct Finished {
    product: Result<Product, Decline>,
    explanation: Option<Explanation>,
    cpu_time: Duration,
}

#[derive(Serialize, Deserialize)]
enum FromWorker {
    /// Sent at once, so that it outlives a crash in a later stage.
    Module(Stage, String),
    Finished(Box<Finished>),
}

/// The worker's side: reads a `Target` and whether to explain, then answers each `Task`, until its input ends.
pub fn run_worker() -> Result<()> {
    // SAFETY: the limit is valid for the read, and `prctl` takes no pointer here.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    crate::start_logging(None);
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work)?;
    thread.join().unwrap_or_else(|_| Err(anyhow::anyhow!("the worker panicked")))
}

fn work() -> Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::BufWriter::new(io::stdout().lock()));
    let (target, explains): (Target, bool) = receive(&mut input)?;
    let backend = if explains { Backend::explaining } else { Backend::new }(&target.config, &target.machine)?;
    let mut counted = Duration::ZERO;
    while let Ok(task) = receive::<Task<Job, RemoteJob>>(&mut input) {
        let mut explanation = None;
        let mut compile = |unit: &Unit, stages: &[Stage]| {
            let code;
            (code, explanation) = backend.compile_and_explain(unit, |stage, module| {
                if stages.contains(&stage) {
                    drop(send(&mut output, &FromWorker::Module(stage, module.to_string())));
                }
            })?;
            Ok(code)
        };
        let product = Decline::on_panic(|| match task {
            Task::Code(job, stages) => {
                job.fault.inspect(|it| it.strike());
                compile(&job.unit, &stages).map(Product::Code)
            }
            Task::Entry(job) => job.run(|unit| compile(unit, &[])).map(Product::Entry),
        });
        let before = std::mem::replace(&mut counted, thread_cpu_time());
        let finished = Finished { product, explanation, cpu_time: counted - before };
        send(&mut output, &FromWorker::Finished(Box::new(finished)))?;
    }
    Ok(())
}

fn running() -> MutexGuard<'static, Vec<Running>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn set_has_task(id: u32, has_task: bool) {
    if let Some(worker) = running().iter_mut().find(|worker| worker.child.id() == id) {
        worker.has_task = has_task;
    }
}

/// For the end of the process. Threads that then miss their worker wait for good, rather than report a crash.
/// So this returns the crash of any worker that had died by itself.
pub fn end_all() -> Option<Decline> {
    let mut all = running();
    all.drain(..).for_each(|worker| drop(end(worker)));
    std::mem::forget(all);
    FIRST_CRASH.get().cloned()
}

fn end(Running { mut child, has_task }: Running) -> String {
    if has_task && let Ok(Some(status)) = child.try_wait() {
        FIRST_CRASH.get_or_init(|| crash(&status.to_string()));
    }
    drop(child.kill());
    child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
}

fn crash(status: &str) -> Decline {
    Decline::Crashed(format!("LLVM's process ended with {status}"))
}

/// The compiler's side. Its process starts when first needed, and again after a failure.
#[derive(Default)]
pub struct Worker {
    process: Option<Process>,
    explains: bool,
    /// These three are for the caller to take.
    pub cpu_time: Duration,
    pub modules: Vec<(Stage, String)>,
    pub explanation: Option<Explanation>,
}

struct Process {
    id: u32,
    target: Target,
    input: ChildStdin,
    output: ChildStdout,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub started: Instant,
    pub seconds: u32,
    pub megabytes: u32,
}

impl Worker {
    pub fn explaining() -> Worker {
        Worker { explains: true, ..Worker::default() }
    }

    /// Keeps the LLVM IR at `stages`.
    pub fn compile(&mut self, target: &Target, job: &Job, stages: &[Stage], bounds: Bounds) -> Result<Code, Decline> {
        match self.run(target, &Task::Code(job, stages.into()), bounds)? {
            Product::Code(code) => Ok(code),
            Product::Entry(_) => Err(Decline::Crashed(CONFUSED.into())),
        }
    }

    pub fn make_entry(&mut self, job: &RemoteJob, bounds: Bounds) -> Result<Vec<u8>, Decline> {
        match self.run(&job.recording.target, &Task::Entry(job), bounds)? {
            Product::Entry(entry) => Ok(entry),
            Product::Code(_) => Err(Decline::Crashed(CONFUSED.into())),
        }
    }

    fn run(&mut self, target: &Target, task: &Task<&Job, &RemoteJob>, bounds: Bounds) -> Result<Product, Decline> {
        // One that died while idle is no reason to lose a method.
        let is_dead = |it: &Process| {
            running()
                .iter_mut()
                .any(|Running { child, .. }| child.id() == it.id && !matches!(child.try_wait(), Ok(None)))
        };
        if self.process.as_ref().is_some_and(|it| it.target != *target || is_dead(it)) {
            self.discard();
        }
        let error = match self.try_run(target, task, bounds) {
            Ok(finished) => {
                self.cpu_time += finished.cpu_time;
                self.explanation = finished.explanation;
                // The allocator keeps what a large method took, which must not count against the next.
                let is_bloated =
                    self.process.as_ref().is_some_and(|it| megabytes(it.id) > (bounds.megabytes / 4).max(64));
                if is_bloated || finished.product.as_ref().is_err_and(Decline::is_fault) {
                    self.discard();
                }
                return finished.product;
            }
            Err(error) => error,
        };
        Err(match (error.kind(), self.discard()) {
            (io::ErrorKind::TimedOut, _) => Decline::TimedOut(bounds.seconds),
            (io::ErrorKind::OutOfMemory, _) => Decline::OutOfMemory(bounds.megabytes),
            (_, Some(status)) => crash(&status),
            (_, None) => Decline::Crashed(format!("LLVM's process did not start: {error}")),
        })
    }

    fn try_run(&mut self, target: &Target, task: &Task<&Job, &RemoteJob>, bounds: Bounds) -> io::Result<Finished> {
        let is_new = self.process.is_none();
        let process = match &mut self.process {
            Some(process) => process,
            none => none.insert(start(target)?),
        };
        set_has_task(process.id, true);
        let mut input = Watched { pipe: &mut process.input, worker: process.id, bounds };
        if is_new {
            send(&mut input, &(target, self.explains))?;
        }
        send(&mut input, task)?;
        let mut output = BufReader::new(Watched { pipe: &mut process.output, worker: process.id, bounds });
        loop {
            match receive(&mut output)? {
                FromWorker::Module(stage, text) => self.modules.push((stage, text)),
                FromWorker::Finished(finished) => {
                    set_has_task(process.id, false);
                    return Ok(*finished);
                }
            }
        }
    }

    /// Returns how it ended.
    pub fn discard(&mut self) -> Option<String> {
        let (id, mut all) = (self.process.take()?.id, running());
        let index = all.iter().position(|worker| worker.child.id() == id)?;
        Some(end(all.swap_remove(index)))
    }
}

fn start(target: &Target) -> io::Result<Process> {
    let mut all = running();
    let stderr = if crate::log_level().is_some() { Stdio::inherit() } else { Stdio::null() };
    // This path stays valid when the binary is replaced, so the worker is always of the same build.
    let mut command = Command::new("/proc/self/exe");
    let mut child =
        command.arg0("lanner").arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    let process = pipes.map(|(input, output)| Process { id: child.id(), target: target.clone(), input, output });
    all.push(Running { child, has_task: true });
    process.ok_or_else(|| io::Error::other("it has no pipes"))
}

/// What the process holds in memory, without the libraries that it shares.
fn megabytes(process: u32) -> u32 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok());
    kilobytes.map_or(0, |it: u32| it / 1024)
}

/// A worker's pipe, which gives up when the worker is over its bounds.
struct Watched<'a, P> {
    pipe: &'a mut P,
    worker: u32,
    bounds: Bounds,
}

impl<P: AsRawFd> Watched<'_, P> {
    fn wait(&self, events: libc::c_short) -> io::Result<()> {
        let mut wanted = libc::pollfd { fd: self.pipe.as_raw_fd(), events, revents: 0 };
        loop {
            // SAFETY: `wanted` is one valid entry.
            let is_ready = unsafe { libc::poll(&mut wanted, 1, TICK_MS) } == 1;
            if events == libc::POLLIN && megabytes(self.worker) > self.bounds.megabytes {
                return Err(io::ErrorKind::OutOfMemory.into());
            } else if is_ready {
                return Ok(());
            } else if self.bounds.started.elapsed().as_secs() >= self.bounds.seconds.into() {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for Watched<'_, ChildStdout> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.wait(libc::POLLIN)?;
        self.pipe.read(bytes)
    }
}

impl io::Write for Watched<'_, ChildStdin> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait(libc::POLLOUT)?;
        // A pipe that is ready takes this much without blocking.
        self.pipe.write(&bytes[..bytes.len().min(libc::PIPE_BUF)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
