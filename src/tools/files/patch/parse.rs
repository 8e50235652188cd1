//! Reads a patch in OpenAI's V4A format, or a unified diff. Both have the same chunks, and differ
//! in how they name files. Models miscount a chunk's lines, so the counts only help to tell a
//! whole chunk from a broken one.

use toolbox_core::budget::clip;
use toolbox_core::{Code, Result, ToolError};

const MAX_FILES: usize = 1000;
const MAX_CHUNKS: usize = 10_000;
const V4A_HEADINGS: [&str; 3] = ["*** Add File:", "*** Delete File:", "*** Update File:"];

/// What a patch does to one file.
#[derive(Debug)]
pub struct Section {
    pub path: String,
    pub action: Action,
    pub chunks: Vec<Chunk>,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Add,
    Delete,
    Update,
    MoveTo(String),
}

/// Whole lines to replace, each ended by a line feed.
#[derive(Debug, Default)]
pub struct Chunk {
    pub old: String,
    pub new: String,
    /// `new` with the line endings that the patch gives it, for a file that has none to follow.
    pub verbatim: String,
    /// Lines that stand above it, outermost first, such as a class and its method.
    pub anchors: Vec<String>,
    /// The line that `old` starts at, or follows if it is empty.
    pub line: Option<usize>,
    pub has_context: bool,
    pub is_at_end: bool,
    /// Whether the file is to end in a line break, where the patch says.
    pub ends_in_break: Option<bool>,
}

pub fn parse(patch: &str) -> Result<Vec<Section>> {
    let is_v4a = patch.lines().any(is_v4a_heading);
    // Where the headings end in CRLF too, the whole patch was converted on its way.
    let mut headings = patch.split('\n').filter(|it| is_v4a_heading(it) || it.starts_with("@@"));
    let is_converted = headings.next().is_some_and(|heading| heading.ends_with('\r'));
    let ending = |line: &str| if line.ends_with("\r\n") && !is_converted { "\r\n" } else { "\n" };
    let mut reader = Reader {
        lines: patch.lines().collect(),
        endings: patch.split_inclusive('\n').map(ending).collect(),
        at: 0,
        path: String::new(),
        is_short: None,
    };
    let sections = if is_v4a { reader.v4a()? } else { reader.unified()? };
    if !is_v4a && reader.is_short == Some(true) && !patch.ends_with(['\n', '`']) {
        let problem = "its last chunk has fewer lines than it counts, so it may be cut short";
        return Err(reader.invalid(problem));
    }
    let chunks: usize = sections.iter().map(|section| section.chunks.len()).sum();
    if sections.len() > MAX_FILES || chunks > MAX_CHUNKS {
        let limit = format!("at most {MAX_FILES} files and {MAX_CHUNKS} chunks");
        return Err(Code::TooLarge.error(format!("A patch can hold {limit}. Split it.")));
    }
    if sections.is_empty() {
        return Err(Code::InvalidInput.error(
            "The patch names no file. Write it as:\n*** Begin Patch\n*** Update File: path\n@@\n \
             context\n-old\n+new\n*** End Patch",
        ));
    }
    Ok(sections)
}

fn is_v4a_heading(line: &str) -> bool {
    V4A_HEADINGS.iter().any(|heading| line.starts_with(heading))
}

