//! Fetching packages, from a registry on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Barrier;
use std::{fs, thread};

use assay_spec::{Reply, Stub, Workspace};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use crate::packages::{arguments, guide, install, workspace};
use crate::samples::{archive, derived, manifest, package, profile, url};
use crate::validated::{Validated, command};

const GUIDE: &str = "test.guide#1.0.0";

/// Serves archives by `id#version`, each behind a redirect. `edit` may change what is said of each.
pub fn registry_with(
    archives: Vec<(&str, Vec<u8>)>,
    edit: impl Fn(&mut Value) + Send + Sync + 'static,
) -> Stub {
    let archives: HashMap<String, Vec<u8>> =
        archives.into_iter().map(|(name, bytes)| (name.replace('#', "/"), bytes)).collect();
    Stub::bare(move |request| {
        if let Some(name) = request.target.strip_prefix("moved/") {
            return Reply::empty(302).header("Location", &format!("../../files/{name}"));
        }
        if let Some(name) = request.target.strip_prefix("files/") {
            return Reply::of(200, "application/tar+gzip", archives[name].clone());
        }
        let mut versions = serde_json::Map::new();
        for (name, bytes) in &archives {
            if let Some(version) = name.strip_prefix(&format!("{}/", request.target)) {
                let tarball = format!("http://{}/fhir/moved/{name}", request.header("Host").unwrap());
                let mut dist = json!({"tarball": tarball, "shasum": format!("{:x}", Sha1::digest(bytes))});
                edit(&mut dist);
                versions.insert(version.to_owned(), json!({"dist": dist}));
            }
        }
        match versions.is_empty() {
            true => Reply::empty(404),
            false => Reply::json(200, &json!({"dist-tags": {"latest": "1.0.0"}, "versions": versions})),
        }
    })
}

pub fn registry(archives: Vec<(&str, Vec<u8>)>) -> Stub {
    registry_with(archives, |_| {})
}

fn the_guide() -> Vec<(&'static str, Vec<u8>)> {
    vec![(GUIDE, guide(GUIDE, "Patient.active"))]
}

fn online(workspace: &Workspace, registry: &str, packages: &str) -> Command {
    let mut command = command(workspace, &format!("validate {}", arguments(packages)));
    command.env("ASSAY_REGISTRY", registry).env("ASSAY_OFFLINE", "0");
    command
}

fn fetch(workspace: &Workspace, registry: &Stub, packages: &str) -> Validated {
    online(workspace, &registry.url(), packages).output().unwrap().into()
}

fn installed(workspace: &Workspace) -> Vec<String> {
    let entries = fs::read_dir(workspace.path().join("installed")).into_iter().flatten();
    let mut names: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name != "packages.ini");
    names.sort();
    names
}

#[test]
fn a_package_is_fetched_once_with_its_dependencies() {
    let needs = ["test.base#2.1.x", "hl7.fhir.r4.core#4.0.1"];
    let base = |name, required| (name, package(&manifest(name, &[GUIDE]), &[profile("base", required)]));
    let registry = registry(vec![
        (GUIDE, package(&manifest(GUIDE, &needs), &[derived("a", &url("base"), "Patient.id")])),
        base("test.base#2.1.0", "Patient.gender"),
        base("test.base#2.1.3", "Patient.active"),
        base("test.base#2.2.0", "Patient.gender"),
    ]);
    let workspace = workspace();
    assert_eq!(fetch(&workspace, &registry, GUIDE).verdicts(), [true, false]);
    assert_eq!(installed(&workspace), ["test.base#2.1.3", GUIDE]);
    assert!(workspace.read("installed/test.guide#1.0.0/package/package.json").contains("test.guide"));
    assert_eq!(registry.everything().len(), 6);
    assert_eq!(fetch(&workspace, &registry, GUIDE).verdicts(), [true, false]);
    assert_eq!(registry.everything().len(), 6);
}

