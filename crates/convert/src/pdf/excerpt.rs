//! Some pages of a PDF as a file of their own, with its streams unpacked and its images emptied.
//!
//! The layout library unpacks fonts and forms without a limit. It is given only excerpts, in which
//! nothing is left to unpack.

use std::collections::HashMap;
use std::iter::successors;

use lopdf::xref::XrefType;
use lopdf::{DecompressError, Dictionary, Document, Object, ObjectId, Stream, dictionary};
use toolbox_core::Call;

use super::ink::{self, Ink};
use super::measure::count_values;
use super::rise;
use crate::failure::{Failure, Outcome};

const MAX_PAGES: usize = 32;
/// An excerpt takes no further page once it has unpacked this much.
const FULL_BYTES: usize = 8 << 20;
/// Fonts for Chinese reach 30 MB.
const MAX_STREAM_BYTES: usize = 64 << 20;
const MAX_EXCERPT_BYTES: usize = 128 << 20;
const MAX_DRAWN_VALUES: usize = 4_000_000;
/// Trees of pages and of form fields are a few levels deep, unless they are circles.
const MAX_ANCESTORS: usize = 64;
const INHERITED: [&str; 4] = ["Resources", "MediaBox", "CropBox", "Rotate"];
/// What these lead to holds none of a page's text, and can be large.
const UNFOLLOWED: [&str; 5] =
    ["PieceInfo", "Metadata", "Shading", "RichMediaContent", "OnInstantiate"];

pub struct Excerpt {
    pub bytes: Vec<u8>,
    pub pages: usize,
    /// For each page, whether its resources name an image.
    pub has_images: Vec<bool>,
    pub has_invisible_text: bool,
}

impl Excerpt {
    /// Takes the first of `pages`, and as many more as are quick to lay out.
    pub fn of(source: &Document, pages: &[ObjectId], ink: Ink, call: &Call) -> Outcome<Self> {
        let mut target = Document::with_version("1.7");
        target.reference_table.cross_reference_type = XrefType::CrossReferenceTable;
        let mut copier = Copier {
            source,
            target,
            ids: HashMap::new(),
            pending: Vec::new(),
            unpacked: 0,
            ink,
            has_invisible_text: false,
        };
        let tree = copier.target.new_object_id();
        let (mut kids, mut fields, mut has_images) = (Vec::new(), Vec::new(), Vec::new());
        for &id in pages.iter().take(MAX_PAGES) {
            let mut page = standalone(source, id);
            has_images.push(names_image(source, &page));
            for field in form_fields(source, &page) {
                let field = copier.copy(&field.into());
                fields.extend((!fields.contains(&field)).then_some(field));
            }
            page = copier.copy_dictionary(&page);
            page.set("Parent", tree);
            kids.push(Object::from(copier.target.add_object(page)));
            copier.copy_pending(call)?;
            if copier.unpacked > FULL_BYTES {
                break;
            }
        }
        let (mut target, pages) = (copier.target, kids.len());
        target.set_object(
            tree,
            dictionary! { "Type" => "Pages", "Count" => pages as i64, "Kids" => kids },
        );
        let form = dictionary! { "Fields" => fields };
        let catalog = target
            .add_object(dictionary! { "Type" => "Catalog", "Pages" => tree, "AcroForm" => form });
        target.trailer.set("Root", catalog);
        let mut bytes = Vec::with_capacity(copier.unpacked + (64 << 10));
        target.save_to(&mut bytes).map_err(|error| Failure::damaged("PDF", error))?;
        Ok(Self { bytes, pages, has_images, has_invisible_text: copier.has_invisible_text })
    }
}

/// An object, its `/Parent`, and so on.
fn lineage(source: &Document, id: ObjectId) -> impl Iterator<Item = (ObjectId, &Dictionary)> {
    let with_content = |id| Some((id, source.get_dictionary(id).ok()?));
    successors(with_content(id), move |(_, child)| {
        with_content(child.get(b"Parent").and_then(Object::as_reference).ok()?)
    })
    .take(MAX_ANCESTORS)
}

/// What a page draws, with what it inherits.
fn standalone(source: &Document, id: ObjectId) -> Dictionary {
    let mut page = dictionary! { "Type" => "Page" };
    for key in INHERITED.into_iter().chain(["Contents", "Annots", "UserUnit"]) {
        let mut holders =
            lineage(source, id).take(if INHERITED.contains(&key) { usize::MAX } else { 1 });
        if let Some(value) = holders.find_map(|(_, holder)| holder.get(key.as_bytes()).ok()) {
            page.set(key, value.clone());
        }
    }
    page
}

/// The topmost field of each control on a page, which is where a filled form keeps its values.
fn form_fields(source: &Document, page: &Dictionary) -> Vec<ObjectId> {
    let annotations = page.get_deref(b"Annots", source).and_then(Object::as_array);
    let ids = annotations.into_iter().flatten().filter_map(|it| it.as_reference().ok());
    let is_control = |&id: &ObjectId| source.get_dictionary(id).is_ok_and(|it| is(it, "Widget"));
    ids.filter(is_control).filter_map(|id| Some(lineage(source, id).last()?.0)).collect()
}

