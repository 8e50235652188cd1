//! Rows as the model reads them: the columns' names once, then a line for each row.

use std::borrow::Cow;

use hashlink::LinkedHashSet;
use serde_json::Value;
use toolbox_core::{Fields, Text};

/// A cell is empty only where its row lacks the column. What is not a row gets a line as it is.
/// The columns that `order` names come first.
pub fn table(order: &[Value], rows: &[Value], text: &mut Text) {
    let is_kept = |name: &&str| rows.iter().any(|row| row.get(name).is_some());
    let mut names: LinkedHashSet<_> =
        order.iter().filter_map(Value::as_str).filter(is_kept).collect();
    for name in rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys()) {
        names.replace(name.as_str());
    }
    if !names.is_empty() {
        text.line(names.iter().map(|name| word(name)).collect::<Vec<_>>().join("|"));
    }
    for row in rows {
        match row {
            Value::Object(row) => {
                let cells = names.iter().map(|&name| row.get(name).map(cell).unwrap_or_default());
                text.line(cells.collect::<Vec<_>>().join("|"));
            }
            Value::String(line) => text.line(line),
            other => text.line(other),
        }
    }
}

/// A table's keys and indexes, in the words of SQL.
pub fn keys(result: &Value, text: &mut Text) {
    let list = |of: &Value, name| of.items(name).iter().map(cell).collect::<Vec<_>>().join(", ");
    if !result.items("primaryKey").is_empty() {
        text.line(format_args!("PRIMARY KEY ({})", list(result, "primaryKey")));
    }
    for key in result.items("foreignKeys") {
        let (own, other) = (list(key, "columns"), list(key, "references"));
        text.line(format_args!("({own}) REFERENCES {} ({other})", cell(&key["table"])));
    }
    for index in result.items("indexes") {
        let unique = if index.flag("unique") { "UNIQUE " } else { "" };
        let (name, columns) = (cell(&index["name"]), list(index, "columns"));
        match index["definition"].as_str() {
            Some(definition) => text.line(definition),
            None => text.line(format_args!("{unique}INDEX {name} ({columns})")),
        }
    }
}

fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "NULL".into(),
        Value::String(text) => word(text),
        other => other.to_string().into(),
    }
}

/// Bare, unless it could be taken for something else or would hide a space. Then it is JSON.
pub fn word(text: &str) -> Cow<'_, str> {
    let is_plain = !matches!(text, "" | "NULL")
        && text.trim().len() == text.len()
        && !text.starts_with(['"', '['])
        && !text.contains(|letter: char| letter == '|' || letter.is_control());
    if is_plain { text.into() } else { Value::from(text).to_string().into() }
}
