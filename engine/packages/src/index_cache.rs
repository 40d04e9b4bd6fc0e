//! Indexes on disk, each named by a digest of what it was made from, so that none is ever stale.
//!
//! A file holds any content, then the index, then the index's digest and where it starts.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// Changes whenever the layout of a file or the meaning of an index does.
const FORMAT: u32 = 4;

/// A package that its author builds again and again would otherwise fill the disk.
const LONGEST_KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);

const FOOTER_BYTES: usize = 32 + 8;

/// Where one index belongs.
pub(crate) struct Slot {
    folder: PathBuf,
    name: String,
}

impl Slot {
    pub fn new(folder: &Path, source: Sha256) -> Slot {
        Slot { folder: folder.to_owned(), name: format!("{:x}.v{FORMAT}", source.finalize()) }
    }

    /// The index and its file. Nothing if there is none, or it is damaged.
    pub fn read<T: DeserializeOwned>(&self) -> Option<(T, File)> {
        let mut file = File::open(self.folder.join(&self.name)).ok()?;
        let end = file.seek(SeekFrom::End(-(FOOTER_BYTES as i64))).ok()?;
        let mut footer = [0; FOOTER_BYTES];
        file.read_exact(&mut footer).ok()?;
        let (digest, start) = footer.split_last_chunk()?;
        let start = u64::from_le_bytes(*start);
        let mut encoded = vec![0; usize::try_from(end.checked_sub(start)?).ok()?];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut encoded)).ok()?;
        (Sha256::digest(&encoded)[..] == *digest).then_some((postcard::from_bytes(&encoded).ok()?, file))
    }

    /// A file for the content, which no other run sees until it is finished.
    pub fn draft(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.folder)?;
        NamedTempFile::new_in(&self.folder)
    }

    pub fn finish(&self, mut draft: NamedTempFile, index: &impl Serialize) -> io::Result<()> {
        let encoded = postcard::to_stdvec(index).map_err(io::Error::other)?;
        let start = draft.seek(SeekFrom::End(0))?;
        draft.write_all(&[&encoded, &Sha256::digest(&encoded)[..], &start.to_le_bytes()].concat())?;
        draft.persist(self.folder.join(&self.name))?;
        self.remove_old()
    }

    fn remove_old(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LONGEST_KEPT) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}
