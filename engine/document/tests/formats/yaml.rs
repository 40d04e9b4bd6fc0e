use std::path::Path;

use assay_document::{Json, LineIndex, SyntaxError};
use proptest::prelude::*;

fn read_with(text: &str, files: &[(&str, &str)]) -> Result<Json, SyntaxError> {
    Json::from_yaml(text, Path::new("suite/main.yaml"), &mut |path| {
        let found = files.iter().find(|(name, _)| Path::new(name) == path);
        found.map(|(_, content)| content.to_string()).ok_or_else(|| "it is outside the suite".to_owned())
    })
}

fn read(text: &str) -> String {
    read_with(text, &[]).unwrap().to_string()
}

#[test]
fn scalars_stay_as_written() {
    assert_eq!(
        read("[1.50, 00123, no, 2020-01-02, 0x1F, True, true, ~, '1', !!str 2, '']"),
        r#"[1.50,"00123","no","2020-01-02","0x1F","True",true,null,"1","2",""]"#
    );
    assert_eq!(read("a:\nb: |\n  x\n"), r#"{"a":null,"b":"x\n"}"#);
    assert_eq!(read("# nothing"), "null");
}

#[test]
fn offsets_survive_a_bom_crlf_and_accents() {
    let text = "\u{feff}é: 1\r\nb:\r\n  - x\r\n";
    let json = read_with(text, &[]).unwrap();
    let member = &json.as_object().unwrap()[1];
    let place = |offset| LineIndex::new(text).position(offset).to_string();
    assert_eq!(place(member.key_offset), "2:1");
    assert_eq!(place(member.value.as_array().unwrap()[0].offset), "3:5");
}

#[test]
fn own_keys_beat_merged_ones() {
    assert_eq!(
        read("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3}\n- {'<<': *b}"),
        r#"[{"x":1,"y":1},{"y":2,"z":2},{"y":1,"z":2,"x":3},{"<<":{"y":2,"z":2}}]"#
    );
}

#[test]
fn includes_are_relative_and_take_the_place_of_the_tag() {
    let files = [
        ("suite/data/a.yaml", "json: !include ../b.json\ntext: !include c.hl7"),
        ("suite/b.json", "[1.0]"),
        ("suite/data/c.hl7", "MSH|: x"),
    ];
    let text = "one: 1\ntwo: !include data/a.yaml";
    let json = read_with(text, &files).unwrap();
    assert_eq!(json.to_string(), r#"{"one":1,"two":{"json":[1.0],"text":"MSH|: x"}}"#);
    let inner = &json.get("two").unwrap().get("json").unwrap().as_array().unwrap()[0];
    assert_eq!(LineIndex::new(text).position(inner.offset).line, 2);
}

#[test]
fn each_fault_has_a_cause_a_line_and_any_file() {
    let files = [
        ("suite/broken.yaml", "a: 1\nb: 2\nb: 3"),
        ("suite/outer.yaml", "!include broken.yaml"),
        ("suite/loop.yaml", "\n- !include ./x/../main.yaml"),
    ];
    for (text, cause, line, file) in [
        ("a: 1\na: 2", "`a` appears twice", 2, None),
        ("a: 1\n b: 2", "", 2, None),
        ("a: 1\n---\nb: 2", "only one", 3, None),
        ("a: &x [*x]", "alias", 1, None),
        ("a: !secret x", "`!secret`", 1, None),
        ("a: {{name}}", "a key must be text", 1, None),
        ("<<: 1", "takes a mapping", 1, None),
        ("a: !include [x]", "one path", 1, None),
        ("\na: !include ../../x", "outside the suite", 2, None),
        ("a: !include outer.yaml", "appears twice", 3, Some("suite/broken.yaml")),
        ("a: !include loop.yaml", "includes itself", 2, Some("suite/loop.yaml")),
    ] {
        let error = read_with(text, &files).unwrap_err();
        assert!(error.message.contains(cause), "{text}: {error}");
        assert_eq!((error.position.line, error.file.as_deref()), (line, file.map(Path::new)), "{text}");
    }
}

#[test]
fn aliases_may_not_multiply_without_end() {
    let doubling = |times| {
        let levels = (1..=times).map(|level| format!("- &a{level} [*a{0}, *a{0}]\n", level - 1));
        read_with(&levels.fold("- &a0 x\n".to_owned(), |text, line| text + &line), &[])
    };
    assert!(doubling(8).is_ok());
    assert!(doubling(60).unwrap_err().message.contains("expand"));
}

#[test]
fn nesting_has_a_limit_however_it_is_reached() {
    let nested = |depth, core: &str| format!("{}{core}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(read_with(&nested(150, "x"), &[]).is_ok());
    assert!(read_with(&nested(100_000, "x"), &[]).is_err());
    assert!(read_with(&"- ".repeat(100_000), &[]).is_err());
    let through_alias = format!("- &a {}\n- {}", nested(150, "x"), nested(150, "*a"));
    assert!(read_with(&through_alias, &[]).unwrap_err().message.contains("nested"));
    let endless =
        Json::from_yaml("!include d/a.yaml", Path::new("a.yaml"), &mut |_| Ok("!include d/a.yaml".into()));
    assert!(endless.unwrap_err().message.contains("includes are nested"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_is_read_can_be_written_as_json(text in "(a|1|é|: |- |\n| |\\[|\\]|,|&x |\\*x|<<|'|\\||#){0,12}") {
        if let Ok(json) = read_with(&text, &[]) {
            prop_assert_eq!(Json::parse(&json.to_string()).unwrap(), json);
        }
    }
}
