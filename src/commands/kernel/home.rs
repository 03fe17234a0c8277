//! Finds a JDK to read classes from. It is never started.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

fn has_classes(home: &Path) -> bool {
    home.join("lib/modules").is_file() || home.join("jmods").is_dir()
}

fn version(home: &Path) -> Option<u32> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?.split(['.', '-', '"']).next()?.parse().ok()
}

/// The places are those of `scripts/find-jdk`. Without a JDK 25, the newest older one will do.
pub fn find(given: Option<&OsStr>) -> Result<PathBuf> {
    if let Some(home) = given.filter(|path| !path.is_empty()).map(Path::new) {
        ensure!(has_classes(home), "{} is not a JDK: it has neither lib/modules nor jmods", home.display());
        return Ok(home.into());
    }
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let on_path =
        which::which("java").ok().and_then(|java| Some(java.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let user = variable("HOME").unwrap_or_default();
    let mut homes: Vec<_> = variable("JAVA_HOME").into_iter().chain(on_path).collect();
    for folder in ["/usr/lib/jvm".into(), "/opt/java".into(), user.join(".sdkman/candidates/java")] {
        let start = homes.len();
        homes.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        homes[start..].sort();
    }
    homes.push(variable("XDG_DATA_HOME").unwrap_or(user.join(".local/share")).join("lanner/jdk/lib/jvm"));
    let usable = homes.into_iter().filter(|home| has_classes(home));
    let aged = usable.filter_map(|home| Some((25_u32.checked_sub(version(&home)?)?, home)));
    aged.min_by_key(|&(age, _)| age)
        .map(|(_, home)| home)
        .context("no JDK was found to read java.lang from; give --jdk DIR")
}
