//! The method patterns of `--only` and `--exclude`. "Patterns" in `docs/running.md` lists their forms.

mod name;
mod signature;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use lanner_classfile::split_method;
use regex_lite::Regex;
use serde::{Deserialize, Deserializer, Serialize};

use self::name::Name;
use self::signature::Signature;

/// One item of a list. A comma between parentheses separates parameters, and not items.
static ITEM: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:\([^()]*\)|[^,])+").unwrap());

/// What follows the method in a stack trace. Logging libraries add the jar in square brackets.
static SOURCE_POSITION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\(([^()]*(\.java|\.kt|\.scala|\.groovy|:-?\d+|Unknown Source|Native Method))\)( ~?\[.*\])?$").unwrap()
});

/// Names classes and methods, with commas between them. `*` stands for any text.
#[derive(Clone, Debug, Serialize)]
#[serde(into = "String")]
pub struct Pattern {
    text: String,
    items: Vec<Item>,
}

#[derive(Clone, Debug)]
struct Item {
    name: Name,
    signature: Option<Signature>,
}

impl Pattern {
    /// `name` is `pkg.Class.method(descriptor)`.
    pub fn matches(&self, name: &str) -> bool {
        let (method, descriptor) = split_at_parenthesis(name);
        let method = method.replace('/', ".");
        let class = method.rsplit_once('.').map_or(&*method, |(class, _)| class);
        self.items.iter().any(|item| match &item.signature {
            Some(signature) => item.name.matches(&method) && signature.matches(descriptor),
            // Types in the descriptor must not make `*String*` match every method that takes one.
            None => item.name.matches(&method) || item.name.matches(class),
        })
    }
}

fn split_at_parenthesis(text: &str) -> (&str, &str) {
    text.split_at(text.find('(').unwrap_or(text.len()))
}

impl Item {
    fn parse(text: &str) -> Result<Item, String> {
        let text = text.strip_prefix("at ").unwrap_or(text);
        if let Some(position) = SOURCE_POSITION.find(text) {
            return Ok(Item { name: Name::of_frame(text[..position.start()].trim())?, signature: None });
        }
        let (name, signature) = split_at_parenthesis(text);
        if signature.is_empty() {
            return Ok(Item { name: Name::of_class_or_method(name.trim())?, signature: None });
        }
        if split_method(signature).is_some()
            && let Some(name) = Name::of_other_language(name)
        {
            return Ok(Item { name, signature: Some(Signature::parse(signature)?) });
        }
        // javap puts a colon between a name and its descriptor.
        let name = Name::of_method(name.trim().trim_end_matches(':'))?;
        Ok(Item { name, signature: Some(Signature::parse(signature)?) })
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A list such as "$FIRST,$SECOND" has an empty item when one of the variables is unset.
        let words = ITEM.find_iter(text).map(|word| word.as_str().trim()).filter(|word| !word.is_empty());
        let mut items = Vec::new();
        for word in words {
            let is_alone = word == text.trim();
            items.push(Item::parse(word).map_err(|why| if is_alone { why } else { format!("in '{word}', {why}") })?);
        }
        if items.is_empty() {
            return Err("the pattern is empty; write pkg.Class.method, pkg.Class or pkg.*".into());
        }
        Ok(Pattern { text: text.trim().into(), items })
    }
}

/// An older recording may hold one that is now refused, and that one matches nothing.
impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(text.parse().unwrap_or(Pattern { text, items: Vec::new() }))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> String {
        pattern.text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
