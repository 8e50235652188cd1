//! Parses a query's skeleton, and looks at every statement in the tree.

use std::ops::ControlFlow;
use std::thread;

use sqlparser::ast::{Statement, visit_statements};
use sqlparser::dialect::{self, MsSqlDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;
use toolbox_core::{Result, shortage};

use crate::FaultKind::{Syntax, TooLarge, Writes};
use crate::lexer::Reading;
use crate::rules::MAX_NESTING;
use crate::{Columns, Dialect, Fault, Verdict, columns, gaps};

/// Dropping and cloning a tree recurse once a level, which `MAX_OPERATORS` bounds. Only the pages
/// that are touched take memory.
const STACK_BYTES: usize = 256 << 20;

/// A subquery takes the parser several levels down.
const MAX_RECURSION: usize = 4 * MAX_NESTING;

pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let outcome = thread.map_err(|_| shortage::no_thread())?.join();
        Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

pub fn check(reading: &Reading, dialect: Dialect) -> Verdict<Columns> {
    if let Some(offset) = reading.unclosed {
        return Err(Syntax.at(offset, "a quote or a comment is never closed"));
    }
    let skeleton = reading.skeleton_without(&gaps::find(&reading.tokens, dialect));
    let statement = parse(&skeleton, dialect).map_err(|error| explain(error, reading))?;
    let visit = visit_statements(&statement, |statement| match only_reads(statement) {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    });
    match visit {
        ControlFlow::Continue(()) => Ok(columns::of(&statement)),
        ControlFlow::Break(()) => {
            Err(Writes.at(0, "it holds a statement that does more than read"))
        }
    }
}

fn parse(skeleton: &str, dialect: Dialect) -> std::result::Result<Statement, ParserError> {
    let grammar: &dyn dialect::Dialect = match dialect {
        Dialect::PostgreSql => &PostgreSqlDialect {},
        Dialect::MySql => &MySqlDialect {},
        Dialect::Sqlite => &SQLiteDialect {},
        Dialect::SqlServer => &MsSqlDialect {},
    };
    let text = skeleton.trim_end_matches([' ', ';']);
    let mut parser = Parser::new(grammar).with_recursion_limit(MAX_RECURSION).try_with_sql(text)?;
    // Not `parse_statements`, which stops silently at an `END`.
    let statement = parser.parse_statement()?;
    match parser.peek_token() {
        next if next.token == Token::EOF => Ok(statement),
        next => parser.expected("the end of the statement", next),
    }
}

/// Statements inside this one are visited in their turn.
fn only_reads(statement: &Statement) -> bool {
    matches!(
        statement,
        Statement::Query(_)
            | Statement::Explain { .. }
            | Statement::ExplainTable { .. }
            | Statement::ShowCharset(_)
            | Statement::ShowCollation { .. }
            | Statement::ShowColumns { .. }
            | Statement::ShowCreate { .. }
            | Statement::ShowDatabases { .. }
            | Statement::ShowFunctions { .. }
            | Statement::ShowProcessList { .. }
            | Statement::ShowSchemas { .. }
            | Statement::ShowStatus { .. }
            | Statement::ShowTables { .. }
            | Statement::ShowVariable { .. }
            | Statement::ShowVariables { .. }
            | Statement::ShowViews { .. }
    )
}

fn explain(error: ParserError, reading: &Reading) -> Fault {
    let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error else {
        return TooLarge.at(0, "its expressions nest too deeply");
    };
    let (problem, column) = message.rsplit_once(" at Line: 1, Column: ").unwrap_or((&message, ""));
    let column = column.parse().map_or(usize::MAX, |column: usize| column.saturating_sub(1));
    Syntax.at(reading.offset_of(column), format!("it cannot be parsed. {problem}"))
}