struct Reader<'a> {
    lines: Vec<&'a str>,
    endings: Vec<&'static str>,
    at: usize,
    /// The file that is being read, for errors.
    path: String,
    /// Whether the latest chunk has fewer lines than its heading counts, if that counts them.
    is_short: Option<bool>,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.lines.get(self.at).copied()
    }

    /// The rest of the next line, if it starts with `prefix`.
    fn take(&mut self, prefix: &str) -> Option<&'a str> {
        let rest = self.peek()?.strip_prefix(prefix)?;
        self.at += 1;
        Some(rest.trim())
    }

    /// Anything around the patch, such as a here-document or a code fence, is passed over.
    fn v4a(&mut self) -> Result<Vec<Section>> {
        let (mut sections, mut is_open) = (Vec::new(), false);
        while let Some(line) = self.peek() {
            let heading =
                V4A_HEADINGS.iter().enumerate().find_map(|(n, it)| Some((n, self.take(it)?)));
            let Some((kind, path)) = heading else {
                is_open &= !line.starts_with("*** End Patch");
                if (is_open && !line.trim().is_empty()) || line.starts_with(['@', '+']) {
                    return Err(self.unexpected());
                }
                self.at += 1;
                continue;
            };
            (self.path, is_open) = (path.into(), true);
            let action = match kind {
                0 => Action::Add,
                1 => Action::Delete,
                _ => {
                    self.take("*** Move to:").map_or(Action::Update, |to| Action::MoveTo(to.into()))
                }
            };
            sections.push(self.section(action)?);
        }
        if is_open {
            return Err(
                self.invalid("it does not end with `*** End Patch`, so it may be cut short")
            );
        }
        Ok(sections)
    }

    fn unified(&mut self) -> Result<Vec<Section>> {
        let mut sections = Vec::new();
        while let Some(line) = self.peek() {
            if self.is_at_unified_heading() {
                let action = self.unified_heading()?;
                sections.push(self.section(action)?);
            } else if line.starts_with("@@")
                || (!sections.is_empty() && line.starts_with(['+', '-']) && !self.is_at_signature())
            {
                return Err(self.unexpected());
            } else {
                self.at += 1;
            }
        }
        Ok(sections)
    }

    /// A removed line can start with `-- ` too, so the next two lines must fit as well.
    fn is_at_unified_heading(&self) -> bool {
        match self.lines[self.at..] {
            [first, ..] if first.starts_with("diff --git ") => true,
            [old, new, chunk, ..] => {
                old.starts_with("--- ") && new.starts_with("+++ ") && chunk.starts_with("@@")
            }
            _ => false,
        }
    }

    /// `git format-patch` ends with these dashes and its version.
    fn is_at_signature(&self) -> bool {
        matches!(self.lines[self.at..], ["-- ", next, ..] if next.starts_with(char::is_numeric))
    }

    fn unified_heading(&mut self) -> Result<Action> {
        // Where git names the file only on this line, both halves name the same one.
        let both = self.take("diff --git ").unwrap_or_default();
        let name = both.get(both.len() / 2..).map(|name| file_name(name.trim(), true));
        let (mut old, mut new) = (name.clone(), name);
        self.path = new.clone().unwrap_or_default();
        let mut is_move = false;
        while let Some(line) =
            self.peek().filter(|line| !line.starts_with("@@") && !line.starts_with("diff --git "))
        {
            match line.split(' ').take(2).collect::<Vec<_>>()[..] {
                ["---", _] => {
                    let sides = [line, self.lines.get(self.at + 1).unwrap_or(&"")];
                    let sides = sides.map(|side| side.get(4..).unwrap_or_default());
                    let is_prefixed = |side: &str, prefix| {
                        side.trim_start_matches('"').starts_with(prefix)
                            || side.starts_with("/dev/null")
                    };
                    let has_prefixes = is_prefixed(sides[0], "a/") && is_prefixed(sides[1], "b/");
                    [old, new] = sides.map(|side| {
                        Some(file_name(side, has_prefixes)).filter(|it| it != "/dev/null")
                    });
                    is_move |= has_prefixes;
                    self.at += 2;
                    break;
                }
                ["rename", "from"] => (old, is_move) = (Some(file_name(&line[11..], false)), true),
                ["rename", "to"] => new = Some(file_name(&line[9..], false)),
                ["new", "file"] if line.ends_with("100644") => old = None,
                ["deleted", "file"] => new = None,
                ["index", _] if line.ends_with(" 120000") || line.ends_with(" 160000") => {
                    return Err(self.invalid("a patch cannot change a symlink or a submodule"));
                }
                ["new" | "old" | "copy" | "Binary" | "GIT", _] => {
                    return Err(
                        self.invalid("a patch cannot set modes, copy files or change binary ones")
                    );
                }
                _ => {}
            }
            self.at += 1;
        }
        let action;
        (self.path, action) = match (old, new) {
            (None, Some(new)) => (new, Action::Add),
            (Some(old), None) => (old, Action::Delete),
            // Two plain names are `diff`'s own, such as `a.orig` and `a`, and no move.
            (Some(old), Some(new)) if old != new && is_move => (old, Action::MoveTo(new)),
            (_, new) => (new.unwrap_or_default(), Action::Update),
        };
        Ok(action)
    }

    fn section(&mut self, action: Action) -> Result<Section> {
        let mut chunks = Vec::new();
        while let Some(chunk) = self.chunk(action == Action::Add) {
            chunks.push(chunk);
        }
        if self.path.is_empty() || action == Action::MoveTo(String::new()) {
            return Err(self.invalid("a file has no name"));
        }
        if action == Action::Add && chunks.iter().any(|chunk| !chunk.old.is_empty()) {
            return Err(self.invalid("each line of a new file must start with `+`"));
        }
        if action == Action::Update && chunks.is_empty() {
            return Err(self.invalid("it has no chunk for this file"));
        }
        // A line without its sign would otherwise end the chunk, and lose the rest of it.
        let ends_chunk = |line: &&str| !line.trim().is_empty() && !self.is_at_unified_heading();
        let goes_on =
            self.lines.get(self.at + 1).is_some_and(|line| line.starts_with([' ', '+', '-', '@']));
        let is_unfinished = self.is_short != Some(false)
            && self.lines[..self.at].last().is_some_and(|it| it.starts_with([' ', '+', '-', '@']));
        if self.peek().filter(ends_chunk).is_some_and(|line| {
            (goes_on || is_unfinished)
                && !line.starts_with("***")
                && !line.starts_with("diff ")
                && !line.starts_with("```")
        }) {
            return Err(self.unexpected());
        }
        Ok(Section { path: self.path.clone(), action, chunks })
    }

    fn chunk(&mut self, is_new_file: bool) -> Option<Chunk> {
        let (mut chunk, start, mut counted) = (Chunk::default(), self.at, None);
        while let Some(heading) = self.take("@@") {
            counted = new_count(heading);
            let numbers = heading.strip_prefix('-').and_then(|it| it.split([',', ' ']).next());
            match numbers.and_then(|first| first.parse().ok()) {
                Some(line) => chunk.line = Some(line),
                None => chunk.anchors.extend(
                    Some(heading.trim_end_matches("@@").trim().into())
                        .filter(|it: &String| !it.is_empty()),
                ),
            }
        }
        let (mut blanks, mut last_sign) = (0, "");
        while let Some(line) =
            self.peek().filter(|_| !self.is_at_unified_heading() && !self.is_at_signature())
        {
            let (sign, text) = line.split_at(line.ceil_char_boundary(1));
            match sign {
                // Editors drop the space of a blank context line. At the end, it only parts sections.
                "" => blanks += 1,
                " " | "-" | "+" => {
                    for ending in &self.endings[self.at - blanks..self.at] {
                        chunk.push(if is_new_file { "+" } else { " " }, "", ending);
                    }
                    chunk.push(sign, text, self.endings[self.at]);
                    (blanks, last_sign) = (0, sign);
                }
                "\\" => (chunk.is_at_end, chunk.ends_in_break) = (true, Some(last_sign == "-")),
                _ => break,
            }
            self.at += 1;
        }
        if self.at > start {
            self.is_short = counted.map(|count| chunk.new.lines().count() + blanks < count);
        }
        chunk.is_at_end |= self.take("*** End of File").is_some();
        (!last_sign.is_empty()).then_some(chunk)
    }

    fn unexpected(&self) -> ToolError {
        let line = clip(self.peek().unwrap_or_default(), 80);
        let rule =
            "Each line of a chunk starts with a space, `-` or `+`, under the name of its file";
        self.invalid(&format!("its line {} is out of place: `{line}`. {rule}", self.at + 1))
    }

    fn invalid(&self, problem: &str) -> ToolError {
        let place = if self.path.is_empty() { String::new() } else { format!(" at {}", self.path) };
        Code::InvalidInput
            .error(format!("Nothing was changed. The patch is invalid{place}: {problem}."))
    }
}

