//! The worker's own side, and the only place where LLVM runs for a JVM.

use std::io;
use std::time::Duration;

use anyhow::{Result, anyhow};
use lanner_hotspot::{Backend, Stage, Unit};
use lanner_protocol::{Code, receive, send};

use super::messages::{Finished, FromWorker, Greeting, Product, Task};
use crate::{Decline, STACK_BYTES, logging, naps, thread_cpu_time};

pub type Compile<'a> = &'a mut dyn FnMut(&Unit) -> Result<Code, Decline>;

/// Does the work of [`Worker::run_job`](super::Worker::run_job) inside the worker, and so within its bounds.
pub type JobHandler = fn(job: &[u8], compile: Compile) -> Result<Vec<u8>, Decline>;

/// Answers the tasks on standard input, until that ends.
pub fn run_worker(handle_job: JobHandler) -> Result<()> {
    // SAFETY: the limit is valid for the read, and `prctl` takes no pointer here.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    logging::start(None);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || answer_tasks(handle_job))?;
    thread.join().unwrap_or_else(|_| Err(anyhow!("the worker panicked")))
}

fn answer_tasks(handle_job: JobHandler) -> Result<()> {
    let mut input = io::stdin().lock();
    let mut output = io::BufWriter::new(io::stdout().lock());
    let Greeting { target, explains, takes_naps } = receive(&mut input)?;
    if takes_naps {
        naps::enable();
    }
    let backend = if explains {
        Backend::explaining(&target.config, &target.machine)?
    } else {
        Backend::new(&target.config, &target.machine)?
    };
    // The first task also pays for the start.
    let mut reported_cpu_time = Duration::ZERO;
    while let Ok(task) = receive::<Task<Unit>>(&mut input) {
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
        let work = || match task {
            Task::Compile { unit, stages } => compile(&unit, &stages).map(Product::Code),
            Task::Job(job) => handle_job(&job, &mut |unit| compile(unit, &[])).map(Product::Bytes),
            #[cfg(feature = "faults")]
            Task::Fail(fault) => fault.strike(),
        };
        let product = naps::during(|| Decline::on_panic(work));
        let cpu_time = thread_cpu_time() - reported_cpu_time;
        reported_cpu_time += cpu_time;
        send(&mut output, &FromWorker::Finished(Box::new(Finished { product, explanation, cpu_time })))?;
    }
    Ok(())
}
