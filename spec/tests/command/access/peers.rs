//! Against an authorisation server and a TLS proxy that are other people's.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use assay_spec::Process;
use assay_spec::{Peer, needs};
use serde_json::{Value, json};

use super::*;

const RSA: &str = "genpkey -algorithm RSA -out";
const P384: &str = "ecparam -name secp384r1 -genkey -out";

fn provider(client: Value) -> Option<Peer> {
    let mut command = Command::new("node");
    command.arg(needs::npm_folder("spec/oauth")?.join("provider.js")).arg(json!([client]).to_string());
    Some(Peer::serving(command))
}

/// It lasts longer than a token, and names 401, so only a renewal in good time passes it.
fn outlasts_a_token(folder: &Folder, preset: &str) {
    let not_refused = json!({"assert": {"responseCode": "401", "operator": "notEquals"}});
    let renewed = json!({"assert": {"expression": "id != 'token-1'"}});
    folder.script(
        "a.json",
        script((0..14).flat_map(|_| [read("Patient/a"), not_refused.clone()]).chain([renewed])),
    );
    folder.run_with(preset, &["--rate", "2/s"]).exits(0);
}

#[test]
fn client_credentials_are_renewed_in_mid_run() {
    let Some(peer) = provider(json!({"client_id": "me", "client_secret": "a+b/c%d"})) else { return };
    let folder = Folder::default();
    let preset = format!(
        "url: {}\nauth: {{clientCredentials: {{clientId: me, clientSecret: a+b/c%d}}}}",
        peer.address
    );
    outlasts_a_token(&folder, &preset);
    folder.run_with(&preset.replace("a+b", "wrong"), &[]).exits(3).shows("invalid_client");
}

fn smart(make_key: &str, algorithm: &str) {
    let Some(()) = needs::program("openssl") else { return };
    let folder = Folder::default();
    ["own.pem", "other.pem"].iter().for_each(|file| openssl(&folder, &format!("{make_key} {file}")));
    let Some(peer) = provider(json!({"client_id": "me", "pem": folder.read("own.pem")})) else { return };
    let preset = |key: &str| {
        format!("url: {}\nauth: {{smart: {{clientId: me, scope: system/*.rs, {key}}}}}", peer.address)
    };
    outlasts_a_token(
        &folder,
        &preset(&format!("key: {{file: ../own.pem}}, kid: key-1, algorithm: {algorithm}")),
    );

    folder.script("a.json", reading("Patient/a"));
    folder.run_with(&preset("key: {file: ../other.pem}, kid: key-1"), &[]).exits(3).shows("invalid_client");
    let jwk = |file: &str, id: &str| {
        let export = "JSON.stringify(crypto.createPrivateKey(fs.readFileSync(process.argv[1])).export({format: 'jwk'}))";
        let output =
            Command::new("node").args(["-p", export]).arg(folder.path().join(file)).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap().with(json!({"kid": id}))
    };
    let set = json!({"keys": [jwk("other.pem", "key-0"), jwk("own.pem", "key-1")]});
    folder.json("set.json", &set);
    folder.json("one.json", &set["keys"][1]);
    folder.run_with(&preset("key: {file: ../one.json}"), &[]).exits(0);
    folder.run_with(&preset("key: {file: ../set.json}"), &[]).exits(2).shows("choose one with `kid`");
    let value = json!({"auth_type": "backend_services", "client_id": "me", "requested_scopes": "system/*.rs", "kid": "key-1", "jwks": set.to_string()});
    let inferno = json!({"inputs": [{"name": "url", "value": peer.address}, {"name": "smart_auth_info", "value": value}]});
    folder.run_with(&inferno.to_string(), &[]).exits(0);
}

#[test]
fn smart_with_rs384_is_renewed_in_mid_run() {
    smart(RSA, "RS384");
}

#[test]
fn smart_with_es384_is_renewed_in_mid_run() {
    smart(P384, "ES384");
}

