//! Replaces a file on the disk, without losing what another program writes to it meanwhile.
//!
//! A draft is flushed and renamed over the file, so a reader, or the disk after a crash, has all of
//! the old content or all of the new. A program that had the old file open still writes to that
//! one, so it is looked at once more after the rename.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use cap_fs_ext::{FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};
use cap_tempfile::TempFile;
use jiff::Timestamp;
use toolbox_core::Code;

use super::disk::version;
use super::writers::{FolderLock, await_writers};
use super::{Draft, FileContent, Prepared, attributes};

/// How long a program gets to close the file before it counts as one that keeps it open.
const WRITER_PATIENCE: Duration = Duration::from_millis(250);

/// Writes and flushes the draft. What it gives then puts that at `name`, if `draft.old` is still there.
pub fn prepare<'a>(folder: &'a Dir, name: &'a OsStr, draft: Draft<'a>) -> io::Result<Prepared<'a>> {
    let target = Target { folder, name };
    let old = draft.old.and_then(|content| Some(OldFile { content, file: content.file.as_ref()? }));
    if let Some(old) = &old {
        target.require_writable(old.file)?;
    }
    let new = target.draft(draft.bytes, draft.like.and_then(|like| like.file.as_ref()))?;
    Ok(Box::new(move |call| {
        let is_kept_open =
            old.as_ref().is_some_and(|old| !await_writers(old.file, WRITER_PATIENCE));
        let _lock = FolderLock::acquire(folder);
        call.check()?;
        let file = match old {
            Some(old) => target.swap(&old, new, draft.bytes, is_kept_open)?,
            None if folder.symlink_metadata(name).is_ok() => None,
            None => Some(target.commit(new)?),
        };
        file.map(|file| Ok(version(&file.metadata()?, draft.bytes))).transpose()
    }))
}

struct Target<'a> {
    folder: &'a Dir,
    name: &'a OsStr,
}

impl<'a> Target<'a> {
    /// A rename needs only the folder's permission, so it would overrule the file's.
    fn require_writable(&self, file: &File) -> io::Result<()> {
        if file.metadata()?.permissions().readonly()
            || !attributes::may_write(self.folder, self.name)
        {
            let name = self.name.display();
            let message = format!("{name} is read-only. Ask the user before changing it.");
            return Err(Code::PermissionDenied.error(message).into());
        }
        Ok(())
    }

    fn draft(&self, bytes: &[u8], like: Option<&File>) -> io::Result<TempFile<'a>> {
        let draft = TempFile::new(self.folder)?;
        let mut file = draft.as_file().try_clone()?.into_std();
        like.map_or(Ok(()), |like| attributes::copy(like, &file))?;
        file.write_all(bytes)?;
        file.sync_data()?;
        Ok(draft)
    }

    fn commit(&self, draft: TempFile) -> io::Result<File> {
        let file = draft.as_file().try_clone()?.into_std();
        draft.replace(self.name).map(|()| file)
    }

    /// What was appended to the old file follows the new bytes, as if it had come a moment later.
    fn swap(
        &self,
        old: &OldFile,
        mut new: TempFile,
        bytes: &[u8],
        is_kept_open: bool,
    ) -> io::Result<Option<File>> {
        let Some(tail) = self.is_at(old.file)?.then(|| old.appended()).transpose()?.flatten()
        else {
            return Ok(None);
        };
        // A file with other names is never written in place, as they may lie outside the root.
        let has_one_name = Metadata::from_file(old.file)?.nlink() == 1;
        if is_kept_open && has_one_name {
            return self.write_in_place(&[bytes, &tail].concat()).map(Some);
        }
        new.write_all(&tail)?;
        let file = match self.commit(new) {
            // A file that is mounted on its own, as in a container, cannot be renamed over.
            Err(error) if error.kind() == ErrorKind::ResourceBusy && has_one_name => {
                return self.write_in_place(&[bytes, &tail].concat()).map(Some);
            }
            file => file?,
        };
        await_writers(old.file, WRITER_PATIENCE);
        match old.appended()?.as_deref().and_then(|all| all.strip_prefix(&tail[..])) {
            Some([]) => {}
            Some(late) => self.open(OpenOptions::new().append(true))?.write_all(late)?,
            // It was rewritten at the last moment, so that content goes back, to be planned on.
            None => return self.commit(self.draft(&old.read()?, Some(old.file))?).map(|_| None),
        }
        Ok(Some(file))
    }

    fn is_at(&self, file: &File) -> io::Result<bool> {
        let identity = |file: &File| Metadata::from_file(file).map(|it| (it.dev(), it.ino()));
        match self.open(OpenOptions::new().read(true)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            present => Ok(identity(&present?)? == identity(file)?),
        }
    }

    /// The part that lengthens the file goes first, so that a full disk leaves the old content.
    fn write_in_place(&self, bytes: &[u8]) -> io::Result<File> {
        let mut file = self.open(OpenOptions::new().write(true))?;
        let old_size = file.seek(SeekFrom::End(0))?;
        let (start, growth) = bytes.split_at(bytes.len().min(old_size as usize));
        file.write_all(growth).or_else(|error| file.set_len(old_size).and(Err(error)))?;
        if start.len() < old_size as usize {
            file.set_len(bytes.len() as u64)?;
        }
        file.rewind()?;
        file.write_all(start)?;
        file.sync_data().map(|()| file)
    }

    fn open(&self, options: &mut OpenOptions) -> io::Result<File> {
        let options = options.follow(FollowSymlinks::No).nonblock(true);
        Ok(self.folder.open_with(self.name, options)?.into_std())
    }
}

/// The file that the plan was made from, still open.
struct OldFile<'a> {
    content: &'a FileContent,
    file: &'a File,
}

impl OldFile<'_> {
    /// What was appended since it was read. `None` if it changed in any other way.
    fn appended(&self) -> io::Result<Option<Vec<u8>>> {
        if self.content.is_whole {
            return Ok(self.read()?.strip_prefix(&self.content.bytes[..]).map(<[u8]>::to_vec));
        }
        let (now, then) = (self.file.metadata()?, self.content.metadata);
        let modified = now.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
        Ok((now.len() == then.size && modified == then.modified).then(Vec::new))
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (self.file, Vec::new());
        file.rewind()?;
        file.read_to_end(&mut bytes).map(|_| bytes)
    }
}
