//! What a method's entries know of its failed speculations, so that no later compilation repeats them.

use lanner_cache::{Entry, Lessons};
use lanner_metadata::Request;
use lanner_profile::Speculation;

#[derive(Default)]
pub struct Feedback {
    failed_speculations: Vec<Speculation>,
    missed_handlers: u32,
    /// The fields whose values differ from run to run, by their holder's stable name and their offset.
    pub unfolded: Vec<(String, u32)>,
}

impl Feedback {
    /// Returns what has failed in this JVM.
    pub(crate) fn of(request: &Request) -> Feedback {
        Feedback {
            failed_speculations: request.failed_speculations.clone(),
            missed_handlers: request.missed_handlers,
            unfolded: Vec::new(),
        }
    }

    pub fn add_to(&self, request: &mut Request) {
        extend_set(&mut request.failed_speculations, &self.failed_speculations);
        request.missed_handlers = request.missed_handlers.max(self.missed_handlers);
    }

    pub(crate) fn learn(&mut self, lessons: &Lessons) {
        extend_set(&mut self.failed_speculations, &lessons.failed_speculations);
        extend_set(&mut self.unfolded, &lessons.unfolded);
        self.missed_handlers = self.missed_handlers.max(lessons.missed_handlers);
    }

    pub(crate) fn stop_folding(&mut self, field: &(String, u32)) {
        extend_set(&mut self.unfolded, std::slice::from_ref(field));
    }

    /// Whether the entry's code makes a speculation that has failed since it was compiled.
    pub(crate) fn refutes(&self, Entry { code, lessons, .. }: &Entry) -> bool {
        if self.missed_handlers > lessons.missed_handlers {
            return true;
        }
        self.failed_speculations
            .iter()
            .any(|failed| !lessons.failed_speculations.contains(failed) && code.speculations.contains(&failed.0))
    }
}

fn extend_set<T: Clone + PartialEq>(set: &mut Vec<T>, more: &[T]) {
    for member in more {
        if !set.contains(member) {
            set.push(member.clone());
        }
    }
}
