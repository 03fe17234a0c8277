//! Puts the embedded agent where a JVM can load it.

use std::env;
use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use lanner_agent::{DIGEST, JAR};
use lanner_server::cache_home;

/// Returns the jar's path, which is absolute and needs no quoting.
pub fn install() -> Result<PathBuf> {
    if let Some(shipped) = shipped() {
        return Ok(shipped);
    }
    let temporary = Some(env::temp_dir()).filter(|it| is_plain(it)).unwrap_or_else(|| "/tmp".into());
    let own = |folder: &Path| folder.join(format!("lanner-{}", user()));
    // A container with a read-only root still has the last.
    let is_read_only = || tempfile::tempfile_in(&temporary).is_err_and(|it| it.kind() == ErrorKind::ReadOnlyFilesystem);
    match install_in(cache_home(|name| env::var_os(name)), &own(&temporary)) {
        Err(error) if is_read_only() => install_in(None, &own("/dev/shm".as_ref())).map_err(|_| error),
        installed => installed,
    }
}

/// A release has it in `lib/lanner`, beside `bin`.
fn shipped() -> Option<PathBuf> {
    let path = jar_in(&env::current_exe().ok()?.ancestors().nth(2)?.join("lib/lanner"));
    (is_plain(&path) && is_current(&path)).then_some(path)
}

fn jar_in(folder: &Path) -> PathBuf {
    folder.join(format!("agent-{DIGEST}.jar"))
}

fn is_current(jar: &Path) -> bool {
    fs::read(jar).is_ok_and(|found| found == JAR)
}

fn install_in(cache: Option<PathBuf>, fallback: &Path) -> Result<PathBuf> {
    let in_cache = cache.context("there is no cache folder").and_then(|cache| {
        ensure!(is_plain(&cache), "{} cannot be part of a JVM option", cache.display());
        create(&cache).and_then(|()| write(&cache)).with_context(|| cache.display().to_string())
    });
    in_cache.or_else(|first| {
        create(fallback)
            .and_then(|()| check_private(fallback, user()))
            .and_then(|()| write(fallback))
            .map_err(|second| anyhow!("cannot write the agent's jar ({first:#}; {}: {second:#})", fallback.display()))
    })
}

/// `=` ends the path in `-javaagent`, `:` does in `-Xbootclasspath`, a shell splits at spaces and expands
/// wildcards, and the JVM reads anything but ASCII according to its locale.
fn is_plain(path: &Path) -> bool {
    let is_plain_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    path.is_absolute() && path.as_os_str().as_encoded_bytes().iter().all(is_plain_byte)
}

fn user() -> u32 {
    // SAFETY: `geteuid` takes no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

fn create(folder: &Path) -> Result<()> {
    Ok(DirBuilder::new().recursive(true).mode(0o700).create(folder)?)
}

/// Whoever can replace the jar runs code in the application.
fn check_private(folder: &Path, user: u32) -> Result<()> {
    let found = folder.symlink_metadata()?;
    ensure!(found.is_dir(), "it is a link");
    ensure!(found.uid() == user, "another user owns it");
    ensure!(found.mode() & 0o022 == 0, "other users can write to it");
    Ok(())
}

fn write(folder: &Path) -> Result<PathBuf> {
    let path = jar_in(folder);
    if !is_current(&path) {
        // A JVM that starts at the same moment must never see half a jar.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(JAR)?;
        file.persist(&path).map_err(|it| it.error)?;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn the_cache_follows_xdg() {
        let with = |xdg: &str| cache_home(|name| Some(if name == "HOME" { "/home/a" } else { xdg }.into()));
        assert_eq!(with("/cache"), Some("/cache/lanner".into()));
        assert_eq!(with("relative"), Some("/home/a/.cache/lanner".into()));
        assert_eq!(with(""), Some("/home/a/.cache/lanner".into()));
        assert_eq!(cache_home(|_| None), None);
    }

    #[test]
    fn a_good_jar_is_kept_and_a_damaged_one_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = write(folder.path()).unwrap();
        let inode = path.metadata().unwrap().ino();
        assert_eq!(write(folder.path()).unwrap().metadata().unwrap().ino(), inode);

        fs::write(&path, vec![0; JAR.len()]).unwrap();
        assert!(fs::read(write(folder.path()).unwrap()).unwrap() == JAR);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_unusable_cache_gives_way_to_a_private_folder() {
        let root = tempfile::tempdir().unwrap();
        let fallback = root.path().join("fallback");
        fs::write(root.path().join("file"), "").unwrap();
        for cache in ["file/lanner", "a b", "a=b", "a:b", "a*", "é"] {
            let jar = install_in(Some(root.path().join(cache)), &fallback).unwrap();
            assert_eq!(jar.parent(), Some(&*fallback), "{cache}");
        }
        assert_eq!(fallback.metadata().unwrap().mode() & 0o777, 0o700);
    }

    #[test]
    fn a_fallback_that_others_control_is_refused() {
        let root = tempfile::tempdir().unwrap();
        let refusal = |folder: &Path| install_in(None, folder).unwrap_err().to_string();

        let open = root.path().join("open");
        fs::create_dir(&open).unwrap();
        fs::set_permissions(&open, Permissions::from_mode(0o777)).unwrap();
        assert!(refusal(&open).contains("other users can write"));

        let link = root.path().join("link");
        symlink(root.path(), &link).unwrap();
        assert!(refusal(&link).contains("it is a link"));

        assert_eq!(check_private(root.path(), user() + 1).unwrap_err().to_string(), "another user owns it");
    }
}
