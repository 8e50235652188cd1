//! Word, PowerPoint, Excel, OpenDocument and EPUB files, which anydoc parses.

mod markdown;
mod omitted;
mod package;
mod scripts;
mod sheets;
mod slides;
mod symbols;
mod word;
mod xml;

use anydoc::ConvertError;
use anydoc::model::Block;
use memchr::memmem;
use toolbox_core::Call;

use self::package::Package;
use crate::failure::{Failure, Outcome, check_text_size};
use crate::format::COMPOUND;
use crate::{Converted, Format, Pages, pages};

/// The blocks of each slide or sheet.
type Parts = Vec<Vec<Block>>;

pub fn read(bytes: &[u8], pages: Option<Pages>, call: &Call) -> Outcome<Converted> {
    let is_compound = bytes.starts_with(COMPOUND);
    let mut package = (!is_compound).then(|| Package::open(bytes, call)).transpose()?;
    let (format, parser) = identify(bytes, is_compound)?;
    let mut workbook = sheets::Workbook::default();
    let mut margins = Vec::new();
    if let Some(package) = &mut package {
        if format == Format::Docx {
            symbols::spell(package)?;
        }
        scripts::mark(package, format)?;
        match format {
            Format::Docx => {
                word::number_styles(package)?;
                margins = word::margins(package)?;
            }
            Format::Pptx => slides::mark_pptx(package)?,
            Format::Odp => slides::mark_odp(package)?,
            Format::Xlsx => workbook = sheets::xlsx::prepare(package)?,
            Format::Ods => workbook = sheets::ods::prepare(package)?,
            _ => {}
        }
    }
    let notes = omitted::notes(format, bytes, package.as_mut())?;
    let mut repacked = package.map(Package::finish).transpose()?;
    if format == Format::Xls {
        (workbook, repacked) = sheets::xls::prepare(bytes);
    }
    call.check()?;
    let mut document = anydoc::to_document(repacked.as_deref().unwrap_or(bytes), parser)?;
    document.blocks.append(&mut margins);
    let parts = match format {
        Format::Pptx | Format::Odp => slides::split(document.blocks),
        Format::Xlsx | Format::Xls | Format::Ods => workbook.split(document.blocks),
        _ => {
            let text = markdown::write(&document.blocks, &document.notes, call)?;
            return Ok(Converted { notes, ..Converted::new(format, text, None) });
        }
    };
    let mut text = String::new();
    for number in Pages::among(pages, parts.len(), format)? {
        let content = markdown::write(&parts[number - 1], &[], call)?;
        pages::append(
            &mut text,
            format,
            number,
            if content.is_empty() { "[No text]" } else { &content },
        );
        check_text_size(text.len())?;
    }
    Ok(Converted {
        notes: [workbook.notes, notes].concat(),
        ..Converted::new(format, text, Some(parts.len()))
    })
}

fn comment(author: Option<String>, text: &str) -> String {
    format!("Comment by {}: {text}", author.as_deref().unwrap_or("someone"))
}

fn identify(bytes: &[u8], is_compound: bool) -> Outcome<(Format, anydoc::Format)> {
    use anydoc::Format as Parser;
    let is_encrypted = || {
        let name: Vec<u8> = "EncryptedPackage".bytes().flat_map(|letter| [letter, 0]).collect();
        memmem::find(bytes, &name).is_some()
    };
    let Some(parser) = Parser::from_bytes(bytes) else {
        return Err(match is_compound {
            true if is_encrypted() => Failure::Encrypted,
            true => Failure::Unsupported("a damaged Office file or another compound file"),
            false => Failure::Unsupported("a ZIP archive with no document"),
        });
    };
    let format = match parser {
        Parser::Docx => Format::Docx,
        Parser::Pptx => Format::Pptx,
        Parser::Excel if is_compound => Format::Xls,
        Parser::Excel => Format::Xlsx,
        Parser::Doc => Format::Doc,
        Parser::Ppt => Format::Ppt,
        Parser::Odt => Format::Odt,
        Parser::Odp => Format::Odp,
        Parser::Ods => Format::Ods,
        Parser::Epub => Format::Epub,
        Parser::Pdf | Parser::Rtf | Parser::Csv => return Err(Failure::Unsupported("an archive")),
    };
    Ok((format, parser))
}

impl From<ConvertError> for Failure {
    fn from(error: ConvertError) -> Self {
        match error {
            ConvertError::Encrypted => Self::Encrypted,
            ConvertError::ResourceLimit { detail, .. } => {
                Self::TooLarge(format!("it is past a limit ({detail})"))
            }
            error => Self::damaged("document", error),
        }
    }
}
