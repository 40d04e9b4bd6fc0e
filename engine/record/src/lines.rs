//! A file with a line of JSON for each item, which can be read on from any of them. A last line that is not
//! whole is still being written, or was cut short by a crash, and is no item.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::RecordError;

const BUFFER_BYTES: usize = 64 * 1024;

/// How many bytes and lines are before an item.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spot {
    pub offset: u64,
    pub line: usize,
}

pub(crate) struct Lines<T> {
    path: PathBuf,
    file: BufReader<File>,
    text: Vec<u8>,
    /// Of the next item.
    pub spot: Spot,
    item: PhantomData<T>,
}

impl Spot {
    pub fn at(offset: u64) -> Spot {
        Spot { offset, line: 0 }
    }
}

impl<T> Lines<T> {
    pub fn from(path: &Path, spot: Spot) -> Result<Lines<T>, RecordError> {
        let unreadable = |source| RecordError::Unreadable { path: path.into(), source };
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path).map_err(unreadable)?);
        file.seek(SeekFrom::Start(spot.offset)).map_err(unreadable)?;
        Ok(Lines { path: path.into(), file, text: Vec::new(), spot, item: PhantomData })
    }
}

impl<T: DeserializeOwned> Iterator for Lines<T> {
    type Item = Result<T, RecordError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.text.clear();
        let bytes = match self.file.read_until(b'\n', &mut self.text) {
            Ok(_) if !self.text.ends_with(b"\n") => return None,
            Ok(bytes) => bytes,
            Err(source) => return Some(Err(RecordError::Unreadable { path: self.path.clone(), source })),
        };
        self.spot = Spot { offset: self.spot.offset + bytes as u64, line: self.spot.line + 1 };
        Some(serde_json::from_slice(self.text.trim_ascii_end()).map_err(|cause| RecordError::Damaged {
            path: self.path.clone(),
            line: self.spot.line,
            cause: cause.to_string(),
        }))
    }
}
