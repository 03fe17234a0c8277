//! An error names a line of the text. Text that parses can be verified, and valid IR survives printing.

use lanner_ir::text::{parse, print};
use lanner_ir::verify;

pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let function = match parse(&text) {
        Ok(function) => function,
        Err(error) => {
            assert!((1..=text.lines().count().max(1)).contains(&error.line), "{error}");
            return false;
        }
    };
    if verify(&function).is_err() {
        return false;
    }
    let printed = print(&function, &Default::default());
    let again = parse(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
    verify(&again).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
    assert_eq!(print(&again, &Default::default()), printed);
    true
}
