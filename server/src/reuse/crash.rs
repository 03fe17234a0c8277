//! Finds the compilation in whose code a JVM crashed, from HotSpot's report.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lanner_cache::Mark;

use super::Library;
use crate::expand_pid;

/// The crashed thread's frames come early.
const HEAD_BYTES: u64 = 256 << 10;
/// An older report is of another JVM with the same process id.
const MAX_AGE: Duration = Duration::from_secs(300);

impl Library {
    /// For a JVM that ended with no farewell. This process has its working folder.
    pub fn blame_crash(&self, jvm_pid: u32) {
        let places = self
            .error_file
            .iter()
            .map(PathBuf::from)
            .chain(["hs_err_pid%p.log", "/tmp/hs_err_pid%p.log"].map(Into::into));
        if let Some(id) =
            places.filter_map(|it| read_recent(&expand_pid(&it, jvm_pid))).next().and_then(|it| culprit(&it))
        {
            self.mark(id, Mark::Crashed);
        }
    }
}

fn read_recent(path: &Path) -> Option<String> {
    let is_recent = |it: &std::fs::Metadata| it.modified().is_ok_and(|it| it.elapsed().unwrap_or_default() < MAX_AGE);
    path.metadata().ok().filter(|it| it.is_file() && is_recent(it))?;
    let mut head = Vec::new();
    std::fs::File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    Some(String::from_utf8_lossy(&head).into())
}

/// The innermost Java frame, if it is compiled: `J 812% jvmci pkg.Class.method...`.
fn culprit(report: &str) -> Option<u32> {
    let mut lines = report.lines().map(|it| it.trim_start_matches("# "));
    let frame = lines.find(|it| it.starts_with("J ") || it.starts_with("j "))?;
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
