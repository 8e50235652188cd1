//! `deleteFile`: removes a file, a symlink or a folder.

use std::io;
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tool::{Call, Code, Effect, Execution, Result, Tool};
use crate::workspace::lock::PathLock;
use crate::workspace::walk::MAX_DEPTH;
use crate::workspace::{Place, Root, Workspace, WorkspaceOptions};

pub struct DeleteFile(Workspace);

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// The file or folder to delete, relative to the workspace root.
    #[schemars(length(min = 1))]
    path: String,
    /// Set to true to delete a folder with everything in it. Default: false.
    #[serde(default)]
    recursive: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Always true: a failure throws.
    success: bool,
    /// What was deleted, relative to the root.
    path: String,
}

impl Tool for DeleteFile {
    const NAME: &str = "delete_file";
    const EFFECT: Effect = Effect::Destroys;
    const ERRORS: &[Code] = &[
        Code::NotEmpty,
        Code::NotFound,
        Code::OutsideRoot,
        Code::ProtectedPath,
        Code::PermissionDenied,
        Code::TooLarge,
    ];
    const EXECUTION: Execution = Execution::Blocking;
    type Options = WorkspaceOptions;
    type Input = Input;
    type Output = Output;

    fn new(options: WorkspaceOptions) -> Result<Self> {
        Workspace::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Delete a file or a folder for good. A folder with content needs recursive: true. Deleting \
         a symlink leaves its target alone."
            .into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let root = self.0.open()?;
        let place = root.find_link(&input.path)?;
        if root.real().starts_with(&place.real) {
            let message = "The workspace root cannot be deleted. Name a file or folder inside it.";
            return Err(Code::ProtectedPath.error(message));
        }
        let _lock = PathLock::acquire(&place.real, call)?;
        delete(&root, &place, input.recursive, call).map_err(|error| place.failed(error))?;
        Ok(Output { success: true, path: place.shown.clone() })
    }
}

fn delete(root: &Root, place: &Place, recursive: bool, call: &Call) -> io::Result<()> {
    let (parent, name) = place.open_parent()?;
    if !place.is_dir() {
        return parent.remove_file_or_symlink(name);
    }
    let folder = parent.open_dir_nofollow(name)?;
    if !recursive && folder.entries()?.next().is_some() {
        let message = format!("{} is not empty. Set recursive to delete all in it.", place.shown);
        return Err(Code::NotEmpty.error(message).into());
    }
    // A refusal must leave the folder whole, so look at everything before removing anything.
    descend(&folder, &place.real, MAX_DEPTH, call, &|_, _, real, is_dir| {
        if !root.protects(real, is_dir) {
            return Ok(());
        }
        let inside = real.strip_prefix(&place.real).unwrap_or(real).display();
        let message = format!(
            "{} holds {inside}, which is protected. Nothing was deleted. Delete the other files one by one.",
            place.shown
        );
        Err(Code::ProtectedPath.error(message).into())
    })?;
    descend(&folder, &place.real, MAX_DEPTH, call, &|folder, name, _, is_dir| match is_dir {
        true => folder.remove_dir(name),
        false => folder.remove_file_or_symlink(name),
    })
    .map_err(|error| {
        let error = place.failed(error);
        error.code.error(format!("{error} A part of {} may have been deleted.", place.shown))
    })?;
    // Windows will not remove a folder that is open.
    drop(folder);
    parent.remove_dir(name)
}

/// Takes an entry's folder, its name, its real path and whether it is a folder itself.
type Visitor<'a> = dyn Fn(&Dir, &Path, &Path, bool) -> io::Result<()> + 'a;

/// Visits all that is under `folder`, children before their parents.
fn descend(
    folder: &Dir,
    real: &Path,
    levels: usize,
    call: &Call,
    visit: &Visitor,
) -> io::Result<()> {
    if levels == 0 {
        let message = format!("The folder is nested over {MAX_DEPTH} deep. Nothing was deleted.");
        return Err(Code::TooLarge.error(message).into());
    }
    let names = folder.entries()?.map(|entry| entry.map(|entry| entry.file_name()));
    for name in names.collect::<io::Result<Vec<_>>>()? {
        call.check()?;
        let real = real.join(&name);
        let is_dir = folder.symlink_metadata(&name)?.is_dir();
        if is_dir {
            descend(&folder.open_dir_nofollow(&name)?, &real, levels - 1, call, visit)?;
        }
        visit(folder, Path::new(&name), &real, is_dir)?;
    }
    Ok(())
}
