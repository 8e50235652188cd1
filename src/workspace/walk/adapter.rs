//! Walks the tree of an `fs` adapter, in the order and by the rules of a walk of the disk.

use std::collections::HashMap;
use std::path::Path;

use serde::Serialize;

use super::ignored::{self, IgnoreRules};
use super::pattern::Pattern;
use super::{Gathered, LeftOut, MAX_DEPTH, Quota, Selection};
use crate::tool::Result;
use crate::tool::budget::item_size;
use crate::workspace::adapter::{Adapter, AdapterPlace, Children, Stat, children_of};

/// How many entries the adapter is asked about at once, as each may take a round trip.
const STAT_BATCH: usize = 32;

pub struct AdapterWalk<'a> {
    adapter: &'a Adapter<'a>,
    /// How much of each path is the base's.
    base_len: usize,
    pattern: Option<Pattern>,
    max_depth: usize,
    ignore: Option<IgnoreRules>,
    from: &'a str,
    /// What is still to do, with the next step last.
    pending: Vec<Step>,
    stats: HashMap<String, Option<Stat>>,
    left_out: LeftOut,
}

/// Lists an entry or, where `inside` is set, enters it if it proves to be a folder.
struct Step {
    place: AdapterPlace,
    depth: usize,
    /// The paths below it that are already known.
    inside: Option<Vec<String>>,
}

impl<'a> AdapterWalk<'a> {
    pub fn new(adapter: &'a Adapter<'a>, selection: &Selection<'a>) -> Result<Self> {
        let mut base = adapter.resolve(selection.path.unwrap_or("."))?;
        let stat = adapter.stat(&base)?.ok_or_else(|| adapter.missing(&base))?;
        let mut pattern = None;
        if let Some(text) = selection.pattern.filter(|_| stat.is_directory) {
            let is_folder = |path: &str| {
                let stat = adapter.resolve(path).and_then(|place| adapter.stat(&place));
                stat.is_ok_and(|stat| stat.is_some_and(|stat| stat.is_directory))
            };
            let (narrowed, rest) = Pattern::narrow(&base.shown, text, is_folder)?;
            (base, pattern) = (adapter.resolve(&narrowed)?, Some(rest));
        }
        let (max_depth, honours_ignore) = selection.reach(pattern.as_ref());
        let mut walk = Self {
            adapter,
            base_len: prefix_of(&base).len(),
            max_depth,
            ignore: None,
            from: selection.from,
            pending: Vec::new(),
            stats: HashMap::new(),
            left_out: LeftOut { pattern_missed: pattern.is_some(), ..LeftOut::default() },
            pattern,
        };
        if stat.is_directory {
            adapter.check_folder(&base)?;
            walk.ignore = honours_ignore.then(|| rules_above(adapter, &base));
            walk.enter(&base, adapter.children(&base)?, 1)?;
        } else {
            walk.stats.insert(base.shown.clone(), Some(stat));
            walk.pending.push(Step { place: base, depth: 0, inside: None });
        }
        Ok(walk)
    }

    /// Fills one page. `describe` gets each entry's path and facts.
    pub fn gather<T: Serialize>(
        mut self,
        quota: Quota,
        describe: impl Fn(String, Stat) -> T,
    ) -> Result<Gathered<T>> {
        let (mut items, mut used, mut following) = (Vec::new(), Quota::default(), None);
        while following.is_none()
            && let Some(step) = self.pending.pop()
        {
            self.adapter.call.check()?;
            let Some((path, stat)) = self.take(step)? else { continue };
            let item = describe(path, stat);
            used.add(1, item_size(&item));
            match quota.is_exceeded_by(used) {
                true => following = Some(item),
                false => items.push(item),
            }
        }
        Ok(Gathered { note: self.left_out.note(items.is_empty()), items, following })
    }

    fn take(&mut self, Step { place, depth, inside }: Step) -> Result<Option<(String, Stat)>> {
        let Some(stat) = self.stat(&place)? else {
            self.left_out.unreadable += 1;
            return Ok(None);
        };
        if inside.is_some() && !stat.is_directory {
            return Ok(None);
        }
        self.left_out.pattern_missed &= stat.is_directory;
        let is_named = inside.is_none() && self.pattern.as_ref().is_some_and(Pattern::is_literal);
        let ignores = |rules: &mut IgnoreRules| rules.ignores(&place.shown, stat.is_directory);
        if stat.is_directory && self.adapter.check_folder(&place).is_err() {
            self.left_out.protected += 1;
        } else if !is_named && self.ignore.as_mut().is_some_and(ignores) {
            self.left_out.ignored += 1;
        } else if let Some(known) = inside {
            self.descend(&place, known, depth)?;
        } else {
            return Ok(Some((place.shown, stat)));
        }
        Ok(None)
    }

