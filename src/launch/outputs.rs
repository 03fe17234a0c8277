//! The paths of `--stats`, `--metrics-file`, `--log-file` and `--record`.

use std::fs::{self, OpenOptions};
use std::path::{self, Path};
use std::process;

use anyhow::{Context, Result, bail, ensure};
use lanner_session::{Options, expand_pid};

/// The JVM may be started from another folder. The files that Lanner reads are checked on the way.
pub fn make_absolute(options: &mut Options) -> Result<()> {
    options.reuse.check()?;
    for path in options.paths_mut() {
        *path = path::absolute(&path).with_context(|| format!("cannot resolve {}", path.display()))?;
    }
    Ok(())
}

/// Finds a mistyped path before the application runs. Leaves no file behind.
pub fn check(options: &Options) -> Result<()> {
    for (option, path) in [("--stats", &options.stats), ("--log-file", &options.log_file)] {
        let Some(path) = path.as_ref().map(|pattern| expand_pid(pattern, process::id())) else { continue };
        check_file(&path).with_context(|| format!("cannot write {option} {}", path.display()))?;
    }
    if let Some(pattern) = &options.metrics_file {
        let path = expand_pid(pattern, process::id());
        let is_shared = [&options.stats, &options.log_file].contains(&&options.metrics_file);
        check_metrics_file(&path, is_shared)
            .with_context(|| format!("cannot write --metrics-file {}", path.display()))?;
    }
    if let Some(path) = &options.record {
        let path = expand_pid(path, process::id());
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(&path);
        check_folder(existing).with_context(|| format!("cannot write --record {}", path.display()))?;
    }
    Ok(())
}

fn check_file(path: &Path) -> Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => bail!("it is a folder"),
        Ok(found) if found.is_file() => drop(OpenOptions::new().append(true).open(path)?),
        // Opening a pipe or a device could block, or end its reader's input.
        Ok(_) => return Ok(()),
        Err(_) => ensure!(!path.as_os_str().as_encoded_bytes().ends_with(b"/"), "it names a folder"),
    }
    check_folder(path.parent().unwrap_or(path))
}

/// The file is replaced again and again, and removed at the end.
fn check_metrics_file(path: &Path, is_shared: bool) -> Result<()> {
    check_file(path)?;
    ensure!(!is_shared, "--stats or --log-file names the same file");
    ensure!(path.symlink_metadata().ok().is_none_or(|found| found.is_file()), "it is a link, a pipe or a device");
    Ok(())
}

fn check_folder(path: &Path) -> Result<()> {
    ensure!(path.is_dir(), "there is no folder {}", path.display());
    tempfile::tempfile_in(path).with_context(|| format!("no file can be created in {}", path.display()))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::tests::options;

    fn check_one(option: &str, path: &Path) -> Result<(), String> {
        check(&options(&[option, path.to_str().unwrap()])).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn relative_paths_start_at_the_current_folder() {
        let mut options = options(&["--stats=s-%p.json", "--record=/r"]);
        make_absolute(&mut options).unwrap();
        assert_eq!(options.stats.unwrap(), std::env::current_dir().unwrap().join("s-%p.json"));
        assert_eq!(options.record.unwrap(), Path::new("/r"));
    }

    #[test]
    fn checking_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(check_one("--stats", &folder.path().join("%p.json")), Ok(()));
        assert_eq!(check_one("--record", &folder.path().join("new/%p")), Ok(()));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn names_what_is_wrong_with_a_path() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("file"), "").unwrap();
        std::os::unix::fs::symlink("file", folder.path().join("link")).unwrap();
        let twice = check(&options(&["--stats=/tmp/%p", "--metrics-file=/tmp/%p"])).unwrap_err();
        assert!(format!("{twice:#}").contains("the same file"));
        for (option, path, cause) in [
            ("--stats", ".", "it is a folder"),
            ("--stats", "new/", "it names a folder"),
            ("--stats", "missing/stats.json", "there is no folder"),
            ("--metrics-file", "missing/lanner.prom", "there is no folder"),
            ("--metrics-file", ".", "it is a folder"),
            ("--metrics-file", "link", "it is a link"),
            ("--record", "file", "there is no folder"),
            ("--record", "file/below", "there is no folder"),
        ] {
            let error = check_one(option, &folder.path().join(path)).unwrap_err();
            assert!(error.contains(option) && error.contains(cause), "{error}");
        }
    }
}
