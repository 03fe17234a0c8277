//! Entries as a JVM's compiler gets them, from its own cache or from a server's.

use serde::{Deserialize, Serialize};

use crate::{Cache, File, Mark, Miss, Name, Shelf};

#[derive(Debug, Serialize, Deserialize)]
pub struct Variant {
    pub name: Name,
    pub marks: Vec<Mark>,
    pub bytes: Result<Vec<u8>, Miss>,
}

fn names(files: &[File]) -> impl DoubleEndedIterator<Item = Name> {
    files.iter().filter(|it| it.mark.is_none()).map(|it| it.name)
}

impl Cache {
    /// `files` are sorted.
    fn variant(&self, shelf: &Shelf, files: &[File], name: Name) -> Variant {
        let own = files[files.partition_point(|it| it.name < name)..].iter().take_while(|it| it.name == name);
        Variant { name, marks: own.filter_map(|it| it.mark).collect(), bytes: self.read(shelf, name) }
    }

    /// With none in this context, it gives the newest from another, which shows what has changed.
    pub fn variants(&self, shelf: &Shelf, method: u64, context: u64, tried: &[Name]) -> Vec<Variant> {
        let files = self.files_of(shelf, method);
        let mut chosen: Vec<_> = names(&files).filter(|it| it.context == context).collect();
        if chosen.is_empty() {
            chosen.extend(names(&files).max_by_key(|it| it.stamp));
        }
        chosen.into_iter().filter(|it| !tried.contains(it)).map(|it| self.variant(shelf, &files, it)).collect()
    }

    /// All variants of the methods from this key on, until they come to `bytes`.
    pub fn batch(&self, shelf: &Shelf, context: u64, from_method: u64, bytes: usize) -> Vec<Variant> {
        let (files, mut batch, mut size) = (self.files(shelf), Vec::<Variant>::new(), 0);
        for name in names(&files).filter(|it| it.context == context && it.method >= from_method) {
            if size >= bytes && batch.last().is_some_and(|it| it.name.method != name.method) {
                break;
            }
            let variant = self.variant(shelf, &files, name);
            size += variant.bytes.as_ref().map_or(0, Vec::len);
            batch.push(variant);
        }
        batch
    }
}
