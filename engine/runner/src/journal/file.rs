//! A journal on disk: a heading, then one line of JSON for each change.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use assay_fhir::FhirVersion;
use assay_record::{create_private_file, create_private_folder};
use serde::{Deserialize, Serialize};

use super::ledger::Left;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Heading {
    format: u32,
    pub base: String,
    pub fhir_version: FhirVersion,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Line {
    /// How a resource was before the run: its JSON, or nothing if it was absent.
    Found {
        resource: String,
        copy: Option<String>,
        version: Option<String>,
        /// It came into being during the run.
        #[serde(default)]
        new: bool,
    },
    Left {
        resource: String,
        left: Left,
    },
    /// Somebody else wrote to it between two of our writes.
    Contested {
        resource: String,
    },
    /// Its copy is about to be put back.
    Restoring {
        resource: String,
    },
    /// A request that may create something whose id only its answer tells.
    Posted {
        request: String,
    },
    /// The answer to the `Posted` line of this number, from 0.
    Answered {
        number: usize,
    },
}

pub(super) struct JournalFile {
    pub path: PathBuf,
    /// Locked while it is open, which tells other processes that its run is alive.
    file: File,
    /// What the disk has not yet taken. It goes first once there is room, so the file never has a gap.
    backlog: Vec<u8>,
    holds_unsynced_copy: bool,
}

impl JournalFile {
    pub fn create(path: &Path, base: &str, fhir_version: FhirVersion) -> io::Result<JournalFile> {
        path.parent().map_or(Ok(()), create_private_folder)?;
        let mut journal = JournalFile::locking(path, create_private_file(path)?)?;
        journal.push(&Heading { format: FORMAT, base: base.to_owned(), fhir_version });
        Ok(journal)
    }

    /// For one that was abandoned. Another process that looks at it or cleans it is waited for.
    pub fn open(path: &Path) -> io::Result<(JournalFile, Heading, Vec<Line>)> {
        let mut journal = JournalFile::locking(path, File::options().read(true).append(true).open(path)?)?;
        let mut bytes = Vec::new();
        journal.file.read_to_end(&mut bytes)?;
        // A line that a crash cut short was written before its request, which was therefore never sent.
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        journal.file.set_len(whole as u64)?;
        let mut lines = bytes[..whole].split_inclusive(|&byte| byte == b'\n');
        let heading: Heading = serde_json::from_slice(lines.next().unwrap_or_default())?;
        if heading.format != FORMAT {
            return Err(io::Error::other(format!(
                "it has format {}, and this version of Assay reads {FORMAT}",
                heading.format
            )));
        }
        let read = |(number, line)| {
            serde_json::from_slice(line).map_err(|cause| io::Error::other(format!("line {number}: {cause}")))
        };
        Ok((journal, heading, (2..).zip(lines).map(read).collect::<io::Result<_>>()?))
    }

    /// The base address of the journal in this file, unless a running process holds it.
    pub fn base_if_abandoned(path: &Path) -> Option<String> {
        let file = File::open(path).ok()?;
        file.try_lock_shared().ok()?;
        let line = BufReader::new(file).lines().next()?.ok()?;
        Some(serde_json::from_str::<Heading>(&line).ok()?.base)
    }

    /// A fault is for `settle` to tell.
    pub fn append(&mut self, line: &Line) {
        self.holds_unsynced_copy |= matches!(line, Line::Found { copy: Some(_), .. });
        self.push(line);
    }

    pub fn is_behind(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Succeeds only if every line is in the file, and every copy is durable.
    pub fn settle(&mut self) -> io::Result<()> {
        self.catch_up()?;
        if self.holds_unsynced_copy {
            self.file.sync_data()?;
        }
        self.holds_unsynced_copy = false;
        Ok(())
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    fn locking(path: &Path, file: File) -> io::Result<JournalFile> {
        file.lock()?;
        Ok(JournalFile { path: path.to_owned(), file, backlog: Vec::new(), holds_unsynced_copy: false })
    }

    fn push(&mut self, line: &impl Serialize) {
        serde_json::to_writer(&mut self.backlog, line).expect("text and numbers can be written to memory");
        self.backlog.push(b'\n');
        let _ = self.catch_up();
    }

    fn catch_up(&mut self) -> io::Result<()> {
        while self.is_behind() {
            match self.file.write(&self.backlog) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => drop(self.backlog.drain(..written)),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }
}
