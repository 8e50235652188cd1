//! Works a patch out in memory, so that every file is checked before any is changed.

use std::sync::Arc;

use toolbox_core::{Call, Code, Result};
use toolbox_documents::charset::{Charset, not_text};
use toolbox_workspace::fs::{FileContent, Kind, WHOLE_FILE_BYTES};
use toolbox_workspace::{Place, Root, Transaction, Write};

use super::chunks;
use super::parse::{Action, Section};
use crate::tools::files::edit::{Codec, MAX_FILE_BYTES, read_whole};
use crate::tools::files::{document, placeholder, write};

/// A section with its paths resolved.
pub struct Step<'a> {
    pub section: &'a Section,
    pub place: Place,
    /// Where a moved file goes.
    pub target: Option<Place>,
}

/// One path, as the sections so far leave it.
#[derive(Clone)]
pub struct Planned {
    pub place: Place,
    /// What is there now. A symlink has no content.
    pub old: Option<Arc<FileContent>>,
    /// `None` for a file that goes.
    pub new: Option<Vec<u8>>,
    /// The file that `new` was made from, and its path.
    pub source: Option<(String, Arc<FileContent>)>,
    pub is_adapted: bool,
}

pub struct Plan<'a> {
    pub root: &'a Root<'a>,
    pub call: &'a Call,
    pub files: Vec<Planned>,
}

impl<'a> Step<'a> {
    pub fn resolve(root: &Root, section: &'a Section) -> Result<Self> {
        write::require_file_name(&section.path)?;
        let (place, target) = match &section.action {
            Action::Add => {
                let text: String = section.chunks.iter().map(|chunk| &*chunk.new).collect();
                (root.resolve_for(&section.path, &text)?, None)
            }
            Action::Update => (root.resolve(&section.path)?, None),
            Action::Delete => (root.resolve_link(&section.path)?, None),
            Action::MoveTo(target) => {
                write::require_file_name(target)?;
                (root.resolve_link(&section.path)?, Some(root.resolve(target)?))
            }
        };
        Ok(Self { section, target: target.filter(|target| target.real != place.real), place })
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        [&self.place].into_iter().chain(&self.target)
    }
}

impl Plan<'_> {
    pub fn add(&mut self, step: &Step, changes: &Transaction) -> Result<()> {
        let Step { section: Section { action, chunks, .. }, place, target } = step;
        let is_link = place.metadata.is_some_and(|found| found.kind == Kind::Symlink);
        match action {
            Action::Add => {
                let old = self.make_room(place, changes)?;
                let content = chunks::apply("", chunks, self.call)?.0;
                if let Some(old) = &old {
                    document::require_same_kind(old, content.as_bytes(), place)?;
                }
                let new = Some(write::encode(&content, None, old.as_deref(), place, self.call)?);
                self.put(Planned { new, ..Planned::gone(place, old) });
            }
            Action::Delete if is_link => self.put(Planned::gone(place, None)),
            _ if is_link => {
                return Err(Code::NotAFile.error("It is a symlink, which a patch cannot move."));
            }
            // Without lines to check, even a file that is too large to edit can go.
            Action::Delete if chunks.is_empty() && self.position(place).is_none() => {
                let old = place.read(WHOLE_FILE_BYTES)?.ok_or_else(|| self.root.missing(place))?;
                self.put(Planned::gone(place, Some(Arc::new(old))));
            }
            Action::Delete => {
                let file = self.edited(step)?;
                if !chunks.is_empty() && file.new.is_some_and(|rest| !rest.trim_ascii().is_empty())
                {
                    return Err(Code::NoMatch.error("It holds more lines than the patch removes."));
                }
                self.put(Planned::gone(place, file.old));
            }
            Action::Update | Action::MoveTo(_) => {
                let file = self.edited(step)?;
                let Some(target) = target else {
                    self.put(file);
                    return Ok(());
                };
                self.put(Planned::gone(place, file.old.clone()));
                let old = self.make_room(target, changes)?;
                self.put(Planned { place: target.clone(), old, ..file });
            }
        }
        Ok(())
    }

    /// Hands the changes over. The writes are in the order of `files`.
    pub fn commit(&self, changes: &mut Transaction) -> Result<()> {
        for file in &self.files {
            let (place, old) = (file.place.clone(), file.old.clone());
            let source = file.source.as_ref().map(|(_, source)| Arc::clone(source));
            match file.new.clone() {
                Some(bytes) => changes.write(Write { place, old, bytes, source }),
                None => changes.remove(&place, false, old)?,
            }
        }
        Ok(())
    }

    /// The file of a step with its chunks applied.
    fn edited(&self, Step { section, place, .. }: &Step) -> Result<Planned> {
        let mut file = match self.position(place).map(|at| &self.files[at]) {
            Some(file) => file.clone(),
            None => {
                let old = read_whole(self.root, place)?;
                let (new, source) =
                    (Some(old.bytes.clone()), Some((place.shown.clone(), Arc::clone(&old))));
                Planned { new, source, ..Planned::gone(place, Some(old)) }
            }
        };
        let bytes = file
            .new
            .as_ref()
            .ok_or_else(|| Code::NotFound.error("The patch has removed it already."))?;
        if !section.chunks.is_empty() {
            let charset = Charset::of_bytes(bytes).ok_or_else(|| not_text(&place.shown))?;
            let (old, codec) = Codec::decode(bytes, charset, &place.shown)?;
            let applied = chunks::apply(&old, &section.chunks, self.call);
            let (new, is_adapted) = applied.map_err(|error| codec.explain(error))?;
            if new == old && section.action == Action::Update {
                return Err(Code::InvalidInput.error(
                    "Its chunks change nothing. A patch keeps a file's line endings and its BOM.",
                ));
            }
            placeholder::check(&old, &new, &place.shown)?;
            if let Some((_, source)) = &file.source {
                document::require_same_kind(source, new.as_bytes(), place)?;
            }
            (file.new, file.is_adapted) =
                (Some(codec.encode(&new)?), file.is_adapted || is_adapted);
        }
        Ok(file)
    }

    /// What a new file at `place` would replace, if the conversation may replace it.
    fn make_room(&self, place: &Place, changes: &Transaction) -> Result<Option<Arc<FileContent>>> {
        if let Some(file) = self.position(place).map(|at| &self.files[at]) {
            let is_free = file.new.is_none() && (file.old.is_some() || place.metadata.is_none());
            let taken =
                || Code::InvalidInput.error(format!("The patch names {} twice.", place.shown));
            return is_free.then(|| file.old.clone()).ok_or_else(taken);
        }
        let old = place.read(MAX_FILE_BYTES as u64)?;
        match &old {
            Some(old) => changes.require_seen(place, old, false)?,
            None => changes.has_folder_for(place).map(drop)?,
        }
        Ok(old.map(Arc::new))
    }

    fn position(&self, place: &Place) -> Option<usize> {
        self.files.iter().position(|file| file.place.real == place.real)
    }

    fn put(&mut self, file: Planned) {
        let at = self.position(&file.place);
        // A file that the patch both adds and deletes is never made.
        let is_void = at.is_some() && file.new.is_none() && file.old.is_none();
        let range = at.map_or(self.files.len()..self.files.len(), |at| at..at + 1);
        self.files.splice(range, (!is_void).then_some(file));
    }
}

impl Planned {
    fn gone(place: &Place, old: Option<Arc<FileContent>>) -> Self {
        Self { place: place.clone(), old, new: None, source: None, is_adapted: false }
    }
}
