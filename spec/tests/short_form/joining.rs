//! `pages` and `append`, which let asserts read several answers as one Bundle.

use assay_spec::{Reply, Stub};
use serde_json::{Value, json};

use crate::{READ, patient, run_actions};

fn searchset(ids: &[&str]) -> Value {
    let entry = |id| json!({"resource": {"resourceType": "Patient", "id": id}});
    json!({"resourceType": "Bundle", "type": "searchset", "total": 3, "entry": Value::from_iter(ids.iter().map(entry))})
}

/// Three pages, of which the second has this status.
fn paging(second: u16) -> Stub {
    Stub::start(move |request| {
        let page = request.target.split_once("page=").map_or(1, |(_, page)| page.parse().unwrap());
        let mut bundle = searchset(&[["a", "b", "c"][page - 1]]);
        if page < 3 {
            let url = format!("http://{}/fhir/Patient?page={}", request.header("Host").unwrap(), page + 1);
            bundle["link"] = json!([{"relation": "next", "url": url}]);
        }
        if page == 2 && second != 200 { Reply::outcome(second, "expired") } else { Reply::json(200, &bundle) }
    })
}

fn has(ids: &str) -> String {
    format!("assert: {{expression: \"entry.resource.id.join()\", value: {ids}}}")
}

fn search(keys: &str) -> String {
    format!("operation: {{type: search, resource: Patient, {keys}}}")
}

#[test]
fn pages_are_joined_up_to_the_limit_and_a_next_link_shows_that_there_are_more() {
    for (keys, ids, has_next) in
        [("label: one", "a", true), ("pages: 2", "ab", true), ("pages: 9", "abc", false)]
    {
        let stub = paging(200);
        let rest =
            format!("assert: {{expression: \"total = 3 and link.exists(relation = 'next') = {has_next}\"}}");
        let run = run_actions(&stub, &[&search(keys), &has(ids), &rest]);
        assert_eq!((run.test_results(), stub.requests().len()), (vec!["pass"], ids.len()), "{}", run.console);
        assert_eq!(run_actions(&stub, &[&search(keys), &has("ac")]).test_results(), ["fail"]);
    }
}

#[test]
fn a_later_page_that_is_refused_is_what_the_asserts_see() {
    let actions = [&*search("pages: 9"), "assert: {responseCode: 200}"];
    assert_eq!(run_actions(&paging(200), &actions).test_results(), ["pass"]);
    assert_eq!(run_actions(&paging(410), &actions).test_results(), ["fail"]);
}

#[test]
fn append_adds_entries_or_a_resource_but_none_twice() {
    let stub = Stub::start(|request| match request.target.split_once("_id=") {
        Some((_, ids)) => Reply::json(200, &searchset(&Vec::from_iter(ids.split('-')))),
        None => patient(200),
    });
    for (append, result) in [(true, "pass"), (false, "fail")] {
        let keys = format!("responseId: all, append: {append}");
        let by = |ids| search(&format!("params: '?_id={ids}', {keys}"));
        let read = READ.replace('}', &format!(", {keys}}}"));
        let check = "assert: {sourceId: all, expression: \"Bundle.entry.resource.id.join() = 'abcp'\"}";
        let run = run_actions(&stub, &[&by("a-b"), &by("b-c"), &read, check]);
        assert_eq!(run.test_results(), [result], "{}", run.console);
    }
}

#[test]
fn append_does_not_hide_a_refusal_behind_an_earlier_answer() {
    let stub = Stub::start(|request| match &*request.target {
        "Patient/p" => Reply::outcome(500, "broken"),
        _ => Reply::json(200, &searchset(&["a"])),
    });
    let keys = "responseId: all, append: true";
    let actions = [&*search(keys), &READ.replace('}', &format!(", {keys}}}")), "assert: {responseCode: 200}"];
    assert_eq!(run_actions(&stub, &actions).action_results(), ["pass", "pass", "fail"]);
}

#[test]
fn a_next_link_may_be_relative_in_any_way() {
    for (link, expected) in [
        ("Patient?page=2", "GET Patient?page=2"),
        ("?page=2", "GET Patient?page=2"),
        ("/fhir/Patient?page=2", "GET Patient?page=2"),
        ("/Patient?page=2", "GET Patient?page=2"),
        ("/fhir?page=2", "GET ?page=2"),
        ("//HOST/fhir/Patient?page=2", "GET Patient?page=2"),
    ] {
        let stub = Stub::start(move |request| {
            let mut bundle = searchset(&["a"]);
            bundle["link"] =
                json!([{"relation": "next", "url": link.replace("HOST", request.header("Host").unwrap())}]);
            Reply::json(200, &bundle)
        });
        assert_eq!(
            run_actions(&stub, &[&search("params: '?_count=1', pages: 2"), &has("aa")]).test_results(),
            ["pass"]
        );
        assert_eq!(stub.lines()[1], expected, "{link}");
    }
}
