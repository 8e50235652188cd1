//! The life of a root's folder of package caches, which outlasts the server and which servers share.
//!
//! Each command holds a shared lock on the folder, and sets its time at its start and its end. Any
//! server removes a folder that has no lock once its root is gone, or it has lain unused for long,
//! or it is idle and the idle ones take too much of the disk. A project can depend on what its
//! commands have installed there, so a short pause alone costs nothing.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use toolbox_core::state::{self, capacity};
use xxhash_rust::xxh3::xxh3_128;

/// A link to the root, in its folder.
const ROOT_LINK: &str = "root";
const REMOVED_SUFFIX: &str = ".removed";
/// How many times the idle time a folder may lie unused: by default, a day.
const IDLE_TIMES_KEPT: u32 = 48;

/// The folder that holds the roots' folders. It changes only with the server's own `TMPDIR`.
struct Bases(Mutex<Vec<PathBuf>>);

impl Default for Bases {
    fn default() -> Self {
        state::on_each_sweep(sweep);
        Self(Mutex::default())
    }
}

/// The size of each idle folder, by its path and the time of its last use.
type Measured = HashMap<(PathBuf, SystemTime), u64>;

/// Keeps a root's folder from being removed.
pub struct Hold(File);

impl Drop for Hold {
    /// The folder of a job that has run for days must not count as unused when that ends.
    fn drop(&mut self) {
        let _ = self.0.set_modified(SystemTime::now());
    }
}

/// The root's folder, which `make` makes.
pub fn hold(
    base: &Path,
    root: &Path,
    make: impl Fn(PathBuf) -> io::Result<PathBuf>,
) -> io::Result<(PathBuf, Hold)> {
    let bases = state::process::<Bases>();
    let mut bases = bases.0.lock();
    if !bases.iter().any(|known| known == base) {
        bases.push(base.to_owned());
    }
    drop(bases);
    loop {
        let folder =
            make(base.join(format!("{:x}", xxh3_128(root.as_os_str().as_encoded_bytes()))))?;
        let lock = match File::open(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            lock => lock?,
        };
        lock.lock_shared()?;
        // A sweep may have come before the lock.
        let held = lock.metadata()?.ino();
        if folder.symlink_metadata().is_ok_and(|found| found.ino() == held) {
            // The link is there already, for all but the first command.
            let _ = symlink(root, folder.join(ROOT_LINK));
            lock.set_modified(SystemTime::now())?;
            return Ok((folder, Hold(lock)));
        }
    }
}

fn sweep() {
    let (bases, sizes) = (state::process::<Bases>(), &capacity().sizes);
    bases.0.lock().retain(|base| base.exists());
    let (bases, measured) = (bases.0.lock().clone(), state::process::<Mutex<Measured>>());
    let folders = bases.iter().flat_map(|base| folders_in(base)).collect();
    tidy(folders, sizes.idle_time, sizes.idle_cache_bytes as u64, &mut measured.lock());
}

/// The roots' folders, each with its last use. Finishes the removals that a dead server had begun.
fn folders_in(base: &Path) -> Vec<(PathBuf, SystemTime)> {
    let describe = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        if name.ends_with(REMOVED_SUFFIX) {
            remove_tree(&entry.path());
        }
        u128::from_str_radix(&name, 16).ok()?;
        Some((entry.path(), entry.metadata().ok().filter(Metadata::is_dir)?.modified().ok()?))
    };
    base.read_dir().into_iter().flatten().flatten().filter_map(describe).collect()
}

fn tidy(
    mut folders: Vec<(PathBuf, SystemTime)>,
    idle_time: Duration,
    mut room: u64,
    measured: &mut Measured,
) {
    let earlier = std::mem::take(measured);
    folders.sort_by_key(|(_, last_use)| Reverse(*last_use));
    for key in folders {
        let (folder, unused_for) = (&key.0, key.1.elapsed().unwrap_or_default());
        if has_lost_root(folder) || unused_for >= idle_time * IDLE_TIMES_KEPT {
            remove(folder);
        } else if unused_for >= idle_time {
            let bytes = earlier.get(&key).copied().unwrap_or_else(|| disk_bytes(folder));
            match room.checked_sub(bytes) {
                Some(rest) => room = rest,
                None => remove(folder),
            }
            measured.insert(key, bytes);
        }
    }
}

