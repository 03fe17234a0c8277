//! Puts the embedded starter and jar where a JVM can load them, and no other user can replace them.

use std::env;
use std::ffi::CString;
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use lanner_agent::{DIGEST, JAR, STARTER};
use lanner_conditions::cache_home;

use crate::launch::ownership::{ROOT, check_file, check_folder, refusal, user};

const FILES: [(&str, &[u8]); 2] = [("so", STARTER), ("jar", JAR)];
/// Root's home is closed to other users.
const SYSTEM_CACHE: &str = "/var/cache/lanner";
const PASSABLE_BY_ALL: u32 = libc::S_IXGRP | libc::S_IXOTH;

/// Who will start the JVM.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    ThisUser,
    /// Root's options may be used by a service's account, and its scripts may switch to one.
    Everyone,
}

impl Audience {
    /// For options that a JVM gets through other hands. A JVM could not trust the files of any user but root.
    pub fn widest() -> Audience {
        if user() == ROOT { Audience::Everyone } else { Audience::ThisUser }
    }
}

/// The paths of the starter and the jar are absolute, and need no quoting.
pub struct AgentFiles {
    pub starter: PathBuf,
    pub jar: PathBuf,
    pub executable: PathBuf,
}

pub fn install(audience: Audience) -> Result<AgentFiles> {
    let mut executable = env::current_exe().context("cannot find the path of the lanner executable")?;
    let _sigxfsz = IgnoredSignal::new(libc::SIGXFSZ);
    let folder = match shipped_with(&executable, audience) {
        Some(folder) => folder,
        None => {
            let mut caches = Vec::from_iter(cache_home(|name| env::var_os(name)));
            if audience == Audience::Everyone {
                caches.push(SYSTEM_CACHE.into());
            }
            let temporary = Some(env::temp_dir()).filter(|folder| is_plain(folder)).unwrap_or_else(|| "/tmp".into());
            // A container with a read-only root, or with a /tmp that lacks the sticky bit, still has /dev/shm.
            install_in(&caches, &[&temporary, Path::new("/dev/shm")], audience)?
        }
    };
    if check_reach(&executable, audience).is_err() {
        executable = copy_executable(&executable, &folder)
            .with_context(|| format!("cannot copy lanner to {}, for other users", folder.display()))?;
    }
    Ok(AgentFiles { starter: file_in(&folder, "so"), jar: file_in(&folder, "jar"), executable })
}

/// A release has them in `lib/lanner`, beside `bin`.
fn shipped_with(executable: &Path, audience: Audience) -> Option<PathBuf> {
    let folder = resolve(&executable.ancestors().nth(2)?.join("lib/lanner"), audience).ok()?;
    FILES.iter().all(|&(extension, bytes)| is_usable(&file_in(&folder, extension), bytes)).then_some(folder)
}

fn file_in(folder: &Path, extension: &str) -> PathBuf {
    folder.join(format!("agent-{DIGEST}.{extension}"))
}

fn is_usable(file: &Path, bytes: &[u8]) -> bool {
    check_file(file, user()).is_ok() && fs::read(file).is_ok_and(|found| found == bytes)
}

/// Tries the caches, and then a folder of the user's own in each of the folders that all users share.
fn install_in(caches: &[PathBuf], shared_folders: &[&Path], audience: Audience) -> Result<PathBuf> {
    let mut failures = Vec::new();
    for cache in caches {
        match check_plain(cache).and_then(|()| write(cache, audience)) {
            Ok(folder) => return Ok(folder),
            Err(error) => failures.push(format!("{}: {error}", cache.display())),
        }
    }
    for shared in shared_folders {
        let folder = shared.join(format!("lanner-{}", user()));
        // Any user could have put a link here, to have the files written to a folder of their choice.
        let written = if folder.is_symlink() { Err(refusal(&folder, "is a link")) } else { write(&folder, audience) };
        let error = match written {
            Ok(folder) => return Ok(folder),
            Err(error) => error,
        };
        failures.push(format!("{}: {error}", folder.display()));
        // Any other error is a broken setting, which the user should hear of.
        let kind = error.kind();
        if !matches!(kind, ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::StorageFull) {
            break;
        }
    }
    bail!("cannot write the agent's files ({})", failures.join("; "))
}

