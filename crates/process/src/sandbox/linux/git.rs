//! Lets git work, while its hooks, the programs in its settings and its history stay as they are.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::FileType;
use rustix::io::Errno;
use toolbox_secrets::{Secrets, is_secrets_file};

use super::caller::{Caller, Found};
use super::files::{Change, Files, Protection};
use super::refusals::{Refusal, Refusals};
use super::supervisor::{Stop, Verdict};
use crate::sandbox::rules::is_within;

const MAX_COMPARED_BYTES: i64 = 8 << 20;

/// What a repository cannot do without. Other programs may keep files of their own beside these.
const DATA: &[&str] = &[
    "HEAD",
    "commondir",
    "gitdir",
    "index",
    "info",
    "lfs",
    "logs",
    "modules",
    "objects",
    "packed-refs",
    "refs",
    "reftable",
    "shallow",
    "worktrees",
];
/// Every setting in these sections names a program, or brings in settings that could.
const PROGRAM_SECTIONS: &[&str] = &["filter", "hook", "include", "includeif", "pager", "protocol"];
/// So does a setting whose name ends in one of these.
const PROGRAM_ENDINGS: &[&str] = &[
    "askpass",
    "browser",
    "cmd",
    "command",
    "driver",
    "editor",
    "external",
    "difffilter",
    "fsmonitor",
    "gitproxy",
    "helper",
    "hook",
    "httpd",
    "pager",
    "path",
    "program",
    "receivepack",
    "smtpserver",
    "templatedir",
    "textconv",
    "tool",
    "tunnel",
    "uploadpack",
    "vcs",
    "viewer",
];

/// A path in a `.git` that the policy protects, or that `.git` itself.
pub struct Place<'a> {
    path: &'a Path,
    /// The `.git` folder or file.
    top: &'a Path,
    part: Part,
}

#[derive(PartialEq)]
enum Part {
    Whole,
    Hook,
    Settings,
    Data,
    Other,
}

impl<'a> Place<'a> {
    /// `area` is where the area that holds `path` starts.
    pub fn of(files: &Files, area: &Path, path: &'a Path, is_dir: bool) -> Option<Self> {
        let common = files.rules.repository.as_ref().map(|it| it.common.as_path());
        let mut folders = path.ancestors().take_while(|folder| is_within(folder, area));
        let top = folders
            .find(|it| it.as_os_str().as_bytes().ends_with(b"/.git") || Some(*it) == common)?;
        let below = path.strip_prefix(top).ok()?;
        // Under the name by which `allow` knows it, wherever it lies.
        let named =
            if top == area { files.rules.root.join(".git").join(below) } else { path.to_owned() };
        let area = if top == area { &files.rules.root } else { area };
        (files.protection_of(area, &named, is_dir) != Protection::Ordinary).then(|| Self {
            path,
            top,
            part: Part::of(top, below),
        })
    }

    pub fn read(&self, files: &Files, caller: &Caller, found: &Found, notes: &Refusals) -> Verdict {
        if self.part == Part::Settings || (self.part == Part::Other && is_secrets_file(self.path)) {
            return read_own_settings(files, caller, found);
        }
        if self.path.ends_with("info/exclude") && is_running(caller, &["add", "clean", "stash"]) {
            return Err(Stop::Opens(with_protected_files(files, caller, self.path, notes)?));
        }
        Ok(())
    }

    pub fn change(&self, files: &Files, caller: &Caller, found: &Found, change: Change) -> Verdict {
        if self.part == Part::Whole && found.stat.is_none() {
            files.created.touch(self.path);
            return Ok(());
        }
        let is_own = files.created.has(self.top);
        if is_own && (!self.is_roots(files) || change == Change::Remove) {
            if self.part == Part::Whole && !found.is_dir() {
                files.created.touch(self.path);
            }
            return Ok(());
        }
        let is_new = found.stat.is_none();
        let name = self.path.file_name().unwrap_or_default().as_bytes();
        let is_scratch = name.ends_with(b".lock") || name.starts_with(b"tmp_");
        let (is_permitted, refusal) = match self.part {
            Part::Other => (true, Refusal::GitData),
            // Git fills a new repository with samples, and removes a worktree or a submodule whole.
            Part::Hook => {
                (change == Change::MakeFolder || name.ends_with(b".sample"), Refusal::GitProgram)
            }
            // libgit2 starts a repository with an empty file.
            Part::Settings if is_own && is_new => (true, Refusal::GitProgram),
            // Git tries `chmod` on it, and otherwise sets `core.filemode` to false.
            Part::Settings if change == Change::Alter => {
                (is_running(caller, &["init", "clone"]), Refusal::GitProgram)
            }
            Part::Settings => (
                change == Change::Remove && self.path.parent() != Some(self.top) && is_git(caller),
                Refusal::GitProgram,
            ),
            Part::Data => (
                is_scratch
                    || change == Change::Link
                    || (is_new && name != b"commondir")
                    || is_git(caller),
                Refusal::GitData,
            ),
            // `git stash` removes whichever folders above its own prove empty.
            Part::Whole
                if !is_own && change == Change::Remove && found.is_dir() && is_git(caller) =>
            {
                return Err(Errno::NOTEMPTY.into());
            }
            Part::Whole => (
                is_own || (!found.is_dir() && !self.is_roots(files) && is_git(caller)),
                Refusal::GitData,
            ),
        };
        if is_permitted { Ok(()) } else { Err(files.refuse(refusal, self.path)) }
    }

