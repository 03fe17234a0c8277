//! Shows what the compiler did with recorded compilations, as one HTML page.
//!
//! Each compilation is replayed into an [`Entry`]: a summary for the list, and details that the page unpacks when the
//! method is opened. `page/` holds the page's own code.

mod assembly;
mod bytecode;
mod decisions;
mod entry;
mod listing;
mod llvm;
mod page;
mod places;
mod steps;

pub use assembly::assembly_text;
pub use entry::Entry;
pub use page::write_page;
