//! The one table of files that hold secrets. The file tools, the diff, the sandbox and the mask all
//! go by it.

mod harmless;

pub use harmless::{are_certificates, is_harmless};

/// Files of variables, whose values are also masked in output.
#[rustfmt::skip]
const ENV_FILES: &[&str] = &[
    ".env", ".env.*", ".env-*", ".env_*", "*.env", "*.env.local", ".envrc", ".envrc.*", ".dev.vars",
    ".dev.vars.*",
];

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "id_{rsa,dsa,ecdsa,ed25519}", "id_{rsa,dsa,ecdsa,ed25519}[-_.]*", "ssh_host_*_key", "*.pem",
    "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore",
];

/// Settings and state that hold secrets in the clear.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "{secrets,.secrets,secrets.*}.{json,toml,yaml,yml}", "credentials.json", "client_secret*.json",
    "application_default_credentials.json", "*{service-account,service_account,serviceaccount}*.json",
    "*firebase-adminsdk*.json", "*.tfstate", "*.tfstate.*", "kubeconfig", "kubeconfig-*",
    "kubeconfig.{yaml,yml}", "*.kubeconfig", ".htpasswd", ".s3cfg", "*.{tfvars,tfvars.json}",
    "*.{tfbackend,tfplan}", "tfplan", "*.pkrvars.{hcl,json}",
];

/// Names that fit a pattern above, and by convention hold no secret.
#[rustfmt::skip]
const SAMPLES: &[&str] = &[
    "*.example", "*.sample", "*.template", "*.tpl", "*.dist", "*.schema", "*-example", "*-sample",
    "*-template", "*_example", "*_sample", "*_template", "*example.env", "*sample.env",
    "*template.env", ".env.example.*", "*.d.ts", "*.pub",
];

/// More of those: source code and folders of it, and Helm's templates, which only refer to values.
#[rustfmt::skip]
const SOURCES: &[&str] = &[
    "*.{example,sample,template,schema}.{json,toml,yaml,yml}", "**/templates/secrets.{yaml,yml}",
    "{id_,kubeconfig-}*.{c,go,h,java,js,md,py,rb,rs,sh,ts}", "kubeconfig/", "kubeconfig-*/",
    "?*.env/", "*{example,sample,template}.{tfvars,tfvars.json,tfbackend,pkrvars.hcl}", "tfplan/",
];

/// A copy under one of these endings is as secret as its original.
pub const BACKUPS: &[&str] = &["~", ".bak", ".backup", ".old", ".orig", ".save"];

/// Where programs keep their logins: in the home folder as a rule, but secret wherever they lie.
const STORES: &[&str] = &[
    ".aws/credentials",
    ".aws/sso/",
    ".azure/",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud/",
    ".config/gh/",
    ".config/git/credentials",
    ".docker/config.json",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg/",
    ".kube/config",
    ".local/share/keyrings/",
    ".my.cnf",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".password-store/",
    ".pgpass",
    ".pypirc",
    ".ssh/",
    ".terraform.d/credentials.tfrc.json",
    ".terraformrc",
    ".vault-token",
    "Library/Keychains/",
];

/// These are secret as a whole in the home folder. In a project they hold deployment settings.
const HOME_ONLY: &[&str] = &[".aws/", ".kube/"];

/// A repository's settings can hold a token, and its objects any protected file that it tracks.
/// The server's own environment is within reach under `confine: false`.
const OTHERS: &[&str] = &[".git", ".secrets", "/proc/**/environ"];

/// The protected set, as gitignore patterns.
pub fn protected_patterns() -> impl Iterator<Item = String> {
    let names = [ENV_FILES, KEYS, SETTINGS, OTHERS].into_iter().flatten().map(|&name| name.into());
    let samples = SAMPLES.iter().chain(SOURCES).map(|sample| format!("!{sample}"));
    names.chain(samples).chain(STORES.iter().map(|store| format!("**/{store}")))
}

/// The paths in a home folder that hold credentials.
pub fn home_stores() -> impl Iterator<Item = &'static str> {
    let paths = [STORES, HOME_ONLY, ENV_FILES].into_iter().flatten();
    paths.filter(|path| !path.contains('*')).map(|path| path.trim_end_matches('/'))
}

/// The name that a backup was made from.
pub fn original_of(name: &str) -> Option<&str> {
    BACKUPS.iter().find_map(|ending| name.strip_suffix(ending))
}

pub fn is_env_file(name: &str) -> bool {
    let name = original_of(name).unwrap_or(name);
    let fits = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    };
    ENV_FILES.iter().any(|pattern| fits(pattern)) && !SAMPLES.iter().any(|pattern| fits(pattern))
}
