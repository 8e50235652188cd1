//! Seatbelt, through `sandbox-exec`.

use std::io;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use toolbox_core::Environment;

use super::rules::Rules;
use super::seatbelt::{BASE, Profile};
use crate::Launch;

const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// It fails inside another sandbox.
static WORKS: LazyLock<bool> = LazyLock::new(|| {
    let profile = [BASE, "(allow file-read-data)"].concat();
    let trial = Command::new(PROGRAM).args(["-p", &profile, "/usr/bin/true"]).env_clear().output();
    trial.is_ok_and(|trial| trial.status.success())
});

pub struct Enforcer;

/// Seatbelt tells nothing of what it refuses.
pub struct Supervision;

impl Enforcer {
    pub fn detect() -> io::Result<Result<Self, String>> {
        Ok(WORKS.then_some(Self).ok_or_else(|| "sandbox-exec does not work here".into()))
    }

    pub fn shortfall(&self) -> Option<String> {
        None
    }

    pub fn confine(
        &self,
        rules: Rules,
        _: &Arc<Environment>,
        launch: &mut Launch,
    ) -> io::Result<Supervision> {
        let Profile { text, parameters: mut args } = Profile::of(&rules);
        let program = std::mem::replace(&mut launch.program, PROGRAM.into());
        args.extend(["-p".into(), text.into(), "--".into(), program.into()]);
        launch.args.splice(..0, args);
        Ok(Supervision)
    }
}

impl Supervision {
    /// The profile has never been run, so output is masked as well.
    pub fn hides_secrets(&self) -> bool {
        false
    }

    pub fn refusals(&self) -> Vec<String> {
        Vec::new()
    }
}
