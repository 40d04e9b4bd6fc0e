use std::time::UNIX_EPOCH;

use assay_spec::{Received, Reply, Stub, needs};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::*;

const SECRET: &str = "pl4nted/s3cret";

/// Its tokens are numbered from 1.
fn authority() -> Stub {
    let issued = Counter::default();
    Stub::bare(move |_| {
        Reply::json(200, &json!({"access_token": format!("t0ken-{}", issued.add()), "expires_in": 3600}))
    })
}

fn preset(server: &Stub, authority: &Stub, more: &str) -> String {
    let client = format!("tokenUrl: '{}/token', clientId: me, clientSecret: {SECRET}", authority.url());
    format!("url: {}\nauth: {{clientCredentials: {{{client}, {more}}}}}", server.url())
}

fn credentials(server: &Stub) -> Vec<String> {
    server.requests().iter().map(|request| request.header("Authorization").unwrap_or("none").into()).collect()
}

fn refusing_the_first_token() -> Stub {
    Stub::start(|request| match request.header("Authorization") {
        Some("Bearer t0ken-1") => Reply::empty(401),
        _ => answer(request),
    })
}

#[test]
fn jobs_share_one_token_and_a_replay_needs_none() {
    let (server, authority, folder) = (server(), authority(), Folder::default());
    (0..4).for_each(|number| folder.script(&format!("{number}.json"), reading("Patient/a")));
    folder.run_with(&preset(&server, &authority, "scope: a b"), &["--jobs", "4"]).exits(0);
    folder.finish(&mut folder.assay(&["replay"])).exits(0);
    assert_eq!(credentials(&server), ["Bearer t0ken-1"; 4]);
    assert_eq!(credentials(&authority), ["Basic bWU6cGw0bnRlZCUyRnMzY3JldA=="]);
    assert_eq!(last_request(&authority).text(), "grant_type=client_credentials&scope=a+b");
}

#[test]
fn the_secret_can_go_in_the_body() {
    let (server, authority) = (server(), authority());
    let preset = preset(&server, &authority, "secretIn: body, audience: x");
    Folder::with(reading("Patient/a")).run_with(&preset, &[]).exits(0);
    assert_eq!(credentials(&authority), ["none"]);
    assert!(
        last_request(&authority).text().ends_with("audience=x&client_id=me&client_secret=pl4nted%2Fs3cret")
    );
}

#[test]
fn a_401_renews_the_token_unless_the_script_asks_for_it() {
    for (expected, tokens) in [(200, 2), (401, 1)] {
        let (server, authority) = (refusing_the_first_token(), authority());
        let folder = Folder::with(script([read("Patient/a"), status(expected)]));
        folder.run_with(&preset(&server, &authority, ""), &[]).exits(0);
        folder.finish(&mut folder.assay(&["replay"])).exits(0);
        assert_eq!(authority.lines().len(), tokens);
    }
}

#[test]
fn a_server_that_refuses_every_token_costs_one_renewal() {
    let (server, authority) = (Stub::start(|_| Reply::empty(401)), authority());
    let tests = ["a", "b", "c"].map(|name| test(name, [read("Patient/a"), status(200)]));
    Folder::with(script_of(tests)).run_with(&preset(&server, &authority, ""), &[]).exits(1);
    assert_eq!(authority.lines().len(), 2);
}

#[test]
fn an_anonymous_operation_an_own_header_and_another_host_get_no_token() {
    let (server, other, authority) = (server(), server(), authority());
    let anonymous =
        json!({"url": "https://fhir-assay.example/StructureDefinition/anonymous", "valueBoolean": true});
    let reads = [
        read("Patient/a").with(json!({"modifierExtension": [anonymous]})),
        read("Patient/a").with(header("Authorization", "Bearer mine")),
        read("Patient/a"),
        read(&format!("{}/Patient/a", other.url())),
    ];
    Folder::with(script(reads))
        .run_with(&preset(&server, &authority, ""), &["--allow-host", &other.host()])
        .exits(0);
    assert_eq!(credentials(&server), ["none", "Bearer mine", "Bearer t0ken-1"]);
    assert_eq!(credentials(&other), ["none"]);
}

