use std::fs;

use assay_database::{Address, Database, ErrorKind, Options};

use super::{Client, PATIENCE};

#[test]
fn an_address_is_shown_without_its_password() {
    for (written, shown, secrets) in [
        ("postgres://ehr:p%40ss@db:5433/ward", "postgres://ehr@db:5433/ward", &["p%40ss", "p@ss"][..]),
        (
            "postgresql://ehr@db/ward?password=s3&sslmode=require",
            "postgresql://ehr@db/ward?sslmode=require",
            &["s3"],
        ),
        ("mysql://ehr:s3@[::1]/ward\n", "mysql://ehr@[::1]/ward", &["s3"]),
        ("postgres://ehr:s3@/ward?host=/run", "postgres://ehr@localhost/ward?host=/run", &["s3"]),
        ("odbc:DSN=ward;SecretAccessKey=s3", "odbc:DSN=ward", &["s3"]),
        ("odbc:DSN=ward;Pqopt={password=s3}", "odbc:DSN=ward", &["password=s3"]),
        ("mariadb://ehr@db/ward", "mariadb://ehr@db/ward", &[]),
        ("sqlite:///data/ward.db", "sqlite:/data/ward.db", &[]),
        ("odbc:DSN=ward;UID=ehr;PWD=s3;", "odbc:DSN=ward;UID=ehr", &["s3"]),
        ("odbc:Driver={A; B}; Password = {a;}}b}; Uid=ehr", "odbc:Driver={A; B};Uid=ehr", &["a;}}b", "a;}b"]),
    ] {
        let address: Address = written.parse().unwrap();
        assert_eq!(address.to_string(), shown);
        assert_eq!(format!("{address:?}"), shown);
        assert_eq!(address.secrets(), secrets);
    }
}

#[test]
fn a_mistyped_address_is_explained_and_not_quoted() {
    for (written, words) in [
        ("Server=db;Password=hunter2", "starts with postgres://"),
        ("oracle://ehr:hunter2@db/ward", "odbc:"),
        ("postgres://ehr:hunter2/x@db/ward", "%2F"),
        ("postgres://ehr:12/hunter2@db/ward", "%2F"),
        ("postgres://ehr:12#hunter2@db/ward", "%23"),
        ("postgres://ehr:12?hunter2@db/ward", "a parameter"),
        ("postgres://ehr:hunter2@db/ward?sslmode=yes", "verify-full"),
        ("postgres://ehr:hunter2@db/ward?sslmode=verify-ca", "needs sslrootcert"),
        ("postgres://ehr:hunter2@db/ward?sslcert=me.pem", "sslkey"),
        ("mysql://db/ward", "no user"),
        ("sqlite:", "path of a file"),
        ("odbc:", "NAME=VALUE"),
        ("odbc:DSN=ward;PWD=a;hunter2;UID=ehr", "braces"),
        ("odbc:PWD={hunter2", "not closed"),
    ] {
        let error = written.parse::<Address>().unwrap_err();
        assert!(error.contains(words) && !error.contains("hunter2"), "{written}: {error}");
    }
}

#[test]
fn a_sqlite_file_is_found_from_a_folder_and_never_created() {
    let folder = tempfile::tempdir().unwrap();
    let address = "sqlite:my ward.db".parse::<Address>().unwrap().relative_to(folder.path());
    let connect = || Database::connect(&address, &Options { writable: true, timeout: PATIENCE }).map(drop);
    let file = folder.path().join("my ward.db");

    let missing = connect().unwrap_err();
    assert_eq!(missing.kind, ErrorKind::Unreachable);
    assert!(missing.message.ends_with("my ward.db: there is no such file"), "{missing}");
    assert!(!file.exists());

    fs::write(&file, "id,name\n".repeat(100)).unwrap();
    assert!(connect().unwrap_err().message.contains("not a database"));
    fs::write(&file, "").unwrap();
    assert_eq!(connect(), Ok(()));
}

#[test]
fn odbc_says_what_it_lacks() {
    let error = Client::connect("odbc:Driver={No Such Driver}", false).err().unwrap();
    let words = if cfg!(feature = "odbc") { "Can't open lib" } else { "--features odbc" };
    assert!(error.kind == ErrorKind::Unreachable && error.message.contains(words), "{error}");
}
