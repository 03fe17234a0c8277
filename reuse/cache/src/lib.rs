//! The code cache: compiled methods with the records that prove them right for another JVM. `docs/cache.md` is its
//! manual.

mod context;
mod entry;
mod folder;
mod listing;
mod live;
mod miss;
mod names;
mod records;
mod secret;
mod store;
mod validate;
mod variants;

pub use context::{Context, Part};
pub use entry::{ClassName, Entry, Header, Lessons};
pub use folder::Folder;
pub use live::{Live, Oracle};
pub use miss::{Cause, Miss};
pub use names::{File, Mark, Name, Namespace, TOP, method_key};
pub use records::Records;
pub use secret::{Key, read_credential};
pub use store::{Cache, Store, Stored, Swept};
pub use validate::{Valid, validate};
pub use variants::Variant;

type Digest = [u8; 16];

fn digest(value: &impl serde::Serialize) -> Digest {
    let hash = blake3::hash(&encode(value));
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// For names, which need not be unique.
fn short_digest(value: &impl serde::Serialize) -> u64 {
    u128::from_le_bytes(digest(value)) as u64
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every sequence has a known length")
}
