//! A package as a `.tgz`. Its files are laid end to end, so that one can be read without the rest.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Component, Path};
use std::sync::{Mutex, PoisonError};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use crate::index::Index;
use crate::index_cache::Slot;
use crate::package::index_with_manifest;
use crate::{Content, MAX_FILE_BYTES, Package, is_data_file};

const MAX_UNPACKED_BYTES: u64 = 2 << 30;
const MAX_ENTRIES: usize = 200_000;

type Ranges = BTreeMap<String, Range<u64>>;

struct Pack<S> {
    ranges: Ranges,
    storage: Mutex<S>,
}

pub(crate) struct Link {
    pub path: String,
    /// The plain file of the archive that it leads to.
    pub target: Option<String>,
}

pub fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("tgz") || end.eq_ignore_ascii_case("gz"))
}

pub(crate) fn open(path: &Path, index_folder: Option<&Path>) -> Result<Package, String> {
    let mut archive = File::open(path).map_err(|cause| cause.to_string())?;
    let mut digest = Sha256::new();
    io::copy(&mut archive, &mut digest).map_err(|cause| cause.to_string())?;
    let slot = index_folder.map(|folder| Slot::new(folder, digest));
    let package = |index, content| Package { root: path.to_owned(), index, content };
    if let Some(((index, ranges), file)) = slot.as_ref().and_then(Slot::read) {
        return Ok(package(index, Box::new(Pack { ranges, storage: Mutex::new(file) })));
    }
    // Whatever fails here fails again in memory, unless it was the cache folder's fault.
    if let Some((index, pack)) = slot.and_then(|slot| index_on_disk(&mut archive, &slot)) {
        return Ok(package(index, Box::new(pack)));
    }
    let (index, pack) = index_into(&mut archive, Cursor::new(Vec::new()))?;
    Ok(package(index, Box::new(pack)))
}

fn index_on_disk(archive: &mut File, slot: &Slot) -> Option<(Index, Pack<File>)> {
    let draft = slot.draft().ok()?;
    let (index, pack) = index_into(archive, draft.reopen().ok()?).ok()?;
    // The open file serves this run even if it cannot be kept for the next.
    let _ = slot.finish(draft, &(&index, &pack.ranges));
    Some((index, pack))
}

fn index_into<S: Read + Write + Seek + Send>(
    archive: &mut File,
    mut storage: S,
) -> Result<(Index, Pack<S>), String> {
    archive.rewind().map_err(|cause| cause.to_string())?;
    let (mut ranges, mut end) = (Ranges::new(), 0);
    let links = for_each_file(archive, |path, content| {
        if let Some(path) = visible(path) {
            let start = end;
            end += io::copy(content, &mut storage)?;
            ranges.insert(path.to_owned(), start..end);
        }
        Ok(())
    })?;
    for Link { path, target } in &links {
        let range = target.as_deref().and_then(|target| ranges.get(visible(target)?).cloned());
        ranges.extend(visible(path).map(str::to_owned).zip(range));
    }
    let pack = Pack { ranges, storage: Mutex::new(storage) };
    // A link that leads to no file is listed and cannot be read, so that what it stands for is missed aloud.
    let paths =
        pack.ranges.keys().map(String::as_str).chain(links.iter().filter_map(|link| visible(&link.path)));
    let paths = paths.filter(|path| is_data_file(Path::new(path))).map(str::to_owned).collect();
    Ok((index_with_manifest(paths, &pack)?, pack))
}

/// From the package's top. Nothing if it is hidden.
fn visible(path: &str) -> Option<&str> {
    let path = path.strip_prefix("package/").unwrap_or(path);
    (!path.split('/').any(|part| part.starts_with('.'))).then_some(path)
}

/// Visits each plain file, by a path that stays inside the archive, and returns its links.
pub(crate) fn for_each_file(
    archive: impl Read,
    mut visit: impl FnMut(&str, &mut dyn Read) -> io::Result<()>,
) -> Result<Vec<Link>, String> {
    let (mut links, mut sizes) = (Vec::new(), HashMap::new());
    // The limit is on the whole stream, so that what is passed over counts too.
    let mut archive = tar::Archive::new(MultiGzDecoder::new(archive).take(MAX_UNPACKED_BYTES));
    let damaged = |cause: io::Error| format!("it is not a whole .tgz archive: {cause}");
    let visited = archive.entries().map_err(damaged)?.enumerate().try_for_each(|(number, entry)| {
        let mut entry = entry.map_err(damaged)?;
        let written = entry.path().map_err(damaged)?.into_owned();
        let path = inner_path(&written, false)
            .ok_or_else(|| format!("its entry {written:?} would lie outside it"))?;
        if number >= MAX_ENTRIES {
            return Err(format!("it holds more than {MAX_ENTRIES} files"));
        }
        if entry.size() > MAX_FILE_BYTES {
            return Err(format!("its file {path} holds more than {} MiB", MAX_FILE_BYTES >> 20));
        }
        let kind = entry.header().entry_type();
        if kind.is_file() {
            visit(&path, &mut entry).map_err(|cause| format!("cannot unpack {path}: {cause}"))?;
            sizes.insert(path, entry.size());
        } else if kind.is_symlink() || kind.is_hard_link() {
            // A hard link's target is written from the top of the archive.
            let from = Path::new(&path).parent().filter(|_| kind.is_symlink()).unwrap_or(Path::new(""));
            let target = entry.link_name().map_err(damaged)?.and_then(|it| inner_path(&from.join(it), true));
            links.push(Link { path, target });
        }
        Ok(())
    });
    // The checksum comes last, after tar's padding.
    let mut rest = archive.into_inner();
    let checked = visited.and_then(|()| io::copy(&mut rest, &mut io::sink()).map(drop).map_err(damaged));
    links.retain(|link| !sizes.contains_key(&link.path));
    links.iter_mut().for_each(|link| _ = link.target.take_if(|target| !sizes.contains_key(target)));
    let linked_bytes = links.iter().filter_map(|link| sizes.get(link.target.as_ref()?)).sum();
    match rest.limit().saturating_sub(linked_bytes) {
        0 => Err(format!("it holds more than {} GiB", MAX_UNPACKED_BYTES >> 30)),
        _ => checked.map(|()| links),
    }
}

/// With `/` between its parts. Nothing for a path that is absolute or climbs out.
fn inner_path(path: &Path, may_climb: bool) -> Option<String> {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::CurDir => {}
            Component::ParentDir if may_climb => _ = parts.pop()?,
            _ => return None,
        }
    }
    Some(parts.join("/"))
}

impl<S: Read + Seek + Send> Content for Pack<S> {
    fn bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        let range = inner_path(Path::new(path), true).and_then(|path| self.ranges.get(&path));
        let range = range.ok_or("the archive does not hold it as a plain file")?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let mut storage = self.storage.lock().unwrap_or_else(PoisonError::into_inner);
        let read = storage.seek(SeekFrom::Start(range.start)).and_then(|_| storage.read_exact(&mut bytes));
        read.map_err(|cause| cause.to_string()).map(|()| bytes)
    }

    fn has(&self, path: &str) -> bool {
        self.ranges.contains_key(path)
    }
}
