//! Collects the secret values that output may hold, from variables, `.env` files and git's settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex::Regex;
use toolbox_core::{Result, state};

use crate::login::logins;
use crate::names::is_env_file;
use crate::recognise::KEY_BYTES;
use crate::words::{has_word, is_filler, is_wordlike};
use crate::{Mask, files, git, recognise};

/// Shorter values, such as `true` or `3000`, would mask ordinary output.
pub const MIN_SECRET_BYTES: usize = 6;
/// So would these, which stand in for secrets in development, even where a credential stands.
const PLACEHOLDERS: &[&str] =
    &["changeme", "default", "development", "example", "password", "postgres", "secret", "testing"];
/// A longer value is masked in pieces of this size.
pub const MAX_SECRET_BYTES: usize = 4096;
/// Far more than the repositories of one root hold.
const MAX_REMEMBERED: usize = 1000;

/// Tolerant, and without expansion: `cat` shows a file's values as they are written.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?m)^[ \t#\x{feff}]*(?:export[ \t]+)?([A-Za-z0-9_.-]+)[ \t]*[=:][ \t]*";
    let value = r#"(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*?)(?:[ \t]#.*)?$)"#;
    Regex::new(&[name, value].concat()).expect("the pattern is valid")
});

/// A reference to another variable, or the line that opens or closes every key in PEM format.
static NO_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\$\{[A-Za-z0-9_]+\}|\$[A-Z_]+|-----(?:BEGIN|END) [A-Z ]+-----)$")
        .expect("the pattern is valid")
});

#[derive(Default)]
pub struct Secrets {
    found: BTreeSet<Secret>,
    /// The values, and parts of addresses, that are no secret. A word in them is an ordinary one.
    public: BTreeSet<String>,
    /// The server's `HOME`, where git keeps the user's own settings.
    home: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Secret {
    text: String,
    name: String,
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    /// A variable that the command has, and so may print on its own.
    Given,
    /// A variable of the server that the command lacks.
    Withheld,
    File,
}

/// The secrets that a root's commands were let to read, oldest first.
#[derive(Default)]
struct Remembered(Mutex<Vec<Secret>>);

impl Secrets {
    /// Remembers the value, if the variable looks secret.
    pub fn add(&mut self, name: &str, value: &str) {
        self.add_from(name, value, Source::Given);
    }

    pub fn add_variables<'a>(&mut self, all: impl Iterator<Item = (&'a String, &'a String)>) {
        all.for_each(|(name, value)| self.add(name, value));
    }

