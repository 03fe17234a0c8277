//! The program that `lanner run` was given, and how it takes JVM options.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::failure::Failure;

/// JDK tools that version managers put behind a script of the same name.
const TOOLS: &[&str] = &["jar", "jarsigner", "javac", "javadoc", "javap", "jdeps", "jlink", "jmod", "jshell"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Java,
    /// Another launcher of the JDK, such as `javac`.
    Tool,
}

impl Kind {
    /// The argument that hands `option` to the JVM.
    pub fn pass(self, option: &str) -> String {
        match self {
            Kind::Java => option.into(),
            Kind::Tool => format!("-J{option}"),
        }
    }
}

#[derive(Debug)]
pub struct Launcher {
    /// With links unresolved, since a version manager's shim goes by the name it was called with.
    pub path: PathBuf,
    /// The JDK, when the program is one of its own executables.
    pub home: Option<PathBuf>,
    name: String,
}

impl Launcher {
    pub fn find(program: &Path) -> Result<Self, Failure> {
        let path = which::which(program).map_err(|_| Failure::cannot_start(program, why_not_found(program)))?;
        let target = path.canonicalize().map_err(|error| Failure::cannot_start(program, error))?;
        let home = target.ancestors().nth(2).filter(|home| home.join("lib/libjli.so").is_file() && is_elf(&target));
        let name = if home.is_some() { &target } else { &path }.file_name().unwrap_or_default();
        Ok(Launcher { name: name.to_string_lossy().into(), home: home.map(Path::to_owned), path })
    }

    /// Fails for any other program: asking a start script for its version could run the application.
    pub fn kind(&self) -> Result<Kind> {
        match (&self.home, &*self.name) {
            (_, "java") => Ok(Kind::Java),
            (Some(_), _) => Ok(Kind::Tool),
            (None, name) if TOOLS.contains(&name) => Ok(Kind::Tool),
            (None, name) if is_java_with_version(name) => Ok(Kind::Java),
            (None, name) => bail!("{name} is not java or a JDK tool"),
        }
    }
}

/// As in `java25` or `java-25.0`. A name such as `run-java.sh` is a start script's.
fn is_java_with_version(name: &str) -> bool {
    name.strip_prefix("java")
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit() || b"-_.".contains(&byte)))
}

fn why_not_found(program: &Path) -> io::Error {
    if !program.as_os_str().as_encoded_bytes().contains(&b'/') {
        return io::Error::new(ErrorKind::NotFound, "it was not found in PATH");
    }
    program.metadata().err().unwrap_or_else(|| io::Error::new(ErrorKind::PermissionDenied, "it is not an executable"))
}

/// `jlink --launcher` puts scripts beside the executables.
fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF"
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn tells_a_jdk_s_executables_from_scripts() {
        let root = tempfile::tempdir().unwrap();
        for (file, content) in [
            ("jdk/lib/libjli.so", ""),
            ("jdk/bin/java", "\x7fELF"),
            ("jdk/bin/keytool", "\x7fELF"),
            ("jdk/bin/app", "#!/bin/sh"),
            ("shims/java25", "#!/bin/sh"),
            ("shims/javac", "#!/bin/sh"),
            ("shims/mvn", "#!/bin/sh"),
            ("run-java.sh", "#!/bin/sh"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content).unwrap();
            fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        }
        symlink("jdk/bin/java", root.path().join("link")).unwrap();

        for (program, kind, is_in_jdk) in [
            ("link", Some(Kind::Java), true),
            ("jdk/bin/keytool", Some(Kind::Tool), true),
            ("jdk/bin/app", None, false),
            ("shims/java25", Some(Kind::Java), false),
            ("shims/javac", Some(Kind::Tool), false),
            ("shims/mvn", None, false),
            ("run-java.sh", None, false),
        ] {
            let launcher = Launcher::find(&root.path().join(program)).unwrap();
            assert_eq!((launcher.kind().ok(), launcher.home.is_some()), (kind, is_in_jdk), "{program}");
        }
    }
}
