//! The native core of `toolbox-native`.
//!
//! Imports run one way, from top to bottom:
//!
//! - `node`: the only code that knows napi.
//! - [`tools`]: one file a tool, in families, and the registry that lists them.
//! - [`process`]: spawning, output capture, secrets and the sandbox.
//! - [`workspace`]: root confinement, protected paths, text decoding, atomic writes and walking.
//! - [`net`]: the HTTP client, the URL policy and retries.
//! - [`html`]: web pages as Markdown.
//! - [`sql`]: the check that a statement only reads.
//! - `guess`: the encoding of unlabelled text.
//! - [`tool`]: the `Tool` trait and what every call shares: schemas, input repair, errors, the
//!   output budget, cancellation and conversations.

mod guess;
pub mod html;
pub mod net;
#[cfg(not(test))]
mod node;
pub mod process;
pub mod sql;
pub mod tool;
pub mod tools;
pub mod workspace;
