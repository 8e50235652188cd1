//! Replaces secrets in text.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Regex, bytes};
use toolbox_core::{Code, Result};

use crate::login::logins;
use crate::words::is_whole;

const MARKER: &str = "[masked]";
/// The usual stand-in for the password of an address.
const PASSWORD_MARKER: &str = "***";

/// A password in a connection string or a query, such as `Password=pw;` or `pwd='p w'`.
static PASSWORD_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u:password|passwd|\bpwd)=("[^"]*"|'[^']*'|\{[^}]*\}|[^;\n=]+;|[^;&\s]+)"#)
        .expect("the pattern is valid")
});

/// What comes before a credential: `://user:`, `Bearer `, or a name, which is captured, and a sign.
static LEAD: LazyLock<bytes::Regex> = LazyLock::new(|| {
    let after_name = r#"([\w.-]+)\\?["']?[ \t]*(?:=>?|:)[ \t]*\\?["'`]?"#;
    bytes::Regex::new(&format!(r"(?i-u)(?:://[\w.%@+-]*:|bearer |{after_name})$"))
        .expect("the pattern is valid")
});
const MAX_LEAD_BYTES: usize = 200;
/// After a name that ends like this, any known word is a credential. `key` has too many other uses.
const CREDENTIAL_NAMES: &[&str] = &["password", "passwd", "pass", "pwd", "secret", "token"];

/// Hides known secrets.
#[derive(Default)]
pub struct Mask {
    finder: Option<AhoCorasick>,
    /// In the finder's order.
    patterns: Vec<Pattern>,
    is_utf16: bool,
    has_masked: AtomicBool,
}

struct Pattern {
    text: Vec<u8>,
    /// For an ordinary word, which is masked only where it stands as a credential: its variable.
    name: Option<String>,
}

impl Mask {
    /// Each of `words` comes with the name of its variable.
    pub(crate) fn new(secrets: BTreeSet<Vec<u8>>, words: Vec<(String, String)>) -> Result<Self> {
        let secrets = secrets.into_iter().map(|text| Pattern { text, name: None });
        let words =
            words.into_iter().map(|(text, name)| Pattern { text: text.into(), name: Some(name) });
        Self::build(secrets.chain(words).collect(), false)
    }

    /// For keys that were sent to a service, which may quote them back escaped or in another case.
    pub fn of_keys<'a>(keys: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let forms = keys.into_iter().filter(|key| !key.is_empty()).flat_map(|key| {
            [
                key.to_owned(),
                key.escape_default().to_string(),
                form_urlencoded::byte_serialize(key.as_bytes()).collect(),
                utf8_percent_encode(key, NON_ALPHANUMERIC).to_string(),
            ]
        });
        Self::build(forms.map(|form| Pattern { text: form.into(), name: None }).collect(), true)
    }

    /// The same keys, for bytes in UTF-16 of either order.
    pub fn for_utf16(&self) -> Result<Self> {
        let widen = |pattern: &Pattern| Pattern { text: widened(&pattern.text), name: None };
        Ok(Self { is_utf16: true, ..Self::build(self.patterns.iter().map(widen).collect(), true)? })
    }

    fn build(patterns: Vec<Pattern>, ignores_case: bool) -> Result<Self> {
        let mut builder = AhoCorasick::builder();
        // The kind that is quickest to build: most masks are used once, on little text.
        builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).ascii_case_insensitive(ignores_case);
        let texts = patterns.iter().map(|pattern| &pattern.text);
        let finder = (!patterns.is_empty()).then(|| builder.build(texts));
        let too_many = |_| Code::TooLarge.error("There are too many secrets to mask.");
        Ok(Self { finder: finder.transpose().map_err(too_many)?, patterns, ..Self::default() })
    }

    pub fn apply(&self, bytes: &[u8]) -> String {
        self.apply_within(bytes, 0..bytes.len())
    }

    /// The text of `bytes[shown]`. A secret that lies only partly in that range is masked too.
    pub fn apply_within(&self, bytes: &[u8], shown: Range<usize>) -> String {
        String::from_utf8_lossy(&replace(bytes, shown, self.find(bytes), MARKER.as_bytes()))
            .into_owned()
    }

    /// For bytes that need not be UTF-8. Gives nothing if they hold no secret.
    pub fn apply_to_bytes(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut found = self.find(bytes).peekable();
        found.peek()?;
        let marker = if self.is_utf16 { widened(MARKER.as_bytes()) } else { MARKER.into() };
        Some(replace(bytes, 0..bytes.len(), found, &marker))
    }

    fn find(&self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let found = self.finder.iter().flat_map(move |finder| finder.find_overlapping_iter(bytes));
        let found = found.filter(move |found| {
            let name = self.patterns[found.pattern()].name.as_ref();
            name.is_none_or(|name| is_credential(bytes, found.range(), name))
        });
        let found = found.inspect(|_| self.has_masked.store(true, Ordering::Relaxed));
        found.map(|secret| secret.range())
    }

    /// How many bytes at the end of `bytes` could be the start of a secret. Output that is still
    /// being written holds them back.
    pub fn unfinished(&self, bytes: &[u8]) -> usize {
        let starts = self.patterns.iter().filter_map(|Pattern { text, .. }| {
            (1..text.len().min(bytes.len() + 1)).rfind(|&count| bytes.ends_with(&text[..count]))
        });
        starts.max().unwrap_or(0)
    }

    /// A sentence for the model, if one of `shown` holds something that this mask replaced.
    pub fn note<'a>(&self, shown: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let is_shown = || shown.into_iter().any(|text| text.contains(MARKER));
        (self.has_masked.load(Ordering::Relaxed) && is_shown())
            .then(|| format!("{MARKER} hides a secret, and is not the real text."))
    }
}

