//! The journals that earlier runs left, after `--keep`, a crash or an undo that could not finish.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use assay_record::{Recorder, Undo};
use assay_transport::Interrupt;

use super::file::JournalFile;
use super::ledger::Ledger;
use super::undo::undo;
use crate::Server;
use crate::world::Network;

/// The base address of each server that has a journal to finish.
pub fn servers_to_clean(folder: &Path) -> BTreeSet<String> {
    journals(folder).map(|(_, base)| base).collect()
}

/// Undoes what earlier runs left on a server.
pub fn clean(
    folder: &Path,
    server: &Server,
    timeout: Duration,
    recorder: &Recorder<'_>,
) -> Result<Undo, String> {
    let interrupt = Interrupt::default();
    let network = Network::new(timeout, recorder, &interrupt);
    let mut done = Undo::default();
    for file in newest_first(folder, &server.base) {
        let mut ledger = match Ledger::open(&file) {
            // Another process has finished it meanwhile.
            Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
            opened => opened.map_err(|cause| format!("{}: {cause}", file.display()))?,
        };
        undo(&mut ledger, server, &network, &mut done);
        done.remaining.extend(ledger.possibly_left());
    }
    Ok(done)
}

/// One server's journals, in the order in which to undo them.
pub(super) fn newest_first(folder: &Path, base: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = journals(folder).filter(|(_, own)| own == base).map(|(file, _)| file).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

fn journals(folder: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter_map(|file| JournalFile::base_if_abandoned(&file).map(|base| (file, base)))
}
