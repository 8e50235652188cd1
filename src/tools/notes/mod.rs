//! Tools that need nothing outside the process: notes, and user stories.

mod scratchpad;
mod story;

use crate::tool::Definition;

pub static TOOLS: &[Definition] =
    &[Definition::of::<scratchpad::Scratchpad>(), Definition::of::<story::UserStoryFormatter>()];
