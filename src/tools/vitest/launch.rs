//! Works out which vitest to run, and in which folder.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use toolbox_core::{Call, Code, Result, ToolError};
use toolbox_process::{Launch, Scratch, Variables, machine};
use toolbox_workspace::{Root, slashed};

const REPORTER: &str = include_str!("reporter.mjs");
const PROGRAM: &str = "node_modules/vitest/vitest.mjs";
/// Older ones lack the reporter's hooks.
const OLDEST_MAJOR: u32 = 3;

/// One run of vitest.
pub struct Run<'a> {
    /// The file or folder of tests.
    pub path: &'a str,
    pub test_name: Option<&'a str>,
    pub scratch: &'a Scratch,
    pub reports_progress: bool,
    pub call: &'a Call,
}

/// What the reporter is told.
#[derive(Serialize)]
struct Task {
    root: String,
    scope: String,
    report: String,
    progress: Option<String>,
    configurations: Vec<String>,
}

impl Run<'_> {
    pub fn report_file(&self) -> PathBuf {
        self.scratch.path().join("report.json")
    }

    pub fn progress_file(&self) -> PathBuf {
        self.scratch.path().join("progress.json")
    }

    pub fn plan(&self, root: &Root, env: Variables) -> Result<Launch> {
        let place = root.find(self.path)?;
        let configurations = configurations();
        let start =
            if place.is_dir() { &place.real } else { place.real.parent().unwrap_or(root.real()) };
        let inside = || start.ancestors().take_while(|it| it.starts_with(root.real()));
        let files = inside().flat_map(|folder| configurations.iter().map(|name| folder.join(name)));
        let programs = start.ancestors().chain(root.real().ancestors()).map(|it| it.join(PROGRAM));
        let present = machine::existing(files.chain(programs).collect(), self.call)?;
        let has = |folder: &Path, name: &str| present.contains(&folder.join(name));
        let configured = inside().find(|folder| configurations.iter().any(|it| has(folder, it)));
        let installed = || inside().find(|folder| has(folder, PROGRAM));
        let folder = configured.or_else(installed).unwrap_or(root.real());
        // As Node would resolve it, so a package of a monorepo finds the one at the top.
        let home = folder.ancestors().find(|folder| has(folder, PROGRAM));
        let vitest = home.ok_or_else(not_installed)?.join(PROGRAM);
        self.check_version(&vitest)?;

        let task = Task {
            root: self.text(root.real()),
            scope: self.text(&place.real),
            report: self.text(&self.report_file()),
            progress: self.reports_progress.then(|| self.text(&self.progress_file())),
            configurations,
        };
        let mut launch = Launch::program("node", folder, env, self.call)?;
        launch.env.set("TOOLBOX_VITEST", json!(task).to_string());
        if self.call.session().is_none() {
            if configured.is_some() && !vitest.starts_with(root.real()) {
                // Vite compiles the configuration into the nearest `node_modules`, and one above the
                // root is read-only in the sandbox. Vitest makes this one anyway, for its cache.
                let _ = fs::create_dir(folder.join("node_modules"));
            }
            // They may lie above the root, or behind a link. pnpm nests one such folder in another.
            let real = dunce::canonicalize(&vitest).unwrap_or_default();
            let packages = real.ancestors().filter(|it| it.ends_with("node_modules")).last();
            launch.packages = packages.map(Path::to_owned);
        }
        launch.args = vec![self.text(&vitest).into(), "run".into()];
        if place.real != folder {
            // Vitest looks for this text anywhere in a path. Absolute, it is also never an option.
            let filter = if place.is_dir() { place.real.join("") } else { place.real.clone() };
            launch.args.push(self.text(&filter).into());
        }
        // Vite 6 loads no file from outside the project, unless it lies in a `node_modules`.
        let reporter = self.scratch.path().join("node_modules").join("reporter.mjs");
        machine::write(&reporter, REPORTER.as_bytes(), self.call)?;
        launch.args.extend(["--reporter".into(), self.text(&reporter).into()]);
        launch.args.extend(self.test_name.map(name_filter));
        Ok(launch)
    }

    /// A path as the machine that runs vitest spells it.
    fn text(&self, path: &Path) -> String {
        if self.call.session().is_some() { slashed(path) } else { path.to_string_lossy() }.into()
    }

    fn check_version(&self, vitest: &Path) -> Result<()> {
        let manifest = super::read_json(&vitest.with_file_name("package.json"), self.call)?;
        let manifest: Value = manifest.unwrap_or_default();
        match manifest["version"].as_str().and_then(|it| it.split('.').next()?.parse().ok()) {
            Some(major @ ..OLDEST_MAJOR) => Err(Code::NotFound.error(format!(
                "Vitest {major} is too old: this tool needs version {OLDEST_MAJOR} or later. Run \
                 `npx vitest run` as a command instead."
            ))),
            _ => Ok(()),
        }
    }
}

/// The names of the files that configure vitest.
fn configurations() -> Vec<String> {
    let endings = ["ts", "mts", "cts", "js", "mjs", "cjs"];
    let stems = ["vitest.config", "vite.config", "vitest.workspace"];
    stems.iter().flat_map(|stem| endings.map(|ending| format!("{stem}.{ending}"))).collect()
}

fn not_installed() -> ToolError {
    Code::NotFound.error(
        "Vitest is not installed here. Give the `path` of a package that has it, install the \
         project's packages, or run its tests with their own command.",
    )
}

/// Some versions of vitest match against names joined by a space, and others by ` > `.
fn name_filter(name: &str) -> OsString {
    let name = name.replace(" > ", " ");
    let words: Vec<_> = name.split(' ').map(regex::escape).collect();
    format!("--testNamePattern=(?:{})", words.join(" (?:> )?")).into()
}
