//! `file-read`, `file-write`, and saving a step's messages. Paths stay inside the folder that they are given.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use assay_hl7v2::{DEFAULT_SIZE_LIMIT, Format, Item, Reader, looks_like};
use assay_packages::files_under;
use assay_record::{NoticeKind, Purpose, hidden_file_beside};
use assay_script::{
    FileQuery, MessageForm, NamePattern, Pattern, Syntax, Template, Terminator, display_path,
};
use bytes::Bytes;
use rustc_hash::FxHashSet;
use tempfile::NamedTempFile;

use super::{Doing, bare, counted, error};
use crate::connection::named;
use crate::evaluate::{Evaluation, Held};
use crate::messages::{Entries, Entry, Side};
use crate::outcome::Outcome;
use crate::value::Scope;

/// The files that this run has saved messages to. A later step adds to one, and a later run starts it anew.
#[derive(Default)]
pub(crate) struct WrittenFiles(Mutex<FxHashSet<PathBuf>>);

pub(super) struct FileWriter {
    path: PathBuf,
    file: BufWriter<File>,
    /// Until it is whole, it has a hidden name, so that an engine that watches the folder does not take half of it.
    hidden: Option<tempfile::TempPath>,
}

impl FileWriter {
    fn new_file(path: PathBuf) -> Result<FileWriter, Outcome> {
        let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| hidden_file_beside(&path));
        let (file, hidden) =
            made.map(NamedTempFile::into_parts).map_err(|cause| unwritable(&path, &cause))?;
        Ok(FileWriter { path, file: BufWriter::new(file), hidden: Some(hidden) })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Outcome> {
        // The next message must start a line.
        let ending: &[u8] = if self.hidden.is_some() || bytes.ends_with(b"\r") || bytes.ends_with(b"\n") {
            b""
        } else {
            b"\r"
        };
        [bytes, ending]
            .iter()
            .try_for_each(|part| self.file.write_all(part))
            .map_err(|cause| unwritable(&self.path, &cause))
    }

    pub fn finish(self) -> Result<(), Outcome> {
        let FileWriter { path, file, hidden } = self;
        let closed = file.into_inner().map(drop).map_err(|fault| fault.into_error());
        let named =
            closed.and_then(|()| hidden.map_or(Ok(()), |hidden| Ok(hidden.persist_noclobber(&path)?)));
        named.map_err(|cause| unwritable(&path, &cause))
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> Outcome {
    let outcome = error(format!("cannot write {}: {cause}", display_path(path)));
    match cause.kind() {
        io::ErrorKind::AlreadyExists => {
            outcome.hint("no file is overwritten; `${controlId}` in the path makes it new")
        }
        _ => outcome,
    }
}

type NameFilter = Box<dyn Fn(&str) -> bool>;

impl Evaluation<'_, '_> {
    fn inside(&self, folder: &Path, path: &Template, doing: Doing<'_>) -> Result<PathBuf, Outcome> {
        let text = self.render(path, Syntax::Plain, Scope::of(doing.planned))?.replace('\\', "/");
        let joined: PathBuf = folder.join(&text).components().collect();
        let is_plain = Path::new(&text)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        // A link on the way could lead anywhere.
        let real = joined
            .ancestors()
            .take_while(|part| part.starts_with(folder))
            .find_map(|part| part.canonicalize().ok());
        match is_plain
            && real.is_none_or(|real| folder.canonicalize().is_ok_and(|folder| real.starts_with(folder)))
        {
            true => Ok(joined),
            false => Err(error(format!("`{text}` lies outside {}", display_path(folder)))
                .hint("name another folder with --folder DIR, or with a preset's `folder` connection")),
        }
    }

    pub(super) fn saving(&self, doing: Doing<'_>) -> Result<Option<FileWriter>, Outcome> {
        let Some(name) = &doing.task.save else { return Ok(None) };
        let path = self.inside(&self.run.settings.output_folder, name, doing)?;
        let is_first =
            self.run.saved_files.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone());
        let opened = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| {
            File::options().create(true).write(true).truncate(is_first).append(!is_first).open(&path)
        });
        let file = BufWriter::new(opened.map_err(|cause| unwritable(&path, &cause))?);
        self.notice(NoticeKind::Info, format!("messages were saved in {}", display_path(&path)));
        Ok(Some(FileWriter { path, file, hidden: None }))
    }

