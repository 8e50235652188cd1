//! What a session has told one call about its files.
//!
//! It comes as records, each of them a random tag and `kind mode size time|path`. A name can hold a
//! line break, but not the tag. `js/sessions/describe.ts` writes them.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use crate::fs::{Kind, Metadata};
use crate::names::slashed;

type Entries = Vec<(OsString, Option<Kind>)>;

/// Its paths are absolute, with `/`.
#[derive(Default)]
pub struct Known {
    /// `None` where nothing is.
    described: HashMap<String, Option<Described>>,
    targets: HashMap<String, String>,
    listings: HashMap<String, Entries>,
    unreadable: HashSet<String>,
    rule_files: HashMap<String, Vec<u8>>,
    /// By the folder that was asked about.
    repositories: HashMap<String, Option<RemoteRepository>>,
    /// While this is set, a folder that is not listed is noted here and taken as empty.
    pub unlisted: Option<Vec<PathBuf>>,
}

#[derive(Clone, Copy)]
pub struct Described {
    pub metadata: Metadata,
    pub mode: u32,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteRepository {
    folder: String,
    pub top: PathBuf,
    pub exclude_files: Vec<PathBuf>,
    /// The files that git tracks although a rule matches them.
    pub tracked: Vec<String>,
    pub ignores_case: bool,
}

#[derive(Deserialize)]
pub struct RemoteRules {
    /// Each file's path, and its share of the answer's bytes.
    files: Vec<(String, usize)>,
    repositories: Vec<RemoteRepository>,
}

impl Known {
    /// Gives the paths that were described, and the names of the folders that a listing skipped.
    pub fn learn(&mut self, tag: &str, records: &[u8]) -> (Vec<(String, Kind)>, HashSet<String>) {
        let (mut found, mut skipped, mut link) = (Vec::new(), HashSet::new(), "");
        let records = String::from_utf8_lossy(records);
        for record in records.split(tag).skip(1) {
            let record = record.strip_suffix('\n').unwrap_or(record);
            let Some((facts, path)) = record.split_once('|') else { continue };
            match facts {
                "missing" => drop(self.described.insert(path.into(), None)),
                "link" => link = path,
                "target" => drop(self.targets.insert(link.into(), path.into())),
                "skipped" => drop(skipped.insert(path.to_owned())),
                "unreadable" => drop(self.unreadable.insert(path.into())),
                _ => {
                    let Some(described) = parse(facts) else { continue };
                    self.described.insert(path.into(), Some(described));
                    found.push((path.to_owned(), described.metadata.kind));
                }
            }
        }
        (found, skipped)
    }

    /// As [`Self::learn`], for the listing of `folders` down to `depth`.
    pub fn learn_trees(&mut self, folders: &[String], depth: Option<usize>, tag: &str, all: &[u8]) {
        let (mut found, skipped) = self.learn(tag, all);
        // Parents then come before their children.
        found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        found.dedup();
        let mut levels: HashMap<&str, usize> = folders.iter().map(|it| (&**it, 0)).collect();
        self.listings.extend(folders.iter().map(|folder| (folder.clone(), Vec::new())));
        for (path, kind) in &found {
            let (folder, name) = split(path);
            let Some(&level) = levels.get(folder).filter(|_| !name.is_empty()) else { continue };
            self.listings.entry(folder.into()).or_default().push((name.into(), Some(*kind)));
            if *kind == Kind::Folder && !skipped.contains(name) && Some(level + 1) != depth {
                levels.insert(path, level + 1);
                self.listings.insert(path.clone(), Vec::new());
            }
        }
    }

    pub fn learn_rules(&mut self, folders: &[PathBuf], rules: RemoteRules, mut bytes: &[u8]) {
        for (path, size) in rules.files {
            self.rule_files.insert(path, bytes.split_off(..size).unwrap_or_default().to_vec());
        }
        self.repositories.extend(folders.iter().map(|folder| (slashed(folder).into(), None)));
        let found = rules.repositories.into_iter();
        self.repositories.extend(found.map(|it| (it.folder.clone(), Some(it))));
    }

    pub fn forget(&mut self, path: &Path) {
        let path = slashed(path);
        self.described.remove(&*path);
        self.listings.remove(split(&path).0);
    }

    /// The outer `None` stands for a path that the session has not told of.
    pub fn describe(&self, path: &Path) -> Option<Option<Described>> {
        let path = slashed(path);
        let folder = split(&path).0;
        let is_listed = self.listings.contains_key(folder) && !self.unreadable.contains(folder);
        self.described.get(&*path).copied().or((is_listed && *path != *folder).then_some(None))
    }

    pub fn target(&self, link: &Path) -> Option<PathBuf> {
        self.targets.get(&*slashed(link)).map(PathBuf::from)
    }

    pub fn entries(&mut self, folder: &Path) -> Option<io::Result<Entries>> {
        let path = slashed(folder);
        if self.unreadable.contains(&*path) {
            return Some(Err(ErrorKind::PermissionDenied.into()));
        }
        let put_off = || {
            self.unlisted.as_mut()?.push(folder.to_owned());
            Some(Vec::new())
        };
        self.listings.get(&*path).cloned().or_else(put_off).map(Ok)
    }

    pub fn named(&self, name: &str) -> Vec<(PathBuf, Metadata)> {
        let fitting = self.described.iter().filter(|(path, _)| split(path).1 == name);
        fitting.filter_map(|(path, found)| Some((path.into(), found.as_ref()?.metadata))).collect()
    }

    pub fn rule_file(&self, path: &Path) -> Option<&[u8]> {
        self.rule_files.get(&*slashed(path)).map(Vec::as_slice)
    }

    pub fn has_asked_for_repository(&self, folder: &Path) -> bool {
        self.repositories.contains_key(&*slashed(folder))
    }

    pub fn repository(&self, folder: &Path) -> Option<RemoteRepository> {
        self.repositories.get(&*slashed(folder))?.clone()
    }
}

/// A path's folder and name.
fn split(path: &str) -> (&str, &str) {
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    (if folder.is_empty() { "/" } else { folder }, name)
}

fn parse(facts: &str) -> Option<Described> {
    let mut fields = facts.splitn(4, ' ');
    // As in `ls -l`.
    let kind = match fields.next()?.chars().next()? {
        '-' => Kind::File,
        'd' => Kind::Folder,
        'l' => Kind::Symlink,
        _ => Kind::Other,
    };
    let mode = u32::from_str_radix(fields.next()?, 8).ok()?;
    let size = fields.next()?.parse().ok()?;
    Some(Described {
        metadata: Metadata { kind, size, modified: parse_time(fields.next()?) },
        mode,
    })
}

/// `find` gives seconds since 1970, and `stat` a date.
fn parse_time(text: &str) -> Option<Timestamp> {
    match text.parse::<f64>() {
        Ok(seconds) => Timestamp::from_millisecond((seconds * 1e3).round() as i64).ok(),
        Err(_) => Timestamp::strptime("%Y-%m-%d %H:%M:%S%.f %z", text).ok(),
    }
}
