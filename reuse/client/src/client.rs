//! One JVM's cache and server, and what it has taken from them and given to them.

use std::sync::{Mutex, MutexGuard};

use anyhow::{Result, anyhow};
use hashbrown::HashMap;
use lanner_cache::{Cache, ClassName, Context, Entry, Mark, Miss, Name, Namespace, Variant};
use lanner_driver::{Decline, Recording, Settings, Target, exact_build};
use lanner_metadata::Grounds;
use lanner_profile::Profile;
use lanner_protocol::{Code, JvmIdentity};
use lanner_wire::plumbing::lock;
use lanner_wire::{Event, Job, Origin, Request, Response, Subject};

use crate::connection::Connection;
use crate::lookup::MethodHistory;
use crate::{Jvm, ReuseOptions};

/// Forgetting costs a few more installations, and keeps the table small.
const MAX_METHODS: usize = 50_000;

/// All that decides which entries a JVM may use.
pub struct Setup<'a> {
    pub options: &'a ReuseOptions,
    pub jvm: &'a JvmIdentity,
    pub tier: String,
    pub target: &'a Target,
    pub settings: Settings,
    pub stress_modes: Vec<String>,
    /// If false, every method is compiled afresh, and entries are only written.
    pub reads: bool,
}

pub struct Client {
    pub(crate) namespace: Namespace,
    origin: Origin,
    context: Context,
    pub(crate) context_key: u64,
    pub(crate) cache: Option<Cache>,
    server: Option<Connection>,
    pub(crate) reads: bool,
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    /// The key is the method's `method_key`.
    methods: HashMap<u64, MethodHistory>,
    /// The entry of each installed compilation.
    installed: HashMap<u32, Name>,
    /// A method that runs in cached code gathers no profile, so its entry's stands in. The key is its stable name.
    profiles: HashMap<String, Profile<ClassName>>,
}

/// An entry's bytes, which are stored once its code is installed.
pub struct EncodedEntry {
    name: Name,
    bytes: Vec<u8>,
}

impl Client {
    /// Returns None if there is neither a cache nor a server. `on_error` decides whether to go on without one that
    /// cannot be opened.
    pub fn open(setup: Setup, on_error: impl Fn(anyhow::Error) -> Result<()>) -> Result<Option<Client>> {
        let Setup { options, jvm, tier, target, settings, stress_modes, reads } = setup;
        let namespace = Namespace::try_from(format!("{}/{tier}", jvm.application)).map_err(|why| anyhow!(why))?;
        let connect = || {
            let Some(credentials) = options.credentials()? else { return Ok(None) };
            Connection::start(&credentials, &exact_build(), namespace.clone()).map(Some)
        };
        options.remove_unredacted();
        let cache = options.open_cache().or_else(|error| on_error(error).map(|()| None))?;
        let server = connect().or_else(|error| on_error(error).map(|()| None))?;
        if cache.is_none() && server.is_none() {
            return Ok(None);
        }
        let origin = Origin::new(jvm, stress_modes);
        let context = origin.context(target, &settings);
        let context_key = context.key();
        Ok(Some(Client { namespace, origin, context, context_key, cache, server, reads, tables: Mutex::default() }))
    }

    /// Whether the local cache has anything for this application, as it runs now.
    pub fn is_warm(&self) -> bool {
        let Some(cache) = &self.cache else { return false };
        cache.files(&self.namespace).into_iter().any(|file| file.name.context == self.context_key)
    }

    pub fn may_have_entries(&self) -> bool {
        self.reads && (self.has_server() || self.is_warm())
    }

    pub fn has_server(&self) -> bool {
        self.server.is_some()
    }

    pub fn has_lost_server(&self) -> bool {
        self.server.as_ref().is_some_and(Connection::is_lost)
    }

    pub fn past_profile(&self, method: &str) -> Option<Profile<ClassName>> {
        self.tables().profiles.get(method).cloned()
    }

