//! Section D: the body and headers of a request.

use assay_spec::Stub;

use crate::addresses::with_source_and_target;
use crate::bench::{Bench, assert_outline, assert_says};
use crate::server;

const XML_PATIENT: &str =
    r#"<Patient xmlns="http://hl7.org/fhir"><id value="x"/><active value="true"/></Patient>"#;

fn bench() -> Bench {
    with_source_and_target(Bench::new()).fixture("xml.xml", XML_PATIENT)
}

#[test]
fn rule_29_source_id_is_the_body_and_supplies_what_is_not_given() {
    bench().fixture("unnamed.json", r#"{"resourceType": "Patient"}"#).requests(
        r#"
        {type: create, sourceId: p, requestId: sent} => POST Patient ;; body has "own"
        {type: create, sourceId: t} => POST Patient ;; body has "Doe"
        {type: create, sourceId: sent} => POST Patient ;; body has "own"
        {type: create, sourceId: p, resource: Group} => POST Group ;; body has "Patient"
        {type: update, sourceId: t} => PUT Patient/1
        {type: update, sourceId: p, params: /2} => PUT Patient/2
        {type: update, sourceId: unnamed} => error: has an id
        {type: create, sourceId: q} => error: `q`
        {type: read, sourceId: p, params: /2} => GET Patient/2 ;; no body
        {type: head, sourceId: p, params: /2} => HEAD Patient/2 ;; no body
        {type: delete, sourceId: p, params: /2} => DELETE Patient/2 ;; no body"#,
    );
}