#[test]
fn no_version_means_the_registrys_latest_or_else_the_caches() {
    let registry = registry(
        [the_guide(), vec![("test.guide#2.0.0", guide("test.guide#2.0.0", "Patient.gender"))]].concat(),
    );
    let workspace = workspace();
    assert_eq!(fetch(&workspace, &registry, "test.guide").verdicts(), [true, false]);
    assert_eq!(fetch(&workspace, &Stub::bare(|_| Reply::hang_up()), "test.guide").verdicts(), [true, false]);
}

#[test]
fn offline_nothing_is_asked() {
    let (registry, workspace) = (registry(the_guide()), workspace());
    fetch(&workspace, &registry, &format!("{GUIDE} --offline")).exits(2).says(GUIDE);
    let mut by_variable = online(&workspace, &registry.url(), GUIDE);
    Validated::from(by_variable.env("ASSAY_OFFLINE", "1").output().unwrap()).exits(2);
    assert_eq!(registry.connections(), 0);
}

#[test]
fn what_the_registry_lacks_is_fatal_only_if_the_user_named_it() {
    let registry = registry(vec![(
        GUIDE,
        package(&manifest(GUIDE, &["test.absent#1.0.0"]), &[profile("a", "Patient.active")]),
    )]);
    let workspace = workspace();
    fetch(&workspace, &registry, "test.absent#1.0.0").exits(2).says("does not have it");
    fetch(&workspace, &registry, "test.guide#3.0.0").exits(2).says("it has 1.0.0");
    assert_eq!(fetch(&workspace, &registry, GUIDE).says("test.absent#1.0.0").verdicts(), [true, false]);
}

#[test]
fn a_registry_that_does_not_answer_is_asked_once() {
    let (registry, workspace) = (Stub::bare(|_| Reply::hang_up()), workspace());
    let needs = ["test.one#1.0.0", "test.two#1.0.0", "../escape#1.0.0"];
    workspace.write("guide.tgz", package(&manifest(GUIDE, &needs), &[profile("a", "Patient.active")]));
    assert_eq!(fetch(&workspace, &registry, "guide.tgz").says("test.two#1.0.0").verdicts(), [true, false]);
    assert_eq!(registry.lines(), ["GET test.one"]);
}

#[test]
fn a_wrong_digest_installs_nothing() {
    for (key, value) in [
        ("shasum", "0".repeat(40)),
        ("integrity", "sha512-AAAA".to_owned()),
        ("integrity", "sha256-AAAA".to_owned()),
    ] {
        let (registry, workspace) =
            (registry_with(the_guide(), move |dist| dist[key] = json!(value)), workspace());
        fetch(&workspace, &registry, GUIDE).exits(2).says("digest");
        assert_eq!(installed(&workspace), [""; 0]);
    }
}

#[test]
fn a_cut_download_leaves_nothing_and_the_next_run_succeeds() {
    let whole = guide(GUIDE, "Patient.active");
    let half = whole[..whole.len() / 2].to_vec();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let tarball = format!("http://{}/guide.tgz", listener.local_addr().unwrap());
    let answer =
        [format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", whole.len()).as_bytes(), &half].concat();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(&answer)
    });
    let workspace = workspace();
    fetch(&workspace, &registry_with(the_guide(), move |dist| dist["tarball"] = json!(tarball)), GUIDE)
        .exits(2)
        .says("broke off");
    let no_digest = |dist: &mut Value| dist["shasum"] = Value::Null;
    fetch(&workspace, &registry_with(vec![(GUIDE, half)], no_digest), GUIDE).exits(2);
    assert_eq!(installed(&workspace), [""; 0]);

    workspace.write("installed/test.guide#1.0.0/package/half-unpacked.json", "{");
    assert_eq!(fetch(&workspace, &registry_with(the_guide(), no_digest), GUIDE).verdicts(), [true, false]);
}

