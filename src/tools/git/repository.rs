//! Runs git so that it changes nothing and starts no other program.
//!
//! Git runs outside the sandbox, in a repository that a sandboxed command can write to. So nothing
//! in the root may choose what it runs, or lead it to files elsewhere.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use toolbox_core::{Call, Code, Environment, Result, ToolError};
use toolbox_process::output::Sink;
use toolbox_process::{Launch, Scratch, Variables, machine};
use toolbox_workspace::slashed;

use super::parse;

const SETTINGS: &[&str] = &[
    // Larger files count as binary, which git does not load.
    "core.bigFileThreshold=32m",
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "diff.autoRefreshIndex=true",
    "diff.suppressBlankEmpty=false",
];
const VARIABLES: &[(&str, &str)] = &[
    // A partial clone would fetch what it lacks, with the programs that it names for that.
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("LC_ALL", "C"),
];
/// The server's other `GIT_` variables could name another repository, or change the output.
const INHERITED: &[&str] = &["GIT_CONFIG", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_"];
const DIFF: &str = "diff -z --relative --no-color --no-ext-diff --no-textconv --submodule=short \
                    --ignore-submodules=dirty -O/dev/null";
const FORMAT: &str = "--raw --numstat --find-renames --src-prefix=a/ --dst-prefix=b/";

pub struct Repository<'a> {
    root: &'a Path,
    call: &'a Call,
    env: Variables,
    /// What goes before each command's name.
    options: Vec<String>,
    index: PathBuf,
    /// The root's path within the repository: empty, or ending in a slash.
    prefix: String,
    scratch: Scratch,
    /// The untracked paths that no diff shows: protected files, and repositories, which end in `/`.
    pub skipped: Vec<Vec<u8>>,
    /// The filters that git would put a file through before it compared it.
    pub filters: Vec<String>,
    /// The commit that the work tree is compared with, if it is.
    pub base: Option<String>,
}

impl<'a> Repository<'a> {
    pub async fn open(root: &'a Path, call: &'a Call) -> Result<Self> {
        let mut repository = Self {
            root,
            call,
            env: match call.session() {
                Some(_) => environment(root, &Environment::default()),
                None => environment(root, call.env()?),
            },
            options: SETTINGS.iter().map(|setting| setting.to_string()).collect(),
            index: PathBuf::new(),
            prefix: String::new(),
            scratch: Scratch::new(call)?,
            skipped: Vec::new(),
            filters: Vec::new(),
            base: None,
        };
        repository.locate().await?;
        repository.disable_programs().await?;
        Ok(repository)
    }

