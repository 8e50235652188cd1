//! The weather tools.

use crate::tool::Definition;

pub static TOOLS: &[Definition] = &[];
