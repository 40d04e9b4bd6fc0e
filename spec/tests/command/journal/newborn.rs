//! A script's delete of what came into being during the run.

use assay_spec::{Reply, ServedSandbox};
use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use super::mine;
use crate::store::Store;
use crate::support::*;

fn admit(record_number: &str) -> Value {
    let text = format!(
        "MSH|^~\\&|S|S|R|R|20240101||ADT^A28|1|P|2.5.1\rPID|1||{record_number}^^^A^MR||Testpatient^Invented\r"
    );
    json!({"operation": {"type": "hl7v2-send", "text": text}})
}

#[test]
fn it_stands_while_the_users_own_is_put_back() {
    let sandbox = ServedSandbox::start(&["--mllp-port", "0"]);
    let run = |actions: Vec<Value>| {
        let options = ["suite", "--url", &sandbox.url, "--mllp", sandbox.mllp.as_deref().unwrap()];
        Folder::with(script(actions)).run(&options).exits(0)
    };
    let total = |number: &str, total: u32| {
        [
            read(&format!("Patient?identifier={number}")),
            json!({"assert": {"expression": format!("total = {total}")}}),
        ]
    };
    run(vec![admit("users")]);
    let deleting =
        run(vec![admit("ours"), delete("Patient?identifier=ours"), delete("Patient?identifier=users")]);
    assert_eq!(deleting.report["undo"]["restored"], 1, "{}", deleting.console);
    run([total("ours", 0), total("users", 1)].concat());
}

#[test]
fn a_clock_that_is_ahead_does_not_make_the_users_own_look_new() {
    // In hours from now: the server's clock, and when it says that the resource was made.
    for (clock, made, restored) in [(0, 0, 0), (0, -1, 1), (2, 1, 1), (2, 3, 0)] {
        let store = Store::with_quirk([mine()], move |data, request| {
            let (reply, at) =
                (data.lock().unwrap().answer(request), |hours| Utc::now() + TimeDelta::hours(hours));
            let is_first_version = request.method == "GET"
                && reply.status == 200
                && reply.body.windows(3).any(|it| it == b"\"2\"");
            let first =
                mine().with(json!({"meta": {"versionId": "1", "lastUpdated": at(made).to_rfc3339()}}));
            Some(if is_first_version {
                Reply::json(200, &first).header("Date", &at(clock).to_rfc2822())
            } else {
                reply
            })
        });
        let folder = Folder::with(script([operation("post", "Patient/mine/$link"), delete("Patient/mine")]));
        folder.run_on(&store, &[]).exits(0);
        assert_eq!(store.contents().len(), restored, "{clock} {made}");
    }
}