    pub fn file_terminator(&self, doing: Doing<'_>, form: &MessageForm) -> Result<Terminator, Outcome> {
        let is_v2 = match self.held(doing.operation.source_id.as_deref())? {
            Held::Fixture(index) if self.v2_fixture(index).is_some() => true,
            Held::Messages(messages, side) => {
                messages.payloads(side).next().transpose()?.is_some_and(|it| it.is_v2())
            }
            _ => form.format.is_some() || !form.set.is_empty(),
        };
        Ok(form.terminator.unwrap_or(if is_v2 { Terminator::STANDARD } else { Terminator::None }))
    }

    pub(super) fn write_files(
        &self,
        doing: Doing<'_>,
        path: &Template,
        form: &MessageForm,
        entries: &mut Entries,
    ) -> Result<Outcome, Outcome> {
        let connected = named(&self.run.settings.connections.folders, doing.task).map_err(error)?.as_ref();
        let folder = connected.unwrap_or(&self.run.settings.output_folder);
        let terminator = self.file_terminator(doing, form)?;
        self.run.journal.note_other_effect();
        let (mut open, mut files): (Option<FileWriter>, u64) = (None, 0);
        self.each_outgoing(doing, form, terminator, &mut |outgoing| {
            let own = self.inside(folder, path, doing)?;
            open.take_if(|open| open.path != own).map_or(Ok(()), FileWriter::finish)?;
            files += u64::from(open.is_none());
            let exchange =
                Some(self.record(Purpose::Write, &display_path(&own), &outgoing.bytes, Ok(bare(b"")), 0));
            let writer = open.take().map_or_else(|| FileWriter::new_file(own), Ok)?;
            open.insert(writer).write(&outgoing.bytes)?;
            entries.push(&Entry { exchange, sent: Some(outgoing.bytes), ..Entry::default() })
        })?;
        open.map_or(Ok(()), FileWriter::finish)?;
        if connected.is_some() && self.run.settings.cleanup != crate::Cleanup::Disposable {
            self.notice(NoticeKind::Irreversible, format!("files were written to {}", display_path(folder)));
        }
        Ok(Outcome::pass(format!("{} written to {}", counted(files, "file"), display_path(folder))))
    }

    pub(super) fn read_files(
        &self,
        doing: Doing<'_>,
        query: &FileQuery,
        entries: &mut Entries,
    ) -> Result<Outcome, Outcome> {
        let (top, is_wanted) = (
            self.place_to_read(doing, query)?,
            self.name_filter(query.names.as_ref(), Scope::of(doing.planned))?,
        );
        let is_own = |file: &Path| query.recursive || file.parent() == Some(&top);
        let is_named = |file: &Path| is_wanted(&file.file_name().unwrap_or_default().to_string_lossy());
        let files: Vec<_> = match top.is_dir() {
            true => files_under(
                top.clone(),
                |file| is_own(file) && is_named(file),
                |_| Err("it is a link".into()),
            )
            .collect(),
            false => Vec::from_iter((top.is_file() && is_named(&top)).then(|| Ok(top.clone()))),
        };
        let real_top = top.canonicalize().unwrap_or_default();
        if !top.exists() && top.extension().is_none() {
            self.doubt(format!("there is no folder {}", display_path(&top)));
        }
        for listed in files.into_iter().filter(|listed| {
            listed.as_ref().err().is_none_or(|(path, _)| query.recursive || !path.is_dir() || *path == top)
        }) {
            let unreadable =
                |file: &Path, cause: String| error(format!("cannot read {}: {cause}", display_path(file)));
            let file = listed.map_err(|(path, cause)| unreadable(&path, cause))?;
            match file.canonicalize().and_then(|real| Ok((real.starts_with(&real_top), File::open(real)?))) {
                Ok((true, opened)) => self.read_file(doing, &file, BufReader::new(opened), entries)?,
                Ok((false, _)) => return Err(unreadable(&file, "it is a link to outside the folder".into())),
                // The engine has moved it on meanwhile.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(unreadable(&file, cause.to_string())),
            }
        }
        let count = entries.count(Side::Received);
        let account = format!("{} read from {}", counted(count, "message"), display_path(&top));
        Ok(if count == 0 { Outcome::fail(account) } else { Outcome::pass(account) })
    }

