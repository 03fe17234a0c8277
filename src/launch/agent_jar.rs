//! Puts the embedded agent where a JVM can load it, and no other user can replace it.

use std::env;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use lanner_agent::{DIGEST, JAR};
use lanner_client::cache_home;

use crate::launch::ownership::{check_file, check_folder, refusal, user};

/// Returns the jar's path, which is absolute and needs no quoting.
pub fn install() -> Result<PathBuf> {
    if let Some(shipped) = env::current_exe().ok().and_then(|executable| shipped_with(&executable)) {
        return Ok(shipped);
    }
    let temporary = Some(env::temp_dir()).filter(|folder| is_plain(folder)).unwrap_or_else(|| "/tmp".into());
    // A container with a read-only root, or with a /tmp that lacks the sticky bit, still has /dev/shm.
    install_in(cache_home(|name| env::var_os(name)), &[&temporary, Path::new("/dev/shm")])
}

/// A release has it in `lib/lanner`, beside `bin`.
fn shipped_with(executable: &Path) -> Option<PathBuf> {
    let folder = resolve(&executable.ancestors().nth(2)?.join("lib/lanner")).ok()?;
    let path = jar_in(&folder);
    is_usable(&path).then_some(path)
}

fn jar_in(folder: &Path) -> PathBuf {
    folder.join(format!("agent-{DIGEST}.jar"))
}

fn is_usable(jar: &Path) -> bool {
    check_file(jar, user()).is_ok() && fs::read(jar).is_ok_and(|found| found == JAR)
}

/// Tries the cache, and then a private folder in each of the folders that all users share.
fn install_in(cache: Option<PathBuf>, shared_folders: &[&Path]) -> Result<PathBuf> {
    let mut failures = Vec::new();
    match cache {
        Some(cache) => match install_in_cache(&cache) {
            Ok(jar) => return Ok(jar),
            Err(error) => failures.push(format!("{}: {error}", cache.display())),
        },
        None => failures.push("there is no cache folder".to_owned()),
    }
    for shared in shared_folders {
        let folder = shared.join(format!("lanner-{}", user()));
        let error = match install_in_shared(&folder) {
            Ok(jar) => return Ok(jar),
            Err(error) => error,
        };
        failures.push(format!("{}: {error}", folder.display()));
        // Any other error is a broken setting or a full disk, which the user should hear of.
        if !matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) {
            break;
        }
    }
    bail!("cannot write the agent's jar ({})", failures.join("; "))
}

fn install_in_cache(folder: &Path) -> io::Result<PathBuf> {
    check_plain(folder)?;
    create(folder)?;
    write(&resolve(folder)?)
}

fn install_in_shared(folder: &Path) -> io::Result<PathBuf> {
    // Any user could have put a link here, to have the jar written to a folder of their choice.
    if folder.is_symlink() {
        return Err(refusal(folder, "is a link"));
    }
    create(folder)?;
    write(&resolve(folder)?)
}

/// Returns the path that the JVM is given. It has no links, since one could be changed after the check.
fn resolve(folder: &Path) -> io::Result<PathBuf> {
    let resolved = folder.canonicalize()?;
    check_plain(&resolved)?;
    check_folder(&resolved, user())?;
    Ok(resolved)
}

fn check_plain(path: &Path) -> io::Result<()> {
    if is_plain(path) { Ok(()) } else { Err(refusal(path, "cannot be part of a JVM option")) }
}

/// `=` ends the path in `-javaagent`, `:` does in `-Xbootclasspath`, a shell splits at spaces and expands
/// wildcards, and the JVM reads anything but ASCII according to its locale.
fn is_plain(path: &Path) -> bool {
    let is_plain_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    path.is_absolute() && path.as_os_str().as_encoded_bytes().iter().all(is_plain_byte)
}

fn create(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn write(folder: &Path) -> io::Result<PathBuf> {
    let path = jar_in(folder);
    if !is_usable(&path) {
        // A JVM that starts at the same moment must never see half a jar.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(JAR)?;
        file.persist(&path)?;
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    use super::*;

    /// Its mode does not depend on the developer's umask.
    fn private_folder() -> tempfile::TempDir {
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp").unwrap()
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    fn folder_with_mode(path: PathBuf, mode: u32) -> PathBuf {
        create(&path).unwrap();
        set_mode(&path, mode);
        path
    }

    fn jar_in_shared(shared: &Path) -> PathBuf {
        jar_in(&shared.join(format!("lanner-{}", user())))
    }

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
    fn a_jar_that_others_can_write_or_that_is_a_link_is_replaced() {
        let folder = private_folder();
        let jar = write(folder.path()).unwrap();
        set_mode(&jar, 0o666);
        assert_eq!(write(folder.path()).unwrap().metadata().unwrap().mode() & 0o777, 0o600);

        let elsewhere = folder.path().join("elsewhere");
        fs::rename(&jar, &elsewhere).unwrap();
        symlink(&elsewhere, &jar).unwrap();
        assert!(!write(folder.path()).unwrap().is_symlink());
    }

    #[test]
    fn an_unusable_cache_gives_way_to_a_private_folder() {
        let root = private_folder();
        fs::write(root.path().join("file"), "").unwrap();
        folder_with_mode(root.path().join("open"), 0o777);
        for cache in ["file/lanner", "a b", "a=b", "a:b", "a*", "é", "open", "open/lanner"] {
            let jar = install_in(Some(root.path().join(cache)), &[root.path()]).unwrap();
            assert_eq!(jar, jar_in_shared(root.path()), "{cache}");
            assert_eq!(jar.parent().unwrap().metadata().unwrap().mode() & 0o777, 0o700);
        }
    }

    #[test]
    fn a_linked_cache_is_judged_and_named_by_its_target() {
        let root = private_folder();
        let parent = folder_with_mode(root.path().join("parent"), 0o755);
        let target = folder_with_mode(parent.join("target"), 0o700);
        let link = root.path().join("link");
        symlink(&target, &link).unwrap();
        assert_eq!(install_in(Some(link.clone()), &[]).unwrap(), jar_in(&target));

        set_mode(&parent, 0o777);
        assert!(install_in(Some(link), &[]).unwrap_err().to_string().contains("parent can be written by other users"));
    }

    #[test]
    fn a_shared_folder_that_others_control_gives_way_to_the_next() {
        let root = private_folder();
        let open = folder_with_mode(root.path().join("open"), 0o777);
        let sticky = folder_with_mode(root.path().join("sticky"), 0o1777);
        let linked = folder_with_mode(root.path().join("linked"), 0o1777);
        symlink(root.path(), jar_in_shared(&linked).parent().unwrap()).unwrap();
        assert_eq!(install_in(None, &[&open, &linked, &sticky]).unwrap(), jar_in_shared(&sticky));

        let why = install_in(None, &[&open, &linked]).unwrap_err().to_string();
        assert!(why.contains("open can be written by other users") && why.contains("is a link"), "{why}");
    }

    #[test]
    fn a_shipped_jar_that_others_could_replace_is_not_used() {
        let release = private_folder();
        let folder = folder_with_mode(release.path().join("lib/lanner"), 0o755);
        let jar = write(&folder).unwrap();
        let executable = release.path().join("bin/lanner");
        for path in [&jar, &folder, release.path()] {
            assert_eq!(shipped_with(&executable).as_ref(), Some(&jar));
            set_mode(path, 0o775);
            assert_eq!(shipped_with(&executable), None, "{}", path.display());
            set_mode(path, 0o755);
        }
    }
}
