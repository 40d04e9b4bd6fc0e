//! The proxy is a stub that answers for every host, so no name is looked up.

use assay_spec::{Reply, Stub};
use serde_json::json;

use super::*;

const FAR: &str = "http://fhir.invalid/fhir";

#[test]
fn the_environments_proxy_takes_all_but_loopback_and_its_password_is_masked() {
    let proxy = Stub::bare(|request| Reply::outcome(403, &format!("{:?} pl4nted", request.headers)));
    let (server, folder) = (server(), Folder::with(reading("Patient/a")));
    let run = |url: &str| {
        let mut command = folder.command(&[&["suite", "--url", url], &REPORTS[..]].concat());
        folder.finish(command.env("HTTP_PROXY", format!("http://me:pl4nted@{}", proxy.host())))
    };
    run(&server.url()).exits(0);
    assert_eq!(proxy.connections(), 0);
    let run = run(FAR).exits(1);
    assert_eq!(last_request(&proxy).line(), format!("GET {FAR}/Patient/a"));
    assert_eq!(last_request(&proxy).header("Proxy-Authorization"), Some("Basic bWU6cGw0bnRlZA=="));
    ["pl4nted", "bWU6cGw0bnRlZA"].iter().for_each(|secret| is_nowhere(secret, &folder, &run));
}

#[test]
fn a_named_proxy_takes_loopback_unless_no_proxy_says_otherwise() {
    let (server, proxy, folder) =
        (server(), Stub::bare(|_| Reply::empty(407)), Folder::with(reading("Patient/a")));
    let mut command = folder.command_on(&server, &["--proxy", &proxy.host()]);
    folder.finish(&mut command).exits(3).shows("proxy authorization required");
    folder.finish(command.env("NO_PROXY", "127.0.0.1")).exits(0);
    folder.run_on(&server, &["--proxy", "socks5://me:pl4nted@127.0.0.1:1"]).exits(2).hides("pl4nted");
}

#[test]
fn the_host_guard_looks_past_the_proxy() {
    let proxy = server();
    let folder = Folder::with(reading("http://other.invalid/Patient/a"));
    let preset = format!("url: {FAR}\nproxy: {}", proxy.host());
    folder.run_with(&preset, &[]).exits(3).shows("--allow-host other.invalid");
    folder.run_with(&preset, &["--allow-host", "other.invalid"]).exits(0);
}

#[test]
fn a_token_endpoint_without_tls_needs_leave() {
    let proxy = Stub::bare(|_| Reply::json(200, &json!({"access_token": "t0ken"})));
    let run = |leave: bool| {
        let client =
            format!("tokenUrl: '{FAR}/token', clientId: me, clientSecret: s3cret, allowHttp: {leave}");
        let preset =
            format!("url: {FAR}\nproxy: {}\nauth: {{clientCredentials: {{{client}}}}}", proxy.host());
        Folder::with(reading("Patient/a")).run_with(&preset, &[])
    };
    run(false).exits(3).shows("allowHttp: true");
    assert_eq!(proxy.connections(), 0);
    run(true).exits(0);
}

#[test]
fn the_registry_is_reached_through_it() {
    let (proxy, folder) = (Stub::bare(|_| Reply::empty(403)), Folder::default());
    folder.json("a.json", &patient("a", "male"));
    let mut command = folder.assay(&[
        "validate",
        "a.json",
        "--package",
        "a.b#1.0.0",
        "--registry",
        "https://registry.invalid",
    ]);
    folder
        .finish(command.env_remove("ASSAY_OFFLINE").env("HTTPS_PROXY", proxy.host()))
        .exits(2)
        .shows("the proxy");
    assert_eq!(last_request(&proxy).line(), "CONNECT registry.invalid:443");
}

#[test]
fn no_proxy_takes_the_forms_of_other_tools() {
    let (server, proxy, folder) = (server(), server(), Folder::with(reading("Patient/a")));
    let port = server.host().replace("127.0.0.1:", "");
    for (host, exceptions, is_direct) in [
        ("localhost", "*", true),
        ("localhost", "*.LocalHost", true),
        ("localhost", "a.invalid localhost", true),
        ("localhost", "a.invalid, localhost:@", true),
        ("localhost", "localhost:1,host,,*.a.localhost", false),
        ("127.0.0.1", "::1,127.0.0.0/8", true),
        ("127.0.0.1", "127.0.0.1:@", true),
        ("127.0.0.1", "0.0.1,10.0.0.0/8,[::1]:@", false),
    ] {
        let (url, before) = (format!("http://{host}:{port}/fhir"), proxy.connections());
        let mut command = folder.command(&["suite", "--url", &url, "--proxy", &proxy.host()]);
        folder.finish(command.env("NO_PROXY", "").env("no_proxy", exceptions.replace('@', &port))).exits(0);
        assert_eq!(proxy.connections() == before, is_direct, "{exceptions}");
    }
}

#[test]
fn a_password_may_hold_an_at_sign() {
    let (server, proxy) = (server(), server());
    let address = format!("http://me:p@ss@{}", proxy.host());
    Folder::with(reading("Patient/a")).run_on(&server, &["--proxy", &address]).exits(0);
    assert_eq!(last_request(&proxy).header("Proxy-Authorization"), Some("Basic bWU6cEBzcw=="));
}

#[test]
fn a_miswritten_variable_is_not_taken_for_no_proxy() {
    let (server, folder) = (server(), Folder::with(reading("Patient/a")));
    let run = |url: &str| {
        let mut command = folder.command(&["suite", "--url", url]);
        folder.finish(command.env("HTTP_PROXY", format!("http://me:pl4nted/x@{}", server.host())))
    };
    run(FAR).exits(3).shows("HTTP_PROXY cannot be used").hides("pl4nted");
    run(&server.url()).exits(0);
}
