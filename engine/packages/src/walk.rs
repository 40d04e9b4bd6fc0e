//! The files under a folder that a user has named.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// A file or folder that could not be looked at, and why.
pub type Unlisted = (PathBuf, String);

/// The wanted files at any depth, in order of name, but for hidden ones. A linked folder is entered if
/// `may_enter` lets it be, and only if no other path leads to it.
pub fn files_under(
    folder: PathBuf,
    is_wanted: impl Fn(&Path) -> bool,
    may_enter: impl Fn(&Path) -> Result<(), String>,
) -> impl Iterator<Item = Result<PathBuf, Unlisted>> {
    let top = folder.canonicalize().unwrap_or_else(|_| folder.clone());
    let mut walk = WalkDir::new(&folder).follow_links(true).min_depth(1).sort_by_file_name().into_iter();
    let mut entered = HashSet::new();
    std::iter::from_fn(move || {
        loop {
            let entry = match walk.next()? {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(&folder).to_owned();
                    // With no extension, a link that leads nowhere may stand for a folder.
                    let may_matter = is_wanted(&path) || path.extension().is_none() || path.is_dir();
                    let is_visible = path == folder || !path.file_name().is_some_and(is_hidden);
                    match error.into_io_error().filter(|_| may_matter && is_visible) {
                        Some(cause) => return Some(Err((path, cannot_read(cause)))),
                        None => continue,
                    }
                }
            };
            let is_visible = !is_hidden(entry.file_name());
            if !entry.file_type().is_dir() {
                // A pipe is never opened.
                if is_visible && entry.file_type().is_file() && is_wanted(entry.path()) {
                    return Some(Ok(entry.into_path()));
                }
                continue;
            }
            let is_new = || {
                let real = entry.path().canonicalize().map_err(cannot_read)?;
                if entry.path_is_symlink() {
                    if real.strip_prefix(&top).is_ok_and(|below| !below.iter().any(is_hidden)) {
                        return Ok(false);
                    }
                    may_enter(&real)?;
                }
                Ok(real != top && entered.insert(real))
            };
            match is_visible.then(is_new) {
                Some(Ok(true)) => {}
                Some(Ok(false)) | None => walk.skip_current_dir(),
                Some(Err(cause)) => {
                    walk.skip_current_dir();
                    return Some(Err((entry.into_path(), cause)));
                }
            }
        }
    })
}

/// Also what Windows, Office and editors leave in a folder unasked.
pub(crate) fn is_hidden(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..] | [.., b'~'])
        || ["Thumbs.db", "desktop.ini"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn cannot_read(cause: io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::NotFound => "it is a link that leads nowhere".into(),
        _ => cause.to_string(),
    }
}
