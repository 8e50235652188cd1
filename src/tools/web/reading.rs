//! Turns a reply into the text that `webFetch` pages through.

use percent_encoding::percent_decode_str;
use toolbox_convert::{Container, Facts, Pages};
use toolbox_core::budget::clip;
use toolbox_core::{Call, Code, Result};
use toolbox_documents::html::{self, Extent};
use toolbox_net::Reply;

use super::cache::Document;
use super::media::{Kind, Media};
use super::passages::{Phrase, heading_named};

/// What the trees of a page with much markup take, for each byte of it. That includes what the
/// allocator keeps of them afterwards, on each thread that has parsed one.
const TREE_BYTES_PER_BYTE: usize = 40;
const MAX_QUOTED_BYTES: usize = 256 << 10;
const MAX_QUOTED_CHARS: usize = 600;
const MAX_FRAGMENT_CHARS: usize = 100;

/// What a call wants of a URL.
#[derive(Hash)]
pub struct View {
    pub extent: Extent,
    pub fragment: Option<String>,
    pub find: Option<String>,
    pub pages: Option<Pages>,
    pub shows_images: bool,
}

/// About how much memory [`read`] takes.
pub fn memory_needed(reply: &Reply) -> usize {
    match Media::of(reply).kind {
        Kind::Html => reply.body.len() * TREE_BYTES_PER_BYTE,
        Kind::Text | Kind::Binary => toolbox_convert::memory_needed(reply.body.len()),
    }
}

pub fn read(reply: Reply, view: &View, call: &Call) -> Result<Document> {
    let phrase = view.find.as_deref().map(Phrase::new).transpose()?;
    // One that starts with a slash or an exclamation mark is an address for a script.
    let fragment = view.fragment.as_deref().or(reply.url.fragment());
    let fragment = fragment
        .filter(|name| phrase.is_none() && !name.is_empty() && !name.starts_with(['/', '!']))
        .map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned());
    let media = Media::of(&reply);
    let container = container_of(&reply, &media);
    if media.kind == Kind::Binary && container.is_none() {
        return Err(media.not_text());
    }
    if reply.truncated {
        let problem = format!("The page is over {} MiB", reply.body.len() >> 20);
        return Err(Code::TooLarge.error(format!("{problem}. Look for a smaller one.")));
    }
    let mut document =
        Document { url: reply.url.to_string(), content_type: media.name, ..Document::default() };
    let mut anchor = None;
    match container {
        Some(container) => convert(&mut document, reply.body, container, view, call)?,
        None if media.kind == Kind::Html => {
            let convert = |extent| {
                html::to_markdown(&reply.text(), &reply.url, extent, fragment.as_deref(), call)
            };
            let mut page = convert(view.extent)?;
            if view.extent == Extent::MainContent
                && phrase.as_ref().is_some_and(|it| !it.is_in(&page.markdown))
            {
                page = convert(Extent::WholeBody)?;
            }
            document.notes.extend(note_on(&page));
            (document.title, document.content, anchor) = (page.title, page.markdown, page.anchor);
        }
        None => document.content = reply.text().into_owned(),
    }
    if view.pages.is_some() && container.is_none() {
        document.notes.push("`pages` was not used: this is not a document with pages.".into());
    }
    if let Some(phrase) = phrase {
        document.content = phrase.passages(&document.content, call)?;
        document.notes.push(match document.content.is_empty() {
            true => "No passage holds that text. Try fewer words, or leave out `find`.".into(),
            false => "Only the passages with that text are shown.".into(),
        });
    } else if let Some(fragment) = fragment {
        start_at(&mut document, &fragment, anchor);
    }
    Ok(document)
}

fn container_of(reply: &Reply, media: &Media) -> Option<Container> {
    // A notebook is known by its name or its type. A site that shows one as a page keeps the name.
    let name = if media.name.contains("ipynb") { ".ipynb" } else { reply.url.path() };
    Container::of(&reply.body, name).filter(|&container| {
        container != Container::Notebook
            || toolbox_convert::notebook::problem(&reply.body).is_none()
    })
}

fn convert(
    document: &mut Document,
    body: Vec<u8>,
    container: Container,
    view: &View,
    call: &Call,
) -> Result<()> {
    let request =
        toolbox_convert::Request { container, pages: view.pages, shows_images: view.shows_images };
    let name = format!("the URL ({})", document.content_type);
    let converted = toolbox_convert::convert(body, &name, request, call)?;
    document.facts = Facts::clone(&converted.facts);
    document.content.clone_from(&converted.text);
    document.notes.clone_from(&converted.notes);
    Ok(())
}

fn note_on(page: &html::Page) -> Option<String> {
    let problem = match &page.refresh {
        Some(target) => return Some(format!("The page sends a browser on to {target} instead.")),
        None if page.markdown.is_empty() => "no text",
        None if page.needs_script => "little text",
        None => return None,
    };
    Some(format!("The page has {problem}. It may need JavaScript, which this tool does not run."))
}

fn start_at(document: &mut Document, fragment: &str, anchor: Option<usize>) {
    let name = clip(fragment, MAX_FRAGMENT_CHARS);
    match anchor.or_else(|| heading_named(&document.content, fragment)) {
        Some(0) => {}
        Some(start) => {
            document.content.drain(..start);
            document
                .notes
                .push(format!("Starts at #{name}. Leave that out for what comes before."));
        }
        None => document.notes.push(format!("#{name} was not found, so this starts at the top.")),
    }
}

/// The start of an error's body, on one line. It often names the cause.
pub fn quote(mut reply: Reply, call: &Call) -> Option<String> {
    reply.body.truncate(MAX_QUOTED_BYTES);
    let text = match Media::of(&reply).kind {
        Kind::Binary => return None,
        Kind::Text => reply.text().into_owned(),
        Kind::Html => {
            html::to_markdown(&reply.text(), &reply.url, Extent::MainContent, None, call)
                .ok()?
                .markdown
        }
    };
    let words: Vec<_> = text.split_whitespace().take(MAX_QUOTED_CHARS).collect();
    (!words.is_empty()).then(|| clip(&words.join(" "), MAX_QUOTED_CHARS).into_owned())
}
