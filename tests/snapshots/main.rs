//! What each stage of the compiler makes of a small input, compared with the files in `snapshots/`. No JVM runs here.
//! `docs/adding-a-pass.md` describes the cases. Review a change with `cargo insta review`.

mod case;
mod contexts;
mod declarations;
mod layout;
mod lowering;
mod passes;
mod samples;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use lanner_ir::{Function, text};
use lanner_metadata::Symbols;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The sorted names of what is in a folder of `snapshots/`. A folder that does not exist is empty.
fn file_names(folder: &str) -> Vec<String> {
    let entries = in_repository("snapshots").join(folder).read_dir().into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Compares the text with `snapshots/FOLDER/NAME.snap`.
fn assert_snapshot(folder: &str, name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(in_repository("snapshots").join(folder));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// Goes on after a failure, so that one run leaves every changed snapshot ready for review.
fn check_each<T: Display>(items: impl IntoIterator<Item = T>, check: impl Fn(&T)) {
    let mut failed = Vec::new();
    for item in items {
        if catch_unwind(AssertUnwindSafe(|| check(&item))).is_err() {
            eprintln!("The failure above is that of {item}.\n");
            failed.push(item.to_string());
        }
    }
    assert!(failed.is_empty(), "these failed:\n{}", failed.join("\n"));
}

/// Prints a function, which must be valid and must parse back to itself.
fn print_checked(function: &Function, symbols: &Symbols) -> String {
    let printed = text::print(function, symbols);
    assert_eq!(lanner_ir::verify(function), Ok(()), "in:\n{printed}");
    let reparsed = text::parse(&printed).unwrap_or_else(|error| panic!("{error} in:\n{printed}"));
    assert_eq!(lanner_ir::verify(&reparsed), Ok(()), "in:\n{printed}");
    assert_eq!(text::print(&reparsed, symbols), printed);
    printed
}
