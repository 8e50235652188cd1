//! Whether a variable looks secret, by its name or by its value.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::login::logins;
use crate::words::is_wordlike;

/// Secret as a word of a name, but not inside one.
const WORDS: &[&str] = &["PW", "PAT", "DSN", "JWT", "SALT", "CREDS"];
/// Secret at the end of a word too, as in `PGPASSWORD` and `MASTERKEY`.
const ENDINGS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "KEY",
    "KEYS",
    "PASS",
    "PWD",
    "AUTHORIZATION",
    "COOKIE",
    "WEBHOOK",
];
/// Words that only happen to end like that.
const LOOKALIKES: &str = "MONKEY DONKEY TURKEY HOCKEY HOTKEY HOTKEYS PUBKEY PUBLICKEY SORTKEY \
                          CACHEKEY PARTITIONKEY BYPASS COMPASS ASKPASS OLDPWD";
/// Before `KEY` or `COOKIE`, these say that the value is the name of something.
const KEYS_OF_DATA: &str = "SORT SORTING PARTITION CACHE STORAGE FOREIGN HASH RANGE ROUTING OBJECT \
                            S3 PROJECT QUERY ORDER GROUP INDEX LOOKUP STATE QUEUE LOCALE THEME";
/// A name that ends in one of these says something about a secret, and does not hold it.
const ABOUT: &str = "FILE PATH DIR URL URI ENDPOINT HOST DOMAIN NAME TYPE TTL PREFIX SUFFIX ROUTE \
                     ISSUER AUDIENCE SAMESITE SECURE ALGORITHM ALG EXPIRY EXPIRES EXPIRATION \
                     LIFETIME TIMEOUT LENGTH SIZE LIMIT ENABLED MODE PROVIDER PROVIDERS \
                     REGION FORMAT";
const HARMLESS: &[&str] = &["PWD", "COREPACK_INTEGRITY_KEYS"];
/// Text of this length is taken for a key, not for a word or a user's name.
pub const KEY_BYTES: usize = 20;

/// How the keys of well-known services begin.
const PREFIXES: &[&str] =
    &["sk-", "sk_live_", "sk_test_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-"];
/// What gives away a connection string, a header, a signed URL or a key, in lower case.
const MARKS: &[&str] = &[
    "password=",
    "pwd=",
    "secret=",
    "accesskey=",
    "accountkey=",
    "api_key=",
    "api-key=",
    "token=",
    "authorization:",
    "private key-",
];

/// The parameters of a URL that hold a secret, beside those with the name of a secret variable.
const PARAMETERS: &[&str] = &["sig", "signature", "x-amz-signature", "x-goog-signature"];

/// What a name says of its value.
#[derive(PartialEq)]
enum Name {
    Harmless,
    /// A secret word is followed by others, as in `SECRET_KEY_BASE` and `COOKIE_POLICY`.
    Doubtful,
    Secret,
}

pub fn is_secret(name: &str, value: &str) -> bool {
    judge(name, value) != Name::Harmless || is_secret_value(value)
}

/// What to mask of a variable: its value, and the parts that a program may print on their own.
pub fn secret_texts<'a>(name: &str, value: &'a str) -> Vec<Cow<'a, str>> {
    let name = judge(name, value);
    let is_named = |text| name == Name::Secret || (name == Name::Doubtful && !is_plain(text));
    if !is_named(value) && !is_secret_value(value) {
        return Vec::new();
    }
    // The commas of a URL or of JSON do not separate secrets.
    let is_list = !value.contains("://") && !value.starts_with('{');
    let items = value.split(',').map(str::trim);
    let items = items.filter(|item| (is_list && is_named(item)) || is_secret_value(item));
    let texts = items.chain([value]).chain(header_token(value)).map(Cow::from);
    texts.chain(address_secrets(value)).collect()
}

