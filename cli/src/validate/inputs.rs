//! From the names on the command line to the resources and messages to validate, one at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::iter;
use std::path::{Path, PathBuf};

use assay_document::{Json, decode_text};
use assay_fhir::{Format, identify};
use assay_hl7v2::Charset;
use assay_packages::{files_under, is_data_file};

use super::messages::{self, Entry, Stream};
use crate::files::{MAX_BYTES, read_all, within_limit};
use crate::resource;

type Inputs = Box<dyn Iterator<Item = Work> + Send>;

pub enum Work {
    Resource(Input),
    Message(PathBuf, Entry),
}

pub struct Input {
    pub path: PathBuf,
    /// From 1, if it is one line of NDJSON.
    pub line: Option<u32>,
    /// How many lines of the file come before `content`, if findings give the lines of the file.
    pub lines_before: u32,
    pub content: io::Result<Vec<u8>>,
    /// It was found in a folder, and not named.
    is_found: bool,
}

impl Input {
    /// A part of a file, for findings to quote.
    pub fn excerpt(path: &Path, first_line: u32, text: String) -> Input {
        let (path, lines_before) = (path.to_owned(), first_line.saturating_sub(1));
        Input { path, line: None, lines_before, content: Ok(text.into_bytes()), is_found: false }
    }

    /// A folder may hold a `package.json` or settings. A broken file may be anything, so it stays.
    pub fn is_other_data(&self) -> bool {
        let decoded = self.content.as_deref().ok().filter(|_| self.is_found).map(decode_text);
        let text = decoded.as_ref().filter(|(_, fault)| fault.is_none()).map(|(text, _)| &**text);
        text.is_some_and(|text| match Format::sniff(text) {
            _ if resource::is_yaml(&self.path, text) => !text.contains("resourceType"),
            Some(Format::Json) => !text.contains("\"resourceType\"") && Json::parse(text).is_ok(),
            Some(Format::Xml) => identify(text).is_none() && assay_document::XmlTree::parse(text).is_ok(),
            None => false,
        })
    }
}

pub fn all(names: Vec<PathBuf>, charset: Option<Charset>) -> impl Iterator<Item = Work> + Send {
    names.into_iter().flat_map(move |name| match name.to_str() {
        Some("-") => either_standard("standard input".into(), io::stdin(), charset, standard_input),
        _ if name.is_dir() => folder(name, charset),
        _ => file(name, false, charset),
    })
}

/// Each file whole, whatever standard it follows. Of a folder, the `.xml` files.
pub fn xml(names: Vec<PathBuf>) -> impl Iterator<Item = Input> + Send {
    let input = |path, content| Input { path, line: None, lines_before: 0, content, is_found: false };
    let file = move |path: PathBuf| input(path.clone(), File::open(path).and_then(read_all));
    let is_xml = |path: &Path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xml"));
    names.into_iter().flat_map(move |name| -> Box<dyn Iterator<Item = Input> + Send> {
        match name.to_str() {
            Some("-") => Box::new(iter::once(input("standard input".into(), read_all(io::stdin())))),
            _ if name.is_dir() => Box::new(files_under(name, is_xml, |_| Ok(())).map(move |listed| {
                listed.map_or_else(|(path, cause)| input(path, Err(io::Error::other(cause))), file)
            })),
            _ => Box::new(iter::once(file(name))),
        }
    })
}

fn folder(folder: PathBuf, charset: Option<Charset>) -> Inputs {
    let is_wanted = |path: &Path| is_data_file(path) || is_ndjson(path) || messages::has_extension(path);
    let files = files_under(folder, is_wanted, |_| Ok(()));
    Box::new(files.flat_map(move |listed| match listed {
        Ok(path) => file(path, true, charset),
        Err((path, cause)) => whole(path, Err(io::Error::other(cause)), true),
    }))
}

fn is_ndjson(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("ndjson") || end.eq_ignore_ascii_case("jsonl"))
}

fn file(path: PathBuf, is_found: bool, charset: Option<Charset>) -> Inputs {
    match File::open(&path) {
        Ok(file) if is_ndjson(&path) => lines(path, BufReader::new(file)),
        Ok(file) => either_standard(path, file, charset, |path, all| whole(path, read_all(all), is_found)),
        Err(cause) => whole(path, Err(cause), is_found),
    }
}

fn either_standard(
    path: PathBuf,
    input: impl Read + Send + 'static,
    charset: Option<Charset>,
    as_fhir: impl FnOnce(PathBuf, Stream) -> Inputs,
) -> Inputs {
    match messages::sniff(&path, input) {
        Ok((Some(format), all)) => Box::new(
            messages::entries(format, all, charset).map(move |entry| Work::Message(path.clone(), entry)),
        ),
        Ok((None, all)) => as_fhir(path, all),
        Err(cause) => whole(path, Err(cause), false),
    }
}

/// It is NDJSON if its first line is a whole JSON object.
fn standard_input(path: PathBuf, mut rest: Stream) -> Inputs {
    let mut start = Vec::new();
    let mut head = rest.by_ref().take(MAX_BYTES);
    loop {
        let before = start.len();
        match head.read_until(b'\n', &mut start) {
            Ok(0) => return Box::new(iter::empty()),
            Ok(_) if start[before..].trim_ascii().is_empty() => {}
            Ok(_) => break,
            Err(cause) => return whole(path, Err(cause), false),
        }
    }
    let is_whole_object = str::from_utf8(&start)
        .is_ok_and(|line| Json::parse(line).is_ok_and(|json| json.as_object().is_some()));
    let all = Cursor::new(start).chain(rest);
    if is_whole_object { lines(path, all) } else { whole(path, read_all(all), false) }
}

fn whole(path: PathBuf, content: io::Result<Vec<u8>>, is_found: bool) -> Inputs {
    Box::new(iter::once(Work::Resource(Input { path, line: None, lines_before: 0, content, is_found })))
}

fn lines(path: PathBuf, reader: impl BufRead + Send + 'static) -> Inputs {
    let mut reader = Some(reader);
    let numbered = (1..=u32::MAX).map_while(move |number| {
        let mut line = Vec::new();
        let content = match reader.as_mut()?.take(MAX_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => return None,
            read => read.and_then(|_| within_limit(line)),
        };
        let content = content.inspect_err(|_| reader = None).map(|mut line| {
            line.truncate(line.trim_ascii_end().len());
            line
        });
        Some(Input { path: path.clone(), line: Some(number), lines_before: 0, content, is_found: false })
    });
    Box::new(numbered.filter(|input| !input.content.as_ref().is_ok_and(Vec::is_empty)).map(Work::Resource))
}
