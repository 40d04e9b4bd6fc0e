use std::collections::BTreeSet;

use assay_spec::mllp::{MllpStub, acknowledgement, control_id, framed};

use crate::{Bench, Expect, SEND, message, messages};

fn send(keys: &str) -> String {
    format!("operation: {{type: hl7v2-send, sourceId: it, {keys}}}")
}

#[test]
fn a_file_as_people_save_it_is_sent_clean_on_one_connection() {
    let clean = [message("1"), message("2")];
    let batch = format!("FHS|^~\\&\rBHS|^~\\&\r{}BTS|2\rFTS|1\r", clean.concat());
    let utf16: Vec<u8> =
        format!("\u{feff}{}", clean.concat()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        batch,
        clean.concat().replace('\r', "\r\n"),
        format!("\u{feff}{}", clean.join("\n").replace('\r', "\n").trim_end()),
    ];
    for content in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let peer = MllpStub::accepting();
        Bench::with(content).sending_to(&peer).run(&[SEND]).ends("pass", "2 messages sent");
        assert_eq!((peer.messages(), peer.connections()), (clean.to_vec(), 1));
    }
}

#[test]
fn a_wrong_batch_count_is_a_warning_and_no_message_an_error() {
    let peer = MllpStub::accepting();
    Bench::with(format!("BHS|^~\\&\r{}BTS|3\r", message("1")))
        .sending_to(&peer)
        .run(&[SEND])
        .ends("warning", "it.hl7:4");
    Bench::with("PID|1\r").sending_to(&peer).run(&[SEND]).ends("error", "holds no HL7 v2 message");
    assert_eq!(peer.messages().len(), 1);
}

#[test]
fn fields_are_set_anew_for_each_message() {
    let peer = MllpStub::accepting();
    let bench = Bench::with(messages([1, 1, 1])).sending_to(&peer).option("--seed", 1);
    let set = send("set: {MSH.10: '${controlId}', PID.2: '${controlId}^X', PID.4: '${UUID}'}");
    bench.run(&[&set]).ends("pass", "3 answered");
    bench.run(&[&set]);
    let sent = peer.messages();
    assert!(
        sent.iter()
            .all(|it| it.contains(&format!("PID|1|{}^X|", control_id(it))) && control_id(it).len() <= 20)
    );
    let distinct = |part: fn(&str) -> &str| sent.iter().map(|it| part(it)).collect::<BTreeSet<_>>().len();
    assert_eq!((distinct(control_id), distinct(|it| it.split('|').nth(15).unwrap())), (3, 3));
    assert_eq!(sent[..3], sent[3..], "the same seed sends the same bytes");
    bench.run(&[&send("set: {PID.x: a}")]).ends("error", "`set`");
}

#[test]
fn a_value_stays_text_unless_it_is_raw() {
    let peer = MllpStub::accepting();
    let template = "MSH#$%!@#S#S#R#R#20240101##ADT#1\rPID#1##${name}##${raw}\r";
    let bench =
        Bench::with(template).sending_to(&peer).head("variable: [{name: name}, {name: raw, raw: true}]");
    let bench = bench.option("--var", "name=O'Test # Sons$<x>\r").option("--var", "raw=Doe^Jo");
    bench.run(&[&send("await: optional, timeout: 100ms")]);
    assert!(
        peer.messages()[0].ends_with("PID#1##O'Test !F! Sons!S!<x>!X0D!##Doe$Jo\r"),
        "{:?}",
        peer.messages()
    );
}

#[test]
fn a_variable_can_be_the_whole_message() {
    let peer = MllpStub::accepting();
    let bench = Bench::with("")
        .sending_to(&peer)
        .head("variable: {name: all}")
        .option("--var", format!("all={}", message("9")));
    bench.run(&["operation: {type: hl7v2-send, text: '${all}'}"]).ends("pass", "1 message");
    assert_eq!(peer.messages(), [message("9")]);
}

