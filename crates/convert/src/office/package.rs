//! A document's ZIP archive, in which parts can be replaced before anydoc reads it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{Cursor, Read, Write};

use toolbox_core::Call;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::failure::{Failure, Outcome};

const MAX_PARTS: usize = 20_000;
pub const MAX_PART_BYTES: usize = 128 << 20;
const MAX_UNPACKED_BYTES: usize = 512 << 20;

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    replaced: BTreeMap<String, Vec<u8>>,
    unpacked: usize,
    call: &'a Call,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8], call: &'a Call) -> Outcome<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        Ok(Self { archive, replaced: BTreeMap::new(), unpacked: 0, call })
    }

    /// The XML parts that lie directly in a folder of this name.
    pub fn parts_in(&self, folder: &str) -> Vec<String> {
        let is_inside =
            |name: &&str| name.ends_with(".xml") && name.rsplit('/').nth(1) == Some(folder);
        self.archive.file_names().filter(is_inside).map(str::to_owned).collect()
    }

    /// The chapters of a book.
    pub fn web_pages(&self) -> Vec<String> {
        let is_page = |name: &&str| name.ends_with("html") || name.ends_with(".htm");
        self.archive.file_names().filter(is_page).map(str::to_owned).collect()
    }

    /// A whole part, or nothing if there is none of that name.
    pub fn read(&mut self, name: &str) -> Outcome<Vec<u8>> {
        let content = self.read_start(name, MAX_PART_BYTES + 1)?;
        if content.len() > MAX_PART_BYTES { Err(part_too_large()) } else { Ok(content) }
    }

    /// As [`Self::read`], and spares anydoc unpacking the part again.
    pub fn read_and_keep(&mut self, name: &str) -> Outcome<Vec<u8>> {
        let content = self.read(name)?;
        if !content.is_empty() {
            self.replace(name.into(), content.clone());
        }
        Ok(content)
    }

    pub fn read_start(&mut self, name: &str, max_bytes: usize) -> Outcome<Vec<u8>> {
        self.call.check()?;
        if let Some(content) = self.replaced.get(name) {
            return Ok(content[..content.len().min(max_bytes)].to_vec());
        }
        let mut content = Vec::new();
        match self.archive.by_name(name) {
            Ok(part) => {
                part.take(max_bytes as u64).read_to_end(&mut content).map_err(damaged)?;
            }
            Err(ZipError::FileNotFound) => {}
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => {
                return Err(Failure::Encrypted);
            }
            Err(error) => return Err(damaged(error)),
        }
        self.unpacked += content.len();
        if self.unpacked > MAX_UNPACKED_BYTES { Err(all_too_large()) } else { Ok(content) }
    }

    pub fn replace(&mut self, name: String, content: Vec<u8>) {
        self.replaced.insert(name, content);
    }

    /// The archive with its replaced parts. Pictures and films are left empty, or anydoc would
    /// unpack them all and count them against its limits.
    pub fn finish(mut self) -> Outcome<Vec<u8>> {
        if self.archive.len() > MAX_PARTS {
            return Err(Failure::TooLarge(format!("it has more than {MAX_PARTS} parts")));
        }
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        let (mut unpacked, mut packed) = (0, 0);
        for index in 0..self.archive.len() {
            self.call.check()?;
            let part = self.archive.by_index_raw(index).map_err(damaged)?;
            if part.encrypted() {
                return Err(Failure::Encrypted);
            } else if is_media(part.name()) {
                self.replaced.insert(part.name().to_owned(), Vec::new());
            } else if !self.replaced.contains_key(part.name()) {
                if part.size() > MAX_PART_BYTES as u64 {
                    return Err(part_too_large());
                }
                // Parts can overlap, so their packed sizes can add up to more than the file.
                unpacked += part.size();
                packed = part.compressed_size().saturating_add(packed);
                if unpacked.max(packed) > MAX_UNPACKED_BYTES as u64 {
                    return Err(all_too_large());
                }
                writer.raw_copy_file(part).map_err(damaged)?;
            }
        }
        for (name, content) in self.replaced {
            writer.start_file(name, stored).map_err(damaged)?;
            writer.write_all(&content).map_err(damaged)?;
        }
        Ok(writer.finish().map_err(damaged)?.into_inner())
    }
}

fn is_media(name: &str) -> bool {
    let folder = name.rsplit('/').nth(1);
    matches!(folder, Some("media" | "embeddings" | "fonts" | "Pictures")) && !name.ends_with("ml")
}

fn damaged(error: impl Display) -> Failure {
    Failure::damaged("ZIP archive or Office file", error)
}

fn part_too_large() -> Failure {
    Failure::over("a part of it unpacks to more than", MAX_PART_BYTES)
}

fn all_too_large() -> Failure {
    Failure::over("it unpacks to more than", MAX_UNPACKED_BYTES)
}
