//! A workspace whose files are behind the user's `fs` adapter. The disk is never consulted.
//!
//! There are no symlinks to follow, so a path is judged by its text, and the adapter is never asked
//! about one that the policy refuses. `js/toolkits/file-adapter.ts` answers the questions.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::root::{check_spelling, not_found, outside};
use super::{Workspace, names};
use crate::tool::{Call, Code, Result, ToolError};

/// The adapter, for one call on a blocking thread.
pub struct Adapter<'a> {
    pub call: &'a Call,
    workspace: &'a Workspace,
    root: Vec<String>,
}

/// A path that has passed the policy.
#[derive(Clone)]
pub struct AdapterPlace {
    /// Relative to the root, for results and messages.
    pub shown: String,
    names: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stat {
    pub is_directory: bool,
    pub size: u64,
    pub modified: Option<String>,
}

pub struct Content {
    pub bytes: Vec<u8>,
    pub modified: Option<String>,
}

/// A folder's names, each with the paths below it. Only a flat store, which lists whole trees, gives
/// any of those. An empty one marks a folder and no more.
pub type Children = BTreeMap<String, Vec<String>>;

impl<'a> Adapter<'a> {
    /// Runs `work` on a thread that may wait for the adapter.
    pub async fn with<T: Send + 'static>(
        workspace: &Workspace,
        call: &Call,
        work: impl FnOnce(&Adapter) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let workspace = workspace.clone();
        call.blocking(move |call| {
            let root = joined(&[], &workspace.root.to_string_lossy());
            work(&Adapter { call, workspace: &workspace, root })
        })
        .await
    }

