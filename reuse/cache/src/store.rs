//! Entries in a store: sealed, indexed by method, and bounded in size.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use hashbrown::{HashMap, HashSet};

use crate::names::is_unredacted;
use crate::{Cause, File, Key, Mark, Miss, Name, Namespace};

pub(crate) const MAGIC: &[u8] = b"LANNER-CODE\n";
/// Of one method in one context. The oldest go first.
const MAX_VARIANTS: usize = 12;
const MAX_SHELVES: usize = 1000;
/// Others' entries are noticed after this long, or after so many times as long as listing takes.
const MIN_INDEX_LIFE: Duration = Duration::from_secs(1);
const INDEX_LIFE_FACTOR: u32 = 50;
/// A file that is no entry may be one that is being written.
const LEFTOVER_AGE: Duration = Duration::from_secs(600);
/// The size is checked each time that this part of the limit has been written.
const SWEEPS_PER_LIMIT: u64 = 16;

/// Files by relative path.
pub trait Store: Send + Sync {
    /// The names in one folder.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;
    /// The names in one folder that can still be read when it cannot be listed.
    fn list_in_memory(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }
    fn walk(&self) -> io::Result<Vec<Stored>>;
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    fn note_use(&self, _path: &str) {}
    fn write(&self, path: &str, bytes: Vec<u8>) -> io::Result<()>;
    fn remove(&self, path: &str) -> io::Result<()>;
    /// Waits for changes that are still under way.
    fn flush(&self) {}
}

pub struct Stored {
    pub path: String,
    pub bytes: u64,
    pub used: SystemTime,
}

impl Stored {
    /// None for a file that is neither an entry nor a mark.
    pub fn place(&self) -> Option<(Namespace, File)> {
        Namespace::split(&self.path)
    }
}

#[derive(Default)]
struct Index {
    files: BTreeSet<File>,
    expires: Option<Instant>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Swept {
    pub removed: usize,
    pub bytes_left: u64,
}

pub struct Cache {
    store: Box<dyn Store>,
    key: Option<Key>,
    limit: u64,
    /// Bytes since the last sweep.
    written: AtomicU64,
    namespaces: Mutex<HashMap<Namespace, Arc<Mutex<Index>>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    /// With no key, seals show only damage.
    pub fn new(store: impl Store + 'static, key: Option<Key>, limit: u64) -> Cache {
        // The first write sweeps, or many short runs would never.
        Cache { store: Box::new(store), key, limit, written: AtomicU64::new(limit), namespaces: Mutex::default() }
    }

    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    fn index<T>(&self, namespace: &Namespace, work: impl FnOnce(&mut BTreeSet<File>) -> T) -> T {
        let mut namespaces = lock(&self.namespaces);
        if namespaces.len() > MAX_SHELVES {
            namespaces.clear();
        }
        let index = namespaces.entry(namespace.clone()).or_default().clone();
        drop(namespaces);
        let (mut index, start) = (lock(&index), Instant::now());
        if index.expires.is_none_or(|expiry| expiry < start) {
            let mut life = MIN_INDEX_LIFE;
            match self.store.list(&namespace.folder()) {
                Ok(names) => {
                    index.files = names.iter().filter_map(|name| name.parse().ok()).collect();
                    life = life.max(INDEX_LIFE_FACTOR * start.elapsed());
                }
                // What was known stays, and the time that a failure took says nothing of a listing's cost.
                Err(error) => {
                    tracing::warn!("cannot list the cache's {namespace}: {error}");
                    let names = self.store.list_in_memory(&namespace.folder());
                    index.files.extend(names.iter().filter_map(|name| name.parse::<File>().ok()));
                }
            }
            index.expires = Some(Instant::now() + life);
        }
        work(&mut index.files)
    }

    pub fn files(&self, namespace: &Namespace) -> Vec<File> {
        self.index(namespace, |files| files.iter().copied().collect())
    }

    pub fn files_of(&self, namespace: &Namespace, method: u64) -> Vec<File> {
        let first = Name { method, context: 0, stamp: 0 }.entry();
        self.index(namespace, |files| {
            files.range(first..).take_while(|file| file.name.method == method).copied().collect()
        })
    }

