//! The two pipes of one channel to the agent.

use std::fs::File;
use std::io::{self, BufReader, PipeWriter};
use std::time::{Duration, Instant};

use lanner_cache::Oracle;
use lanner_metadata::{Question, Reply};
use lanner_protocol::{FromAgent, FromCompiler, Order, Report, receive, send};

pub struct Link {
    pub input: BufReader<File>,
    pub output: PipeWriter,
    /// For the JVM's answers, in this compilation.
    pub waited: Duration,
}

pub fn out_of_turn<T>(message: impl std::fmt::Debug) -> io::Result<T> {
    Err(io::Error::other(format!("the agent sent {message:?} out of turn")))
}

impl Link {
    pub fn exchange(&mut self, message: &FromCompiler) -> io::Result<FromAgent> {
        let start = Instant::now();
        let answer = send(&mut self.output, message).and_then(|()| receive(&mut self.input));
        self.waited += start.elapsed();
        answer
    }

    pub fn order(&mut self, order: Order) -> io::Result<Report> {
        match self.exchange(&FromCompiler::Order(order))? {
            FromAgent::Report(report) => Ok(report),
            other => out_of_turn(other),
        }
    }

    /// The agent takes silence for a hang. If it is gone, the next exchange fails too.
    pub fn show_life(&mut self) {
        drop(self.ask_all(Vec::new(), false));
    }
}

impl Oracle for Link {
    fn ask_all(&mut self, questions: Vec<Question>, afresh: bool) -> io::Result<Vec<Reply>> {
        match self.exchange(&FromCompiler::AskAll { questions, afresh })? {
            FromAgent::Replies(replies) => Ok(replies),
            other => out_of_turn(other),
        }
    }
}
