//! How much memory the machine and the container have free.
//!
//! Kubernetes ends a whole container when any of its processes runs out, so Lanner must never get that far.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Lanner starts, samples and compiles only while this much is free.
pub const MEGABYTES_TO_WORK: u32 = 128;
/// LLVM's process is ended when less than this is free. It covers what a JVM can touch before that is noticed.
pub const MEGABYTES_TO_SPARE: u32 = 64;
/// Above C2, the compiler's own process ends too when less than this is free.
pub const MEGABYTES_TO_STAY: u32 = 40;
/// Once Lanner has started, the JVM itself holds about half of this for good: JVMCI's classes, and code for them.
pub const MEGABYTES_KEPT: u32 = 32;

/// Version 1 writes a huge number where there is no limit.
const NO_LIMIT: u64 = 1 << 60;

/// Where one version of cgroups keeps the memory controller's numbers.
struct Version {
    file_system: &'static str,
    /// The controller's word in `/proc/self/cgroup` and among the mount's options. Version 2 has none.
    controller: &'static str,
    /// Above `memory.high` the kernel throttles the whole group.
    limit_files: &'static [&'static str],
    usage_file: &'static str,
    /// This starts the line of `memory.stat` with the page cache that the kernel can take back.
    page_cache_label: &'static str,
}

static VERSIONS: [Version; 2] = [
    Version {
        file_system: "cgroup2",
        controller: "",
        limit_files: &["memory.max", "memory.high"],
        usage_file: "memory.current",
        page_cache_label: "inactive_file ",
    },
    Version {
        file_system: "cgroup",
        controller: "memory",
        limit_files: &["memory.limit_in_bytes"],
        usage_file: "memory.usage_in_bytes",
        page_cache_label: "total_inactive_file ",
    },
];

/// One of the groups that hold this process.
struct Group {
    version: &'static Version,
    folder: PathBuf,
}

struct Limits {
    meminfo: PathBuf,
    groups: Vec<Group>,
}

static LIMITS: LazyLock<Limits> = LazyLock::new(|| Limits::find(Path::new("/")));

pub fn free_megabytes() -> u32 {
    megabytes(LIMITS.free_bytes())
}

/// Returns None if no group of this process has a limit.
pub fn free_megabytes_in_container() -> Option<u32> {
    LIMITS.groups.iter().filter_map(Group::free_bytes).min().map(megabytes)
}

fn megabytes(bytes: u64) -> u32 {
    (bytes >> 20).try_into().unwrap_or(u32::MAX)
}

impl Limits {
    fn find(root: &Path) -> Limits {
        let memberships = read(&root.join("proc/self/cgroup"));
        let mounts = read(&root.join("proc/self/mountinfo"));
        let mut groups = Vec::new();
        for version in &VERSIONS {
            let Some(own_group) = version.own_group(&memberships) else { continue };
            for (mounted_group, mount_point) in mounts.lines().filter_map(|line| version.mount(line)) {
                // A container may see its own group mounted as the top, under a name that only the host knows.
                let below_mount = own_group.strip_prefix(mounted_group).unwrap_or(Path::new(""));
                let top = root.join(mount_point.trim_start_matches('/'));
                groups.extend(below_mount.ancestors().map(|group| Group { version, folder: top.join(group) }));
            }
        }
        Limits { meminfo: root.join("proc/meminfo"), groups }
    }

    fn free_bytes(&self) -> u64 {
        let on_machine = number(&self.meminfo, "MemAvailable:").map_or(u64::MAX, |kilobytes| kilobytes << 10);
        self.groups.iter().filter_map(Group::free_bytes).fold(on_machine, u64::min)
    }
}

impl Version {
    /// A line of `/proc/self/cgroup` is `4:cpu,memory:/path`.
    fn own_group<'a>(&self, memberships: &'a str) -> Option<&'a Path> {
        for line in memberships.lines() {
            if let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..]
                && controllers.split(',').any(|controller| controller == self.controller)
            {
                return Some(Path::new(group));
            }
        }
        None
    }

    /// Returns the group that a line of `mountinfo` mounts, and where, if it is of this version's hierarchy.
    fn mount<'a>(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        let (place, source) = line.split_once(" - ")?;
        let [file_system, _, options] = source.split(' ').collect::<Vec<_>>()[..] else { return None };
        let has_controller = self.controller.is_empty() || options.split(',').any(|option| option == self.controller);
        if file_system != self.file_system || !has_controller {
            return None;
        }
        let mut paths = place.split(' ').skip(3);
        Some((paths.next()?, paths.next()?))
    }
}

impl Group {
    /// Returns None if the group has no limit.
    fn free_bytes(&self) -> Option<u64> {
        let limits = self.version.limit_files.iter().filter_map(|file| number(&self.folder.join(file), ""));
        let limit = limits.min().filter(|&limit| limit < NO_LIMIT)?;
        let usage = number(&self.folder.join(self.version.usage_file), "")?;
        let page_cache = number(&self.folder.join("memory.stat"), self.version.page_cache_label).unwrap_or(0);
        Some(limit.saturating_sub(usage.saturating_sub(page_cache)))
    }
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
}

fn number(path: &Path, label: &str) -> Option<u64> {
    read(path).lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_2: (&str, &str) =
        ("proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");

    fn free(files: &[(&str, &str)]) -> u64 {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [("proc/meminfo", "MemTotal: 9 kB\nMemAvailable:   4 kB\n")].iter().chain(files) {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        Limits::find(root.path()).free_bytes()
    }

    #[test]
    fn the_tightest_limit_counts_and_the_page_cache_is_free() {
        assert_eq!(free(&[]), 4096);
        let files = [
            VERSION_2,
            ("proc/self/cgroup", "0::/pod/app\n"),
            ("sys/fs/cgroup/pod/app/memory.max", "max\n"),
            ("sys/fs/cgroup/pod/app/memory.current", "1\n"),
            ("sys/fs/cgroup/pod/memory.max", "512\n"),
            ("sys/fs/cgroup/pod/memory.current", "500\n"),
            ("sys/fs/cgroup/pod/memory.stat", "anon 3\ninactive_file 100\n"),
        ];
        assert_eq!(free(&files), 112);
    }

    #[test]
    fn the_throttling_limit_counts() {
        let files = [
            VERSION_2,
            ("proc/self/cgroup", "0::/\n"),
            ("sys/fs/cgroup/memory.max", "max\n"),
            ("sys/fs/cgroup/memory.high", "300\n"),
            ("sys/fs/cgroup/memory.current", "280\n"),
        ];
        assert_eq!(free(&files), 20);
    }

    #[test]
    fn version_1_may_share_its_mount_with_other_controllers() {
        let files = [
            ("proc/self/mountinfo", "31 23 0:27 / /cgroup/cpu,memory rw - cgroup cgroup rw,cpu,memory\n"),
            ("proc/self/cgroup", "5:pids:/x\n4:cpu,memory:/app\n"),
            ("cgroup/cpu,memory/app/memory.limit_in_bytes", "512\n"),
            ("cgroup/cpu,memory/app/memory.usage_in_bytes", "500\n"),
        ];
        assert_eq!(free(&files), 12);
    }

    #[test]
    fn a_container_may_have_only_its_own_group_mounted() {
        let files = [
            ("proc/self/mountinfo", "31 23 0:27 /docker/1 /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"),
            ("proc/self/cgroup", "4:memory:/docker/1\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "512\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "600\n"),
        ];
        assert_eq!(free(&files), 0);
    }
}
