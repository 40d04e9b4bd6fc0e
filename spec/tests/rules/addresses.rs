//! Section D: the method and address of a request.

use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::bench::Bench;
use crate::server::{self, bundle, created, patient, searchset};

/// `p` is a fixture with the id `own`, and `t` a response about version 7 of `Patient/1`.
pub fn with_source_and_target(bench: Bench) -> Bench {
    bench.head("fixture:\n- {id: p, resource: patient.json}\nsetup: {action: [operation: {type: read, url: Patient/1, responseId: t}]}")
}

fn bench() -> Bench {
    with_source_and_target(Bench::new())
}

#[test]
fn rule_25_url_beats_params_which_beats_target_id() {
    let bench = bench();
    bench.requests(&format!(
        "
        {{type: read, url: Device/u, resource: Group, params: /p, targetId: t}} => GET Device/u
        {{type: read, url: /Device/u, targetId: unknown}} => GET Device/u
        {{type: read, url: '{}/Device/u'}} => GET Device/u
        {{type: search, url: '?_type=Device'}} => GET ?_type=Device
        {{type: read, resource: Group, params: /p, targetId: t}} => GET Group/p
        {{type: read, resource: Group, targetId: t}} => GET Patient/1
        {{type: read, params: '?_summary=true', targetId: t}} => GET Patient/1?_summary=true
        {{type: operation, params: $everything, targetId: t}} => GET Patient/1/$everything
        {{type: operation, params: /$everything, targetId: t}} => GET Patient/1/$everything
        {{type: vread, params: /_history/2, targetId: t}} => GET Patient/1/_history/2",
        bench.server.url()
    ));
    bench.tests("operation: {type: read, params: '?_summary=true', targetId: t} => warning: joined");
}

#[test]
fn rule_26_params_gets_the_separator_that_it_lacks() {
    bench().head("variable: [{name: query, defaultValue: a=b}]").requests(
        "
        {type: search, resource: Patient, params: '?a=b'} => GET Patient?a=b
        {type: search, resource: Patient, params: a=b/c} => GET Patient?a=b/c
        {type: search, resource: Patient, params: '${query}'} => GET Patient?a=b
        {type: read, resource: Patient, params: /2} => GET Patient/2
        {type: read, resource: Patient, params: '2?a=b'} => GET Patient/2?a=b
        {type: purge, resource: Patient, params: 2/$purge} => POST Patient/2/$purge
        {type: read, params: Patient/2} => GET Patient/2
        {type: search, params: a=b} => GET ?a=b",
    );
}

#[test]
fn rule_27_a_target_comes_from_the_location_the_body_or_other_headers() {
    let versioned = json!({"resourceType": "Patient", "id": "body", "meta": {"versionId": "4"}});
    let outcome = json!({"resourceType": "OperationOutcome", "id": "o"});
    let mut included = searchset(&["match", "extra"]);
    included["entry"][1]["search"] = json!({"mode": "include"});
    let entry = json!({"response": {"status": "201", "location": "Patient/entry/_history/2"}});
    let both = Reply::json(200, &versioned).header("Location", "Patient/header/_history/2");
    let cases = [
        ("post", both.clone(), "vread", "GET Patient/header/_history/2"),
        ("put", both.clone(), "vread", "GET Patient/header/_history/2"),
        ("get", both, "vread", "GET Patient/body/_history/4"),
        (
            "post",
            created("http://elsewhere.example/r4/Patient/a/_history/2"),
            "vread",
            "GET Patient/a/_history/2",
        ),
        ("post", created("/fhir/Patient/a"), "read", "GET Patient/a"),
        ("post", created("Patient/a").header("ETag", "W/\"9\""), "vread", "GET Patient/a/_history/9"),
        ("post", created("Patient/a"), "vread", "fail: no version"),
        ("post", Reply::json(201, &versioned), "vread", "GET Patient/body/_history/4"),
        ("post", Reply::json(201, &outcome).header("Content-Location", "Patient/c"), "read", "GET Patient/c"),
        ("post", Reply::empty(201), "read", "fail: names no resource"),
        ("get", Reply::json(200, &included), "read", "GET Patient/match"),
        ("get", Reply::json(200, &searchset(&[])), "read", "fail: 0 matches"),
        ("get", Reply::json(200, &searchset(&["a", "b"])), "read", "fail: 2 matches"),
        (
            "post",
            Reply::json(200, &bundle("transaction-response", [entry.clone()])),
            "read",
            "GET Patient/entry",
        ),
        (
            "post",
            Reply::json(200, &bundle("batch-response", [entry.clone(), entry])),
            "read",
            "error: 2 entries",
        ),
    ];
    let (mut setup, mut table) = (String::from("setup:\n  action:\n"), String::new());
    for (n, (verb, _, code, expected)) in cases.iter().enumerate() {
        setup += &format!("  - operation: {{type: {verb}, url: 'answer?{n}', responseId: r{n}}}\n");
        table += &format!("{{type: {code}, targetId: r{n}}} => {expected}\n");
    }
    Bench::answering(move |request| {
        Some(cases[request.target.strip_prefix("answer?")?.parse::<usize>().ok()?].1.clone())
    })
    .head(&setup)
    .requests(&table);
}

