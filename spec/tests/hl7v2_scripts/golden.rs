use assay_spec::Finished;

use crate::{Bench, message};

/// Filters out message 2, doubles message 3, and changes nothing else.
fn channel(own: &str) -> Vec<String> {
    vec![
        own.to_owned();
        [("MRN2", 0), ("MRN3", 2)].iter().find(|(id, _)| own.contains(id)).map_or(1, |(_, copies)| *copies)
    ]
}

fn bench(transform: fn(&str) -> Vec<String>) -> Bench {
    let bench = Bench::with("").through(transform);
    for (name, id) in
        [("a.hl7", "1"), ("b.hl7", "2"), ("claim", "3"), (".hidden.hl7", "4"), ("below/c.hl7", "5")]
    {
        bench.workspace.write(&format!("tests/{name}"), message(id));
    }
    bench
}

fn run(bench: &Bench, folder: &str, assert: &str, options: &[&str]) -> Finished {
    let actions = format!(
        "[{{operation: {{type: hl7v2-send, sourceId: input}}}}, {{operation: {{type: hl7v2-receive, quiet: 60ms}}}}, {{assert: {{{assert}}}}}]"
    );
    bench.workspace.write(
        "script.yaml",
        format!("resourceType: TestScript\ntest: {{forEach: {folder}, action: {actions}}}"),
    );
    let given = bench.options.iter().map(String::as_str);
    bench
        .workspace
        .run(&["script.yaml"].into_iter().chain(given).chain(options.iter().copied()).collect::<Vec<_>>())
}

#[test]
fn update_writes_an_expected_file_for_each_input_which_later_runs_compare_with() {
    let bench = bench(channel);
    assert_eq!(run(&bench, "tests", "golden: bytes", &[]).test_results(), ["error"; 3]);
    let updated = run(&bench, "tests", "golden: bytes", &["--update"]);
    assert_eq!((updated.test_results(), updated.code), (vec!["warning"; 3], 0));
    let expected = ["a.expected.hl7", "b.expected.hl7", "claim.expected"]
        .map(|name| bench.workspace.read(&format!("tests/{name}")));
    assert_eq!(expected, [message("1"), String::new(), format!("{0}\n{0}", message("3"))]);
    for assert in ["golden: bytes", "golden: fields"] {
        let run = run(&bench, "tests", assert, &[]);
        assert_eq!(run.test_results(), ["pass"; 3]);
        assert_eq!(
            run.tests().map(|test| test["name"].as_str().unwrap()).collect::<Vec<_>>(),
            ["tests/a.hl7", "tests/b.hl7", "tests/claim"]
        );
    }
    assert_eq!(
        run(&bench, "tests", "golden: bytes", &["--test", "*/b.hl7"]).test_results(),
        ["omit", "pass", "omit"]
    );
}

#[test]
fn a_failure_says_where_and_never_what() {
    let bench = bench(|own| vec![own.replace("Invented", "Changed")]);
    for (name, content) in [
        ("a.expected.hl7", message("1")),
        ("b.expected.hl7", String::new()),
        ("claim.expected", message("3")),
    ] {
        bench.workspace.write(&format!("tests/{name}"), content);
    }
    for (assert, place) in
        [("golden: bytes", "at line 2, column 30"), ("golden: fields", "PID-5.2 Given Name differs")]
    {
        let run = run(&bench, "tests", assert, &[]);
        assert!(
            run.test_results() == ["fail"; 3] && run.says(place) && run.says("no output was expected"),
            "{}",
            run.console
        );
        for content in ["Invented", "Changed", "MRN"] {
            assert!(!run.console.contains(content) && !run.says(content), "{}", run.console);
        }
    }
    assert_eq!(
        run(&bench, "tests", "golden: fields, exclude: PID.5", &[]).test_results(),
        ["pass", "fail", "pass"]
    );
}

#[test]
fn update_writes_nothing_for_a_run_that_had_an_error() {
    let bench = bench(channel);
    bench.workspace.write("tests/z.hl7", "not a message");
    let run = run(&bench, "tests", "golden: bytes", &["--update"]);
    assert!(run.code == 3 && run.says("--update wrote nothing"), "{}", run.console);
    assert!(!bench.workspace.path().join("tests/a.expected.hl7").exists());
}

#[test]
fn an_empty_folder_is_omitted_and_a_missing_one_is_an_error() {
    let bench = bench(channel);
    bench.workspace.write("empty/.gitkeep", "");
    assert_eq!(run(&bench, "empty", "golden: bytes", &[]).test_results(), ["omit"]);
    assert_eq!(run(&bench, "test", "golden: bytes", &[]).test_results(), ["error"]);
    assert!(run(&bench, "..", "golden: bytes", &[]).says("--allow-read"));
}

#[test]
fn a_difference_that_an_editor_would_not_show_is_named() {
    let (bench, own) = (bench(channel), message("1"));
    let in_utf16 = [0xFF, 0xFE].into_iter().chain(own.bytes().flat_map(|byte| [byte, 0])).collect();
    let cases: [(&str, Vec<u8>, &str); 6] = [
        ("1", format!("\u{feff}{own}").into(), "; the file was saved with a byte order mark"),
        ("1", in_utf16, "; the file was saved as UTF-16"),
        ("1", own.replace('\r', "\n").into(), "ignores them"),
        ("1", own.replace("|F\r", "|M\r").into(), "line 2, column 49"),
        ("2", "\n".into(), "; there was no output, and the file holds a line end or a space"),
        ("2", own.into(), "; there was no output"),
    ];
    for (number, (id, expected, _)) in cases.iter().enumerate() {
        bench.workspace.write(&format!("saved/{number}.hl7"), message(id));
        bench.workspace.write(&format!("saved/{number}.expected.hl7"), expected);
    }
    let run = run(&bench, "saved", "golden: bytes", &[]);
    assert_eq!(run.test_results(), ["fail"; 6]);
    for (test, (.., ending)) in run.tests().zip(cases) {
        assert!(test["actions"][2]["message"].as_str().unwrap().ends_with(ending), "{ending}: {test:#}");
    }
}

#[test]
fn update_warns_when_it_empties_a_file_that_had_content() {
    let bench = bench(channel);
    for (name, content) in [("a", "old"), ("b", "old")] {
        bench.workspace.write(&format!("tests/{name}.expected.hl7"), content);
    }
    let update = || run(&bench, "tests", "golden: bytes", &["--update"]);
    let first = update();
    assert!(
        first.says("emptied 1 expected file,") && first.says("changed 3 expected files"),
        "{}",
        first.console
    );
    let second = update();
    assert!(!second.says("emptied") && second.says("changed no expected file"), "{}", second.console);
}
