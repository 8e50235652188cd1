//! The ignore rules that apply in a folder, as git has them.

mod syntax;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use toolbox_core::{Code, Environment};
use toolbox_documents::charset::Charset;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128_with_seed};

use super::git::{Repository, folded, read_all, read_file};
use super::recent::Recent;
use super::tracked::Tracked;
use crate::fs::{Folder, Source};
use crate::names::{composed, slashed};

pub const FILE_NAME: &str = ".gitignore";
const MAX_FILE_BYTES: u64 = 4 << 20;
/// One matcher for many more patterns than this can be too large to build.
const GROUP_LINES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Shown,
    Ignored,
    /// A rule matches it, but git tracks it or something in it.
    Tracked,
}

/// Its paths are those that results show.
#[derive(Clone, Default)]
pub struct Rules {
    innermost: Option<Arc<RuleFile>>,
    tracked: Option<Arc<(Anchor, Arc<Tracked>)>>,
    /// In a folder that a rule matches, only what git tracks is shown.
    shows_only_tracked: bool,
    ignores_case: bool,
    /// Stands for all that came from the repository, and from above the root.
    pub git_fingerprint: u64,
    files_fingerprint: u64,
}

struct RuleFile {
    anchor: Anchor,
    patterns: Arc<Patterns>,
    outer: Option<Arc<RuleFile>>,
}

/// Makes a path relative to the folder that a file's patterns start from.
#[derive(Clone)]
struct Anchor {
    /// How many bytes to take off the front.
    skip: usize,
    /// What to put there, for a folder above the root.
    lead: String,
}

impl Anchor {
    fn with_path<T>(&self, path: &str, use_path: impl FnOnce(&str) -> T) -> T {
        match self.lead.as_str() {
            "" => use_path(&path[self.skip..]),
            lead => use_path(&[lead, &path[self.skip..]].concat()),
        }
    }
}

impl Rules {
    /// The rules that the folder `real` gets from its repository, before its own `.gitignore`.
    /// Those that would hide the folder itself are dropped.
    pub fn of_repository(real: &Path, prefix: &str, env: &Environment) -> io::Result<Option<Self>> {
        let read = |path: &Path| read_file(path, MAX_FILE_BYTES);
        Repository::around(real, env).map(|it| Self::within(it, real, prefix, read)).transpose()
    }

    /// As [`Self::of_repository`], for a repository whose ignore files `read` gives.
    pub(super) fn within(
        repository: Repository,
        real: &Path,
        prefix: &str,
        read: impl Fn(&Path) -> io::Result<Vec<u8>>,
    ) -> io::Result<Self> {
        let below = slashed(real.strip_prefix(&repository.top).unwrap_or(Path::new("")));
        let lead = if below.is_empty() { String::new() } else { format!("{below}/") };
        let excludes = repository.exclude_files.into_iter().map(|path| (0, path));
        let starts = [0].into_iter().chain(lead.match_indices('/').map(|(slash, _)| slash + 1));
        let above = starts.filter(|&start| start < lead.len());
        let above = above.map(|start| (start, repository.top.join(&lead[..start]).join(FILE_NAME)));

        // `from_top` has the same files, for paths that start at the repository's top.
        let ignores_case = repository.ignores_case;
        let empty = Self { ignores_case, ..Self::default() };
        let (mut rules, mut from_top) = (empty.clone(), empty.clone());
        let mut is_hidden = false;
        for (start, path) in excludes.chain(above) {
            is_hidden |= start > 0 && from_top.matches(&lead[..start - 1], true);
            let Some(patterns) = Patterns::from(read(&path), ignores_case)? else {
                continue;
            };
            from_top.add(Anchor { skip: start, lead: String::new() }, Arc::clone(&patterns));
            rules.add(Anchor { skip: prefix.len(), lead: lead[start..].to_owned() }, patterns);
        }
        is_hidden |= !below.is_empty() && from_top.matches(&below, true);
        if is_hidden || from_top.hides_all_in(&lead) {
            rules = empty;
        }
        let files = combine(
            rules.files_fingerprint,
            xxh3_64_with_seed(lead.as_bytes(), ignores_case.into()),
        );
        rules.git_fingerprint = combine(files, repository.tracked.fingerprint);
        rules.tracked = Some(Arc::new((Anchor { skip: prefix.len(), lead }, repository.tracked)));
        Ok(rules)
    }

    /// Adds the `.gitignore` of the folder at `prefix`.
    pub fn load(&mut self, folder: &dyn Folder, prefix: &str) -> io::Result<()> {
        let bytes = folder.open_file(FILE_NAME.as_ref()).and_then(|source| match source {
            Source::Bytes(bytes) => Ok(bytes),
            Source::File(file) => read_all(file, MAX_FILE_BYTES),
        });
        if let Some(patterns) = Patterns::from(bytes, self.ignores_case)? {
            self.add(Anchor { skip: prefix.len(), lead: String::new() }, patterns);
        }
        Ok(())
    }

