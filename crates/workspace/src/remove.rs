//! Removes a file, a symlink or a whole folder.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::io;
use std::path::Path;

use toolbox_core::{Call, Code, Result};

use crate::fs::{Folder, Kind};
use crate::names::slashed;
use crate::walk::MAX_DEPTH;
use crate::{Place, Root};

/// A removal that the policy permits.
pub struct Removal {
    pub place: Place,
}

impl Removal {
    /// A refusal must leave a folder whole, so this looks at everything before anything is removed.
    pub fn plan(root: &Root, place: &Place, recursive: bool, call: &Call) -> Result<Self> {
        if root.real().starts_with(&place.real) {
            let message = "The workspace root cannot be deleted. Name a file or folder inside it.";
            return Err(Code::ProtectedPath.error(message));
        }
        if place.is_dir() {
            check_folder(root, place, recursive, call).map_err(|error| place.failed(error))?;
        }
        Ok(Self { place: place.clone() })
    }

    pub fn commit(&self, call: &Call) -> Result<()> {
        let place = &self.place;
        let (parent, name) = place.open_parent().map_err(|error| place.failed(error))?;
        if !place.is_dir() {
            return parent.remove(name, Kind::File).map_err(|error| place.failed(error));
        }
        let remove = |folder: &dyn Folder, name: &OsStr, _: &Path, kind| folder.remove(name, kind);
        // The handle is closed before the folder goes, as Windows will not remove an open one.
        let one_by_one = || {
            descend(&*parent.open_folder(name)?, &place.real, MAX_DEPTH, call, &remove)?;
            parent.remove(name, Kind::Folder)
        };
        (place.fs.remove_tree(&place.real).unwrap_or_else(one_by_one)).map_err(|error| {
            let error = place.failed(error);
            error.code.error(format!("{error} A part of {} may have been deleted.", place.shown))
        })
    }
}

impl Place {
    /// All that is below this folder and is no folder itself, as results show it, and sorted.
    pub fn files_below(&self, call: &Call) -> Result<Vec<String>> {
        let files = RefCell::new(Vec::new());
        let note = |_: &dyn Folder, _: &OsStr, real: &Path, kind| {
            let below = real.strip_prefix(&self.real).ok().filter(|_| kind != Kind::Folder);
            files.borrow_mut().extend(below.map(|it| format!("{}/{}", self.shown, slashed(it))));
            Ok(())
        };
        (self.fs.open_folder(&self.real))
            .and_then(|folder| descend(&*folder, &self.real, MAX_DEPTH, call, &note))
            .map_err(|error| self.failed(error))?;
        let mut files = files.into_inner();
        files.sort();
        Ok(files)
    }
}

fn check_folder(root: &Root, place: &Place, recursive: bool, call: &Call) -> io::Result<()> {
    let (parent, name) = place.open_parent()?;
    let folder = parent.open_folder(name)?;
    place.fs.prefetch_tree(&place.real, (!recursive).then_some(1))?;
    if !recursive && !folder.entries()?.is_empty() {
        let message = format!("{} is not empty. Set recursive to delete all in it.", place.shown);
        return Err(Code::NotEmpty.error(message).into());
    }
    descend(&*folder, &place.real, MAX_DEPTH, call, &|_, _, real, kind| {
        if !root.keeps(real, kind == Kind::Folder) {
            return Ok(());
        }
        let inside = real.strip_prefix(&place.real).unwrap_or(real).display();
        let message = format!(
            "{} holds {inside}, which is protected. Nothing was deleted. Delete the other files one by one.",
            place.shown
        );
        Err(Code::ProtectedPath.error(message).into())
    })
}

/// Takes an entry's folder, its name, its real path and its kind.
type Visitor<'a> = dyn Fn(&dyn Folder, &OsStr, &Path, Kind) -> io::Result<()> + 'a;

/// Visits all that is under `folder`, children before their parents.
fn descend(
    folder: &dyn Folder,
    real: &Path,
    levels: usize,
    call: &Call,
    visit: &Visitor,
) -> io::Result<()> {
    if levels == 0 {
        let message = format!("The folder is nested over {MAX_DEPTH} deep. Nothing was deleted.");
        return Err(Code::TooLarge.error(message).into());
    }
    for (name, kind) in folder.entries()? {
        call.check()?;
        let real = real.join(&name);
        let kind = kind.map_or_else(|| folder.metadata(&name).map(|found| found.kind), Ok)?;
        if kind == Kind::Folder {
            descend(&*folder.open_folder(&name)?, &real, levels - 1, call, visit)?;
        }
        visit(folder, &name, &real, kind)?;
    }
    Ok(())
}
