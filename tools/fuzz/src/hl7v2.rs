//! HL7 v2 files in ER7 or XML, and MLLP.

use assay_hl7v2::ack::{Answer, Code, Reply};
use assay_hl7v2::compare::{self, Rules};
use assay_hl7v2::mllp::{Deframer, Event, IrregularityKind, Markers};
use assay_hl7v2::{Message, Options, Path, Reader, Timestamp, looks_like, xml};
use assay_hl7v2_profile::{Profile, to_v2xml};

pub(crate) const SAMPLES: &[&str] = &["engine/hl7v2/tests", "testscripts"];
const ANSWER: Answer<'_> = Answer { code: Code::AE, text: "No", control_id: "1", time: "2024" };

pub(crate) fn file(input: &[u8]) -> Option<()> {
    looks_like(input);
    Reader::with_limit(input, 2000).messages(Options::default()).for_each(drop);
    ANSWER.to_unreadable(input).expect("anything can be answered");
    let from_xml = || Message::from_xml(str::from_utf8(input).ok()?, &Options::default()).ok();
    let mut message = Message::parse(input.to_vec()).ok().or_else(from_xml)?;

    let reply = ANSWER.to(&message).and_then(|answer| Reply::read(&answer));
    assert_eq!(reply.map(|reply| reply.code), Ok(Code::AE));
    assert_eq!(compare::messages(&message, &message, &Rules::default()), []);
    _ = Message::parse(message.to_wire(b"\r")).expect("we wrote it");
    _ = (message.findings(), Reply::read(&message));
    Profile::base().check(&message, &Default::default());
    for written in
        [xml::write_positional(&message, xml::Root::MessageName), to_v2xml(&message)].into_iter().flatten()
    {
        assay_document::XmlTree::parse(&written).expect("we wrote it");
    }
    for field in message.segments().flat_map(|segment| segment.fields()) {
        _ = (field.value(), field.raw().parse::<Path>().map(|path| message.get_all(&path)));
        _ = field.raw().parse::<Timestamp>().map(|time| time.to_iso_date_time(None));
    }
    let place = "MSH.4[2].2".parse().expect("it is a path");
    if message.set_text(&place, "a|b").is_ok() {
        assert_eq!(message.get(&place).expect("it was just set").as_str(), "a|b");
    }
    Some(())
}

/// However a stream is cut into pieces, it gives the same frames. Its length chooses the markers and the limit.
pub(crate) fn stream(input: &[u8]) -> Option<()> {
    let markers = match input.len() % 3 {
        0 => Markers::new(b"\x0b\x0b", b"\x1c\r\x1c\r").expect("neither is empty"),
        _ => Markers::default(),
    };
    let limit = [9, 4096][input.len() % 2];
    let events = |size: usize| {
        let mut deframer = Deframer::new(markers.clone(), limit);
        input.chunks(size).for_each(|chunk| deframer.push(chunk));
        deframer.finish();
        std::iter::from_fn(|| deframer.pull()).map(outline).collect::<Vec<_>>()
    };
    let whole = events(usize::MAX);
    assert_eq!(events(1), whole);
    assert_eq!(events(5), whole);
    assert!(whole.iter().all(|event| !matches!(event, Ok(Event::Frame(payload)) if payload.len() > limit)));
    whole.iter().any(Result::is_ok).then_some(())
}

/// How many bytes an irregularity shows depends on how many had come.
fn outline(event: Event) -> Result<Event, IrregularityKind> {
    match event {
        Event::Irregular(irregularity) => {
            assert!(!irregularity.to_string().contains(['\r', '\n']));
            Err(irregularity.kind)
        }
        other => Ok(other),
    }
}
