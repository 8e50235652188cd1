//! The one way to change files: lock the paths, read them, plan the new bytes, check again, replace,
//! and record what the agent now knows.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use toolbox_core::{Call, Code, Result};

use crate::fs::{Draft, FileContent, Folder, Kind, Prepared, Version, WHOLE_FILE_BYTES};
use crate::lock::PathLock;
use crate::remove::Removal;
use crate::{Place, Root, seen};

/// How many drafts are written ahead. Each holds two descriptors.
const MAX_DRAFTS: usize = 16;

/// The changes that a tool has planned. None is made until the plan is complete.
pub struct Transaction<'a> {
    root: &'a Root<'a>,
    call: &'a Call,
    writes: Vec<Write>,
    removals: Vec<(Removal, Option<Arc<FileContent>>)>,
}

/// A file's planned content.
pub struct Write {
    pub place: Place,
    /// What is there now.
    pub old: Option<Arc<FileContent>>,
    pub bytes: Vec<u8>,
    /// The file that `bytes` was made from, by an edit or a move. That shows the agent no more of
    /// it than it had seen.
    pub source: Option<Arc<FileContent>>,
}

/// The `version` of a file that was written.
pub struct Written {
    pub version: String,
    /// For a file that has a `source`.
    pub previous_version: Option<String>,
}

impl Root<'_> {
    /// Makes all the changes that `plan` asks for, in `places` only, or none. If another program
    /// changes one of the files in the meantime, `plan` runs again on the newer content. Also gives
    /// the versions of the files, in the order of the plan's writes. A preview ends after the plan,
    /// and has no versions.
    pub fn transaction<T>(
        &self,
        places: &[&Place],
        call: &Call,
        mut plan: impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<(T, Vec<Written>)> {
        let _lock = PathLock::acquire(places.iter().map(|place| place.key()).collect(), call)?;
        let _memory =
            call.reserve_blocking(places.iter().map(|place| place.bytes_to_change()).sum())?;
        loop {
            let mut changes = Transaction { root: self, call, writes: vec![], removals: vec![] };
            let outcome = plan(&mut changes)?;
            if call.is_preview() {
                return Ok((outcome, Vec::new()));
            }
            if let Some(written) = changes.commit()? {
                return Ok((outcome, written));
            }
            call.check()?;
        }
    }
}

impl Transaction<'_> {
    /// Fails if replacing all of `old` would destroy what the agent has not seen. `is_blind` permits
    /// that for a file that it has not read at all.
    pub fn require_seen(&self, place: &Place, old: &FileContent, is_blind: bool) -> Result<()> {
        if old.metadata.size == 0 { Ok(()) } else { seen::check(place, old, is_blind, self.call) }
    }

    /// Whether the folder of a new file exists. Fails where a file is in the way.
    pub fn has_folder_for(&self, place: &Place) -> Result<bool> {
        self.root.has_folder_for(place).map_err(|error| place.failed(error))
    }

    /// Plans a file's content, and any folders that it needs.
    pub fn write(&mut self, write: Write) {
        self.writes.push(write);
    }

    /// Plans to remove a file, a symlink or a folder. With `old`, only while that is still there.
    pub fn remove(
        &mut self,
        place: &Place,
        recursive: bool,
        old: Option<Arc<FileContent>>,
    ) -> Result<()> {
        self.removals.push((Removal::plan(self.root, place, recursive, self.call)?, old));
        Ok(())
    }

    /// Gives `None` if a file was no longer as the plan had read it.
    fn commit(self) -> Result<Option<Vec<Written>>> {
        let mut done = Done::default();
        let outcome = self.apply(&mut done);
        if let Some(error) = outcome.as_ref().err().filter(|_| self.root.fs.is_in_doubt()) {
            // Taking back the new half of a move could leave neither half.
            let writes = self.writes.iter().map(|write| &write.place);
            let places = writes.chain(self.removals.iter().map(|(removal, _)| &removal.place));
            let reached = places.take(done.versions.len() + done.removals + 1);
            let shown: Vec<_> = reached.map(|place| place.shown.as_str()).collect();
            return Err(error.code.error(format!(
                "{error} The change may have been made in {}. Each file is whole. Look at them \
                 before you go on.",
                shown.join(", ")
            )));
        }
        if !matches!(outcome, Ok(true)) {
            self.roll_back(done)?;
            return outcome.map(|_| None);
        }
        let recorded = self.writes.iter().zip(done.versions);
        recorded.map(|(write, version)| write.record(version, self.call).map(Some)).collect()
    }

    /// Removals come last, because they are the hardest to take back.
    fn apply(&self, done: &mut Done) -> Result<bool> {
        for writes in self.writes.chunks(MAX_DRAFTS) {
            if !self.replace_together(writes, done)? {
                return Ok(false);
            }
        }
        for (removal, old) in &self.removals {
            if let Some(old) = old
                && removal
                    .place
                    .read(WHOLE_FILE_BYTES)?
                    .is_none_or(|now| now.version != old.version)
            {
                return Ok(false);
            }
            removal.commit(self.call)?;
            done.removals += 1;
        }
        Ok(true)
    }

    /// On the disk, all drafts are flushed before the first rename. That leaves a crash very little
    /// time in which to part the files.
    fn replace_together(&self, writes: &[Write], done: &mut Done) -> Result<bool> {
        let mut folders = Vec::new();
        for write in writes.iter().filter(|_| self.root.fs.is_local()) {
            folders.push(write.open_folder(done).map_err(|error| write.place.failed(error))?);
        }
        // Such a clash would look like another program's change, and be planned again for ever.
        if let Some(write) = writes.iter().find(|write| done.folders.contains(&write.place.real)) {
            let shown = &write.place.shown;
            return Err(Code::Io.error(format!("{shown} cannot be both a file and a folder.")));
        }
        let mut drafts = Vec::new();
        for (write, (folder, name)) in writes.iter().zip(&folders) {
            let draft = folder.prepare(name, write.draft());
            drafts.push(draft.map_err(|error| write.place.failed(error))?);
        }
        let mut drafts = drafts.into_iter();
        for write in writes {
            let version = write.apply(drafts.next().flatten(), done, self.call);
            let Some(version) = version.map_err(|error| write.place.failed(error))? else {
                return Ok(false);
            };
            done.versions.push(version);
        }
        Ok(true)
    }

    fn roll_back(&self, done: Done) -> Result<()> {
        let removed = self.removals[..done.removals].iter().filter(|(_, old)| old.is_some());
        let removed = removed.map(|(removal, old)| (&removal.place, old, None));
        let written = self.writes.iter().zip(done.versions);
        let written = written.map(|(write, version)| (&write.place, &write.old, Some(version)));
        let mut has_lost_file = false;
        let stuck: Vec<_> = (removed.chain(written))
            .filter(|(place, old, ours)| {
                // What could not be put back may live on only in the file that it was moved to.
                let is_restored = !(has_lost_file && old.is_none())
                    && restore(place, old.as_deref(), *ours).unwrap_or(false);
                has_lost_file |= !is_restored && ours.is_none();
                !is_restored
            })
            .map(|(place, ..)| place.shown.as_str())
            .collect();
        for folder in done.folders.iter().rev() {
            if let Some((parent, name)) = folder.parent().zip(folder.file_name()) {
                // One that is no longer empty stays.
                let _ = self.root.fs.open_folder(parent).map(|it| it.remove(name, Kind::Folder));
            }
        }
        if stuck.is_empty() {
            return Ok(());
        }
        Err(Code::Io.error(format!(
            "The change failed part of the way through, and could not be undone in {}. Read these \
             files before you go on.",
            stuck.join(", ")
        )))
    }
}