    /// Where `path` leads. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<AdapterPlace> {
        check_spelling(path)?;
        // An adapter over a Windows disk would follow `..\..` out of the root.
        if path.contains('\\') {
            return Err(Code::InvalidInput.error(format!("Write {path} with forward slashes.")));
        }
        let mut place = self.admit(joined(&self.root, path), false, path)?;
        for index in self.root.len()..place.names.len() {
            let name = OsString::from(&place.names[index]);
            if names::can_have_lookalike(&name)
                && let Some(twin) = names::lookalike(self.names_in(&place.names[..index])?, &name)
            {
                place.names[index] = twin.to_string_lossy().into_owned();
                place = self.admit(place.names, false, path)?;
            }
        }
        Ok(place)
    }

    /// A name from the listing of `folder`, unless it is protected.
    pub fn child(&self, folder: &AdapterPlace, name: &str, is_dir: bool) -> Option<AdapterPlace> {
        self.admit([&folder.names[..], &[name.into()]].concat(), is_dir, name).ok()
    }

    /// Fails if the policy protects this place as a folder, as a rule such as `.ssh/` does.
    pub fn check_folder(&self, place: &AdapterPlace) -> Result<()> {
        self.admit(place.names.clone(), true, &place.shown).map(drop)
    }

    /// Stands for the file in locks and records, apart from the disk's and other adapters' files.
    pub fn identity(&self, place: &AdapterPlace) -> Result<PathBuf> {
        let id: u64 = self.ask("id", &[])?;
        Ok(format!("adapter-{id}/{}", place.names.join("/")).into())
    }

    /// Whether the toolkit has a `scope`. The adapter may then keep a store for each.
    pub fn is_scoped(&self) -> Result<bool> {
        self.ask("isScoped", &[])
    }

    /// `None` if no file is there.
    pub fn read(&self, place: &AdapterPlace) -> Result<Option<Content>> {
        #[derive(Deserialize)]
        struct Sent {
            data: String,
            binary: bool,
            modified: Option<String>,
        }
        let sent: Option<Sent> = self.ask("read", &[absolute(&place.names)])?;
        let Some(Sent { data, binary, modified }) = sent else { return Ok(None) };
        let bytes = if binary { BASE64_STANDARD.decode(data) } else { Ok(data.into_bytes()) };
        let bytes = bytes.map_err(|error| Code::Internal.error(error.to_string()))?;
        Ok(Some(Content { bytes, modified }))
    }

    pub fn write(&self, place: &AdapterPlace, bytes: &[u8]) -> Result<()> {
        let (callback, data) = match str::from_utf8(bytes) {
            Ok(text) => ("writeText", json!(text)),
            Err(_) => ("writeBytes", json!(BASE64_STANDARD.encode(bytes))),
        };
        self.ask(callback, &[absolute(&place.names), data])
    }

    /// Each place's facts, or `None` where they cannot be had.
    pub fn stat_all(&self, places: &[&AdapterPlace]) -> Result<Vec<Option<Stat>>> {
        self.ask("statAll", &[places.iter().map(|place| absolute(&place.names)).collect()])
    }

    /// `None` if nothing is there.
    pub fn stat(&self, place: &AdapterPlace) -> Result<Option<Stat>> {
        let stat: Option<Stat> = self.ask("stat", &[absolute(&place.names)])?;
        // A flat store lists nothing for a missing folder, just as others do for an empty one.
        let is_missing = stat.as_ref().is_some_and(|stat| stat.is_directory)
            && !self.is_listed(place)?
            && self.check_folder(place).and_then(|()| self.children(place))?.is_empty();
        Ok(stat.filter(|_| !is_missing))
    }

    pub fn children(&self, folder: &AdapterPlace) -> Result<Children> {
        self.ask("readdir", &[absolute(&folder.names)]).map(children_of)
    }

    /// Fails if a folder is at a place that is known to hold no file.
    pub fn require_no_folder(&self, place: &AdapterPlace) -> Result<()> {
        if self.is_listed(place)? {
            let message = format!("{} is a folder. List it, or name a file in it.", place.shown);
            return Err(Code::NotAFile.error(message));
        }
        Ok(())
    }

    /// Whether the folder of a new file exists. A flat store would let one go under another file.
    pub fn has_folder_for(&self, place: &AdapterPlace) -> Result<bool> {
        for depth in (self.root.len() + 1..place.names.len()).rev() {
            let folder = self.admit(place.names[..depth].to_vec(), true, &place.shown)?;
            match self.stat(&folder)? {
                Some(stat) if stat.is_directory => return Ok(depth + 1 == place.names.len()),
                Some(_) => {
                    return Err(ToolError::io(
                        &place.shown,
                        std::io::ErrorKind::NotADirectory.into(),
                    ));
                }
                None => {}
            }
        }
        Ok(place.names.len() <= self.root.len() + 1)
    }

    pub fn create_parents(&self, place: &AdapterPlace) -> Result<()> {
        self.ask("mkdir", &[absolute(&place.names[..place.names.len().saturating_sub(1)])])
    }

    /// The error for a place where nothing is, with the names near it.
    pub fn missing(&self, place: &AdapterPlace) -> ToolError {
        let near: Option<Vec<_>> = self.split(place).and_then(|(name, folder)| {
            let sibling =
                |name: &str| self.admit([folder, &[name.into()]].concat(), true, name).ok();
            let admit = |name: &std::ffi::OsStr| sibling(&name.to_string_lossy()).is_some();
            let similar = names::similar(self.names_in(folder).ok()?, name.as_ref(), admit);
            similar.iter().map(|name| Some(sibling(&name.to_string_lossy())?.shown)).collect()
        });
        not_found(&place.shown, &near.unwrap_or_default())
    }

    /// The last name and the folder, unless that is out of bounds.
    fn split<'p>(&self, place: &'p AdapterPlace) -> Option<(&'p String, &'p [String])> {
        place.names.split_last().filter(|_| place.names != self.root)
    }

    fn is_listed(&self, place: &AdapterPlace) -> Result<bool> {
        let Some((name, folder)) = self.split(place) else { return Ok(true) };
        Ok(self.names_in(folder)?.any(|other| other == **name))
    }

    fn names_in(&self, folder: &[String]) -> Result<impl Iterator<Item = OsString> + use<>> {
        let children = children_of(self.ask("readdir", &[absolute(folder)])?);
        Ok(children.into_keys().map(OsString::from))
    }

    fn admit(&self, names: Vec<String>, is_dir: bool, asked: &str) -> Result<AdapterPlace> {
        let shared = self.root.iter().zip(&names).take_while(|(root, own)| root == own).count();
        let levels_up = self.root.len() - shared;
        if levels_up > 0 && self.workspace.confine {
            return Err(outside(asked));
        }
        // Outside the root, patterns apply from the top.
        let judged = if levels_up > 0 { &names[..] } else { &names[shared..] };
        self.workspace.policy.check(&judged.join("/"), is_dir, asked)?;
        let shown = [&vec!["..".into(); levels_up][..], &names[shared..]].concat().join("/");
        Ok(AdapterPlace { shown: if shown.is_empty() { ".".into() } else { shown }, names })
    }

    fn ask<T: DeserializeOwned>(&self, callback: &str, arguments: &[Value]) -> Result<T> {
        Handle::current().block_on(self.call.ask(callback, arguments))
    }
}

/// Groups paths that are relative to one folder by their first name.
pub fn children_of(paths: Vec<String>) -> Children {
    let mut children = Children::new();
    for path in &paths {
        let mut parts = path.splitn(2, '/');
        if let Some(name) = parts.next().filter(|name| !matches!(*name, "" | "." | "..")) {
            children.entry(name.into()).or_default().extend(parts.next().map(str::to_owned));
        }
    }
    children
}

fn joined(folder: &[String], path: &str) -> Vec<String> {
    let mut names = if path.starts_with('/') { Vec::new() } else { folder.to_vec() };
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name.into()),
        }
    }
    names
}

fn absolute(names: &[String]) -> Value {
    json!(format!("/{}", names.join("/")))
}
