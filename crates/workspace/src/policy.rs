//! The protected set: paths that no tool reads, lists, searches, changes or diffs.

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toolbox_core::{Code, Result};
use toolbox_secrets::names::{is_harmless, original_of, protected_patterns};

use crate::names::composed;

const DEPENDENCIES: &[&str] = &[
    "node_modules",
    ".theo/",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
    "deno.lock",
    "Cargo.lock",
    "composer.lock",
    "Gemfile.lock",
    "Pipfile.lock",
    "poetry.lock",
    "uv.lock",
];

type BuiltIn = LazyLock<Gitignore>;
static BASE: BuiltIn = LazyLock::new(|| built_in(&[]));
static STRICT: BuiltIn = LazyLock::new(|| built_in(DEPENDENCIES));

fn built_in(more: &[&str]) -> Gitignore {
    let patterns = protected_patterns().chain(more.iter().map(|&pattern| pattern.to_owned()));
    compile(&patterns.collect::<Vec<_>>()).expect("the patterns are valid")
}

/// Judges paths that are relative to the root and use `/`. Case and Unicode form do not count,
/// because on many disks they name the same file.
#[derive(Clone)]
pub struct Policy {
    built_in: &'static BuiltIn,
    allow: Arc<Gitignore>,
    deny: Arc<Gitignore>,
    /// Where the paths start on the disk. Without it, names alone decide.
    base: Option<Arc<Path>>,
    /// Whether a `.pem` file that does not exist yet is about to get only certificates.
    pub(crate) expects_certificates: bool,
}

impl Policy {
    /// What is below these comes from a registry, test keys included, and can be installed again.
    pub const PACKAGE_FOLDERS: &[&str] = &["node_modules", "site-packages"];

    pub fn new(allow: &[String], deny: &[String], protect_dependencies: bool) -> Result<Self> {
        let option = |name: &str, patterns: &[String]| {
            compile(patterns).map(Arc::new).map_err(|error| {
                Code::InvalidConfig.error(format!("Invalid pattern in `{name}`: {error}."))
            })
        };
        Ok(Self {
            built_in: if protect_dependencies { &STRICT } else { &BASE },
            allow: option("allow", allow)?,
            deny: option("deny", deny)?,
            base: None,
            expects_certificates: false,
        })
    }

    /// The policy for the files below `base` as they are now, some of which prove harmless.
    pub fn on_disk(&self, base: &Path) -> Self {
        Self { base: Some(base.into()), ..self.clone() }
    }

    /// The policy for a file's other versions, of which its present content says nothing.
    pub fn by_name(&self) -> Self {
        Self { base: None, ..self.clone() }
    }

    /// Whether the path, or a folder above it, is protected.
    ///
    /// `deny` always wins. Otherwise the deepest rule does: `allow: ['.git/HEAD']` opens that one
    /// file, and `allow: ['node_modules/']` leaves a `.env` inside it protected.
    pub fn protects(&self, path: &str, is_dir: bool) -> bool {
        self.denies(path, is_dir)
            || levels(path, is_dir).find_map(|(at, is_dir)| self.verdict(at, is_dir)) == Some(true)
    }

    /// As [`Self::protects`], for a path whose folder is known not to be protected.
    pub fn protects_entry(&self, path: &str, is_dir: bool) -> bool {
        (!self.deny.is_empty() && self.deny.matched(&*fold(path), is_dir).is_ignore())
            || self.verdict(path, is_dir) == Some(true)
    }

    /// Whether a path keeps the folder around it from being deleted.
    pub(crate) fn keeps(&self, path: &str, is_dir: bool) -> bool {
        match path.rsplit('/').skip(1).any(|folder| Self::PACKAGE_FOLDERS.contains(&folder)) {
            true => self.denies(path, is_dir),
            false => self.protects(path, is_dir),
        }
    }

