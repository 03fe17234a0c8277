//! The JVM as a compilation sees it. The agent answers questions of fact, and this process supplies the hints.

use std::sync::Arc;

use hashbrown::HashMap;
use lanner_cache::{ClassName, Oracle};
use lanner_metadata::{Answer, ClassId, Constant, MethodId, Question, Reply, Vm};
use lanner_profile::{ContextProfiles, InliningContext, Profile};
use lanner_protocol::{FromAgent, FromCompiler};

use crate::link::Link;
use crate::session::Session;
use crate::{Stress, invented_profiles};

pub struct LiveVm<'a> {
    link: &'a mut Link,
    session: &'a Session,
    /// The hot methods that C2 inlined into the root. Only the tier above C2 knows them.
    inlined_by_c2: Option<&'a [String]>,
    context_profiles: Option<Arc<ContextProfiles>>,
    /// The classes in those profiles, once the agent has been asked for them.
    counted_classes: Option<HashMap<u32, ClassId>>,
    /// Under `--stress profiles`, the VM's profile of each method so far.
    shared_profiles: Option<HashMap<MethodId, Profile<ClassId>>>,
}

impl<'a> LiveVm<'a> {
    pub fn new(link: &'a mut Link, session: &'a Session, root: &str, inlined_by_c2: Option<&'a [String]>) -> Self {
        let context_profiles = session.context_profiles.of(root);
        let shared_profiles = session.options.stress.contains(&Stress::Profiles).then(HashMap::new);
        LiveVm { link, session, inlined_by_c2, context_profiles, counted_classes: None, shared_profiles }
    }

    fn ask_agent(&mut self, question: Question) -> Reply {
        match self.link.exchange(&FromCompiler::Ask(question)) {
            Ok(FromAgent::Reply(reply)) => reply,
            // Installing will fail in the same way, and report it.
            _ => Reply::unknown(),
        }
    }

    fn context_profile(&mut self, context: InliningContext, method: MethodId) -> Reply {
        let mut reply = Reply::unknown();
        if let Some(shared) = self.shared_profiles.as_ref().and_then(|profiles| profiles.get(&method)) {
            reply.answer =
                Answer::Profile(invented_profiles::invent(shared, context, self.session.options.stress_seed));
            return reply;
        }
        let Some(profiles) = self.context_profiles.clone() else { return reply };
        let Some(profile) = profiles.get(context) else {
            // An empty answer says that this root has counts in other contexts.
            reply.answer = Answer::Profile(Profile { sites: Vec::new(), traps: Vec::new() });
            return reply;
        };
        // The agent has to go through all loaded classes, so it is asked only once.
        if self.counted_classes.is_none() {
            let headers = profiles.classes();
            let mut classes = HashMap::new();
            if !headers.is_empty() {
                reply = self.ask_agent(Question::ClassesByHeader(headers.clone()));
            }
            if let Answer::Classes(found) = &reply.answer {
                classes.extend(headers.into_iter().zip(found).filter_map(|(header, &class)| Some((header, class?))));
            }
            self.counted_classes = Some(classes);
        }
        reply.answer = Answer::Profile(profile.rename(|header| self.counted_classes.as_ref()?.get(header).copied()));
        reply
    }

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
            &Question::ContextProfile { context, method } => self.context_profile(context, method),
            &Question::Body(method) => {
                let reply = self.ask_agent(question.clone());
                if let (Some(profiles), Answer::Body(body)) = (&mut self.shared_profiles, &reply.answer) {
                    profiles.insert(method, body.profile.clone());
                }
                reply
            }
            _ => self.ask_agent(question.clone()),
        }
    }
}
