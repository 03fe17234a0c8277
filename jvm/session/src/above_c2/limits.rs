//! What the container and the application leave for Lanner.

use std::fs;
use std::path::Path;

/// A lower priority would starve the compiler on a machine that is always busy.
const NICENESS: i32 = 10;

/// Where one version of cgroups keeps the memory controller's numbers.
struct Hierarchy {
    /// This is its folder under `/sys/fs/cgroup`, and its word in `/proc/self/cgroup`.
    name: &'static str,
    limit_file: &'static str,
    usage_file: &'static str,
    /// This starts the line of `memory.stat` with the page cache that the kernel can take back.
    page_cache_label: &'static str,
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy { name: "", limit_file: "memory.max", usage_file: "memory.current", page_cache_label: "inactive_file " },
    Hierarchy {
        name: "memory",
        limit_file: "memory.limit_in_bytes",
        usage_file: "memory.usage_in_bytes",
        page_cache_label: "total_inactive_file ",
    },
];

/// This process and its workers yield the CPU to the application, and are the first to go when memory runs out.
pub fn yield_to_application() {
    // SAFETY: it touches no memory.
    unsafe { libc::nice(NICENESS) };
    // Where the kernel schedules sessions against each other, only the second counts.
    for (file, value) in [("oom_score_adj", 1000), ("autogroup", NICENESS)] {
        drop(fs::write(format!("/proc/self/{file}"), value.to_string()));
    }
}

/// The budget is a share of one CPU. The count of CPUs heeds the container's quota.
pub fn default_cpu_budget_percent() -> u32 {
    match std::thread::available_parallelism().map_or(1, usize::from) {
        1 => 10,
        cpus => 25 * cpus.min(4) as u32,
    }
}

pub fn free_megabytes() -> u32 {
    (free_bytes(Path::new("/")) >> 20).try_into().unwrap_or(u32::MAX)
}

fn free_bytes(root: &Path) -> u64 {
    let number = |path: &Path, label: &str| {
        let text = fs::read_to_string(path).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse::<u64>().ok())
    };
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let mut free = number(&root.join("proc/meminfo"), "MemAvailable:").map_or(u64::MAX, |kilobytes| kilobytes << 10);
    for Hierarchy { name, limit_file, usage_file, page_cache_label } in HIERARCHIES {
        let own_group = groups.lines().find_map(|line| {
            let (_number, rest) = line.split_once(':')?;
            rest.strip_prefix(name)?.strip_prefix(":/")
        });
        let Some(own_group) = own_group else { continue };
        for group in Path::new(own_group).ancestors() {
            let folder = root.join("sys/fs/cgroup").join(name).join(group);
            if let Some(limit) = number(&folder.join(limit_file), "")
                && let Some(usage) = number(&folder.join(usage_file), "")
            {
                let page_cache = number(&folder.join("memory.stat"), page_cache_label).unwrap_or(0);
                free = free.min(limit.saturating_sub(usage.saturating_sub(page_cache)));
            }
        }
    }
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free(files: &[(&str, &str)]) -> u64 {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [("proc/meminfo", "MemTotal: 9 kB\nMemAvailable:   4 kB\n")].iter().chain(files) {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        free_bytes(root.path())
    }

    #[test]
    fn the_tightest_limit_counts_and_the_page_cache_is_free() {
        assert_eq!(free(&[]), 4096);
        let version_2 = [
            ("proc/self/cgroup", "0::/pod/app\n"),
            ("sys/fs/cgroup/pod/app/memory.max", "max\n"),
            ("sys/fs/cgroup/pod/app/memory.current", "1\n"),
            ("sys/fs/cgroup/pod/memory.max", "512\n"),
            ("sys/fs/cgroup/pod/memory.current", "500\n"),
            ("sys/fs/cgroup/pod/memory.stat", "anon 3\ninactive_file 100\n"),
        ];
        assert_eq!(free(&version_2), 112);
        let version_1 = [
            ("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/1\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "512\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "600\n"),
        ];
        assert_eq!(free(&version_1), 0);
    }
}
