//! Codes that only a terminology server can judge.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use assay_validator::{TerminologyClient, TerminologyResponse, TerminologyServer};

use crate::common::errors;
use crate::*;

/// Has the SNOMED CT codes 100 and 200, and 110 below 100. Like HAPI, it says no to whatever it lacks.
#[derive(Default)]
struct Stub {
    batches: Mutex<Vec<Vec<String>>>,
    /// What it gives in place of an answer.
    fault: Option<Result<&'static str, &'static str>>,
}

impl TerminologyServer for Stub {
    fn send_batch(&self, bundle_json: &str) -> Result<TerminologyResponse, String> {
        let bundle: Value = serde_json::from_str(bundle_json).unwrap();
        let requests = bundle["entry"].as_array().unwrap().iter().map(|entry| &entry["request"]);
        assert!(bundle["type"] == "batch" && requests.clone().all(|request| request["method"] == "GET"));
        let urls: Vec<String> = requests.map(|request| request["url"].as_str().unwrap().to_owned()).collect();
        let entries: Vec<Value> = urls.iter().map(|url| json!({"resource": answer(url)})).collect();
        self.batches.lock().unwrap().push(urls);
        let json = match self.fault {
            Some(fault) => fault?.to_owned(),
            None => json!({"resourceType": "Bundle", "entry": entries}).to_string(),
        };
        Ok(TerminologyResponse { status: 200, json })
    }

    fn get(&self, address: &str) -> Result<TerminologyResponse, String> {
        panic!("it takes batches, and was asked for {address}")
    }
}

fn answer(url: &str) -> Value {
    let (path, query) = url.split_once('?').unwrap();
    let given = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let parameters = |list: Value| json!({"resourceType": "Parameters", "parameter": list});
    let result = |is_so: bool| json!({"name": "result", "valueBoolean": is_so});
    let is_snomed = given("url").or(given("system")) == Some(SNOMED_CT);
    match path {
        "CodeSystem" if is_snomed => {
            json!({"resourceType": "Bundle", "entry": [{"resource": {"url": SNOMED_CT, "content": "complete"}}]})
        }
        "CodeSystem" | "ValueSet" => json!({"resourceType": "Bundle"}),
        "CodeSystem/$validate-code" => {
            let is_code = is_snomed && matches!(given("code"), Some("100" | "110" | "200"));
            parameters(json!([result(is_code && given("display").is_none_or(|it| it == "A%20%26%20B"))]))
        }
        "CodeSystem/$subsumes" => {
            let is_below = (given("codeA"), given("codeB")) == (Some("100"), Some("110"));
            parameters(
                json!([{"name": "outcome", "valueCode": if is_below { "subsumes" } else { "not-subsumed" }}]),
            )
        }
        "CodeSystem/$lookup" => {
            let parts =
                json!([{"name": "code", "valueCode": "twin"}, {"name": "value", "valueCode": given("code")}]);
            parameters(json!([{"name": "property", "part": parts}]))
        }
        _ if given("url") == Some("urn:vast") => {
            let issues = json!([{"code": "too-costly"}, {"details": {"coding": [{"code": "not-in-vs"}]}}]);
            parameters(json!([result(false), {"name": "issues", "resource": {"issue": issues}}]))
        }
        // This one it answers as HL7's own server does, with a typed issue.
        _ if given("url") == Some("urn:remote") && given("code") != Some("100") => {
            let issue = json!({"details": {"coding": [{"code": "not-in-vs"}]}});
            parameters(json!([result(false), {"name": "issues", "resource": {"issue": [issue]}}]))
        }
        _ => parameters(json!([result(given("url") == Some("urn:remote"))])),
    }
}

impl Stub {
    fn batch_count(&self) -> usize {
        self.batches.lock().unwrap().len()
    }
}

fn served(stub: &Arc<Stub>, resources: &[Value], cache: Option<&Path>) -> Validator {
    let client = TerminologyClient::new(Arc::<Stub>::clone(stub), cache.map(Path::to_owned));
    required(resources).with_terminology_client(Arc::new(client))
}

fn snomed(code: &str) -> Value {
    json!({"system": SNOMED_CT, "code": code})
}

#[test]
fn a_no_counts_only_from_a_server_that_has_the_system() {
    let validator = served(&Arc::default(), &[], None);
    assert_eq!(validity(&validator, snomed("100")), Some(true));
    assert_eq!(validity(&validator, snomed("999")), Some(false));
    assert_eq!(validity(&validator, json!({"system": LOINC, "code": "8480-6"})), None);
    assert_eq!(validity(&validator, with(snomed("200"), json!({"display": "A & B"}))), Some(true));
    assert_eq!(validity(&validator, with(snomed("200"), json!({"display": "C"}))), Some(false));
}

