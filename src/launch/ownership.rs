//! Checks that only one user and root can replace a file. Whoever can replace the agent's files runs code in the JVM.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub const ROOT: u32 = 0;
const WRITABLE_BY_OTHERS: u32 = libc::S_IWGRP | libc::S_IWOTH;

pub fn user() -> u32 {
    // SAFETY: `geteuid` takes no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

pub fn refusal(path: &Path, why: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, format!("{} {why}", path.display()))
}

/// Checks the file alone, and not its folder.
pub fn check_file(file: &Path, user: u32) -> io::Result<()> {
    let found = file.symlink_metadata()?;
    if !found.is_file() {
        return Err(refusal(file, "is not a plain file"));
    }
    check_owner(file, &found, user)?;
    check_mode(file, &found)
}

/// Checks the folder and every folder above it. The path must be absolute, and have no links.
pub fn check_folder(folder: &Path, user: u32) -> io::Result<()> {
    for path in folder.ancestors() {
        let found = path.symlink_metadata()?;
        check_owner(path, &found, user)?;
        // Others cannot rename what is in a sticky folder. They can add files, so it is safe only as a parent.
        let is_sticky_parent = path != folder && found.mode() & libc::S_ISVTX != 0;
        if !is_sticky_parent {
            check_mode(path, &found)?;
        }
    }
    Ok(())
}

fn check_owner(path: &Path, found: &Metadata, user: u32) -> io::Result<()> {
    if found.uid() != user && found.uid() != ROOT {
        return Err(refusal(path, "belongs to another user"));
    }
    Ok(())
}

fn check_mode(path: &Path, found: &Metadata) -> io::Result<()> {
    if found.mode() & WRITABLE_BY_OTHERS != 0 {
        return Err(refusal(path, "can be written by other users"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, chown};

    use super::*;

    #[test]
    fn what_another_user_owns_is_refused() {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir_in("/tmp").unwrap();
        let file = tempfile::NamedTempFile::new_in(&folder).unwrap();
        // Everyone trusts root, so a test that runs as root gives its files away.
        let owner = if user() == ROOT { 4711 } else { user() };
        for path in [folder.path(), file.path()] {
            chown(path, Some(owner), None).unwrap();
        }
        check_folder(folder.path(), owner).unwrap();
        check_file(file.path(), owner).unwrap();
        for refused in [check_folder(folder.path(), owner + 1), check_file(file.path(), owner + 1)] {
            assert!(refused.unwrap_err().to_string().ends_with("belongs to another user"));
        }

        fs::set_permissions(&folder, Permissions::from_mode(0o1777)).unwrap();
        assert!(check_folder(folder.path(), owner).is_err(), "the sticky bit excuses only a parent");
    }
}