/// ASCII in UTF-16, less the one outer NUL by which the two byte orders differ.
fn widened(text: &[u8]) -> Vec<u8> {
    text.iter().flat_map(|&byte| [0, byte]).skip(1).collect()
}

/// Whether the word at `place` follows the name of its own variable, or any sign of a credential.
fn is_credential(bytes: &[u8], place: Range<usize>, variable: &str) -> bool {
    let before = &bytes[place.start.saturating_sub(MAX_LEAD_BYTES)..place.start];
    let lead = is_whole(bytes, place.start, place.end).then(|| LEAD.captures(before)).flatten();
    lead.is_some_and(|lead| {
        lead.get(1).is_none_or(|name| {
            let name = String::from_utf8_lossy(name.as_bytes()).to_ascii_lowercase();
            // In a diff, a sign comes before the name.
            name.trim_start_matches('-').eq_ignore_ascii_case(variable)
                || CREDENTIAL_NAMES.iter().any(|end| name.ends_with(end))
        })
    })
}

/// Hides the password of each address and connection string in `text`.
pub fn mask_passwords(text: &str) -> String {
    let words = text.split_whitespace().map(|word| word.trim_matches(['"', '\'', '`', '(', ',']));
    let in_addresses = words.flat_map(logins).map(|(_, password)| password);
    let settings = PASSWORD_SETTING.captures_iter(text).filter_map(|setting| setting.get(1));
    let in_settings = settings.map(|value| value.as_str().trim_end_matches(';'));
    let place = |password: &str| {
        let start = password.as_ptr().addr() - text.as_ptr().addr();
        start..start + password.len()
    };
    let passwords = in_addresses.chain(in_settings).filter(|password| !password.is_empty());
    let mut places: Vec<_> = passwords.map(place).collect();
    places.sort_by_key(|place| place.end);
    let masked =
        replace(text.as_bytes(), 0..text.len(), places.into_iter(), PASSWORD_MARKER.as_bytes());
    String::from_utf8_lossy(&masked).into_owned()
}

/// `secrets` come in the order of their ends. Those that overlap are joined, so that no part shows.
fn replace(
    bytes: &[u8],
    shown: Range<usize>,
    secrets: impl Iterator<Item = Range<usize>>,
    marker: &[u8],
) -> Vec<u8> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for mut secret in secrets {
        while let Some(earlier) = joined.pop_if(|earlier| earlier.end > secret.start) {
            secret.start = secret.start.min(earlier.start);
        }
        joined.push(secret);
    }
    let mut text = Vec::with_capacity(shown.len());
    let mut position = shown.start;
    for secret in joined.iter().filter(|it| it.end > shown.start && it.start < shown.end) {
        text.extend_from_slice(&bytes[position..secret.start.max(position)]);
        text.extend_from_slice(marker);
        position = secret.end.min(shown.end);
    }
    text.extend_from_slice(&bytes[position..shown.end]);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_and_cut_secrets_are_masked_whole() {
        let mask = Mask::new(["abcdef", "defghi", "cd"].map(Vec::from).into(), Vec::new()).unwrap();
        assert_eq!(mask.apply(b"<abcdefghi> <cd>"), "<[masked]> <[masked]>");
        assert_eq!(mask.apply_within(b"<abcdef>", 0..3), "<[masked]");
        assert_eq!(mask.apply_within(b"<abcdef>", 6..8), "[masked]>");
        assert_eq!(
            ["<abc", "<abx", "abcde", "", "<a", "pasta"].map(|it| mask.unfinished(it.as_bytes())),
            [3, 0, 5, 0, 1, 1]
        );
    }

    #[test]
    fn passwords_are_masked_where_they_stand_as_one() {
        for (text, masked) in [
            ("no route to pg://app:app@db/app.", "no route to pg://app:***@db/app."),
            ("bad DSN \"app:pw@tcp(db:3306)/app\"", "bad DSN \"app:***@tcp(db:3306)/app\""),
            ("Server=db;Password=p w;Uid=sa", "Server=db;Password=***;Uid=sa"),
            ("host=db password='p w' port=1", "host=db password=*** port=1"),
            ("pg://db/app?password=pw&ssl=1", "pg://db/app?password=***&ssl=1"),
        ] {
            assert_eq!(mask_passwords(text), masked);
        }
        for text in ["GET http://localhost:3000/@scope failed", "column \"password\" is missing"] {
            assert_eq!(mask_passwords(text), text);
        }
    }
}
