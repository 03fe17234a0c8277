//! The two pipes of one channel to the agent, and the exchanges that go over them.

use std::fs::File;
use std::io::{self, BufReader, PipeWriter};
use std::time::{Duration, Instant};

use lanner_cache::Oracle;
use lanner_client::Reused;
use lanner_metadata::{MethodId, Question, Reply};
use lanner_protocol::{FromAgent, FromCompiler, MethodState, Order, Report, Reuse, receive, send};
use serde::de::DeserializeOwned;

pub struct Link {
    input: BufReader<File>,
    output: PipeWriter,
    waited: Duration,
}

pub fn out_of_turn<T>(message: impl std::fmt::Debug) -> io::Result<T> {
    Err(io::Error::other(format!("the agent sent {message:?} out of turn")))
}

impl Link {
    pub fn new(input: File, output: PipeWriter) -> Link {
        Link { input: BufReader::new(input), output, waited: Duration::ZERO }
    }

    pub fn send(&mut self, message: &FromCompiler) -> io::Result<()> {
        send(&mut self.output, message)
    }

    pub fn receive(&mut self) -> io::Result<FromAgent> {
        receive(&mut self.input)
    }

    pub fn exchange(&mut self, message: &FromCompiler) -> io::Result<FromAgent> {
        let started = Instant::now();
        let answer = self.send(message).and_then(|()| self.receive());
        self.waited += started.elapsed();
        answer
    }

    /// Returns how long all exchanges so far have taken.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    pub fn order(&mut self, order: Order) -> io::Result<Report> {
        match self.exchange(&FromCompiler::Order(order))? {
            FromAgent::Report(report) => Ok(report),
            other => out_of_turn(other),
        }
    }

    /// Gives an order that has no result.
    pub fn command(&mut self, order: Order) -> io::Result<()> {
        match self.order(order)? {
            Report::Done => Ok(()),
            other => out_of_turn(other),
        }
    }

    /// Gives an order whose result the starter sends, as a frame ahead of the report.
    pub fn collect<T: DeserializeOwned>(&mut self, order: Order) -> io::Result<T> {
        self.send(&FromCompiler::Order(order))?;
        let collected = receive(&mut self.input)?;
        match self.receive()? {
            FromAgent::Report(Report::Done) => Ok(collected),
            other => out_of_turn(other),
        }
    }

    pub fn inspect(&mut self, methods: &[String]) -> io::Result<Vec<MethodState>> {
        match self.order(Order::Inspect(methods.to_vec()))? {
            Report::States(states) => Ok(states),
            other => out_of_turn(other),
        }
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

impl lanner_client::Jvm for Link {
    fn keep_alive(&mut self) {
        // If the agent is gone, the next exchange fails too.
        drop(self.ask_all(Vec::new(), false));
    }

    fn install(&mut self, code: Reuse) -> io::Result<Result<(), String>> {
        match self.exchange(&FromCompiler::Reuse(code))? {
            FromAgent::Installed => Ok(Ok(())),
            FromAgent::Rejected { message, .. } => Ok(Err(message)),
            other => out_of_turn(other),
        }
    }

    fn preload(&mut self, method: MethodId, reused: &Reused, code: Reuse) -> io::Result<Result<u32, String>> {
        match self.order(Order::Preload { method, osr_bci: reused.osr_bci, reuse: Box::new(code) })? {
            Report::Preloaded { id } => Ok(Ok(id)),
            Report::NotPreloaded { why, .. } => Ok(Err(why)),
            other => out_of_turn(other),
        }
    }
}
