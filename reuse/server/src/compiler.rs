//! Turns a client's job into a cache entry.

use std::time::{Duration, Instant};

use lanner_cache::Entry;
use lanner_driver::worker::{Bounds, Compile, Worker};
use lanner_driver::{Decline, Recording, pipeline, thread_cpu_time};
use lanner_metadata::{Metadata, Recorded};
use lanner_wire::Job;

pub struct Compiled {
    pub entry: Result<Vec<u8>, Decline>,
    pub cpu_time: Duration,
}

/// Each of the server's compiling threads has one.
pub struct Compiler {
    worker: Worker,
    max_seconds: u32,
    max_megabytes: u32,
}

impl Compiler {
    pub fn new(max_seconds: u32, max_megabytes: u32) -> Compiler {
        Compiler { worker: Worker::default(), max_seconds, max_megabytes }
    }

    pub fn compile(&mut self, job: &[u8]) -> Compiled {
        let started = thread_cpu_time();
        let entry = Decline::on_panic(|| self.compile_in_worker(job));
        Compiled { entry, cpu_time: thread_cpu_time() - started + self.worker.take_cpu_time() }
    }

    fn compile_in_worker(&mut self, job: &[u8]) -> Result<Vec<u8>, Decline> {
        let target = Job::decode(job)?.recording.target;
        let mut attempt = || {
            let bounds = Bounds { started: Instant::now(), seconds: self.max_seconds, megabytes: self.max_megabytes };
            self.worker.run_job(&target, job, bounds)
        };
        match attempt() {
            // The worker may have been killed from outside.
            Err(decline) if decline.is_fault() => attempt(),
            result => result,
        }
    }
}

/// This runs in the worker, and returns the entry's bytes.
pub fn make_entry(job: &[u8], compile: Compile) -> Result<Vec<u8>, Decline> {
    let Job { origin, recording: Recording { target, settings, transcript, .. } } = Job::decode(job)?;
    let mut vm = Recorded::new(&transcript);
    let mut meta = Metadata::new(&mut vm, transcript.request.clone(), transcript.symbols.clone());
    let unit = pipeline::optimize(&mut meta, &target, &settings, None, |_, _, _| ())?;
    let code = compile(&unit)?;
    let context = origin.context(&target, &settings);
    Ok(Entry::new(context, &meta.grounds(), settings.switches.unfolded, code).encode())
}
