//! The machine's own disk. All I/O goes through a handle on the root, so a symlink that is swapped
//! in after a path was judged cannot lead out.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, FileType, OpenOptions};
use toolbox_core::{Call, shortage};
use toolbox_documents::charset::BINARY_PROBE_BYTES;

use super::replace::prepare;
use super::{
    Draft, FileContent, FileSystem, Folder, Kind, Metadata, Prepared, Source, Version,
    WHOLE_FILE_BYTES,
};

pub struct Disk {
    pub root: PathBuf,
}

impl Disk {
    /// The folder that I/O cannot leave, and the path below it. Outside the root, which only
    /// `confine: false` permits, that folder is the top of the disk.
    fn anchor<'a>(&self, path: &'a Path) -> io::Result<(Dir, &'a Path)> {
        let top = || path.ancestors().last().unwrap_or(path);
        let anchor = if path.starts_with(&self.root) { &self.root } else { top() };
        let below = path.strip_prefix(anchor).ok().filter(|below| !below.as_os_str().is_empty());
        let anchor =
            Dir::open_ambient_dir(anchor, ambient_authority()).inspect_err(shortage::note)?;
        Ok((anchor, below.unwrap_or(Path::new("."))))
    }

    fn open_dir(&self, path: &Path) -> io::Result<Dir> {
        let (anchor, below) = self.anchor(path)?;
        anchor.open_dir(below).inspect_err(shortage::note)
    }
}

impl FileSystem for Disk {
    fn is_local(&self) -> bool {
        true
    }

    fn key(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn metadata(&self, path: &Path) -> io::Result<Option<Metadata>> {
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            found => Ok(Some(cap_std::fs::Metadata::from_just_metadata(found?).into())),
        }
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        path.read_link()
    }

    fn read(&self, path: &Path, max_bytes: u64) -> io::Result<FileContent> {
        let (anchor, below) = self.anchor(path)?;
        read(open_unfollowed(&anchor, below)?, max_bytes)
    }

    fn open_folder(&self, path: &Path) -> io::Result<Arc<dyn Folder>> {
        Ok(Arc::new(self.open_dir(path)?))
    }

    fn create_folders(&self, path: &Path) -> io::Result<()> {
        let (anchor, below) = self.anchor(path)?;
        anchor.create_dir_all(below)
    }

    fn replace(&self, path: &Path, draft: Draft, call: &Call) -> io::Result<Option<Version>> {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
        prepare(&self.open_dir(folder)?, name, draft)?(call)
    }
}

impl Folder for Dir {
    fn entries(&self) -> io::Result<Vec<(OsString, Option<Kind>)>> {
        let describe = |entry: io::Result<cap_std::fs::DirEntry>| {
            let entry = entry?;
            // Some file systems leave the kind out of their listings.
            let kind = Some(entry.file_type()?).filter(|kind| *kind != FileType::unknown());
            Ok((entry.file_name(), kind.map(Kind::from)))
        };
        Dir::entries(self).inspect_err(shortage::note)?.map(describe).collect()
    }

    fn metadata(&self, name: &OsStr) -> io::Result<Metadata> {
        self.symlink_metadata(name).map(Metadata::from)
    }

    fn open_folder(&self, name: &OsStr) -> io::Result<Arc<dyn Folder>> {
        Ok(Arc::new(self.open_dir_nofollow(name).inspect_err(shortage::note)?))
    }

    fn open_file(&self, name: &OsStr) -> io::Result<Source> {
        open_unfollowed(self, name).map(Source::File)
    }

    fn prepare<'a>(
        &'a self,
        name: &'a OsStr,
        draft: Draft<'a>,
    ) -> io::Result<Option<Prepared<'a>>> {
        prepare(self, name, draft).map(Some)
    }

    fn remove(&self, name: &OsStr, kind: Kind) -> io::Result<()> {
        if kind == Kind::Folder { self.remove_dir(name) } else { self.remove_file_or_symlink(name) }
    }
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if kind.is_symlink() => Self::Symlink,
            _ => Self::Other,
        }
    }
}

impl From<cap_std::fs::Metadata> for Metadata {
    fn from(metadata: cap_std::fs::Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.into_std().try_into().ok());
        Self { kind: metadata.file_type().into(), size: metadata.len(), modified }
    }
}

fn describe(metadata: &std::fs::Metadata) -> Metadata {
    cap_std::fs::Metadata::from_just_metadata(metadata.clone()).into()
}

/// A file that is too large to hash for each call goes by its size and times. A program can set the
/// time of modification back, as `cp -p` does, but not Unix's time of the last change.
pub(super) fn version(metadata: &std::fs::Metadata, bytes: &[u8]) -> Version {
    if metadata.len() <= WHOLE_FILE_BYTES {
        return Version::of(bytes);
    }
    let mark = size_and_time(describe(metadata));
    #[cfg(unix)]
    let mark = {
        use std::os::unix::fs::MetadataExt;
        format!("{mark} {} {}", metadata.ctime(), metadata.ctime_nsec())
    };
    Version::of(mark.as_bytes())
}

pub(super) fn size_and_time(Metadata { size, modified, .. }: Metadata) -> String {
    format!("{size} {}", modified.map(|time| time.as_nanosecond()).unwrap_or_default())
}

fn read(file: File, max_bytes: u64) -> io::Result<FileContent> {
    let status = file.metadata()?;
    let metadata = describe(&status);
    let limit = match metadata.size {
        _ if metadata.kind != Kind::File => 0,
        size if size <= max_bytes => max_bytes + 1,
        _ => BINARY_PROBE_BYTES as u64,
    };
    // One spare byte lets the end of the file show without growing the buffer.
    let mut bytes = vec![0; (metadata.size + 1).min(limit) as usize];
    let filled = fill(&file, &mut bytes)?;
    if filled == bytes.len() {
        (&file).take(limit - filled as u64).read_to_end(&mut bytes)?;
    } else {
        bytes.truncate(filled);
    }
    let (version, is_whole) = (version(&status, &bytes), (bytes.len() as u64) < limit);
    Ok(FileContent { metadata, version, bytes, is_whole, file: Some(file), mode: None })
}

/// Reads until `buffer` is full or the file ends. `read_to_end` would start with small reads, and
/// system calls are most of the time that a small file takes.
pub fn fill(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}

/// Opens for reading, without following a last symlink or waiting for a pipe's writer.
fn open_unfollowed(folder: &Dir, path: impl AsRef<Path>) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).follow(FollowSymlinks::No).nonblock(true);
    Ok(folder.open_with(path, &options).inspect_err(shortage::note)?.into_std())
}
