//! Whether a variable looks secret, by its name or by its value.

/// Secret as a word of a name, but not inside one: `MONKEY` and `BYPASS` are harmless.
const WORDS: &[&str] = &["KEY", "KEYS", "PASS", "PW", "PWD", "PAT", "DSN", "JWT", "SALT", "CREDS"];
/// Secret at the end of a word too, as in `PGPASSWORD`.
const ENDINGS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "APIKEY",
    "ACCESSKEY",
    "SECRETKEY",
    "PRIVATEKEY",
    "AUTHORIZATION",
    "COOKIE",
    "WEBHOOK",
];
/// A name that ends in one of these says something about a secret, and does not hold it.
const ABOUT: &[&str] =
    &["FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "DOMAIN", "NAME", "TYPE", "TTL"];
const HARMLESS: &[&str] = &["PWD", "COREPACK_INTEGRITY_KEYS"];

/// How the keys of well-known services begin.
const PREFIXES: &[&str] =
    &["sk-", "sk_live_", "sk_test_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-"];
/// What gives away a connection string, a header, a signed URL or a key, in lower case.
const MARKS: &[&str] = &[
    "password=",
    "accountkey=",
    "api_key=",
    "api-key=",
    "token=",
    "authorization:",
    "private key-",
];

pub fn is_secret(name: &str, value: &str) -> bool {
    is_secret_name(name) || is_secret_value(value)
}

/// The password in `scheme://user:password@host`, wherever in `text` that is.
pub fn url_password(text: &str) -> Option<&str> {
    text.split("://").skip(1).find_map(|rest| {
        let authority = rest.split(['/', ' ']).next()?;
        let (_, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        Some(password).filter(|password| !password.is_empty())
    })
}

fn is_secret_name(name: &str) -> bool {
    if HARMLESS.contains(&name) || name.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    let name = name.to_ascii_uppercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    match words.clone().next_back() {
        Some("AUTH") => true,
        Some(last) if ABOUT.contains(&last) => name.ends_with("WEBHOOK_URL"),
        _ => {
            words.any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end)))
        }
    }
}

fn is_secret_value(value: &str) -> bool {
    let has_mark = || {
        let value = value.to_ascii_lowercase();
        MARKS.iter().any(|mark| value.contains(mark))
    };
    (value.len() >= 20 && PREFIXES.iter().any(|prefix| value.starts_with(prefix)))
        || (value.contains('@') && url_password(value).is_some())
        || (value.contains(['=', ' ']) && has_mark())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        let secret = "DEMO_API_KEY GH_TOKEN PGPASSWORD MYSQL_PWD AWS_ACCESS_KEY_ID SECRET_KEY_BASE \
                      npm_config__authToken npm_config__auth SLACK_WEBHOOK_URL KEY2 stripeApiKey";
        for name in secret.split(' ') {
            assert!(is_secret(name, "value"), "{name}");
        }
        let harmless = "PATH PWD OLDPWD HOME MONKEY KEYBOARD MAX_TOKENS TOKENIZERS_PARALLELISM \
                        GIT_AUTHOR_NAME SSH_AUTH_SOCK AUTH_URL TOKEN_FILE GIT_CONFIG_KEY_0 GIT_ASKPASS";
        for name in harmless.split(' ') {
            assert!(!is_secret(name, "value"), "{name}");
        }
    }

    #[test]
    fn values_give_themselves_away() {
        for value in [
            "postgres://app:p@ss@db/app",
            "redis://:hunter2@cache",
            "Server=db;User Id=sa;Password=x",
            "sk-0123456789abcdefghij",
            "-----BEGIN RSA PRIVATE KEY-----",
        ] {
            assert!(is_secret("X", value), "{value}");
        }
        for value in ["http://localhost:3000/@scope", "ssh://git@host:22/repo", "sk-SK", ""] {
            assert!(!is_secret("X", value), "{value}");
        }
    }
}
