//! Where Lanner keeps its files.

use std::ffi::OsString;
use std::path::PathBuf;

/// Returns `lanner` in the user's folder for caches.
pub fn cache_home(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    // The XDG specification says to ignore a relative path.
    let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("lanner"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_follows_xdg() {
        let with = |xdg: &str| cache_home(|name| Some(if name == "HOME" { "/home/a" } else { xdg }.into()));
        assert_eq!(with("/cache"), Some("/cache/lanner".into()));
        assert_eq!(with("relative"), Some("/home/a/.cache/lanner".into()));
        assert_eq!(with(""), Some("/home/a/.cache/lanner".into()));
        assert_eq!(cache_home(|_| None), None);
    }
}
