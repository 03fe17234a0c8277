//! Runs the JDK's tools.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::Result;

pub const FINDER: &str = "../../scripts/find-jdk";

const JVMCI_PACKAGES: [&str; 8] = ["amd64", "code", "code.site", "common", "hotspot", "meta", "runtime", "services"];

pub struct Jdk {
    pub home: PathBuf,
}

impl Jdk {
    pub fn find() -> Result<Jdk> {
        Ok(Jdk { home: run(&mut Command::new(FINDER))?.trim_end().into() })
    }

    pub fn compile(&self, sources: &Path, generated: &Path, classes: &Path) -> Result<()> {
        let mut javac = Command::new(self.home.join("bin/javac"));
        javac.args(["-Xlint:all", "-Werror", "-XDstringConcat=inline", "-proc:none", "-encoding", "UTF-8"]);
        javac.arg("--add-modules=jdk.internal.vm.ci");
        javac.args(
            ["access", "misc", "module"].map(|name| format!("--add-exports=java.base/jdk.internal.{name}=ALL-UNNAMED")),
        );
        javac.args(JVMCI_PACKAGES.map(|name| format!("--add-exports=jdk.internal.vm.ci/jdk.vm.ci.{name}=ALL-UNNAMED")));
        javac.arg("--class-path").arg(sources).arg("-d").arg(classes);
        run(javac.arg(generated).args(files_under(sources)?)).map(drop)
    }

    /// The same files give the same bytes. On the boot class path, a manifest would hide the application's.
    pub fn pack(&self, roots: &[&Path], jar: &Path) -> Result<()> {
        let mut command = Command::new(self.home.join("bin/jar"));
        command.args(["--create", "--no-compress", "--no-manifest", "--date=2000-01-01T00:00:00Z", "--file"]).arg(jar);
        for root in roots {
            for file in files_under(root)? {
                command.arg("-C").arg(root).arg(file.strip_prefix(root)?);
            }
        }
        run(&mut command).map(drop)
    }
}

pub fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(String::from_utf8(output.stdout)?),
        "" => Err(format!("{program} failed: {}", output.status).into()),
        complaint => Err(complaint.into()),
    }
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