#[test]
fn the_journal_clean_and_check_use_tokens() {
    let (asked, authority) = (Counter::default(), authority());
    let server = Stub::start(move |request| match request.method.as_str() {
        "GET" if asked.add() == 2 => Reply::json(200, &patient("new", "male")),
        "GET" => Reply::empty(404),
        _ => Reply::empty(if request.method == "PUT" { 201 } else { 204 }),
    });
    let folder = Folder::with(script([update(patient("new", "male"))]));
    folder.run_with(&preset(&server, &authority, ""), &["--keep"]).exits(0);
    for command in ["clean", "check"] {
        folder.finish(&mut folder.assay(&[command, "-P", "mine"])).exits(0);
    }
    assert!(credentials(&server).iter().all(|sent| sent.starts_with("Bearer t0ken-")));
    assert_eq!(authority.lines().len(), 3);
}

#[test]
fn a_refusal_explains_itself_once_and_echoes_no_secret() {
    let authority = Stub::bare(|request| {
        Reply::json(
            400,
            &json!({"error": "invalid_scope", "error_description": request.text().replace("2F", "2f")}),
        )
    });
    let (server, folder) = (server(), Folder::with(reading("Patient/a")));
    folder.script("b.json", reading("Patient/a"));
    let run = folder.run_with(&preset(&server, &authority, "secretIn: body"), &REPORTS).exits(3);
    let run = run.shows("invalid_scope: grant_type").shows("`scope` asks for more");
    assert_eq!(
        (run.times_shown("`scope` asks"), authority.lines().len(), server.everything().len()),
        (1, 1, 0)
    );
    is_nowhere("pl4nted", &folder, &run);
    folder
        .finish(&mut folder.assay(&["check", "-P", "mine"]))
        .exits(1)
        .shows("invalid_scope")
        .hides("pl4nted");
}

#[test]
fn an_echoed_token_is_masked() {
    let echo = |request: &Received| format!("{:?}", request.headers).replace('-', "%2d");
    let server =
        Stub::start(move |request| Reply::outcome(403, &echo(request)).header("X-Echo", &echo(request)));
    let folder = Folder::with(reading("Patient/a"));
    let authority = authority();
    let run = folder.run_with(&preset(&server, &authority, ""), &REPORTS).exits(1).shows("****");
    is_nowhere("t0ken", &folder, &run);
}

fn naming_in_its_statement(endpoint: Option<String>) -> Stub {
    Stub::bare(move |request| match request.target.as_str() {
        "metadata" => {
            let own = format!("http://{}/fhir/token", request.header("Host").unwrap());
            let token = json!({"url": "token", "valueUri": endpoint.clone().unwrap_or(own)});
            let uris = json!({"url": "http://fhir-registry.smarthealthit.org/StructureDefinition/oauth-uris", "extension": [token]});
            Reply::json(
                200,
                &json!({"resourceType": "CapabilityStatement", "rest": [{"security": {"extension": [uris]}}]}),
            )
        }
        "token" => Reply::json(200, &json!({"access_token": "f0und"})),
        _ => Reply::empty(if request.header("Authorization") == Some("Bearer f0und") { 200 } else { 404 }),
    })
}

#[test]
fn a_discovered_endpoint_is_used_only_on_the_servers_origin() {
    let run = |server: Stub| {
        let preset = format!(
            "url: {}\nauth: {{clientCredentials: {{clientId: me, clientSecret: {SECRET}}}}}",
            server.url()
        );
        Folder::with(reading("Patient/a")).run_with(&preset, &[])
    };
    run(naming_in_its_statement(None)).exits(0);
    let other = authority();
    run(naming_in_its_statement(Some(other.url()))).exits(3).shows("set `tokenUrl: http");
    assert_eq!(other.connections(), 0);
    run(server()).exits(3).shows("names no token endpoint");
}

