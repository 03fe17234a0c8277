//! The text form, which parses back. `docs/ir.md` describes it.

mod parse;
mod print;

pub use parse::{ParseError, parse};
pub use print::print;
