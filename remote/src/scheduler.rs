//! Compiles on a few threads, for each client in turn.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use crate::lock;
use crate::metrics::{Counter, Metrics, Timing};

pub struct Compiled {
    /// Or why the method was declined.
    pub entry: Result<Vec<u8>, String>,
    pub cpu_time: Duration,
}

/// Each thread has one. A job's bytes come from a client, and may be anything.
pub trait Compiler: Default {
    fn compile(&mut self, job: Vec<u8>) -> Compiled;
}

struct Task {
    job: Vec<u8>,
    since: Instant,
    result: oneshot::Sender<Result<Vec<u8>, String>>,
}

/// The clients that wait, in the order of their turns.
#[derive(Default)]
pub struct Scheduler {
    queues: Mutex<VecDeque<(u64, VecDeque<Task>)>>,
    arrival: Condvar,
}

impl Scheduler {
    pub fn submit(&self, client: u64, job: Vec<u8>) -> oneshot::Receiver<Result<Vec<u8>, String>> {
        let (result, receiver) = oneshot::channel();
        let (task, mut queues) = (Task { job, since: Instant::now(), result }, lock(&self.queues));
        match queues.iter_mut().find(|it| it.0 == client) {
            Some((_, queue)) => queue.push_back(task),
            None => queues.push_back((client, [task].into())),
        }
        self.arrival.notify_one();
        receiver
    }

    /// Also drops the jobs whose clients have left, since those no longer count against the server's memory.
    pub fn queued(&self) -> usize {
        let mut queues = lock(&self.queues);
        queues.iter_mut().for_each(|it| it.1.retain(|task| !task.result.is_closed()));
        queues.iter().map(|it| it.1.len()).sum()
    }

    fn next(&self) -> Task {
        let mut queues = lock(&self.queues);
        loop {
            let Some((client, mut queue)) = queues.pop_front() else {
                queues = self.arrival.wait(queues).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let task = queue.pop_front();
            queues.extend((!queue.is_empty()).then_some((client, queue)));
            if let Some(task) = task.filter(|it| !it.result.is_closed()) {
                return task;
            }
        }
    }

    pub fn work(&self, mut compiler: impl Compiler, metrics: &Metrics) -> ! {
        loop {
            let (Task { job, since, result }, start) = (self.next(), Instant::now());
            let Compiled { entry, cpu_time } = compiler.compile(job);
            metrics.time(Timing::QueueWaitSeconds, start - since);
            metrics.time(Timing::CompileSeconds, start.elapsed());
            metrics.add(Counter::CompileCpuSeconds, cpu_time.as_secs_f64());
            metrics.count(Counter::Compilations, "outcome", if entry.is_ok() { "compiled" } else { "declined" });
            drop(result.send(entry));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clients_take_turns_and_those_that_left_lose_theirs() {
        let scheduler = Scheduler::default();
        let jobs = [(1, 10), (1, 11), (1, 12), (2, 20), (3, 30), (3, 31)];
        let mut waiting = Vec::from(jobs.map(|(client, job)| scheduler.submit(client, vec![job])));
        drop(waiting.remove(4));
        assert_eq!([(); 5].map(|()| scheduler.next().job[0]), [10, 20, 11, 31, 12]);
    }
}
