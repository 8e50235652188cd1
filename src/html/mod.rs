//! Web pages as Markdown.