    /// Whether `source` is the lock file by which git and its libraries replace this file.
    pub fn is_commit_of(&self, source: &Found) -> bool {
        matches!(self.part, Part::Settings | Part::Data)
            && source.is(FileType::RegularFile)
            && source.path.as_os_str().as_bytes().strip_suffix(b".lock")
                == Some(self.path.as_os_str().as_bytes())
    }

    pub fn commit(&self, files: &Files, source: &Found) -> Verdict {
        if self.part != Part::Settings || (files.created.has(self.top) && !self.is_roots(files)) {
            return Ok(());
        }
        let programs = |file: &Path| {
            if !file.exists() {
                return Some(BTreeSet::new());
            }
            let args = [
                "config".as_ref(),
                "-z".as_ref(),
                "--list".as_ref(),
                "--file".as_ref(),
                file.as_os_str(),
            ];
            let list = files.git().ask(Path::new("/"), &args)?;
            let list = String::from_utf8_lossy(&list);
            Some(list.split('\0').filter(|it| names_program(it)).map(str::to_owned).collect())
        };
        let subject = match programs(self.path).zip(programs(&source.path)) {
            Some((old, new)) => match old.symmetric_difference(&new).next() {
                Some(setting) => setting.lines().next().unwrap_or_default().to_owned(),
                None => return Ok(()),
            },
            None => files.shown(self.path),
        };
        Err(Stop::Refused(Refusal::GitProgram, subject))
    }

    /// The user runs git in the root too, so its hooks are never the commands' own.
    fn is_roots(&self, files: &Files) -> bool {
        self.top.parent() == Some(&files.rules.root)
    }
}

impl Part {
    fn of(top: &Path, below: &Path) -> Self {
        let mut steps = below.iter();
        let Some(mut first) = steps.next() else { return Self::Whole };
        if first == "modules" || first == "worktrees" {
            // These hold folders like `.git` itself, under names that may have several steps.
            let mut folder = top.join(first);
            let is_inner = |step: &OsStr| {
                folder.push(step);
                folder.join("HEAD").exists()
            };
            match steps.by_ref().any(is_inner).then(|| steps.clone()) {
                Some(rest) if rest.clone().next().is_some() => {
                    return Self::of(&folder, rest.as_path());
                }
                _ => first = OsStr::new("modules"),
            }
        }
        match first.to_str().unwrap_or_default() {
            "hooks" => Self::Hook,
            "config" | "config.worktree" => Self::Settings,
            name if DATA.contains(&name) => Self::Data,
            _ => Self::Other,
        }
    }
}

/// `setting` is a name and a value, on two lines.
fn names_program(setting: &str) -> bool {
    let (name, value) = setting.split_once('\n').unwrap_or((setting, ""));
    match name.split('.').next().unwrap_or_default() {
        // An alias can also pass settings, with `-c`.
        "alias" | "submodule" => value.trim_start().starts_with(['!', '-']),
        section => {
            PROGRAM_SECTIONS.contains(&section)
                || PROGRAM_ENDINGS.iter().any(|end| name.ends_with(end))
        }
    }
}

pub fn is_git(caller: &Caller) -> bool {
    let program = fs::read_link(caller.entry("exe")).unwrap_or_default();
    let name = program.file_name().unwrap_or_default().as_bytes();
    name == b"git" || name.starts_with(b"git-")
}

/// Git's command and the arguments after it.
fn command(caller: &Caller) -> Vec<String> {
    let line = caller.command_line();
    let line = String::from_utf8_lossy(&line);
    let mut words = line.split_terminator('\0').skip(1).peekable();
    while let Some(option) = words.next_if(|word| word.starts_with('-')) {
        words.next_if(|_| ["-c", "-C", "--git-dir", "--work-tree"].contains(&option));
    }
    words.map(str::to_owned).collect()
}

fn is_running(caller: &Caller, commands: &[&str]) -> bool {
    command(caller).first().is_some_and(|name| commands.contains(&name.as_str())) && is_git(caller)
}

