//! The memory that the process has, and what the system would let it have. A run that passed the
//! system's cap would be killed with nothing said.

use std::fs;
use std::path::Path;

/// A thread reserves this many addresses for its stack and heaps, with room to spare.
const ADDRESSES_PER_THREAD: u64 = 512 << 20;

pub fn resident_bytes() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64)
}

/// Half of the tightest cap, since memory is only looked at now and then.
pub fn safe_bytes() -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    address_cap().min(group_cap(Path::new("/sys/fs/cgroup"), &groups)) / 2
}

pub fn safe_threads() -> usize {
    (address_cap() / ADDRESSES_PER_THREAD).try_into().unwrap_or(usize::MAX).max(1)
}

/// glibc reserves 64 MiB of addresses for the heap of each thread, which would leave the budget no room under a cap.
pub fn share_one_heap_if_capped() {
    #[cfg(target_env = "gnu")]
    if address_cap() != u64::MAX {
        // SAFETY: `mallopt` has no preconditions.
        unsafe { ::libc::mallopt(::libc::M_ARENA_MAX, 1) };
    }
}

/// What `ulimit -v` and `ulimit -d` set.
fn address_cap() -> u64 {
    let cap = |resource: rlimit::Resource| resource.get_soft().unwrap_or(u64::MAX);
    cap(rlimit::Resource::AS).min(cap(rlimit::Resource::DATA))
}

/// What a container or a batch scheduler sets, on the process's control group or one above it.
fn group_cap(root: &Path, groups: &str) -> u64 {
    let enclosing =
        groups.lines().filter_map(|line| line.strip_prefix("0::/")).flat_map(|group| Path::new(group).ancestors());
    let caps =
        enclosing.filter_map(|group| fs::read_to_string(root.join(group).join("memory.max")).ok()?.trim().parse().ok());
    caps.min().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_above_the_process_counts() {
        let root = tempfile::tempdir().unwrap();
        for (group, cap) in [("", "9000\n"), ("job", "4000\n"), ("job/step", "max\n"), ("other", "1\n")] {
            fs::create_dir_all(root.path().join(group)).unwrap();
            fs::write(root.path().join(group).join("memory.max"), cap).unwrap();
        }
        assert_eq!(group_cap(root.path(), "0::/job/step\n"), 4000);
        assert_eq!(group_cap(root.path(), "0::/\n"), 9000);
        assert_eq!(group_cap(root.path(), ""), u64::MAX);
    }
}