/// Returns the folder as the JVM is given it.
fn write(folder: &Path, audience: Audience) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let folder = resolve(folder, Audience::ThisUser)?;
    if audience == Audience::Everyone {
        check_reach(folder.parent().unwrap_or(&folder), audience)?;
        // Others still cannot list it, and the cached code in it has a closed folder of its own.
        let mode = folder.metadata()?.mode();
        if mode & PASSABLE_BY_ALL != PASSABLE_BY_ALL {
            fs::set_permissions(&folder, Permissions::from_mode(mode | PASSABLE_BY_ALL))?;
        }
    }
    for (extension, bytes) in FILES {
        let path = file_in(&folder, extension);
        if !is_usable(&path, bytes) {
            replace(&path, bytes, 0o644)?;
        }
    }
    Ok(folder)
}

/// A JVM that starts at the same moment must never see half a file.
fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.persist(path)?;
    Ok(())
}

fn copy_executable(executable: &Path, folder: &Path) -> io::Result<PathBuf> {
    let original = executable.metadata()?;
    let copy = folder.join(format!("lanner-{:x}-{:x}", original.len(), original.mtime()));
    if check_file(&copy, user()).is_err() {
        replace(&copy, &fs::read(executable)?, 0o755)?;
    }
    Ok(copy)
}

/// The path that is returned has no links, since one could be changed after the check.
fn resolve(folder: &Path, audience: Audience) -> io::Result<PathBuf> {
    let resolved = folder.canonicalize()?;
    check_plain(&resolved)?;
    check_folder(&resolved, user())?;
    check_reach(&resolved, audience)?;
    check_allows_code(&resolved)?;
    Ok(resolved)
}

fn check_reach(path: &Path, audience: Audience) -> io::Result<()> {
    for step in path.ancestors() {
        if audience == Audience::Everyone && step.metadata()?.mode() & PASSABLE_BY_ALL != PASSABLE_BY_ALL {
            return Err(refusal(step, "is closed to other users"));
        }
    }
    Ok(())
}

/// A JVM that cannot load the starter does not start.
fn check_allows_code(folder: &Path) -> io::Result<()> {
    let path = CString::new(folder.as_os_str().as_bytes())?;
    // SAFETY: all zeros are a valid `statvfs`, which is all that the call writes.
    let flags = unsafe {
        let mut file_system: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut file_system);
        file_system.f_flag
    };
    if flags & libc::ST_NOEXEC == 0 { Ok(()) } else { Err(refusal(folder, "is mounted with noexec")) }
}

fn check_plain(path: &Path) -> io::Result<()> {
    if is_plain(path) { Ok(()) } else { Err(refusal(path, "cannot be part of a JVM option")) }
}

/// `=` ends the path in `-agentpath`, `:` does in `-Xbootclasspath`, a shell splits at spaces and expands
/// wildcards, and the JVM reads anything but ASCII according to its locale.
fn is_plain(path: &Path) -> bool {
    let is_plain_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    path.is_absolute() && path.as_os_str().as_encoded_bytes().iter().all(is_plain_byte)
}

/// Under `ulimit -f`, writing a file would otherwise end `lanner run` before the application has started.
struct IgnoredSignal {
    signal: i32,
    handler_before: libc::sighandler_t,
}

impl IgnoredSignal {
    fn new(signal: i32) -> IgnoredSignal {
        // SAFETY: ignoring a signal runs no code.
        IgnoredSignal { signal, handler_before: unsafe { libc::signal(signal, libc::SIG_IGN) } }
    }
}