/// The secret parts of the addresses in `text`, both as written and decoded.
pub fn address_secrets(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let encoded = credentials(text).chain(url_parameters(text));
    encoded.flat_map(|text| [text.into(), percent_decode_str(text).decode_utf8_lossy()])
}

fn judge(name: &str, value: &str) -> Name {
    if HARMLESS.contains(&name) || name.starts_with("GIT_CONFIG_KEY_") {
        return Name::Harmless;
    }
    let name = name.to_ascii_uppercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let is_secret_word = |word: &str| {
        let has_ending = ENDINGS.iter().any(|end| word.ends_with(end));
        WORDS.contains(&word)
            || (has_ending && !LOOKALIKES.split(' ').any(|other| word.ends_with(other)))
            || (word.ends_with("TOKENS") && !name.contains("MAX") && !is_number(value))
    };
    let last = words.next_back().unwrap_or_default();
    let is_of_data = |kind: &str| {
        let rest = name.strip_suffix("_KEY").or(name.strip_suffix("_COOKIE"));
        rest.is_some_and(|rest| rest.rsplit('_').next() == Some(kind))
    };
    if KEYS_OF_DATA.split(' ').any(is_of_data) && is_wordlike(value) {
        Name::Harmless
    } else if last == "AUTH" || is_secret_word(last) || name.ends_with("WEBHOOK_URL") {
        Name::Secret
    } else if (words.any(is_secret_word) || name.ends_with("AUTH_HEADER"))
        && !ABOUT.split(' ').any(|word| word == last)
    {
        Name::Doubtful
    } else {
        Name::Harmless
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || b"_.,".contains(&byte))
}

/// Reads like a setting: `strict`, `Lax`, `/reset`, `X-Api-Key` or `3600`.
fn is_plain(text: &str) -> bool {
    let is_word = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_uppercase())
            || word.bytes().enumerate().all(|(at, byte)| {
                byte.is_ascii_lowercase() || (at == 0 && byte.is_ascii_uppercase())
            })
    };
    text.len() < KEY_BYTES
        && (is_number(text) || text.split(['/', '-', '_', '.', ' ']).all(is_word))
}

fn is_secret_value(value: &str) -> bool {
    let has_mark = || {
        let value = value.to_ascii_lowercase();
        MARKS.iter().any(|mark| value.contains(mark))
    };
    (value.len() >= KEY_BYTES && PREFIXES.iter().any(|prefix| value.starts_with(prefix)))
        || (value.contains('@') && credentials(value).next().is_some())
        || (value.contains('?') && url_parameters(value).next().is_some())
        || (value.contains(['=', ' ']) && (has_mark() || header_token(value).is_some()))
}

/// The password of each address in `text`, and a key in the user's place.
fn credentials(text: &str) -> impl Iterator<Item = &str> {
    // The name of an organisation or a mail address can be as long as a key.
    let is_key = |user: &str| {
        user.len() >= KEY_BYTES
            && !is_wordlike(user)
            && !user.contains('@')
            && !user.contains("%40")
    };
    logins(text)
        .flat_map(move |(user, password)| [if is_key(user) { user } else { "" }, password])
        .filter(|text| !text.is_empty())
}

/// The secret values in the query of a URL.
fn url_parameters(text: &str) -> impl Iterator<Item = &str> {
    let query = text.split_once("://").and_then(|(_, rest)| rest.split_once('?'));
    let pairs = query.into_iter().flat_map(|(_, query)| query.split(['&', '#', ' ']));
    pairs.filter_map(|pair| {
        let (name, value) = pair.split_once('=')?;
        let is_signature = PARAMETERS.iter().any(|known| known.eq_ignore_ascii_case(name));
        (!value.is_empty() && (is_signature || judge(name, value) == Name::Secret)).then_some(value)
    })
}