#[test]
fn our_value_set_is_broken_down_and_the_servers_is_named() {
    let judged = |value_set| {
        let validator = served(&Arc::default(), &[value_set], None);
        ["100", "110", "200", "999"].map(|code| membership(&validator, SNOMED_CT, code))
    };
    assert_eq!(judged(filtered(SNOMED_CT, "concept", "is-a", "100")), [true, true, false, false].map(Some));
    assert_eq!(judged(filtered(SNOMED_CT, "twin", "=", "200")), [false, false, true, false].map(Some));
    assert_eq!(judged(filtered(SNOMED_CT, "other", "=", "200")), [None, None, None, Some(false)]);
    assert_eq!(judged(including(json!({"valueSet": ["urn:remote"]}))), [true, false, false, false].map(Some));
    assert_eq!(judged(including(json!({"valueSet": ["urn:nowhere"]}))), [None; 4]);
    assert_eq!(judged(including(json!({"valueSet": ["urn:vast"]}))), [None; 4]);
}

#[test]
fn a_value_set_may_list_only_codes_that_exist() {
    let validator = served(&Arc::default(), &[], None);
    let listing = including(json!({"system": SNOMED_CT, "concept": [{"code": "100"}, {"code": "999"}]}));
    assert_eq!(
        errors(&validator, &listing, &[]),
        ["value-set-concept at ValueSet.compose.include[0].concept[1]"]
    );
    assert_eq!(errors(&required(&[]), &listing, &[]), NONE);
}

#[test]
fn one_validation_asks_once_and_the_next_not_at_all() {
    let stub = Arc::default();
    let validator = served(&stub, &[animals(), filtered(SNOMED_CT, "concept", "is-a", "100")], None);
    assert_eq!(validity(&validator, json!({"system": ANIMALS, "code": "dog"})), Some(true));
    assert_eq!(stub.batch_count(), 0);
    let codings = [with(snomed("200"), json!({"display": "A & B"})), snomed("110"), snomed("200")];
    let resource = observation(json!({"valueCodeableConcept": {"coding": codings}}));
    for _ in 0..2 {
        let found = findings(&validator, &resource, &[PROFILE]);
        assert!(found.iter().all(|finding| finding.severity < Severity::NotChecked), "{found:?}");
        assert_eq!(stub.batch_count(), 1);
    }
}

#[test]
fn answers_are_kept_on_disk_until_they_expire_or_are_damaged() {
    let (stub, cache) = (Arc::default(), tempfile::tempdir().unwrap());
    let batches_after_a_run = || {
        assert_eq!(validity(&served(&stub, &[], Some(cache.path())), snomed("999")), Some(false));
        stub.batch_count()
    };
    assert_eq!([batches_after_a_run(), batches_after_a_run()], [1, 1]);
    let file = fs::read_dir(cache.path().join("v1")).unwrap().next().unwrap().unwrap().path();
    let long_ago = SystemTime::now() - Duration::from_secs(8 * 24 * 60 * 60);
    fs::File::options().write(true).open(&file).unwrap().set_modified(long_ago).unwrap();
    assert_eq!(batches_after_a_run(), 2);
    fs::write(&file, "[").unwrap();
    assert_eq!(batches_after_a_run(), 3);
}

#[test]
fn a_server_that_fails_is_asked_once_and_leaves_nothing_on_disk() {
    for (fault, reason) in
        [(Err("refused"), "refused"), (Ok("<html>"), "not JSON"), (Ok("[]"), "not a Bundle")]
    {
        let (stub, cache) =
            (Arc::new(Stub { fault: Some(fault), ..Stub::default() }), tempfile::tempdir().unwrap());
        let validator = served(&stub, &[], Some(cache.path()));
        for code in ["100", "999"] {
            let found = findings(&validator, &coded(snomed(code)), &[]);
            assert!(
                found.iter().any(|it| it.code == "code-not-checked" && it.message.contains(reason)),
                "{found:?}"
            );
            assert_eq!(codes_of(&found, Severity::Error), NONE);
        }
        assert_eq!((stub.batch_count(), fs::read_dir(cache.path()).unwrap().count()), (1, 0));
    }
}

#[test]
fn an_expression_constraint_and_a_search_are_escaped_in_their_own_ways() {
    let stub = Arc::default();
    membership(
        &served(&stub, &[filtered(SNOMED_CT, "constraint", "=", "< 100 |A+B|")], None),
        SNOMED_CT,
        "110",
    );
    validity(&served(&stub, &[], None), json!({"system": "urn:a,b", "version": "2", "code": "c"}));
    let asked = stub.batches.lock().unwrap().concat().join("\n");
    for part in ["ecl/%253C%2520100%2520%257CA%252BB%257C&", "CodeSystem?url=urn:a%5C%2Cb&version=2&"] {
        assert!(asked.contains(part), "{asked}");
    }
}
