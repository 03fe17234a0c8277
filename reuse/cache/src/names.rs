//! Where things are: `code/APPLICATION/TIER/v2/METHOD-CONTEXT-STAMP`, with an empty file beside it for each mark.

use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::short_digest;

pub const TOP: &str = "code";
/// The files beside this folder are from builds that stored private values, and so are removed.
const FORMAT: &str = "v2";
const MAX_WORD: usize = 100;

/// The entries of one application in one tier. Applications share none, since one's profile would mislead the other.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Namespace(String);

impl TryFrom<String> for Namespace {
    type Error = &'static str;

    /// From `APPLICATION/TIER`. A client chooses it, so it must not be able to name another place.
    fn try_from(path: String) -> Result<Namespace, Self::Error> {
        let is_word = |word: &str| {
            (1..=MAX_WORD).contains(&word.len())
                && !word.starts_with('.')
                && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        let is_valid = path.split_once('/').is_some_and(|(application, tier)| is_word(application) && is_word(tier));
        if is_valid { Ok(Namespace(path)) } else { Err("it is not APPLICATION/TIER") }
    }
}

impl Namespace {
    pub(crate) fn folder(&self) -> String {
        format!("{TOP}/{}/{FORMAT}", self.0)
    }

    pub(crate) fn path(&self, file: File) -> String {
        format!("{}/{file}", self.folder())
    }

    pub(crate) fn split(path: &str) -> Option<(Namespace, File)> {
        let (folder, file) = split_below_top(path)?;
        let namespace = folder.strip_suffix(FORMAT)?.strip_suffix('/')?;
        Some((namespace.to_owned().try_into().ok()?, file.parse().ok()?))
    }
}

fn split_below_top(path: &str) -> Option<(&str, &str)> {
    path.strip_prefix(TOP)?.strip_prefix('/')?.rsplit_once('/')
}

/// Whether it is an entry or a mark of a build that stored private values.
pub(crate) fn is_unredacted(path: &str) -> bool {
    let Some((folder, file)) = split_below_top(path) else { return false };
    Namespace::try_from(folder.to_owned()).is_ok() && file.parse::<File>().is_ok()
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn method_key(stable_name: &str, osr_bci: Option<u32>) -> u64 {
    short_digest(&(stable_name, osr_bci))
}

/// Of one variant of one method. An entry never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name {
    pub method: u64,
    pub context: u64,
    /// When it was made, in nanoseconds since 1970.
    pub stamp: u64,
}

impl Name {
    pub fn new(method: u64, context: u64) -> Name {
        Name { method, context, stamp: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |age| age.as_nanos() as u64) }
    }

    pub fn entry(self) -> File {
        File { name: self, mark: None }
    }

    pub fn marked(self, mark: Mark) -> File {
        File { name: self, mark: Some(mark) }
    }
}

/// What became of an entry's code. No mark can make code run that does not validate.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "snake_case")]
pub enum Mark {
    Kept,
    GivenBack,
    Crashed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct File {
    pub name: Name,
    pub mark: Option<Mark>,
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Name { method, context, stamp } = self.name;
        write!(f, "{method:016x}-{context:016x}-{stamp:016x}")?;
        self.mark.map_or(Ok(()), |mark| write!(f, ".{mark}"))
    }
}

impl FromStr for File {
    type Err = ();

    fn from_str(text: &str) -> Result<File, ()> {
        let (name, mark) = text.split_once('.').map_or((text, None), |(name, mark)| (name, Some(mark)));
        let mut numbers =
            name.splitn(3, '-').map(|digits| u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 16));
        let mut next = || numbers.next().flatten().ok_or(());
        let name = Name { method: next()?, context: next()?, stamp: next()? };
        Ok(File { name, mark: mark.map(str::parse).transpose().map_err(drop)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_parse_back() {
        let namespace = Namespace::try_from("app-..jar/above-c2".to_owned()).unwrap();
        for file in [Name::new(1, u64::MAX).entry(), Name::new(0, 2).marked(Mark::GivenBack)] {
            assert_eq!(Namespace::split(&namespace.path(file)), Some((namespace.clone(), file)));
        }
        assert_eq!(Namespace::split("code/a/b/v2/1-2-3"), None);
    }

    #[test]
    fn a_namespace_cannot_name_another_place() {
        for path in ["../x", "a/..", "a/b/c", "/a", "a", "a/", "a/b c"] {
            assert!(postcard::from_bytes::<Namespace>(&crate::encode(&path)).is_err(), "{path}");
        }
    }
}
