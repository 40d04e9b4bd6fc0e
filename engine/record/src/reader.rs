use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use crate::exchange::Heading;
use crate::lines::{Lines, Spot};
use crate::script_tests::Source;
use crate::{
    EVENTS_FILE, EXCHANGES_FILE, Event, Exchange, ExchangeId, FORMAT, Indexed, LOCK_FILE, Message, Notice,
    Purpose, RunStart, ScriptEnd, ScriptStart, StepId, Tests,
};

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("cannot read the run record {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{}:{line}: the run record is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, line: usize, cause: String },
    #[error("{} has format {found}, and this version of Assay reads format {FORMAT}", path.display())]
    Format { path: PathBuf, found: u32 },
}

/// All that a record holds about one script.
#[derive(Clone, Debug)]
pub struct ScriptRecord {
    pub start: ScriptStart,
    pub notices: Vec<Notice>,
    pub tests: Tests,
    pub end: ScriptEnd,
}

/// A run on disk. Nothing but its start is held in memory.
pub struct Record {
    folder: PathBuf,
    start: RunStart,
    /// Keeps other runs from deleting it.
    _lock: Option<File>,
}

impl Record {
    pub fn open(folder: &Path) -> Result<Record, RecordError> {
        let _lock = File::open(folder.join(LOCK_FILE)).ok().filter(|lock| lock.try_lock_shared().is_ok());
        let path = folder.join(EVENTS_FILE);
        // The format is read alone first, since a newer one may have changed all the rest.
        let first: Option<Value> = Lines::from(&path, Spot::default())?.next().transpose()?;
        let format = first.and_then(|first| u32::try_from(first["runStarted"]["format"].as_u64()?).ok());
        if let Some(found) = format.filter(|&found| found != FORMAT) {
            return Err(RecordError::Format { path, found });
        }
        match Lines::from(&path, Spot::default())?.next().transpose()? {
            Some(Event::RunStarted(start)) => Ok(Record { folder: folder.into(), start, _lock }),
            None => {
                Err(RecordError::Damaged { path, line: 1, cause: "it was cut short as its run began".into() })
            }
            _ => Err(RecordError::Damaged { path, line: 1, cause: "it does not begin with a run".into() }),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn start(&self) -> &RunStart {
        &self.start
    }

    pub fn events(&self) -> Result<impl Iterator<Item = Result<Event, RecordError>> + use<>, RecordError> {
        Lines::from(&self.folder.join(EVENTS_FILE), Spot::default())
    }

    /// The whole events in about so many bytes from an offset, and the offset after them. The run may still be going.
    pub fn events_from(&self, offset: u64, bytes: u64) -> Result<(Vec<Event>, u64), RecordError> {
        let mut lines = Lines::from(&self.folder.join(EVENTS_FILE), Spot::at(offset))?;
        let (mut events, mut next) = (Vec::new(), offset);
        while let Some(event) = lines.next().filter(|_| next - offset < bytes) {
            events.push(event?);
            next = lines.spot.offset;
        }
        Ok((events, next))
    }

    /// Hands over each finished script, in the run's order, and returns the events that belong to no script.
    pub fn for_each_script<E: From<RecordError>>(
        &self,
        mut visit: impl FnMut(ScriptRecord) -> Result<(), E>,
    ) -> Result<Vec<Event>, E> {
        let source = Rc::new(Source { path: self.folder.join(EVENTS_FILE).into(), fault: None.into() });
        let mut visit =
            |script| visit(script).and_then(|()| source.fault.take().map_or(Ok(()), |it| Err(it.into())));
        let mut of_run = Vec::new();
        let mut running: BTreeMap<usize, (ScriptStart, Vec<Notice>, Tests)> = BTreeMap::new();
        let mut finished = BTreeMap::new();
        let mut places = self.places()?.peekable();
        let mut lines = Lines::from(&source.path, Spot::default())?;
        while let (before, Some(event)) = (lines.spot.offset, lines.next()) {
            match event? {
                Event::ScriptStarted(start) => {
                    let tests = Tests::new(&source, start.script, lines.spot);
                    running.insert(start.script, (start, Vec::new(), tests));
                }
                Event::Notice(notice @ Notice { script: Some(script), .. }) => {
                    running.entry(script).and_modify(|(_, notices, _)| notices.push(notice));
                }
                Event::TestFinished(test) => {
                    let bytes = lines.spot.offset - before;
                    running.entry(test.script).and_modify(|(_, _, tests)| tests.push(test, bytes));
                }
                Event::ScriptFinished(end) => {
                    if let Some((start, notices, tests)) = running.remove(&end.script) {
                        finished.insert(end.script, ScriptRecord { start, notices, tests, end });
                    }
                    while let Some(script) = places.peek().and_then(|next| finished.remove(next)) {
                        visit(script)?;
                        places.next();
                    }
                }
                Event::Waiting(_) => {}
                other => of_run.push(other),
            }
        }
        finished.into_values().try_for_each(visit)?;
        Ok(of_run)
    }

    /// The places of this record's scripts, in order. A shard has only some.
    fn places(&self) -> Result<Box<dyn Iterator<Item = usize>>, RecordError> {
        if self.start.scope.shard.is_none() {
            return Ok(Box::new(0..));
        }
        let mut places = BTreeSet::new();
        for event in self.events()? {
            if let Event::ScriptStarted(start) = event? {
                places.insert(start.script);
            }
        }
        Ok(Box::new(places.into_iter()))
    }

    /// Whether a run is still writing to this folder.
    pub fn is_being_written(folder: &Path) -> bool {
        File::open(folder.join(LOCK_FILE))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whether a run was recorded here and is over, however it ended.
    pub fn is_over(folder: &Path) -> bool {
        folder.join(EVENTS_FILE).exists() && !Record::is_being_written(folder)
    }

    /// Deletes a record, unless it is being written or read.
    pub fn delete_if_unused(folder: &Path) -> io::Result<()> {
        let lock = File::open(folder.join(LOCK_FILE));
        match lock.as_ref().map(File::try_lock) {
            Ok(Err(TryLockError::WouldBlock)) => Ok(()),
            _ => fs::remove_dir_all(folder),
        }
    }

    /// Hands over every exchange with its script and step, in order, as far as the record is whole.
    pub fn index(
        &self,
        mut visit: impl FnMut(Option<usize>, Option<StepId>, Indexed),
    ) -> Result<(), RecordError> {
        let path = self.folder.join(EXCHANGES_FILE);
        let mut scan = || {
            let (mut file, mut line, mut offset) = (BufReader::new(File::open(&path)?), Vec::new(), 0);
            while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                let heading: Heading<String> = serde_json::from_slice(&line)?;
                let indexed =
                    Indexed { id: ExchangeId(offset), purpose: heading.purpose, is_masked: heading.masked };
                visit(heading.script, heading.step, indexed);
                let bodies = heading.request_bytes.saturating_add(heading.response_bytes).saturating_add(1);
                file.seek_relative(bodies.try_into().map_err(io::Error::other)?)?;
                offset += line.len() as u64 + bodies as u64;
                line.clear();
            }
            Ok(())
        };
        scan().map_err(|source| RecordError::Unreadable { path: path.clone(), source })
    }

    pub fn exchange(&self, id: ExchangeId) -> Result<Exchange, RecordError> {
        self.read_at(id, |file| read_bodies(read_heading(file)?, file))
    }

    /// Hands over an exchange and, if it is one of a step's messages or files, those that follow it in that step.
    pub fn exchanges_from(
        &self,
        id: ExchangeId,
        mut visit: impl FnMut(Exchange) -> ControlFlow<()>,
    ) -> Result<(), RecordError> {
        self.read_at(id, |file| {
            let first = read_heading(file)?;
            let (script, step, purpose) = (first.script, first.step, first.purpose);
            let is_one_of_many =
                matches!(purpose, Purpose::Send | Purpose::Receive | Purpose::Read | Purpose::Write);
            let mut goes_on = visit(read_bodies(first, file)?).is_continue() && is_one_of_many;
            while goes_on
                && file.skip_until(b'\n').and_then(|_| file.fill_buf()).is_ok_and(|it| !it.is_empty())
            {
                let next = read_heading(file)?;
                if next.script != script {
                    let bodies = next.request_bytes.saturating_add(next.response_bytes);
                    file.seek_relative(bodies.try_into().map_err(io::Error::other)?)?;
                } else {
                    goes_on = (next.step, next.purpose) == (step, purpose)
                        && visit(read_bodies(next, file)?).is_continue();
                }
            }
            Ok(())
        })
    }

    fn read_at<T>(
        &self,
        id: ExchangeId,
        read: impl FnOnce(&mut BufReader<File>) -> io::Result<T>,
    ) -> Result<T, RecordError> {
        let path = self.folder.join(EXCHANGES_FILE);
        let read = File::open(&path).map(BufReader::new).and_then(|mut file| {
            file.seek(SeekFrom::Start(id.0))?;
            read(&mut file)
        });
        read.map_err(|source| RecordError::Unreadable { path, source })
    }
}

fn read_heading(file: &mut impl BufRead) -> io::Result<Heading<String>> {
    let mut line = String::new();
    file.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn read_bodies(heading: Heading<String>, file: &mut impl Read) -> io::Result<Exchange> {
    let mut message = |headers, length: usize| {
        let mut body = Vec::new();
        let read = file.by_ref().take(length as u64).read_to_end(&mut body)?;
        if read == length {
            Ok(Message { headers, body })
        } else {
            Err(io::Error::from(io::ErrorKind::UnexpectedEof))
        }
    };
    let request = message(heading.request_headers, heading.request_bytes)?;
    let response = message(heading.response_headers, heading.response_bytes)?;
    Ok(Exchange {
        script: heading.script,
        purpose: heading.purpose,
        method: heading.method,
        url: heading.url,
        request,
        response: heading.status.map(|status| (status, response)),
        elapsed_micros: heading.elapsed_micros,
    })
}
