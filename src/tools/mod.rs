//! The registry. Each family lists its tools, and no family imports another.

pub mod dev;
pub mod docker;
pub mod files;
pub mod knowledge;
pub mod linear;
pub mod notes;
pub mod search;
pub mod sql;
pub mod weather;
pub mod web;

use crate::tool::{Code, Definition, Result};

pub fn all() -> impl Iterator<Item = &'static Definition> {
    [
        files::TOOLS,
        dev::TOOLS,
        docker::TOOLS,
        search::TOOLS,
        weather::TOOLS,
        knowledge::TOOLS,
        linear::TOOLS,
        web::TOOLS,
        notes::TOOLS,
        sql::TOOLS,
    ]
    .into_iter()
    .flatten()
}

pub fn find(name: &str) -> Result<&'static Definition> {
    let found = all().find(|definition| definition.name == name);
    found.ok_or_else(|| Code::Internal.error(format!("No tool is registered as {name}.")))
}