    /// As [`Self::add_variables`], for the server's own, whose secrets no command inherits. A plain
    /// word among them is masked only where it stands as a credential.
    pub fn add_withheld<'a>(&mut self, all: impl Iterator<Item = (&'a String, &'a String)>) {
        for (name, value) in all {
            self.add_from(name, value, Source::Withheld);
            if name == "HOME" || (name == "USERPROFILE" && self.home.is_none()) {
                self.home = Some(value.into());
            }
        }
    }

    /// Adds the secrets of a file that passes [`crate::is_secrets_file`], wherever it was read.
    pub fn add_file(&mut self, path: impl AsRef<Path>, bytes: &[u8]) {
        let name = path.as_ref().file_name().unwrap_or_default();
        let text = String::from_utf8_lossy(bytes);
        if git::is_settings_name(name) && !is_env_file(&name.to_string_lossy()) {
            git::secrets(&text).iter().for_each(|(name, it)| self.insert(name, it, Source::File));
        } else {
            self.add_assignments(&text);
        }
    }

    /// Reads the files with secrets from `root` down to `folder`, and the settings of a repository
    /// around them. Also takes what [`Self::remember_for`] has kept.
    pub fn read_way(&mut self, root: &Path, folder: &Path) -> Result<()> {
        self.found.extend(state::root(root).get::<Remembered>().0.lock().iter().cloned());
        self.read_files(files::above(root))?;
        let mut folders = folder.ancestors().take_while(|path| path.starts_with(root));
        folders.try_for_each(|folder| self.read_files(files::in_folder(folder)?))
    }

    /// Reads the files with secrets in `root` and below it, and the user's own git settings. It is
    /// for a command from which no sandbox hides these.
    pub fn read_tree(&mut self, root: &Path) -> Result<()> {
        let users = self.home.iter().flat_map(|home| git::USERS_FILES.map(|file| home.join(file)));
        self.read_files(users.collect())?;
        self.read_files(files::in_tree(root)?)
    }

    /// Has these secrets masked for the commands of `root`. The sandbox calls it for a file that it
    /// lets a command read, which spares a search of the tree.
    pub fn remember_for(&self, root: &Path) {
        let remembered = state::root(root).get::<Remembered>();
        let mut remembered = remembered.0.lock();
        remembered.retain(|secret| !self.found.contains(secret));
        let room = MAX_REMEMBERED.saturating_sub(self.found.len());
        let excess = remembered.len().saturating_sub(room);
        remembered.drain(..excess);
        remembered.extend(self.found.iter().cloned());
    }

    pub fn mask(&self) -> Result<Mask> {
        let (words, others): (Vec<_>, Vec<_>) =
            self.found.iter().partition(|secret| self.is_ordinary(secret));
        let pieces = others.iter().flat_map(|secret| {
            let text = secret.text.as_bytes();
            let last = &text[text.len().saturating_sub(MAX_SECRET_BYTES)..];
            text.chunks_exact(MAX_SECRET_BYTES).chain([last]).map(<[u8]>::to_vec)
        });
        let words = words.iter().map(|secret| (secret.text.clone(), secret.name.clone()));
        Mask::new(pieces.collect(), words.collect())
    }

    /// Whether the project's own text may hold this value for another reason. People pick the
    /// passwords of a development set-up from the project's words, as in `shop_dev`.
    fn is_ordinary(&self, Secret { text, .. }: &Secret) -> bool {
        let has_source =
            |source| self.found.iter().any(|it| it.source == source && it.text == *text);
        // The server may have loaded a file into the variables that it gives.
        let is_not_given = || !has_source(Source::Given) || has_source(Source::File);
        let is_identifier = || {
            text.len() < KEY_BYTES && !text.contains('-') && (is_not_given() || text.contains('_'))
        };
        let is_public = || self.public.iter().any(|value| has_word(value, text));
        is_filler(text)
            || (is_wordlike(text) && (is_identifier() || text.contains('/') || is_public()))
    }

    fn add_from(&mut self, name: &str, value: &str, source: Source) {
        let texts = recognise::secret_texts(name, value);
        if texts.is_empty() {
            self.public.insert(value.into());
        } else if let Some((_, password)) = logins(value).find(|(_, it)| !it.is_empty()) {
            self.public.insert(value.replacen(&format!(":{password}@"), "@", 1));
        }
        texts.iter().for_each(|text| self.insert(name, text, source));
    }

    fn insert(&mut self, name: &str, text: &str, source: Source) {
        // By line, so that a key is also found indented, in a diff, or with other line endings.
        for text in text.lines().flat_map(|line| line.split("\\n")) {
            let text = text.trim();
            if text.len() >= MIN_SECRET_BYTES
                && !PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(text))
                && !(text.starts_with(['$', '-']) && NO_SECRET.is_match(text))
            {
                self.found.insert(Secret { text: text.into(), name: name.into(), source });
            }
        }
    }

    fn read_files(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        paths.iter().try_for_each(|path| files::read(path).map(|bytes| self.add_file(path, &bytes)))
    }

    fn add_assignments(&mut self, text: &str) {
        for assignment in ASSIGNMENT.captures_iter(text) {
            let (_, [name, value]) = assignment.extract();
            self.add_from(name, value, Source::File);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn env_files_are_read_as_people_write_them() {
        let mut secrets = Secrets::default();
        secrets.add_assignments(
            "\u{feff}A_KEY=pa$$word1\r\nPORT=300000\nexport B_TOKEN = 'two words' # note\n\
             not an assignment\nC_SECRET=bare#value # note\n# OLD_KEY=retired\nD_KEY=tiny\n\
             DB_PASSWORD=postgres\nE_KEY=${A_KEY}\n\
             PEM_KEY=\"line-one\nline-two\\nline-three\"\nDB=postgres://u:hunter22@h/d\n",
        );
        let found: Vec<_> = secrets.found.iter().map(|secret| &*secret.text).collect();
        let expected = "bare#value,hunter22,line-one,line-three,line-two,pa$$word1,\
                        postgres://u:hunter22@h/d,retired,two words";
        assert_eq!(found.join(","), expected);
    }
}