    /// Also asks about the entries that come next.
    fn stat(&mut self, place: &AdapterPlace) -> Result<Option<Stat>> {
        if !self.stats.contains_key(&place.shown) {
            let coming = self.pending.iter().rev().take(2 * STAT_BATCH).map(|step| &step.place);
            let mut batch: Vec<_> = [place].into_iter().chain(coming).collect();
            batch.retain(|place| !self.stats.contains_key(&place.shown));
            batch.dedup_by_key(|place| &place.shown);
            batch.truncate(STAT_BATCH);
            let stats = self.adapter.stat_all(&batch)?;
            self.stats.extend(batch.iter().map(|place| place.shown.clone()).zip(stats));
        }
        Ok(self.stats.get(&place.shown).cloned().flatten())
    }

    fn descend(&mut self, folder: &AdapterPlace, known: Vec<String>, depth: usize) -> Result<()> {
        if depth >= MAX_DEPTH {
            self.left_out.unreadable += 1;
            return Ok(());
        }
        let known = Some(children_of(known)).filter(|known| !known.is_empty());
        self.enter(folder, known.map_or_else(|| self.adapter.children(folder), Ok)?, depth + 1)
    }

    fn wants(&self, path: &str, name: &str) -> bool {
        let below_base = path.get(self.base_len..).unwrap_or(name);
        self.pattern.as_ref().is_none_or(|pattern| pattern.matches(below_base))
    }

    fn enter(&mut self, folder: &AdapterPlace, children: Children, depth: usize) -> Result<()> {
        if let Some(rules) =
            self.ignore.as_mut().filter(|_| children.contains_key(ignored::FILE_NAME))
        {
            load_rules(self.adapter, rules, &prefix_of(folder));
        }
        let mut steps = Vec::new();
        for (name, below) in children {
            let Some(place) = self.adapter.child(folder, &name, false) else {
                let path = prefix_of(folder) + &name;
                self.left_out.pattern_missed &= !below.is_empty() || !self.wants(&path, &name);
                self.left_out.protected += 1;
                continue;
            };
            if !below.is_empty() {
                let stat = Stat { is_directory: true, ..Stat::default() };
                self.stats.insert(place.shown.clone(), Some(stat));
            }
            let inside = format!("{}/", place.shown);
            let is_ahead = *inside >= *self.from || self.from.starts_with(&inside);
            let below_base = place.shown.get(self.base_len..).unwrap_or(&name);
            let is_excluded =
                self.pattern.as_ref().is_some_and(|it| it.excludes_folder(below_base));
            if depth < self.max_depth && is_ahead && !is_excluded {
                steps.push((inside, Step { place: place.clone(), depth, inside: Some(below) }));
            }
            if self.wants(&place.shown, &name) && *place.shown >= *self.from {
                steps.push((place.shown.clone(), Step { place, depth, inside: None }));
            }
        }
        steps.sort_unstable_by(|a, b| b.0.cmp(&a.0));
        self.pending.extend(steps.into_iter().map(|(_, step)| step));
        Ok(())
    }
}

fn prefix_of(folder: &AdapterPlace) -> String {
    if folder.shown == "." { String::new() } else { format!("{}/", folder.shown) }
}

fn rules_above(adapter: &Adapter, base: &AdapterPlace) -> IgnoreRules {
    match prefix_of(base) {
        prefix if prefix.starts_with("../") => IgnoreRules::default(),
        prefix => {
            IgnoreRules::along(Path::new(&prefix), |rules, at| load_rules(adapter, rules, at))
        }
    }
}

/// As on the disk, a file that cannot be read has no rules.
fn load_rules(adapter: &Adapter, rules: &mut IgnoreRules, prefix: &str) {
    let place = adapter.resolve(&[prefix, ignored::FILE_NAME].concat());
    if let Ok(Some(content)) = place.and_then(|place| adapter.read(&place)) {
        rules.add(&content.bytes, prefix);
    }
}