/// How far a commit has come.
#[derive(Default)]
struct Done {
    versions: Vec<Version>,
    /// Those that were made for new files, outermost first.
    folders: Vec<PathBuf>,
    removals: usize,
}

impl Write {
    fn apply(
        &self,
        prepared: Option<Prepared>,
        done: &mut Done,
        call: &Call,
    ) -> io::Result<Option<Version>> {
        if let Some(finish) = prepared {
            return finish(call);
        }
        self.create_folders(done)?;
        self.place.fs.replace(&self.place.real, self.draft(), call)
    }

    fn open_folder(&self, done: &mut Done) -> io::Result<(Arc<dyn Folder>, &OsStr)> {
        self.create_folders(done)?;
        self.place.open_parent()
    }

    fn create_folders(&self, done: &mut Done) -> io::Result<()> {
        let Place { fs, real, .. } = &self.place;
        let Some(folder) = real.parent().filter(|_| self.old.is_none()) else { return Ok(()) };
        let missing = folder.ancestors().take_while(|it| fs.is_local() && !it.exists());
        done.folders.extend(missing.map(PathBuf::from).collect::<Vec<_>>().into_iter().rev());
        fs.create_folders(folder)
    }

    fn draft(&self) -> Draft<'_> {
        let like = self.source.as_deref().or(self.old.as_deref());
        Draft { bytes: &self.bytes, old: self.old.as_deref(), like }
    }

    fn record(&self, version: Version, call: &Call) -> Result<Written> {
        let previous = self.source.as_ref().map(|source| source.version);
        match previous {
            Some(previous) => seen::record_edit(&self.place, previous, version, call)?,
            None => seen::record(&self.place, version, None, call)?,
        }
        let label = |version| seen::label(&self.place, version);
        Ok(Written { version: label(version), previous_version: previous.map(label) })
    }
}

/// Puts `old` back, if what is there is still `ours`, and tells whether it did.
fn restore(place: &Place, old: Option<&FileContent>, ours: Option<Version>) -> io::Result<bool> {
    let now = place.read(u64::from(u32::MAX))?;
    if now.as_ref().map(|now| now.version) != ours || old.is_some_and(|it| it.stream().is_some()) {
        return Ok(false);
    }
    let Some(old) = old else {
        let (folder, name) = place.open_parent()?;
        return folder.remove(name, Kind::File).map(|()| true);
    };
    let draft = Draft { bytes: &old.bytes, old: now.as_ref(), like: Some(old) };
    // Under a call of its own, because the abort or the deadline may be why it is undone.
    Ok(place.fs.replace(&place.real, draft, &Call::default())?.is_some())
}
