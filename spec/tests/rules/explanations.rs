//! What a result says about itself.

use assay_spec::Finished;

use crate::bench::{Bench, READ};

fn messages(run: &Finished) -> Vec<&str> {
    let asserts = run.actions().filter(|action| action["kind"] == "assert");
    asserts.map(|action| action["message"].as_str().unwrap()).collect()
}

/// Each case is an assert on the Patient, and all that it says.
#[track_caller]
fn check_messages(cases: &[(&str, &str)]) {
    let test = |(assert, _): &(&str, &str)| format!("- action: [{READ}, assert: {{{assert}}}]\n");
    let run = Bench::new().run(&format!("test:\n{}", cases.iter().map(test).collect::<String>()));
    assert_eq!(messages(&run), Vec::from_iter(cases.iter().map(|(_, message)| *message)));
}

#[test]
fn a_comparison_shows_the_one_value_that_it_read() {
    check_messages(&[
        ("expression: gender, value: male", r#"expected `gender` to be "male", but got "female""#),
        (
            "expression: name.family, value: Roe",
            r#"expected `name.family` to be "Roe", but got "Doe" (the first of 2 items)"#,
        ),
        (
            "expression: name.family, operator: empty",
            r#"expected `name.family` to be empty, but got 2 items: "Doe", "Doe, Jr""#,
        ),
        (
            "expression: meta, value: x",
            r#"expected `meta` to be "x", but got an element with no primitive value, which is not comparable"#,
        ),
        ("responseCode: '201,204'", "expected the status to be one of 201,204, but got 200"),
        (
            "responseCode: '200,204', operator: notEquals",
            "expected the status to be none of 200,204, but got 200",
        ),
        (
            "responseCode: '200', operator: notEquals",
            "expected the status to be anything but 200, but got 200",
        ),
    ]);
}

#[test]
fn a_false_expression_is_taken_apart() {
    let cases = [
        ("name.family.first() = 'Roe'", "\n`name.family.first()` gave \"Doe\""),
        ("name.where(given.first() = 'x').text.exists()", "\n`name.where(given.first() = 'x')` gave nothing"),
        ("name.where(text = 'a\\').b').text.exists()", "\n`name.where(text = 'a\\').b')` gave nothing"),
        ("name.exists().not()", "\n`name` gave 2 elements"),
        ("gender.extension.exists()", "\n`gender` gave \"female\""),
        ("active and deceased.exists()", ""),
    ];
    let asserts = cases.map(|(expression, note)| {
        (
            format!("expression: {expression:?}"),
            format!("expected `{expression}` to be true, but got false{note}"),
        )
    });
    check_messages(&asserts.each_ref().map(|(assert, message)| (&**assert, &**message)));
}

#[test]
fn a_path_that_selects_nothing_shows_where_it_ran_dry() {
    check_messages(&[
        (
            "expression: contact.name.text, value: x",
            "expected `contact.name.text` to be \"x\", but got nothing\n`contact` gave nothing",
        ),
        (
            "expression: name.exists(), value: 'false'",
            "expected `name.exists()` to be false, but got true\n`name` gave 2 elements",
        ),
    ]);
}

#[test]
fn a_misspelt_name_is_doubted_even_where_it_holds() {
    Bench::new().asserts(
        "{expression: nmae.empty()} => warning: nmae
         {expression: contact.empty()} => pass",
    );
}

#[test]
fn an_assert_with_several_checks_says_each_that_did_not_pass() {
    check_messages(&[
        ("response: okay, resource: Patient", r#"the status is 200; the resource type is "Patient""#),
        ("response: okay, resource: Group", r#"expected the resource type to be "Group", but got "Patient""#),
        (
            "response: gone, resource: Group",
            "expected the status to be 410, but got 200\nexpected the resource type to be \"Group\", but got \"Patient\"",
        ),
    ]);
}

#[test]
fn only_what_did_not_pass_has_its_description_and_its_clause() {
    let run = Bench::new().run(&format!(
        "test:
- requirement: http://example.org/of-test
  action:
  - {READ}
  - assert: {{response: okay, description: Held, requirement: 'http://example.org/held'}}
  - assert: {{response: gone, description: Own, requirement: 'http://example.org/own', stopTestOnFail: false}}
  - assert: {{response: gone}}
  - {READ}"
    ));
    let actions: Vec<_> = run.actions().collect();
    let described = actions.iter().map(|action| action["description"].as_str());
    assert_eq!(Vec::from_iter(described), [None, None, Some("Own"), None, None]);
    assert_eq!(
        Vec::from_iter(actions.iter().map(|action| &action["reached"])),
        [true, true, true, true, false]
    );
    assert!(actions.iter().all(|action| action["sourceFile"].is_null()));
    let clauses = run.console.lines().filter_map(|line| line.trim().strip_prefix("clause"));
    assert_eq!(
        Vec::from_iter(clauses.map(str::trim)),
        ["http://example.org/own", "http://example.org/of-test"]
    );
}

/// The lines of the script that the console shows for a failure.
fn quoted(run: &Finished) -> Vec<&str> {
    run.console.lines().filter_map(|line| Some(line.split_once(" | ")?.1.trim())).collect()
}

#[test]
fn a_failure_quotes_its_element_and_no_more() {
    let run = Bench::new().run(&format!(
        "test:\n- action:\n  - {READ}\n  - assert:\n      response: gone\n      label: One\n  - {READ}"
    ));
    assert_eq!(quoted(&run), ["- assert:", "response: gone", "label: One"], "{}", run.console);
}

#[test]
fn a_long_line_is_quoted_from_where_the_element_starts() {
    let quote = |before: usize| {
        let before = "x".repeat(before);
        let test = format!("{{name: {before}, action: [{READ}, assert: {{response: gone}}]}}");
        quoted(&Bench::new().run(&format!("test: {test}")))[0].to_owned()
    };
    assert!(quote(1).starts_with("test: {name: x"));
    assert!(quote(100).starts_with('…') && !quote(100).contains('x'));
}
