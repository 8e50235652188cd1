//! Commands, git and vitest, over one process runner.

mod command;
pub mod git;
mod vitest;

use crate::tool::Definition;

pub static TOOLS: &[Definition] = &[
    Definition::of::<command::RunCommand>(),
    Definition::of::<git::GitDiff>(),
    Definition::of::<vitest::RunVitest>(),
];
