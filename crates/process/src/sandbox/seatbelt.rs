//! The Seatbelt profile of one command. Paths are parameters, so none is ever read as profile text.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use toolbox_secrets::blanked;
use toolbox_secrets::names::{BACKUPS, is_env_file, protected_patterns};
use toolbox_workspace::Policy;

use super::reach::Network;
use super::rules::{Area, Rules};

/// Of two rules that match, the later one holds. `mktemp` and `xcrun` ignore `TMPDIR`.
pub const BASE: &str = r#"(version 1)
(allow default)
(deny file-read-data file-write*)
(allow file-read-data (literal "/"))
(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))
(allow file-read-data file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/(tmp\.|xcrun_db)"))
(deny signal process-info*)
(allow signal process-info* (target same-sandbox))
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny appleevent-send lsopen job-creation)
"#;
/// A Mach service could connect on the command's behalf. These few are needed to run at all.
const NO_NETWORK: &str = r#"(deny network-outbound (remote ip))
(deny network-bind (local ip))
(deny mach-lookup)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"
  "com.apple.system.opendirectoryd.membership" "com.apple.system.notification_center"
  "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper" "com.apple.FSEvents"
  "com.apple.PowerManagement.control"))
"#;
const NO_SOCKETS: &str = "(deny network-outbound (remote unix-socket))\n";
const RESOLVER: &str = "(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))\n";
const READ: &str = "file-read-data";
const USE: &str = "file-read-data file-write*";

pub struct Profile {
    pub text: String,
    /// Arguments for `sandbox-exec`.
    pub parameters: Vec<OsString>,
}

impl Profile {
    pub fn of(rules: &Rules) -> Self {
        let mut profile = Self { text: BASE.to_owned(), parameters: Vec::new() };
        if !rules.unix_sockets {
            profile.text += NO_SOCKETS;
        }
        profile.text += if matches!(rules.network, Network::Off) { NO_NETWORK } else { RESOLVER };
        for (path, area) in rules.areas.iter().rev() {
            let inside = profile.filter("subpath", path);
            match area {
                Area::Hidden => profile.add("deny", USE, &inside),
                Area::Writable | Area::Private => {
                    profile.add("allow", &format!("{USE} network-outbound"), &inside)
                }
                _ => profile.add("allow", READ, &inside),
            }
            if path == rules.root || area == Area::Repository {
                profile.protect(rules, path, if area == Area::Repository { READ } else { USE });
            }
        }
        let common =
            rules.repository.as_ref().map_or(rules.root.join(".git"), |it| it.common.clone());
        for part in ["hooks", "config"] {
            if common.exists() && rules.policy.protects(&format!(".git/{part}"), part == "hooks") {
                let inside = profile.filter("subpath", common.join(part));
                profile.add("deny", "file-write*", &inside);
            }
        }
        profile
    }

    /// Closes the protected names below `top`, and gives `access` back to the exceptions.
    fn protect(&mut self, rules: &Rules, top: &Path, access: &str) {
        let inside = self.filter("subpath", top);
        let mut add = |is_open: bool, expression: String| {
            let filter = format!("(require-all {inside} {})", self.filter("regex", expression));
            if is_open {
                self.add("allow", access, &filter)
            } else {
                self.add("deny", USE, &filter)
            }
        };
        let end = format!("{}?$", translate(&format!("{{{}}}", BACKUPS.join(","))));
        for pattern in protected_patterns().filter(|it| it != ".git" && !it.starts_with('/')) {
            let name = pattern.trim_start_matches('!').trim_start_matches("**/");
            add(
                pattern.starts_with('!'),
                format!("/{}{}", translate(name), if name.ends_with('/') { "" } else { &end }),
            );
        }
        Policy::PACKAGE_FOLDERS.iter().for_each(|name| add(true, format!("/{name}/")));
        rules.patterns.allow.iter().for_each(|pattern| add(true, anchored(top, pattern)));
        rules.patterns.deny.iter().for_each(|pattern| add(false, anchored(top, pattern)));

        // A profile cannot look into a file, so those at the top are judged here.
        let policy = rules.policy.on_disk(top);
        for entry in top.read_dir().into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let is_plain = || {
                (name == ".npmrc" || is_env_file(&name))
                    && fs::read_to_string(&path).is_ok_and(|text| blanked(&text) == text)
            };
            let is_listed = policy.by_name().protects(&name, false) && !policy.denies(&name, false);
            if is_listed && path.is_file() && (!policy.protects(&name, false) || is_plain()) {
                let file = self.filter("literal", path);
                self.add("allow", READ, &file);
            }
        }
    }

    fn filter(&mut self, kind: &str, value: impl AsRef<OsStr>) -> String {
        let index = self.parameters.len();
        let mut parameter = OsString::from(format!("-DP{index}="));
        parameter.push(value);
        self.parameters.push(parameter);
        format!("({kind} (param \"P{index}\"))")
    }

    fn add(&mut self, verdict: &str, operations: &str, filter: &str) {
        self.text += &format!("({verdict} {operations} {filter})\n");
    }
}

