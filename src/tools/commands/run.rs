//! `createSubprocessTool`: one shell line or program, run to its end or left as a job.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::block_in_place;
use toolbox_core::budget::item_size;
use toolbox_core::{
    Aliases, Call, Code, Effect, Execution, Fields, Memory, Paging, Result, Text, Tool,
};
use toolbox_process::jobs::Jobs;
use toolbox_process::{Launch, Outcome, Runner, Variables};
use toolbox_workspace::Root;

use super::shell::Shell;
use super::{Options, accept_timeout_aliases, failures, text, with_timeout};

const DEFAULT_IDLE_TIME: Duration = Duration::from_secs(30 * 60);
const CUT_BY_SESSION: &str =
    "The session dropped a part of the output. Send it to a file, and read or search that.";

pub struct RunCommand {
    runner: Runner,
    jobs: Jobs,
    shell: Shell,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    #[schemars(length(min = 1))]
    command: String,
    /// Runs command with no shell
    args: Option<Vec<String>>,
    #[serde(default)]
    stdin: String,
    #[schemars(length(min = 1))]
    cwd: Option<String>,
    /// Default 120000, max 600000
    #[schemars(range(min = 1))]
    timeout_ms: Option<u64>,
    /// For servers
    #[serde(default)]
    background: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// `null` when a signal ended the command, or it is still running.
    exit_code: Option<i32>,
    /// The signal that ended the command, such as `SIGTERM`.
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<String>,
    /// Without colour codes and redrawn frames, and with secrets masked. If it is `truncated`, its
    /// middle is left out.
    stdout: String,
    /// As `stdout`.
    stderr: String,
    /// Lines that look like failures, from the part that was left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<String>,
    /// For the `job` tool, if the command is in the background or its output was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    job_id: Option<String>,
    /// Whether the command goes on. Only with `background`, and in an update of the option `stream`.
    #[serde(skip_serializing_if = "Option::is_none")]
    running: Option<bool>,
    /// Whether the command was ended at its time limit. The output is what it had written by then.
    timed_out: bool,
    /// Whether the command ran in the sandbox, or in a session.
    sandboxed: bool,
    /// How long the call took, in milliseconds.
    duration_ms: u64,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for RunCommand {
    const NAME: &str = "run_command";
    const EFFECT: Effect = Effect::Destroys;
    const ERRORS: &[Code] = &[
        Code::NotFound,
        Code::OutsideRoot,
        Code::ProtectedPath,
        Code::PermissionDenied,
        Code::TooLarge,
        Code::SandboxUnavailable,
    ];
    const EXECUTION: Execution = Execution::Graceful;
    const MEMORY: Memory = Memory::Jobs;
    const READS_ENV: bool = true;
    const TIMEOUT: Duration = Duration::from_secs(120);
    type Options = Options;
    type Input = Input;
    type Output = Output;

    fn new(options: Options) -> Result<Self> {
        Ok(Self {
            runner: Runner::new(options.runner)?,
            jobs: Jobs::new(options.job_idle_ms.map_or(DEFAULT_IDLE_TIME, Duration::from_millis)),
            shell: Shell::new(options.shell),
        })
    }

    fn description(&self) -> String {
        let system = match std::env::consts::OS {
            "linux" => "Linux",
            "macos" => "macOS",
            "windows" => "Windows",
            other => other,
        };
        let text =
            format!("On {system}, run a line for {}. No terminal; no cd lasts.", self.shell.name);
        [text].into_iter().chain(self.runner.limits()).collect::<Vec<_>>().join(" ")
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Output> {
        let started = Instant::now();
        let plan = |root: &Root, env| plan(&input, &self.shell, root, env, call);
        let words = [&input.command].into_iter().chain(input.args.iter().flatten());
        let label = words.map(String::as_str).collect::<Vec<_>>().join(" ");
        if input.background {
            let (job, outcome) = self.jobs.start(&self.runner, call, &label, plan).await?;
            let (output, _) = block_in_place(|| self.conclude(&input, &outcome, started, call))?;
            let note = input.timeout_ms.map(|_| "timeoutMs does not end a job.");
            return Ok(Output {
                job_id: Some(job.id.clone()),
                running: Some(outcome.exit.is_none()),
                paging: output.paging.noting(note),
                ..output
            });
        }
        let (call, shortened) = with_timeout(call, input.timeout_ms);
        let update = |outcome: Outcome, limit| {
            let (streams, is_cut) = outcome.fit(limit);
            call.send_update(&Output::new(&outcome, streams, is_cut, started));
        };
        let outcome = self.runner.run(&call, None, plan, update).await?;
        block_in_place(|| {
            let (output, is_cut) = self.conclude(&input, &outcome, started, &call)?;
            let job =
                is_cut.then(|| self.jobs.keep(&outcome.command, &call, &label)).transpose()?;
            let job_id = job.map(|job| job.id.clone());
            Ok(Output { job_id, paging: output.paging.noting(shortened), ..output })
        })
    }

    async fn close(&self) {
        self.jobs.close().await;
        block_in_place(|| self.runner.close());
    }

    fn has_jobs(&self) -> bool {
        !self.jobs.is_empty()
    }

    fn text(result: &Value, text: &mut Text) {
        let (stdout, stderr) = (result.text("stdout"), result.text("stderr"));
        text::output(stdout, text);
        if !stdout.is_empty() && !stderr.is_empty() {
            text.line("[stderr]");
        }
        text::output(stderr, text);
        text::failures(result, text);
        if result.flag("timedOut") {
            text.remark(format_args!("Timed out after {} ms", result["durationMs"]));
        } else if result["exitCode"] != 0 || result["running"] == false {
            text::ending(result).into_iter().for_each(|ending| text.remark(ending));
        } else if stdout.is_empty() && stderr.is_empty() {
            text.remark("OK");
        }
        match (result["jobId"].as_str(), result.flag("running"), result.flag("truncated")) {
            (Some(id), true, false) => text.remark(format_args!("Running as {id}")),
            (Some(id), is_running, true) => text.remark(format_args!(
                "{} {id}: the job tool searches it with query, or reads it from cursor \"0\"",
                if is_running { "Running. The output is in" } else { "The output is in" }
            )),
            (None, true, _) => text.remark("Running"),
            _ => {}
        }
    }

    fn accept_aliases(input: &mut Aliases) {
        input.rename(&["cmd"], "command");
        input.rename(&["workdir", "working_directory", "workingDirectory"], "cwd");
        input.rename(&["run_in_background", "is_background"], "background");
        accept_timeout_aliases(input);
        input.ignore("description");
    }
}

impl RunCommand {
    /// The result, and whether its output was cut. Blocks.
    fn conclude(
        &self,
        input: &Input,
        outcome: &Outcome,
        started: Instant,
        call: &Call,
    ) -> Result<(Output, bool)> {
        let Outcome { command, mask, .. } = outcome;
        let limit = call.budget().left();
        let (mut streams, is_cut) = outcome.fit(limit);
        let mut failures = failures::Failures::default();
        if is_cut {
            // Against the least that will be shown, so that no failure falls between the two.
            let (shown, _) = outcome.fit(limit - failures::share(limit));
            let log = 0..command.log_end();
            failures = failures::find(command, log, &shown, mask, failures::share(limit))?;
            (streams, _) = outcome.fit(limit - failures.lines.iter().map(item_size).sum::<usize>());
        }
        let mut notes = command.take_refusals();
        if notes.is_empty() && command.is_confined {
            notes.extend(self.explain_denial(input, outcome, &streams));
        }
        notes.extend(mask.note(streams.iter().chain(&failures.lines).map(String::as_str)));
        notes.extend(failures.note());
        notes.extend(command.losses(0));
        notes.extend(command.held_back());
        notes.extend(outcome.exit.as_ref().and_then(super::leftovers_note));
        let frames = command.folded_frames();
        notes.extend((frames > 0).then(|| format!("{frames} redrawn frames left out.")));
        let output = Output::new(outcome, streams, is_cut, started);
        Ok((
            Output { failures: failures.lines, paging: output.paging.noting(notes), ..output },
            is_cut,
        ))
    }

    fn explain_denial(
        &self,
        input: &Input,
        outcome: &Outcome,
        streams: &[String; 2],
    ) -> Option<String> {
        let [stdout, stderr] = streams;
        // A line can go on after a denial and exit with 0. Its `stdout` is then more likely a file
        // that mentions such errors, unless they were sent there.
        let has_errors_in_stdout = outcome.exit.as_ref().is_some_and(|exit| exit.code != Some(0))
            || ["2>&1", "|&"].iter().any(|sign| input.command.contains(sign));
        let mut suspects = [stderr].into_iter().chain(has_errors_in_stdout.then_some(stdout));
        suspects.find_map(|text| self.runner.explain_denial(text))
    }
}

impl Output {
    fn new(outcome: &Outcome, streams: [String; 2], is_cut: bool, started: Instant) -> Self {
        let [stdout, stderr] = streams;
        let exit = outcome.exit.clone().unwrap_or_default();
        Self {
            exit_code: exit.code,
            signal: exit.signal,
            stdout,
            stderr,
            failures: Vec::new(),
            job_id: None,
            running: outcome.exit.is_none().then_some(true),
            timed_out: exit.timeout.is_some(),
            sandboxed: outcome.command.sandboxed,
            duration_ms: started.elapsed().as_millis() as u64,
            paging: Paging::default().cut_if(is_cut).losing(exit.is_cut.then_some(CUT_BY_SESSION)),
        }
    }
}

fn plan(input: &Input, shell: &Shell, root: &Root, env: Variables, call: &Call) -> Result<Launch> {
    let cwd = match input.cwd.as_ref().map(|path| root.find(path)).transpose()? {
        Some(place) if place.is_dir() => place.real,
        Some(place) => {
            return Err(Code::InvalidInput.error(format!("`cwd` {} is not a folder.", place.shown)));
        }
        None => root.real().to_owned(),
    };
    // Some models fill in every field, and so send `args: []` with a shell line.
    let is_line = input.args.as_ref().is_none_or(|args| {
        args.is_empty()
            && input.command.contains(char::is_whitespace)
            && !Launch::program(&input.command, &cwd, env.clone(), call)
                .is_ok_and(|it| it.has_program())
    });
    let mut launch = match is_line {
        true => shell.launch(&input.command, &cwd, env, call)?,
        false => Launch::program(&input.command, &cwd, env, call)?,
    };
    launch.args.extend(input.args.iter().flatten().map(Into::into));
    launch.stdin = input.stdin.clone().into_bytes();
    Ok(launch)
}