    fn place_to_read(&self, doing: Doing<'_>, query: &FileQuery) -> Result<PathBuf, Outcome> {
        let connected = named(&self.run.settings.connections.folders, doing.task).map_err(error)?.as_ref();
        let folder = connected.unwrap_or(&self.run.settings.output_folder);
        let Some(path) = &query.path else { return Ok(folder.clone()) };
        let inside = self.inside(folder, path, doing);
        if connected.is_some() || inside.as_ref().is_ok_and(|path| path.exists()) {
            return inside;
        }
        let name = self.render(path, Syntax::Plain, Scope::of(doing.planned))?;
        let suite = &self.plan.suite;
        suite.path_of(&name, &doing.planned.action.at).map_or(inside, |own| suite.permit(&own).map_err(error))
    }

    pub fn name_filter(&self, names: Option<&NamePattern>, scope: Scope<'_>) -> Result<NameFilter, Outcome> {
        let Some(names) = names else { return Ok(Box::new(|_| true)) };
        let text = self.render(names.template(), Syntax::Plain, scope)?;
        Ok(match names {
            NamePattern::Glob(_) => {
                let glob = Pattern::new(&text);
                Box::new(move |name| glob.matches([name]))
            }
            NamePattern::Regex(_) => {
                let regex = self.regex(&text)?;
                Box::new(move |name| regex.is_match(name).unwrap_or(false))
            }
        })
    }

    fn read_file(
        &self,
        doing: Doing<'_>,
        file: &Path,
        mut input: BufReader<File>,
        entries: &mut Entries,
    ) -> Result<(), Outcome> {
        let name = display_path(file);
        let unreadable = |cause: io::Error| error(format!("cannot read {name}: {cause}"));
        let mut keep = |bytes: Bytes| {
            let exchange = Some(self.record(Purpose::Read, &name, b"", Ok(bare(&bytes)), 0));
            entries.push(&Entry {
                exchange,
                label: Some(name.clone().into()),
                received: Some(bytes),
                ..Entry::default()
            })
        };
        if looks_like(input.fill_buf().map_err(unreadable)?) != Some(Format::Er7) {
            let mut bytes = Vec::new();
            if input.take(DEFAULT_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?
                > DEFAULT_SIZE_LIMIT
            {
                return Err(error(format!(
                    "{name} is larger than the limit of {} MiB",
                    DEFAULT_SIZE_LIMIT >> 20
                )));
            }
            return keep(bytes.into());
        }
        for item in Reader::new(input) {
            let broken = |fault: assay_hl7v2::Error| Outcome::fail(format!("{name}: {fault}"));
            match item.map_err(broken)? {
                Item::Finding(finding) if doing.task.is_strict => return Err(broken(finding.into())),
                Item::Finding(finding) if finding.code.is_layout() => {}
                Item::Finding(finding) => self.doubt(format!("{name}: {finding}")),
                Item::Message(raw) => {
                    self.heed_findings(doing, &raw.parse(&doing.reading.options()).map_err(broken)?, &name)?;
                    keep(raw.bytes)?;
                }
            }
        }
        Ok(())
    }
}