#[test]
fn rule_30_the_bodys_id_is_rewritten_only_for_an_update_of_a_target() {
    bench().requests(
        r#"
        {type: update, sourceId: p, targetId: t} => PUT Patient/1 ;; body has "id": "1"
        {type: update, sourceId: xml, targetId: t, contentType: xml} => PUT Patient/1 ;; body has <id value="1"/>
        {type: update, sourceId: p, params: /2} => PUT Patient/2 ;; body has "id": "own"
        {type: update, sourceId: p, url: Patient/2, targetId: t} => PUT Patient/2 ;; body has "id": "own"
        {type: create, sourceId: p, targetId: t} => POST Patient ;; body has "id": "own""#,
    );
    let asked = bench().flags(&["--rewrite-ids"]);
    let run =
        asked.requests(r#"{type: update, sourceId: p, params: /2} => PUT Patient/2 ;; body has "id": "2""#);
    assert!(run.scripts()[0]["adaptations"].to_string().contains("rewritten"));
}

#[test]
fn rule_35_formats_become_media_types_and_the_fixture_is_converted() {
    bench().fixture("patch.json", r#"[{"op": "remove", "path": "/active"}]"#).fixture("turtle.ttl", "[] a fhir:Patient .").requests(
        r#"
        {type: read, targetId: t, accept: json} => GET Patient/1 ;; Accept: application/fhir+json
        {type: read, targetId: t, accept: xml} => GET Patient/1 ;; Accept: application/fhir+xml
        {type: read, targetId: t, accept: ttl} => GET Patient/1 ;; Accept: text/turtle
        {type: read, targetId: t, accept: 'Text/XML; q=1'} => GET Patient/1 ;; Accept: Text/XML; q=1
        {type: read, targetId: t, accept: none} => GET Patient/1 ;; no Accept
        {type: read, targetId: t, accept: jsno} => error: `jsno`
        {type: create, sourceId: p, contentType: xml} => POST Patient ;; Content-Type: application/fhir+xml ;; body has <active value="true"/>
        {type: create, sourceId: xml, contentType: json} => POST Patient ;; Content-Type: application/fhir+json ;; body has "active":true
        {type: create, sourceId: p, contentType: application/xml} => POST Patient ;; Content-Type: application/xml ;; body has <Patient
        {type: create, sourceId: p, contentType: none} => POST Patient ;; no Content-Type ;; body has "active"
        {type: create, resource: Patient, sourceId: turtle, contentType: ttl} => POST Patient ;; Content-Type: text/turtle ;; body [] a fhir:Patient .
        {type: create, sourceId: p, contentType: ttl} => error: Turtle
        {type: patch, targetId: t, sourceId: patch} => PATCH Patient/1 ;; Content-Type: application/json-patch+json
        {type: patch, targetId: t, sourceId: p} => PATCH Patient/1 ;; Content-Type: application/fhir+json"#,
    );
}

#[test]
fn rule_36_the_default_format_is_json_unless_it_is_set() {
    for (bench, format, start) in [
        (bench(), "json", "\"resourceType\""),
        (bench().preset("defaultFormat: xml"), "xml", "<Patient"),
        (bench().flags(&["--default-format", "xml"]), "xml", "<Patient"),
    ] {
        let media = format!("application/fhir+{format}");
        bench.requests(&format!(
            "{{type: create, sourceId: p}} => POST Patient ;; Accept: {media} ;; Content-Type: {media} ;; body has {start}
             {{type: create, sourceId: xml}} => POST Patient ;; Content-Type: {media} ;; body has {start}
             {{type: read, targetId: t, contentType: json}} => GET Patient/1 ;; Accept: {media} ;; no Content-Type"
        ));
    }
}

#[test]
fn rule_37_xml_is_never_swapped_for_json_in_silence() {
    let script = "
        test:
        - action: [operation: {type: read, url: Patient/1, accept: xml}, assert: {contentType: xml}]
        - action: [operation: {type: read, url: Patient/1}]";
    let omitting = Bench::new().preset("xml: false");
    let run = omitting.run(script);
    assert_outline(&run, "pass: test omit, test pass");
    assert_says(&run, "asks for XML");
    assert_eq!(omitting.sent().len(), 1);

    let swapping = Bench::new().preset("xml: swap");
    let run = swapping.run(script);
    assert_outline(&run, "pass: test pass, test pass");
    assert!(run.scripts()[0]["adaptations"].to_string().contains("JSON is used"));
    assert_eq!(swapping.server.requests()[0].header("Accept"), Some("application/fhir+json"));
}

#[test]
fn rule_38_a_request_header_is_sent_as_written_and_beats_the_rest() {
    bench().preset("headers: {X-Site: preset}\nauth: {bearer: preset-token}").head("variable: [{name: v, defaultValue: a b}]").requests(
        r#"
        {type: get, url: x, requestHeader: [{field: If-Match, value: 'W/"${v}"'}]} => GET x ;; If-Match: W/"a b" ;; X-Site: preset
        {type: get, url: x, accept: xml, requestHeader: [{field: ACCEPT, value: text/plain}]} => GET x ;; Accept: text/plain
        {type: create, sourceId: p, contentType: json, requestHeader: [{field: content-type, value: a/b}]} => POST Patient ;; Content-Type: a/b
        {type: get, url: x, requestHeader: [{field: x-site, value: own}]} => GET x ;; X-Site: own
        {type: get, url: x, requestHeader: [{field: Authorization, value: 'Basic a:b'}]} => GET x ;; Authorization: Basic YTpi
        {type: get, url: x, requestHeader: [{field: Authorization, value: Basic YTpi}]} => GET x ;; Authorization: Basic YTpi
        {type: get, url: x, requestHeader: [{field: X-Other, value: 'Basic a:b'}]} => GET x ;; X-Other: Basic a:b"#,
    );
}

#[test]
fn rule_39_credentials_go_only_to_their_own_origin_and_can_be_left_out() {
    let other = Stub::start(server::answer);
    let bench = Bench::new().preset("auth: {bearer: preset-token}").flags(&["--allow-host", &other.host()]);
    let anonymous = "{url: 'https://fhir-assay.example/StructureDefinition/anonymous', valueBoolean: true}";
    bench.requests(&format!(
        "{{type: get, url: x}} => GET x ;; Authorization: Bearer preset-token
         {{type: get, url: 'http://{}/auth'}} => GET /auth ;; Authorization: Bearer preset-token
         {{type: get, url: x, modifierExtension: [{anonymous}]}} => GET x ;; no Authorization
         {{type: get, url: '{}/x'}} => pass",
        bench.server.host(),
        other.url()
    ));
    assert_eq!(other.requests()[0].header("Authorization"), None);
}

#[test]
fn rule_40_a_binary_goes_as_its_content_except_to_binary() {
    let binary = |data| {
        format!(
            r#"{{"resourceType": "Binary", "id": "b", "contentType": "application/json", "data": "{data}"}}"#
        )
    };
    let group = "eyJyZXNvdXJjZVR5cGUiOiJHcm91cCIsImlkIjoiZyJ9";
    bench().fixture("wrapped.json", binary(group)).fixture("broken.json", binary("*")).requests(
        r#"
        {type: create, sourceId: wrapped} => POST Group ;; Content-Type: application/json ;; body {"resourceType":"Group","id":"g"}
        {type: update, sourceId: wrapped} => PUT Group/g
        {type: patch, targetId: t, sourceId: wrapped, contentType: xml} => PATCH Patient/1 ;; Content-Type: application/json
        {type: create, resource: Binary, sourceId: wrapped} => POST Binary ;; Content-Type: application/fhir+json ;; body has "data"
        {type: update, resource: Binary, sourceId: wrapped} => PUT Binary/b ;; body has "data"
        {type: create, resource: Group, sourceId: broken} => error: base64"#,
    );
}
