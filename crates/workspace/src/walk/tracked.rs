//! The paths that git tracks, read from its index file. Starting git would cost more than most
//! searches do.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::git::{folded, read_file};
use super::recent::Recent;
use super::stamp::Stamp;

const MAX_FILE_BYTES: u64 = 512 << 20;
/// An entry's times, inode, mode, owner and size, which come before its object's hash.
const STAT_BYTES: usize = 40;
const HAS_MORE_FLAGS: u8 = 0x40;

#[derive(Default)]
pub struct Tracked {
    /// Sorted, and each ended by a NUL.
    paths: Vec<u8>,
    starts: Vec<usize>,
    /// If so, the paths are in lower case.
    ignores_case: bool,
    pub fingerprint: u64,
}

impl Tracked {
    /// An index that is missing or damaged tracks nothing.
    pub fn read(git_folder: &Path, hash_bytes: usize, ignores_case: bool) -> Arc<Self> {
        let path = git_folder.join("index");
        let key = Stamp::settled_at(&path).map(|stamp| (path.clone(), stamp, ignores_case));
        if let Some(tracked) = key.as_ref().and_then(Self::recall) {
            return tracked;
        }
        let mut tracked = Self { ignores_case, ..Self::default() };
        let shared = tracked.add_file(&path, hash_bytes);
        if let Some(shared) = &shared {
            // A split index also says which shared paths are gone. Those still count as tracked.
            tracked.add_file(&git_folder.join(format!("sharedindex.{shared}")), hash_bytes);
        }
        if shared.is_some() || ignores_case {
            tracked.sort();
        }
        tracked.fingerprint = xxh3_64(&tracked.paths);
        match key {
            Some(key) => tracked.keep(key),
            None => Arc::new(tracked),
        }
    }

    pub fn of(paths: Vec<String>, ignores_case: bool) -> Self {
        let mut tracked = Self { ignores_case, ..Self::default() };
        paths.iter().for_each(|path| tracked.add(path.as_bytes()));
        tracked.sort();
        tracked
    }

    /// Whether `path` is tracked, or is a folder that holds what is.
    pub fn holds(&self, path: &str, is_dir: bool) -> bool {
        let path = &*folded(path, self.ignores_case);
        let first_from = |path: &str| {
            let at = self.starts.partition_point(|&start| self.path_at(start) < path.as_bytes());
            self.starts.get(at).map_or(&[][..], |&start| self.path_at(start))
        };
        let inside = is_dir.then(|| format!("{path}/"));
        first_from(path) == path.as_bytes()
            || inside.is_some_and(|inside| first_from(&inside).starts_with(inside.as_bytes()))
    }

    fn add(&mut self, path: &[u8]) {
        let start = self.paths.len();
        self.starts.push(start);
        self.paths.extend(path);
        self.paths.push(0);
        if self.ignores_case {
            self.paths[start..].make_ascii_lowercase();
        }
    }

    fn sort(&mut self) {
        let mut starts = std::mem::take(&mut self.starts);
        // The paths come in long sorted runs, which the stable sort makes use of.
        starts.sort_by_key(|&start| self.path_at(start));
        self.starts = starts;
    }

    fn path_at(&self, start: usize) -> &[u8] {
        self.paths[start..].split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// Adds the paths of one file. Gives the hash of the shared index that it builds on, if any.
    fn add_file(&mut self, path: &Path, hash_bytes: usize) -> Option<String> {
        let bytes = read_file(path, MAX_FILE_BYTES).ok()?;
        let mut rest = bytes.strip_prefix(b"DIRC")?;
        let (version, count) = (take_number(&mut rest)?, take_number(&mut rest)?);
        let mut path = Vec::new();
        for _ in 0..count {
            let entry_start = rest.len();
            if rest.split_off(..STAT_BYTES + hash_bytes + 2)?[STAT_BYTES + hash_bytes]
                & HAS_MORE_FLAGS
                != 0
            {
                rest.split_off(..2)?;
            }
            // Version 4 gives each path as a change to the end of the one before.
            let dropped = if version == 4 { take_varint(&mut rest)? } else { path.len() };
            path.truncate(path.len().checked_sub(dropped)?);
            let length = rest.iter().position(|&byte| byte == 0)?;
            path.extend(&rest.split_off(..=length)?[..length]);
            if version < 4 {
                let used = entry_start - rest.len();
                rest.split_off(..used.next_multiple_of(8) - used)?;
            }
            // Version 4 can stand for far more text than it holds.
            if self.paths.len() as u64 > MAX_FILE_BYTES {
                return None;
            }
            self.add(&path);
        }
        loop {
            let (name, length) = (rest.split_off(..4)?, take_number(&mut rest)?);
            let extension = rest.split_off(..length)?;
            if name == b"link" {
                let hash = extension.get(..hash_bytes)?;
                return Some(hash.iter().map(|byte| format!("{byte:02x}")).collect());
            }
        }
    }
}

impl Recent for Tracked {
    type Key = (PathBuf, Stamp, bool);

    fn bytes(&self) -> usize {
        self.paths.capacity() + size_of_val(&*self.starts)
    }
}

fn take_number(rest: &mut &[u8]) -> Option<usize> {
    Some(u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?) as usize)
}

/// Git's own form: seven bits a byte, and one is added for each byte that follows.
fn take_varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *rest.split_off_first()?;
        value |= usize::from(byte & 0x7F);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
