//! PDF, a page at a time.
//!
//! The file is loaded once, and pdf-inspector lays out small excerpts of it. So `pages` costs only
//! those pages, and the call's abort and deadline are seen between excerpts.

mod excerpt;
mod ink;
mod measure;
mod omitted;
mod operators;
mod rise;

use std::sync::LazyLock;

use lopdf::{Document, LoadOptions};
use memchr::memmem;
use pdf_inspector::{PageMarkdown, RegionText};
use regex::Regex;
use toolbox_core::Call;

use self::excerpt::Excerpt;
use self::ink::Ink;
use self::measure::MAX_OBJECT_STREAM_BYTES;
use crate::failure::{Failure, Outcome, check_text_size};
use crate::{Converted, Format, Pages, pages};

const MAX_PAGES: usize = 10_000;
/// Larger than any page, in points.
const WHOLE_PAGE: [f32; 4] = [-1e5, -1e5, 1e5, 1e5];
const NO_TEXT_LAYER: &str = "[A scanned page or a picture, with no text to read]";

/// The dots that lead from an entry to its page number.
static LEADER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" *(?:\. ?){8,}").expect("the pattern is valid"));

pub fn read(bytes: &[u8], pages: Option<Pages>, call: &Call) -> Outcome<Converted> {
    measure::check(bytes, call)?;
    let document = load(bytes)?;
    let ids: Vec<_> = document.page_iter().take(MAX_PAGES + 1).collect();
    if ids.is_empty() {
        return Err(Failure::damaged("PDF", "no page can be found"));
    }
    if ids.len() > MAX_PAGES {
        return Err(Failure::TooLarge(format!("it has more than {MAX_PAGES} pages")));
    }
    let wanted = Pages::among(pages, ids.len(), Format::Pdf)?;
    let (mut text, mut unread) = (String::new(), Vec::new());
    let (mut number, mut ink) = (*wanted.start(), Ink::Unchanged);
    while wanted.contains(&number) {
        let rest = &ids[number - 1..*wanted.end()];
        let excerpt = Excerpt::of(&document, rest, ink, call)?;
        let mut laid_out = lay_out(&excerpt)?;
        if ink == Ink::Unchanged && laid_out.iter().any(|it| ink::has_right_to_left(&it.text)) {
            ink = Ink::Darkened;
            laid_out = lay_out(&Excerpt::of(&document, rest, ink, call)?)?;
        }
        for (mut page, &id) in laid_out.into_iter().zip(rest) {
            if page.text == NO_TEXT_LAYER && excerpt.has_invisible_text {
                let revealed = lay_out(&Excerpt::of(&document, &[id], Ink::Revealed, call)?)?;
                page.text = revealed.into_iter().next().map_or(page.text, |it| it.text);
            }
            unread.extend(page.is_unread.then_some(number));
            pages::append(&mut text, Format::Pdf, number, &LEADER.replace_all(&page.text, " … "));
            number += 1;
        }
        check_text_size(text.len())?;
    }
    let mut converted = Converted::new(Format::Pdf, text, Some(ids.len()));
    if !unread.is_empty() {
        let pages = ranges(&unread);
        converted.notes.push(format!("Scanned or unreadable pages, which need OCR: {pages}."));
    }
    if !has_end(bytes) {
        converted.notes.push("The file is cut short, so parts of it may be missing.".into());
    }
    Ok(converted)
}

fn load(bytes: &[u8]) -> Outcome<Document> {
    let options =
        LoadOptions { max_decompressed_size: Some(MAX_OBJECT_STREAM_BYTES), ..Default::default() };
    match Document::load_mem_with_options(bytes, options) {
        // A file that only restricts printing or copying has been opened with the empty password.
        Ok(document) if document.is_encrypted() => Err(Failure::Encrypted),
        Ok(document) => Ok(document),
        Err(lopdf::Error::Decryption(_) | lopdf::Error::InvalidPassword) => Err(Failure::Encrypted),
        Err(_) if !has_end(bytes) => Err(Failure::damaged("PDF", "its end is missing")),
        Err(error) => Err(Failure::damaged("PDF", error)),
    }
}

fn has_end(bytes: &[u8]) -> bool {
    memmem::rfind(bytes, b"%%EOF").is_some_and(|at| memmem::find(&bytes[at..], b"endobj").is_none())
}

struct Page {
    text: String,
    /// Whether it shows something of which `text` has nothing that can be trusted.
    is_unread: bool,
}

/// Gives each page of the excerpt, in order.
fn lay_out(excerpt: &Excerpt) -> Outcome<Vec<Page>> {
    let damaged = |error| Failure::damaged("PDF", error);
    let mut pages =
        pdf_inspector::extract_pages_markdown_mem(&excerpt.bytes, None).map_err(damaged)?.pages;
    if pages.len() != excerpt.pages {
        return Err(Failure::damaged("PDF", "its list of pages is wrong"));
    }
    omitted::restore(&excerpt.bytes, &mut pages).map_err(damaged)?;
    // The library withholds all of a page that it would send to OCR, although a slide on a picture
    // or a scan with a hidden text layer has text to give.
    let withheld = pages.iter().filter(|page| page.needs_ocr);
    let regions: Vec<_> = withheld.map(|page| (page.page, vec![WHOLE_PAGE])).collect();
    let plain = match regions.is_empty() {
        true => Vec::new(),
        false => {
            pdf_inspector::extract_text_in_regions_mem(&excerpt.bytes, &regions).map_err(damaged)?
        }
    };
    let mut plain = plain.into_iter().map(|mut page| page.regions.pop());
    let finish = |page: PageMarkdown| match page.needs_ocr {
        true => salvage(&page, plain.next().flatten(), excerpt.has_images[page.page as usize]),
        false => Page { text: page.markdown, is_unread: false },
    };
    Ok(pages.into_iter().map(finish).collect())
}

fn salvage(page: &PageMarkdown, plain: Option<RegionText>, has_images: bool) -> Page {
    let (text, is_garbled) = plain.map_or_else(Default::default, |it| (it.text, it.needs_ocr));
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("[Image: "));
    let text = lines.collect::<Vec<_>>().join("\n");
    // A table of contents has so many dots that the library takes it for noise.
    let is_garbled = is_garbled && !LEADER.is_match(&text);
    let is_drawn = has_images || page.ocr_reason.is_some();
    let (warning, is_unread) = match (text.trim().is_empty(), is_garbled) {
        (true, _) if is_drawn => (NO_TEXT_LAYER, true),
        (true, _) => ("[No text on this page]", false),
        (false, true) => ("[This page's fonts do not decode, so its text may be wrong]\n", true),
        (false, false) if is_drawn => {
            ("[Scanned or mostly a picture. Only its text layer follows]\n", false)
        }
        (false, false) => ("", false),
    };
    Page { text: format!("{warning}{}", text.trim()), is_unread }
}

/// As "2, 5-7", and shortened if that is long.
fn ranges(numbers: &[usize]) -> String {
    let runs = numbers.chunk_by(|before, after| before + 1 == *after).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    toolbox_core::budget::clip(&runs.collect::<Vec<_>>().join(", "), 200).into_owned()
}
