//! Seeded random documents, nearly all of them invalid.

use assay_document::Json;
use assay_fhir::{Document, FhirVersion, Format, identify};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::{json_patient, outline, r4, untyped, xml_patient};

const KEYS: &[&str] = &[
    "id",
    "_id",
    "name",
    "_name",
    "given",
    "_given",
    "__given",
    "extension",
    "url",
    "valueString",
    "_valueString",
    "text",
    "div",
    "contained",
    "resourceType",
    "_resourceType",
    "active",
    "_active",
    "a b",
    "_",
    "",
];
const SCALARS: &[&str] =
    &["null", "true", "1.50", r#""Patient""#, r#""\n<&é""#, r#""""#, r#""<div>a</div>""#, r#""<div>""#];
const TAGS: &[&str] =
    &["id", "name", "given", "extension", "text", "div", "contained", "Patient", "x", "active"];
const ATTRIBUTES: &[&str] =
    &["", "", " value='1'", " id='a' value='&lt;'", " url='u'", " xmlns='other'", " xml:id='a'"];

fn json_value() -> impl Strategy<Value = String> {
    select(SCALARS).prop_map(str::to_owned).prop_recursive(4, 40, 5, |inner| {
        let object = btree_map(select(KEYS), inner.clone(), 0..7).prop_map(|members| {
            let members: Vec<_> = members.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect();
            format!("{{{}}}", members.join(","))
        });
        prop_oneof![object, vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(",")))]
    })
}

fn json_resource() -> impl Strategy<Value = String> {
    let key = select(KEYS).prop_filter("the root has its own", |key| *key != "resourceType");
    btree_map(key, json_value(), 1..8).prop_map(|members| {
        json_patient(
            &members.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect::<Vec<_>>().join(","),
        )
    })
}

fn xml_resource() -> impl Strategy<Value = String> {
    let content = select(&["", "", " ", "text", "<!--c-->"][..]).prop_map(str::to_owned).prop_recursive(
        4,
        40,
        3,
        |inner| {
            let element = (select(TAGS), select(ATTRIBUTES), inner);
            vec(
                element
                    .prop_map(|(tag, attributes, content)| format!("<{tag}{attributes}>{content}</{tag}>")),
                0..4,
            )
            .prop_map(|elements| elements.concat())
        },
    );
    content.prop_map(|content| xml_patient(&content))
}

fn sorted_outline(document: &Document) -> Vec<String> {
    let mut lines = outline(document);
    lines.sort();
    lines
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Config::default() })]

    #[test]
    fn any_json_is_written_back_whole_and_as_well_formed_xml(text in json_resource()) {
        for document in [r4(&text), untyped(&text)] {
            prop_assert_eq!(Json::parse(&document.root().write(Format::Json)), Json::parse(&text));
            prop_assert!(Document::parse_untyped(document.root().write(Format::Xml), Format::Xml).is_ok());
            prop_assert!(document.faults().iter().all(|fault| fault.node.path().starts_with("Patient")));
        }
    }

    #[test]
    fn any_xml_is_written_back_whole_and_as_well_formed_json(text in xml_resource()) {
        for read in [r4, untyped] {
            let document = read(&text);
            prop_assert_eq!(sorted_outline(&read(&document.root().write(Format::Xml))), sorted_outline(&document));
            prop_assert!(Json::parse(&document.root().write(Format::Json)).is_ok());
            prop_assert!(document.faults().iter().all(|fault| fault.node.span().end <= text.len()));
        }
    }

    #[test]
    fn a_cut_document_is_an_error(text in prop_oneof![json_resource(), xml_resource()], cut in any::<prop::sample::Index>()) {
        let start = &text[..text.floor_char_boundary(cut.index(text.len()))];
        prop_assert!(Document::parse(start, Format::sniff(&text).unwrap(), FhirVersion::R5).is_err());
        prop_assert!(start.len() < 40 || identify(start).is_some_and(|found| found.resource_type == "Patient"));
    }
}
