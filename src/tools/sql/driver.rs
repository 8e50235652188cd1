//! Rows from the user's driver, and what the model must know of the driver's losses.

use serde::Deserialize;
use serde_json::{Map, Value};
use toolbox_core::Paging;
use toolbox_core::budget::clip;
use toolbox_sql_guard::Columns;

const ALIASES: &str = "List the columns, and give each an alias of its own with AS.";

/// What `firstRows` in `js/toolkits/sql-rows.ts` gives. Each list holds names of columns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub rows: Vec<Map<String, Value>>,
    pub more: bool,
    /// The names of the driver's `fields`. The keys of a JavaScript object do not keep their order.
    order: Vec<String>,
    /// Whether the driver said which columns there were, or gave a row as an array.
    knows_columns: bool,
    /// Several columns share each. The driver kept one, and does not say which.
    merged: Vec<String>,
    rounded: Vec<String>,
    shifted: Vec<String>,
    invalid: Vec<String>,
}

impl Reply {
    /// Drops the values that could be another column's, and says what is lost or in doubt.
    pub fn review(&mut self, written: &Columns) -> Paging {
        let mut paging = Paging::default();
        if let Some(row) = self.rows.first().filter(|_| !self.knows_columns) {
            if row.len() < written.least {
                let is_repeated = |name: &&String| written.repeated.contains(&name.to_lowercase());
                self.merged.extend(row.keys().filter(is_repeated).cloned());
                let (kept, least) = (row.len(), written.least);
                let loss = format!("The driver kept only {kept} of the {least} columns. {ALIASES}");
                paging = paging.losing(self.merged.is_empty().then_some(loss));
            } else if written.may_repeat {
                let doubt = "If columns share a name, the driver has kept only one of them.";
                paging = paging.noting([doubt, ALIASES]);
            }
        }
        if !self.merged.is_empty() {
            self.rows.iter_mut().for_each(|row| row.retain(|name, _| !self.merged.contains(name)));
        }
        if self.order.iter().any(|name| name.parse::<u32>().is_ok()) {
            for row in &mut self.rows {
                let known = self.order.iter().filter_map(|name| row.shift_remove_entry(name));
                let mut ordered: Map<_, _> = known.collect();
                ordered.append(row);
                *row = ordered;
            }
        }
        let cast = "Cast them to text to be sure.";
        let notes = [
            note(&self.rounded, "The driver may have rounded numbers in", cast),
            note(&self.shifted, "The host's time zone may have shifted times in", cast),
            note(&self.invalid, "Dates that the driver could not read are null in", cast),
        ];
        paging
            .losing(note(&self.merged, "Columns that share a name were left out", ALIASES))
            .noting(notes.into_iter().flatten())
    }
}

fn note(columns: &[String], problem: &str, advice: &str) -> Option<String> {
    (!columns.is_empty())
        .then(|| format!("{problem}: {}. {advice}", clip(&columns.join(", "), 300)))
}
