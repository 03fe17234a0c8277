//! Code that was compiled before, or elsewhere: the local cache and the compile server, as one JVM sees them.

mod crash;
mod lookup;
mod options;
mod origin;
mod preload;
mod remote;

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use hashbrown::HashMap;
use lanner_cache::{Cache, Cause, ClassName, Context, Entry, Mark, Miss, Name, Shelf, Variant};
use lanner_metadata::Grounds;
use lanner_profile::Profile;
use lanner_protocol::{Code, JvmIdentity};
use lanner_remote::{Client, Event, Request, Response, Subject};

use self::lookup::Known;
pub use self::lookup::{Found, Inherited};
pub use self::options::{CacheOptions, ReuseOptions, cache_home};
use self::origin::Origin;
pub use self::origin::{check_build, exact_build};
pub use self::preload::{Preloaded, Preloader};
pub use self::remote::RemoteJob;
use crate::{Options, Target, Tier};

pub struct Library {
    shelf: Shelf,
    origin: Origin,
    context: Context,
    context_key: u64,
    cache: Option<Cache>,
    server: Option<Client>,
    /// With `--record`, every method is compiled afresh.
    reads: bool,
    /// Otherwise the JVM waits for each compilation, and nothing changes meanwhile.
    in_background: bool,
    error_file: Option<String>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// By the method's key.
    methods: HashMap<u64, Known>,
    /// By the number of the compilation.
    installed: HashMap<u32, Name>,
    /// Of the methods that run in cached code and so gather none, by stable name.
    profiles: HashMap<String, Profile<ClassName>>,
}

impl Library {
    /// None if there is neither a cache nor a server. `complain` decides whether to go on without one that is unfit.
    pub fn open(
        options: &Options,
        jvm: &JvmIdentity,
        target: &Target,
        complain: impl Fn(anyhow::Error) -> Result<()>,
    ) -> Result<Option<Library>> {
        // Sabotaged code must not outlive its run.
        if options.fault.is_some() {
            return Ok(None);
        }
        let shelf = Shelf::try_from(format!("{}/{}", jvm.application, options.tier)).map_err(|why| anyhow!(why))?;
        let connect = || {
            let credentials = options.reuse.credentials()?;
            credentials.map(|it| Client::start(&it, &exact_build(), shelf.clone())).transpose()
        };
        options.reuse.remove_unredacted();
        let cache = options.reuse.open_cache().or_else(|error| complain(error).map(|()| None))?;
        let server = connect().or_else(|error| complain(error).map(|()| None))?;
        let origin = Origin::new(jvm, options);
        let context = origin.context(target, &options.settings(""));
        let is_batch = jvm.options.iter().any(|it| it == "-Xbatch" || it == "-XX:-BackgroundCompilation");
        Ok((cache.is_some() || server.is_some()).then(|| Library {
            shelf,
            origin,
            context_key: context.key(),
            context,
            cache,
            server,
            reads: options.record.is_none(),
            in_background: !is_batch,
            error_file: jvm.options.iter().rev().find_map(|it| it.strip_prefix("-XX:ErrorFile=")).map(Into::into),
            memory: Mutex::default(),
        }))
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn subject(&self, method: u64) -> Subject {
        Subject { method, context: self.context_key }
    }

    /// Whether the local cache has anything for this application, as it runs now.
    pub fn is_warm(&self) -> bool {
        self.cache.iter().flat_map(|it| it.files(&self.shelf)).any(|it| it.name.context == self.context_key)
    }

    pub fn may_preload(&self, options: &Options) -> bool {
        let is_exact = options.compile_limit.is_some() || (options.tier == Tier::ReplaceC2 && !self.in_background);
        self.reads && !is_exact && (self.server.is_some() || self.is_warm())
    }

    /// None while there is no server.
    fn ask_server(&self, request: Request, tick: impl FnMut()) -> Option<Vec<Variant>> {
        if let Ok(Response::Variants(found)) = self.server.as_ref()?.call(request, tick) { Some(found) } else { None }
    }

    fn tell(&self, event: Event) {
        if let Some(server) = &self.server {
            server.tell(event);
        }
    }

    fn decode(&self, variant: &Variant) -> Result<Entry, Miss> {
        let bytes = variant.bytes.as_ref().map_err(Clone::clone)?;
        Entry::decode(bytes, |header| header.context.check(&self.context))
    }

    fn note_hit(&self, id: u32, name: Name, entry: Entry) {
        let mut memory = self.memory();
        memory.installed.insert(id, name);
        memory.profiles.extend(entry.lessons.profile.map(|it| (entry.header.method, it)));
        drop(memory);
        self.cache.iter().for_each(|it| it.note_use(&self.shelf, name));
        self.tell(Event::Hit(name));
    }

    pub fn note_miss(&self, cause: Cause) {
        self.tell(Event::Miss(cause));
    }

    pub fn past_profile(&self, method: &str) -> Option<Profile<ClassName>> {
        self.memory().profiles.get(method).cloned()
    }

    pub fn entry(&self, grounds: &Grounds, unfolded: &[(String, u32)], code: Code) -> Kept {
        let entry = Entry::new(self.context.clone(), grounds, unfolded.into(), code);
        Kept { name: entry.header.new_name(), bytes: entry.encode() }
    }

    /// For fresh code that is now installed. A cache that cannot be written is only read.
    pub fn keep(&self, id: u32, &Kept { name, ref bytes }: &Kept) {
        let mut memory = self.memory();
        memory.installed.insert(id, name);
        memory.methods.entry(name.method).or_default().used.push(name);
        drop(memory);
        let Some(cache) = &self.cache else { return };
        match cache.write(&self.shelf, name, bytes) {
            Ok(()) => cache.tidy(),
            Err(error) => tracing::warn!("cannot write to the cache: {error}"),
        }
    }

    /// For later runs: what became of a compilation's code.
    pub fn mark(&self, id: u32, mark: Mark) {
        let Some(name) = self.memory().installed.get(&id).copied() else { return };
        self.cache.iter().for_each(|cache| drop(cache.mark(&self.shelf, name, mark)));
        self.tell(Event::Mark(name, mark));
    }

    /// For the end of the process.
    pub fn close(&self) {
        self.server.iter().for_each(Client::flush);
    }
}

/// An entry's bytes, to be kept once its code is installed.
pub struct Kept {
    name: Name,
    bytes: Vec<u8>,
}
