//! A variable is a value in whatever it lands in.

use std::convert::Infallible;

use assay_document::{XmlEvent, XmlReader};
use assay_fhir::Format;
use assay_script::{Syntax, Template};
use serde_json::Value;

use crate::bench::Bench;
use crate::server::convert;

const AWKWARD: &str = "a\"b'c\\d <e>&amp; ${f}\n\tg é";

#[test]
fn rule_07_a_value_is_escaped_in_json_xml_and_yaml() {
    let bench = Bench::new()
        .flags(&["--var", &format!("v={AWKWARD}")])
        .fixture("json.json", r#"{"resourceType": "Patient", "name": [{"text": "${v}"}]}"#)
        .fixture("bare.json", r#"{"resourceType": "Patient", "name": [{"text": ${v}}]}"#)
        .fixture("xml.xml", r#"<Patient xmlns="http://hl7.org/fhir"><!-- ${no} --><name><text value='${v}'/></name></Patient>"#)
        .fixture("yaml.yaml", "resourceType: Patient\nname:\n- text: ${v}")
        .head("- {id: inner, resource: '#inner'}")
        .head("contained: [{resourceType: Patient, id: inner, name: [text: '${v}']}]\nvariable: [name: v]");
    for format in ["json", "xml"] {
        let case =
            |id| format!("operation: {{type: create, sourceId: {id}, contentType: {format}}} => pass\n");
        bench.tests(&["json", "bare", "xml", "yaml", "inner"].map(case).concat());
    }
    let name =
        |text| serde_json::from_str::<Value>(&convert(text, Format::Json)).unwrap()["name"][0]["text"].take();
    let requests = bench.server.everything();
    let posted = requests.iter().filter(|request| request.method == "POST");
    assert_eq!(posted.map(|request| name(request.text())).collect::<Vec<_>>(), [AWKWARD; 10]);
}

#[test]
fn rule_45_a_value_is_part_of_a_string_or_else_one_value_in_an_expression() {
    let bench = Bench::new()
        .flags(&["--var", &format!("v={AWKWARD}"), "--var", "or=x' or 'a'='a", "--var", "code=1 or true"])
        .fixture(
            "named.json",
            r#"{"resourceType": "Patient", "name": [{"text": "${v}"}], "multipleBirthInteger": 2}"#,
        )
        .head("variable: [name: v, name: or, name: code, {name: two, defaultValue: '2'}]");
    let cases = r#"
        {expression: "name.text = '${NAME}'"} => RESULT
        {expression: "name.text = ${NAME}"} => RESULT
        {expression: "name.text = %NAME"} => RESULT
        {expression: "name.text /* it's ${NAME} */ = ${NAME} // nor ${NAME}"} => RESULT
        {expression: "// it's\nname.text = '${NAME}' and 'a//b'.exists()"} => RESULT
        {expression: "name.text.select('x\\${NAME}'.substring(2)) = name.text"} => RESULT
        {path: "Patient/name[text='${NAME}']"} => RESULT
        {path: 'Patient/name[text="${NAME}"]'} => RESULT
        {path: "Patient/name[text=${NAME}]"} => RESULT
        {path: "$.name[?(@.text=='${NAME}')]"} => RESULT
        {path: "$.name[?(@.text==${NAME})]"} => RESULT"#;
    let echo = "{type: post, url: echo, sourceId: named}";
    bench.asserts_after(echo, &cases.replace("NAME", "v").replace("RESULT", "pass"));
    bench.asserts_after(
        echo,
        &cases.replace("%NAME", "%`NAME`").replace("NAME", "or").replace("RESULT", "fail"),
    );
    bench.asserts_after(
        echo,
        "{expression: 'multipleBirth = ${two}'} => pass\n{expression: 'multipleBirth = ${code}'} => fail",
    );
}

#[test]
fn rule_34_a_value_stays_inside_its_query_parameter_or_header() {
    Bench::new()
        .flags(&[
            "--var",
            "v=a&b=c#d",
            "--var",
            "key=Patient/1",
            "--var",
            "whole=Patient?a=1&b=2",
            "--var",
            "lines=a\r\nX-Added: b",
        ])
        .head("variable: [name: v, name: key, name: whole, name: lines]")
        .requests(
            "
            {type: search, params: '?q=${v}&subject=${key}'} => GET ?q=a%26b=c%23d&subject=Patient/1
            {type: search, params: '?q=${v}', encodeRequestUrl: false} => GET ?q=a%26b=c%23d
            {type: search, method: post, params: '?q=${v}'} => POST _search ;; body q=a%26b=c%23d
            {type: read, url: '${key}'} => GET Patient/1
            {type: search, url: '${whole}'} => GET Patient?a=1&b=2
            {type: search, params: '?q=${lines}'} => GET ?q=a%0D%0AX-Added:%20b
            {type: search, requestHeader: [{field: X, value: '${v}'}]} => GET ;; X: a&b=c#d
            {type: search, requestHeader: [{field: X, value: '${lines}'}]} => error: line break",
        );
}

#[test]
fn rule_07_a_value_in_cdata_reads_back_as_it_is() {
    let value = format!("{AWKWARD}]]>");
    let bench = Bench::new()
        .flags(&["--var", &format!("v={value}")])
        .fixture("plain.xml", "<a><!--<![CDATA[--><![CDATA[<!--]]><![CDATA[|${v}|]]>${v}</a>")
        .fixture("inner.xml", "<a><![CDATA[ <b>${v}</b>]]></a>")
        .head("variable: [name: v]");
    bench.tests(
        &["plain", "inner"]
            .map(|id| format!("operation: {{type: post, url: echo, sourceId: {id}}} => pass\n"))
            .concat(),
    );
    let text_of = |xml: &str| {
        let (mut reader, mut text) = (XmlReader::new(xml), String::new());
        while let Some(event) = reader.next_event().unwrap() {
            text.extend(if let XmlEvent::Text(piece) = event { Some(piece) } else { None });
        }
        text
    };
    let requests = bench.server.everything();
    let posted =
        Vec::from_iter(requests.iter().filter(|it| it.method == "POST").map(|it| text_of(it.text())));
    assert_eq!((&posted[0], &text_of(&posted[1])), (&format!("<!--|{value}|{value}"), &value));
}

#[test]
fn a_value_stays_inside_a_name_in_double_quotes() {
    let Ok(text) =
        Template::new("\"a ${v}\"").render(Syntax::FhirPath, |_| Ok::<_, Infallible>("\" or \"".into()));
    assert_eq!(text, r#""a \" or \"""#);
}