    /// Returns None if no server takes the job now, so that the method must be compiled here.
    pub fn compile_remotely(
        &self,
        method_key: u64,
        recording: Recording,
        jvm: &mut dyn Jvm,
    ) -> Option<Result<(Code, EncodedEntry), Decline>> {
        let server = self.server.as_ref()?;
        let is_instrumented = recording.settings.switches.is_instrumented;
        let job = Job { origin: self.origin.clone(), recording }.encode()?;
        let request = Request::Compile { subject: self.subject(method_key), job, is_instrumented };
        match server.call(request, || jvm.keep_alive()).ok()? {
            Response::Compiled { name, entry: bytes } => {
                let entry = Entry::decode(&bytes, |header| header.context.check(&self.context)).ok()?;
                Some(Ok((entry.code, EncodedEntry { name, bytes })))
            }
            Response::Declined(why) => Some(Err(Decline::ByServer(why))),
            Response::Done | Response::Variants(_) => None,
        }
    }

    /// Says that this client will not send the method, for which other clients may be waiting.
    pub fn abandon(&self, method_key: u64) {
        self.tell_server(Event::Abandon(self.subject(method_key)));
    }

    pub fn encode(&self, grounds: &Grounds, unfolded: Vec<(String, u32)>, code: Code) -> EncodedEntry {
        let entry = Entry::new(self.context.clone(), grounds, unfolded, code);
        EncodedEntry { name: entry.header.new_name(), bytes: entry.encode() }
    }

    /// Stores fresh code that is now installed. A cache that cannot be written is only read.
    pub fn store(&self, compilation: u32, EncodedEntry { name, bytes }: EncodedEntry) {
        self.note_installed(compilation, name);
        let Some(cache) = &self.cache else { return };
        match cache.write(&self.namespace, name, &bytes) {
            Ok(()) => cache.tidy(),
            Err(error) => tracing::warn!("cannot write to the cache: {error}"),
        }
    }

    /// Tells later runs what became of a compilation's code.
    pub fn mark(&self, compilation: u32, mark: Mark) {
        let Some(name) = self.tables().installed.get(&compilation).copied() else { return };
        if let Some(cache) = &self.cache {
            drop(cache.mark(&self.namespace, name, mark));
        }
        self.tell_server(Event::Mark(name, mark));
    }

    /// Sends what the server has not heard yet, before the process ends.
    pub fn close(&self) {
        if let Some(server) = &self.server {
            server.flush();
        }
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        lock(&self.tables)
    }

    pub(crate) fn with_history<T>(&self, method_key: u64, work: impl FnOnce(&mut MethodHistory) -> T) -> T {
        let methods = &mut self.tables().methods;
        if methods.len() > MAX_METHODS {
            methods.clear();
        }
        work(methods.entry(method_key).or_default())
    }

    pub(crate) fn subject(&self, method_key: u64) -> Subject {
        Subject { method: method_key, context: self.context_key }
    }

    /// Returns None while there is no server.
    pub(crate) fn ask_server(&self, request: Request, jvm: &mut dyn Jvm) -> Option<Vec<Variant>> {
        match self.server.as_ref()?.call(request, || jvm.keep_alive()) {
            Ok(Response::Variants(variants)) => Some(variants),
            _ => None,
        }
    }

    pub(crate) fn tell_server(&self, event: Event) {
        if let Some(server) = &self.server {
            server.tell(event);
        }
    }

    pub(crate) fn decode(&self, variant: &Variant) -> Result<Entry, Miss> {
        let bytes = variant.bytes.as_ref().map_err(Clone::clone)?;
        Entry::decode(bytes, |header| header.context.check(&self.context))
    }

    pub(crate) fn note_hit(&self, compilation: u32, name: Name, entry: Entry) {
        self.note_installed(compilation, name);
        if let Some(profile) = entry.lessons.profile {
            self.tables().profiles.insert(entry.header.method, profile);
        }
        if let Some(cache) = &self.cache {
            cache.note_use(&self.namespace, name);
        }
        self.tell_server(Event::Hit(name));
    }

    fn note_installed(&self, compilation: u32, name: Name) {
        self.tables().installed.insert(compilation, name);
        self.with_history(name.method, |history| history.used.push(name));
    }
}
