//! The files that git would put through a filter. None is run, so git compares such a file as it is
//! with what the filter once made of it. For Git LFS that is a pointer, which can be checked here.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek};

use toolbox_core::{Call, Result};
use toolbox_documents::charset::Polled;
use toolbox_workspace::Root;

use super::parse::Change;
use super::repository::Repository;

const MAX_POINTER_BYTES: usize = 1024;

/// The SHA-256, in hex, and the size of a file that Git LFS keeps.
struct Pointer(String, u64);

/// Drops the changes that a pointer disproves, and gives the paths of the other filtered files.
pub async fn settle(
    changes: &mut Vec<Change>,
    repository: &Repository<'_>,
    root: &Root<'_>,
    call: &Call,
) -> Result<Vec<String>> {
    let filtered = filtered_paths(changes, repository).await?;
    let ids = changes.iter().filter(|change| filtered.contains(&change.path));
    let pointers =
        pointers(ids.filter_map(|it| it.old_id.as_deref()).collect(), repository).await?;
    let mut doubtful = Vec::new();
    changes.retain(|change| {
        if !filtered.contains(&change.path) {
            return true;
        }
        let path = String::from_utf8_lossy(&change.path);
        let pointer = change.old_id.as_ref().and_then(|id| pointers.get(id));
        let is_same = pointer.is_some_and(|it| it.stands_for(&path, root, call) == Some(true));
        doubtful.extend((!is_same).then(|| path.into_owned()));
        !is_same
    });
    call.check()?;
    Ok(doubtful)
}

async fn filtered_paths(
    changes: &[Change],
    repository: &Repository<'_>,
) -> Result<HashSet<Vec<u8>>> {
    let read = changes.iter().filter(|change| change.may_be_unstored);
    let paths = read.flat_map(|change| [&change.path[..], b"\0"]).collect::<Vec<_>>().concat();
    if paths.is_empty() || repository.filters.is_empty() {
        return Ok(HashSet::new());
    }
    let answer = repository.git(["check-attr", "-z", "--stdin", "filter"], paths).await?;
    let fields: Vec<_> = answer.split(|&byte| byte == 0).collect();
    let is_filter = |name: &[u8]| repository.filters.iter().any(|it| it.as_bytes() == name);
    let found = fields.as_chunks().0.iter().filter(|[_, _, name]| is_filter(name));
    Ok(found.map(|[path, ..]| path.to_vec()).collect())
}

/// The pointers among some objects, by id.
async fn pointers(ids: Vec<&str>, repository: &Repository<'_>) -> Result<HashMap<String, Pointer>> {
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let lines =
        |ids: &[&str]| ids.iter().flat_map(|id| [id, "\n"]).collect::<String>().into_bytes();
    let sizes = repository.git(["cat-file", "--batch-check=%(objectsize)"], lines(&ids)).await?;
    let sizes = String::from_utf8_lossy(&sizes);
    let sized = ids.into_iter().zip(sizes.lines());
    let sized = sized.filter_map(|(id, size)| Some((id, size.parse::<usize>().ok()?)));
    let (ids, sizes): (Vec<_>, Vec<_>) = sized.filter(|it| it.1 <= MAX_POINTER_BYTES).unzip();
    let objects = repository.git(["cat-file", "--batch=-"], lines(&ids)).await?;
    let mut rest = &objects[..];
    let pointer = |(id, size): (&str, usize)| {
        let object = rest.split_off(.."-\n".len() + size + "\n".len())?;
        Some((id.to_owned(), Pointer::parse(str::from_utf8(object).ok()?)?))
    };
    Ok(ids.into_iter().zip(sizes).filter_map(pointer).collect())
}

impl Pointer {
    fn parse(text: &str) -> Option<Self> {
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        field("version https://git-lfs.")?;
        Some(Self(field("oid sha256:")?.to_owned(), field("size ")?.parse().ok()?))
    }

    /// `None` if the file cannot be read.
    fn stands_for(&self, path: &str, root: &Root, call: &Call) -> Option<bool> {
        let content = root.resolve(path).ok()?.read(0).ok()??;
        if content.metadata.size != self.1 {
            return Some(false);
        }
        let reader: Box<dyn Read> = match content.stream() {
            Some(mut file) => Box::new(file.rewind().ok().map(|()| Polled(file, call))?),
            None => Box::new(&content.bytes[..]),
        };
        Some(toolbox_net::sha256(reader).ok()? == self.0)
    }
}
