//! Web pages as Markdown.
//!
//! `parse` builds a `tree` of bounded depth. `label` says what each element looks like, `extract`
//! chooses the ones to keep, and `markdown` writes them. Every step takes time in proportion to the
//! page, and belongs on a blocking thread.

mod extract;
mod label;
mod markdown;
mod measure;
mod parse;
mod tree;

use url::Url;

pub use self::parse::document as parse;
use crate::tool::{Call, Result};

pub struct Page {
    pub title: Option<String>,
    pub markdown: String,
}

/// How much of a page to keep.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    MainContent,
    WholeBody,
}

/// Converts the page that was served from `url`.
pub fn to_markdown(html: &str, url: &Url, extent: Extent, call: &Call) -> Result<Page> {
    let tree = tree::Tree::of(&parse::document(html, call)?);
    let selection = match extent {
        Extent::MainContent => extract::main_content(&tree),
        Extent::WholeBody => extract::Selection::everything(&tree),
    };
    let base = tree.base.as_ref().and_then(|base| url.join(base).ok());
    let markdown = markdown::write(&tree, &selection, base.as_ref().unwrap_or(url), call)?;
    Ok(Page { title: tree.title, markdown })
}
