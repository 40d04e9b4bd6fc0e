//! Running some scripts, tests or steps.

use serde_json::json;

use crate::support::*;

fn suite() -> Folder {
    let search = test(
        "Search by name",
        [read("search1"), status(200), read("search2").with(json!({"label": "again"}))],
    );
    let stages = json!({"id": "people", "setup": {"action": [read("setup")]}, "teardown": {"action": [read("teardown")]}});
    let folder = Folder::with(script_of([test("Read", [read("read")]), search]).with(stages));
    folder.script("group/b.json", reading("other"));
    folder
}

#[test]
fn each_option_narrows_the_run() {
    let cases: [(&[&str], &str); 9] = [
        (&[], "setup read search1 search2 teardown other"),
        (&["--script", "group/*"], "other"),
        (&["--script", "PEOPLE"], "setup read search1 search2 teardown"),
        (&["--test", "search*"], "setup search1 search2 teardown"),
        (&["--test", "Read", "--test", "Only"], "setup read teardown other"),
        (&["--script", "a", "--test", "1"], "setup read teardown"),
        (&["--step", "again"], "setup search2 teardown"),
        (&["--test", "2", "--step", "1", "--skip-setup"], "search1 teardown"),
        (&["--test", "Read", "--skip-teardown"], "setup read"),
    ];
    for (options, expected) in cases {
        let server = server();
        suite().run_on(&server, options).exits(0);
        assert_eq!(server.lines().join(" ").replace("GET ", ""), expected, "{options:?}");
    }
}

#[test]
fn a_test_that_is_not_selected_is_omitted() {
    let run = suite().run_on(&server(), &["--test", "Read"]);
    assert_eq!(run.test_results(), ["pass", "pass", "omit", "pass"]);
}

#[test]
fn a_pattern_that_matches_nothing_is_an_error() {
    let server = server();
    for option in ["--script", "--test", "--step"] {
        suite()
            .run_on(&server, &[option, "*", option, "absent"])
            .exits(2)
            .shows(&format!("{option} 'absent'"));
    }
    suite().run_on(&server, &["--script", "b", "--test", "Read"]).exits(2);
    assert_eq!(server.connections(), 0);
}
