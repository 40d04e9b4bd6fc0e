use assay_fhir::path::{Language, Path, Selected, Subject};

const XML: &str = r#"<Patient xmlns="http://hl7.org/fhir">
  <id value="p1"/>
  <text><status value="generated"/><div xmlns="http://www.w3.org/1999/xhtml"><p>Peter</p></div></text>
  <contained><Organization><id value="o"/><name value="A &amp; B"/></Organization></contained>
  <active value="false"/>
  <name><use value="official"/><family value="Testpatient"/><given value="Peter"/><given value="James"/></name>
  <name><use value="usual"/><given value="Jim"/></name>
  <birthDate value="1974-12-25">
    <extension url="http://example.org/time"><valueDecimal value="1.50"/></extension>
  </birthDate>
</Patient>"#;

const JSON: &str = r#"{"resourceType": "Patient", "id": "p1", "active": false,
  "contained": [{"resourceType": "Organization", "id": "o"}],
  "name": [{"use": "official", "family": "Testpatient", "given": ["Peter", null, "James"]},
           {"use": "usual", "given": ["Jim"]}],
  "_birthDate": {"extension": [{"url": "http://example.org/time", "valueDecimal": 1.50}]}}"#;

fn select_in(body: &str, path: &str) -> Vec<Selected> {
    let language = Language::of(path);
    Path::compile(path, language).unwrap().select(&Subject::new(body.to_owned(), language).unwrap()).unwrap()
}

fn select(path: &str) -> Vec<Selected> {
    select_in(if Language::of(path) == Language::XPath { XML } else { JSON }, path)
}

fn texts(texts: &[&str]) -> Vec<Selected> {
    texts.iter().map(|text| Selected::Text((*text).to_owned())).collect()
}

#[test]
fn the_language_is_told_from_the_text() {
    for path in ["id", ".name[0]", "$[0]/value", "[0]/value", "a[?(@.url == 'http://x/]/y')].b", "a.length()"]
    {
        assert_eq!(Language::of(path), Language::JsonPath, "{path}");
    }
    for path in ["Patient/id", "/Bundle", "//id", "count(//id)", "a[@url='x[']/b", "./id", ".//id"] {
        assert_eq!(Language::of(path), Language::XPath, "{path}");
    }
}

#[test]
fn prefixes_the_root_and_the_value_attribute_are_optional() {
    for path in [
        "fhir:Patient/fhir:name/fhir:family/@value",
        "f:Patient/name/f:family",
        "/Patient/name/family",
        "name/family",
        "./name/family",
        "//family/@value",
        "Patient.name[0].family",
        "$.Patient.name.family",
        ".name[0].family",
    ] {
        assert_eq!(select(path), texts(&["Testpatient"]), "{path}");
    }
}

#[test]
fn a_path_for_another_type_or_place_selects_nothing() {
    for path in ["Person/name/family", "/name/family", "h:Patient/id", "Person.name.family", ".family"] {
        assert_eq!(select(path), [], "{path}");
    }
}

#[test]
fn repeats_come_in_order() {
    for path in ["Patient/name/given", "name[*].given", "name.given"] {
        assert_eq!(select(path), texts(&["Peter", "James", "Jim"]), "{path}");
    }
    assert_eq!(select("Patient/name[1]/given[2]"), texts(&["James"]));
}

#[test]
fn predicates_are_honoured_with_or_without_the_value_attribute() {
    for predicate in ["use='U'", "use/@value='U'", "use[@value='U']", "use[.='U']", "starts-with(use, 'U')"] {
        let given = |code| select(&format!("Patient/name[{}]/given", predicate.replace('U', code)));
        assert_eq!(given("usual"), texts(&["Jim"]), "{predicate}");
        assert_eq!(given("old"), [], "{predicate}");
    }
    assert_eq!(select("/Patient[active = false()]/id"), texts(&["p1"]));
    assert_eq!(select("/Patient[active = true()]/id"), []);
    assert_eq!(select("/Patient[birthDate = '1974-12-25']/id"), texts(&["p1"]));
    assert_eq!(select("birthDate/extension[@url='http://example.org/time']/valueDecimal"), texts(&["1.50"]));
}

