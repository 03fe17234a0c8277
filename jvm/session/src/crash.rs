//! Finds the compilation in whose code a JVM crashed, from HotSpot's report.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lanner_cache::Mark;

use crate::expand_pid;
use crate::session::Session;

/// The crashed thread's frames come within this much of the report's start.
const HEAD_BYTES: u64 = 256 << 10;
/// An older report is of another JVM with the same process id.
const MAX_AGE: Duration = Duration::from_secs(300);
/// This process has the JVM's working folder.
const DEFAULT_REPORTS: [&str; 2] = ["hs_err_pid%p.log", "/tmp/hs_err_pid%p.log"];

/// For a JVM that ended with no farewell, this marks the entry whose code it crashed in, if there is one.
pub fn blame(session: &Session) {
    let Some(client) = &session.client else { return };
    let mut paths = session.error_file.iter().map(PathBuf::as_path).chain(DEFAULT_REPORTS.map(Path::new));
    if let Some(report) = paths.find_map(|path| read_if_recent(&expand_pid(path, session.jvm_pid)))
        && let Some(compilation) = culprit(&report)
    {
        client.mark(compilation, Mark::Crashed);
    }
}

fn read_if_recent(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
    if !metadata.is_file() || age >= MAX_AGE {
        return None;
    }
    let mut head = Vec::new();
    std::fs::File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    Some(String::from_utf8_lossy(&head).into())
}

/// Returns the compilation of the innermost Java frame, if that is compiled: `J 812% jvmci pkg.Class.method...`.
fn culprit(report: &str) -> Option<u32> {
    let mut lines = report.lines().map(|line| line.trim_start_matches("# "));
    let frame = lines.find(|line| line.starts_with("J ") || line.starts_with("j "))?;
    frame.strip_prefix("J ")?.split([' ', '%']).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_innermost_java_frame_is_blamed() {
        assert_eq!(culprit("# Problematic frame:\n# J 812% jvmci a.B.f()V (9 bytes)\nJ 7 c1 a.B.g()V"), Some(812));
        assert_eq!(culprit("# V  [libjvm.so+0x1]\nv  ~StubRoutines\nJ 9 jvmci a.B.f()V"), Some(9));
        assert_eq!(culprit("# C  [libc.so+0x1]\nj  a.B.native()V+0\nJ 9 jvmci a.B.f()V"), None);
    }
}
