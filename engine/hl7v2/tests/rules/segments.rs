use assay_hl7v2::{Delimiters, Message, Options};

use crate::*;

#[test]
fn every_line_end_is_read_and_only_cr_is_no_finding() {
    for (end, expected) in [("\r", &[][..]), ("\n", &["line-end@1"]), ("\r\n", &["line-end@1"])] {
        let text = format!("{HEADER}{end}PID|1{end}PV1|2{end}");
        let message = parse(&text);
        assert_eq!(findings(&message), expected);
        assert_eq!(message.segments().map(|it| it.line()).collect::<Vec<_>>(), [1, 2, 3]);
        assert_eq!(message.bytes(), text.as_bytes());
        assert_eq!(message.to_wire(b"\r"), format!("{HEADER}\rPID|1\rPV1|2\r").as_bytes());
    }
    assert_eq!(findings(&parse(format!("{HEADER}\rPID|1"))), ["missing-terminator@2"]);
}

#[test]
fn a_line_feed_is_data_only_after_a_bare_cr_and_before_no_segment() {
    let data = message("NTE|1||a\n\nb\rPID|1");
    assert_eq!(read(&data, "NTE.3"), "a\n\nb");
    assert_eq!(findings(&data), ["line-feed-in-field@2 NTE[1].3[1]"]);
    assert_eq!(data.segment(&path("PID")).unwrap().line(), 5);

    let mixed = message("NTE|1||a\nPID|1");
    assert_eq!((read(&mixed, "NTE.3"), read(&mixed, "PID.1")), ("a".into(), "1".into()));
    assert_eq!(findings(&mixed), ["mixed-line-ends@2"]);
    assert_eq!(read(&parse(format!("{HEADER}\rNTE|1||a\n")), "NTE.3"), "a");
    assert_eq!(findings(&parse(format!("{HEADER}\nNTE|1||a\nb\n"))), ["line-end@1", "stray-line@3"]);
}

#[test]
fn leftovers_are_skipped_and_a_stray_line_is_kept() {
    let message = parse(format!("\u{feff}\x0b{HEADER}\r\rnot one\rPID|1\r\x1c\r"));
    assert_eq!(findings(&message), ["byte-order-mark@1", "framing-bytes@1", "blank-line@2", "stray-line@3"]);
    assert_eq!(message.to_wire(b"\r\n"), format!("{HEADER}\r\nnot one\r\nPID|1\r\n").as_bytes());
    assert_eq!(
        findings(&parse(format!("\x0b{HEADER}\rPID|1\x1c\r"))),
        ["framing-bytes@1", "missing-terminator@2"]
    );
}

#[test]
fn strict_reading_makes_a_finding_an_error() {
    let strict = Options { strict: true, lines_before: 10, ..Options::default() };
    assert!(Message::parse_with(format!("{HEADER}\rPID|1\r"), &strict).is_ok());
    assert_fails(Message::parse_with(format!("{HEADER}\rPID|C:\\\r"), &strict), "(line 12)");
}

#[test]
fn headers_count_their_separator_as_field_one_and_trailers_do_not() {
    let batch = parse(format!("BHS|^~\\&|A\r{HEADER}\rBTS|1\r"));
    let values =
        ["BHS.3", "MSH.1", "MSH.2", "MSH.2.1", "MSH.2.2", "MSH.9.2", "BTS.1"].map(|at| read(&batch, at));
    assert_eq!(values, ["A", "|", "^~\\&", "^~\\&", "", "A01", "1"]);
}

#[test]
fn delimiters_come_from_each_message() {
    let custom = parse("MSH#$%!@#APP\rPID#Do!F!e$Jo|^%x@y\r");
    assert_eq!(["PID.1.1", "PID.1.2", "PID.1[2].1.2"].map(|at| read(&custom, at)), ["Do#e", "Jo|^", "y"]);
    assert_eq!(read(&parse("MSH|^˜\\&|\rPID|a˜b~c"), "PID.1[2]"), "b~c");
    assert_eq!(Delimiters::of("\nMSH#$%!@#").unwrap(), *custom.delimiters());
}

#[test]
fn a_fifth_encoding_character_splits_nothing() {
    let five = parse("MSH|^~\\&#|APP\rPID|a#b\\P\\\r");
    assert_eq!((read(&five, "MSH.3"), read(&five, "PID.1")), ("APP".into(), "a#b#".into()));
    assert!(five.findings().is_empty());
    assert_eq!(read(&message("PID|a\\P\\"), "PID.1"), "a\\P\\");
}

#[test]
fn too_few_encoding_characters_are_read_by_position_and_repeated_ones_refused() {
    let short = parse("MSH|^~&|A||||||ACK^A01|1\rMSA|AA|x&F&y\r");
    assert_eq!(["MSH.9.1", "MSA.1", "MSA.2"].map(|at| read(&short, at)), ["ACK", "AA", "x|y"]);
    assert_eq!(findings(&short), ["encoding-characters@1 MSH[1].2"]);
    assert_fails(Message::parse("\nMSH|&&&&|A"), "repeat a delimiter; they are usually ^~\\& (line 2)");
}

#[test]
fn what_is_no_message_is_refused_with_its_cause() {
    assert_fails(Message::parse("\r\n"), "empty");
    assert_fails(Message::parse("PID|1\r"), "starts with: PID|1<CR>");
    assert_fails(Message::parse("MSH"), "field separator");
    assert_eq!(findings(&message(HEADER)), ["extra-header@2 MSH[2]"]);
}

#[test]
fn a_bare_header_is_refused_whatever_pads_it() {
    for padding in ["", "\0\0", "\x1a"] {
        assert_fails(
            Message::parse(format!("MSH{padding}\r{HEADER}\r")),
            "must be followed by a field separator",
        );
    }
    assert_eq!(findings(&parse(format!("MSH\0is a segment\r{HEADER}\r"))), ["stray-line@1"]);
}
