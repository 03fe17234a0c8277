//! Shows what the compiler did with recorded compilations, as one HTML page. That of a running JVM opens with an
//! [`Overview`].
//!
//! Each compilation is replayed into an [`Entry`]: a summary for the list, and details that the page unpacks when the
//! method is opened. `page/` holds the page's own code.

mod assembly;
mod bytecode;
mod decisions;
mod entry;
mod flame;
mod java_name;
mod listing;
mod llvm;
mod loops;
mod overview;
mod page;
mod places;
mod remaining;
mod steps;

pub use assembly::assembly_text;
pub use entry::Entry;
pub use flame::Flame;
pub use java_name::JavaName;
pub use overview::{Omission, Overview, RunTime};
pub use page::write_page;
