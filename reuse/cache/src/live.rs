//! What one JVM has said, so that entries which rest on the same facts ask for them once.

use std::io;

use hashbrown::{HashMap, HashSet};
use lanner_metadata::{Answer, Assumption, Constant, Question, Reply, Symbols};

use crate::records::as_constant;

/// A JVM that answers many questions in one round trip.
pub trait Oracle {
    /// With `afresh`, it also looks again at which classes are loaded.
    fn ask_all(&mut self, questions: Vec<Question>, afresh: bool) -> io::Result<Vec<Reply>>;
}

/// An old answer is safe to use: a fact that held holds for good, unless an assumption comes with it.
#[derive(Default)]
pub struct Live {
    pub symbols: Symbols,
    answers: HashMap<Question, (Answer, Vec<Assumption>)>,
}

impl Live {
    pub fn new(symbols: Symbols) -> Live {
        Live { symbols, answers: HashMap::new() }
    }

    /// None only if it was never asked.
    pub(crate) fn get(&self, question: &Question) -> Option<&(Answer, Vec<Assumption>)> {
        self.answers.get(question)
    }

    /// Asks those that are new.
    pub(crate) fn learn(&mut self, jvm: &mut dyn Oracle, mut questions: Vec<Question>) -> io::Result<()> {
        questions.retain(|question| !self.answers.contains_key(question));
        if questions.is_empty() { Ok(()) } else { self.ask(jvm, questions, false).map(drop) }
    }

    /// Returns those whose answers have changed. Other answers that may only have come too early are forgotten.
    pub fn ask_again(&mut self, jvm: &mut dyn Oracle, questions: HashSet<Question>) -> io::Result<HashSet<Question>> {
        let is_early = |answer: &Answer| {
            matches!(answer, Answer::Unknown | Answer::Flag(false))
                || as_constant(answer).is_some_and(Constant::is_zero)
        };
        self.answers.retain(|question, known| !is_early(&known.0) || questions.contains(question));
        self.ask(jvm, questions.into_iter().collect(), true)
    }

    /// For when the VM has found one broken.
    pub fn forget_assumptions(&mut self) {
        self.answers.retain(|_, known| known.1.is_empty());
    }

    fn ask(&mut self, jvm: &mut dyn Oracle, questions: Vec<Question>, afresh: bool) -> io::Result<HashSet<Question>> {
        let (replies, mut changed) = (jvm.ask_all(questions.clone(), afresh)?, HashSet::new());
        for (question, Reply { answer, assumptions, defined }) in questions.into_iter().zip(replies) {
            self.symbols.extend(defined);
            if afresh && self.answers.get(&question).is_none_or(|known| known.0 != answer) {
                changed.insert(question.clone());
            }
            self.answers.insert(question, (answer, assumptions));
        }
        Ok(changed)
    }
}
