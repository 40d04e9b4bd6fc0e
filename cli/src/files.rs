//! Reading and writing the files that the user names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use assay_record::{Draft, replaceable};

use crate::UsageError;

pub const MAX_BYTES: u64 = 512 << 20;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    read_all(File::open(path)?)
}

pub fn read_all(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(16 * 1024);
    reader.take(MAX_BYTES).read_to_end(&mut bytes)?;
    within_limit(bytes)
}

pub fn read_text(path: &Path) -> io::Result<String> {
    match assay_document::decode_text(&read(path)?) {
        (text, None) => Ok(text.into_owned()),
        (_, Some(fault)) => Err(io::Error::other(fault)),
    }
}

pub fn within_limit(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    match (bytes.len() as u64) < MAX_BYTES {
        true => Ok(bytes),
        false => Err(io::Error::other(format!("a document must be smaller than {} MiB", MAX_BYTES >> 20))),
    }
}

/// Whole or not at all, with the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), UsageError> {
    assay_record::write_file(path, content).map_err(|cause| unwritable(path, &cause))
}

/// Refuses a file whose content would be lost. One that already holds the new `content` loses nothing.
pub fn check_unused(path: &Path, content: Option<&[u8]>) -> Result<(), UsageError> {
    let is_same = || content.is_some_and(|new| read(path).is_ok_and(|old| old == new));
    match replaceable(path).is_some() && has_content(path) && !is_same() {
        true => {
            Err(UsageError(format!("{} exists; name another, or pass --force to replace it", path.display())))
        }
        false => Ok(()),
    }
}

pub fn unwritable(path: &Path, cause: &io::Error) -> UsageError {
    UsageError(format!("cannot write {}: {cause}", path.display()))
}

/// A file that is empty until its new content comes, so that after a crash nobody takes the old for the new.
/// The old waits beside it, and is put back if no new content has come when this is dropped.
pub struct Reserved {
    path: PathBuf,
    earlier: Option<PathBuf>,
}

impl Reserved {
    /// Nothing for a device or a pipe.
    pub fn new(path: &Path) -> io::Result<Option<Reserved>> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::options().append(true).create(true).open(path)?;
        let Some(path) = replaceable(path) else { return Ok(None) };
        let empty = Draft::create(&path)?;
        let aside = path.with_added_extension(format!("earlier-{}", std::process::id()));
        // With a link, another run never finds the name missing. Not every file system has them.
        let set_aside = || fs::hard_link(&path, &aside).or_else(|_| fs::rename(&path, &aside)).is_ok();
        let earlier = (has_content(&path) && set_aside()).then_some(aside);
        let reserved = Reserved { path, earlier };
        empty.finish().map(|()| Some(reserved))
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        let _ = match &self.earlier {
            Some(earlier) if has_content(&self.path) => fs::remove_file(earlier),
            Some(earlier) => fs::rename(earlier, &self.path),
            None => Ok(()),
        };
    }
}

fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}
