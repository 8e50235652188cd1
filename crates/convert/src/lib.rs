//! PDF, Office files and notebooks as Markdown, and images as a model can see them.
//!
//! [`Container::of`] tells from a file's first bytes whether it is for this crate, and [`convert`]
//! does the rest. The parsers are other people's and the files are anyone's, so each is measured
//! before it is parsed, and parsed on a thread that the call can leave behind.

mod cache;
mod failure;
mod format;
pub mod notebook;
mod office;
mod pages;
mod pdf;
mod picture;
mod worker;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use toolbox_core::{Call, Fields, Result, Text};

pub use self::format::{Container, Format, HEAD_BYTES, misnamed};
pub use self::pages::Pages;
use self::picture::Image;

/// The largest file that is converted.
pub const MAX_FILE_BYTES: usize = 256 << 20;
const MAX_TEXT_BYTES: usize = 32 << 20;

// A result flattens this into itself.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    /// The kind of document or image. With it, `content` is not the file's own text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    /// How many pages, slides, sheets or cells the whole document has.
    #[serde(skip_serializing_if = "Option::is_none")]
    total_pages: Option<usize>,
    /// An image's width in pixels, once it is turned upright.
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<u32>,
    /// An image's height in pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<u32>,
    /// The image that the model is shown, with the option `images`.
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<Image>,
}

impl Facts {
    /// Says what a result's fields of this type say, for the model.
    pub fn remark(result: &Value, text: &mut Text) {
        let format = result.text("format");
        if let (Some(width), Some(height)) = (result["width"].as_u64(), result["height"].as_u64()) {
            text.remark(format_args!("{format} image, {width}x{height} pixels"));
        } else if let Some(total) = result["totalPages"].as_u64() {
            let plural = if total == 1 { "" } else { "s" };
            let unit = serde_json::from_value(format.into()).map_or("page", Format::unit);
            text.remark(format_args!("Converted from {format}, {total} {unit}{plural}"));
        } else if !format.is_empty() {
            text.remark(format_args!("Converted from {format}"));
        }
    }
}

pub struct Converted {
    pub facts: Facts,
    pub text: String,
    /// What the text leaves out.
    pub notes: Vec<String>,
}

impl Converted {
    fn new(format: Format, text: String, total_pages: Option<usize>) -> Self {
        let facts = Facts { format: Some(format), total_pages, ..Facts::default() };
        Self { facts, text, notes: Vec::new() }
    }
}

#[derive(Clone, Copy, Hash)]
pub struct Request {
    pub container: Container,
    pub pages: Option<Pages>,
    /// Whether the model is to see an image.
    pub shows_images: bool,
}

/// Converts a whole file, which messages call `name`. Blocks the thread.
pub fn convert(
    bytes: Vec<u8>,
    name: &str,
    request: Request,
    call: &Call,
) -> Result<Arc<Converted>> {
    check_size(bytes.len() as u64, name)?;
    let key = cache::key(&bytes, request);
    if let Some(converted) = cache::get(key) {
        return Ok(converted);
    }
    let converted = worker::run(call, move |call| read(&bytes, request, call));
    let converted = Arc::new(converted.map_err(|failure| failure.about(name))?);
    if !converted.text.is_empty() {
        cache::keep(key, &converted);
    }
    Ok(converted)
}

/// What to reserve for a file of this size before it is converted. A small file can unpack to far
/// more, which the number of converters bounds.
pub fn memory_needed(file_bytes: usize) -> usize {
    file_bytes.saturating_mul(4)
}

/// Refuses a file that is too large, before it is read.
pub fn check_size(bytes: u64, name: &str) -> Result<()> {
    if bytes <= MAX_FILE_BYTES as u64 {
        return Ok(());
    }
    Err(failure::Failure::over("it is larger than", MAX_FILE_BYTES).about(name))
}

fn read(bytes: &[u8], request: Request, call: &Call) -> failure::Outcome<Converted> {
    let mut converted = match request.container {
        Container::Pdf => pdf::read(bytes, request.pages, call)?,
        Container::Office => office::read(bytes, request.pages, call)?,
        Container::Notebook => notebook::read(bytes, request.pages)?,
        Container::Image => return picture::read(bytes, request.shows_images, call),
    };
    if request.pages.is_some() && converted.facts.total_pages.is_none() {
        converted.notes.push("`pages` was not used: this format has no fixed pages.".into());
    }
    if converted.text.is_empty() {
        converted.notes.push("The document has no text.".into());
    }
    Ok(converted)
}
