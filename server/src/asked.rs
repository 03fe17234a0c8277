//! The JVM as a compilation sees it: with what this process remembers of it.

use lanner_cache::{ClassName, Oracle};
use lanner_metadata::{Answer, Constant, Question, Reply, Vm};
use lanner_profile::Profile;
use lanner_protocol::{FromAgent, FromCompiler};

use crate::above::Terms;
use crate::link::Link;
use crate::session::Session;

pub struct Asked<'a> {
    pub link: &'a mut Link,
    pub session: &'a Session,
    pub terms: Option<&'a Terms>,
}

impl Asked<'_> {
    /// With those of its classes that this JVM has loaded.
    fn translate(&mut self, profile: &Profile<ClassName>) -> Reply {
        let mut names: Vec<_> = profile.sites.iter().flat_map(|it| &it.classes).map(|it| &it.class).collect();
        names.sort();
        names.dedup();
        let find =
            |it: &&ClassName| Question::LoadedClass { name: it.name.clone(), loader: it.loader.clone(), seen_at: None };
        let replies = self.link.ask_all(names.iter().map(find).collect(), false).unwrap_or_default();
        let mut reply = Reply::unknown();
        reply.answer =
            Answer::Profile(profile.rename(|name| match replies.get(names.binary_search(&name).ok()?)?.answer {
                Answer::Class(class) => Some(class),
                _ => None,
            }));
        replies.into_iter().for_each(|it| reply.defined.extend(it.defined));
        reply
    }
}

impl Vm for Asked<'_> {
    fn ask(&mut self, question: &Question) -> Reply {
        let hint = |number: Option<i32>| Reply {
            answer: number.map_or(Answer::Unknown, |it| Answer::Constant(Constant::Int(it))),
            ..Reply::unknown()
        };
        match question {
            Question::CompiledSize(name) => hint(self.session.history.code_bytes(name).map(|it| it as i32)),
            Question::IsHotInC2(name) => hint(self.terms.map(|it| it.inlined_by_c2.contains(name).into())),
            Question::PastProfile(name) => {
                let profile = self.session.library.as_ref().and_then(|it| it.past_profile(name));
                profile.map_or_else(Reply::unknown, |it| self.translate(&it))
            }
            _ => match self.link.exchange(&FromCompiler::Ask(question.clone())) {
                Ok(FromAgent::Reply(reply)) => reply,
                // Installing will fail in the same way, and report it.
                _ => Reply::unknown(),
            },
        }
    }
}