    /// The arguments that name the two sides of a diff.
    pub async fn sides(
        &mut self,
        range: Option<&str>,
        staged: bool,
        is_hidden: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<String>> {
        let range = range.map_or("HEAD", str::trim);
        let parent = range.strip_suffix("^!").map(|commit| format!("{commit}^..{commit}"));
        let range = parent.as_deref().unwrap_or(range);
        if let Some((old, new)) = range.split_once("..") {
            if staged {
                let advice = "Leave it out, or give one commit as `range`";
                let problem = "`staged` has no meaning between two commits";
                return Err(Code::InvalidInput.error(format!("{problem}. {advice}.")));
            }
            let (dots, new) = new.strip_prefix('.').map_or(("..", new), |new| ("...", new));
            return Ok(vec![[&self.commit(old).await?, dots, &self.commit(new).await?].concat()]);
        }
        let base = match self.commit(range).await {
            // Before the first commit.
            Err(error) if error.code == Code::NotFound && range == "HEAD" => {
                self.empty_object("tree").await?
            }
            commit => commit?,
        };
        if staged {
            return Ok(vec!["--cached".into(), base]);
        }
        self.add_untracked(is_hidden).await?;
        self.base = Some(base.clone());
        Ok(vec![base])
    }

    /// The paths that only the old side has, separated by NUL.
    pub async fn deleted(&self, sides: &[String]) -> Result<Vec<u8>> {
        let listing = ["--name-only", "--no-renames", "--diff-filter=D"];
        let sides = sides.iter().map(String::as_str);
        // Git would otherwise read each file whose time has changed.
        let diff = ["-c", "diff.autoRefreshIndex=false"].into_iter().chain(DIFF.split(' '));
        self.git(diff.chain(listing).chain(sides).chain(["--"]), Vec::new()).await
    }

    pub async fn ignores(&self, path: &str) -> bool {
        // It refuses literal pathspecs, and takes no pattern anyway. `./` rules out their prefixes.
        self.text(["--no-literal-pathspecs", "check-ignore", &format!("./{path}")]).await.is_ok()
    }

    /// The changes, and with `context` their patch, in a file so that they can be of any size. The
    /// file has no name, because it holds the protected files too.
    pub async fn diff(
        &self,
        sides: &[String],
        context: Option<u64>,
        paths: Vec<OsString>,
    ) -> Result<File> {
        let mut args: Vec<OsString> =
            DIFF.split(' ').chain(FORMAT.split(' ')).map(Into::into).collect();
        args.extend(context.map(|lines| format!("--unified={lines}").into()));
        args.extend(sides.iter().map(Into::into).chain(["--".into()]).chain(paths));
        let mut report = FileSink(tempfile::tempfile().map_err(Scratch::failed)?, Ok(()));
        self.git_into(&mut report, args, Vec::new()).await?;
        let FileSink(mut file, written) = report;
        written.and_then(|()| file.rewind()).map(|()| file).map_err(Scratch::failed)
    }

    async fn locate(&mut self) -> Result<()> {
        let question = ["rev-parse", "--show-toplevel", "--show-prefix", "--git-path", "index"];
        let answer = self.text(question).await?;
        let [top, prefix, index] = answer.lines().collect::<Vec<_>>()[..] else {
            return Err(no_repository());
        };
        // `core.worktree` can name any folder.
        let folder = Path::new(top).join(prefix);
        let is_on_host = self.call.session().is_none();
        let real = if is_on_host { dunce::canonicalize(folder).ok() } else { Some(folder) };
        if real.is_none_or(|real| real != self.root) {
            return Err(no_repository());
        }
        (self.prefix, self.index) = (prefix.to_owned(), self.root.join(index));
        Ok(())
    }

    /// Filters and hooks have names of the repository's choosing, so each is turned off by name.
    async fn disable_programs(&mut self) -> Result<()> {
        let keys = self.git(["config", "-z", "--list", "--name-only"], Vec::new()).await?;
        for key in parse::names(&keys) {
            let off: &[&str] = match key.split(|&byte| byte == b'.').next() {
                Some(b"filter") => &["clean=", "smudge=", "process=", "required=false"],
                Some(b"hook") => &["enabled=false"],
                _ => continue,
            };
            // `-c` has no way to spell any other name.
            let key = str::from_utf8(key).ok().filter(|key| !key.contains('='));
            let Some((section, setting)) = key.and_then(|key| key.rsplit_once('.')) else {
                let problem = "names a filter or hook that cannot be turned off. Ask the user";
                return Err(Code::InvalidConfig.error(format!("The git configuration {problem}.")));
            };
            let filter = section.strip_prefix("filter.");
            let cleans = matches!(setting, "clean" | "process");
            self.filters.extend(filter.filter(|_| cleans).map(str::to_owned));
            self.options.extend(off.iter().map(|setting| format!("{section}.{setting}")));
        }
        Ok(())
    }

    /// Only a commit: a tree or a blob, such as `HEAD:.env`, would hide its path from the policy.
    async fn commit(&self, name: &str) -> Result<String> {
        if name.starts_with(['-', '^']) || name.contains(':') || name.contains("..") {
            let forms = r#""main", "HEAD~1..HEAD" or "main...HEAD""#;
            return Err(
                Code::InvalidInput.error(format!("`range` must name commits, as in {forms}."))
            );
        }
        let name = if name.is_empty() { "HEAD" } else { name };
        match self.text(["rev-parse", "--verify", &format!("{name}^{{commit}}")]).await {
            Err(error) if error.code == Code::Io && !error.retryable => Err(Code::NotFound.error(format!(
                "{name} is not a commit, branch or tag of this repository. Check the name, or leave \
                 `range` out."
            ))),
            id => id,
        }
    }

    /// Switches to a copy of the index that also lists the untracked files. Git then diffs them like
    /// any other, and sees a file that was moved as a rename.
    async fn add_untracked(&mut self, is_hidden: impl Fn(&[u8]) -> bool) -> Result<()> {
        let copy = self.scratch.path().join("index");
        // By the index's time, git knows which files may have changed within the same clock tick.
        machine::copy(&self.index, &copy, self.call)?;
        self.env.set("GIT_INDEX_FILE", &*slashed(&copy));

        let others =
            self.git(["ls-files", "-z", "--others", "--exclude-standard"], Vec::new()).await?;
        // A name that ends in a slash is another repository.
        let (skipped, files): (Vec<_>, Vec<_>) =
            parse::names(&others).partition(|path| path.ends_with(b"/") || is_hidden(path));
        self.skipped = skipped.into_iter().map(Vec::from).collect();
        if !files.is_empty() {
            // With no size or time, an entry never matches its file, so git reads the file.
            let start = format!("100644 {}\t{}", self.empty_object("blob").await?, self.prefix);
            let entries = files.iter().flat_map(|path| [start.as_bytes(), path, b"\0"]);
            let entries = entries.collect::<Vec<_>>().concat();
            self.git(["update-index", "-z", "--index-info"], entries).await?;
        }
        Ok(())
    }

    /// Its id depends on the repository's hash function.
    async fn empty_object(&self, kind: &str) -> Result<String> {
        self.text(["hash-object", "-t", kind, "--stdin"]).await
    }

    async fn text(&self, args: impl IntoIterator<Item = &str>) -> Result<String> {
        let output = self.git(args, Vec::new()).await?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    pub async fn git(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        stdin: Vec<u8>,
    ) -> Result<Vec<u8>> {
        let mut stdout = Vec::new();
        self.git_into(&mut stdout, args, stdin).await.map(|()| stdout)
    }

    async fn git_into(
        &self,
        stdout: &mut impl Sink,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        stdin: Vec<u8>,
    ) -> Result<()> {
        let mut launch = Launch::program("git", self.root, self.env.clone(), self.call)?;
        launch.args.extend(self.options.iter().flat_map(|setting| ["-c".into(), setting.into()]));
        launch.args.extend(args.into_iter().map(Into::into));
        launch.stdin = stdin;
        let mut stderr = Vec::new();
        let exit = launch.run(self.call, stdout, &mut stderr).await?;
        match (exit.timeout, exit.code) {
            (Some(timeout), _) => Err(timeout),
            (_, Some(0)) => Ok(()),
            _ => Err(explain(String::from_utf8_lossy(&stderr).trim())),
        }
    }
}

/// Writes git's output to a file, and keeps the first error.
struct FileSink(File, io::Result<()>);

impl Sink for FileSink {
    fn push(&mut self, bytes: &[u8]) {
        if self.1.is_ok() {
            self.1 = self.0.write_all(bytes);
        }
    }
}

fn environment(root: &Path, server: &Environment) -> Variables {
    let mut env = Variables::inherited(server);
    env.remove(|name| name.starts_with("GIT_") && !INHERITED.iter().any(|ok| name.starts_with(ok)));
    // It would make `git config` list another file than the one that the other commands obey.
    env.remove(|name| name == "GIT_CONFIG");
    VARIABLES.iter().for_each(|(name, value)| env.set(name, value));
    // `npm run` puts the project's `node_modules/.bin` first, where a command could leave a `git`.
    let is_outside = |folder: &PathBuf| {
        let is_inside = dunce::canonicalize(folder).is_ok_and(|real| real.starts_with(root));
        folder.is_absolute()
            && (root.parent().is_none() || !(is_inside || folder.starts_with(root)))
    };
    let folders = env.get("PATH").map(|path| std::env::split_paths(path).filter(is_outside));
    let path = folders.and_then(|folders| std::env::join_paths(folders).ok());
    // An empty `PATH` would stand for the current folder.
    match path.filter(|path| !path.is_empty()) {
        Some(path) => env.set("PATH", path),
        None => env.remove(|name| name == "PATH"),
    }
    env
}

fn explain(complaint: &str) -> ToolError {
    if complaint.contains("not a git repository") || complaint.contains("in a work tree") {
        no_repository()
    } else if complaint.contains("dubious ownership") {
        Code::PermissionDenied.error(format!("Git does not trust this repository: {complaint}"))
    } else if complaint.contains("promisor") || complaint.contains("lazy fetching") {
        Code::NotFound.error(
            "This partial clone lacks file contents that the diff needs, and this tool fetches \
             nothing. To fetch them, run `git diff --stat` on the same range as a command, or \
             `git fetch --refetch --no-filter` for all. Then try again.",
        )
    } else {
        Code::Io.error(format!("Git failed: {complaint}"))
    }
}

fn no_repository() -> ToolError {
    Code::NotFound.error("The workspace is not in a git repository's work tree, so it has no diff.")
}