/// What follows `Bearer` or `Basic` in the value of an `Authorization` header.
fn header_token(text: &str) -> Option<&str> {
    let mut words = text.rsplit([' ', ':']);
    let (token, scheme) = (words.next()?, words.next()?);
    let is_basic = scheme.eq_ignore_ascii_case("basic") && !is_plain(token);
    (is_basic || scheme.eq_ignore_ascii_case("bearer")).then_some(token)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        let secret = "DEMO_API_KEY GH_TOKEN PGPASSWORD MYSQL_PWD AWS_ACCESS_KEY_ID SECRET_KEY_BASE \
                      npm_config__authToken npm_config__auth SLACK_WEBHOOK_URL KEY2 stripeApiKey \
                      API_TOKENS SMTPPASS MASTERKEY ENCRYPTIONKEY SIGNINGKEY";
        for name in secret.split(' ') {
            assert!(is_secret(name, "value"), "{name}");
        }
        let harmless = "PATH PWD OLDPWD HOME MONKEY KEYBOARD MAX_TOKENS TOKENIZERS_PARALLELISM \
                        GIT_AUTHOR_NAME SSH_AUTH_SOCK AUTH_URL TOKEN_FILE GIT_CONFIG_KEY_0 GIT_ASKPASS \
                        COOKIE_SAMESITE JWT_ISSUER CACHE_KEY_PREFIX PASSWORD_RESET_ROUTE PROXY_BYPASS \
                        SORT_KEY VITE_STORAGE_KEY";
        for name in harmless.split(' ') {
            assert!(!is_secret(name, "value"), "{name}");
        }
    }

    #[test]
    fn values_give_themselves_away() {
        for value in [
            "postgres://app:p@ss@db/app",
            "redis://:hunter2@cache",
            "app:hunter2@tcp(db:3306)/app",
            "Server=db;User Id=sa;Password=x",
            "Server=db;Uid=sa;Pwd=x",
            "Endpoint=sb://bus.test/;SharedAccessKeyName=root;SharedAccessKey=x",
            "AuthType=App;ClientId=1;ClientSecret=x",
            "sk-0123456789abcdefghij",
            "-----BEGIN RSA PRIVATE KEY-----",
        ] {
            assert!(is_secret("X", value), "{value}");
        }
        for value in [
            "http://localhost:3000/@scope",
            "http://localhost:3000?next=/u/@me",
            "http://localhost:${PORT}/@vite/client",
            "http://[::1]:3000/@scope",
            "https://registry.test/@scope",
            "mongodb://h1:27017,h2:27017/db?appName=svc@prod",
            r#"{"api":"http://localhost:3000","pkg":"a/b","mail":"me@x.test"}"#,
            "file://C:/me@home",
            "ssh://git@host:22/repo",
            "git+ssh://git@host:org/repo.git@v1.2.3",
            "http://localhost:${PORT:-3000}/@vite/client",
            "http://localhost:$PORT/@vite/client",
            "http://localhost:%PORT%/@vite/client",
            "http://localhost:{{port}}/@vite/client",
            "https://x.test?family=Inter:wght@400",
            "docker://registry.test:5000/app@sha256:12ab",
            "postgres://db:5432/app?user=me@corp",
            "{'api':'http://localhost:3000','pkg':'/@x'}",
            "ssh://host:22/repo@v1",
            "jdbc:oracle:thin:@//db:1521/app",
            "mailto:me@x.test",
            "npm:ai@5",
            "node:20@sha256:12ab",
            "git@host:org/repo",
            "/usr/bin:/opt/node@20/bin",
            "sk-SK",
            "",
        ] {
            assert!(!is_secret("X", value), "{value}");
        }
    }

    #[test]
    fn a_password_may_hold_a_slash() {
        for user in ["", "u", "app", "me@x.test"] {
            for password in ["Zk9/Qw7", "/Qw7+=", "9Zk/Qw7/", "Zk9/Qw7@rT2"] {
                let url = format!("postgres://{user}:{password}@db:5432/app?mail=a@b");
                assert_eq!(credentials(&url).collect::<Vec<_>>(), [password], "{url}");
            }
        }
    }
}
