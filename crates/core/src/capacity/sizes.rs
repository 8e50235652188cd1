//! How the process's memory, descriptors and disk are divided. `docs/limits.md` states the same.

use std::time::Duration;

use super::system;
use crate::state::cores;

const MIB: usize = 1 << 20;
const MAX_DEFAULT_MEMORY: usize = 1536 * MIB;
const DEFAULT_DISK: usize = 4096 * MIB;
const DEFAULT_IDLE_SECONDS: usize = 30 * 60;
const DEFAULT_REMOTE_CALLS: usize = 64;
/// For its pipes, its log, its sandbox and the files that are read for it.
const DESCRIPTORS_PER_COMMAND: usize = 12;
const DESCRIPTORS_PER_FILE_CALL: usize = 6;
const BYTES_PER_CONVERTER: usize = 96 * MIB;

pub struct Sizes {
    /// Bytes for what running calls hold: long lines, edited files, parsed pages and documents.
    pub work_bytes: usize,
    pub download_bytes: usize,
    /// For all search indexes together.
    pub index_bytes: usize,
    /// For each of the five caches.
    pub cache_bytes: usize,
    /// For all conversations that have a `scope`.
    pub scope_bytes: usize,
    /// Disk for the logs of commands.
    pub log_bytes: usize,
    /// Disk for the package caches of roots that are not in use.
    pub idle_cache_bytes: usize,
    pub file_calls: usize,
    pub walks: usize,
    pub remote_calls: usize,
    pub converters: usize,
    pub commands: usize,
    pub jobs: usize,
    /// The logs of commands that have ended.
    pub logs: usize,
    pub connections: usize,
    /// Connections that stay open for the next request.
    pub idle_connections: usize,
    pub indexes: usize,
    /// What has not been used for this long ends.
    pub idle_time: Duration,
}

impl Sizes {
    pub(super) fn of_process() -> Self {
        let setting = |name: &str| std::env::var(name).ok()?.parse().ok().filter(|&it| it > 0);
        Self::new(system::memory(), system::descriptors(), setting)
    }

    fn new(
        memory_limit: Option<u64>,
        descriptor_limit: Option<u64>,
        setting: impl Fn(&str) -> Option<u32>,
    ) -> Self {
        let setting = |name| setting(name).map(|number| number as usize);
        let megabytes = |name| setting(name).map(|number| number.saturating_mul(MIB));
        let known =
            |limit: Option<u64>| limit.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX);
        // The other half is the host's.
        let memory = (known(memory_limit) / 2).clamp(MIB, MAX_DEFAULT_MEMORY);
        let memory = megabytes("TOOLBOX_MEMORY_MB").unwrap_or(memory);
        let disk = megabytes("TOOLBOX_DISK_MB").unwrap_or(DEFAULT_DISK);
        let idle_seconds = setting("TOOLBOX_IDLE_SECONDS").unwrap_or(DEFAULT_IDLE_SECONDS);
        // Each kind of work has a share of its own, so that none waits for another's descriptors.
        let eighth = known(descriptor_limit) / 8;
        let commands = (2 * eighth / DESCRIPTORS_PER_COMMAND).clamp(4, 256);
        let file_calls = (eighth / DESCRIPTORS_PER_FILE_CALL).max(4);
        Self {
            work_bytes: memory / 4,
            download_bytes: memory / 12,
            index_bytes: memory / 3,
            cache_bytes: memory / 24,
            scope_bytes: memory / 8,
            log_bytes: disk / 2,
            idle_cache_bytes: disk / 2,
            file_calls: file_calls.min(20),
            walks: file_calls.min(cores().clamp(12, 32)),
            remote_calls: setting("TOOLBOX_REMOTE_CALLS").unwrap_or(DEFAULT_REMOTE_CALLS),
            converters: (memory / 4 / BYTES_PER_CONVERTER).clamp(1, 4),
            commands,
            jobs: commands,
            logs: 2 * commands,
            // A small reply is outside the bytes for downloads, so memory limits these too.
            connections: eighth.min(memory / (4 * MIB)).clamp(8, 256),
            idle_connections: (eighth / 2).clamp(4, 4096),
            // Each takes two descriptors, and one of the 128 inotify queues that a user has.
            indexes: (eighth / 8).clamp(2, 16),
            idle_time: Duration::from_secs(idle_seconds as u64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(it: &Sizes) -> usize {
        it.work_bytes + it.download_bytes + it.index_bytes + 5 * it.cache_bytes + it.scope_bytes
    }

    #[test]
    fn the_shares_fit_in_a_small_container() {
        let sizes = Sizes::new(Some(1 << 30), Some(256), |_| None);
        assert!((511 * MIB..=512 * MIB).contains(&memory(&sizes)));
        let descriptors = (sizes.commands + sizes.jobs) * DESCRIPTORS_PER_COMMAND
            + (sizes.file_calls + sizes.walks) * DESCRIPTORS_PER_FILE_CALL
            + (sizes.logs + sizes.connections + sizes.idle_connections + 2 * sizes.indexes);
        assert!(descriptors < 256, "{descriptors}");
    }

    #[test]
    fn a_setting_wins_over_the_default() {
        assert_eq!(memory(&Sizes::new(None, None, |_| None)), MAX_DEFAULT_MEMORY);
        let setting = |name: &str| (name == "TOOLBOX_MEMORY_MB").then_some(4800);
        assert_eq!(memory(&Sizes::new(Some(1 << 30), None, setting)), 4800 * MIB);
    }
}
