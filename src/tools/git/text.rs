//! A diff as the model reads it: one line in place of each file's header, which names it four times.

use std::collections::HashSet;

use serde_json::Value;
use toolbox_core::{Fields, Text};

/// The lines of a header that its first line makes needless.
const REPEATS: &[&str] = &["index ", "--- ", "+++ ", "rename from ", "rename to ", "similarity "];

pub fn write(result: &Value, text: &mut Text) {
    let (patch, named) = shorten(result.text("diff"));
    // The files whose patch is on another page, or was not asked for.
    for file in result.items("files").iter().filter(|file| !named.contains(file.text("path"))) {
        let old = file["oldPath"].as_str().map(|old| format!("{} -> ", quoted(old)));
        let (old, path) = (old.unwrap_or_default(), quoted(file.text("path")));
        let (status, added, removed) =
            (file.text("status"), &file["additions"], &file["deletions"]);
        text.line(format_args!("{status} {old}{path} +{added} -{removed}"));
    }
    if !patch.is_empty() {
        text.line(patch);
    } else if result.items("files").is_empty() {
        text.remark("No changes");
    }
}

/// The patch with short headers, and the paths that those name.
fn shorten(patch: &str) -> (String, HashSet<&str>) {
    let (mut short, mut named, mut is_header) = (String::new(), HashSet::new(), false);
    for line in patch.split_inclusive('\n') {
        let sides = line.strip_prefix("diff --git a/").and_then(|rest| rest.strip_suffix('\n'));
        if let Some((old, new)) = sides.and_then(split_paths) {
            short += &if old == new {
                format!("diff {new}\n")
            } else {
                format!("diff {old} -> {new}\n")
            };
            named.insert(new);
            is_header = true;
            continue;
        }
        is_header &= !line.starts_with("@@") && !line.starts_with("diff ");
        match line {
            "new file mode 100644\n" if is_header => short += "new file\n",
            "deleted file mode 100644\n" if is_header => short += "deleted file\n",
            _ if is_header && REPEATS.iter().any(|start| line.starts_with(start)) => {}
            _ => short += line,
        }
    }
    (short, named)
}

/// From `old b/new`, unless a name makes that or our own arrow ambiguous.
fn split_paths(sides: &str) -> Option<(&str, &str)> {
    sides.split_once(" b/").filter(|(_, new)| !new.contains(" b/") && !sides.contains(" -> "))
}

pub fn quoted(path: &str) -> String {
    let is_plain =
        !path.contains(char::is_control) && !path.contains('"') && !path.contains(" -> ");
    if is_plain { path.to_owned() } else { Value::from(path).to_string() }
}