#[test]
fn an_inferno_presets_token_is_used_if_it_is_the_only_one() {
    let input =
        |name: &str| json!({"name": name, "type": "auth_info", "value": r#"{"access_token": "g1ven"}"#});
    for (names, sent) in [(&["a"][..], "Bearer g1ven"), (&["a", "b"], "none")] {
        let server = server();
        let inputs: Vec<Value> = names
            .iter()
            .map(|name| input(name))
            .chain([json!({"name": "url", "value": server.url()})])
            .collect();
        Folder::with(reading("Patient/a")).run_with(&json!({"inputs": inputs}).to_string(), &[]).exits(0);
        assert_eq!(credentials(&server), [sent]);
    }
}

#[test]
fn a_bad_key_is_named_with_its_line() {
    let (server, folder) = (server(), Folder::with(reading("Patient/a")));
    let preset =
        format!("url: {}\nauth: {{smart: {{clientId: me, scope: s, key: {{file: k}}}}}}", server.url());
    let keys = [
        ("junk", "no unencrypted private key"),
        ("{", "not JSON"),
        (r#"{"kty": "RSA"}"#, "no private key"),
        (r#"{"d": "AA"}"#, "neither an RSA key"),
    ];
    for (key, fault) in keys {
        folder.write("presets/k", key);
        folder.run_with(&preset, &[]).exits(2).shows("mine.yaml:2").shows(fault);
    }
}

#[test]
fn an_assertion_says_when_it_was_issued_and_lasts_under_five_minutes() {
    let Some(()) = needs::program("openssl") else { return };
    let (server, authority, folder) = (server(), authority(), Folder::with(reading("Patient/a")));
    openssl(&folder, "ecparam -name secp384r1 -genkey -out own.pem");
    let client =
        format!("tokenUrl: '{}', clientId: me, scope: s, key: {{file: ../own.pem}}, kid: k", authority.url());
    folder.run_with(&format!("url: {}\nauth: {{smart: {{{client}}}}}", server.url()), &[]).exits(0);
    let encoded = last_request(&authority).text().rsplit('.').nth(1).unwrap().to_owned();
    let claims: Value = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(encoded).unwrap()).unwrap();
    let [issued, expires] = ["iat", "exp"].map(|claim| claims[claim].as_u64().unwrap());
    assert!((issued..expires).contains(&UNIX_EPOCH.elapsed().unwrap().as_secs()) && expires - issued <= 300);
}

#[test]
fn only_a_bearer_token_is_used() {
    for (kind, code) in [("BEARER", 0), ("BearerToken", 0), ("DPoP", 3)] {
        let authority =
            Stub::bare(move |_| Reply::json(200, &json!({"access_token": "t0ken", "token_type": kind})));
        let server = server();
        Folder::with(reading("Patient/a")).run_with(&preset(&server, &authority, ""), &[]).exits(code);
    }
}

#[test]
fn no_field_is_sent_twice() {
    let (server, authority, folder) = (server(), authority(), Folder::with(reading("Patient/a")));
    let run = |more| folder.run_with(&preset(&server, &authority, more), &[]);
    run("parameters: {grant_type: password}").exits(2).shows("mine.yaml:2").shows("`grant_type` twice");
    run("scope: a, parameters: {scope: b}").exits(2).shows("`scope` twice");
    run("parameters: {client_id: me, scope: b}").exits(0);
}

#[test]
fn a_403_names_a_scope_that_is_not_the_one_asked_for() {
    let server = Stub::start(|_| Reply::empty(403));
    let authority = Stub::bare(|_| Reply::json(200, &json!({"access_token": "t0ken", "scope": "b a"})));
    let run = |scope| Folder::with(reading("Patient/a")).run_with(&preset(&server, &authority, scope), &[]);
    run("scope: a b c").exits(1).shows("scope is `b a`");
    run("scope: a b").exits(1).hides("scope is");
}

#[test]
fn a_key_in_the_token_endpoints_query_is_sent_and_not_shown() {
    for reply in [Reply::empty(400), Reply::hang_up()] {
        let (server, authority) = (server(), Stub::bare(move |_| reply.clone()));
        let folder = Folder::with(reading("Patient/a"));
        let preset = preset(&server, &authority, "").replace("/token", "/token?key=g4teway");
        let run = folder.run_with(&preset, &REPORTS).exits(3).shows("no token from");
        assert_eq!(authority.lines()[0], "POST token?key=g4teway");
        is_nowhere("g4teway", &folder, &run);
    }
}
