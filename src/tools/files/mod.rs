//! Reading, writing, editing, listing, searching and deleting, over one workspace policy.

mod adapter;
mod delete;
pub mod edit;
mod encoding;
mod list;
mod read;
mod search;
mod write;

use crate::tool::Definition;

pub static TOOLS: &[Definition] = &[
    Definition::of::<read::ReadFile>(),
    Definition::of::<write::WriteFile>(),
    Definition::of::<edit::EditFile>(),
    Definition::of::<list::ListFiles>(),
    Definition::of::<search::SearchText>(),
    Definition::of::<delete::DeleteFile>(),
    Definition::of::<adapter::FileRead>(),
    Definition::of::<adapter::FileWrite>(),
    Definition::of::<adapter::FileList>(),
];