impl Chunk {
    fn push(&mut self, sign: &str, text: &str, ending: &str) {
        self.has_context |= sign == " " && !text.trim().is_empty();
        if sign != "+" {
            self.old.extend([text, "\n"]);
        }
        if sign != "-" {
            self.new.extend([text, "\n"]);
            self.verbatim.extend([text, ending]);
        }
    }
}

/// The 4 of `-1,2 +1,4 @@`.
fn new_count(heading: &str) -> Option<usize> {
    let range = heading.strip_prefix('-')?.split(' ').nth(1)?.strip_prefix('+')?;
    range.split_once(',').map_or(Some(1), |(_, count)| count.parse().ok())
}

/// A name as `diff` and git write it: perhaps quoted, with a time after it, or under `a/` or `b/`.
fn file_name(text: &str, has_prefix: bool) -> String {
    let text = text.split('\t').next().unwrap_or_default().trim();
    let name =
        text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).map_or(text.into(), unquote);
    let bare = name.strip_prefix("a/").or(name.strip_prefix("b/")).filter(|_| has_prefix);
    bare.unwrap_or(&name).to_owned()
}

/// Git writes a byte that is not ASCII as three octal digits.
fn unquote(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let octal = escaped.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        let (escape, after) =
            escaped.split_at(if octal.is_some() { 3 } else { escaped.ceil_char_boundary(1) });
        match (octal, escape) {
            (Some(byte), _) => bytes.push(byte),
            (_, "t") => bytes.push(b'\t'),
            _ => bytes.extend(escape.bytes()),
        }
        rest = after;
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
