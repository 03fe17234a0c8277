//! Repeats recorded compilations with no JVM. As in a live one, LLVM runs in workers.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use lanner_hotspot::{Explanation, Stage, Unit};
use lanner_ir::Function;
use lanner_metadata::Assumption;
use lanner_optimizer::notes::Notes;
use lanner_protocol::Code;

use crate::worker::{Bounds, Job, Worker};
use crate::{Decline, Recording, STACK_SIZE, Step, thread_cpu_time};

/// Tells apart things that differ by accident. It is no defence against forgery.
pub fn digest(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}

/// Of all that the VM is given: the bytes, relocations, stack maps and assumptions.
pub fn code_digest(code: &Code) -> String {
    digest(&postcard::to_stdvec(code).expect("the code came through the same encoding"))
}

/// The first half of a compilation.
pub struct Trace {
    /// The IR at each step that was reached, if asked for.
    pub steps: Vec<(Step, Function)>,
    pub notes: Notes,
    pub cpu_time: Duration,
    result: Result<(Job, Vec<Assumption>), Decline>,
}

impl Trace {
    pub fn new(recording: &Recording, keeps_steps: bool) -> Trace {
        let (mut steps, mut notes, started) = (Vec::new(), Notes::default(), thread_cpu_time());
        let result = recording.optimize_noting(keeps_steps.then_some(&mut notes), |step, f, _| {
            steps.extend(keeps_steps.then(|| (step, f.clone())));
        });
        let result = result.map(|(unit, assumptions)| (Job { unit, fault: None }, assumptions));
        Trace { steps, notes, cpu_time: thread_cpu_time() - started, result }
    }

    pub fn unit(&self) -> Result<&Unit, &Decline> {
        self.result.as_ref().map(|(job, _)| &job.unit)
    }
}

/// The second half.
pub struct Replay {
    pub code: Result<Code, Decline>,
    /// The LLVM IR at each stage that was asked for and reached.
    pub modules: Vec<(Stage, String)>,
    pub explanation: Option<Explanation>,
    /// Of both halves.
    pub cpu_time: Duration,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Limits {
    /// How many methods to compile at once [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    pub threads: Option<u32>,

    /// Decline a method on which LLVM spends longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    pub compile_timeout: u32,

    /// Decline a method for which LLVM needs more memory than this
    #[arg(long, value_name = "MB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..))]
    pub compile_memory: u32,
}

/// One thread's workers. They are copies of the running program, which must be `lanner`.
pub struct Replayer {
    limits: Limits,
    plain: Worker,
    explaining: Worker,
}

impl Replayer {
    /// Gives each item to `work` on some thread, and the results to `take` in the items' order, until that fails.
    pub fn each<I: Sync, T: Send, E>(
        limits: Limits,
        items: &[I],
        work: impl Fn(&mut Replayer, &I) -> T + Sync,
        mut take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        crate::start_logging(None);
        let cores = || std::thread::available_parallelism().map_or(1, Into::into);
        let (threads, next) = (limits.threads.map_or_else(cores, |it| it as usize), AtomicUsize::new(0));
        std::thread::scope(|scope| {
            let (sender, results) = std::sync::mpsc::sync_channel(threads);
            for sender in std::iter::repeat_n(sender, threads.min(items.len())) {
                let (next, work) = (&next, &work);
                let run = move || {
                    let mut replayer = Replayer { limits, plain: Worker::default(), explaining: Worker::explaining() };
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        if items.get(index).is_none_or(|it| sender.send((index, work(&mut replayer, it))).is_err()) {
                            break;
                        }
                    }
                };
                std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run).expect("a thread starts");
            }
            let (mut waiting, mut taken) = (BTreeMap::new(), 0);
            for (index, result) in results {
                waiting.insert(index, result);
                while let Some(result) = waiting.remove(&taken) {
                    taken += 1;
                    take(result)?;
                }
            }
            Ok(())
        })
    }

    /// Exactly as `lanner run` would.
    pub fn compile(&mut self, recording: &Recording, trace: &Trace, stages: &[Stage]) -> Replay {
        replay(&mut self.plain, self.limits, recording, trace, stages)
    }

    /// With line information and remarks.
    pub fn explain(&mut self, recording: &Recording, trace: &Trace, stages: &[Stage]) -> Replay {
        replay(&mut self.explaining, self.limits, recording, trace, stages)
    }
}

impl Drop for Replayer {
    fn drop(&mut self) {
        self.plain.discard();
        self.explaining.discard();
    }
}

fn replay(worker: &mut Worker, limits: Limits, recording: &Recording, trace: &Trace, stages: &[Stage]) -> Replay {
    let bounds = Bounds { started: Instant::now(), seconds: limits.compile_timeout, megabytes: limits.compile_memory };
    let code = trace.result.as_ref().map_err(Clone::clone).and_then(|(job, assumptions)| {
        Ok(Code { assumptions: assumptions.clone(), ..worker.compile(&recording.target, job, stages, bounds)? })
    });
    Replay {
        code,
        modules: std::mem::take(&mut worker.modules),
        explanation: worker.explanation.take(),
        cpu_time: trace.cpu_time + std::mem::take(&mut worker.cpu_time),
    }
}