impl Drop for IgnoredSignal {
    fn drop(&mut self) {
        // SAFETY: it restores what was set before.
        unsafe { libc::signal(self.signal, self.handler_before) };
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::Audience::{Everyone, ThisUser};
    use super::*;

    /// Its mode does not depend on the developer's umask.
    fn private_folder() -> tempfile::TempDir {
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp").unwrap()
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().mode() & 0o777
    }

    fn folder_with_mode(path: PathBuf, mode: u32) -> PathBuf {
        DirBuilder::new().recursive(true).mode(0o700).create(&path).unwrap();
        set_mode(&path, mode);
        path
    }

    fn own_folder_in(shared: &Path) -> PathBuf {
        shared.join(format!("lanner-{}", user()))
    }

    fn write_starter(folder: &Path) -> PathBuf {
        file_in(&write(folder, ThisUser).unwrap(), "so")
    }

    #[test]
    fn a_good_file_is_kept_and_a_damaged_one_replaced() {
        let folder = private_folder();
        let path = write_starter(folder.path());
        let inode = path.metadata().unwrap().ino();
        assert_eq!(write_starter(folder.path()).metadata().unwrap().ino(), inode);

        fs::write(&path, vec![0; STARTER.len()]).unwrap();
        assert!(fs::read(write_starter(folder.path())).unwrap() == STARTER);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), FILES.len());
    }

    #[test]
    fn a_file_that_others_can_write_or_that_is_a_link_is_replaced() {
        let folder = private_folder();
        let starter = write_starter(folder.path());
        set_mode(&starter, 0o666);
        assert_eq!(mode(&write_starter(folder.path())), 0o644);

        let elsewhere = folder.path().join("elsewhere");
        fs::rename(&starter, &elsewhere).unwrap();
        symlink(&elsewhere, &starter).unwrap();
        assert!(!write_starter(folder.path()).is_symlink());
    }

    #[test]
    fn an_unusable_cache_gives_way_to_a_private_folder() {
        let root = private_folder();
        fs::write(root.path().join("file"), "").unwrap();
        folder_with_mode(root.path().join("open"), 0o777);
        for cache in ["file/lanner", "a b", "a=b", "a:b", "a*", "é", "open", "open/lanner"] {
            let folder = install_in(&[root.path().join(cache)], &[root.path()], ThisUser).unwrap();
            assert_eq!((&folder, mode(&folder)), (&own_folder_in(root.path()), 0o700), "{cache}");
        }
    }

    #[test]
    fn a_linked_cache_is_judged_and_named_by_its_target() {
        let root = private_folder();
        let parent = folder_with_mode(root.path().join("parent"), 0o755);
        let target = folder_with_mode(parent.join("target"), 0o700);
        let link = [root.path().join("link")];
        symlink(&target, &link[0]).unwrap();
        assert_eq!(install_in(&link, &[], ThisUser).unwrap(), target);

        set_mode(&parent, 0o777);
        let why = install_in(&link, &[], ThisUser).unwrap_err().to_string();
        assert!(why.contains("parent can be written by other users"), "{why}");
    }

    #[test]
    fn a_shared_folder_that_others_control_gives_way_to_the_next() {
        let root = private_folder();
        let open = folder_with_mode(root.path().join("open"), 0o777);
        let sticky = folder_with_mode(root.path().join("sticky"), 0o1777);
        let linked = folder_with_mode(root.path().join("linked"), 0o1777);
        symlink(root.path(), own_folder_in(&linked)).unwrap();
        assert_eq!(install_in(&[], &[&open, &linked, &sticky], ThisUser).unwrap(), own_folder_in(&sticky));

        let why = install_in(&[], &[&open, &linked], ThisUser).unwrap_err().to_string();
        assert!(why.contains("open can be written by other users") && why.contains("is a link"), "{why}");
    }

    #[test]
    fn files_for_everyone_avoid_a_closed_home() {
        let root = private_folder();
        set_mode(root.path(), 0o755);
        let home = folder_with_mode(root.path().join("home"), 0o700);
        let caches = [home.join("lanner"), root.path().join("system")];
        assert_eq!(install_in(&caches, &[], Everyone).unwrap(), caches[1]);
        assert_eq!([&home, &caches[0], &caches[1]].map(|folder| mode(folder)), [0o700, 0o700, 0o711]);
    }

    #[test]
    fn shipped_files_that_others_could_replace_are_not_used() {
        let release = private_folder();
        let folder = folder_with_mode(release.path().join("lib/lanner"), 0o755);
        let starter = write_starter(&folder);
        let executable = release.path().join("bin/lanner");
        for path in [&starter, &file_in(&folder, "jar"), &folder, release.path()] {
            assert_eq!(shipped_with(&executable, ThisUser).as_ref(), Some(&folder));
            set_mode(path, 0o775);
            assert_eq!(shipped_with(&executable, ThisUser), None, "{}", path.display());
            set_mode(path, 0o755);
        }
    }
}
