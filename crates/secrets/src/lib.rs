//! What is secret, and the one mask that hides it.
//!
//! [`names`] lists the files that hold secrets, and [`is_secret`] judges a variable. [`Secrets`]
//! collects the values of both for a [`Mask`]. [`mask_passwords`] is for text whose secrets nobody
//! has told us, such as a database driver's error. [`blanked`] gives a program a file of settings
//! without its secrets.

mod blank;
mod collect;
mod files;
mod git;
mod login;
mod mask;
pub mod names;
mod recognise;
mod words;

pub use blank::{blanked, holds_secret};
pub use collect::{MAX_SECRET_BYTES, Secrets};
pub use files::{SKIPPED_FOLDERS, is_secrets_file};
pub use mask::{Mask, mask_passwords};
pub use recognise::is_secret;