/// Makes an authority and two certificates from it, and may demand the client's.
fn nginx(folder: &Folder, upstream: &str, verifies_client: &str) -> (Process, String) {
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    openssl(folder, &format!("{new} -subj /CN=Authority -keyout ca.key -out ca.pem"));
    for name in ["server", "client"] {
        let leaf =
            "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
        openssl(folder, &format!("{new} {leaf} -subj /CN={name} -keyout {name}.key -out {name}.pem"));
    }
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path tmp;"))
        .concat();
    let configuration = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {temporary} server {{
            listen {address} ssl; ssl_certificate server.pem; ssl_certificate_key server.key;
            ssl_client_certificate ca.pem; ssl_verify_client {verifies_client};
            location / {{ proxy_pass http://{upstream}; }}
        }} }}"
    );
    let file = folder.write("nginx.conf", configuration);
    let mut command = Command::new("nginx");
    command.args(["-e", "stderr", "-p"]).arg(folder.path()).arg("-c").arg(file).stdin(Stdio::null());
    let mut nginx = Process::start(&mut command);
    while TcpStream::connect(&address).is_err() {
        assert!(nginx.try_wait().unwrap().is_none(), "nginx did not start");
        thread::sleep(Duration::from_millis(20));
    }
    (nginx, address)
}

/// A proxy for one CONNECT to this address.
fn tunnel_to(address: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let (mut near, mut far) = (listener.accept()?.0, TcpStream::connect(&address)?);
        let head: Vec<_> =
            BufReader::new(&near).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        assert!(head[0].starts_with("CONNECT fhir.invalid:443"));
        near.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let (mut from, mut to) = (near.try_clone()?, far.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut far, &mut near)
    });
    own
}

#[test]
fn client_certificates_pass_nginx() {
    let Some(()) = ["openssl", "nginx"].into_iter().try_for_each(needs::program) else { return };
    let (server, folder) = (server(), Folder::with(reading("Patient/a")));
    let (_nginx, address) = nginx(&folder, &server.host(), "on");
    let url = format!("https://{address}/fhir");
    let run = |tls: &str| folder.run_with(&format!("url: {url}\ntls: {{{tls}}}"), &REPORTS);
    let own = "cert: ../client.pem, key: ../client.key";
    run(&format!("ca: ../ca.pem, {own}")).exits(0).hides("insecure");
    run("ca: ../ca.pem").exits(1).shows("No required SSL certificate");
    run("cert: ../client.pem, key: ../ca.key").exits(2).shows("mine.yaml:2").shows("not a usable key");
    let facts = [
        "authority that is not trusted",
        "subject: CN=server",
        "issuer: CN=Authority",
        "names: 127.0.0.1",
        "valid: from",
        "SHA-256:",
    ];
    facts.iter().fold(run(own).exits(3), |run, fact| run.shows(fact));
    is_in_every_report(
        "certificates are not checked",
        &folder,
        &run(&format!("insecure: true, {own}")).exits(0),
    );

    let flagged = |url: &str, more: &[&str]| {
        folder.run(
            &[&["suite", "--url", url, "--client-cert", "client.pem", "--client-key", "client.key"], more]
                .concat(),
        )
    };
    flagged(&url, &["--ca-cert", "ca.pem"]).exits(0);
    let tunnelled =
        |flag| flagged("https://fhir.invalid/fhir", &["--proxy", &tunnel_to(address.clone()), flag]);
    tunnelled("--ca-cert=ca.pem").exits(3).shows("is not for the name fhir.invalid");
    tunnelled("--insecure").exits(0).shows("certificates are not checked");

    // As Notepad and PowerShell save them.
    for name in ["ca.pem", "client.pem"] {
        folder.write(name, format!("\u{feff}{}", folder.read(name)));
    }
    let key = format!("\u{feff}{}", folder.read("client.key"));
    folder.write("client.key", key.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    flagged(&url, &["--ca-cert", "ca.pem"]).exits(0);
}

#[test]
fn a_proxy_may_speak_tls_and_its_certificate_is_always_checked() {
    let Some(()) = ["openssl", "nginx"].into_iter().try_for_each(needs::program) else { return };
    let (server, folder) = (server(), Folder::with(reading("Patient/a")));
    let (_nginx, address) = nginx(&folder, &server.host(), "off");
    let proxy = format!("https://{address}");
    let run = |url, flag| folder.run(&["suite", "--url", url, "--proxy", &proxy, flag]);
    run("http://fhir.invalid/fhir", "--ca-cert=ca.pem").exits(0);
    assert_eq!(server.lines(), ["GET Patient/a"]);
    run("http://fhir.invalid/fhir", "--insecure").exits(3).shows("the proxy").shows("issuer: CN=Authority");
    // nginx reads a CONNECT, and opens no tunnel.
    run("https://fhir.invalid/fhir", "--ca-cert=ca.pem").exits(3).shows("unsuccessful");
}
