//! Brings a search the files that it reads, in a few large batches.
//!
//! The session's `grep` only rules files out. The walk has chosen which it may look at, and the one
//! searcher finds the matches.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde_json::json;
use toolbox_core::Result;

use super::{MAX_FILE_BYTES, SessionFileSystem, texts};
use crate::names::slashed;

/// Enough for a page and its totals, as a rule.
const FIRST_BATCH_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub struct Search {
    /// Each with its size, in the order of the walk.
    coming: VecDeque<(PathBuf, u64)>,
    /// A file that cannot match is here from the start, as empty.
    ready: HashMap<PathBuf, std::result::Result<Vec<u8>, ErrorKind>>,
    batch_bytes: u64,
}

impl SessionFileSystem {
    /// Announces the files that a search will open, with their sizes. Every match holds one of
    /// `passages`, in some case.
    pub fn begin_search(
        &self,
        files: Vec<(PathBuf, u64)>,
        passages: Option<&[String]>,
    ) -> Result<()> {
        let readable = files.iter().filter(|(_, size)| (1..=MAX_FILE_BYTES).contains(size));
        let paths: Vec<_> = readable.map(|(path, _)| slashed(path)).collect();
        let picked: Option<HashSet<String>> = match passages.filter(|_| !paths.is_empty()) {
            Some(passages) => self.ask("grep", json!({ "paths": paths, "passages": passages }))?.0,
            None => None,
        };
        let mut search = Search { batch_bytes: FIRST_BATCH_BYTES, ..Search::default() };
        for (path, size) in files {
            if size > MAX_FILE_BYTES {
                search.ready.insert(path, Err(ErrorKind::FileTooLarge));
            } else if size == 0 || picked.as_ref().is_some_and(|it| !it.contains(&*slashed(&path)))
            {
                search.ready.insert(path, Ok(Vec::new()));
            } else if size <= self.max_batch_bytes {
                search.coming.push_back((path, size));
            }
        }
        *self.search.lock() = search;
        Ok(())
    }

    /// `None` for a file that has to be read on its own.
    pub(super) fn take_searched(&self, path: &Path) -> Option<io::Result<Vec<u8>>> {
        let mut search = self.search.lock();
        if !search.ready.contains_key(path) {
            let position = search.coming.iter().position(|(coming, _)| coming == path)?;
            search.coming.drain(..position);
            if let Err(error) = self.check().and_then(|()| self.fetch_batch(&mut search)) {
                self.failure.get_or_init(|| error.clone());
                return Some(Err(error.into()));
            }
        }
        search.ready.remove(path).map(|bytes| bytes.map_err(io::Error::from))
    }

    fn fetch_batch(&self, search: &mut Search) -> Result<()> {
        let (mut paths, mut total) = (Vec::new(), 0);
        while let Some((path, size)) = (search.coming)
            .pop_front_if(|(_, size)| paths.is_empty() || total + *size <= search.batch_bytes)
        {
            paths.push(path);
            total += size;
        }
        search.batch_bytes = self.max_batch_bytes;
        let (sizes, bytes) = self.ask::<Vec<usize>>("fetch", json!({ "paths": texts(&paths) }))?;
        let mut rest = &bytes[..];
        for (path, size) in paths.into_iter().zip(sizes) {
            // It was listed with content, so nothing means that it could not be read.
            let content = rest.split_off(..size).filter(|content| !content.is_empty());
            search.ready.insert(path, content.map(Vec::from).ok_or(ErrorKind::PermissionDenied));
        }
        Ok(())
    }
}