#[test]
fn runs_at_once_all_succeed() {
    const RUNS: usize = 4;
    // No run learns where the archive is until all have found the cache empty.
    let all_have_asked = Barrier::new(RUNS);
    let (registry, workspace) = (registry_with(the_guide(), move |_| _ = all_have_asked.wait()), workspace());
    let runs = [(); RUNS].map(|()| online(&workspace, &registry.url(), GUIDE).spawn().unwrap());
    for run in runs {
        assert_eq!(Validated::from(run.wait_with_output().unwrap()).exits(1).verdicts(), [true, false]);
    }
    assert_eq!(installed(&workspace), [GUIDE]);
}

#[test]
fn an_archive_writes_nothing_outside_its_folder() {
    let workspace = workspace();
    let with = |extra: &[(&str, &str)]| {
        let own = [
            ("package/package.json", manifest(GUIDE, &[])),
            ("package/a.json", profile("a", "Patient.active")),
        ];
        let own = own.map(|(path, json)| (path.to_owned(), json.to_string()));
        registry(vec![(
            GUIDE,
            archive(own.into_iter().chain(extra.iter().map(|&(path, text)| (path.into(), text.into())))),
        )])
    };
    let absolute = workspace.path().join("escaped.json");
    for path in ["../../../escaped.json", absolute.to_str().unwrap()] {
        fetch(&workspace, &with(&[(path, "{}")]), GUIDE).exits(2).says("outside");
        assert_eq!(installed(&workspace), [""; 0]);
    }
    fetch(
        &workspace,
        &with(&[("package/link", "-> ../../../.."), ("package/link/escaped.json", "{}")]),
        GUIDE,
    )
    .exits(1);
    assert!(
        !absolute.exists() && !workspace.path().join("installed/test.guide#1.0.0/package/link").is_symlink()
    );
}

#[test]
fn a_registry_that_misbehaves_is_refused() {
    let workspace = workspace();
    let listing = json!({"dist-tags": {"latest": "../x"}, "versions": {"../x": {}}});
    for (registry, reason) in [
        (registry(vec![(GUIDE, guide("test.other#1.0.0", "Patient.active"))]), "another package"),
        (Stub::bare(|_| Reply::empty(302).header("Location", "again")), "redirects more than"),
        (Stub::bare(|_| Reply::of(200, "text/html", "<html>")), "not a package registry's"),
        (Stub::bare(|_| Reply::empty(503)), "503"),
        (Stub::bare(move |_| Reply::json(200, &listing)), "cannot name a folder"),
    ] {
        fetch(&workspace, &registry, "test.guide").exits(2).says(reason);
    }
    assert_eq!(installed(&workspace), [""; 0]);
}

#[test]
fn credentials_go_to_the_registry_and_not_to_the_host_of_its_archives() {
    let files = registry(the_guide());
    let tarball = format!("{}/files/test.guide/1.0.0", files.url());
    let (registry, workspace) =
        (registry_with(the_guide(), move |dist| dist["tarball"] = json!(tarball)), workspace());
    let address = registry.url().replace("://", "://user:secret@");
    Validated::from(online(&workspace, &address, GUIDE).output().unwrap()).exits(1);
    Validated::from(online(&workspace, &address, "test.absent").output().unwrap())
        .exits(2)
        .never_says("secret");
    assert_eq!(registry.everything()[0].header("Authorization"), Some("Basic dXNlcjpzZWNyZXQ="));
    assert_eq!(files.everything()[0].header("Authorization"), None);
}

#[test]
fn one_right_digest_among_those_of_an_algorithm_will_do() {
    let archives = the_guide();
    let integrity = format!("md5-AAAA sha1-AAAA sha1-{}?x", STANDARD.encode(Sha1::digest(&archives[0].1)));
    let registry = registry_with(archives, move |dist| dist["integrity"] = json!(integrity));
    assert_eq!(fetch(&workspace(), &registry, GUIDE).verdicts(), [true, false]);
}

