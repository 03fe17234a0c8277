//! Repeats recorded compilations with no JVM. As in a live one, LLVM runs in workers.

use std::collections::VecDeque;
use std::hash::Hasher;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use lanner_hotspot::{Explanation, Stage, Unit};
use lanner_ir::Function;
use lanner_metadata::Assumption;
use lanner_optimizer::notes::Notes;
use lanner_protocol::Code;

use crate::worker::{Bounds, Worker};
use crate::{Decline, Recording, STACK_BYTES, Step, logging, thread_cpu_time};

/// How far each thread may run ahead of the oldest unfinished item. This bounds the results that wait in memory.
const LOOKAHEAD_ITEMS: usize = 64;

/// Tells apart things that differ by accident. It is no defence against forgery.
pub fn digest(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}

/// Digests all that the VM is given: the bytes, relocations, stack maps and assumptions.
pub fn code_digest(code: &Code) -> String {
    digest(&postcard::to_stdvec(code).expect("the code came through the same encoding"))
}

/// What the front end and the optimizer make of a recording.
pub struct Trace {
    /// The IR at each step that was reached, if it was asked for.
    pub steps: Vec<(Step, Function)>,
    pub notes: Notes,
    pub cpu_time: Duration,
    result: Result<(Unit, Vec<Assumption>), Decline>,
}

impl Trace {
    pub fn new(recording: &Recording, keeps_steps: bool) -> Trace {
        let started = thread_cpu_time();
        let mut steps = Vec::new();
        let mut notes = Notes::default();
        let result = if keeps_steps {
            recording.optimize_noting(Some(&mut notes), |step, function, _| steps.push((step, function.clone())))
        } else {
            recording.optimize_noting(None, |_, _, _| ())
        };
        Trace { steps, notes, cpu_time: thread_cpu_time() - started, result }
    }

    pub fn unit(&self) -> Result<&Unit, &Decline> {
        self.result.as_ref().map(|(unit, _)| unit)
    }
}

/// What LLVM and the patcher make of a trace.
pub struct Replay {
    pub code: Result<Code, Decline>,
    /// The LLVM IR at each stage that was asked for and reached.
    pub modules: Vec<(Stage, String)>,
    pub explanation: Option<Explanation>,
    /// This includes the trace's.
    pub cpu_time: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// None means one thread for each core.
    pub threads: Option<usize>,
    /// These two bound LLVM's work on each method.
    pub seconds: u32,
    pub megabytes: u32,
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
        logging::start(None);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = limits.threads.unwrap_or(cores).min(items.len()).max(1);
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        let pool = builder.build().expect("threads start");
        let new_replayer = || Replayer { limits, plain: Worker::default(), explaining: Worker::explaining() };
        let replayers: Vec<_> = (0..threads).map(|_| Mutex::new(new_replayer())).collect();
        let work_on_this_thread = |item: &I| {
            let thread = rayon::current_thread_index().expect("it runs in the pool");
            work(&mut replayers[thread].lock().expect("no earlier item panicked"), item)
        };

        pool.in_place_scope_fifo(|scope| {
            let mut unstarted = items.iter().map(|item| {
                let (sender, result) = mpsc::sync_channel(1);
                let work = &work_on_this_thread;
                scope.spawn_fifo(move |_| drop(sender.send(work(item))));
                result
            });
            let mut started: VecDeque<_> = unstarted.by_ref().take(threads * LOOKAHEAD_ITEMS).collect();
            // An item that panics sends nothing, and the scope passes its panic on.
            while let Some(Ok(result)) = started.pop_front().map(|result| result.recv()) {
                take(result)?;
                started.extend(unstarted.next());
            }
            Ok(())
        })
    }

    /// Compiles exactly as `lanner run` would.
    pub fn compile(&mut self, recording: &Recording, trace: &Trace, stages: &[Stage]) -> Replay {
        replay(&mut self.plain, self.limits, recording, trace, stages)
    }

    /// Compiles with line information and remarks.
    pub fn explain(&mut self, recording: &Recording, trace: &Trace, stages: &[Stage]) -> Replay {
        replay(&mut self.explaining, self.limits, recording, trace, stages)
    }
}

impl Drop for Replayer {
    fn drop(&mut self) {
        self.plain.stop();
        self.explaining.stop();
    }
}

fn replay(worker: &mut Worker, limits: Limits, recording: &Recording, trace: &Trace, stages: &[Stage]) -> Replay {
    let bounds = Bounds { started: Instant::now(), seconds: limits.seconds, megabytes: limits.megabytes };
    let code = match &trace.result {
        Ok((unit, assumptions)) => {
            let compiled = worker.compile(&recording.target, unit, stages, bounds);
            compiled.map(|code| Code { assumptions: assumptions.clone(), ..code })
        }
        Err(decline) => Err(decline.clone()),
    };
    Replay {
        code,
        modules: worker.take_modules(),
        explanation: worker.take_explanation(),
        cpu_time: trace.cpu_time + worker.take_cpu_time(),
    }
}
