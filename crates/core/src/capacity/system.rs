//! What the system allows this process.

/// The lowest of the machine's memory and the limits on the process, where any is known.
pub fn memory() -> Option<u64> {
    #[cfg(target_os = "linux")]
    {
        let machine = rustix::system::sysinfo();
        let machine = machine.totalram as u64 * u64::from(machine.mem_unit);
        let data = rustix::process::getrlimit(rustix::process::Resource::Data).current;
        let of_groups = group_limit(|path| std::fs::read_to_string(path).ok());
        [Some(machine), data, of_groups].into_iter().flatten().min()
    }
    #[cfg(not(target_os = "linux"))]
    None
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
