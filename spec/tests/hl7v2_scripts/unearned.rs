//! Ways in which a step could pass without having been checked.

use std::io::Write;
use std::thread;
use std::time::Duration;

use assay_spec::mllp::{MllpStub, acknowledgement, framed};

use crate::{Bench, Expect, SEND, message, messages};

const ACCEPTED: &str = "assert: {field: MSA.1, value: AA}";

fn refusing() -> MllpStub {
    MllpStub::answering(|it| framed(acknowledgement(if it.contains("MRN2") { "AR" } else { "AA" }, it)))
}

fn asking(modes: &str) -> String {
    message("1").replace("2.5.1", &format!("2.5.1|||{modes}"))
}

#[test]
fn a_title_hides_no_message_and_utf_16_is_named() {
    let read = ["operation: {type: file-read, path: it.hl7}", "assert: {field: MSH.10, value: '1'}"];
    let run = |content: Vec<u8>| Bench::with(content).sending_to(&MllpStub::accepting()).run(&read);
    run(format!("Export\r\n{}", messages(1..=2)).into()).ends("fail", "message 2 of 2");
    run(format!("Export\r\n{}", message("1")).into()).ends("warning", "outside any message");
    let wide: Vec<u8> =
        format!("\u{feff}{}", message("1")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    run(wide).ends("fail", "UTF-16");
}

#[test]
fn messages_that_run_together_are_a_warning() {
    let (one, two, peer) = (message("1"), message("3"), MllpStub::accepting());
    for (source, result, text) in [
        (format!("{one} {two}"), "warning", "second header"),
        (format!("{}{two}", one.trim_end()), "warning", "second header"),
        (format!("{one}# second\r{two}"), "warning", "not a segment"),
        (format!("{one}\r\n{two}"), "pass", ""),
    ] {
        Bench::with(source).sending_to(&peer).run(&[SEND, ACCEPTED]).ends(result, text);
    }
}

#[test]
fn a_refusal_passes_only_if_an_assert_reads_it() {
    let bench = Bench::with(messages(1..=2)).sending_to(&refusing());
    for (assert, result) in [
        ("count: 2", "fail"),
        ("field: MSH.9.1, value: ADT, direction: request", "fail"),
        ("field: MSA.1, value: AA, message: first", "warning"),
        ("field: MSA.1, operator: in, value: 'AA,AR'", "pass"),
    ] {
        bench.run(&[SEND, &format!("assert: {{{assert}}}")]).ends(result, "");
    }
}

#[test]
fn a_reply_that_is_owed_is_not_taken_for_the_next_messages() {
    let peer = MllpStub::answering(|it| {
        thread::sleep(Duration::from_millis(100));
        framed(acknowledgement(if it.contains("MRN2") { "AR" } else { "AA" }, it))
    });
    for (number, result) in [("MRN2", "fail"), ("MRN3", "pass")] {
        let second = format!("operation: {{type: hl7v2-send, sourceId: it, set: {{PID.3: {number}}}}}");
        let first = "operation: {type: hl7v2-send, sourceId: it, await: none}";
        Bench::with(message("1")).sending_to(&peer).run(&[first, &second, ACCEPTED]).ends(result, "");
    }
}

#[test]
fn repeated_commits_do_not_lengthen_the_wait() {
    let peer = MllpStub::start(|it, stream| {
        while stream.write_all(&framed(acknowledgement("CA", it))).is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    let send = "operation: {type: hl7v2-send, sourceId: it, timeout: 500ms}";
    Bench::with(asking("AL|AL")).sending_to(&peer).run(&[send]).ends("fail", "no application reply");
}

#[test]
fn a_closed_connection_and_a_second_reply_are_warnings() {
    let closing = MllpStub::start(|_, stream| _ = stream.shutdown(std::net::Shutdown::Both));
    let send = "operation: {type: hl7v2-send, sourceId: it, timeout: 1m}";
    Bench::with(asking("ER|ER")).sending_to(&closing).run(&[send]).ends("warning", "may not mean success");
    let twice = MllpStub::answering(|it| ["AA", "AE"].map(|code| framed(acknowledgement(code, it))).concat());
    Bench::with(message("1")).sending_to(&twice).run(&[SEND]).ends("warning", "answers no message");
}

#[test]
fn slips_in_a_script_are_named() {
    let bench = Bench::with(message("1")).sending_to(&MllpStub::accepting());
    let read = "operation: {type: file-read, path: it.hl7}";
    for (actions, result, text) in [
        ([read, "assert: {expected: it, include: PID.5}"], "pass", ""),
        ([read, "assert: {expected: it, include: PID.55}"], "warning", "no message has any"),
        ([read, "assert: {expected: it, operator: notEquals}"], "error", "has no meaning"),
        (
            ["operation: {type: file-read, path: nosuch}", "assert: {count: 0}"],
            "warning",
            "there is no folder",
        ),
        (["operation: {type: hl7v2-send, sourceId: it, set: {PDI.5: a}}", ACCEPTED], "error", "misspelt"),
        (["operation: {type: hl7v2-send, sourceId: it, count: 1}", ACCEPTED], "error", "takes no `count`"),
    ] {
        bench.run(&actions).ends(result, text);
    }
    let ascii = "operation: {type: hl7v2-send, sourceId: it, charset: ASCII}";
    Bench::with(message("é"))
        .sending_to(&MllpStub::accepting())
        .run(&[ascii])
        .ends("error", "it is not ASCII");
}

#[test]
fn a_golden_folder_names_what_it_leaves_out_and_what_an_editor_did() {
    let bench = Bench::with("").sending_to(&MllpStub::accepting());
    let script = "resourceType: TestScript\ntest: {forEach: g, action: [{operation: {type: hl7v2-send, sourceId: input}}, \
        {assert: {golden: bytes, direction: request}}]}";
    for name in ["g/Plantedname.hl7", "g/sub/b.hl7", "g/lost.expected.hl7"] {
        bench.workspace.write(name, message("1"));
    }
    bench.workspace.write("s.yaml", script);
    let run = |expected: String, option: &str| {
        bench.workspace.write("g/Plantedname.expected.hl7", expected);
        bench.workspace.run(&["s.yaml", "--mllp", &bench.options[1], option])
    };
    let clean = run(message("1"), "-v");
    clean.ends("pass", "`g/sub` is not run");
    clean.ends("pass", "`g/lost.expected.hl7` has no input");
    run(message("1").replace('\r', "\n"), "-v").ends("fail", "only the line ends differ");
    run(format!("\u{feff}{}", message("1")), "-v").ends("fail", "byte order mark");
    let withheld = run(message("2"), "--no-content");
    assert!(
        withheld.says("input 1")
            && !withheld.says("Plantedname")
            && !withheld.console.contains("Plantedname")
    );
}

#[test]
fn a_field_that_no_version_defines_earns_no_pass_by_being_absent() {
    let bench = Bench::with(format!("{}QPD|1\rZPI|1\r", message("1"))).sending_to(&MllpStub::accepting());
    let read = "operation: {type: file-read, path: it.hl7}";
    for (assert, result, text) in [
        ("field: PID.300, operator: empty", "error", "no version of the standard"),
        ("field: PID.300, operator: notEquals, value: a", "error", "no version of the standard"),
        ("field: PID.300, value: a", "fail", ""),
        ("expression: field('PID.300').empty()", "warning", "no version of the standard"),
        ("field: PID.30, operator: empty", "pass", ""),
        ("field: PID.40, operator: empty", "pass", ""),
        ("field: QPD.9, operator: empty", "pass", ""),
        ("field: ZPI.300, operator: empty", "pass", ""),
    ] {
        bench.run(&[read, &format!("assert: {{{assert}}}")]).ends(result, text);
    }
}

#[test]
fn a_field_is_never_silently_unequal_to_a_number() {
    let number = "variable: {name: one, defaultValue: 1, type: int}";
    let bench = Bench::with(message("1")).through(|it| vec![it.to_owned()]).head(number);
    for (comparison, result) in [
        ("1 = field('PID.1')", "error"),
        ("field('PID.1') = %one", "error"),
        ("field('PID.1') in (1 | 2)", "error"),
        ("field('PID.1').toInteger() = %one", "pass"),
    ] {
        let text = if result == "error" { "no number equals" } else { "" };
        let matching = format!(r#"operation: {{type: hl7v2-receive, match: "{comparison}", timeout: 20s}}"#);
        bench.run(&[SEND, &matching]).ends(result, text);
        let assert = format!(r#"assert: {{expression: "{comparison}"}}"#);
        bench.run(&["operation: {type: file-read, path: it.hl7}", &assert]).ends(result, text);
    }
}

#[test]
fn a_web_server_in_the_receivers_place_is_named() {
    let web = MllpStub::start(|_, stream| {
        _ = stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
        _ = stream.shutdown(std::net::Shutdown::Both);
    });
    Bench::with(message("1")).sending_to(&web).run(&[SEND]).ends("fail", "speaks HTTP");
}
