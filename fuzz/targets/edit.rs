//! Edit matching: an edit that changes nothing keeps every byte, and an exact one is `replace`.
#![no_main]

use toolbox_native::tools::files::edit::{FileEdit, replace::apply};

/// A small alphabet makes near matches common.
const PIECES: [&str; 12] = ["a", "b", "é", " ", "  ", "\t", "\n", "\n", "\r\n", "\r", "'", "’"];

libfuzzer_sys::fuzz_target!(|input: (bool, [Vec<u8>; 3])| {
    let (replace_all, parts) = input;
    let [text, old, new]: [String; 3] =
        parts.map(|part| part.iter().map(|&at| PIECES[usize::from(at) % PIECES.len()]).collect());
    if old.is_empty() {
        return;
    }
    let edited = |new: &str| {
        let edit = FileEdit { old_text: old.clone(), new_text: new.into(), replace_all };
        apply(&text, &edit).ok().map(|(edited, _)| edited)
    };
    let (unchanged, changed) = (edited(&old), edited(&new));
    assert_eq!(unchanged.is_some(), changed.is_some());
    assert!(unchanged.is_none_or(|unchanged| unchanged == text), "{text:?} {old:?}");
    if text.contains(&old) && !text.contains('\r') {
        assert!(changed.is_none_or(|changed| changed == text.replace(&old, &new)));
    }
});
