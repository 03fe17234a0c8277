//! Orders to the agent, each with the report that it expects.

use std::io;

use lanner_protocol::{FromAgent, FromCompiler, MethodState, Order, Report, receive};

use super::Terms;
use super::heat::Samples;
use crate::Decline;
use crate::channel::Channel;
use crate::link::out_of_turn;
use crate::stats::{Compilation, Source};

pub struct Jvm<'a>(pub Channel<'a>);

pub struct Offered {
    pub compilation: Compilation,
    pub decline: Option<Decline>,
    /// Why the code should be faster than C2's.
    pub hopes: Vec<String>,
}

macro_rules! expect {
    ($self:ident, $order:expr, $report:pat => $value:expr) => {
        match $self.0.link.order($order)? {
            $report => Ok($value),
            other => out_of_turn(other),
        }
    };
}

impl Jvm<'_> {
    pub fn command(&mut self, order: Order) -> io::Result<()> {
        expect!(self, order, Report::Done => ())
    }

    pub fn collect(&mut self) -> io::Result<Samples> {
        expect!(self, Order::Collect, Report::Samples { methods, stacks } => Samples::new(methods, stacks))
    }

    pub fn survey(&mut self) -> io::Result<Vec<String>> {
        expect!(self, Order::Survey, Report::Methods(names) => names)
    }

    pub fn inspect(&mut self, methods: &[String]) -> io::Result<Vec<MethodState>> {
        expect!(self, Order::Inspect(methods.to_vec()), Report::States(states) => states)
    }

    pub fn count(&mut self, methods: &[String]) -> io::Result<Vec<u64>> {
        expect!(self, Order::Count(methods.to_vec()), Report::Counts(counts) => counts)
    }

    pub fn lost(&mut self) -> io::Result<Vec<u32>> {
        expect!(self, Order::ListLost, Report::Lost(ids) => ids)
    }

    /// None if the method is gone.
    pub fn offer(&mut self, method: &str, osr_bci: Option<u32>, terms: Terms) -> io::Result<Option<Offered>> {
        let request = self.0.link.exchange(&FromCompiler::Order(Order::Offer { method: method.into(), osr_bci }))?;
        if let FromAgent::Report(Report::Done) = request {
            return Ok(None);
        }
        self.0.terms = Some(terms);
        let (compilation, decline) = self.0.handle(request)?;
        let mut hopes = self.0.terms.take().map(|it| it.hopes).unwrap_or_default();
        hopes.extend((compilation.source == Source::Cache).then(|| "its code is from the cache".into()));
        match receive(&mut self.0.link.input)? {
            FromAgent::Report(Report::Done) => Ok(Some(Offered { compilation, decline, hopes })),
            other => out_of_turn(other),
        }
    }
}
