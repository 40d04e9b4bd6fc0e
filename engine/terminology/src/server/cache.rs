//! A server's replies on disk, a file for each. A cache that cannot be read or written only costs time.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use sha1::{Digest, Sha1};
use tempfile::NamedTempFile;

use super::{Question, Reply};

/// Changes whenever the form or the meaning of a file does.
const FORMAT: &str = "v1";

pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(root: PathBuf) -> Cache {
        Cache { folder: root.join(FORMAT) }
    }

    pub fn read(&self, question: &Question) -> Option<Reply> {
        let path = self.path(question);
        let age = fs::metadata(&path).ok()?.modified().ok()?.elapsed().ok()?;
        let (request, reply): (String, Reply) = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        (request == question.request() && age < reply.lifetime()).then_some(reply)
    }

    pub fn write(&self, question: &Question, reply: &Reply) {
        // Renamed into place, so that another run sees all of the file or none.
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(&serde_json::to_vec(&(question.request(), reply))?)?;
            file.persist(self.path(question)).map(drop).map_err(io::Error::from)
        };
        _ = write();
    }

    fn path(&self, question: &Question) -> PathBuf {
        self.folder.join(format!("{:x}.json", Sha1::digest(question.request())))
    }
}
