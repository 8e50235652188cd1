//! Lists folders and reads files for the index, on a thread that gives way to calls.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::thread;

use cap_std::fs::{Dir, Metadata};
use parking_lot::MutexGuard;
use toolbox_core::capacity::SMALL_WORK_BYTES;
use toolbox_core::{Call, Checkpoint, Environment, Pace, shortage};

use super::Index;
use super::content::{Content, MAX_FILE_BYTES};
use super::refresh::open_folder;
use super::tree::{Tree, Watched};
use super::watch::is_on_local_disk;
use crate::fs::{Folder, Source};
use crate::walk::stamp::Stamp;
use crate::{Root, Workspace};

/// Starts the thread, unless it is running or has nothing to do.
pub fn start(index: &Arc<Index>, workspace: &Arc<Workspace>, root: &Root, env: &Environment) {
    let has_work = index.tree.try_lock().is_some_and(|tree| index.has_work(&tree));
    if !has_work || index.is_building.swap(true, Relaxed) {
        return;
    }
    let (weak, workspace) = (Arc::downgrade(index), Arc::clone(workspace));
    let (real, call): (PathBuf, _) = (root.real().into(), Call::from(Environment(env.0.clone())));
    let work = move || {
        // A relative root leads elsewhere once the process changes its folder.
        if let Some(root) = workspace.open(&call).ok().filter(|root| root.real() == real) {
            let pace = Pace::in_background(&call);
            shortage::watch(|| {
                Builder { index: &weak, root: &root, pace, buffer: Vec::new() }.run()
            });
        }
        weak.upgrade().inspect(|index| index.is_building.store(false, Relaxed));
    };
    if thread::Builder::new().name("toolbox-index".into()).spawn(work).is_err() {
        index.is_building.store(false, Relaxed);
    }
}

impl Index {
    fn has_work(&self, tree: &Tree) -> bool {
        !tree.dirty.is_empty() || (!tree.unread.is_empty() && self.may_read(tree))
    }

    fn may_read(&self, tree: &Tree) -> bool {
        self.is_searched.load(Relaxed) && tree.bytes() < tree.max_bytes
    }
}

struct Builder<'a> {
    /// Weak, so that the work ends when the index does.
    index: &'a Weak<Index>,
    root: &'a Root<'a>,
    pace: Pace<'a>,
    buffer: Vec<u8>,
}

/// A file to read, as its record stood.
struct Unread {
    id: u32,
    generation: u32,
    name: String,
}

impl Builder<'_> {
    fn run(&mut self) -> Option<()> {
        let env = self.pace.call.env().ok()?;
        loop {
            // Folders come first, as listings need no more, and their watches matter most.
            while self.with_tree(|_, tree| tree.refresh_next(self.root, env))? {}
            let (path, files) = self.with_tree(next_folder)??;
            let Ok(folder) = open_folder(self.root.real(), &path) else { continue };
            for file in files {
                // A file that cannot be read stays one that every search tries.
                if let Ok(Some(content)) = self.read(&folder, &file) {
                    self.with_record(&file, |tree| tree.store(file.id, content));
                }
            }
        }
    }

    fn read(&mut self, folder: &Dir, unread: &Unread) -> io::Result<Option<Content>> {
        let Source::File(file) = folder.open_file(unread.name.as_ref())? else { return Ok(None) };
        let guard = |tree: &mut Tree| guard_file(tree, unread.id, folder, &file);
        let Some(size) = self.with_record(unread, guard).transpose()? else { return Ok(None) };
        // The file and a decoded copy.
        let bytes = 2 * size.min(MAX_FILE_BYTES as u64) as usize;
        let _memory = self.pace.call.reserve_blocking(bytes)?;
        let content = Content::read(&file, size, &mut self.buffer, &self.pace);
        if bytes >= SMALL_WORK_BYTES {
            self.buffer = Vec::new();
        }
        content.map(Some)
    }

    /// Does nothing if the file has changed in the meantime.
    fn with_record<T>(&self, file: &Unread, work: impl FnOnce(&mut Tree) -> T) -> Option<T> {
        self.with_tree(|index, tree| {
            let is_current = tree.files[file.id as usize].generation == file.generation;
            if !index.may_read(tree) && is_current {
                tree.forget_file(file.id);
                return None;
            }
            is_current.then(|| work(tree))
        })?
    }

    fn with_tree<T>(&self, work: impl FnOnce(&Index, &mut Tree) -> T) -> Option<T> {
        self.pace.check().and(shortage::check()).ok()?;
        let index = self.index.upgrade()?;
        let room = index.make_room();
        let mut tree = index.tree.lock();
        (tree.max_bytes, tree.watcher.max_watches) = (room.bytes, room.watches);
        let result = work(&index, &mut tree);
        index.record_use(&tree);
        // A query that waits for the lock gets it next.
        MutexGuard::unlock_fair(tree);
        Some(result)
    }
}

/// The path of a folder, and its files that are still to read.
fn next_folder(index: &Index, tree: &mut Tree) -> Option<(String, Vec<Unread>)> {
    let id = index.may_read(tree).then(|| tree.unread.pop_first())?? as usize;
    let files = tree.contents[id].iter().flat_map(|contents| contents.files());
    let unread = files.filter_map(|(id, name)| {
        let record = &tree.files[id as usize];
        record.guard.is_none().then(|| Unread {
            id,
            generation: record.generation,
            name: name.into(),
        })
    });
    Some((tree.folders[id].path.clone(), unread.collect()))
}

/// Gives the file's record a guard, and tells its size.
fn guard_file(tree: &mut Tree, id: u32, folder: &Dir, file: &File) -> io::Result<u64> {
    let parent = tree.files[id as usize].folder;
    let known = tree.folders[parent as usize].guard.ok_or(ErrorKind::NotFound)?.stamp.identity;
    if Stamp::of(&folder.dir_metadata()?).identity != known {
        return Err(ErrorKind::NotFound.into());
    }
    let watch = tree.watcher.add(file, Watched::File(id));
    let metadata = file.metadata().ok().filter(|metadata| metadata.is_file());
    let stamp = metadata.map(|metadata| Stamp::of(&Metadata::from_just_metadata(metadata)));
    // A single file can be mounted from another disk.
    let stamp = stamp.filter(|stamp| stamp.identity.0 == known.0 || is_on_local_disk(file));
    let guard =
        tree.guard(watch, stamp.ok_or(ErrorKind::Unsupported), Watched::File(id), parent)?;
    tree.files[id as usize].guard = Some(guard);
    Ok(guard.stamp.size)
}
