//! The linear tools.

use crate::tool::Definition;

pub static TOOLS: &[Definition] = &[];
