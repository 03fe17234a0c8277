//! Compiles on a few threads, for each client in turn.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Instant;

use lanner_driver::Decline;
use lanner_wire::plumbing::lock;
use tokio::sync::oneshot;

use crate::compiler::{Compiled, Compiler};
use crate::metrics::Metrics;

struct Task {
    job: Vec<u8>,
    submitted: Instant,
    result: oneshot::Sender<Result<Vec<u8>, Decline>>,
}

struct Queue {
    client: u64,
    tasks: VecDeque<Task>,
}

#[derive(Default)]
pub struct Scheduler {
    /// The clients that wait, in the order of their turns.
    queues: Mutex<VecDeque<Queue>>,
    arrival: Condvar,
}

impl Scheduler {
    pub fn submit(&self, client: u64, job: Vec<u8>) -> oneshot::Receiver<Result<Vec<u8>, Decline>> {
        let (result, receiver) = oneshot::channel();
        let task = Task { job, submitted: Instant::now(), result };
        let mut queues = lock(&self.queues);
        match queues.iter_mut().find(|queue| queue.client == client) {
            Some(queue) => queue.tasks.push_back(task),
            None => queues.push_back(Queue { client, tasks: [task].into() }),
        }
        self.arrival.notify_one();
        receiver
    }

    /// Also drops the jobs whose clients have left, since those no longer count against the server's memory.
    pub fn queued(&self) -> usize {
        let mut count = 0;
        for queue in lock(&self.queues).iter_mut() {
            queue.tasks.retain(|task| !task.result.is_closed());
            count += queue.tasks.len();
        }
        count
    }

    fn next(&self) -> Task {
        let mut queues = lock(&self.queues);
        loop {
            let Some(mut queue) = queues.pop_front() else {
                queues = self.arrival.wait(queues).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let Some(task) = queue.tasks.pop_front() else { continue };
            if !queue.tasks.is_empty() {
                queues.push_back(queue);
            }
            if !task.result.is_closed() {
                return task;
            }
        }
    }

    pub fn work(&self, mut compiler: Compiler, metrics: &Metrics) -> ! {
        loop {
            let Task { job, submitted, result } = self.next();
            let started = Instant::now();
            let Compiled { entry, cpu_time } = compiler.compile(&job);
            metrics.count_compilation(entry.is_ok(), started - submitted, started.elapsed(), cpu_time);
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