#[test]
fn values_keep_their_kind() {
    assert_eq!(select("active"), [Selected::Boolean(false)]);
    assert_eq!(select("_birthDate.extension[0].valueDecimal"), [Selected::Number("1.50".to_owned())]);
    assert_eq!(select("name.length()"), [Selected::Number("2".to_owned())]);
    assert_eq!(select("count(Patient/name)"), [Selected::Number("2".to_owned())]);
    assert_eq!(select("boolean(Patient/gender)"), [Selected::Boolean(false)]);
}

#[test]
fn narrative_is_reached_with_or_without_a_prefix() {
    assert_eq!(select("text/xhtml:div/h:p"), texts(&["Peter"]));
    assert_eq!(select("text/div/p"), texts(&["Peter"]));
    assert_eq!(select("text/fhir:div"), []);
}

#[test]
fn a_nested_resource_is_a_document_of_its_own() {
    let xml = r#"<Organization xmlns="http://hl7.org/fhir"><id value="o"/><name value="A &amp; B"/></Organization>"#;
    for path in ["Patient/contained", "Patient/contained/Organization"] {
        assert_eq!(select(path), [Selected::Complex(xml.to_owned())]);
    }
    assert_eq!(
        select("contained"),
        [Selected::Complex(r#"{"resourceType":"Organization","id":"o"}"#.to_owned())]
    );
}

#[test]
fn bodies_need_not_be_fhir() {
    assert_eq!(select_in(r#"{"access_token": "t"}"#, "access_token"), texts(&["t"]));
    assert_eq!(select_in(r#"{"Patient": {"id": "x"}}"#, "Patient.id"), texts(&["x"]));
    assert_eq!(select_in(r#"[{"op": "add"}]"#, "[0].op"), texts(&["add"]));
    assert_eq!(select_in("<versions><v>3.0</v><v>4.0</v></versions>", "/versions/v[. > 3]"), texts(&["4.0"]));
}

#[test]
fn faults_are_errors() {
    for (path, reason) in [("{any}name.family", "NDJSON"), ("name.first()", "first()")] {
        let error = Path::compile(path, Language::of(path)).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
    let xml = Subject::new(XML.to_owned(), Language::XPath).unwrap();
    let unknown_prefix = Path::compile("fihr:Patient/id", Language::XPath).unwrap().select(&xml);
    assert!(unknown_prefix.unwrap_err().contains("`fihr:`"));
    assert!(Subject::new(XML.to_owned(), Language::JsonPath).is_err());
    assert!(Subject::new(JSON.to_owned(), Language::XPath).is_err());
    let json = Subject::new(JSON.to_owned(), Language::JsonPath).unwrap();
    assert!(Path::compile("Patient/id", Language::XPath).unwrap().select(&json).is_err());
}

#[test]
fn threads_can_share_a_path_and_a_subject() {
    let path = Path::compile("Patient/id", Language::XPath).unwrap();
    let subject = Subject::new(XML.to_owned(), Language::XPath).unwrap();
    let selected = std::thread::scope(|scope| scope.spawn(|| path.select(&subject)).join());
    assert_eq!(selected.unwrap().unwrap(), texts(&["p1"]));
}

#[test]
fn in_a_bundle_an_xpath_may_start_at_the_type_of_its_resources() {
    let bundle = format!(
        r#"<Bundle xmlns="http://hl7.org/fhir"><id value="b"/><entry><resource>{XML}</resource></entry></Bundle>"#
    );
    for (path, expected) in [
        ("Patient/id", &["p1"][..]),
        ("fhir:Patient[active='false']/fhir:id", &["p1"]),
        ("Bundle/id", &["b"]),
        ("/Patient/id", &[]),
        ("Organization/id", &[]),
    ] {
        assert_eq!(select_in(&bundle, path), texts(expected), "{path}");
    }
}