#[test]
fn the_cache_is_marked_for_hl7s_tools_unless_it_is_already() {
    let (registry, fresh, used) = (registry(the_guide()), workspace(), workspace());
    used.write("installed/packages.ini", "theirs");
    for (workspace, expected) in [(fresh, "[cache]\nversion = 3\n"), (used, "theirs")] {
        fetch(&workspace, &registry, GUIDE).exits(1);
        assert_eq!(workspace.read("installed/packages.ini"), expected);
    }
}

#[test]
fn a_ballot_in_the_cache_does_not_hide_a_release_of_its_series() {
    let ballot = "test.guide#1.0.0-ballot";
    let (workspace, early) = (workspace(), registry(vec![(ballot, guide(ballot, "Patient.gender"))]));
    assert_eq!(fetch(&workspace, &early, "test.guide#1.0.x").verdicts(), [false, false]);
    assert_eq!(fetch(&workspace, &early, "test.guide#1.0.x --offline").verdicts(), [false, false]);
    assert_eq!(fetch(&workspace, &registry(the_guide()), "test.guide#1.0.x").verdicts(), [true, false]);
}

#[test]
fn a_guides_build_comes_only_from_the_cache() {
    let (registry, workspace) = (registry(the_guide()), workspace());
    fetch(&workspace, &registry, "test.guide#current").exits(2).says("package.tgz");
    install(&workspace, "test.guide#current", "Patient.active");
    for name in ["test.guide#current", "test.guide#dev"] {
        assert_eq!(fetch(&workspace, &registry, name).verdicts(), [true, false]);
    }
    assert_eq!(registry.connections(), 0);
}

#[test]
fn a_dependency_may_be_an_alias() {
    let base = "test.base#2.1.0";
    for (key, version) in [("old@npm:test.base", "2.1.0"), ("old", "npm:test.base@2.1.0")] {
        let own = json!({"name": "test.guide", "dependencies": {key: version}});
        let registry = registry(vec![
            (GUIDE, package(&own, &[derived("a", &url("base"), "Patient.id")])),
            (base, package(&manifest(base, &[]), &[profile("base", "Patient.active")])),
        ]);
        assert_eq!(fetch(&workspace(), &registry, GUIDE).verdicts(), [true, false]);
    }
}

#[test]
fn registries_are_asked_in_order_until_one_has_it() {
    let (lacking, having, spare) = (registry(Vec::new()), registry(the_guide()), registry(the_guide()));
    let flags = [&lacking, &having, &spare].map(|it| format!(" --registry {}", it.url())).concat();
    assert_eq!(fetch(&workspace(), &spare, &format!("{GUIDE}{flags}")).verdicts(), [true, false]);
    assert_eq!((lacking.lines().len(), spare.connections()), (1, 0));
    fetch(&workspace(), &spare, &format!("test.absent{flags}"))
        .exits(2)
        .says(&lacking.url())
        .says(&having.url());
}

#[test]
fn a_link_stands_for_its_file_or_is_missed_aloud() {
    let linking_to = |target: &str| {
        let files = [
            ("package/a.json", format!("-> {target}")),
            ("package/package.json", format!("\u{feff}{}", manifest(GUIDE, &[]))),
            ("package/other/a.txt", profile("a", "Patient.active").to_string()),
        ];
        archive(files.map(|(path, text)| (path.to_owned(), text)))
    };
    let workspace = workspace();
    fetch(&workspace, &registry(vec![(GUIDE, linking_to("../../a.json"))]), GUIDE)
        .exits(2)
        .says("a.json is a link");
    assert_eq!(installed(&workspace), [""; 0]);
    workspace.write("guide.tgz", linking_to("other/a.txt"));
    for name in [GUIDE, "guide.tgz"] {
        assert_eq!(
            fetch(&workspace, &registry(vec![(GUIDE, linking_to("other/a.txt"))]), name).verdicts(),
            [true, false]
        );
    }
}
