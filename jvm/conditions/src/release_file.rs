//! The file `release` in a Java runtime's home.

/// The value of a `KEY="value"` or `key = value` line.
pub fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let (_, value) = text.lines().filter_map(|line| line.split_once('=')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().trim_matches('"'))
}

pub fn modules(text: &str) -> Option<Vec<String>> {
    Some(value(text, "MODULES")?.split_whitespace().map(String::from).collect())
}
