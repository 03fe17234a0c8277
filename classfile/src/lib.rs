//! Class files, jars and the JDK's module image in place of a JVM.

mod class;
mod code;
mod descriptor;
mod pool;
mod verify;

pub use class::{ClassError, ClassFile, MAX_CLASS_BYTES, read_class};
