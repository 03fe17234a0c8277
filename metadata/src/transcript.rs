//! The questions and answers of one compilation.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{Answer, Assumption, Question, Reply, Request, Symbols, Vm};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transcript {
    pub request: Request,
    pub symbols: Symbols,
    pub exchanges: Vec<Exchange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub question: Question,
    pub answer: Answer,
    pub assumptions: Vec<Assumption>,
}

/// Answers from a transcript, whose symbols the asker must already hold.
pub struct Recorded<'a>(HashMap<&'a Question, &'a Exchange>);

impl<'a> Recorded<'a> {
    pub fn new(transcript: &'a Transcript) -> Self {
        Recorded(transcript.exchanges.iter().map(|exchange| (&exchange.question, exchange)).collect())
    }
}

impl Vm for Recorded<'_> {
    fn ask(&mut self, question: &Question) -> Reply {
        self.0.get(question).map_or_else(Reply::unknown, |exchange| Reply {
            answer: exchange.answer.clone(),
            assumptions: exchange.assumptions.clone(),
            defined: Symbols::default(),
        })
    }
}