fn names_image(source: &Document, page: &Dictionary) -> bool {
    let resources = page.get_deref(b"Resources", source).and_then(Object::as_dict);
    let named = resources.and_then(|it| it.get_deref(b"XObject", source)).and_then(Object::as_dict);
    named.into_iter().flatten().any(|(_, object)| {
        let stream = source.dereference(object).and_then(|(_, object)| object.as_stream());
        stream.is_ok_and(|stream| is(&stream.dict, "Image"))
    })
}

fn is(dictionary: &Dictionary, subtype: &str) -> bool {
    dictionary
        .get(b"Subtype")
        .and_then(Object::as_name)
        .is_ok_and(|name| name == subtype.as_bytes())
}

struct Copier<'a> {
    source: &'a Document,
    target: Document,
    /// The number that each object has in the excerpt.
    ids: HashMap<ObjectId, ObjectId>,
    /// Objects that have a number, and are still to be copied.
    pending: Vec<(&'a Object, ObjectId)>,
    unpacked: usize,
    ink: Ink,
    has_invisible_text: bool,
}

impl Copier<'_> {
    fn copy_pending(&mut self, call: &Call) -> Outcome<()> {
        while let Some((object, id)) = self.pending.pop() {
            call.check()?;
            let copy = match object {
                Object::Stream(stream) => self.unpack(stream)?.into(),
                object => self.copy(object),
            };
            self.target.objects.insert(id, copy);
        }
        Ok(())
    }

    /// Recurses only within one object, whose depth the loader has limited.
    fn copy(&mut self, object: &Object) -> Object {
        match object {
            Object::Array(items) => {
                Object::Array(items.iter().map(|item| self.copy(item)).collect())
            }
            Object::Dictionary(entries) => self.copy_dictionary(entries).into(),
            Object::Reference(id) => self.number(*id).map_or(Object::Null, Object::Reference),
            Object::Stream(_) => Object::Null,
            object => object.clone(),
        }
    }

    fn copy_dictionary(&mut self, entries: &Dictionary) -> Dictionary {
        let followed =
            entries.iter().filter(|(key, _)| !UNFOLLOWED.iter().any(|it| it.as_bytes() == *key));
        followed.map(|(key, value)| (key.clone(), self.copy(value))).collect()
    }

    /// None for a page, since links to other pages would bring in the whole file.
    fn number(&mut self, id: ObjectId) -> Option<ObjectId> {
        let object = self.source.objects.get(&id)?;
        if matches!(object.type_name(), Ok(b"Page" | b"Pages" | b"Catalog")) {
            return None;
        }
        Some(*self.ids.entry(id).or_insert_with(|| {
            let number = self.target.new_object_id();
            self.pending.push((object, number));
            number
        }))
    }

    fn unpack(&mut self, stream: &Stream) -> Outcome<Stream> {
        let has_no_text = ["Image", "U3D", "PRC"].iter().any(|kind| is(&stream.dict, kind))
            || stream.dict.has_type(b"EmbeddedFile");
        let mut content = match (!has_no_text)
            .then(|| stream.get_plain_content_with_limit(MAX_STREAM_BYTES))
        {
            Some(Ok(content)) => content,
            Some(Err(lopdf::Error::Decompress(DecompressError::MemoryLimitExceeded {
                ..
            }))) => {
                return Err(Failure::over("a part of it unpacks to more than", MAX_STREAM_BYTES));
            }
            Some(Err(_)) | None => Vec::new(),
        };
        let is_font = stream.dict.has(b"Length1")
            || (stream.dict.has(b"Subtype") && !is(&stream.dict, "Form"));
        if !is_font {
            rise::tighten(&mut content);
            self.ink.apply(&mut content);
            self.has_invisible_text |= ink::has_invisible_text(&content);
        }
        // The library holds all of a page's operators at once, at several hundred bytes each.
        if !is_font && content.len() > MAX_DRAWN_VALUES && count_values(&content) > MAX_DRAWN_VALUES
        {
            return Err(Failure::TooLarge(format!(
                "a page of it draws more than {MAX_DRAWN_VALUES} values"
            )));
        }
        self.unpacked += content.len();
        if self.unpacked > MAX_EXCERPT_BYTES {
            return Err(Failure::over("a page of it unpacks to more than", MAX_EXCERPT_BYTES));
        }
        let mut dictionary = self.copy_dictionary(&stream.dict);
        dictionary.remove(b"Filter");
        dictionary.remove(b"DecodeParms");
        // The loader would unpack the objects in such a stream, which nothing has measured.
        if dictionary.has_type(b"ObjStm") {
            dictionary.remove(b"Type");
        }
        Ok(Stream::new(dictionary, content))
    }
}
