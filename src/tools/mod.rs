//! The registry. Each family lists its tools, and no family imports another.

pub mod files;

use crate::tool::{Code, Definition, Result};

pub fn all() -> impl Iterator<Item = &'static Definition> {
    [files::TOOLS].into_iter().flatten()
}

pub fn find(name: &str) -> Result<&'static Definition> {
    let found = all().find(|definition| definition.name == name);
    found.ok_or_else(|| Code::Internal.error(format!("No tool is registered as {name}.")))
}