    /// The rules that a subfolder with this verdict inherits.
    pub fn inherited(&self, verdict: Verdict) -> Self {
        Self { shows_only_tracked: verdict != Verdict::Shown, ..self.clone() }
    }

    /// Keeps only the knowledge of what git tracks.
    pub fn without_patterns(&self) -> Self {
        Self { tracked: self.tracked.clone(), ignores_case: self.ignores_case, ..Self::default() }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let key = |it: &Self| (it.shows_only_tracked, it.git_fingerprint, it.files_fingerprint);
        key(self) == key(other)
    }

    pub fn judge(&self, path: &str, is_dir: bool) -> Verdict {
        if !self.shows_only_tracked && !self.matches(path, is_dir) {
            return Verdict::Shown;
        }
        let is_tracked = self.tracked.as_deref().is_some_and(|(anchor, tracked)| {
            // On macOS, git composes the accents of the names that it stores.
            let holds = |path: &str| tracked.holds(path, is_dir);
            anchor.with_path(path, |path| holds(path) || !path.is_ascii() && holds(&composed(path)))
        });
        if is_tracked { Verdict::Tracked } else { Verdict::Ignored }
    }

    /// Whether the rules match anything at all in the folder at `prefix`, as `out/*` does.
    pub fn hides_all_in(&self, prefix: &str) -> bool {
        self.shows_only_tracked || self.matches(&format!("{prefix}\u{1}"), true)
    }

    fn matches(&self, path: &str, is_dir: bool) -> bool {
        let mut files = std::iter::successors(self.innermost.as_deref(), |it| it.outer.as_deref());
        let verdict = |file: &RuleFile| {
            file.anchor.with_path(path, |path| {
                file.patterns.ignores(&folded(&composed(path), self.ignores_case), is_dir)
            })
        };
        files.find_map(verdict).unwrap_or(false)
    }

    fn add(&mut self, anchor: Anchor, patterns: Arc<Patterns>) {
        let place = combine(anchor.skip as u64, anchor.lead.len() as u64);
        self.files_fingerprint = combine(self.files_fingerprint, combine(place, patterns.hash));
        let outer = self.innermost.take();
        self.innermost = Some(Arc::new(RuleFile { anchor, patterns, outer }));
    }
}

fn combine(first: u64, second: u64) -> u64 {
    xxh3_64([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

/// The lines of one file, compiled.
struct Patterns {
    groups: Vec<Gitignore>,
    hash: u64,
    source_bytes: usize,
}

impl Patterns {
    /// As in git, a file that cannot be read has no rules. One that is too large is refused, since
    /// some of its rules would be lost.
    fn from(bytes: io::Result<Vec<u8>>, ignores_case: bool) -> io::Result<Option<Arc<Self>>> {
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::FileTooLarge => return Err(too_large()),
            Err(_) => return Ok(None),
        };
        let key = xxh3_128_with_seed(&bytes, ignores_case.into());
        if let Some(patterns) = Self::recall(&key) {
            return Ok(Some(patterns));
        }
        let Some(charset) = Charset::of_bytes(&bytes) else { return Ok(None) };
        let text = charset.decode(&bytes).0;
        let text = composed(&text);
        let lines: Vec<_> = text.lines().collect();
        let groups = lines.chunks(GROUP_LINES).map(|lines| compile(lines, ignores_case));
        let groups = groups.collect::<io::Result<_>>()?;
        Ok(Some(Self { groups, hash: key as u64, source_bytes: bytes.len() }.keep(key)))
    }

    /// The last line that matches decides.
    fn ignores(&self, path: &str, is_dir: bool) -> Option<bool> {
        let mut verdicts = self.groups.iter().rev().map(|group| group.matched(path, is_dir));
        verdicts.find(|verdict| !verdict.is_none()).map(|verdict| verdict.is_ignore())
    }
}

impl Recent for Patterns {
    type Key = u128;

    /// A rough figure, since a matcher does not tell its size.
    fn bytes(&self) -> usize {
        (16 << 10) + 40 * self.source_bytes
    }
}

/// Patterns and paths are folded here, as a matcher that ignores case tries no quick lookup.
fn compile(lines: &[&str], ignores_case: bool) -> io::Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines.iter().filter_map(|line| syntax::translate(line)) {
        // Git passes over a line that it cannot read, too.
        let _ = builder.add_line(None, &folded(&line, ignores_case));
    }
    builder.build().map_err(|_| too_large())
}

fn too_large() -> io::Error {
    let message = "An ignore file is over 4 MiB, or its patterns are too long to apply. \
                   Set includeIgnored to do without it.";
    Code::TooLarge.error(message).into()
}