#[test]
fn text_is_encoded_in_the_set_that_it_declares() {
    let peer = MllpStub::accepting();
    let bench = Bench::with(b"MSH|^~\\&|S||||||ADT|1|P|2.5||||||8859/1\rPID|1||||M\xfcller^${name}\r")
        .sending_to(&peer);
    let mut bench = bench.head("variable: {name: name}").option("--var", "name=Zoë");
    bench.run(&[SEND]).ends("pass", "");
    assert!(peer.payloads()[0].ends_with(b"M\xfcller^Zo\xeb\r"));
    bench = bench.option("--var", "name=Жанна");
    bench.run(&[SEND]).ends("error", "it.hl7:1");
    assert_eq!(peer.payloads().len(), 1);
}

#[test]
fn the_terminator_and_the_format_are_the_scripts_choice() {
    let peer = MllpStub::answering(|_| framed(acknowledgement("AA", &message("1"))));
    let content = message("1").replace('\r', "\n\n");
    let bench = Bench::with(&content).sending_to(&peer);
    for keys in ["terminator: crlf", "terminator: none", "format: xml", "format: positional-xml"] {
        bench
            .run(&[&send(keys), "assert: {direction: request, field: PID.5.2, value: Invented}"])
            .ends("pass", "");
    }
    let sent = peer.messages();
    assert_eq!(sent[..2], [message("1").replace('\r', "\r\n"), content]);
    assert!(sent[2].contains("<XPN.2>Invented</XPN.2>") && sent[3].contains("<PID.5.2>Invented</PID.5.2>"));
}

#[test]
fn a_receiver_can_be_tried_with_unusual_framing() {
    for (framing, payloads, connections) in [
        ("chunk: 1", 4, 1),
        ("together: true", 4, 1),
        ("before: \"\\n\"", 4, 1),
        ("newConnection: true", 4, 2),
        ("oneFrame: true", 3, 1),
    ] {
        let peer = MllpStub::accepting();
        Bench::with(messages([1, 2]))
            .sending_to(&peer)
            .run(&[SEND, &send(&format!("framing: {{{framing}}}"))])
            .ends("pass", "");
        assert_eq!((peer.payloads().len(), peer.connections()), (payloads, connections), "{framing}");
    }
}

#[test]
fn what_was_sent_can_be_saved_but_only_in_the_output_folder() {
    let bench = Bench::with(messages([1, 2])).sending_to(&MllpStub::accepting()).option("--out", "out");
    let save = send("save: a/sent.hl7");
    for _ in 0..2 {
        bench.run(&[&save, &save]).ends("pass", "");
        assert_eq!(bench.workspace.read("out/a/sent.hl7"), messages([1, 2, 1, 2]));
    }
    bench.run(&[&send("save: ../it.hl7")]).ends("error", "lies outside");
}

#[test]
fn a_file_too_large_to_hold_is_sent_and_checked_whole() {
    let peer = MllpStub::answering(|it| {
        framed(acknowledgement(if control_id(it) == "11111" { "AE" } else { "AA" }, it))
    });
    let run = Bench::with(messages(1..=12_000)).sending_to(&peer).run(&[
        SEND,
        "assert: {count: 12000}",
        "assert: {expression: \"field('MSA.2') = %sent.field('MSH.10')\"}",
        "assert: {field: MSA.1, value: AA}",
    ]);
    assert_eq!(run.action_results(), ["pass", "pass", "pass", "fail"]);
    assert!(
        run.says("message 11111 of 12000 (MSH-10 11111)") && run.console.contains("MSA|AE|11111"),
        "{}",
        run.console
    );
}

#[test]
fn a_key_of_another_operation_is_an_error() {
    let bench = Bench::with(message("1")).sending_to(&MllpStub::accepting());
    bench.run(&[&send("quiet: 1s")]).ends("error", "takes no `quiet`");
    bench.run(&[&send("poll: 1s")]).ends("error", "takes no `poll`");
    bench.run(&[SEND, "assert: {responseCode: 200}"]).ends("error", "field: MSA.1");
}