#[test]
fn rule_27_a_stored_searchset_is_a_target_like_any_other() {
    Bench::replying([("GET Bundle/b", Reply::json(200, &searchset(&["a"])))])
        .head("setup: {action: [operation: {type: read, url: Bundle/b, responseId: t}]}")
        .requests("{type: delete, targetId: t} => DELETE Bundle/b");
}

#[test]
fn rule_27_the_end_of_a_base_address_is_no_resource_type() {
    let server = Stub::bare(|_| Reply::empty(201));
    let bench = Bench::new();
    bench.write_script(
        "
        fixture: [{id: p, resource: patient.json}]
        test: [action: [operation: {type: create, sourceId: p, responseId: t}, operation: {type: delete, targetId: t}]]",
    );
    let run = bench.workspace.run(&["suite", "--disposable", "--url", &format!("{}/R4", server.url())]);
    assert_eq!(run.action_results(), ["pass", "fail"]);
}

#[test]
fn rule_28_a_static_fixture_is_a_target_by_its_latest_identity() {
    bench().fixture("unnamed.json", r#"{"resourceType": "Patient"}"#).requests(
        "
        {type: read, targetId: p} => GET Patient/own
        {type: create, sourceId: p} => POST Patient
        {type: vread, targetId: p} => GET Patient/new/_history/3
        {type: update, sourceId: p} => PUT Patient/own
        {type: vread, targetId: p} => GET Patient/own/_history/1
        {type: read, targetId: unnamed} => error: has no id",
    );
}

#[test]
fn rule_31_method_overrides_the_verb_and_nothing_else() {
    bench().fixture("form.txt", "name=Doe").requests(
        "
        {type: read, method: head, targetId: t} => HEAD Patient/1
        {type: update, method: post, sourceId: p} => POST Patient/own ;; body has active
        {type: everything, method: post, targetId: t} => POST Patient/1/$everything ;; no body
        {type: search, method: post, resource: Patient, params: '?a=b c&d=e'} => POST Patient/_search ;; body a=b%20c&d=e ;; Content-Type: application/x-www-form-urlencoded
        {type: search, method: post, params: '?a=b'} => POST _search ;; body a=b
        {type: search, method: post, resource: Patient, params: '/_search?a=b'} => POST Patient/_search?a=b ;; no body
        {type: search, method: post, url: 'Patient?a=b'} => POST Patient?a=b ;; no body
        {type: search, method: post, resource: Patient, params: '?a=b', sourceId: form} => POST Patient/_search?a=b ;; body name=Doe ;; Content-Type: application/x-www-form-urlencoded",
    );
}

