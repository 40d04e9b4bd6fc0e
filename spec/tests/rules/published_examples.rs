//! Section J: the specification's examples are not an oracle.

use assay_spec::Reply;

use crate::bench::Bench;
use crate::server::searchset;

#[test]
fn rule_83_what_the_examples_wrongly_expect_fails_on_a_correct_server() {
    Bench::replying([
        ("GET Patient/ID-with-CAPITALS", Reply::outcome(404, "not known")),
        ("GET Patient?family=Nobody", Reply::json(200, &searchset(&[]))),
        ("PUT Patient/example", Reply::outcome(400, "the ids differ")),
        ("PUT Patient/own", Reply::empty(200)),
    ])
    .head("fixture: [{id: p, resource: patient.json}]")
    .tests(
        "
        operation: {type: read, resource: Patient, params: /ID-with-CAPITALS}, assert: {response: bad} => pass fail
        operation: {type: search, url: 'Patient?family=Nobody'}, assert: {navigationLinks: true} => pass fail: --lenient-navigation-links
        operation: {type: update, sourceId: p, params: /example}, assert: {response: okay} => pass fail: --rewrite-ids
        operation: {type: delete, targetId: p}, operation: {type: update, sourceId: p}, assert: {response: created} => pass pass fail
        operation: {type: search, url: 'Patient?family=Nobody'}, assert: {response: notFound} => pass fail",
    );
}
