//! The method patterns of `--only` and `--exclude`.

use std::fmt;
use std::str::FromStr;

use wildmatch::WildMatch;

/// Matches a class, a method, or a method with its descriptor. `*` stands for any text.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    glob: WildMatch,
}

impl Pattern {
    /// `name` is `pkg.Class.method(descriptor)`.
    pub fn matches(&self, name: &str) -> bool {
        let name = name.replace('/', ".");
        let method = name.split_once('(').map_or(&*name, |(method, _)| method);
        let class = method.rsplit_once('.').map_or(method, |(class, _)| class);
        // Types in the descriptor must not make `*String*` match every method that takes one.
        if self.text.contains('(') {
            return self.glob.matches(&name);
        }
        self.glob.matches(method) || self.glob.matches(class)
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() || text.contains(char::is_whitespace) {
            return Err("a pattern is one word, such as pkg.Class.method or pkg.*".into());
        }
        let glob = WildMatch::new(&text.replace("::", ".").replace('/', "."));
        Ok(Pattern { text: text.into(), glob })
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str) -> bool {
        pattern.parse::<Pattern>().unwrap().matches("a.b.Shop$Cart.total(Ljava/lang/String;)J")
    }

    #[test]
    fn accepts_the_ways_people_name_a_method() {
        for pattern in [
            "a.b.Shop$Cart.total",
            "a/b/Shop$Cart::total",
            "a.b.Shop$Cart",
            "a.b.*",
            "*.total",
            "*Cart*",
            "a.b.Shop$Cart.total(Ljava/lang/String;)J",
        ] {
            assert!(matches(pattern), "{pattern}");
        }
    }

    #[test]
    fn rejects_near_misses() {
        for pattern in ["a.b.Shop", "total", "a.b", "*String*", "a.b.Shop$Cart.total()J"] {
            assert!(!matches(pattern), "{pattern}");
        }
        assert!("".parse::<Pattern>().is_err());
    }
}