/// The codes; `params` and its request; the request with a `targetId`; the request with neither.
const BY_CODE: &str = "
    read | /2?a=b | GET Patient/2?a=b | GET Patient/1 | error
    vread | /2/_history/3 | GET Patient/2/_history/3 | GET Patient/1/_history/7 | error
    search search-type | ?a=b | GET Patient?a=b | error | GET Patient
    history history-instance | /2?a=b | GET Patient/2/_history?a=b | GET Patient/1/_history | GET Patient/_history
    history history-type | ?a=b | GET Patient/_history?a=b | GET Patient/1/_history | GET Patient/_history
    history-system | ?a=b | GET _history?a=b | GET Patient/1/_history | GET _history
    create | ?a=b | POST Patient?a=b | POST Patient | POST Patient
    update updateCreate | ?a=b | PUT Patient?a=b | PUT Patient/1 | PUT Patient/own
    patch | /2 | PATCH Patient/2 | PATCH Patient/1 | error
    delete deleteCondSingle deleteCondMultiple | ?a=b | DELETE Patient?a=b | DELETE Patient/1 | error
    transaction batch | ?a=b | POST ?a=b | error | POST
    capabilities conformance | ?a=b | GET metadata?a=b | error | GET metadata
    search-system | ?a=b | GET ?a=b | error | GET
    search-compartment | /2/Device?a=b | GET Patient/2/Device?a=b | error | error
    operation | /2/$x | POST Patient/2/$x | error | error
    validate | /2?a=b | POST Patient/2/$validate?a=b | POST Patient/1/$validate | POST Patient/$validate
    get | /2 | GET Patient/2 | GET Patient/1 | GET Patient
    post | /2 | POST Patient/2 | POST Patient/1 | POST Patient
    put | /2 | PUT Patient/2 | PUT Patient/1 | PUT Patient
    head | /2 | HEAD Patient/2 | HEAD Patient/1 | HEAD Patient
    options | /2 | OPTIONS Patient/2 | OPTIONS Patient/1 | OPTIONS Patient";

#[test]
fn rule_32_each_code_has_its_method_and_path() {
    let mut table = String::new();
    for row in BY_CODE.trim().lines() {
        let [codes, params, with_params, with_target, with_neither] =
            row.trim().split(" | ").collect::<Vec<_>>()[..]
        else {
            panic!("a row has five columns: {row}")
        };
        for code in codes.split(' ') {
            let common = format!("type: {code}, resource: Patient, sourceId: p");
            table += &format!("{{{common}, params: '{params}'}} => {with_params}\n");
            table += &format!("{{{common}, targetId: t}} => {with_target}\n{{{common}}} => {with_neither}\n");
        }
    }
    bench().requests(&table);
}

#[test]
fn rule_32_without_a_type_or_a_body_and_with_the_suffix_given() {
    bench().fixture("input.json", r#"{"resourceType": "Parameters"}"#).requests(
        "
        {type: search} => GET
        {type: search, params: '?a=b'} => GET ?a=b
        {type: history} => GET _history
        {type: history, resource: Patient, params: '/2/_history?a=b'} => GET Patient/2/_history?a=b
        {type: capabilities, params: 'metadata?a=b'} => GET metadata?a=b
        {type: operation, resource: Patient, params: $x} => GET Patient/$x
        {type: operation, targetId: t, params: $x, sourceId: input} => POST Patient/1/$x
        {type: expand, resource: ValueSet, params: '$expand?a=b'} => GET ValueSet/$expand?a=b
        {type: expand, resource: ValueSet, params: '?a=$b'} => GET ValueSet/$expand?a=$b
        {type: meta} => GET $meta
        {type: closure, sourceId: input} => POST $closure
        {type: create} => error: needs a `resource`",
    );
}

