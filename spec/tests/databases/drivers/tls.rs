#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use assay_database::{Address, Database, Options};
use assay_spec::database::{MariaDb, Postgres};
use assay_spec::needs;
use tempfile::TempDir;

use super::{Client, Kind, PATIENCE, Subject, pieces};

/// Two authorities, and from the first a certificate for 127.0.0.1 and one for the user.
fn certificates() -> Option<TempDir> {
    needs::program("openssl")?;
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    let issued =
        "-CA ours.pem -CAkey ours.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, more) in [("ours", ""), ("theirs", ""), ("server", issued), ("assay", issued)] {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        );
        let made = Command::new("openssl")
            .args(arguments.split_whitespace())
            .current_dir(folder.path())
            .output()
            .unwrap();
        assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    }
    // Under root the server runs as `nobody`, and PostgreSQL wants a key that is its user's alone.
    let _ = std::os::unix::fs::chown(folder.path().join("server.key"), Some(65534), None);
    Some(folder)
}

/// `is_encrypted` is a query that gives 1 or 0.
fn follows_sslmode(url: &str, folder: &TempDir, is_encrypted: &str) -> impl Fn(&str, &str) -> String + use<> {
    let (url, folder, is_encrypted) = (url.to_owned(), folder.path().to_owned(), is_encrypted.to_owned());
    let outcome = move |host: &str, parameters: &str| {
        let address: Address = format!("{}?{parameters}", url.replace("127.0.0.1", host)).parse().unwrap();
        Database::connect(&address.relative_to(&folder), &Options { writable: false, timeout: PATIENCE })
            .and_then(|mut database| database.query(&pieces(&is_encrypted, &[]), PATIENCE))
            .map_or_else(
                |error| error.message,
                |sets| format!("encrypted: {}", sets[0].rows[0][0].as_ref().unwrap()),
            )
    };
    for (host, parameters, expected) in [
        ("127.0.0.1", "", "encrypted: 1"),
        ("127.0.0.1", "sslmode=disable", "encrypted: 0"),
        ("localhost", "sslmode=require", "encrypted: 1"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=ours.pem", "encrypted: 1"),
        ("localhost", "sslmode=verify-full&sslrootcert=ours.pem", "not valid for name"),
        ("127.0.0.1", "sslmode=verify-full", "UnknownIssuer"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=ours.pem", "encrypted: 1"),
        ("127.0.0.1", "sslmode=require&sslrootcert=theirs.pem", "UnknownIssuer"),
        ("127.0.0.1", "sslrootcert=missing.pem", "cannot read"),
    ] {
        let got = outcome(host, parameters);
        assert!(got.contains(expected), "{host}?{parameters}: {got}");
    }
    outcome
}

#[test]
fn postgres_follows_sslmode() {
    let Some(folder) = certificates() else { return };
    let settings =
        ["ssl=on", "ssl_cert_file=@/server.pem", "ssl_key_file=@/server.key", "ssl_ca_file=@/ours.pem"]
            .map(|setting| format!("--{}", setting.replace('@', &folder.path().to_string_lossy())));
    let Some(server) = Postgres::start_with(&settings.each_ref().map(String::as_str)) else { return };
    let state = "SELECT ssl::int || coalesce(client_dn, '') FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    let outcome = follows_sslmode(&server.url(), &folder, state);
    assert_eq!(outcome("localhost", "sslmode=verify-ca&sslrootcert=ours.pem"), "encrypted: 1");
    assert_eq!(outcome("127.0.0.1", "sslcert=assay.pem&sslkey=assay.key"), "encrypted: 1/CN=assay");
}

#[test]
fn mariadb_follows_sslmode() {
    let Some(folder) = certificates() else { return };
    let settings = ["ssl-cert=@/server.pem", "ssl-key=@/server.key", "ssl-ca=@/ours.pem"]
        .map(|setting| format!("--{}", setting.replace('@', &folder.path().to_string_lossy())));
    let Some(server) = MariaDb::start_with(&settings.each_ref().map(String::as_str)) else { return };
    let state = "SELECT variable_value != '' FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'";
    let outcome = follows_sslmode(&server.url(), &folder, state);
    server.execute("ALTER USER assay REQUIRE X509");
    assert_eq!(outcome("127.0.0.1", "sslcert=assay.pem&sslkey=assay.key"), "encrypted: 1");
    assert!(outcome("127.0.0.1", "").contains("Access denied"));
}

#[test]
fn required_tls_never_falls_back() {
    for subject in Subject::each(&[Kind::Postgres, Kind::MariaDb]) {
        let error = Client::connect(&format!("{}?sslmode=require", subject.address), false).err().unwrap();
        assert!(error.message.ends_with("the server does not offer TLS"), "{error}");
    }
}

#[test]
fn postgres_may_sign_its_own_certificate_and_admit_a_user_only_without_tls() {
    let Some(folder) = certificates() else { return };
    let _ = std::os::unix::fs::chown(folder.path().join("ours.key"), Some(65534), None);
    let rules = "local all all trust\nhostssl all assay all trust\nhostnossl all plain all trust\n";
    fs::write(folder.path().join("hba"), rules).unwrap();
    let settings = ["ssl=on", "ssl_cert_file=@/ours.pem", "ssl_key_file=@/ours.key", "hba_file=@/hba"]
        .map(|setting| format!("--{}", setting.replace('@', &folder.path().to_string_lossy())));
    let Some(server) = Postgres::start_with(&settings.each_ref().map(String::as_str)) else { return };
    server.execute("CREATE USER plain");
    let connects = |parameters: &str| {
        let parameters = parameters.replace('@', &folder.path().to_string_lossy());
        Client::connect(&format!("{}?{parameters}", server.url()), false).is_ok()
    };
    assert!(connects("sslrootcert=@/ours.pem") && !connects("sslrootcert=@/theirs.pem"));
    assert!(connects("user=plain") && !connects("user=plain&sslmode=require"));
}