fn has_lost_root(folder: &Path) -> bool {
    folder.join(ROOT_LINK).read_link().is_ok_and(|root| matches!(root.try_exists(), Ok(false)))
}

/// Does nothing while a command uses the folder. It is renamed first, so that none sees half of it.
fn remove(folder: &Path) {
    let mut removed = folder.as_os_str().to_owned();
    removed.push(REMOVED_SUFFIX);
    if File::open(folder)
        .is_ok_and(|lock| lock.try_lock().is_ok() && fs::rename(folder, &removed).is_ok())
    {
        remove_tree(removed.as_ref());
    }
}

/// Go makes the folders of its cache read-only.
fn remove_tree(top: &Path) {
    if fs::remove_dir_all(top).is_err() {
        visit(top, |path, found| {
            if found.is_dir() {
                let _ = fs::set_permissions(path, Permissions::from_mode(0o700));
            }
        });
        let _ = fs::remove_dir_all(top);
    }
}

/// A file with another name, as pnpm links into a project, would free nothing.
fn disk_bytes(top: &Path) -> u64 {
    let mut bytes = 0;
    visit(top, |_, found| bytes += if found.nlink() == 1 { found.blocks() * 512 } else { 0 });
    bytes
}

/// Follows no symlink.
fn visit(top: &Path, mut each: impl FnMut(&Path, &Metadata)) {
    let mut pending = vec![top.to_owned()];
    while let Some(path) = pending.pop() {
        let Ok(found) = path.symlink_metadata() else { continue };
        each(&path, &found);
        if found.is_dir() {
            pending
                .extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDLE_TIME: Duration = Duration::from_secs(1000);

    #[test]
    fn a_folder_goes_with_its_root_its_age_or_its_room_but_never_under_a_command() {
        let (base, roots) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let used = |name: &str, idle_times: u32| {
            let root = roots.path().join(name);
            fs::create_dir(&root).unwrap();
            let make = |path: PathBuf| fs::create_dir_all(path.join("go")).map(|()| path);
            let (folder, lock) = hold(base.path(), &root, make).unwrap();
            fs::write(
                folder.join("go/module"),
                (0..100_000).map(|_| fastrand::u8(..)).collect::<Vec<_>>(),
            )
            .unwrap();
            fs::set_permissions(folder.join("go"), Permissions::from_mode(0o500)).unwrap();
            let age = move |folder: &Path| {
                let time = SystemTime::now() - IDLE_TIME * idle_times;
                File::open(folder).unwrap().set_modified(time).unwrap();
            };
            age(&folder);
            (folder, lock, age)
        };
        let (running, _lock, _) = used("running", 100);
        let just_ended = used("just ended", 100).0;
        let [recent, deleted, idle, no_room, old] =
            [("recent", 0), ("deleted", 0), ("idle", 2), ("no room", 3), ("old", 49)].map(
                |(name, idle_times)| {
                    let (folder, lock, age) = used(name, idle_times);
                    drop(lock);
                    age(&folder);
                    folder
                },
            );
        fs::remove_dir(roots.path().join("deleted")).unwrap();
        // A child that another test is starting can hold a copy of a lock for a moment.
        for folder in [deleted, no_room, old] {
            File::open(folder).unwrap().lock().unwrap();
        }

        tidy(folders_in(base.path()), IDLE_TIME, 150_000, &mut Measured::new());
        let mut left: Vec<_> =
            base.path().read_dir().unwrap().map(|it| it.unwrap().path()).collect();
        let mut expected = [running, just_ended, recent, idle];
        left.sort();
        expected.sort();
        assert_eq!(left, expected);
        remove_tree(base.path());
    }
}
