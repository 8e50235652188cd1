//! Reads a document as its converted text, which is then paged like any other.

use std::io::{self, Read};
use std::sync::Arc;

use toolbox_convert::{
    Container, Converted, MAX_FILE_BYTES, Pages, Request, check_size, convert, memory_needed,
};
use toolbox_core::{Code, ToolError};
use toolbox_documents::charset::Charset;

use super::Input;
use super::source::{Excerpt, Source};

impl Source<'_> {
    /// The excerpt, with the conversion if it is of one. An `encoding` asks for the file itself.
    pub fn read(
        &self,
        input: &Input,
        shown: &str,
        shows_images: bool,
    ) -> io::Result<(Excerpt, Option<Arc<Converted>>)> {
        let pages = Pages::parse(input.pages.as_deref())?;
        let as_it_is = |remark: Option<String>| {
            let mut excerpt =
                self.excerpt(input, shown).map_err(|error| explained(error, &remark))?;
            let unused = pages.map(|_| "`pages` was not used: this is read as text.".to_owned());
            let notes: Vec<_> = [excerpt.note, remark, unused].into_iter().flatten().collect();
            excerpt.note = (!notes.is_empty()).then(|| notes.join(" "));
            Ok((excerpt, None))
        };
        if input.encoding.is_some() {
            return as_it_is(None);
        }
        let Some(container) = Container::of(self.head, shown) else {
            return as_it_is(toolbox_convert::misnamed(shown));
        };
        check_size(self.size, shown)?;
        let _memory = self.call.reserve_blocking(memory_needed(self.size as usize))?;
        let mut bytes = Vec::with_capacity(self.size as usize);
        self.reader_at(0)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let converted =
            match convert(bytes, shown, Request { container, pages, shows_images }, self.call) {
                // A notebook that a merge has broken is text to be mended.
                Err(error) if container == Container::Notebook && error.code == Code::NotText => {
                    return as_it_is(Some(error.message));
                }
                outcome => outcome?,
            };
        let text = converted.text.as_bytes();
        let source = Source { head: text, large: None, size: text.len() as u64, call: self.call };
        let mut excerpt = source.text(Some(Charset::UTF_8), input, shown)?;
        // `seen` takes a range in these words for none of the file's own content.
        excerpt.range =
            Some(excerpt.range.map_or("converted".into(), |lines| format!("converted {lines}")));
        Ok((excerpt, Some(converted)))
    }
}

fn explained(error: io::Error, remark: &Option<String>) -> io::Error {
    match (error.downcast::<ToolError>(), remark) {
        (Ok(own), Some(remark)) => own.code.error(format!("{own} {remark}")).into(),
        (Ok(own), None) => own.into(),
        (Err(other), _) => other,
    }
}
