//! Names and descriptors that nothing has checked yet.

use lanner_metadata::Kind;
use lanner_metadata::bytecode::{Instruction, element_kind};

pub const MAX_DIMENSIONS: usize = 255;
const MAX_PARAMETERS: usize = 255;

/// Such a name also stays inside the folder that it is looked up in.
pub fn is_class_name(name: &str) -> bool {
    name.split('/').all(|part| !part.is_empty() && !part.contains(['.', ';', '[', '\0']))
}

/// The first type, and what follows it.
fn split_type(text: &str) -> Option<(&str, &str)> {
    let element = text.trim_start_matches('[');
    let dimensions = Some(text.len() - element.len()).filter(|&count| count <= MAX_DIMENSIONS)?;
    let length = match element.bytes().next()? {
        b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' => 1,
        b'L' => element.find(';').filter(|&end| is_class_name(&element[1..end]))? + 1,
        _ => return None,
    };
    Some(text.split_at(dimensions + length))
}

/// The descriptors of a method's parameters, and of its result.
pub fn split_method(descriptor: &str) -> Option<(Vec<&str>, &str)> {
    let (mut rest, mut parameters) = (descriptor.strip_prefix('(')?, Vec::new());
    while !rest.starts_with(')') {
        let (first, more) = split_type(rest).filter(|_| parameters.len() < MAX_PARAMETERS)?;
        parameters.push(first);
        rest = more;
    }
    let result = &rest[1..];
    (result == "V" || is_valid(result, false)).then_some((parameters, result))
}

pub fn is_valid(descriptor: &str, is_method: bool) -> bool {
    if is_method {
        split_method(descriptor).is_some()
    } else {
        split_type(descriptor).is_some_and(|split| split.1.is_empty())
    }
}

/// The name that a pool would give the class of a reference type.
pub fn class_name(descriptor: &str) -> Option<&str> {
    if descriptor.starts_with('[') { Some(descriptor) } else { descriptor.strip_prefix('L')?.strip_suffix(';') }
}

/// The descriptor of the array that a `newarray` makes, unless its operand stands for no type.
pub fn newarray_class(instruction: &Instruction) -> Option<&'static str> {
    element_kind(instruction.immediate.into()).map(Kind::array_descriptor)
}
