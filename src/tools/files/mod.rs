//! Reading, writing, editing, listing, searching and deleting, over one workspace policy.

mod delete;
mod document;
pub mod edit;
mod encoding;
mod list;
pub mod patch;
mod placeholder;
mod preview;
mod read;
mod search;
mod version;
mod write;

use toolbox_core::Definition;

/// What other products call `path`.
const PATH_ALIASES: &[&str] = &["file_path", "filePath", "target_file", "absolute_path"];

pub static TOOLS: &[Definition] = &[
    Definition::of::<read::ReadFile>(),
    Definition::of::<write::WriteFile>(),
    Definition::of::<edit::EditFile>(),
    Definition::of::<patch::ApplyPatch>(),
    Definition::of::<list::ListFiles>(),
    Definition::of::<search::SearchText>(),
    Definition::of::<delete::DeleteFile>(),
];
