//! LLVM runs in worker processes, since it can crash or take for ever. A dead worker costs one method.

mod bounds;
mod children;
mod main_loop;
mod messages;

use std::io::{self, BufReader};
use std::time::Duration;

use lanner_hotspot::{Explanation, Stage, Unit};
use lanner_protocol::{Code, receive, send};

pub use self::bounds::Bounds;
use self::bounds::{BoundedPipe, private_megabytes};
use self::children::Pipes;
pub use self::children::{end_all, end_for_memory};
pub use self::main_loop::{Compile, JobHandler, run_worker};
use self::messages::{Finished, FromWorker, Greeting, Product, Task};
use crate::{Decline, Target, naps};

/// An idle worker that holds no more than this is always kept.
const MIN_BLOATED_MEGABYTES: u32 = 64;

/// The compiler's side of a worker. Its process starts when first needed, and again after a failure.
#[derive(Default)]
pub struct Worker {
    process: Option<Process>,
    explains: bool,
    cpu_time: Duration,
    modules: Vec<(Stage, String)>,
    explanation: Option<Explanation>,
}

struct Process {
    pipes: Pipes,
    target: Target,
}

impl Worker {
    /// Returns a worker whose code has line information and LLVM's remarks.
    pub fn explaining() -> Worker {
        Worker { explains: true, ..Worker::default() }
    }

    /// Keeps the LLVM IR at each of `stages`.
    pub fn compile(&mut self, target: &Target, unit: &Unit, stages: &[Stage], bounds: Bounds) -> Result<Code, Decline> {
        match self.run(target, &Task::Compile { unit, stages: stages.into() }, bounds)? {
            Product::Code(code) => Ok(code),
            Product::Bytes(_) => Err(wrong_product()),
        }
    }

    /// Hands bytes to the [`JobHandler`]. A server runs the front end there too, since its input is not trusted.
    pub fn run_job(&mut self, target: &Target, job: &[u8], bounds: Bounds) -> Result<Vec<u8>, Decline> {
        match self.run(target, &Task::Job(job.into()), bounds)? {
            Product::Bytes(bytes) => Ok(bytes),
            Product::Code(_) => Err(wrong_product()),
        }
    }

    /// Makes the worker fail as it might in a compilation, and returns what the compiler makes of that.
    #[cfg(feature = "faults")]
    pub fn fail(&mut self, target: &Target, fault: crate::ProcessFault, bounds: Bounds) -> Decline {
        self.run(target, &Task::Fail(fault), bounds).err().unwrap_or_else(wrong_product)
    }

    /// Returns the CPU time that it has used since the last call.
    pub fn take_cpu_time(&mut self) -> Duration {
        std::mem::take(&mut self.cpu_time)
    }

    pub(crate) fn take_modules(&mut self) -> Vec<(Stage, String)> {
        std::mem::take(&mut self.modules)
    }

    pub(crate) fn take_explanation(&mut self) -> Option<Explanation> {
        self.explanation.take()
    }

    /// Ends the process, if there is one, and returns its exit status in words.
    pub fn stop(&mut self) -> Option<String> {
        children::end(self.process.take()?.pipes.pid)
    }

    fn run(&mut self, target: &Target, task: &Task<&Unit>, bounds: Bounds) -> Result<Product, Decline> {
        // A worker that died while idle is no reason to lose a method.
        if let Some(process) = &self.process
            && (process.target != *target || children::has_died(process.pipes.pid))
        {
            self.stop();
        }
        let finished = match self.exchange(target, task, bounds) {
            Ok(finished) => finished,
            Err(error) => return Err(self.stop_after(&error, bounds)),
        };
        self.cpu_time += finished.cpu_time;
        self.explanation = finished.explanation;
        if self.is_bloated(bounds) || finished.product.as_ref().is_err_and(Decline::is_fault) {
            self.stop();
        }
        finished.product
    }

    /// The allocator keeps what a large method took, which must not count against the next.
    fn is_bloated(&self, bounds: Bounds) -> bool {
        let max_megabytes = MIN_BLOATED_MEGABYTES.max(bounds.megabytes / 4);
        self.process.as_ref().is_some_and(|process| private_megabytes(process.pipes.pid) > max_megabytes)
    }

    fn stop_after(&mut self, error: &io::Error, bounds: Bounds) -> Decline {
        let is_for_memory =
            self.process.as_ref().is_some_and(|process| children::is_ended_for_memory(process.pipes.pid));
        let exit_status = self.stop();
        match (error.kind(), exit_status) {
            _ if is_for_memory => Decline::ShortOfMemory,
            (io::ErrorKind::TimedOut, _) => Decline::TimedOut(bounds.seconds),
            (io::ErrorKind::OutOfMemory, _) => Decline::OutOfMemory(bounds.megabytes),
            (_, Some(status)) => children::crash(&status),
            (_, None) => Decline::Crashed(format!("LLVM's process did not start: {error}")),
        }
    }

    fn exchange(&mut self, target: &Target, task: &Task<&Unit>, bounds: Bounds) -> io::Result<Finished> {
        let is_new = self.process.is_none();
        let process = match &mut self.process {
            Some(process) => process,
            none => none.insert(Process { pipes: children::start()?, target: target.clone() }),
        };
        let pid = process.pipes.pid;
        children::set_has_task(pid, true);
        let mut input = BoundedPipe { pipe: &mut process.pipes.input, pid, bounds };
        if is_new {
            let takes_naps = naps::are_enabled();
            send(&mut input, &Greeting { target: target.clone(), explains: self.explains, takes_naps })?;
        }
        send(&mut input, task)?;
        let mut output = BufReader::new(BoundedPipe { pipe: &mut process.pipes.output, pid, bounds });
        loop {
            match receive(&mut output)? {
                FromWorker::Module(stage, text) => self.modules.push((stage, text)),
                FromWorker::Finished(finished) => {
                    children::set_has_task(pid, false);
                    return Ok(*finished);
                }
            }
        }
    }
}

fn wrong_product() -> Decline {
    Decline::Crashed("its worker answered another task".into())
}
