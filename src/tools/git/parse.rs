//! Reads the output of `git diff -z --raw --numstat --patch`: a record of each file's status, then
//! one of each file's line counts, then an empty record, then the patch.

use std::collections::HashMap;
use std::io::{self, BufRead, ErrorKind};

use schemars::JsonSchema;
use serde::Serialize;

const SUBMODULE_MODE: &[u8] = b"160000";

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ChangeStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// Paths are bytes, as git has them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Change {
    pub path: Vec<u8>,
    pub old_path: Option<Vec<u8>>,
    pub status: ChangeStatus,
    pub additions: u64,
    pub deletions: u64,
    /// Whether git may have read the new side from the work tree, and not from its own objects.
    pub may_be_unstored: bool,
    /// The old object's id, if the file has kept its path and its mode.
    pub old_id: Option<String>,
    pub is_submodule: bool,
}

/// Reads the list of changes, and leaves `output` at the start of the patch.
pub fn changes(output: &mut impl BufRead) -> io::Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut counts = HashMap::new();
    let mut records = output.split(0);
    while let Some(record) = records.next().transpose()?.filter(|record| !record.is_empty()) {
        let mut name = || records.next().unwrap_or_else(|| Err(malformed()));
        if record.starts_with(b":") {
            let status = status(&record)?;
            let old_path = (status == ChangeStatus::Renamed).then(&mut name).transpose()?;
            let fields: Vec<_> = record[1..].split(|&byte| byte == b' ').collect();
            let [old_mode, mode, old_id, id, _] = fields[..] else { return Err(malformed()) };
            let is_in_place = status == ChangeStatus::Modified;
            changes.push(Change {
                path: name()?,
                old_path,
                status,
                additions: 0,
                deletions: 0,
                may_be_unstored: mode.starts_with(b"100")
                    && (!is_in_place || id.iter().all(|&digit| digit == b'0')),
                old_id: (is_in_place && old_mode == mode)
                    .then(|| String::from_utf8_lossy(old_id).into_owned()),
                is_submodule: mode == SUBMODULE_MODE,
            });
        } else {
            let fields: Vec<_> = record.splitn(3, |&byte| byte == b'\t').collect();
            let [added, deleted, path] = fields[..] else { return Err(malformed()) };
            // A rename has its two paths in records of their own.
            let path = if path.is_empty() { name().and_then(|_| name())? } else { path.to_vec() };
            counts.insert(path, (count(added)?, count(deleted)?));
        }
    }
    for change in &mut changes {
        (change.additions, change.deletions) = counts.remove(&change.path).unwrap_or_default();
    }
    Ok(changes)
}

/// The names in the output of a command that was given `-z`.
pub fn names(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|name| !name.is_empty())
}

/// The submodules in the output of `git ls-tree -z`.
pub fn submodules(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let entries = names(output).filter(|entry| entry.starts_with(SUBMODULE_MODE));
    entries.filter_map(|entry| entry.splitn(2, |&byte| byte == b'\t').nth(1))
}

/// Whether a line of the patch begins a file's part. Lines of content begin with a sign or a space.
pub fn is_heading(line: &[u8]) -> bool {
    line.starts_with(b"diff --") || line.starts_with(b"* Unmerged path ")
}

impl Change {
    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        self.old_path.iter().chain([&self.path]).map(Vec::as_slice)
    }

    /// The lines that can begin this file's part of the patch.
    pub fn headings(&self) -> [Vec<u8>; 2] {
        let old = quoted(b"a/", self.old_path.as_ref().unwrap_or(&self.path));
        [
            [b"diff --git ", &old[..], b" ", &quoted(b"b/", &self.path), b"\n"].concat(),
            [b"* Unmerged path ", &self.path[..], b"\n"].concat(),
        ]
    }
}

/// From `:100644 100644 1a2b3c4 0000000 M`.
fn status(record: &[u8]) -> io::Result<ChangeStatus> {
    match record.rsplit(|&byte| byte == b' ').next().and_then(<[u8]>::first) {
        Some(b'A') => Ok(ChangeStatus::Added),
        Some(b'D') => Ok(ChangeStatus::Deleted),
        Some(b'R') => Ok(ChangeStatus::Renamed),
        // Also a change of type, and a conflict.
        Some(b'M' | b'T' | b'U') => Ok(ChangeStatus::Modified),
        _ => Err(malformed()),
    }
}

fn count(field: &[u8]) -> io::Result<u64> {
    let number = || str::from_utf8(field).ok()?.parse().ok();
    if field == b"-" { Ok(0) } else { number().ok_or_else(malformed) }
}

/// A path as git writes it under `core.quotePath=false`.
fn quoted(prefix: &[u8], path: &[u8]) -> Vec<u8> {
    let mut text = prefix.to_vec();
    for &byte in path {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            7..=13 => text.extend([b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            0..=31 | 127 => text.extend(format!("\\{byte:03o}").bytes()),
            _ => text.push(byte),
        }
    }
    if text.len() == prefix.len() + path.len() { text } else { [b"\"", &text[..], b"\""].concat() }
}

fn malformed() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is not in the form that git documents")
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &[u8] = b":100644 100644 1111111 2222222 R090\0old\0:new\0\
        :000000 100644 0000000 0000000 A\0a\tb\0\
        2\t1\t\0old\0:new\0-\t-\ta\tb\0\0diff --git a/old b/:new\n";

    #[test]
    fn records_become_changes_and_the_patch_is_left() {
        let mut output = OUTPUT;
        let found = changes(&mut output).unwrap();
        let summary: Vec<_> = found.iter().map(|c| (c.status, c.additions, c.deletions)).collect();
        assert_eq!(summary, [(ChangeStatus::Renamed, 2, 1), (ChangeStatus::Added, 0, 0)]);
        assert_eq!(found[0].headings()[0], output);
        assert_eq!(found[1].headings()[0], b"diff --git \"a/a\\tb\" \"b/a\\tb\"\n");
    }

    #[test]
    fn other_output_is_an_error() {
        for output in [&b"fatal"[..], b":1 2 3 4 X\0a\0", b":1 2 3 4 R100\0a\0", b"x\t1\ta\0"] {
            assert!(changes(&mut &*output).is_err());
        }
    }
}
