//! What to start, and why it could not be started.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toolbox_core::budget::clip;
use toolbox_core::{Call, Code, Result, ToolError, shortage};

use crate::output::Sink;
use crate::remote::{self, RemoteProcess};
use crate::running::{LocalProcess, Running};
use crate::{Exit, Variables, system};

pub struct Launch {
    /// The program as it was named: in messages, and as its own first argument. Empty for
    /// the usual shell of a session.
    pub(crate) name: String,
    pub(crate) program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    pub env: Variables,
    pub stdin: Vec<u8>,
    /// Whether its input stays open, for a job.
    pub(crate) keeps_input: bool,
    /// The real path of the packages that the program is one of. The sandbox lets it read them.
    pub packages: Option<PathBuf>,
    /// What cmd.exe is to run. It has quoting rules of its own.
    #[cfg(windows)]
    pub(crate) cmd_text: Option<String>,
    #[cfg(target_os = "linux")]
    pub(crate) jail: Option<super::sandbox::Jail>,
}

impl Launch {
    /// A program by its path, or by its name on the child's `PATH`.
    pub fn program(name: &str, cwd: &Path, env: Variables, call: &Call) -> Result<Self> {
        let program = if call.session().is_some() {
            // The session finds it.
            PathBuf::new()
        } else if cfg!(unix) && name.contains('/') {
            // Starting it tells a missing file from one that is not executable.
            cwd.join(name)
        } else {
            let folders = env.get("PATH").unwrap_or(OsStr::new(system::DEFAULT_PATH));
            which::which_in(name, Some(folders), cwd).map_err(|_| missing(name))?
        };
        Ok(Self {
            name: name.to_owned(),
            program,
            args: Vec::new(),
            cwd: cwd.to_owned(),
            env,
            stdin: Vec::new(),
            keeps_input: false,
            packages: None,
            #[cfg(windows)]
            cmd_text: None,
            #[cfg(target_os = "linux")]
            jail: None,
        })
    }

    /// A line for `shell` to interpret.
    pub fn shell(shell: &str, line: &str, cwd: &Path, env: Variables, call: &Call) -> Result<Self> {
        let mut launch = Self::program(shell, cwd, env, call)?;
        #[cfg(windows)]
        if launch.program.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("cmd")) {
            launch.cmd_text = Some(line.to_owned());
            return Ok(launch);
        }
        launch.args = vec!["-c".into(), line.into()];
        Ok(launch)
    }

    pub fn has_program(&self) -> bool {
        self.program.is_file()
    }

    /// Runs the program to its end, for output that is parsed. It may block.
    pub async fn run(
        self,
        call: &Call,
        stdout: &mut impl Sink,
        stderr: &mut impl Sink,
    ) -> Result<Exit> {
        if let Some(session) = call.session() {
            let (code, [output, errors]) = remote::capture(self, session, call)?;
            stdout.push(&output);
            stderr.push(&errors);
            return Ok(Exit { code: Some(code), ..Exit::default() });
        }
        let (exit, abort) = self.start(call)?.finish(call, stdout, stderr).await;
        abort.map_or(Ok(exit), Err)
    }

    /// Starts the program. Blocks until it has been loaded.
    pub(crate) fn start(mut self, call: &Call) -> Result<Running> {
        if let Some(session) = call.session() {
            return RemoteProcess::start(self, session, call).map(Running::Remote);
        }
        if self.keeps_input {
            // Only a launch that has input gets a pipe. This byte is never sent.
            self.stdin.push(0);
        }
        let (group, pipes) = system::spawn(&self).map_err(|error| self.failed(error))?;
        Ok(Running::Local(LocalProcess { group, pipes, stdin: self.stdin }))
    }

    pub(crate) fn failed(&self, error: io::Error) -> ToolError {
        let error = match error.downcast::<ToolError>() {
            Ok(own) => return own,
            Err(error) => error,
        };
        if let Some(shortage) = shortage::behind_start(&error) {
            return shortage;
        }
        let (code, problem) = match error.kind() {
            ErrorKind::NotFound if self.program.exists() => {
                (Code::NotFound, "the interpreter that its first line names does not exist".into())
            }
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => {
                return missing(&self.name);
            }
            #[cfg(target_os = "linux")]
            ErrorKind::PermissionDenied if self.jail.is_some() && which::which(&self.program).is_ok() => (
                Code::PermissionDenied,
                "the sandbox cannot read it or its interpreter. The user can permit that with the option `sandbox.readable`".into(),
            ),
            ErrorKind::PermissionDenied => (
                Code::PermissionDenied,
                "it is not an executable file. Run it through its interpreter".into(),
            ),
            ErrorKind::ArgumentListTooLong => (
                Code::TooLarge,
                "the command line is too long. Pass long text as `stdin`, or in a file".into(),
            ),
            ErrorKind::InvalidInput => (
                Code::InvalidInput,
                "an argument holds a character that cannot be passed, such as NUL".into(),
            ),
            _ if error.raw_os_error() == Some(system::NOT_A_PROGRAM) => (
                Code::PermissionDenied,
                "it is no program for this system. If it is a script, run it through its interpreter"
                    .into(),
            ),
            _ => (Code::Io, error.to_string()),
        };
        code.error(format!("Cannot run {}: {problem}.", self.name))
    }
}

fn missing(name: &str) -> ToolError {
    let advice = match name.contains(' ') {
        true => "With `args`, `command` is only the program. Leave `args` out to run a shell line",
        false => "Check its spelling, and that it is installed and on the PATH",
    };
    Code::NotFound.error(format!("The program {} was not found. {advice}.", clip(name, 200)))
}
