//! The HL7 v2 reader on other people's messages, beside python-hl7, Mirth and HAPI.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use assay_hl7v2::compare::{self, Rules};
use assay_hl7v2::xml::{self, Root};
use assay_hl7v2::{Element, FindingCode, Format, Item, Level, Message, Options, Piece, Reader, looks_like};
use assay_spec::{files_under, needs, project};
use serde_json::{Value, json};

/// Each file's name and bytes. A `.hl7` file is taken whatever it looks like.
fn er7_files(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let files =
        files_under(folder).into_iter().map(|path| (path.display().to_string(), fs::read(path).unwrap()));
    files.filter(|(name, bytes)| name.ends_with(".hl7") || looks_like(bytes) == Some(Format::Er7)).collect()
}

fn messages(folder: &Path) -> Vec<(String, Message)> {
    let mut all = Vec::new();
    for (name, bytes) in er7_files(folder) {
        let read = Reader::new(&bytes[..]).messages(Options::default());
        all.extend(
            read.map(|message| (name.clone(), message.unwrap_or_else(|error| panic!("{name}: {error}")))),
        );
    }
    assert!(all.len() > 300, "only {} messages", all.len());
    all
}

fn has_finding(message: &Message, code: FindingCode) -> bool {
    message.findings().iter().any(|finding| finding.code == code)
}

/// The subcomponents that are not empty, by path.
fn leaves(message: &Message) -> BTreeMap<String, Element<'_>> {
    let mut pending = Vec::new();
    for segment in message.segments() {
        pending.extend(
            segment.fields().zip(1..).map(|(it, at)| (segment.location().with(Level::Field, at), it)),
        );
    }
    let mut leaves = BTreeMap::new();
    while let Some((path, element)) = pending.pop() {
        match element.level().below() {
            Some(level) => {
                pending.extend(element.children().zip(1..).map(|(it, at)| (path.with(level, at), it)))
            }
            None if element.raw().is_empty() => {}
            None => _ = leaves.insert(path.to_string(), element),
        }
    }
    leaves
}

#[test]
fn every_file_is_written_back_byte_for_byte() {
    let Some(folder) = needs::shared("hl7v2") else { return };
    let files = er7_files(&folder);
    assert!(files.len() > 300, "only {} files", files.len());
    for (name, bytes) in &files {
        let whole = Message::parse(bytes.clone()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(whole.bytes(), bytes, "{name}");
        // The same again from its parts, which shows that splitting loses nothing.
        let separator = whole.delimiters().field.to_string();
        for segment in whole.segments() {
            let fields = segment.fields().skip(usize::from(segment.is_header())).map(|field| field.raw());
            let parts: Vec<&str> = [segment.name()].into_iter().chain(fields).collect();
            assert_eq!(parts.join(&separator), segment.raw(), "{name}");
        }
        let streamed = Reader::new(&bytes[..]).filter(|item| matches!(item, Ok(Item::Message(_))));
        assert_eq!(
            streamed.count(),
            whole.segments().filter(|segment| segment.name() == "MSH").count(),
            "{name}"
        );
    }
    println!("{} files", files.len());
}

/// Why our decoding of a leaf may differ from python-hl7's. The manual states each.
fn stated_rule(leaf: &Element) -> Option<&'static str> {
    leaf.pieces().find_map(|piece| match piece {
        Piece::Unclosed(_) => Some("an unclosed escape stays as written"),
        Piece::Escape(".br") => Some("a line break is LF"),
        Piece::Escape(_) => Some("a formatting or unknown escape stays as written"),
        Piece::Text(std::borrow::Cow::Owned(text)) if !text.is_ascii() => Some("hex is in the message's set"),
        Piece::Text(std::borrow::Cow::Owned(text)) if text == "#" => Some("the truncation escape is decoded"),
        Piece::Text(_) => None,
    })
}

