//! A root's own package caches, global prefix and temporary folder.
//!
//! The user's caches stay closed, because they hold code that later runs unconfined.

use std::ffi::OsString;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::NamedTempFile;
use toolbox_core::{Environment, shortage, state};
use toolbox_secrets::holds_secret;

use super::caches;
use super::home::Home;
use super::rules::Area;
use super::temporary::Temporary;
use super::toolchains::real;
use crate::{Variables, system};

/// Each variable, and its folder in the cache.
const CACHES: &[(&str, &str)] = &[
    ("BUN_INSTALL", "global"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("CARGO_INSTALL_ROOT", "global"),
    ("DENO_DIR", "deno"),
    ("GOBIN", "global/bin"),
    ("GOCACHE", "go-build"),
    ("GOMODCACHE", "go-mod"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", "gradle"),
    ("PIP_CACHE_DIR", "pip"),
    ("PNPM_HOME", "pnpm"),
    ("UV_CACHE_DIR", "uv"),
    ("UV_TOOL_BIN_DIR", "global/bin"),
    ("UV_TOOL_DIR", "uv-tools"),
    ("XDG_CACHE_HOME", "xdg"),
    ("XDG_DATA_HOME", "data"),
    ("XDG_STATE_HOME", "state"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("npm_config_cache", "npm"),
    ("npm_config_prefix", "global"),
];
/// Where the programs that commands install go, in the cache.
const PROGRAMS: &[&str] = &["global/bin", "pnpm/bin", "pnpm"];
/// Each variable for what the user has installed under an XDG folder, and so would be lost when that
/// is moved: the XDG folder's variable, its default in the home folder, and the name in it.
const INSTALLED: &[(&str, &str, &str, &str)] = &[
    ("CYPRESS_CACHE_FOLDER", "XDG_CACHE_HOME", ".cache", "Cypress"),
    ("MISE_DATA_DIR", "XDG_DATA_HOME", ".local/share", "mise"),
    ("MISE_STATE_DIR", "XDG_STATE_HOME", ".local/state", "mise"),
    ("PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME", ".cache", "ms-playwright"),
];

/// Lets one command of a root at a time set up its folders, so that none starts with half of them.
#[derive(Default)]
struct Setup(Mutex<()>);

pub struct Private {
    /// Holds the folders of all of this user's roots.
    base: PathBuf,
    /// Commands cannot write in this folder itself, so they cannot swap what is in it for links.
    pub own: PathBuf,
    pub temporary: Arc<Temporary>,
    pnpm_store: Option<PathBuf>,
}

impl Private {
    /// Makes the folders, and points `env` to them.
    pub fn provide(
        root: &Path,
        home: &Home,
        server: &Environment,
        env: &mut Variables,
    ) -> io::Result<Self> {
        let setup = state::root(root).get::<Setup>();
        let _turn = setup.0.lock();
        let system = Path::new(server.get("TMPDIR").unwrap_or("/tmp")).canonicalize()?;
        let base = own_folder(system.join(format!("toolbox-native-{}", user_id())))?;
        let (own, lock) = caches::hold(&base, root, own_folder)?;
        let (cache, cargo) = (own_folder(own.join("cache"))?, own_folder(own.join("cargo"))?);
        let temporary = Arc::new(Temporary::of(root, &base, lock)?);
        let pnpm_store = pnpm_store(root).filter(|store| !store.starts_with(&base));

        let mut moved: Vec<_> = CACHES.iter().map(|(name, it)| (*name, cache.join(it))).collect();
        // pnpm 12 keeps its locks in the last of these, or else in `/tmp`.
        moved.extend(
            ["TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"]
                .map(|name| (name, temporary.path().to_owned())),
        );
        if let Some(folder) = pnpm_store.as_deref().and_then(Path::parent) {
            // pnpm 11 changed the name.
            moved.extend(
                ["npm_config_store_dir", "pnpm_config_store_dir"].map(|it| (it, folder.to_owned())),
            );
        }
        for &(name, xdg, default, folder) in INSTALLED {
            let users = server.get(xdg).map(PathBuf::from).or_else(|| home.join(default));
            let unless_set = users.filter(|_| server.get(name).is_none());
            moved.extend(unless_set.and_then(|it| Some((name, real(it.join(folder))?))));
        }
        // Without their settings, npm and cargo would silently go to their default registries.
        if copy_settings(home.npm_settings(server), &own.join("npmrc"))? {
            moved.push(("npm_config_userconfig", own.join("npmrc")));
        }
        copy_settings(home.cargo_settings(server), &cargo.join("config.toml"))?;
        moved.push(("CARGO_HOME", cargo));

        // npm reads its variables in any case.
        env.remove(|other| moved.iter().any(|(name, _)| other.eq_ignore_ascii_case(name)));
        moved.into_iter().for_each(|(name, path)| env.set(name, path));
        // Java ignores `TMPDIR`.
        let mut java =
            OsString::from(format!("-Djava.io.tmpdir=\"{}\" ", temporary.path().display()));
        java.push(env.get("JAVA_TOOL_OPTIONS").unwrap_or_default());
        env.set("JAVA_TOOL_OPTIONS", java);
        Ok(Self { base, own, temporary, pnpm_store })
    }

    /// Puts the programs that commands have installed first on the `PATH`.
    pub fn add_programs(&self, env: &mut Variables) {
        let rest = std::env::split_paths(env.get("PATH").unwrap_or(system::DEFAULT_PATH.as_ref()));
        let own = PROGRAMS.iter().map(|folder| self.own.join("cache").join(folder));
        if let Ok(path) = std::env::join_paths(own.chain(rest)) {
            env.set("PATH", path);
        }
    }

    pub fn areas(&self) -> impl Iterator<Item = (PathBuf, Area)> {
        let own = [self.own.join("cache"), self.own.join("cargo"), self.temporary.path().into()];
        let writable = own.into_iter().chain(self.pnpm_store.clone()).map(|it| (it, Area::Private));
        writable.chain([(self.base.clone(), Area::Hidden), (self.own.join("npmrc"), Area::System)])
    }
}

/// The store that the project's packages are linked from. pnpm refuses to go on with another one.
fn pnpm_store(root: &Path) -> Option<PathBuf> {
    let record = Some(root.join("node_modules/.modules.yaml")).filter(|file| file.is_file())?;
    let text = fs::read_to_string(record).ok()?;
    let mut settings = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = settings.find(|(name, _)| name.trim_matches([' ', '"']) == "storeDir")?;
    let store = real(value.trim_matches([' ', '"', '\'', ',']))?;
    // A command can write that record, so the folder has to be a store already.
    let is_version = store.file_name()?.to_str()?.strip_prefix('v')?.parse::<u8>().is_ok();
    let is_part = |it: fs::DirEntry| {
        it.file_name()
            .to_str()
            .is_some_and(|name| name.len() == 2 && u8::from_str_radix(name, 16).is_ok())
    };
    (is_version && store.join("files").read_dir().ok()?.flatten().any(is_part)).then_some(store)
}

/// Makes the folder. In a shared `/tmp`, another user could have made it first.
fn own_folder(path: PathBuf) -> io::Result<PathBuf> {
    let found = path.symlink_metadata().or_else(|_| {
        DirBuilder::new().mode(0o700).recursive(true).create(&path)?;
        path.symlink_metadata()
    })?;
    if found.is_dir() && found.uid() == user_id() {
        return Ok(path);
    }
    let problem = format!("{} is not a folder of this user's", path.display());
    Err(io::Error::new(ErrorKind::PermissionDenied, problem))
}

fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Keeps a copy of a file of `name = value` lines, without the secret ones. Tells if there is one.
fn copy_settings(source: Option<PathBuf>, copy: &Path) -> io::Result<bool> {
    let text = match source.map(fs::read_to_string) {
        Some(Err(error)) if shortage::behind(&error).is_some() => return Err(error),
        text => text.and_then(Result::ok),
    };
    let Some(text) = text else {
        let _ = fs::remove_file(copy);
        return Ok(false);
    };
    let text = without_secrets(&text);
    let is_alike = |file: fs::Metadata| file.is_file() && file.len() == text.len() as u64;
    if !(copy.symlink_metadata().is_ok_and(is_alike) && fs::read(copy)? == text.as_bytes()) {
        // Renamed into place: another command may be reading it, or have left a link there.
        let mut file = NamedTempFile::new_in(copy.parent().unwrap_or(copy))?;
        file.write_all(text.as_bytes())?;
        file.persist(copy)?;
    }
    Ok(true)
}

fn without_secrets(settings: &str) -> String {
    // A TOML list that lost its first line would make the whole file invalid.
    let judge = |(name, value): (&str, &str)| value.trim() != "[" && holds_secret(name, value);
    settings.split_inclusive('\n').filter(|line| !line.split_once('=').is_some_and(judge)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registries_are_passed_on_without_their_credentials() {
        let kept = "registry=https://a.test/\n@acme:registry=https://b.test/\nfund=false\n\
                    //c.test/:_authToken=${NPM_TOKEN}\n";
        let dropped = "//a.test/:_authToken=abc\n//b.test/:_password = abc\n_auth=abc\n\
                       proxy=http://user:abc@c.test\n";
        assert_eq!(without_secrets(&[dropped, kept].concat()), kept);
    }

    #[test]
    fn cargo_keeps_its_lists_whole() {
        let kept = "global-credential-providers = [\"cargo:token\"]\nmy-key = [\n  \"a\",\n]\n";
        assert_eq!(without_secrets(&[kept, "token = \"abc\"\n"].concat()), kept);
    }

    #[test]
    fn a_copy_goes_with_its_source() {
        let folder = tempfile::tempdir().unwrap();
        let (source, copy) = (folder.path().join("source"), folder.path().join("copy"));
        fs::write(&source, "fund=false").unwrap();
        assert!(copy_settings(Some(source.clone()), &copy).unwrap() && copy.exists());
        fs::remove_file(&source).unwrap();
        assert!(!copy_settings(Some(source), &copy).unwrap() && !copy.exists());
    }
}
