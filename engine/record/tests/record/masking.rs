use assay_record::{Event, Exchange, MASK, Message, Observer, Record, Recorder, is_secret_name};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};

use crate::samples::*;

/// What a text becomes once `secret` is known.
fn masked(secret: &str, text: &str) -> String {
    let (.., masked) = record(|recorder| {
        recorder.add_secret(secret);
        recorder.mask(text).into_owned()
    });
    masked
}

#[test]
fn every_text_of_every_event_is_masked_on_disk_and_for_observers() {
    struct Seen(Vec<Event>);
    impl Observer for Seen {
        fn observe(&mut self, event: &Event) {
            self.0.push(event.clone());
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let mut seen = Seen(Vec::new());
    let recorder = Recorder::create(folder.path(), vec![&mut seen]).unwrap();
    recorder.add_secret("s3cret");
    whole_run("a s3cret, s3cret").into_iter().for_each(|event| recorder.emit(event));
    recorder.finish().unwrap();
    assert_eq!(seen.0, whole_run("a ****, ****"));
    assert_eq!(events(&Record::open(folder.path()).unwrap()), seen.0);
}

#[test]
fn every_part_of_an_exchange_is_masked() {
    let know = |recorder: &Recorder| recorder.add_secret("s3cret");
    assert_eq!(stored(exchange("a s3cret"), know), stored(exchange("a ****"), |_| {}));
    assert_eq!(stored(Exchange { response: Err("s3cret"), ..exchange("") }, know).response, Err(MASK.into()));
    assert_eq!(stored(exchange("a secret"), know).url, "a secret");
}

#[test]
fn a_secret_is_masked_however_it_is_spelled() {
    let secret = r#"a/b "c"&<é>"#;
    let spellings = [
        secret,
        r#"a/b \"c\"&<é>"#,
        r#"a\/b \"c\"&<é>"#,
        "a%2Fb%20%22c%22%26%3C%C3%A9%3E",
        "a%2fb%20%22c%22%26%3c%c3%a9%3e",
        "%61/b%20%22c%22&%3Cé>",
        "YS9iICJjIiY8w6k%2b",
        "YS9iICJjIiY8w6k-",
        "a%2Fb+%22c%22%26%3C%C3%A9%3E",
        "a/b &quot;c&quot;&amp;&lt;é&gt;",
        "YS9iICJjIiY8w6k+",
    ];
    for spelling in spellings {
        assert_eq!(masked(secret, &format!("[{spelling}]")), "[****]", "{spelling}");
    }
    assert_eq!(masked(secret, "a/b c"), "a/b c");
}

#[test]
fn a_credential_is_masked_without_its_scheme() {
    assert_eq!(masked("Bearer abcdef", "Bearer abcdef, abcdef"), "Bearer ****, ****");
    assert_eq!(
        masked("Basic YW5uOmh1bnRlcjI=", "YW5uOmh1bnRlcjI= is ann with hunter2"),
        "**** is ann with ****"
    );
}

#[test]
fn a_secret_that_holds_another_is_masked_whole() {
    let (.., masked) = record(|recorder| {
        ["abcd", "abcd-efgh"].iter().for_each(|secret| recorder.add_secret(secret));
        recorder.mask("abcd-efgh").into_owned()
    });
    assert_eq!(masked, MASK);
}

#[test]
fn a_very_short_secret_is_masked_only_in_its_header() {
    let request = Message { headers: vec![("Authorization", "Bearer ab")], body: &b"table"[..] };
    let stored = stored(Exchange { request, ..exchange("") }, |_| {}).request;
    assert_eq!((&*stored.headers[0].1, &*stored.body), ("Bearer ****", &b"table"[..]));
}

#[test]
fn a_header_is_masked_by_its_name() {
    let headers = vec![("Set-Cookie", "id=1"), ("x-tenant", "west"), ("ETag", "W/1")];
    let response = Ok((200, Message { headers, body: &b""[..] }));
    let stored =
        stored(Exchange { response, ..exchange("") }, |recorder| recorder.add_secret_header("X-Tenant"));
    let values: Vec<_> = stored.response.unwrap().1.headers.into_iter().map(|(_, value)| value).collect();
    assert_eq!(values, [MASK, MASK, "W/1"]);
}

#[test]
fn a_script_s_own_credentials_are_masked_where_the_server_echoes_them() {
    let request = Message { headers: vec![("X-Api-Key", "in-header")], body: &b""[..] };
    let url = "http://ann:in%2Faddress@127.0.0.1/a@b?name=Tester&access_token=in%2Fquery";
    let stored =
        stored(Exchange { request, url, ..exchange("in-header in/query in/address Tester") }, |_| {});
    assert_eq!(stored.url, "http://ann:****@127.0.0.1/a@b?name=Tester&access_token=****");
    assert_eq!(stored.response.unwrap().1.body, b"**** **** **** Tester");
}

#[test]
fn a_password_in_a_server_s_address_is_masked_before_any_exchange() {
    let run = |password| whole_run(&format!("http://ann:{password}@127.0.0.1/fhir"));
    for at in [0, 2] {
        let (_folder, record, ()) = record(|recorder| recorder.emit(run("hunter2").remove(at)));
        assert_eq!(events(&record)[1], run(MASK)[at]);
    }
}

#[test]
fn a_port_is_not_a_password() {
    let url = "http://127.0.0.1:8080/Patient?email=ann@example.org";
    assert_eq!(stored(exchange(url), |_| {}).url, url);
}

#[test]
fn names_give_credentials_away() {
    for name in
        ["Authorization", "Proxy-Authorization", "Cookie", "X-API-Key", "client_secret", "accessToken"]
    {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["Accept", "author", "WWW-Authenticate", "monkey", "é", ""] {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
fn a_secret_is_masked_at_any_alignment_inside_base64() {
    let secret = "s3cret???>>>~~~";
    for (alphabet, before) in
        [STANDARD, URL_SAFE].iter().flat_map(|it| ["key", "key=", "key: "].map(|before| (it, before)))
    {
        let encoded = alphabet.encode(format!("{before}{secret}; and more"));
        let shown = masked(secret, &encoded);
        assert!(shown.contains(MASK) && shown.len() - MASK.len() <= encoded.len() - 19, "{shown}");
        let innocent = alphabet.encode(format!("{before}another text; and more"));
        assert_eq!(masked(secret, &innocent), innocent);
    }
}
