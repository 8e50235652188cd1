//! The `.gitignore` files that apply at a point of a walk. None above the root is read.

use std::io::Read;
use std::path::Path;

use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::workspace::names::composed;
use crate::workspace::place::open_unfollowed;
use crate::workspace::text::Charset;
use crate::workspace::{Place, Root};

pub const FILE_NAME: &str = ".gitignore";
const MAX_FILE_BYTES: u64 = 4 << 20;

/// Each file's rules with its folder's prefix, outermost first.
#[derive(Default)]
pub struct IgnoreRules(Vec<(String, Gitignore)>);

impl IgnoreRules {
    /// The rules of the folders from the root down to `base`. Where they would hide `base` or all
    /// that is in it they are dropped, since it was asked for by name.
    pub fn above(root: &Root, base: &Place) -> Self {
        let Ok(below) = base.real.strip_prefix(root.real()) else { return Self::default() };
        Self::along(below, |rules, prefix| {
            if let Ok(folder) = root.place(root.real().join(prefix), None).open_dir() {
                rules.load(&folder, prefix);
            }
        })
    }

    /// As [`Self::above`], where `load` adds the rules of the folder with a given prefix.
    pub fn along(below_root: &Path, mut load: impl FnMut(&mut Self, &str)) -> Self {
        let mut rules = Self::default();
        let mut prefix = String::new();
        for name in below_root {
            load(&mut rules, &prefix);
            prefix.push_str(&name.to_string_lossy());
            if rules.ignores(&prefix, true) {
                return Self::default();
            }
            prefix.push('/');
        }
        let hides_any_child = rules.ignores(&format!("{prefix}\u{1}"), true);
        if hides_any_child { Self::default() } else { rules }
    }

    pub fn load(&mut self, folder: &Dir, prefix: &str) {
        let mut bytes = Vec::new();
        let read = open_unfollowed(folder, Path::new(FILE_NAME))
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
        if read.is_ok() {
            self.add(&bytes, prefix);
        }
    }

    pub fn add(&mut self, bytes: &[u8], prefix: &str) {
        let Some(charset) = Charset::of_bytes(bytes) else { return };
        let mut builder = GitignoreBuilder::new(".");
        for line in composed(&charset.decode(bytes).0).split(['\r', '\n']) {
            // Git passes over a line that it cannot read, too, and takes braces as they are.
            let _ = builder.add_line(None, &line.replace('{', "[{]").replace('}', "[}]"));
        }
        self.leave_folders_outside(prefix);
        self.0.extend(builder.build().map(|rules| (prefix.to_owned(), rules)));
    }

    /// Paths must come in the order of the walk.
    pub fn ignores(&mut self, path: &str, is_dir: bool) -> bool {
        self.leave_folders_outside(path);
        let mut verdicts = (self.0.iter().rev())
            .map(|(prefix, rules)| rules.matched(&*composed(&path[prefix.len()..]), is_dir));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn leave_folders_outside(&mut self, path: &str) {
        while self.0.pop_if(|(prefix, _)| !path.starts_with(prefix.as_str())).is_some() {}
    }
}
