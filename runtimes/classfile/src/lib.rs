//! Class files, jars and the JDK's module image in place of a JVM.

mod class;
mod descriptor;
mod image;
mod messages;
mod names;
mod path;
mod pool;
mod verify;
mod vm;

pub use class::{ClassError, ClassFile, MAX_CLASS_BYTES, read_class};
pub use descriptor::split_method;
pub use messages::DROPPED;
pub use names::java_type;
pub use path::ClassPath;
pub use vm::{Classes, IntrinsicTest, StaticField};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {place}: {why}")]
    Unreadable { place: String, why: String },
    #[error("the class {} is not on the class path", .0.replace('/', "."))]
    Missing(String),
    /// A name that stands for nothing, or for more than one thing.
    #[error("{0}")]
    Name(String),
}

type Result<T> = std::result::Result<T, Error>;

fn unreadable(place: impl ToString, why: impl ToString) -> Error {
    Error::Unreadable { place: place.to_string(), why: why.to_string() }
}
