//! Says what a document holds that its text does not show.

use memchr::memmem;

use super::package::Package;
use super::scripts;
use super::xml::elements;
use crate::Format;
use crate::failure::Outcome;

pub const CHARTS_NOTE: &str = "Charts are left out.";
const MARGINS_NOTE: &str = "Any page headers, footers and comments are left out.";

/// Word 97's instructions to raise text, and to lower it.
const SHIFTS: [&[u8]; 2] = [b"\x48\x2A\x01", b"\x48\x2A\x02"];

pub fn notes(format: Format, bytes: &[u8], package: Option<&mut Package>) -> Outcome<Vec<String>> {
    let holds = |bytes: &[u8], sign: &[u8]| memmem::find(bytes, sign).is_some();
    let notes = match (format, package) {
        (Format::Doc, _) => {
            let has_shift = SHIFTS.iter().any(|shift| holds(bytes, shift));
            vec![(true, MARGINS_NOTE), (has_shift, scripts::LOST_NOTE)]
        }
        (Format::Ppt, _) => vec![(true, scripts::LOST_NOTE)],
        (Format::Odt, Some(package)) => {
            let styles = package.read("styles.xml")?;
            let has_margin = ["header", "footer"]
                .iter()
                .any(|name| elements(&styles, name).any(|(_, inside)| !inside.is_empty()));
            let has_comment = holds(&package.read("content.xml")?, b"<office:annotation");
            vec![(has_margin || has_comment, MARGINS_NOTE)]
        }
        (Format::Xlsx, Some(package)) => {
            vec![(!package.parts_in("charts").is_empty(), CHARTS_NOTE)]
        }
        (Format::Ods, Some(package)) => {
            vec![(
                holds(&package.read("META-INF/manifest.xml")?, b"opendocument.chart"),
                CHARTS_NOTE,
            )]
        }
        _ => Vec::new(),
    };
    Ok(notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn word_and_powerpoint_97_tell_of_lost_scripts() {
        let tells = |format, bytes: &[u8]| {
            notes(format, bytes, None).ok().unwrap().contains(&scripts::LOST_NOTE.into())
        };
        assert!(tells(Format::Doc, b"\x03\x48\x2A\x01"));
        assert!(!tells(Format::Doc, b"\x03\x48\x2A\x00"));
        assert!(tells(Format::Ppt, b""));
    }
}
