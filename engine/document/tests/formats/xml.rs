use assay_document::{MAX_DEPTH, SyntaxError, XmlEvent, XmlReader, push_xml_escaped};
use proptest::prelude::*;

/// The events, as `{namespace}name`, `@attribute=value`, text and `/`.
fn trace(text: &str) -> Result<String, SyntaxError> {
    let (mut reader, mut trace) = (XmlReader::new(text), String::new());
    while let Some(event) = reader.next_event()? {
        match event {
            XmlEvent::Start(name) => {
                trace += &format!("{{{}}}{}", reader.namespace(name.prefix), name.local);
                trace.extend(reader.attributes().iter().map(|it| format!("@{}={}", it.name.local, it.value)));
            }
            XmlEvent::Text(piece) => trace += &piece,
            XmlEvent::End => trace.push('/'),
        }
    }
    Ok(trace)
}

#[test]
fn namespaces_hold_only_inside_their_element() {
    let text = r#"<a xmlns="u" xmlns:p="v"><p:b xmlns:p="w"/><p:c/><d xmlns=""/><e/></a>"#;
    assert_eq!(trace(text).unwrap(), "{u}a{w}b/{v}c/{}d/{u}e//");
}

#[test]
fn text_is_unescaped_and_line_ends_are_normalised() {
    let text =
        "\u{feff}<?xml version=\"1.0\"?>\r\n<!-- c --><a x='1\n&#10;&lt;'>&amp;&#xE9;<![CDATA[<]]>\r\n</a>\n";
    assert_eq!(trace(text).unwrap(), "{}a@x=1 \n<&é<\n/");
}

#[test]
fn each_fault_has_a_cause_and_a_line() {
    for (text, cause, line) in [
        ("\n<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", "DOCTYPE", 2),
        ("<a>\n&nbsp;</a>", "no entity `&nbsp;`", 2),
        ("<a\nx='&nbsp;'/>", "nbsp", 2),
        ("<a>\n<b>\n</a>", "`</b>`", 3),
        ("<a>\n", "before `a` is closed", 2),
        ("<a/>\n<b/>", "second root", 2),
        ("<a/>x", "outside the root", 1),
        ("", "no root", 1),
        ("<p:a/>", "`p` is not declared", 1),
        ("<a x='1' x='2'/>", "duplicated", 1),
        ("<a x=1/>", "bad attribute", 1),
        ("<a x='<'/>", "&lt;", 1),
        ("<a>\n<b x='\0'/></a>", "control character U+0000", 2),
        ("<a>\t\r\n\x0b</a>", "control character U+000B", 2),
        ("<1/>", "not an XML name", 1),
        ("<a><?xml version='1.0'?></a>", "must come first", 1),
    ] {
        let error = trace(text).unwrap_err();
        assert!(error.message.contains(cause) && error.position.line == line, "{text}: {error}");
    }
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| trace(&("<a>".repeat(depth) + &"</a>".repeat(depth)));
    assert!(nested(MAX_DEPTH).is_ok());
    assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("nested"));
}

#[test]
fn an_element_taken_out_keeps_the_namespaces_that_it_uses() {
    let outer = |ambient| {
        let mut reader = XmlReader::new(r#"<a xmlns="u" xmlns:p="v" xmlns:q="w"><p:b >&#65;<c/></p:b></a>"#);
        reader.next_event().unwrap();
        reader.next_event().unwrap();
        reader.outer_xml(ambient).unwrap()
    };
    assert_eq!(outer("u"), r#"<p:b xmlns:p="v" >&#65;<c/></p:b>"#);
    assert_eq!(outer(""), r#"<p:b xmlns="u" xmlns:p="v" >&#65;<c/></p:b>"#);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn escaped_text_reads_back(text in "[a<>&\"' \t\r\né\u{85}\u{2028}]{0,12}") {
        let mut escaped = String::new();
        push_xml_escaped(&mut escaped, &text);
        prop_assert_eq!(trace(&format!("<a x='{escaped}'>{escaped}</a>")).unwrap(), format!("{{}}a@x={text}{text}/"));
    }

    #[test]
    fn a_fault_in_any_text_lies_inside_it(text in "(<a|</a>|>|/>|<|é|\u{feff}| x=|'|&|;|<!--|-->|\n){0,10}") {
        if let Err(error) = trace(&text) {
            prop_assert!(error.position.line as usize <= text.split('\n').count());
        }
    }
}
