//! A planted secret reaches the server, and nothing else, even when the server echoes it.

use std::process::Command;

use assay_spec::{Received, Reply, Stub};
use serde_json::json;

use crate::support::*;

const SECRET: &str = "pl4nted-s3cret";
/// `user:` and the secret, in Base64.
const IN_BASIC: &str = "dXNlcjpwbDRudGVkLXMzY3JldA";

fn echo(request: &Received) -> Reply {
    let everything = format!("{} {:?} {}", request.target, request.headers, request.text());
    match request.method.as_str() {
        "POST" => Reply::hang_up(),
        _ => Reply::outcome(403, &everything).header("X-Echo", &everything),
    }
}

/// Runs a script whose read fails and whose write is never answered, and so stays in the journal.
#[track_caller]
fn stays_secret(query: &str, plant: impl Fn(&Folder, &Stub, &mut Command)) {
    let failing = test("Read", [read(&format!("Patient/a{query}")), status(200)]);
    let echoed = json!({"assert": {"expression": "issue.diagnostics", "value": "other"}});
    let posting =
        test("Create", [create(patient("a", "male")).with(json!({"url": format!("Patient{query}")}))]);
    let writing = test("Update", [update(patient("new", "male"))]);
    let tests = [failing, test("Echo", [read(&format!("Patient/a{query}")), echoed]), posting, writing];
    let folder = Folder::with(script_of(tests));
    let server = Stub::start(|request| match request.target.as_str() {
        "Patient/new" => Reply::empty(if request.method == "GET" { 404 } else { 201 }),
        _ => echo(request),
    });
    let reports = ["--report-junit", "out/junit.xml", "--report-fhir", "out"];
    let mut command = folder.command(&[&["suite", "--keep", "--verbose"], &reports[..]].concat());
    plant(&folder, &server, command.env("ASSAY_URL", server.url()));
    let mut run = folder.finish(&mut command).exits(1).shows("****");

    let received = format!("{:?}", server.requests());
    assert!(received.contains(SECRET) || received.contains(IN_BASIC), "{received}");
    assert_eq!(folder.journals().len(), 1);
    for spelling in [SECRET, IN_BASIC] {
        run = run.hides(spelling);
        assert!(!run.says(spelling));
        let leaks =
            [folder.files_holding("out", spelling), folder.files_holding(".assay", spelling)].concat();
        assert!(leaks.is_empty(), "{leaks:?}");
    }
}

fn in_preset(preset: &str) -> impl Fn(&Folder, &Stub, &mut Command) {
    move |folder, _, command| {
        folder.write("secret.txt", SECRET);
        command.arg("-P").arg(folder.write("mine.yaml", preset)).env("PLANTED", SECRET);
    }
}

#[test]
fn in_a_header() {
    for start in ["Authorization: Bearer ", "X-Api-Key: ", "X-Unusual: ", "Cookie: a=b; session="] {
        stays_secret("", |_, _, command| _ = command.args(["--header", &format!("{start}{SECRET}")]));
    }
}

#[test]
fn in_the_address() {
    stays_secret("", |_, server, command| {
        command.args(["--url", &format!("http://user:{SECRET}@{}/fhir", server.host())]);
    });
}

#[test]
fn in_a_presets_credentials() {
    stays_secret("", in_preset("auth: {bearer: {env: PLANTED}}"));
    stays_secret("", in_preset("auth: {basic: {user: user, password: {file: secret.txt}}}"));
    stays_secret("", in_preset("headers: {X-Unusual: {env: PLANTED}}"));
}

#[test]
fn in_a_variable() {
    stays_secret("?key=${value}", in_preset("variables: {value: {env: PLANTED}}"));
    stays_secret("?key=${token}", |_, _, command| _ = command.args(["--var", &format!("token={SECRET}")]));
    stays_secret("?access_token=${value}", |_, _, command| {
        _ = command.args(["--var", &format!("value={SECRET}")])
    });
}

#[test]
fn an_ordinary_value_is_not_masked() {
    let folder = Folder::with(reading("Patient/${family}"));
    folder
        .run_on(&Stub::start(echo), &["--var", "family=Testpatient"])
        .shows("Patient/Testpatient")
        .hides("****");
}

#[test]
fn a_usage_error_does_not_repeat_it() {
    let (folder, host) = (Folder::with(reading("Patient/a")), server().host());
    for url in [format!("http://user:{SECRET}/x@{host}"), format!("http://{host}?token={SECRET}")] {
        folder.run(&["suite", "--url", &url]).exits(2).hides(SECRET);
    }
    for header in [format!("Bearer {SECRET}"), format!("Authorization: {SECRET}\nx")] {
        folder.run_on(&server(), &["--header", &header]).exits(2).hides(SECRET);
    }
    folder.finish(folder.assay(&["run", "--help"]).env("ASSAY_URL", SECRET)).exits(0).hides(SECRET);
}

#[test]
fn in_the_answer_that_hands_it_out() {
    let form = "application/x-www-form-urlencoded";
    let xml = |body: String| Reply::of(200, "text/xml", body);
    let parameters =
        |name| json!({"resourceType": "Parameters", "parameter": [{"name": name, "valueString": SECRET}]});
    let xml_parameters = |name| {
        let parameter =
            format!("<parameter><name value='{name}'/><valueString value='{SECRET}'/></parameter>");
        format!("<Parameters xmlns=\"http://hl7.org/fhir\">{parameter}</Parameters>")
    };
    for (reply, is_masked) in [
        (Reply::json(200, &json!({"access_token": SECRET})), true),
        (Reply::json(200, &json!({"session": {"refreshToken": SECRET}})), true),
        (Reply::of(200, form, format!("scope=all&access_token={SECRET}")), true),
        (Reply::json(200, &json!([{"token": SECRET}])), true),
        (Reply::json(200, &parameters("access_token")), true),
        (xml(format!("<s:Body><a:SessionToken kind='new'> {SECRET} </a:SessionToken></s:Body>")), true),
        (xml(xml_parameters("access_token")), true),
        (Reply::json(200, &json!({"greeting": SECRET})), false),
        (Reply::json(200, &json!([{"row_key": SECRET}, {"row_key": "2"}])), false),
        (Reply::json(200, &parameters("greeting")), false),
        (xml(format!("<Body><Token>none</Token>{SECRET}</Body>")), false),
        (xml(xml_parameters("greeting")), false),
    ] {
        let (folder, server) =
            (Folder::with(script([read("login"), status(201)])), Stub::start(move |_| reply.clone()));
        let run = folder.run_on(&server, &[]).exits(1);
        assert_eq!(folder.files_holding(".", SECRET).is_empty(), is_masked, "{}", run.console);
        assert_eq!(run.console.replace(['\n', ' '], "").contains(SECRET), !is_masked, "{}", run.console);
    }
}

#[test]
fn in_a_variable_that_reads_it_from_a_resource() {
    for (name, is_masked) in [("sessionToken", true), ("session", false)] {
        let variable = json!({"name": name, "expression": "id", "sourceId": "login"});
        let actions = [
            read("Patient/login").with(json!({"responseId": "login"})),
            read(&format!("Patient/${{{name}}}")),
            status(201),
        ];
        let server = Stub::start(|_| Reply::json(200, &patient(SECRET, "other")));
        let run = Folder::with(script(actions).with(json!({"variable": [variable]}))).run_on(&server, &[]);
        assert_eq!(run.exits(1).times_shown(SECRET) == 0, is_masked, "{name}");
    }
}
