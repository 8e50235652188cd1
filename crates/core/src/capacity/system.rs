//! What the system allows this process.

/// The lowest of the machine's memory and the limits on the process, where any is known.
pub fn memory() -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        let machine = rustix::system::sysinfo();
        let machine = machine.totalram as u64 * u64::from(machine.mem_unit);
        let data = rustix::process::getrlimit(rustix::process::Resource::Data).current;
        let of_groups = group_limit(|path| std::fs::read_to_string(path).ok());
        [Some(machine), data, free_address_space(), of_groups].into_iter().flatten().min()
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// What is left under a limit on address space. The host has mapped far more than it uses.
#[cfg(target_os = "linux")]
pub fn free_address_space() -> Option<u64> {
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current?;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmSize:"))?;
    let kilobytes: u64 = size.split_whitespace().next()?.parse().ok()?;
    Some(limit.saturating_sub(kilobytes << 10))
}

#[cfg(not(target_os = "linux"))]
pub fn free_address_space() -> Option<u64> {
    None
}

/// glibc maps 64 MiB for each new thread's allocations, up to eight times for each core. Under a limit
/// on address space, that alone could leave nothing for the work.
pub fn limit_arenas() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(free) = free_address_space() {
        const ARENA_BYTES: u64 = 64 << 20;
        let most = (free / 8 / ARENA_BYTES).clamp(1, 8 * crate::state::cores() as u64);
        // SAFETY: the call takes plain numbers, and locks what it works on.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, most as i32) };
    }
}

pub fn descriptors() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    None
}

/// Hands freed memory back to the system. glibc keeps it otherwise, for each thread that used it.
pub fn trim_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes a plain number, and locks what it works on.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// The lowest memory limit of the process's control group and those above it, in either version.
/// A container sees its own group at the top, whatever path it is told.
#[cfg(target_os = "linux")]
fn group_limit(read: impl Fn(&str) -> Option<String>) -> Option<u64> {
    let groups = read("/proc/self/cgroup")?;
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, name) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let files = std::path::Path::new(group).ancestors().map(|group| group.join(name));
        files
            .filter_map(|file| read(&format!("{mount}{}", file.display()))?.trim().parse().ok())
            .min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    fn limit(groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        super::group_limit(|path| match path.strip_prefix("/sys/fs/cgroup/") {
            Some(name) => files.iter().find(|file| file.0 == name).map(|file| file.1.into()),
            None => Some(groups.into()),
        })
    }

    #[test]
    fn the_lowest_limit_on_the_way_up_counts() {
        let files = [("a/b/memory.max", "max\n"), ("a/memory.max", "500\n"), ("memory.max", "900")];
        assert_eq!(limit("0::/a/b\n", &files), Some(500));
        assert_eq!(limit("0::/a/b\n", &files[..1]), None);
        let files = [("memory/memory.limit_in_bytes", "700\n")];
        assert_eq!(limit("4:memory:/docker/x\n1:cpu:/\n0::/\n", &files), Some(700));
    }
}
