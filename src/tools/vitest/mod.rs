//! `createRunVitestTool`: the project's tests, with each failure as data.

mod launch;

use std::path::Path;
use std::time::Duration;

use launch::Run;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::block_in_place;
use toolbox_core::{
    Aliases, Call, Code, Definition, Effect, Execution, Fields, Paging, Result, Text, Tool,
};
use toolbox_process::{Outcome, Runner, RunnerOptions, Scratch, machine};

pub static TOOLS: &[Definition] = &[Definition::of::<RunVitest>()];

const MAX_REPORT_BYTES: u64 = 256 << 20;
/// So that one long message, or one talkative test, does not crowd out the other failures.
const MAX_MESSAGE_BYTES: usize = 3_000;

pub struct RunVitest(Runner);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    #[schemars(length(min = 1))]
    path: Option<String>,
    #[schemars(length(min = 1, max = 2000))]
    test_name: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Output {
    /// False also for a file that fails to load, an unhandled error, or no tests found.
    success: bool,
    /// The number of tests found.
    total: usize,
    #[serde(flatten)]
    counts: Counts,
    /// The failed tests, and the errors outside any test.
    failures: Vec<TestFailure>,
    /// Whether the tests ran in the sandbox, or in a session.
    sandboxed: bool,
    /// Only in an update of the option `stream`, whose counts are those so far.
    #[serde(skip_serializing_if = "Option::is_none")]
    running: Option<bool>,
    /// Only in an update: the tests that have ended, and what they printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
struct Counts {
    /// The number of tests that passed.
    passed: usize,
    /// The number of tests that failed.
    failed: usize,
    /// The number of tests that did not run, those that `testName` left out included.
    skipped: usize,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct TestFailure {
    /// The test file, relative to the root. Empty for an error that belongs to no file.
    path: String,
    /// The suites and the test, joined by ` > `, or `(file)`, `(unhandled error)` or `(vitest)`.
    name: String,
    /// The error, with the expected and actual values where it has them.
    message: String,
    /// The line of `path` where it failed, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    /// What the test wrote to the console.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
}

/// What `reporter.mjs` writes.
#[derive(Default, Deserialize)]
struct Report {
    #[serde(flatten)]
    counts: Counts,
    failures: Vec<TestFailure>,
    /// The folders that have a configuration of their own, and so need a run of their own.
    packages: Vec<String>,
}

impl Tool for RunVitest {
    const NAME: &str = "run_vitest";
    const EFFECT: Effect = Effect::Writes;
    const ERRORS: &[Code] =
        &[Code::NotFound, Code::OutsideRoot, Code::ProtectedPath, Code::SandboxUnavailable];
    const EXECUTION: Execution = Execution::Graceful;
    const READS_ENV: bool = true;
    const TIMEOUT: Duration = Duration::from_secs(120);
    type Options = RunnerOptions;
    type Input = Input;
    type Output = Output;

    fn new(options: RunnerOptions) -> Result<Self> {
        Runner::new(options).map(Self)
    }

    fn description(&self) -> String {
        "Run vitest and get the failures.".into()
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let path = input.path.as_deref().unwrap_or(".");
        let (mut output, mut notes) = (Output::default(), Vec::new());
        let packages = self.run_path(path, &input, &mut output, &mut notes, call).await?;
        for package in packages {
            self.run_path(&package, &input, &mut output, &mut notes, call).await?;
        }
        output.total = output.counts.total();
        let left_out = if input.test_name.is_some() { output.counts.skipped } else { 0 };
        if output.failures.is_empty() && output.total == left_out {
            notes.push(
                "No tests were found. Check `path`, `testName` and vitest's `include`.".into(),
            );
        } else {
            output.success = output.failures.is_empty();
        }
        let is_cut = call.budget().retain(&mut output.failures);
        Ok(Output { paging: output.paging.cut_if(is_cut).noting(notes), ..output })
    }

    async fn close(&self) {
        block_in_place(|| self.0.close());
    }

    fn text(result: &Value, text: &mut Text) {
        let count = |name: &&str| result[name].as_u64().filter(|&count| count > 0);
        let counts = ["failed", "passed", "skipped"];
        let counts = counts.iter().filter_map(|name| Some(format!("{} {name}", count(name)?)));
        text.line(counts.collect::<Vec<_>>().join(", "));
        for failure in result.items("failures") {
            let line = failure["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            let title = format!("{}{line} {}", failure.text("path"), failure.text("name"));
            text.paragraph(format_args!("FAIL {}", title.trim_start()));
            text.line(failure.text("message"));
            if let Some(output) = failure["output"].as_str() {
                text.line(format_args!("Console:\n{output}"));
            }
        }
        if result.flag("running") {
            text.line(result.text("output"));
            text.remark("Running");
        } else if !result.flag("success") && result.items("failures").is_empty() {
            text.remark("Failed");
        }
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(&["file_path", "filePath", "file"], "path");
        input.rename(&["test_name"], "testName");
        input.ignore("description");
    }
}

impl RunVitest {
    /// Adds one run of vitest to `output`, and gives the packages that it left out.
    async fn run_path(
        &self,
        path: &str,
        input: &Input,
        output: &mut Output,
        notes: &mut Vec<String>,
        call: &Call,
    ) -> Result<Vec<String>> {
        let scratch = block_in_place(|| Scratch::new(call))?;
        let (test_name, reports_progress) = (input.test_name.as_deref(), call.takes_updates());
        let run = Run { path, test_name, scratch: &scratch, reports_progress, call };
        let earlier = output.counts;
        let update = |outcome: Outcome, limit| {
            let counts = earlier
                .and(read_json(&run.progress_file(), call).ok().flatten().unwrap_or_default());
            let (streams, is_cut) = outcome.fit(limit);
            call.send_update(&Output {
                total: counts.total(),
                counts,
                sandboxed: outcome.command.sandboxed,
                running: Some(true),
                paging: Paging::default().cut_if(is_cut),
                output: Some(streams.concat()),
                ..Output::default()
            });
        };
        let writable = Some(scratch.path().to_owned());
        let outcome = self.0.run(call, writable, |root, env| run.plan(root, env), update).await?;
        if outcome.exit.as_ref().is_some_and(|exit| exit.timeout.is_some()) {
            let advice = "Run fewer tests with `path` or `testName`, or look for one that hangs";
            return Err(Code::Timeout.error(format!("Vitest did not finish in time. {advice}.")));
        }
        let report = block_in_place(|| read_json(&run.report_file(), call))?;
        let limit = MAX_MESSAGE_BYTES.min(call.budget().left() / 3);
        let (Report { counts, failures, packages }, is_cut) = clean(report, &outcome, limit);

        let texts = || {
            failures.iter().flat_map(|one| [&one.name, &one.message].into_iter().chain(&one.output))
        };
        let mut refusals = outcome.command.take_refusals();
        if refusals.is_empty() && outcome.command.is_confined {
            refusals.extend(texts().find_map(|text| self.0.explain_denial(text)));
        }
        for note in outcome.mask.note(texts().map(String::as_str)).into_iter().chain(refusals) {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        output.counts = earlier.and(counts);
        output.failures.extend(failures);
        output.sandboxed = outcome.command.sandboxed;
        output.paging = std::mem::take(&mut output.paging).cut_if(is_cut);
        Ok(packages)
    }
}

impl Counts {
    fn and(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
        }
    }

    fn total(self) -> usize {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }
}

/// The tests could write there, so it may be anything.
fn read_json<T: DeserializeOwned>(path: &Path, call: &Call) -> Result<Option<T>> {
    let bytes = machine::read(path, MAX_REPORT_BYTES, call)?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

/// Masks each text of the report and fits it in `limit`. Tells whether one was cut.
fn clean(report: Option<Report>, outcome: &Outcome, limit: usize) -> (Report, bool) {
    let exited_well = outcome.exit.as_ref().is_some_and(|exit| exit.code == Some(0));
    // Vitest also fails when it finds no tests.
    let is_explained = report.as_ref().is_some_and(|report| {
        exited_well || !report.failures.is_empty() || report.counts.total() == 0
    });
    let mut report = report.unwrap_or_default();
    let mut truncated = false;
    let mut keep = |(text, is_cut): (String, bool)| {
        truncated |= is_cut;
        text
    };
    for TestFailure { name, message, output, .. } in &mut report.failures {
        for text in [name, message].into_iter().chain(output) {
            *text = keep(outcome.clean(text, limit).fit(limit));
        }
    }
    if !is_explained {
        // A broken configuration, a crash or a missed coverage threshold.
        let Outcome { stdout, stderr, .. } = outcome;
        let output = keep(if stderr.size() > 0 { stderr } else { stdout }.fit(limit));
        let message = format!("Vitest failed outside any test.\n{}", output.trim());
        report.failures.push(TestFailure {
            name: "(vitest)".into(),
            message,
            ..TestFailure::default()
        });
    }
    (report, truncated)
}
