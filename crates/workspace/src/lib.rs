//! The one policy behind every tool that touches files.
//!
//! A [`Workspace`] is the user's options. A call opens it as a [`Root`], which resolves each path
//! that the model names to a [`Place`]: a real path that is inside the root and not protected.
//! Reads and walks go straight to the root's [`fs::FileSystem`], and changes through a
//! [`Transaction`].

pub mod fs;
pub mod index;
mod lock;
mod names;
mod place;
mod policy;
mod remove;
mod root;
pub mod seen;
mod transaction;
pub mod walk;

use std::path::{Path, PathBuf};

pub use names::slashed;
pub use place::{Place, iso_time};
pub use policy::Policy;
pub use root::Root;
use schemars::JsonSchema;
use serde::Deserialize;
use toolbox_core::{Call, Code, Result};
pub use transaction::{Transaction, Write, Written};

/// Where a tool works, and what it must leave alone.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceOptions {
    /// The folder that the tool works in. Default: `process.cwd()` at the time of the call.
    #[schemars(length(min = 1))]
    pub root: Option<String>,
    /// Another name for `root`.
    #[schemars(length(min = 1))]
    pub cwd: Option<String>,
    /// Gitignore-style patterns to take out of the protected set.
    #[serde(default)]
    pub allow: Vec<String>,
    /// Gitignore-style patterns to add to the protected set. They win over `allow`.
    #[serde(default)]
    pub deny: Vec<String>,
    /// `false` permits paths outside the root. Protected names stay protected. Default: true.
    pub confine: Option<bool>,
    /// Also protect `node_modules/`, `.theo/` and lock files. Default: true for the `create…Tool`
    /// factories, otherwise false.
    #[serde(default)]
    pub protect_dependencies: bool,
}

pub struct Workspace {
    root: PathBuf,
    confine: bool,
    policy: Policy,
    patterns: Patterns,
}

/// The options that make the policy.
struct Patterns {
    allow: Vec<String>,
    deny: Vec<String>,
    protect_dependencies: bool,
}

impl Workspace {
    pub fn new(options: WorkspaceOptions) -> Result<Self> {
        let root: PathBuf = match (options.root, options.cwd) {
            (Some(root), Some(cwd)) if root != cwd => {
                return Err(Code::InvalidConfig.error("Give `root` or `cwd`, not both."));
            }
            (root, cwd) => root.or(cwd).unwrap_or_else(|| ".".into()).into(),
        };
        let WorkspaceOptions { allow, deny, protect_dependencies, .. } = options;
        let patterns = Patterns { allow, deny, protect_dependencies };
        let policy =
            patterns.policy(&std::path::absolute(&root).unwrap_or_else(|_| root.clone()))?;
        Ok(Self { root, confine: options.confine.unwrap_or(true), policy, patterns })
    }

    /// Finds the root. Each call does this anew, because folders move and links change.
    pub fn open(&self, call: &Call) -> Result<Root<'_>> {
        Root::open(self, call)
    }
}

impl Patterns {
    fn policy(&self, root: &Path) -> Result<Policy> {
        let [allow, deny] = [&self.allow, &self.deny].map(|list| with_anchored(list, root));
        Policy::new(&allow, &deny, self.protect_dependencies)
    }
}

/// Adds the root-relative form of each pattern that is an absolute path inside the root, which
/// would otherwise match nothing.
fn with_anchored(patterns: &[String], root: &Path) -> Vec<String> {
    let anchored = |pattern: &String| {
        let path = Some(Path::new(pattern)).filter(|path| path.has_root())?;
        let below = path.strip_prefix(root).ok()?;
        Some(format!("/{}", names::slashed(below)))
    };
    patterns
        .iter()
        .flat_map(|pattern| [anchored(pattern), Some(pattern.clone())])
        .flatten()
        .collect()
}
