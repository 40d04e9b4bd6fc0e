//! A file that takes the place of another only once it is whole, so that a full disk or a crash spares the old one.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

const BUFFER_BYTES: usize = 64 * 1024;
/// These may lead to a plain file, which belongs to whoever opened it for us.
const OPEN_STREAMS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

/// Dropped without `finish`, it leaves no trace.
pub struct Draft {
    file: BufWriter<File>,
    /// Its own name and the one that it is to take. None if it is written in place.
    names: Option<(TempPath, PathBuf)>,
}

impl Draft {
    /// Makes the folders above it. A link is followed, and an old file's permissions are kept.
    pub fn create(path: &Path) -> io::Result<Draft> {
        let draft = |file, names| Draft { file: BufWriter::with_capacity(BUFFER_BYTES, file), names };
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let (real, permissions) = match replaceable(path) {
            // Opening it shows that the user may change it.
            Some(real) => (real, Some(File::options().append(true).open(path)?.metadata()?.permissions())),
            None if path.symlink_metadata().is_ok_and(|it| !it.is_file()) => {
                return Ok(draft(File::create(path)?, None));
            }
            None => (std::path::absolute(path)?, None),
        };
        let (file, hidden) = match hidden_file_beside(&real) {
            // The file may be the user's though its folder is not.
            Err(cause)
                if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
            {
                return Ok(draft(File::create(path)?, None));
            }
            made => made?.into_parts(),
        };
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        Ok(draft(file, Some((hidden, real))))
    }

    pub fn finish(self) -> io::Result<()> {
        let file = self.file.into_inner()?;
        let Some((hidden, path)) = self.names else { return Ok(()) };
        // Some file systems tell of a full disk only now.
        if path.metadata().is_ok_and(|old| old.len() > 0) {
            file.sync_data()?;
        }
        drop(file);
        match hidden.persist(&path) {
            // A file that is mounted into a container cannot be replaced.
            Err(fault) if fault.error.kind() == ErrorKind::ResourceBusy => {
                fs::copy(&fault.path, path).map(drop)
            }
            renamed => Ok(renamed?),
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for Draft {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut draft = Draft::create(path)?;
    draft.write_all(content.as_ref())?;
    draft.finish()
}

/// The real path, if it is that of a plain file and not of a device or a pipe.
pub fn replaceable(path: &Path) -> Option<PathBuf> {
    let is_plain = path.is_file() && !OPEN_STREAMS.iter().any(|stream| path.starts_with(stream));
    path.canonicalize().ok().filter(|_| is_plain)
}

/// It has an ordinary file's permissions, and goes when it is dropped.
pub fn hidden_file_beside(path: &Path) -> io::Result<NamedTempFile> {
    let create = |name: &Path| File::options().write(true).create_new(true).open(name);
    tempfile::Builder::new().prefix(".assay-").make_in(path.parent().unwrap_or(Path::new(".")), create)
}
