use assay_document::{Json, MAX_DEPTH, is_json_number, push_json_string};
use proptest::prelude::*;

fn parse(text: &str) -> Json {
    Json::parse(text).unwrap()
}

#[test]
fn order_numbers_and_duplicates_stay_as_written() {
    let text = r#"{"b":1.50,"a":[1e2,-0,true,null,{},[]],"b":"x"}"#;
    assert_eq!(parse(text).to_string(), text);
    assert_eq!(parse(text).get("b").unwrap().as_number(), Some("1.50"));
    assert_eq!(parse(text).get("c"), None);
}

#[test]
fn offsets_are_in_the_source_even_after_a_bom() {
    let json = parse("\u{feff}{\r\n \"a\": [1]}");
    let member = &json.as_object().unwrap()[0];
    assert_eq!((json.offset, member.key_offset, member.value.offset), (3, 7, 12));
}

#[test]
fn escapes_are_resolved() {
    assert_eq!(parse(r#""\"\\\/\b\f\n\r\t\u00e9\ud83d\ude00""#).as_str(), Some("\"\\/\u{8}\u{c}\n\r\té😀"));
}

#[test]
fn equality_ignores_layout_and_key_order_only() {
    assert_eq!(parse(r#"{"a":1,"b":[2]}"#), parse(r#" { "b": [2], "a": 1 }"#));
    assert_ne!(parse("[1,2]"), parse("[2,1]"));
    assert_ne!(parse("1.0"), parse("1.00"));
    assert_ne!(parse("1"), parse("\"1\""));
    assert_ne!(parse(r#"{"a":1}"#), parse(r#"{"b":1}"#));
}

#[test]
fn the_pretty_form_is_indented() {
    assert_eq!(parse(r#"{"a":[1],"b":{}}"#).to_pretty_string(), "{\n  \"a\": [\n    1\n  ],\n  \"b\": {}\n}");
}

#[test]
fn each_fault_has_a_cause_and_a_place() {
    for (text, cause, place) in [
        ("", "expected a value, but the text ends", "1:1"),
        ("{\n\"a\": 1,\n}", "expected a key", "3:1"),
        ("[1,]", "expected a value, found `]`", "1:4"),
        ("[1 2]", "expected `,` or `]`", "1:4"),
        ("{\"a\" 1}", "expected `:`", "1:6"),
        ("{} x", "expected the end", "1:4"),
        ("01", "not a JSON number", "1:1"),
        ("tru", "expected a value", "1:1"),
        (" \"abc", "never ends", "1:2"),
        ("\"a\nb\"", "the line ends", "1:3"),
        ("\"\t\"", "control character", "1:2"),
        (r#""\x""#, "no such escape", "1:2"),
        (r#""\u12é""#, "four hexadecimal digits", "1:2"),
        (r#""\ud83d""#, "surrogate", "1:2"),
    ] {
        let error = Json::parse(text).unwrap_err();
        assert!(error.message.contains(cause) && error.position.to_string() == place, "{text}: {error}");
    }
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| Json::parse(&("[".repeat(depth) + &"]".repeat(depth)));
    assert!(nested(MAX_DEPTH).is_ok());
    assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("nested"));
    assert!(nested(1_000_000).is_err());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_string_is_written_and_read_as_serde_json_does(text in any::<Vec<char>>().prop_map(String::from_iter)) {
        let mut ours = String::new();
        push_json_string(&mut ours, &text);
        prop_assert_eq!(&serde_json::from_str::<String>(&ours).unwrap(), &text);
        let theirs = parse(&serde_json::to_string(&text).unwrap());
        prop_assert_eq!(theirs.as_str(), Some(&*text));
    }

    #[test]
    fn we_accept_what_serde_json_accepts(text in r#"(\[|\]|\{"é":|\}|,|"a"|"|\\|1|null| |\n {0,9}){0,7}"#) {
        prop_assert_eq!(Json::parse(&text).is_ok(), text.parse::<serde_json::Value>().is_ok());
    }

    #[test]
    fn numbers_follow_the_grammar(text in "[-+01.e]{0,4}") {
        prop_assert_eq!(is_json_number(&text), text.parse::<serde_json::Number>().is_ok());
    }
}
