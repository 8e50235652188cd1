//! `createJobTool`: reads, waits on, writes to and stops the jobs that `run_command` left.

use std::ops::ControlFlow;
use std::time::Duration;

use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::block_in_place;
use toolbox_core::budget::text_size;
use toolbox_core::{
    Aliases, Call, Code, Effect, Execution, Fields, Memory, Paging, Result, Text, Tool,
};
use toolbox_process::jobs::{self, Found, Job};
use toolbox_secrets::Mask;
use toolbox_workspace::Workspace;

use super::{Options, accept_timeout_aliases, failures, leftovers_note, text, with_timeout};

pub struct JobTool(Workspace);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    operation: JobOperation,
    #[schemars(length(min = 1))]
    job_id: Option<String>,
    #[schemars(length(min = 1, max = 2000))]
    wait_for: Option<String>,
    #[schemars(length(min = 1, max = 2000))]
    query: Option<String>,
    text: Option<String>,
    #[schemars(range(min = 1))]
    timeout_ms: Option<u64>,
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum JobOperation {
    Output,
    Input,
    Stop,
    List,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Output {
    #[serde(flatten)]
    status: Option<JobStatus>,
    /// Both streams, cleaned as a command's are. With `query`, the lines that match, each after the
    /// `cursor` that reads from it and a colon.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    /// Whether the text `waitFor` came.
    #[serde(skip_serializing_if = "Option::is_none")]
    found: Option<bool>,
    /// Lines that look like failures, from output that was passed over.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<String>,
    /// For `list`, oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    jobs: Option<Vec<ListedJob>>,
    #[serde(flatten)]
    paging: Paging<NextLogCursor>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct JobStatus {
    /// The job's id.
    job_id: String,
    /// Whether the job goes on.
    running: bool,
    /// Absent while it runs, and when a signal ended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    /// The signal that ended it, such as `SIGTERM`.
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct ListedJob {
    #[serde(flatten)]
    status: JobStatus,
    /// The start of its command line.
    command: String,
}

/// Add these fields to the same input to get the rest.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NextLogCursor {
    /// A number of bytes from the start of the log.
    cursor: String,
    /// After a call that wrote or waited, so that the next does not write again.
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<JobOperation>,
    /// Likewise, so that it does not wait again.
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout_ms: Option<u64>,
    /// Empty, so that it does not look for the same text again.
    #[serde(skip_serializing_if = "Option::is_none")]
    wait_for: Option<String>,
}

impl Tool for JobTool {
    const NAME: &str = "job";
    const EFFECT: Effect = Effect::Destroys;
    const ERRORS: &[Code] = &[Code::NotFound];
    const EXECUTION: Execution = Execution::Graceful;
    const MEMORY: Memory = Memory::Jobs;
    // Those of `run_command`, so that one object configures both. Only the root matters here.
    type Options = Options;
    type Input = Input;
    type Output = Output;

    fn new(options: Options) -> Result<Self> {
        Workspace::new(options.runner.workspace).map(Self)
    }

    fn description(&self) -> String {
        "Use a command's jobId. output gives new output, waits for the text waitFor (or with \
         timeoutMs, the end), or searches all for query. input sends text."
            .into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let root = block_in_place(|| self.0.open(call).map(|root| root.key()))?;
        if input.operation == JobOperation::List {
            let listed = |job: &Job| ListedJob { status: status(job), command: job.label.clone() };
            let mut jobs: Vec<_> = jobs::list(&root, call).iter().map(|job| listed(job)).collect();
            let paging = Paging::default().cut_if(call.budget().retain(&mut jobs));
            return Ok(Output { jobs: Some(jobs), paging, ..Output::default() });
        }
        let job = jobs::find(&root, call, required(&input.job_id, "jobId")?)?;
        let _use = job.enter();
        let cursor = input.cursor.as_deref().map(position).transpose()?;
        let (call, shortened) = with_timeout(call, input.timeout_ms);
        let awaited = act(&job, &input, cursor, &call).await?;
        let is_old = match input.wait_for.as_ref().filter(|_| awaited.is_none()) {
            Some(text) => {
                job.command.await_text(text, 0, &call.within(Duration::ZERO)).await?.is_some()
            }
            None => false,
        };
        let old = is_old.then(|| "The text waitFor is in earlier output only.".into());
        block_in_place(|| {
            // Before the log is read, so that a job that is said to have ended has no more to show.
            let status = status(&job);
            let mask = job.command.refresh_mask()?;
            let output =
                match input.query.as_deref().filter(|_| input.operation == JobOperation::Output) {
                    Some(query) => search(&job, &input, query, cursor.unwrap_or(0), &mask, &call)?,
                    None => read(&job, &input, cursor, awaited, &mask, &call)?,
                };
            let shown = output.output.iter().chain(&output.failures).map(String::as_str);
            let notes =
                [mask.note(shown), job.command.exit().and_then(leftovers_note), old, shortened];
            let notes = notes.into_iter().flatten().chain(job.command.held_back());
            let notes = job.command.take_refusals().into_iter().chain(notes);
            let found = input.wait_for.as_ref().filter(|_| input.operation != JobOperation::Stop);
            let found = found.map(|_| awaited.is_some());
            Ok(Output {
                status: Some(status),
                found,
                paging: output.paging.noting(notes),
                ..output
            })
        })
    }

    fn text(result: &Value, text: &mut Text) {
        let state = |job: &Value| match job.flag("running") {
            true => "Running".into(),
            false => text::ending(job).unwrap_or_else(|| "Ended".into()),
        };
        if let Some(jobs) = result["jobs"].as_array() {
            for job in jobs {
                text.line(format_args!(
                    "{} ({}) {}",
                    job.text("jobId"),
                    state(job),
                    job["command"]
                ));
            }
            jobs.is_empty().then(|| text.remark("No jobs"));
            return;
        }
        text::failures(result, text);
        if !result.items("failures").is_empty() {
            text.line("[Output:]");
        }
        text::output(result.text("output"), text);
        text.remark(state(result));
        if result["found"] == false {
            text.remark("The text waitFor did not come");
        }
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(&["job_id", "id"], "jobId");
        input.rename(&["action"], "operation");
        input.rename(&["wait_for"], "waitFor");
        accept_timeout_aliases(input);
        input.ignore("description");
    }
}

impl Input {
    fn waits(&self) -> bool {
        self.operation != JobOperation::Output
            || self.wait_for.is_some()
            || self.timeout_ms.is_some()
    }
}

/// Does what the operation does before its output is read. Gives where the text `waitFor` ends.
async fn act(
    job: &Job,
    input: &Input,
    cursor: Option<usize>,
    call: &Call,
) -> Result<Option<usize>> {
    let mut from = cursor.unwrap_or(job.unawaited());
    match input.operation {
        JobOperation::Stop => {
            job.stop().await;
            return Ok(None);
        }
        JobOperation::Input => {
            from = job.command.log_end();
            job.send(required(&input.text, "text")?).await?;
            if input.wait_for.is_none() {
                job.settle(from, call).await?;
            }
        }
        _ if input.wait_for.is_none() && input.query.is_none() && input.timeout_ms.is_some() => {
            job.command.await_end(call).await?;
        }
        _ => {}
    }
    match &input.wait_for {
        Some(text) => job.command.await_text(text, from, call).await,
        None => Ok(None),
    }
}

/// The output at `cursor`, or what is new. Blocks.
fn read(
    job: &Job,
    input: &Input,
    cursor: Option<usize>,
    awaited: Option<usize>,
    mask: &Mask,
    call: &Call,
) -> Result<Output> {
    let (command, limit) = (&job.command, call.budget().left());
    let (from, end) = (cursor.unwrap_or(job.unread()), command.log_end());
    let mut page = command.page(from, end, limit, mask)?;
    let mut next = Some(page.place.end).filter(|&next| next < end);
    let (mut failures, mut skipped) = (failures::Failures::default(), None);
    // Whoever waited for something wants to see that, and not the start of all that came before.
    if next.is_some()
        && input.waits()
        && cursor.is_none()
        && awaited.is_none_or(|at| at > page.place.end)
    {
        let room = limit - failures::share(limit);
        let until = awaited.map_or(end, |at| end.min(at + room / 4));
        page = command.last_page(from..until, room, mask)?;
        failures = failures::find(command, from..page.place.start, &[], mask, limit - room)?;
        skipped = Some(format!("{} earlier bytes are left out.", page.place.start - from));
        next = Some(from).filter(|_| input.operation != JobOperation::Stop);
    }
    job.mark_read(page.place.end);
    let is_after_loss = page.place.start > from || page.place.end == end;
    let losses = is_after_loss.then(|| command.losses(from)).flatten();
    let paging = until(next, input).losing(skipped).losing(losses).noting(failures.note());
    Ok(Output { output: Some(page.text), failures: failures.lines, paging, ..Output::default() })
}

/// Blocks.
fn search(
    job: &Job,
    input: &Input,
    query: &str,
    from: usize,
    mask: &Mask,
    call: &Call,
) -> Result<Output> {
    let (command, end) = (&job.command, job.command.log_end());
    let has_match = |pattern: &Regex| {
        let mut is_found = false;
        let visit = |_| {
            is_found = true;
            ControlFlow::Break(())
        };
        command.search(0..end, pattern, mask, visit).map(|()| is_found)
    };
    let compile =
        |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).multi_line(true).build();
    let too_long = |_| Code::InvalidInput.error("`query` is too long.");
    let (mut pattern, mut note) = (compile(&regex::escape(query)).map_err(too_long)?, None);
    if !has_match(&pattern)? {
        // Most of the patterns that models search for are regular expressions.
        note = Some("No line matches.");
        if let Some(expression) = compile(query).ok().filter(|it| !it.is_match(b""))
            && has_match(&expression)?
        {
            (pattern, note) = (expression, Some("`query` was taken as a regular expression."));
        }
    }
    let (mut lines, mut next, mut budget) = (String::new(), None, call.budget());
    command.search(from..end, &pattern, mask, |Found { position, text }| {
        let line = format!("{position}:{text}\n");
        // However small the budget is, paging moves on.
        if !budget.spend(text_size(&line)) && !lines.is_empty() {
            next = Some(position);
            return ControlFlow::Break(());
        }
        lines += &line;
        ControlFlow::Continue(())
    })?;
    let hint = (!lines.is_empty())
        .then_some("A line's number is a cursor to read on from, without query.");
    let paging = until(next, input).losing(command.losses(from)).noting(note).noting(hint);
    Ok(Output { output: Some(lines), paging, ..Output::default() })
}

fn status(job: &Job) -> JobStatus {
    let exit = job.command.exit();
    JobStatus {
        job_id: job.id.clone(),
        running: exit.is_none(),
        exit_code: exit.and_then(|exit| exit.code),
        signal: exit.and_then(|exit| exit.signal.clone()),
    }
}

fn until(next: Option<usize>, input: &Input) -> Paging<NextLogCursor> {
    Paging::until(next.map(|position| NextLogCursor {
        cursor: position.to_string(),
        operation: input.waits().then_some(JobOperation::Output),
        timeout_ms: input.waits().then_some(1),
        wait_for: input.wait_for.is_some().then(String::new),
    }))
}

fn position(cursor: &str) -> Result<usize> {
    let advice = "Copy it from `next` or a line that `query` found, or give \"0\" for the start";
    let wrong =
        |_| Code::InvalidInput.error(format!("`cursor` is not one of this tool's. {advice}."));
    cursor.parse().map_err(wrong)
}

fn required<'a>(field: &'a Option<String>, name: &str) -> Result<&'a str> {
    let missing = || Code::InvalidInput.error(format!("This operation needs `{name}`."));
    field.as_deref().ok_or_else(missing)
}
