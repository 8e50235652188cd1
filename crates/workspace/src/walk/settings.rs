//! The settings of git that a walk needs, read from the files that git reads.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSetBuilder};
use toolbox_core::Environment;

use super::git::read_text;
use crate::names::slashed;

/// Files can include each other in a circle.
const MAX_INCLUDES: usize = 100;

#[derive(Default)]
pub struct Settings {
    pub excludes_file: Option<PathBuf>,
    pub ignores_case: bool,
    pub is_sha256: bool,
    has_worktree_file: bool,
    remote_urls: Vec<String>,
}

impl Settings {
    /// `own` is the worktree's git folder, and `common` the one that all worktrees share.
    pub fn of(own: &Path, common: &Path, env: &Environment) -> Self {
        let home = env.get("HOME").or(env.get("USERPROFILE")).map(Path::new);
        let xdg = env.get("XDG_CONFIG_HOME").map(PathBuf::from);
        let xdg = xdg.or_else(|| Some(home?.join(".config")));
        let system = env.get("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig");
        let system = env.get("GIT_CONFIG_NOSYSTEM").is_none().then(|| system.into());
        let global = match env.get("GIT_CONFIG_GLOBAL") {
            Some(path) => [Some(path.into()), None],
            None => [
                xdg.as_ref().map(|xdg| xdg.join("git/config")),
                home.map(|home| home.join(".gitconfig")),
            ],
        };
        let files = system.into_iter().chain(global.into_iter().flatten());
        let files: Vec<PathBuf> = files.chain([common.join("config")]).collect();

        let read = |remote_urls| {
            let found = Self::default();
            let mut reader =
                Reader { home, own, remote_urls, asks_for_remotes: false, includes: 0, found };
            files.iter().for_each(|path| reader.read(path));
            if reader.found.has_worktree_file {
                reader.read(&own.join("config.worktree"));
            }
            reader
        };
        let mut reader = read(Vec::new());
        // A condition can ask about the remotes that a later file names.
        if reader.asks_for_remotes {
            reader = read(reader.found.remote_urls);
        }
        let named = reader.found.excludes_file.take();
        Self { excludes_file: named.or_else(|| Some(xdg?.join("git/ignore"))), ..reader.found }
    }
}

/// A later line overrules an earlier one.
struct Reader<'a> {
    home: Option<&'a Path>,
    own: &'a Path,
    /// Those that an earlier pass found.
    remote_urls: Vec<String>,
    asks_for_remotes: bool,
    includes: usize,
    found: Settings,
}

impl Reader<'_> {
    fn read(&mut self, path: &Path) {
        let (mut section, mut subsection) = (String::new(), String::new());
        let text = read_text(path).unwrap_or_default();
        for mut line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            if let Some(heading) = heading(line) {
                (section, subsection, line) = heading;
            }
            let line = unquoted(line);
            // A name without a value is true.
            let (key, value) = line.split_once('=').unwrap_or((&line, "true"));
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            match (section.as_str(), subsection.as_str(), key.as_str()) {
                ("core", "", "excludesfile") => self.found.excludes_file = Some(self.path(value)),
                ("core", "", "ignorecase") => self.found.ignores_case = is_true(value),
                ("extensions", "", "objectformat") => self.found.is_sha256 = value == "sha256",
                ("extensions", "", "worktreeconfig") => {
                    self.found.has_worktree_file = is_true(value);
                }
                ("remote", _, "url") => self.found.remote_urls.push(value.into()),
                ("include", "", "path") => self.include(path, value),
                ("includeif", condition, "path") if self.holds(condition, path) => {
                    self.include(path, value);
                }
                _ => {}
            }
        }
    }

    fn include(&mut self, file: &Path, value: &str) {
        self.includes += 1;
        if self.includes <= MAX_INCLUDES {
            self.read(&file.with_file_name("").join(self.path(value)));
        }
    }

    /// Whether the condition of an `includeIf` in `file` is met.
    fn holds(&mut self, condition: &str, file: &Path) -> bool {
        if let Some(pattern) = condition.strip_prefix("hasconfig:remote.*.url:") {
            self.asks_for_remotes = true;
            return matches(pattern, false, &self.remote_urls);
        }
        let Some((kind, pattern)) = condition.split_once(':') else { return false };
        let pattern = if pattern.ends_with('/') { format!("{pattern}**") } else { pattern.into() };
        match kind {
            "gitdir" | "gitdir/i" => {
                let folders = [slashed(self.own).to_string(), real(self.own)];
                matches(&self.folder_pattern(&pattern, file), kind == "gitdir/i", &folders)
            }
            "onbranch" => {
                let head = read_text(&self.own.join("HEAD")).unwrap_or_default();
                let branch = head.trim_end().strip_prefix("ref: refs/heads/");
                branch.is_some_and(|branch| matches(&pattern, false, &[branch.into()]))
            }
            _ => false,
        }
    }

    fn folder_pattern(&self, pattern: &str, file: &Path) -> String {
        let from_home = self.home.zip(pattern.strip_prefix("~/"));
        match from_home.or(file.parent().zip(pattern.strip_prefix("./"))) {
            Some((top, below)) => {
                format!("{}/{below}", globset::escape(real(top).trim_end_matches('/')))
            }
            None if Path::new(pattern).has_root() => pattern.into(),
            None => format!("**/{pattern}"),
        }
    }

    fn path(&self, value: &str) -> PathBuf {
        match self.home.zip(value.strip_prefix("~/")) {
            Some((home, below)) => home.join(below),
            None => value.into(),
        }
    }
}

/// The section and subsection that a line opens, and the rest of the line.
fn heading(line: &str) -> Option<(String, String, &str)> {
    let line = line.strip_prefix('[')?;
    let (section, rest) = line.split_at(line.find([']', '"'])?);
    let (subsection, rest) = rest.split_once(if rest.starts_with('"') { "\"]" } else { "]" })?;
    Some((section.trim().to_ascii_lowercase(), unquoted(subsection), rest))
}

/// A line without its quotes, escapes and comment.
fn unquoted(line: &str) -> String {
    let (mut text, mut is_quoted, mut characters) = (String::new(), false, line.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' => text.extend(characters.next()),
            '#' | ';' if !is_quoted => break,
            other => text.push(other),
        }
    }
    text
}

fn is_true(value: &str) -> bool {
    !["", "0", "false", "no", "off"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

fn matches(pattern: &str, ignores_case: bool, texts: &[String]) -> bool {
    let glob =
        GlobBuilder::new(pattern).literal_separator(true).case_insensitive(ignores_case).build();
    let set = glob.and_then(|glob| GlobSetBuilder::new().add(glob).build());
    set.is_ok_and(|set| texts.iter().any(|text| set.is_match(text)))
}

fn real(path: &Path) -> String {
    slashed(&dunce::canonicalize(path).unwrap_or_else(|_| path.into())).to_string()
}