/// A remote's address can hold a token. Git needs it to fetch, so it is masked in all output.
fn read_own_settings(files: &Files, caller: &Caller, found: &Found) -> Verdict {
    if !is_git(caller) {
        return files.without_secrets(found, None);
    }
    let bytes = files.settings_bytes(found)?;
    let mut secrets = Secrets::default();
    secrets.add_file(&found.path, &bytes);
    secrets.remember_for(&files.rules.root);
    if !shows_settings(caller) {
        return Ok(());
    }
    let copy = secrets.mask().map_err(|_| Errno::ACCESS)?.apply(&bytes);
    if copy == String::from_utf8_lossy(&bytes) { Ok(()) } else { Err(Stop::Opens(copy.into())) }
}

/// Whether git only prints its settings. It then gets no token at all, because what it prints often
/// goes to a file or through `cut`, where the mask cannot follow.
fn shows_settings(caller: &Caller) -> bool {
    let words = command(caller);
    let is_query =
        |word: &&str| word.starts_with("--get") || ["-l", "--list", "get", "list"].contains(word);
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["remote", "-v" | "--verbose"] | ["remote", "get-url", ..] | ["var", "-l"] => true,
        ["ls-remote", rest @ ..] => rest.contains(&"--get-url"),
        ["config", name] => !name.starts_with('-') || is_query(name),
        ["config", rest @ ..] => rest.iter().take_while(|word| !word.contains('.')).any(is_query),
        _ => false,
    }
}

/// Whether the last commit holds the file as it is now. Git would then show it anyway.
pub fn is_committed(files: &Files, found: &Found) -> bool {
    let is_small = found.is(FileType::RegularFile)
        && found.stat.is_some_and(|it| it.st_size <= MAX_COMPARED_BYTES);
    let Some((folder, name)) = found.path.parent().zip(found.path.file_name()) else {
        return false;
    };
    let mut object = OsString::from("HEAD:./");
    object.push(name);
    is_small
        && folder.ancestors().any(|folder| folder.join(".git").exists())
        && files
            .git()
            .ask(folder, &["cat-file".as_ref(), "blob".as_ref(), &object])
            .is_some_and(|blob| fs::read(&found.path).is_ok_and(|bytes| bytes == blob))
}

/// Git gets a blanked copy only to show it, so that it never stores one.
pub fn read_settings(files: &Files, caller: &Caller, found: &Found, notes: &Refusals) -> Verdict {
    let only_shows = is_running(caller, &["diff", "grep", "status"]);
    match files.without_secrets(found, only_shows.then_some(notes)) {
        Err(Stop::Opens(mut copy)) if only_shows => {
            // Git maps as many bytes as the real file has.
            let end = copy.len() - usize::from(copy.ends_with(b"\n"));
            let missing = found.stat.map_or(0, |it| it.st_size as usize).saturating_sub(copy.len());
            copy.splice(end..end, std::iter::repeat_n(b' ', missing));
            Err(Stop::Opens(copy))
        }
        Err(Stop::Opens(_)) => Err(files.refuse(Refusal::Protected, &found.path)),
        verdict => verdict,
    }
}

/// The file of ignored names, with the untracked protected files added. `git add -A` then passes
/// them over, where it would fail at the first.
fn with_protected_files(
    files: &Files,
    caller: &Caller,
    file: &Path,
    notes: &Refusals,
) -> Verdict<Vec<u8>> {
    let mut text = fs::read(file)?;
    // By now git has moved to the top of the working tree.
    let top = fs::read_link(caller.entry("cwd"))?;
    let args = ["ls-files", "-z", "--others", "--exclude-standard"].map(OsStr::new);
    let untracked = files.git().ask(&top, &args).unwrap_or_default();
    for name in
        untracked.split(|byte| *byte == 0).filter(|name| !name.is_empty() && !name.ends_with(b"/"))
    {
        let path = top.join(OsStr::from_bytes(name));
        let area = files.rules.areas.of(&path).map(|(area, _)| area);
        if area.is_some_and(|area| files.protection_of(area, &path, false) != Protection::Ordinary)
            && !files.created.has(&path)
        {
            notes.add(Refusal::Unstaged, files.shown(&path));
            text.extend(b"\n/");
            for &byte in name {
                text.extend(b"\\*?[ ".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
            }
        }
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_name_a_program_are_told_from_the_rest() {
        let programs = "core.hookspath core.sshcommand core.fsmonitor core.pager credential.helper \
                        diff.x.textconv filter.x.clean include.path merge.x.driver gpg.program alias.x\n!sh \
                        submodule.a.update\n!sh remote.origin.uploadpack";
        programs.split(' ').for_each(|it| assert!(names_program(it), "{it}"));
        let others = "user.name remote.origin.url branch.path.merge alias.co\ncheckout core.bare \
                      remote.origin.partialclonefilter submodule.a.update\nrebase pull.rebase";
        others.split(' ').for_each(|it| assert!(!names_program(it), "{it}"));
    }
}
