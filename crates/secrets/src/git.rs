//! The credentials in a repository's settings, which any git command may print.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;

use crate::login::logins;
use crate::recognise::{address_secrets, is_secret, secret_texts};

/// In the home folder.
pub const USERS_FILES: [&str; 4] =
    [".gitconfig", ".git-credentials", ".config/git/config", ".config/git/credentials"];
/// These name a key, or the file that holds it.
const NAMES_OF_KEYS: &[&str] = &["signingkey", "sslkey", "proxysslkey"];
/// Far more than a repository has of submodules and worktrees.
const MAX_INNER_FOLDERS: usize = 2000;

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"^[\s#;]*(?:\[[^\]]*\]\s*)?([A-Za-z][A-Za-z0-9-]*)\s*=\s*";
    Regex::new(&[start, r#"(?:"(.*)"|(.*?))(?:\s+[#;].*)?\s*$"#].concat())
        .expect("the pattern is valid")
});
/// The answer of a credential helper that is written as a line for the shell.
static ANSWER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"password=([^\s;"'\\$`]+)"#).expect("the pattern is valid"));

/// Whether a file of this name in a `.git` holds settings, or what `credential-store` saves.
pub fn is_settings_name(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with("config") || name == ".gitconfig" || name.contains("credentials")
}

/// The files of settings behind `dot_git`, which is a `.git` folder or a file that points to one.
pub fn settings_files(dot_git: &Path) -> Vec<PathBuf> {
    let follow = |file: &Path, label: &str| {
        let is_short = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= 4096);
        let text = is_short.then(|| fs::read_to_string(file).ok())??;
        Some(file.parent()?.join(text.strip_prefix(label)?.trim()))
    };
    let own = follow(dot_git, "gitdir:").unwrap_or_else(|| dot_git.to_owned());
    let common = follow(&own.join("commondir"), "");
    let (mut files, mut pending) = (Vec::new(), Vec::from_iter(common.into_iter().chain([own])));
    for _ in 0..MAX_INNER_FOLDERS {
        let Some(folder) = pending.pop() else { break };
        let entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
        // A submodule's name may have several steps, each of which is a plain folder.
        let is_repository = entries.iter().any(|entry| entry.file_name() == "HEAD");
        for entry in entries {
            let name = entry.file_name();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(is_settings_name(&name).then(|| entry.path()));
            } else if !is_repository || name == "modules" {
                pending.push(entry.path());
            }
        }
    }
    files
}

/// Each secret in a file of settings, with the name of its setting. Of an address only the login
/// is secret, so that the model still sees where a remote lies.
pub fn secrets(text: &str) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    for line in text.lines() {
        let setting = SETTING.captures(line).map(|setting| setting.extract().1);
        let [name, value] = setting.unwrap_or(["", line.trim()]);
        let mut add = |secret: &str| found.push((name, secret.to_owned()));
        let header = value.split_once(':').filter(|_| name.eq_ignore_ascii_case("extraheader"));
        if let Some((header, value)) = header {
            value.split_whitespace().last().filter(|_| is_secret(header, value)).map(&mut add);
        } else if let Some(answer) = ANSWER.captures(value).filter(|_| value.starts_with('!')) {
            add(&answer[1]);
        } else if !name.is_empty()
            && !value.contains("://")
            && !value.starts_with('!')
            && !NAMES_OF_KEYS.iter().any(|key| key.eq_ignore_ascii_case(name))
        {
            secret_texts(name, value).iter().for_each(|secret| add(secret));
        }
        // A section's name can hold an address too, as in `[url "https://token@host/"]`.
        for address in line.split(['"', ' ', '\t']) {
            address_secrets(address).for_each(|secret| add(&secret));
            for (user, password) in logins(address).filter(|(_, password)| !password.is_empty()) {
                // As a trace shows it. A password too short to mask alone is masked with its user.
                add(&BASE64_STANDARD.encode(format!("{user}:{password}")));
                if password.len() < crate::collect::MIN_SECRET_BYTES {
                    add(&format!("{user}:{password}"));
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use crate::Secrets;

    fn masked(settings: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add_file("app/.git/config", settings.as_bytes());
        secrets.mask().unwrap().apply(settings.as_bytes())
    }

    #[test]
    fn only_the_credential_is_masked() {
        for line in [
            "\turl = https://me:SECRET@a.test/a.git",
            "\tpushurl=\"https://SECRET@a.test/a\" # old",
            "# url = https://a.test/a?private_token=SECRET",
            "[url \"https://oauth2:SECRET@a.test/\"]",
            "\textraHeader = AUTHORIZATION: basic SECRET\r",
            "[http] extraheader = \"Private-Token: SECRET\"",
            "\thelper = \"!f() { echo username=me; echo password=SECRET; }; f\"",
            "\tsmtpPass = SECRET",
            "https://me:SECRET@a.test",
        ] {
            let settings = line.replace("SECRET", "c4nary-0123456789abcdef");
            assert_eq!(masked(&settings), line.replace("SECRET", "[masked]"));
        }
        assert_eq!(masked("url = https://me:pw1@a.test"), "url = https://[masked]@a.test");
    }

    #[test]
    fn other_settings_stay() {
        let settings = "[branch \"fix-1234-of-20270102-crash\"]\n\tsigningkey = 3AA5C34371567BD2\n\
             \turl = https://northwind-traders-platform@dev.test/northwind-traders-platform\n\
             \turl = git@a.test:org/a.git\n\textraheader = X-Trace: 0123456789\n\
             \thelper = \"!f() { echo password=$TOKEN; }; f\"\n\temail = first.last@example.test\n";
        assert_eq!(masked(settings), settings);
    }
}
