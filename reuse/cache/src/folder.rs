//! A cache in a local folder, which only its owner can write.

use std::fs::{self, DirBuilder, FileType, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use crate::names::{TOP, is_unredacted};
use crate::store::MAGIC;
use crate::{Store, Stored};

/// Eviction needs no finer record of use.
const USE_PERIOD: Duration = Duration::from_secs(3600);
const MAX_FILE: u64 = 64 << 20;

pub struct Folder(PathBuf);

impl Folder {
    /// It need not exist yet, nor be writable.
    pub fn open(path: &Path) -> Result<Folder> {
        for folder in [path, &path.join(TOP)] {
            let Ok(found) = fs::metadata(folder) else { break };
            ensure!(found.is_dir(), "the cache {} is not a folder", folder.display());
            check_private(&found).with_context(|| format!("the cache {} is refused", folder.display()))?;
        }
        Ok(Folder(path.into()))
    }

    /// Removes what builds that stored private values have left, for all applications. It lists no current entry, so
    /// it is cheap enough for every start.
    pub fn remove_unredacted(&self) {
        let applications = self.members(TOP, FileType::is_dir);
        let namespaces = applications.iter().flat_map(|application| self.members(application, FileType::is_dir));
        for path in namespaces.flat_map(|namespace| self.members(&namespace, FileType::is_file)) {
            if (is_unredacted(&path) || self.is_unfinished_entry(&path))
                && let Err(error) = self.remove(&path)
            {
                tracing::warn!("cannot remove {path} from the cache: {error}");
            }
        }
    }

    /// The paths of one type in a folder. A symbolic link is neither a file nor a folder here.
    fn members(&self, folder: &str, is_wanted: fn(&FileType) -> bool) -> Vec<String> {
        let all = fs::read_dir(self.0.join(folder)).into_iter().flatten().flatten();
        let wanted = all.filter(|member| member.file_type().is_ok_and(|found| is_wanted(&found)));
        wanted.map(|member| format!("{folder}/{}", member.file_name().display())).collect()
    }

    /// A process that is killed while it writes an entry leaves it under a temporary name.
    fn is_unfinished_entry(&self, path: &str) -> bool {
        path.contains("/.tmp") && self.read(path).is_ok_and(|bytes| bytes.starts_with(MAGIC))
    }
}

fn check_private(found: &Metadata) -> io::Result<()> {
    // SAFETY: `geteuid` takes no arguments and cannot fail.
    let user = unsafe { libc::geteuid() };
    let why = match found.uid() {
        _ if found.mode() & 0o022 != 0 => "others can write it (chmod go-w mends that)",
        owner if owner != user && owner != 0 => "it belongs to another user",
        _ => return Ok(()),
    };
    Err(io::Error::new(ErrorKind::PermissionDenied, why))
}

impl Store for Folder {
    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let path = self.0.join(folder);
        for above in path.ancestors().take_while(|ancestor| ancestor.starts_with(&self.0)) {
            fs::metadata(above).map_or(Ok(()), |metadata| check_private(&metadata))?;
        }
        let files = fs::read_dir(path).into_iter().flatten().flatten();
        Ok(files.filter_map(|file| file.file_name().into_string().ok()).collect())
    }

    fn walk(&self) -> io::Result<Vec<Stored>> {
        let (mut folders, mut files) = (vec![TOP.to_owned()], Vec::new());
        while let Some(folder) = folders.pop() {
            let members = match fs::read_dir(self.0.join(&folder)) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                members => members?,
            };
            // Another process may remove a file meanwhile.
            for (member, found) in
                members.flatten().filter_map(|member| member.metadata().ok().map(|found| (member, found)))
            {
                let path = format!("{folder}/{}", member.file_name().display());
                match found.is_dir() {
                    true => folders.push(path),
                    false => files.push(Stored { path, bytes: found.len(), used: found.modified()? }),
                }
            }
        }
        Ok(files)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = fs::File::open(self.0.join(path))?;
        let found = file.metadata()?;
        check_private(&found)?;
        let mut bytes = Vec::with_capacity(found.len().min(MAX_FILE) as usize);
        file.take(MAX_FILE).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn note_use(&self, path: &str) {
        let Ok(file) = fs::File::open(self.0.join(path)) else { return };
        if file
            .metadata()
            .and_then(|metadata| metadata.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > USE_PERIOD))
        {
            drop(file.set_modified(SystemTime::now()));
        }
    }

    /// A reader never sees half a file. After a power cut it may, and the seal shows that.
    fn write(&self, path: &str, bytes: Vec<u8>) -> io::Result<()> {
        let path = self.0.join(path);
        let folder = path.parent().unwrap_or(&self.0);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&bytes)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        fs::remove_file(self.0.join(path))
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}
