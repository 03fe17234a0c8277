//! The part of a pattern that picks an overload: a descriptor, or parameter types as Java's source writes them.

use std::sync::LazyLock;

use lanner_classfile::{java_type, split_method};
use regex_lite::Regex;
use wildmatch::WildMatch;

/// Type arguments that have none of their own.
static TYPE_ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<[^<>]*>").unwrap());

/// A class or primitive, its dimensions, and perhaps the parameter's name.
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"[A-Za-z_$\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*";
    Regex::new(&format!(r"^(?:final\s+)?({word}(?:\.{word})*)((?:\s*\[\s*\])*(?:\s*\.\.\.)?)(?:\s*{word})?$")).unwrap()
});

const EXPECTED: &str = "write Java types, as in (int, String[]), or a descriptor, as in (I[Ljava/lang/String;)V";

/// It has both readings where the text has two: `(ID)` is an int and a double, or a class.
#[derive(Clone, Debug)]
pub struct Signature {
    descriptor: Option<WildMatch>,
    types: Option<Vec<String>>,
}

impl Signature {
    /// `typed` starts with its parenthesis.
    pub fn parse(typed: &str) -> Result<Signature, String> {
        let descriptor = descriptor_glob(typed);
        match java_types(typed) {
            Err(why) if descriptor.is_none() => Err(why),
            types => Ok(Signature { descriptor, types: types.ok() }),
        }
    }

    pub fn matches(&self, descriptor: &str) -> bool {
        if self.descriptor.as_ref().is_some_and(|glob| glob.matches(descriptor.replace('.', "/").as_str())) {
            return true;
        }
        let (Some(types), Some((parameters, _))) = (&self.types, split_method(descriptor)) else { return false };
        types.len() == parameters.len() && types.iter().zip(parameters).all(|(typed, actual)| is_type(typed, actual))
    }
}

/// A type may be typed without its package and its outer classes.
fn is_type(typed: &str, descriptor: &str) -> bool {
    let name = java_type(descriptor).replace('$', ".");
    name.strip_suffix(typed).is_some_and(|outer| outer.is_empty() || outer.ends_with('.'))
}

/// Returns None if no descriptor can match. With no result type, any will do.
fn descriptor_glob(typed: &str) -> Option<WildMatch> {
    let mut glob = typed.replace('.', "/");
    if glob.contains([',', '<', ' ']) || glob.contains("[]") {
        return None;
    }
    let result = glob.split_once(')').map_or("", |(_, result)| result);
    if !result.is_empty() && !result.contains(['*', '?']) && split_method(&format!("(){result}")).is_none() {
        return None;
    }
    let lacks_result = glob.ends_with(')');
    let is_possible = match glob.split_once(['*', '?']) {
        None if lacks_result => split_method(&format!("{glob}V")).is_some(),
        None => split_method(&glob).is_some(),
        // The text before the first wildcard must be how some descriptor starts.
        Some((start, _)) => {
            let endings = ["", "V", "I", "A;", ")V", "I)V", "A;)V"];
            endings.iter().any(|ending| split_method(&format!("{start}{ending}")).is_some())
        }
    };
    if lacks_result {
        glob.push('*');
    }
    is_possible.then(|| WildMatch::new(&glob))
}

/// Returns the parameters' types as `is_type` takes them.
fn java_types(typed: &str) -> Result<Vec<String>, String> {
    let Some((list, rest)) = typed[1..].split_once(')') else {
        return Err("the parenthesis is not closed".into());
    };
    if !rest.is_empty() {
        return Err(format!("{typed} is not a descriptor, and nothing may follow Java types; {EXPECTED}"));
    }
    let mut list = list.to_owned();
    while TYPE_ARGUMENTS.is_match(&list) {
        list = TYPE_ARGUMENTS.replace_all(&list, " ").into_owned();
    }
    if list.trim().is_empty() {
        return Ok(Vec::new());
    }
    list.split(',').map(|parameter| parameter_type(parameter.trim())).collect()
}

fn parameter_type(parameter: &str) -> Result<String, String> {
    if parameter.is_empty() {
        return Err("a parameter's type is missing beside a comma".into());
    }
    if parameter.contains(['*', '?']) {
        return Err("a wildcard works in a descriptor, as in (I*), and not among Java types".into());
    }
    let no_type = || format!("`{parameter}` is not a parameter's type; {EXPECTED}");
    let parts = PARAMETER.captures(parameter).ok_or_else(no_type)?;
    let (element, brackets) = (&parts[1], &parts[2]);
    // The second is a descriptor that lacks its semicolon.
    if element == "void" || element.contains("Ljava.") {
        return Err(no_type());
    }
    if element.len() == 1 && element.starts_with(char::is_uppercase) {
        return Err(format!("`{element}` reads as a type variable; write its bound or Object, or a class's full name"));
    }
    let dimensions = brackets.matches('[').count() + brackets.matches("...").count();
    Ok(element.replace('$', ".") + &"[]".repeat(dimensions))
}
