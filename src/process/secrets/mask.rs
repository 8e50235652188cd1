//! Replaces known secrets in output.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::tool::{Code, Result};

const REPLACEMENT: &[u8] = b"[masked]";

#[derive(Default)]
pub struct Mask(Option<AhoCorasick>);

impl Mask {
    pub(super) fn new(secrets: &BTreeSet<Vec<u8>>) -> Result<Self> {
        // The kind that is quickest to build: most masks are used once, on little text.
        let kind = Some(AhoCorasickKind::NoncontiguousNFA);
        let finder =
            (!secrets.is_empty()).then(|| AhoCorasick::builder().kind(kind).build(secrets));
        let too_many = |_| Code::TooLarge.error("There are too many secrets to mask.");
        finder.transpose().map(Self).map_err(too_many)
    }

    pub fn apply(&self, bytes: &[u8]) -> String {
        self.apply_within(bytes, 0..bytes.len())
    }

    /// The text of `bytes[shown]`. A secret that lies only partly in that range is masked too.
    pub fn apply_within(&self, bytes: &[u8], shown: Range<usize>) -> String {
        let mut text = Vec::with_capacity(shown.len());
        let mut position = shown.start;
        for secret in self.find(bytes) {
            if secret.end > shown.start && secret.start < shown.end {
                text.extend_from_slice(&bytes[position..secret.start.max(position)]);
                text.extend_from_slice(REPLACEMENT);
                position = secret.end.min(shown.end);
            }
        }
        text.extend_from_slice(&bytes[position..shown.end]);
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Where secrets are, in order. Those that overlap are joined, so that no end of one shows.
    fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut places: Vec<Range<usize>> = Vec::new();
        for found in self.0.iter().flat_map(|finder| finder.find_overlapping_iter(bytes)) {
            let mut place = found.range();
            while let Some(earlier) = places.pop_if(|earlier| earlier.end > place.start) {
                place.start = place.start.min(earlier.start);
            }
            places.push(place);
        }
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_and_cut_secrets_are_masked_whole() {
        let mask = Mask::new(&["abcdef", "defghi", "cd"].map(Vec::from).into()).unwrap();
        assert_eq!(mask.apply(b"<abcdefghi> <cd>"), "<[masked]> <[masked]>");
        assert_eq!(mask.apply_within(b"<abcdef>", 0..3), "<[masked]");
        assert_eq!(mask.apply_within(b"<abcdef>", 6..8), "[masked]>");
    }
}
