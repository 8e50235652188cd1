//! The host's home folder, and the credentials in it.

use std::path::{Path, PathBuf};

use crate::tool::Environment;

const CREDENTIAL_STORES: &[&str] = &[
    ".aws",
    ".azure",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".docker/config.json",
    ".env",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    "Library/Keychains",
];

pub struct Home(Option<PathBuf>);

impl Home {
    pub fn of(host: &Environment) -> Self {
        Self(host.get("HOME").map(PathBuf::from).or_else(std::env::home_dir))
    }

    pub fn join(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        self.0.as_ref().map(|home| home.join(path))
    }

    pub fn expand(&self, path: &str) -> PathBuf {
        let below = Path::new(path).strip_prefix("~").ok();
        below.and_then(|below| self.join(below)).unwrap_or_else(|| path.into())
    }

    /// Where the stores that exist really are: dotfiles are often links into a repository.
    pub fn credential_stores(&self) -> Vec<PathBuf> {
        let stores = CREDENTIAL_STORES.iter().filter_map(|store| self.join(store));
        let present = stores.filter(|store| store.exists());
        present.filter_map(|store| store.canonicalize().ok()).collect()
    }
}