    /// It covers the path, so that an entry cannot stand in for another.
    fn seal(&self, path: &str, entry: &[u8]) -> blake3::Hash {
        let mut hasher = self.key.map_or_else(blake3::Hasher::new, |key| blake3::Hasher::new_keyed(key.0.as_bytes()));
        hasher.update(path.as_bytes()).update(entry).finalize()
    }

    pub fn read(&self, namespace: &Namespace, name: Name) -> Result<Vec<u8>, Miss> {
        let path = namespace.path(name.entry());
        let bytes = self
            .store
            .read(&path)
            .map_err(|error| Miss::new(Cause::NoEntry, format!("its entry is unreadable: {error}")))?;
        match bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk) {
            Some((&seal, entry)) if self.seal(&path, entry) == seal => Ok(entry.into()),
            _ => Err(Miss::damaged("its bytes have changed, or another key sealed them")),
        }
    }

    pub fn note_use(&self, namespace: &Namespace, name: Name) {
        self.store.note_use(&namespace.path(name.entry()));
    }

    pub fn write(&self, namespace: &Namespace, name: Name, entry: &[u8]) -> io::Result<()> {
        let path = namespace.path(name.entry());
        self.store.write(&path, [MAGIC, self.seal(&path, entry).as_bytes(), entry].concat())?;
        self.index(namespace, |files| files.insert(name.entry()));

        let mut variants = self.files_of(namespace, name.method);
        variants.retain(|file| file.name.context == name.context && file.mark.is_none());
        for old in variants.iter().rev().skip(MAX_VARIANTS) {
            self.remove(namespace, *old)?;
        }
        self.written.fetch_add(entry.len() as u64, Ordering::Relaxed);
        Ok(())
    }

