//! `sql_query`: runs one reading statement.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use toolbox_core::budget::{clip, item_size};
use toolbox_core::{Aliases, Budget, Call, Code, Effect, Fields, Paging, Result, Text, Tool};
use toolbox_sql_guard::{Dialect, check, check_sqlite_words};
use toolbox_sqlite::Rows;

use super::Options;
use super::driver::Reply;
use super::sqlite::Sqlite;

const DEFAULT_MAX_ROWS: usize = 200;

type Row = Map<String, Value>;

pub struct Query {
    sqlite: Option<Sqlite>,
    dialect: Option<Dialect>,
    max_rows: usize,
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// With its values written out.
    #[schemars(length(min = 1))]
    query: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// By column name. Big integers are strings, bytes are base64 and times are ISO 8601.
    rows: Vec<Row>,
    /// The columns in order, if a name is a number. JavaScript puts such keys first in a row.
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<String>>,
    #[serde(flatten)]
    paging: Paging,
}

/// The first rows of a query.
struct Fetched {
    rows: Vec<Row>,
    more: bool,
    /// What there is to say about them.
    paging: Paging,
}

impl Tool for Query {
    const NAME: &str = "sql_query";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] = &[
        Code::NotReadOnly,
        Code::QueryFailed,
        Code::TooLarge,
        Code::BadResponse,
        Code::NotFound,
        Code::Unavailable,
    ];
    type Options = Options;
    type Input = Input;
    type Output = Output;

    fn new(options: Options) -> Result<Self> {
        let sqlite = options.sqlite()?;
        Ok(Self {
            dialect: options
                .dialect
                .map(Dialect::from)
                .or(sqlite.as_ref().map(|_| Dialect::Sqlite)),
            sqlite,
            max_rows: options.max_rows.unwrap_or(DEFAULT_MAX_ROWS),
        })
    }

    fn description(&self) -> String {
        format!(
            "Run one read-only {} statement. Gives at most {} rows, so filter and aggregate in it.",
            self.dialect.map_or("SQL", Dialect::name),
            self.max_rows
        )
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(&["sql"], "query");
    }

    async fn run(&self, Input { query }: Input, call: &Call) -> Result<Output> {
        let Fetched { mut rows, more, paging } = match &self.sqlite {
            Some(sqlite) => self.read_file(sqlite, query, call).await?,
            None => self.ask_driver(query, call).await?,
        };
        let is_number = |name: &String| name.parse::<u32>().is_ok();
        let names = rows.first().filter(|row| row.keys().any(is_number)).map(Map::keys);
        let columns = names.map(|names| names.cloned().collect::<Vec<_>>());
        let mut budget = call.budget();
        let columns = columns.filter(|it| item_size(it) < budget.left() / 2 && budget.admit(it));
        let cut = if rows.first().is_some_and(|row| item_size(row) > budget.left()) {
            let others = if more || rows.len() > 1 { ", and more rows follow" } else { "" };
            rows = vec![shorten(rows.swap_remove(0), budget)];
            Some(format!(
                "The first row alone is too large, so it was cut{others}. Select fewer columns, or \
                 substrings of the long ones."
            ))
        } else {
            (budget.retain(&mut rows) || more).then(|| {
                format!(
                    "These are only the first {} rows. Filter or aggregate, or sort the rows and \
                     skip these.",
                    rows.len()
                )
            })
        };
        Ok(Output { rows, columns, paging: paging.losing(cut) })
    }

    fn text(result: &Value, text: &mut Text) {
        let rows = result.items("rows");
        super::text::table(result.items("columns"), rows, text);
        // A cut result gives its count in the note, where it cannot pass for the total.
        if rows.len() != 1 && !result.flag("truncated") {
            text.remark(format_args!("{} rows", rows.len()));
        }
    }
}

impl Query {
    async fn read_file(&self, sqlite: &Sqlite, query: String, call: &Call) -> Result<Fetched> {
        check_sqlite_words(&query)?;
        let Rows { rows, more, renamed } = sqlite.rows(query, self.max_rows, call).await?;
        let note = (!renamed.is_empty()).then(|| {
            format!("Repeats of a column's name became: {}.", clip(&renamed.join(", "), 300))
        });
        Ok(Fetched { rows, more, paging: Paging::default().noting(note) })
    }

    async fn ask_driver(&self, query: String, call: &Call) -> Result<Fetched> {
        let dialect = self.dialect;
        let arguments = [json!(query), json!(self.max_rows), json!(call.budget().left())];
        let columns = call.blocking(move |_| check(&query, dialect)).await?;
        let mut reply: Reply = call.ask("execute", &arguments).await?;
        let paging = reply.review(&columns);
        Ok(Fetched { rows: reply.rows, more: reply.more, paging })
    }
}

/// Keeps the short values whole, and shares what is left of the budget among the long ones.
fn shorten(mut row: Row, mut budget: Budget) -> Row {
    const ELLIPSIS: &str = "…";
    let least = item_size(&ELLIPSIS);
    budget.spend("{}".len());
    row.retain(|name, _| budget.spend(item_size(name) + least));
    let mut values: Vec<_> = row.values_mut().collect();
    values.sort_by_cached_key(item_size);
    for (others, value) in (1..=values.len()).rev().zip(values) {
        let share = budget.left() / others;
        if item_size(value) > share + least {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            *value = json!([Budget::new(share).take_text(&text), ELLIPSIS].concat());
        }
        budget.spend(item_size(value).saturating_sub(least));
    }
    row
}
