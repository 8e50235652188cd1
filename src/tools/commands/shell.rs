//! The shell that interprets a command line.

use std::path::Path;

use toolbox_core::{Call, Result};
use toolbox_process::{Launch, Variables};

/// Homebrew's come first, because the bash of macOS is from 2007.
const BASH_PATHS: &[&str] = &[
    "/opt/homebrew/bin/bash",
    "/usr/local/bin/bash",
    "/bin/bash",
    "/usr/bin/bash",
    "/run/current-system/sw/bin/bash",
];

pub struct Shell {
    /// As the model is told.
    pub name: String,
    program: String,
    is_chosen: bool,
}

impl Shell {
    pub fn new(chosen: Option<String>) -> Self {
        let bash = || BASH_PATHS.iter().find(|path| cfg!(unix) && Path::new(path).is_file());
        if let Some(path) = chosen.is_none().then(bash).flatten() {
            return Self { name: "bash".into(), program: (*path).into(), is_chosen: false };
        }
        let is_chosen = chosen.is_some();
        let name =
            chosen.unwrap_or_else(|| if cfg!(windows) { "cmd.exe" } else { "/bin/sh" }.into());
        Self { program: name.clone(), name, is_chosen }
    }

    pub fn launch(&self, line: &str, cwd: &Path, env: Variables, call: &Call) -> Result<Launch> {
        if call.session().is_some() {
            let shell = if self.is_chosen { &self.program } else { "" };
            return Launch::shell(shell, line, cwd, env, call);
        }
        let mut launch = Launch::shell(&self.program, line, cwd, env, call)?;
        if self.name == "bash" {
            // In a server that was started over SSH, bash would otherwise read `~/.bashrc`.
            launch.args.insert(0, "--norc".into());
        }
        Ok(launch)
    }
}