#[test]
fn every_field_is_read_as_python_hl7_reads_it() {
    let (Some(folder), Some(python)) = (needs::shared("hl7v2"), needs::python()) else { return };
    let messages = messages(&folder);
    let input = tempfile::NamedTempFile::new().unwrap();
    // python-hl7 knows only CR, and takes text.
    let line =
        |message: &Message| json!(message.charset().decode(&message.to_wire(b"\r")).0).to_string() + "\n";
    fs::write(&input, messages.iter().map(|(_, message)| line(message)).collect::<String>()).unwrap();
    let script = project().join("spec/launchers/python_hl7_fields.py");
    let mut command = Command::new(python);
    let output =
        command.arg(script).env("PYTHONUTF8", "1").stdin(File::open(&input).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers: Vec<Value> = output
        .stdout
        .trim_ascii()
        .split(|&byte| byte == b'\n')
        .map(|it| serde_json::from_slice(it).unwrap())
        .collect();
    assert_eq!(answers.len(), messages.len());

    let (mut tally, mut unexplained) = (BTreeMap::<&str, usize>::new(), Vec::new());
    for ((name, message), answer) in messages.iter().zip(&answers) {
        let Some(theirs) = answer["leaves"].as_array() else {
            unexplained.push(format!("{name}: {}", answer["error"]));
            continue;
        };
        let mut ours = leaves(message);
        for leaf in theirs {
            let [path, raw, text] = [0, 1, 2].map(|at| leaf[at].as_str().unwrap());
            let read =
                path.parse().and_then(|path| message.get(&path)).map(|value| value.as_str().to_owned());
            let is_last = || message.text().trim_end().ends_with(raw);
            let outcome = match ours.remove(path) {
                Some(leaf) if leaf.raw() == raw && read.as_deref() == Ok(text) => Some("equal"),
                Some(leaf) if leaf.raw() == raw => stated_rule(&leaf),
                Some(leaf) if leaf.raw().trim_end() == raw && is_last() => Some("final spaces are kept"),
                None if read.is_err() && has_finding(message, FindingCode::StrayLine) => {
                    Some("a name is in capitals")
                }
                _ if path.starts_with("MSH[1].") && message.segments().all(|it| it.field(3).is_none()) => {
                    Some("a header may end at MSH-2")
                }
                _ => None,
            };
            match outcome {
                Some(outcome) => *tally.entry(outcome).or_default() += 1,
                None => unexplained.push(format!("{name} {path}: {read:?}, not {text:?}")),
            }
        }
        unexplained.extend(ours.keys().map(|path| format!("{name} {path}: python-hl7 has nothing")));
    }
    println!("{} messages: {tally:#?}", messages.len());
    assert!(
        unexplained.is_empty(),
        "{} unexplained: {:#?}",
        unexplained.len(),
        &unexplained[..unexplained.len().min(20)]
    );
}

#[test]
fn every_message_survives_the_position_named_form() {
    let Some(folder) = needs::shared("hl7v2") else { return };
    for (name, message) in messages(&folder) {
        let written = xml::write_positional(&message, Root::MessageName);
        assert_eq!(written.is_err(), has_finding(&message, FindingCode::StrayLine), "{name}");
        let Ok(written) = written else { continue };
        assert_eq!(looks_like(written.as_bytes()), Some(Format::PositionalXml), "{name}");
        let back = Message::from_xml(&written, &Options::default()).unwrap();
        assert_eq!(compare::messages(&message, &back, &Rules::default()), [], "{name}");
    }
}

#[test]
fn mirths_pairs_convert_both_ways() {
    let Some(folder) = needs::shared("hl7v2/oie-er7-xml-pairs") else { return };
    let lines =
        |text: &str| Vec::from_iter(text.split(['\r', '\n']).filter(|it| !it.is_empty()).map(str::to_owned));
    let tags = |text: &str| Vec::from_iter(text.lines().map(|line| line.trim().to_owned()));
    let (mut pairs, mut written_alike) = (0, 0);
    for path in files_under(&folder).iter().filter(|path| path.extension().is_some_and(|it| it == "xml")) {
        let name = path.file_name().unwrap().to_string_lossy();
        let partner = name.replace("input.xml", "output.txt").replace("output.xml", "input.txt");
        let (theirs, er7) =
            (fs::read_to_string(path).unwrap(), fs::read_to_string(folder.join(partner)).unwrap());
        assert_eq!(lines(&xml::to_er7(&theirs).unwrap()), lines(&er7), "{name}");
        pairs += 1;
        // A lone segment or field is no message, and is only read.
        let Ok(message) = Message::from_text(&er7) else { continue };
        let ours = xml::write_positional(&message, Root::Generic).unwrap();
        assert_eq!(lines(&xml::to_er7(&ours).unwrap()), lines(&er7), "{name}");
        // Mirth wrote these, but for some it was told not to split subcomponents.
        if name.ends_with("output.xml")
            && !tags(&theirs).iter().any(|it| it.contains("&amp;") && !it.contains(".2>^"))
        {
            assert_eq!(tags(&ours), tags(&theirs), "{name}");
            written_alike += 1;
        }
    }
    assert_eq!((pairs, written_alike), (11, 3));
}

#[test]
fn hapis_v2xml_reads_to_the_same_values() {
    let Some(folder) = needs::shared("hl7v2/v2xml-pairs") else { return };
    let pairs = er7_files(&folder);
    assert_eq!(pairs.len(), 20);
    for (name, er7) in pairs {
        let text = fs::read_to_string(Path::new(&name).with_extension("xml")).unwrap();
        assert_eq!(looks_like(text.as_bytes()), Some(Format::V2Xml), "{name}");
        let read = Message::from_xml(&text, &Options::default()).unwrap();
        assert_eq!(compare::messages(&Message::parse(er7).unwrap(), &read, &Rules::default()), [], "{name}");
    }
}

#[test]
fn hapis_irregular_xml_is_read_unless_it_is_cut_short_or_has_no_positions() {
    let Some(folder) = needs::shared("hl7v2/hapi-messages") else { return };
    let mut refusals = Vec::new();
    for path in files_under(&folder).iter().filter(|path| path.extension().is_some_and(|it| it == "xml")) {
        let text = fs::read_to_string(path).unwrap();
        match Message::from_xml(&text, &Options::default()).and_then(|it| it.get(&"MSH.9.1".parse()?)) {
            Ok(kind) => {
                assert!(text.contains(&format!(".1>{}</", kind.as_str())) && kind.as_str().len() == 3)
            }
            Err(error) => refusals.push(error.to_string()),
        }
    }
    assert!(
        matches!(&refusals[..], [cut, unplaced] if cut.contains("ends before") && unplaced.contains("<QIP>")),
        "{refusals:?}"
    );
}

#[test]
fn the_manual_lists_every_finding_code() {
    let manual = fs::read_to_string(project().join("docs/hl7v2-format.md")).unwrap();
    for code in FindingCode::ALL {
        assert!(manual.contains(&format!("`{code}`")), "{code}");
    }
}