    /// For after a write. Now and then it sweeps.
    pub fn tidy(&self) {
        let slack = self.limit / SWEEPS_PER_LIMIT;
        if self
            .written
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |written| (written >= slack).then_some(0))
            .is_ok()
            && let Err(error) = self.sweep(self.limit - slack)
        {
            tracing::warn!("cannot bound the cache's size: {error}");
        }
    }

    /// The latest verdict on an entry replaces the one before.
    pub fn mark(&self, namespace: &Namespace, name: Name, mark: Mark) -> io::Result<()> {
        let outdated = match mark {
            Mark::Kept => Some(name.marked(Mark::GivenBack)),
            Mark::GivenBack => Some(name.marked(Mark::Kept)),
            Mark::Crashed => None,
        };
        if let Some(outdated) = outdated.filter(|file| self.index(namespace, |files| files.contains(file))) {
            self.remove(namespace, outdated)?;
        }
        if self.index(namespace, |files| files.contains(&name.entry()) && files.insert(name.marked(mark))) {
            self.store.write(&namespace.path(name.marked(mark)), Vec::new())?;
        }
        Ok(())
    }

    pub fn remove(&self, namespace: &Namespace, file: File) -> io::Result<()> {
        self.index(namespace, |files| files.remove(&file));
        self.store.remove(&namespace.path(file))
    }

    /// Removes the entries that were used longest ago, until the rest fit. Marks go with their entries.
    /// Entries that may hold private values go too.
    pub fn sweep(&self, bytes: u64) -> io::Result<Swept> {
        let mut all = self.store.walk()?;
        all.sort_by_key(|stored| std::cmp::Reverse(stored.used));
        let (mut swept, mut kept, mut is_full) = (Swept::default(), HashSet::new(), false);
        for stored in &all {
            let Some((namespace, File { name, mark: None })) = stored.place() else { continue };
            is_full |= swept.bytes_left + stored.bytes > bytes;
            if is_full {
                swept.removed += 1;
                self.store.remove(&stored.path)?;
            } else {
                swept.bytes_left += stored.bytes;
                kept.insert((namespace, name));
            }
        }
        for stored in all.iter().filter(|stored| is_unredacted(&stored.path)) {
            swept.removed += usize::from(stored.bytes > 0);
            self.store.remove(&stored.path)?;
        }
        for stored in &all {
            let is_leftover = match stored.place() {
                Some((namespace, file)) => file.mark.is_some() && !kept.contains(&(namespace, file.name)),
                None => stored.used.elapsed().is_ok_and(|age| age > LEFTOVER_AGE) && stored.path.contains("/.tmp"),
            };
            if is_leftover {
                self.store.remove(&stored.path)?;
            }
        }
        if swept.removed > 0 {
            lock(&self.namespaces).clear();
        }
        Ok(swept)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    use super::*;
    use crate::Folder;

    fn namespace() -> Namespace {
        "app/tier".to_owned().try_into().unwrap()
    }

    fn open(path: &Path, secret: Option<&str>, limit: u64) -> Cache {
        Cache::new(Folder::open(path).unwrap(), secret.map(|secret| Key(blake3::hash(secret.as_bytes()))), limit)
    }

    #[test]
    fn every_truncation_and_every_flipped_bit_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, name) = (open(folder.path(), None, 1 << 20), Name::new(1, 2));
        cache.write(&namespace(), name, b"code").unwrap();
        assert_eq!(cache.read(&namespace(), name).unwrap(), b"code");
        let path = folder.path().join(namespace().path(name.entry()));
        let good = fs::read(&path).unwrap();
        let flipped = (0..8 * good.len()).map(|bit| {
            good.iter().enumerate().map(|(at, byte)| byte ^ (u8::from(at == bit / 8) << (bit % 8))).collect()
        });
        for bad in (0..good.len()).map(|length| good[..length].to_vec()).chain(flipped) {
            fs::write(&path, bad).unwrap();
            assert_eq!(cache.read(&namespace(), name).unwrap_err().cause, Cause::Damaged);
        }
    }

    #[test]
    fn only_the_same_key_and_name_open_an_entry() {
        let folder = tempfile::tempdir().unwrap();
        let [name, other] = [1, 2].map(|method| Name::new(method, 0));
        open(folder.path(), Some("a"), 1 << 20).write(&namespace(), name, b"code").unwrap();
        let path = |name: Name| folder.path().join(namespace().path(name.entry()));
        fs::copy(path(name), path(other)).unwrap();
        let opens = |secret, name| open(folder.path(), secret, 1 << 20).read(&namespace(), name).is_ok();
        assert_eq!(
            [opens(Some("a"), name), opens(Some("b"), name), opens(None, name), opens(Some("a"), other)],
            [true, false, false, false]
        );
    }

    #[test]
    fn the_size_and_the_variants_are_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let cache = open(folder.path(), None, 100_000);
        let first = Name::new(0, 0);
        cache.write(&namespace(), first, &[0; 1000]).unwrap();
        cache.mark(&namespace(), first, Mark::Kept).unwrap();
        for method in 1..300 {
            cache.write(&namespace(), Name::new(method.min(250), 0), &[0; 1000]).unwrap();
            cache.tidy();
            assert!(cache.store().walk().unwrap().iter().map(|stored| stored.bytes).sum::<u64>() <= 103_000);
        }
        assert_eq!([0, 249, 250].map(|method| cache.files_of(&namespace(), method).len()), [0, 1, MAX_VARIANTS]);
    }

    #[test]
    fn a_verdict_replaces_the_one_before() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, name) = (open(folder.path(), None, 1 << 20), Name::new(1, 2));
        cache.write(&namespace(), name, b"code").unwrap();
        for verdict in [Mark::Kept, Mark::GivenBack, Mark::Kept] {
            cache.mark(&namespace(), name, verdict).unwrap();
            let stored = open(folder.path(), None, 1 << 20).files(&namespace());
            assert!(stored.len() == 2 && stored.contains(&name.marked(verdict)));
        }
    }

    #[test]
    fn what_others_can_write_is_not_read() {
        let folder = tempfile::tempdir().unwrap();
        let name = Name::new(1, 2);
        open(folder.path(), None, 1 << 20).write(&namespace(), name, b"code").unwrap();
        let open_up =
            |path: &str| fs::set_permissions(folder.path().join(path), PermissionsExt::from_mode(0o775)).unwrap();
        open_up(&namespace().path(name.entry()));
        assert!(open(folder.path(), None, 0).read(&namespace(), name).unwrap_err().text.contains("others can write"));
        open_up("code/app");
        assert_eq!(open(folder.path(), None, 0).files(&namespace()), []);
        open_up("");
        assert!(Folder::open(folder.path()).is_err());
    }
}
