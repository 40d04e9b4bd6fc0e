use assay_hl7v2::mllp::{Deframer, Event, Markers, frame};

fn drain(deframer: &mut Deframer) -> Vec<String> {
    let brief = |event| match event {
        Event::Frame(payload) => String::from_utf8_lossy(&payload).into_owned(),
        Event::TransportReply { is_positive } => format!("transport {is_positive}"),
        Event::Irregular(it) => format!("{:?} {}", it.kind, String::from_utf8_lossy(&it.bytes)),
    };
    std::iter::from_fn(|| deframer.pull()).map(brief).collect()
}

fn events(stream: &str) -> Vec<String> {
    let mut deframer = Deframer::new(Markers::default(), 8);
    deframer.push(stream.as_bytes());
    deframer.finish();
    drain(&mut deframer)
}

#[test]
fn a_frame_ends_at_the_first_end_marker_and_the_rest_is_kept() {
    let mut deframer = Deframer::default();
    deframer.push(b"\x0bone\x1c\r\x0b\x1c\r\x0btwo\x1c");
    assert_eq!(drain(&mut deframer), ["one", ""]);
    deframer.push(b"\r");
    assert_eq!(drain(&mut deframer), ["two"]);
    deframer.finish();
    assert_eq!(deframer.pull(), None);
}

#[test]
fn each_irregularity_is_named_with_its_bytes() {
    assert_eq!(events("\n\x0ba\x1c\r\0"), ["Skipped \n", "a", "Skipped \0"]);
    assert_eq!(events("\x0ba\x0bb\x1c\r"), ["Abandoned a", "b"]);
    assert_eq!(events("\x0ba\x1c\x0bb\x1c"), ["MissingFinalCr a", "a", "MissingFinalCr b", "b"]);
    assert_eq!(events("MSH|^~\\&|\r"), ["Unframed MSH|^~\\&|\r"]);
    assert_eq!(events("\x0bMSH|"), ["Unfinished MSH|"]);
    assert_eq!(
        events("\x0b123456789\x1c\r\x0b12345678\x1c\r"),
        ["Oversized { limit: 8 } 123456789", "12345678"]
    );
    assert!(events("").is_empty());
}

#[test]
fn a_quiet_peer_settles_all_but_an_open_frame() {
    for (stream, expected) in [("MSH|x", 1), ("\x0ba\x1c", 2), ("\x0ba", 0)] {
        let mut deframer = Deframer::default();
        deframer.push(stream.as_bytes());
        assert_eq!(deframer.pull(), None);
        deframer.settle();
        assert_eq!(drain(&mut deframer).len(), expected);
    }
}

#[test]
fn release_two_replies_are_no_messages() {
    assert_eq!(
        events("\x0b\x06\x1c\r\x0b\x15\x1c\r\x0b\x06x\x1c\r"),
        ["transport true", "transport false", "\x06x"]
    );
}

#[test]
fn the_markers_can_be_changed() {
    let markers = Markers::new(b"<<", b"\r\n").unwrap();
    let mut stream = Vec::new();
    frame(&mut stream, b"a<\x0b\rb", &markers);
    assert_eq!(stream, b"<<a<\x0b\rb\r\n");
    let mut deframer = Deframer::new(markers, 99);
    stream.chunks(1).for_each(|byte| deframer.push(byte));
    assert_eq!(drain(&mut deframer), ["a<\x0b\rb"]);
    assert!(Markers::new(b"", b"\x03").is_err());
}
