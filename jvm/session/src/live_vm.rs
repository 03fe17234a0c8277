//! The JVM as a compilation sees it. The agent answers questions of fact, and this process supplies the hints.

use lanner_cache::{ClassName, Oracle};
use lanner_metadata::{Answer, Constant, Question, Reply, Vm};
use lanner_profile::Profile;
use lanner_protocol::{FromAgent, FromCompiler};

use crate::link::Link;
use crate::session::Session;

pub struct LiveVm<'a> {
    pub link: &'a mut Link,
    pub session: &'a Session,
    /// The hot methods that C2 inlined into the root. Only the tier above C2 knows them.
    pub inlined_by_c2: Option<&'a [String]>,
}

impl LiveVm<'_> {
    /// Answers with an earlier run's profile, keeping those of its classes that this JVM has loaded.
    fn translate(&mut self, profile: &Profile<ClassName>) -> Reply {
        let mut names: Vec<_> = profile.sites.iter().flat_map(|site| &site.classes).map(|seen| &seen.class).collect();
        names.sort();
        names.dedup();
        let find = |class: &&ClassName| Question::LoadedClass {
            name: class.name.clone(),
            loader: class.loader.clone(),
            seen_at: None,
        };
        let replies = self.link.ask_all(names.iter().map(find).collect(), false).unwrap_or_default();
        let translated = profile.rename(|name| match replies.get(names.binary_search(&name).ok()?)?.answer {
            Answer::Class(class) => Some(class),
            _ => None,
        });
        let mut reply = Reply { answer: Answer::Profile(translated), ..Reply::unknown() };
        for class_reply in replies {
            reply.defined.extend(class_reply.defined);
        }
        reply
    }
}

fn hint(number: Option<i32>) -> Reply {
    match number {
        Some(number) => Reply { answer: Answer::Constant(Constant::Int(number)), ..Reply::unknown() },
        None => Reply::unknown(),
    }
}

impl Vm for LiveVm<'_> {
    fn ask(&mut self, question: &Question) -> Reply {
        match question {
            Question::CompiledSize(method) => hint(self.session.history.code_bytes(method).map(|bytes| bytes as i32)),
            Question::IsHotInC2(method) => hint(self.inlined_by_c2.map(|inlined| inlined.contains(method).into())),
            Question::PastProfile(method) => {
                match self.session.client.as_ref().and_then(|client| client.past_profile(method)) {
                    Some(profile) => self.translate(&profile),
                    None => Reply::unknown(),
                }
            }
            _ => match self.link.exchange(&FromCompiler::Ask(question.clone())) {
                Ok(FromAgent::Reply(reply)) => reply,
                // Installing will fail in the same way, and report it.
                _ => Reply::unknown(),
            },
        }
    }
}