#[test]
fn rule_33_the_code_counts_and_its_system_does_not() {
    let named = "apply closure find-matches conforms data-requirements document evaluate evaluate-measure \
        everything expand find graphql implements lastn lookup match meta meta-add meta-delete populate \
        populatehtml populatelink process-message questionnaire stats subset subsumes transform translate validate \
        validate-code cancel compose fail finish release reserve resume set-input set-output start stop suspend extract";
    let rows = named.split(' ').map(|code| format!("{{type: {code}, resource: Task}} => GET Task/${code}\n"));
    bench().requests(&(rows.collect::<String>() + "
        {type: purge, targetId: t} => POST Patient/1/$purge
        {type: {system: 'http://hl7.org/fhir/restful-interaction', code: updateCreate}, sourceId: p} => PUT Patient/own
        {type: {system: 'http://hl7.org/fhir/http-operations', code: get}, resource: Task} => GET Task
        {type: submit, resource: Task, params: $other} => error: give the operation a `method`
        {type: submit, resource: Task, params: $submit, method: post} => POST Task/$submit"));
}

#[test]
fn rule_34_a_url_is_encoded_once_or_sent_as_written() {
    let mut page = patient("page");
    page["link"] = json!([{"other": {"reference": "Patient?page=a+b|c%2F&n=2"}}]);
    Bench::replying([("GET page", Reply::json(200, &page))])
        .head("setup: {action: [operation: {type: get, url: page, responseId: page}]}")
        .head("variable: [{name: v, defaultValue: 'a b%20c'}, {name: next, expression: link.other.reference, sourceId: page}]")
        .requests(
            "
            {type: search, url: 'Patient?a=x/y:z,$w&b=%7C'} => GET Patient?a=x/y:z,$w&b=%7C
            {type: search, url: 'Patient?a=x y|z#é+1%'} => GET Patient?a=x%20y%7Cz%23%C3%A9%2B1%25
            {type: search, params: '?z=1&a=&z=1&a=2', encodeRequestUrl: true} => GET ?z=1&a=&z=1&a=2
            {type: search, params: '?a=${v}'} => GET ?a=a%20b%20c
            {type: search, url: '${next}'} => GET Patient?page=a+b|c%2F&n=2
            {type: search, params: '?a=x|y+z%', encodeRequestUrl: false} => GET ?a=x|y+z%
            {type: search, params: '?a=x y', encodeRequestUrl: false} => error
            {type: search, params: '?a=x#y', encodeRequestUrl: false} => error
            {type: search, params: '?a=é', encodeRequestUrl: false} => error",
        );
}

#[test]
fn rule_41_destination_picks_a_server_from_1() {
    let second = Stub::start(server::answer);
    let bench = Bench::new().head("destination: [index: 1, index: 2]");
    let unmapped = bench.run("test: [action: [operation: {type: get, url: one, destination: 1}]]");
    assert!(unmapped.script_results() == ["skip"] && unmapped.says("--destination 2=URL"));
    let bench = bench.flags(&["--destination", &format!("2={}", second.url())]);
    bench.tests(
        "
        operation: {type: get, url: one, destination: 1} => pass
        operation: {type: get, url: two, destination: 2} => pass
        operation: {type: get, url: any} => error: must name its `destination`
        operation: {type: get, url: zero, destination: 0} => error: from 1",
    );
    assert_eq!((bench.sent(), second.lines()), (vec!["GET one".to_owned()], vec!["GET two".to_owned()]));
}

#[test]
fn rule_41_a_destinations_own_url_serves_unless_the_preset_overrides_it() {
    let [own, preset] = [(); 2].map(|()| Stub::start(server::answer));
    let bench = Bench::new().head(&format!("destination: [index: 1, {{index: 2, url: '{}'}}]", own.url()));
    let bench = bench.flags(&["--allow-host", &own.host()]);
    bench.tests("operation: {type: get, url: first, destination: 2} => pass");
    let bench = bench.preset(&format!("destinations: {{2: '{}'}}", preset.url()));
    bench.tests("operation: {type: get, url: second, destination: 2} => pass");
    assert_eq!([own.lines(), preset.lines()], [["GET first"], ["GET second"]]);
}
