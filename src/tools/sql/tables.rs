//! `sql_list_tables` and `sql_describe_table`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbox_core::budget::clip;
use toolbox_core::{
    Aliases, Budget, Call, Code, Effect, Fields, NextOffset, Result, TersePaging, Text, Tool,
};

use super::Options;
use super::sqlite::{Keys, Sqlite, Table};
use super::text::{keys, table, word};

const MAX_SUGGESTIONS: usize = 20;

pub struct ListTables(Option<Sqlite>);
pub struct DescribeTable(Option<Sqlite>);

#[derive(Deserialize, JsonSchema)]
pub struct ListInput {
    /// From a cut result.
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListOutput {
    /// In the order that `listTables` gave them.
    tables: Vec<String>,
    #[serde(flatten)]
    paging: TersePaging<NextOffset>,
}

#[derive(Deserialize, JsonSchema)]
pub struct DescribeInput {
    #[schemars(length(min = 1, max = 1024))]
    table: String,
    /// From a cut result.
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct DescribeOutput {
    /// The name as `listTables` spells it.
    table: String,
    /// What `describeTable` gave. With `sqlite`, each is `{ name, type, nullable, default?,
    /// generated? }`.
    columns: Vec<Value>,
    #[serde(flatten)]
    keys: Keys,
    #[serde(flatten)]
    paging: TersePaging<NextOffset>,
}

impl Tool for ListTables {
    const NAME: &str = "sql_list_tables";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] =
        &[Code::NotFound, Code::QueryFailed, Code::BadResponse, Code::Unavailable];
    type Options = Options;
    type Input = ListInput;
    type Output = ListOutput;

    fn new(options: Options) -> Result<Self> {
        options.sqlite().map(Self)
    }

    fn description(&self) -> String {
        "List the database's tables.".into()
    }

    async fn run(&self, input: ListInput, call: &Call) -> Result<ListOutput> {
        let (tables, paging) =
            page(names(self.0.as_ref(), call).await?, input.offset, call.budget())?;
        Ok(ListOutput { tables, paging })
    }

    fn text(result: &Value, text: &mut Text) {
        if result.items("tables").is_empty() {
            text.remark("No tables");
        }
        for name in result.items("tables").iter().filter_map(Value::as_str) {
            text.line(word(name));
        }
    }
}

impl Tool for DescribeTable {
    const NAME: &str = "sql_describe_table";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] = &[
        Code::NotFound,
        Code::AmbiguousMatch,
        Code::QueryFailed,
        Code::BadResponse,
        Code::Unavailable,
    ];
    type Options = Options;
    type Input = DescribeInput;
    type Output = DescribeOutput;

    fn new(options: Options) -> Result<Self> {
        options.sqlite().map(Self)
    }

    fn description(&self) -> String {
        "Get a table's columns and their types.".into()
    }

    async fn run(&self, input: DescribeInput, call: &Call) -> Result<DescribeOutput> {
        let tables = names(self.0.as_ref(), call).await?;
        // Users put the name into SQL, so it is always one of their own and never the model's text.
        let table = call.blocking(move |_| listed(&input.table, tables)).await?;
        let Table { columns, keys } = match &self.0 {
            Some(sqlite) => sqlite.table(&table, call).await?,
            None => {
                let columns = call.ask("describeTable", &[json!(table)]).await?;
                Table { columns, ..Table::default() }
            }
        };
        let mut keys = if input.offset.unwrap_or(0) == 0 { keys } else { Keys::default() };
        // The keys have no pages, so they may take only half of the first.
        let mut budget = call.budget();
        let mut half = Budget::new(budget.left() / 2);
        let is_cut = half.retain(&mut keys.foreign_keys) | half.retain(&mut keys.indexes);
        budget.spend(budget.left() / 2 - half.left());
        let (columns, paging) = page(columns, input.offset, budget)?;
        let loss = is_cut.then_some("Some keys or indexes are left out. Query sqlite_schema.");
        Ok(DescribeOutput { table, columns, keys, paging: paging.losing(loss) })
    }

    fn text(result: &Value, text: &mut Text) {
        text.line(word(result.text("table")));
        table(&[], result.items("columns"), text);
        keys(result, text);
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(&["table_name", "tableName"], "table");
    }
}

async fn names(sqlite: Option<&Sqlite>, call: &Call) -> Result<Vec<String>> {
    match sqlite {
        Some(sqlite) => sqlite.tables(call).await,
        None => call.ask("listTables", &[]).await,
    }
}

/// The table that is meant, in spite of case, quotes or a missing schema.
fn listed(asked: &str, mut tables: Vec<String>) -> Result<String> {
    let plain = |name: &str| name.trim().replace(['"', '`', '[', ']'], "").to_lowercase();
    let wanted = plain(asked);
    let qualified = format!(".{wanted}");
    let tests: [&dyn Fn(&str) -> bool; 3] =
        [&|name| name == asked, &|name| plain(name) == wanted, &|name| {
            plain(name).ends_with(&qualified)
        }];
    tables.sort_unstable();
    tables.dedup();
    for fits in tests {
        match tables.iter().map(String::as_str).filter(|name| fits(name)).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => return Ok(only.to_owned()),
            ref several => {
                let message =
                    format!("Several tables fit {asked}. Pick one: {}.", several.join(", "));
                return Err(Code::AmbiguousMatch.error(message));
            }
        }
    }
    let wanted = clip(&wanted, 100);
    tables.sort_by_cached_key(|name| strsim::levenshtein(&plain(name), &wanted));
    let advice = match tables.len() {
        0 => "The database lists no tables".into(),
        1..=MAX_SUGGESTIONS => format!("The tables are: {}", tables.join(", ")),
        _ => format!("The nearest names are: {}", tables[..MAX_SUGGESTIONS].join(", ")),
    };
    Err(Code::NotFound.error(format!("There is no table {asked}. {advice}.")))
}

fn page<T: Serialize>(
    items: Vec<T>,
    offset: Option<usize>,
    mut budget: Budget,
) -> Result<(Vec<T>, TersePaging<NextOffset>)> {
    let (offset, count) = (offset.unwrap_or(0), items.len());
    if offset > 0 && offset >= count {
        let message = format!("`offset` {offset} is past the end: there are {count}.");
        return Err(Code::InvalidInput.error(message));
    }
    let mut items: Vec<_> = items.into_iter().skip(offset).collect();
    let is_cut = budget.retain(&mut items);
    if is_cut && items.is_empty() {
        let message = "One entry alone is over the limit. Ask the user to raise `maxOutputBytes`.";
        return Err(Code::TooLarge.error(message));
    }
    let next = is_cut.then(|| NextOffset { offset: offset + items.len() });
    Ok((items, TersePaging::until(next)))
}
