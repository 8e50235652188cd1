//! Searching reference works.

mod pubmed;
mod wikipedia;

use crate::tool::Definition;

pub static TOOLS: &[Definition] =
    &[Definition::of::<wikipedia::WikipediaSearch>(), Definition::of::<pubmed::PubMedSearch>()];
