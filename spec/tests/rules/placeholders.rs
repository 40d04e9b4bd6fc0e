//! Section I: Touchstone's placeholders.

use std::collections::BTreeSet;

use crate::bench::Bench;

/// What each text becomes in a header of one request.
fn expand(bench: Bench, texts: &[String]) -> Vec<String> {
    let headers = texts.iter().map(|text| format!("{{field: X-Value, value: '{text}'}}")).collect::<Vec<_>>();
    bench
        .tests(&format!("operation: {{type: get, url: x, requestHeader: [{}]}} => pass", headers.join(", ")));
    let headers = bench.server.requests().remove(0).headers.into_iter();
    let values: Vec<_> =
        headers.filter(|(name, _)| name.eq_ignore_ascii_case("X-Value")).map(|(_, value)| value).collect();
    assert_eq!(values.len(), texts.len());
    values
}

#[test]
fn rule_77_letters_and_digits_are_fixed_by_the_runs_seed() {
    type Alphabet = fn(&char) -> bool;
    let kinds: [(&str, Alphabet); 3] =
        [("C", char::is_ascii_alphabetic), ("D", char::is_ascii_digit), ("CD", char::is_ascii_alphanumeric)];
    let cases: Vec<_> = kinds.iter().flat_map(|kind| (1..=20).map(move |length| (kind, length))).collect();
    let texts: Vec<_> =
        cases.iter().map(|((name, _), length)| format!("${{{name}{length}}} ${{{name}{length}}}")).collect();
    let with_seed = |seed| expand(Bench::new().flags(&["--seed", seed]), &texts);
    let values = with_seed("1");
    for (((_, allows), length), value) in cases.iter().zip(&values) {
        let (first, second) = value.split_once(' ').unwrap();
        assert!(first == second && first.len() == *length && first.chars().all(|c| allows(&c)), "{value}");
    }
    assert_eq!(values, with_seed("1"));
    assert_ne!(values, with_seed("2"));
}

#[test]
fn rule_77_the_reported_seed_repeats_a_run_and_a_fixture_agrees_with_a_url() {
    let case = "operation: {type: put, url: 'x/${CD12}', sourceId: note} => pass";
    let bench = Bench::new().fixture("note.txt", "x/${CD12}");
    let seed = bench.tests(case).report["seed"].to_string();
    let bench = bench.flags(&["--seed", seed.trim_matches('"')]);
    bench.tests(case);
    assert_eq!(bench.sent(), vec![format!("PUT {}", bench.server.requests()[0].text()); 2]);
}

#[test]
fn rule_77_each_uuid_is_new() {
    let (dashed, plain) = ("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "x".repeat(32));
    let forms = [
        ("UUID", "", dashed),
        ("UUID", "", dashed),
        ("UUID-NODASH", "", &plain),
        ("UUID-ST", "urn:uuid:", dashed),
        ("UUID-ST-NODASH", "urn:uuid:", &plain),
    ];
    let values = expand(Bench::new(), &forms.map(|(name, ..)| format!("${{{name}}}")));
    for ((_, prefix, shape), value) in forms.iter().zip(&values) {
        assert_eq!(value.strip_prefix(prefix).unwrap().replace(|c: char| c.is_ascii_hexdigit(), "x"), *shape);
    }
    assert_eq!(BTreeSet::from_iter(&values).len(), values.len(), "{values:?}");
}

#[test]
fn rule_77_dates_come_from_the_frozen_clock_or_a_variable() {
    let cases = [
        ("CURRENTDATE", "2024-01-31"),
        ("CURRENTDATETIME", "2024-01-31T00:30:00+01:00"),
        ("CURRENTDATE,d,-10", "2024-01-21"),
        ("CURRENTDATE , D , +1", "2024-02-01"),
        ("CURRENTDATE,d,-0", "2024-01-31"),
        ("CURRENTDATE,M,1", "2024-02-29"),
        ("CURRENTDATE,y,-1,M,1", "2023-02-28"),
        ("CURRENTDATE,Y,1", "2025-01-31"),
        ("CURRENTDATETIME,H,10,m,-5,s,7", "2024-01-31T10:25:07+01:00"),
        ("CURRENTDATETIME,M,6", "2024-07-31T00:30:00+02:00"),
        ("DATE, T", "2024-01-31"),
        ("DATE, T, D, -31", "2023-12-31"),
        ("DATE, then", "2020-03-31"),
        ("DATETIME, then, M, -1", "2020-02-29T08:00:00+10:00"),
    ];
    let bench = Bench::new()
        .preset("timeZone: Europe/Amsterdam")
        .flags(&["--clock", "2024-01-30T23:30:00Z", "--var", "then=2020-03-31T08:00:00+10:00"])
        .head("variable: [{name: T, defaultValue: '${CURRENTDATE}'}, name: then]");
    assert_eq!(expand(bench, &cases.map(|(name, _)| format!("${{{name}}}"))), cases.map(|(_, value)| value));
}

#[test]
fn rule_77_a_malformed_placeholder_is_an_error() {
    Bench::new().head("variable: [{name: word, defaultValue: soon}]").requests(
        "
        {type: get, url: '${C21}'} => error
        {type: get, url: '${D0}'} => error
        {type: get, url: '${CURRENTDATE,w,1}'} => error: units
        {type: get, url: '${CURRENTDATE,d}'} => error: amount
        {type: get, url: '${CURRENTDATE,d,x}'} => error: whole number
        {type: get, url: '${CURRENTDATE,y,9999999999}'} => error: calendar
        {type: get, url: '${CURRENTDATE,y,8000}'} => error: calendar
        {type: get, url: '${DATE}'} => error: variable
        {type: get, url: '${DATE, T}'} => error: not a declared variable
        {type: get, url: '${DATE, word}'} => error: not a date",
    );
}