    /// Fails with `protected_path` where [`Self::protects`] holds.
    pub fn check(&self, path: &str, is_dir: bool, asked: &str) -> Result<()> {
        if self.protects(path, is_dir) {
            return Err(Code::ProtectedPath.error(format!(
                "{asked} is protected, so no tool can read or change it. Work without it, or ask the user."
            )));
        }
        Ok(())
    }

    /// Whether the option `deny` names the path, or a folder above it.
    pub fn denies(&self, path: &str, is_dir: bool) -> bool {
        levels(&fold(path), is_dir).any(|(at, is_dir)| self.deny.matched(at, is_dir).is_ignore())
    }

    fn verdict(&self, path: &str, is_dir: bool) -> Option<bool> {
        let folded = fold(path);
        if self.allow.matched(&*folded, is_dir).is_ignore() {
            return Some(false);
        }
        let is_expected = self.expects_certificates && !is_dir && folded.ends_with(".pem");
        let is_harmless = |base: &Arc<Path>| {
            let real = base.join(path);
            is_harmless(&real, is_dir) || (is_expected && real.symlink_metadata().is_err())
        };
        let lists = |path: &str| self.built_in.matched(path, is_dir).is_ignore();
        let is_listed = match original_of(&folded).filter(|name| !name.is_empty()) {
            Some(original) => lists(original),
            None => lists(&folded),
        };
        (is_listed && !self.base.as_ref().is_some_and(is_harmless)).then_some(true)
    }
}

/// A path and each folder above it, deepest first, with whether it is a folder.
fn levels(path: &str, is_dir: bool) -> impl Iterator<Item = (&str, bool)> {
    let folders = path.rmatch_indices('/').map(|(end, _)| (&path[..end], true));
    std::iter::once((path, is_dir)).chain(folders)
}

/// Folding both sides keeps most patterns literal, which is far quicker than case-blind globs.
fn fold(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        text.into()
    } else {
        // Through upper case, so that `ſ` meets `s` as it does on a case-blind disk.
        composed(text).to_uppercase().to_lowercase().into()
    }
}

fn compile(patterns: &[impl AsRef<str>]) -> std::result::Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        let pattern = fold(pattern.as_ref());
        // Git gives `./secrets` no meaning, and a rule that silently does nothing would leak.
        let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
        let pattern = anchored.unwrap_or(&pattern);
        builder.add_line(None, pattern)?;
        // Likewise `app/[id]/`, which is meant as a name.
        if pattern.contains('[') && !pattern.contains('\\') {
            builder.add_line(None, &pattern.replace('[', "\\[").replace(']', "\\]"))?;
        }
    }
    builder.build()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(allow: &[&str], deny: &[&str]) -> Policy {
        let owned = |list: &[&str]| list.iter().map(|&item| item.into()).collect::<Vec<_>>();
        Policy::new(&owned(allow), &owned(deny), true).unwrap()
    }

    #[test]
    fn secrets_are_protected_at_any_depth_and_in_any_case() {
        let policy = policy(&[], &[]);
        for path in [".env", "a/.ENV.local", ".git/config", "x/.aws/credentials", ".\u{17f}sh/k"] {
            assert!(policy.protects(path, false), "{path}");
        }
        for path in [".env.example", "app.environment.ts", ".github/ci.yml", "id_rsa.pub", ""] {
            assert!(!policy.protects(path, false), "{path}");
        }
        assert!(policy.protects(".git/.env.example", false));
    }

    #[test]
    fn deny_wins_and_then_the_deepest_rule() {
        let policy = policy(&[".git/HEAD", "node_modules", ".env.test"], &["./vault"]);
        assert!(!policy.protects(".git/HEAD", false));
        assert!(policy.protects(".git/config", false));
        assert!(!policy.protects("node_modules/a/index.js", false));
        assert!(policy.protects("node_modules/a/.env", false));
        assert!(!policy.protects(".env.test", false));
        assert!(policy.protects("vault/.env.test", false));
    }
}
