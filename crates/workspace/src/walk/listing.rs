//! The names in one folder, in the order of a walk.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::recent::Recent;
use super::stamp::Stamp;
use crate::fs::{Folder, Kind};

/// A smaller folder is quick enough to read again for each page.
const MIN_KEPT_ITEMS: usize = 2000;

/// A folder is two items, `a` and `a/`, because `a.txt` sorts between it and its content.
#[derive(Default)]
pub struct Listing {
    names: String,
    items: Vec<Item>,
    /// The names that are not UTF-8, by position.
    raw_names: BTreeMap<usize, OsString>,
}

struct Item {
    start: u32,
    end: u32,
    /// Unknown where the folder's listing does not tell.
    kind: Option<Kind>,
}

impl Listing {
    pub fn read(folder: &dyn Folder) -> io::Result<Self> {
        let mut found = Vec::new();
        for (name, kind) in folder.entries()? {
            let (name, raw) = match name.into_string() {
                Ok(name) => (name, None),
                Err(raw) => (raw.to_string_lossy().into_owned(), Some(raw)),
            };
            if kind.is_none_or(|kind| kind == Kind::Folder) {
                found.push((format!("{name}/"), raw.clone(), kind));
            }
            found.push((name, raw, kind));
        }
        found.sort_unstable_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
        let bytes = found.iter().map(|(name, ..)| name.len()).sum();
        u32::try_from(bytes).map_err(|_| io::ErrorKind::FileTooLarge)?;
        let (names, items) = (String::with_capacity(bytes), Vec::with_capacity(found.len()));
        let mut listing = Self { names, items, ..Self::default() };
        for (at, (name, raw, kind)) in found.into_iter().enumerate() {
            let start = listing.names.len() as u32;
            listing.names.push_str(&name);
            listing.items.push(Item { start, end: listing.names.len() as u32, kind });
            listing.raw_names.extend(raw.map(|raw| (at, raw)));
        }
        Ok(listing)
    }

    /// As [`Self::read`], for a folder on the disk where a page resumes. A large one is read once
    /// for all its pages, unless it changes.
    pub fn resume(folder: &dyn Folder, real: &Path) -> io::Result<Arc<Self>> {
        let key = Stamp::settled_at(real).map(|stamp| (real.to_owned(), stamp));
        if let Some(listing) = key.as_ref().and_then(Self::recall) {
            return Ok(listing);
        }
        let listing = Self::read(folder)?;
        Ok(match key.filter(|_| listing.len() >= MIN_KEPT_ITEMS) {
            Some(key) => listing.keep(key),
            None => Arc::new(listing),
        })
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Ends in a slash where the item stands for a folder's content.
    #[inline]
    pub fn name(&self, at: usize) -> &str {
        self.name_of(&self.items[at])
    }

    /// The name to give to the file system.
    pub fn stored_name(&self, at: usize) -> &OsStr {
        self.raw_names.get(&at).map_or(self.name(at).trim_end_matches('/').as_ref(), AsRef::as_ref)
    }

    /// All of them, joined.
    pub fn names(&self) -> &str {
        &self.names
    }

    pub fn kind(&self, at: usize) -> Option<Kind> {
        self.items[at].kind
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.items.binary_search_by(|item| self.name_of(item).cmp(name)).ok()
    }

    /// The first item that is or holds a path from `from` on, which is relative to this folder.
    pub fn position(&self, from: &str) -> usize {
        let first_name = from.split_inclusive('/').next().unwrap_or_default();
        self.items.partition_point(|item| self.name_of(item) < first_name)
    }

    fn name_of(&self, item: &Item) -> &str {
        &self.names[item.start as usize..item.end as usize]
    }
}

impl Recent for Listing {
    type Key = (PathBuf, Stamp);

    fn bytes(&self) -> usize {
        self.names.len() + size_of_val(&*self.items)
    }
}
