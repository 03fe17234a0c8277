//! Exceptions as status codes. Callers are compiled against these numbers, so new ones go at the end.

use lanner_profile::Reason;

/// In `java.lang`. The first has code 1.
pub const STANDARD: [&str; 14] = [
    "NullPointerException",
    "ArrayIndexOutOfBoundsException",
    "ArithmeticException",
    "NegativeArraySizeException",
    "OutOfMemoryError",
    "StackOverflowError",
    "ArrayStoreException",
    "ClassCastException",
    "IllegalArgumentException",
    "IllegalStateException",
    "IndexOutOfBoundsException",
    "UnsupportedOperationException",
    "RuntimeException",
    "AssertionError",
];

pub const NULL_POINTER: i32 = 1;
pub const OUT_OF_BOUNDS: i32 = 2;
const ARITHMETIC: i32 = 3;
pub const NEGATIVE_SIZE: i32 = 4;
pub const OUT_OF_MEMORY: i32 = 5;
pub const STACK_OVERFLOW: i32 = 6;
pub const ARRAY_STORE: i32 = 7;
pub const CLASS_CAST: i32 = 8;
/// A kernel numbers its other exceptions from here.
pub const FIRST_OTHER: i32 = 100;

/// What Java throws when such a guard fails. None for a guard that only an interpreter can get past.
pub fn of_guard(reason: Reason) -> Option<i32> {
    Some(match reason {
        Reason::NullCheck => NULL_POINTER,
        Reason::BoundsCheck => OUT_OF_BOUNDS,
        Reason::DivisionByZero => ARITHMETIC,
        Reason::NegativeLength => NEGATIVE_SIZE,
        Reason::ClassCast => CLASS_CAST,
        _ => return None,
    })
}

/// The internal name of a standard code's class.
pub fn class_name(code: i32) -> String {
    format!("java/lang/{}", STANDARD[code as usize - 1])
}
