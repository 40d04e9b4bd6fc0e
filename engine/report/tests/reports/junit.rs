use assay_record::NoticeKind;
use assay_record::Verdict::{Error, Fail, Omit, Pass, Skip, Warning};
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::run::*;

/// The report, once it is known to be well formed.
fn report(build: impl FnOnce(&mut Run)) -> String {
    let mut out = Vec::new();
    let run = record(build);
    assay_report::junit::write(&[run.reopened()], &mut out).unwrap();
    let xml = String::from_utf8(out).unwrap();
    assert_printable(&xml);
    let mut reader = Reader::from_str(&xml);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => assert!(tag.attributes().all(|a| a.is_ok()), "{xml}"),
            Event::Eof => return xml,
            _ => {}
        }
    }
}

#[test]
fn each_result_has_its_element() {
    let xml = report(|run| run.add(script("a.json", [Pass, Warning, Fail, Error, Skip, Omit].map(ending))));
    assert_count(&xml, r#"tests="6" failures="1" errors="1" skipped="2""#, 2);
    assert_count(&xml, "<testcase ", 6);
    assert_has(&xml, r#"<failure message="it is a fail""#);
    assert_has(&xml, r#"<error message="it is a error""#);
    assert_has(&xml, r#"<skipped message="it is a skip""#);
    assert_has(&xml, r#"<skipped message="it is a omit""#);
    assert_has(&xml, "<system-out>WARN");
    assert_has(&xml, r#"<testcase name="Read (6)" classname="a.json""#);
}

#[test]
fn a_failure_is_explained_as_on_the_console() {
    let xml =
        report(|run| run.add(script("a.json", [test("Read", [wrong_status(run.store(read(404, b"")))])])));
    for part in
        ["FAIL   suite/a.json:41  Read", "expected  200", "404 Not Found in 12 ms", "curl -i", "--load-data"]
    {
        assert_has(&xml, part);
    }
}

#[test]
fn a_failed_setup_counts_and_a_failed_teardown_does_not() {
    let refused = || [operation(Fail, "it was refused")];
    let xml = report(|run| run.add(script("a.json", [setup(refused()), not_run(Skip, "the setup failed")])));
    assert_count(&xml, r#"tests="2" failures="1" errors="0" skipped="1""#, 2);
    assert_has(&xml, r#"<skipped message="the setup failed""#);

    let xml = report(|run| run.add(script("a.json", [ending(Pass), teardown(refused())])));
    assert_count(&xml, r#"tests="2" failures="0" errors="0" skipped="0""#, 2);
    assert_count(&xml, "<failure", 0);
    assert_has(&xml, "<system-out>The teardown did not succeed");
    assert_has(&xml, "it was refused");
}

#[test]
fn a_script_that_did_not_run_is_seen() {
    let broken = || action(Error, "expected a comma");
    let xml = report(|run| {
        run.add(script("a.json", []).obstacle(broken()));
        run.add(script("b.json", [not_run(Skip, "not run")]).obstacle(broken()));
        run.add(script("c.json", []).obstacle(action(Skip, "it has no tests")));
    });
    assert_has(&xml, r#"name="assay" tests="4" failures="0" errors="2" skipped="2""#);
    assert_count(&xml, r#"<error message="expected a comma""#, 2);
}

#[test]
fn adaptations_and_the_seed_are_properties() {
    let xml = report(|run| {
        run.notice(NoticeKind::Adaptation, "for all");
        run.add(script("a.json", [ending(Pass)]).notice(NoticeKind::Adaptation, "for one"));
        run.add(script("b.json", [ending(Pass)]));
    });
    assert_count(&xml, r#"<property name="seed" value="42"/>"#, 2);
    assert_count(&xml, r#"<property name="adaptation" value="for all"/>"#, 2);
    assert_count(&xml, r#"<property name="adaptation" value="for one"/>"#, 1);
}

#[test]
fn any_bytes_make_valid_xml() {
    let xml = report(|run| run.add(hostile_script(run)));
    assert_count(&xml, "<b>", 0);
    assert_count(&xml, "]]>", 0);
    assert_has(&xml, "&lt;b&gt;&amp;");
}

#[test]
fn no_two_cases_have_one_name_whatever_their_authors_call_them() {
    for names in [["Read", "Read", "Read (2)"], ["Read (2)", "Read", "Read"]] {
        let xml = report(|run| run.add(script("a.json", names.map(|name| test(name, [action(Pass, "ok")])))));
        for name in ["Read", "Read (2)", "Read (2) (2)"] {
            assert_count(&xml, &format!(r#"<testcase name="{name}" "#), 1);
        }
    }
}

#[test]
fn a_run_that_is_cut_short_or_leaves_something_is_not_green() {
    let xml = report(|run| {
        run.add(script("a.json", [ending(Pass)]));
        run.end.interrupted = true;
        run.end.undo.remaining.push(format!("Patient/1 is left\n{HOSTILE}"));
    });
    assert_has(&xml, r#"name="assay" tests="3" failures="0" errors="2""#);
    assert_has(&xml, r#"<error message="it was cut short"#);
    assert_has(&xml, r#"<error message="Patient/1 is left""#);
    assert_count(&report(|run| run.add(script("a.json", [ending(Pass)]))), "<error", 0);
}

#[test]
fn long_explanations_give_way_before_the_file_is_too_large_to_be_read() {
    let vast = format!("{}\n", "<".repeat(1900)).repeat(25);
    let xml = report(|run| run.add(script("a.json", (0..170).map(|_| test("Read", [action(Fail, &vast)])))));
    assert!(xml.len() < 15_000_000, "{}", xml.len());
    assert_eq!(xml.matches("<failure message=\"&lt;").count(), 170);
    assert!(xml.contains("FAIL   suite/a.json") && xml.contains("only in the other reports"));
}

#[test]
fn a_servers_words_attach_no_file() {
    let xml =
        report(|run| run.add(script("a.json", [test("Read", [action(Warning, "[[ATTACHMENT|a.key]]")])])));
    assert_has(&xml, "a.key");
    assert_count(&xml, "[[ATTACHMENT|", 0);
}
