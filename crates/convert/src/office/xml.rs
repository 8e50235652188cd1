//! Looks into a part's XML without building a tree of it.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// More sheets, comments or links than this are not looked at.
const MAX_ELEMENTS: usize = 20_000;

/// Each element of this name, without its prefix: the start tag, and the XML inside it.
pub fn elements<'a>(xml: &'a [u8], name: &str) -> impl Iterator<Item = (BytesStart<'a>, &'a [u8])> {
    let mut reader = Reader::from_reader(xml);
    reader.config_mut().check_end_names = false;
    let is_wanted = move |tag: &BytesStart| tag.local_name().as_ref() == name.as_bytes();
    let next = move || loop {
        match reader.read_event().ok()? {
            Event::Empty(tag) if is_wanted(&tag) => return Some((tag, &[][..])),
            Event::Start(tag) if is_wanted(&tag) => {
                let inside = reader.read_to_end(tag.name()).ok()?;
                return Some((tag, xml.get(inside.start as usize..inside.end as usize)?));
            }
            Event::Eof => return None,
            _ => {}
        }
    };
    std::iter::from_fn(next).take(MAX_ELEMENTS)
}

pub fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let mut attributes = attributes.with_checks(false).map_while(Result::ok);
    let found = attributes.find(|it| it.key.local_name().as_ref() == name.as_bytes())?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

/// The `val` of the first element of this name.
pub fn value(xml: &[u8], name: &str) -> Option<String> {
    attribute(&elements(xml, name).next()?.0, "val")
}

/// Whether an element of this name has the attribute `flag` set.
pub fn has_flag(xml: &[u8], name: &str, flag: &str) -> bool {
    elements(xml, name)
        .any(|(tag, _)| matches!(attribute(&tag, flag).as_deref(), Some("1" | "true")))
}

/// The text of the runs in some paragraphs, on one line.
pub fn text(xml: &[u8]) -> String {
    let paragraphs: Vec<_> = elements(xml, "p").map(|(_, inside)| runs(inside, "t")).collect();
    if paragraphs.is_empty() { runs(xml, "text") } else { paragraphs.join(" ") }
}

/// The joined text of the elements of this name.
pub fn runs(xml: &[u8], name: &str) -> String {
    elements(xml, name).map(|(_, inside)| unescaped(inside)).collect()
}

pub fn unescaped(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    quick_xml::escape::unescape(&text).map_or_else(|_| text.to_string(), Into::into)
}
