//! Entries as a JVM's compiler gets them, from its own cache or from a server's.

use serde::{Deserialize, Serialize};

use crate::{Cache, File, Mark, Miss, Name, Namespace};

#[derive(Debug, Serialize, Deserialize)]
pub struct Variant {
    pub name: Name,
    pub marks: Vec<Mark>,
    pub bytes: Result<Vec<u8>, Miss>,
}

fn names(files: &[File]) -> impl DoubleEndedIterator<Item = Name> {
    files.iter().filter(|file| file.mark.is_none()).map(|file| file.name)
}

impl Cache {
    /// `files` are sorted.
    fn variant(&self, namespace: &Namespace, files: &[File], name: Name) -> Variant {
        let own = files[files.partition_point(|file| file.name < name)..].iter().take_while(|file| file.name == name);
        Variant { name, marks: own.filter_map(|file| file.mark).collect(), bytes: self.read(namespace, name) }
    }

    /// With none in this context, it gives the newest from another, which shows what has changed.
    pub fn variants(&self, namespace: &Namespace, method: u64, context: u64, tried: &[Name]) -> Vec<Variant> {
        let files = self.files_of(namespace, method);
        let mut chosen: Vec<_> = names(&files).filter(|name| name.context == context).collect();
        if chosen.is_empty() {
            chosen.extend(names(&files).max_by_key(|name| name.stamp));
        }
        chosen
            .into_iter()
            .filter(|name| !tried.contains(name))
            .map(|name| self.variant(namespace, &files, name))
            .collect()
    }

    /// All variants of the methods from this key on, until they come to `bytes`.
    pub fn batch(&self, namespace: &Namespace, context: u64, from_method: u64, bytes: usize) -> Vec<Variant> {
        let (files, mut batch, mut size) = (self.files(namespace), Vec::<Variant>::new(), 0);
        for name in names(&files).filter(|name| name.context == context && name.method >= from_method) {
            if size >= bytes && batch.last().is_some_and(|last| last.name.method != name.method) {
                break;
            }
            let variant = self.variant(namespace, &files, name);
            size += variant.bytes.as_ref().map_or(0, Vec::len);
            batch.push(variant);
        }
        batch
    }
}