/// The regular expression for what a user's gitignore pattern matches below `top`.
fn anchored(top: &Path, pattern: &str) -> String {
    let top = top.to_string_lossy();
    let pattern = pattern.strip_prefix(&*top).unwrap_or(pattern).trim_end_matches('/');
    let depth = if pattern.contains('/') { "" } else { "(.*/)?" };
    let name = pattern.strip_prefix("./").unwrap_or(pattern).trim_start_matches('/');
    format!("^{}/{depth}{}(/|$)", top.chars().map(literal).collect::<String>(), translate(name))
}

/// From a glob to a regular expression that ignores case.
fn translate(mut glob: &str) -> String {
    let mut expression = String::new();
    while let Some(first) = glob.chars().next() {
        let (length, part) = match (first, glob.find(']')) {
            _ if glob.starts_with("**/") => (3, "(.*/)?".into()),
            _ if glob.starts_with("**") => (2, ".*".into()),
            ('*', _) => (1, "[^/]*".into()),
            ('?', _) => (1, "[^/]".into()),
            ('{', _) if glob.contains('}') => {
                let end = glob.find('}').unwrap_or_default();
                let choices: Vec<_> = glob[1..end].split(',').map(translate).collect();
                (end + 1, format!("({})", choices.join("|")))
            }
            // As in the policy, `[id]` is also a name.
            ('[', Some(end)) => (
                end + 1,
                format!("({}|\\[{}])", glob[..=end].replace("[!", "[^"), translate(&glob[1..end])),
            ),
            (letter, _) if letter.is_ascii_alphabetic() => {
                (1, format!("[{}{}]", letter.to_ascii_lowercase(), letter.to_ascii_uppercase()))
            }
            (other, _) => (other.len_utf8(), literal(other)),
        };
        expression += &part;
        glob = &glob[length..];
    }
    expression
}

fn literal(character: char) -> String {
    "\\.+*?()|[{^$".contains(character).then_some('\\').into_iter().chain([character]).collect()
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;
    use crate::sandbox::rules::tests::rules_for;

    /// What the last rule with a matching expression says.
    fn is_closed(profile: &Profile, path: &str) -> bool {
        let verdict = |line: &str| {
            let index: usize =
                line.split_once("(regex (param \"P")?.1.split('"').next()?.parse().ok()?;
            let (_, expression) = profile.parameters[index].to_str()?.split_once('=')?;
            Regex::new(expression).unwrap().is_match(path).then(|| line.starts_with("(deny"))
        };
        profile.text.lines().rev().find_map(verdict).unwrap_or(false)
    }

    #[test]
    fn the_expressions_agree_with_the_policy() {
        let rules =
            rules_for("/a (1)/data".as_ref(), &[".env.test"], &["data", "./app/[id]", "**/*.db"]);
        let profile = Profile::of(&rules);
        let paths = ".env a/.ENV.local .env.example .env.test tls.key id_rsa.bak id_rsa.pub x/.ssh/k \
                     src/a.ts data/a x/data app/[id]/a x/app/[id] a/b.db environment \
                     .env~ a.key.old secrets.prod.yaml id_rsa_test.go";
        for path in paths.split(' ') {
            let expected = rules.policy.protects(path, false);
            assert_eq!(is_closed(&profile, &format!("/a (1)/data/{path}")), expected, "{path}");
        }
        assert!(!profile.text.contains("/a (1)"));
    }

    #[test]
    fn what_mktemp_makes_is_open_and_its_neighbours_are_not() {
        let profile = Profile::of(&rules_for("/a".as_ref(), &[], &[]));
        let is_open = |name: &str| {
            let path = format!("/private/var/folders/zz/k3_9x0000gn/T/{name}");
            let rules = profile.text.lines().filter_map(|line| {
                line.strip_prefix("(allow file-read-data file-write* (regex #\"")?.split('"').next()
            });
            rules.map(|rule| Regex::new(rule).unwrap()).any(|rule| rule.is_match(&path))
                && !is_closed(&profile, &path)
        };
        let names = ["tmp.Xk3fQ9", "tmp.Xk3fQ9/src/a.c", "com.example.app/state", "tmpfile"];
        assert_eq!(names.map(is_open), [true, true, false, false]);
    }

    #[test]
    fn without_a_network_mach_services_are_closed_too() {
        let mut rules = rules_for("/a".as_ref(), &[], &[]);
        assert!(!Profile::of(&rules).text.contains("(deny mach-lookup)"));
        rules.network = Network::Off;
        assert!(Profile::of(&rules).text.contains("(deny mach-lookup)"));
    }
}
