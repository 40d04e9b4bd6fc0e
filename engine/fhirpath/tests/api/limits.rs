use assay_fhirpath::{Expression, Host, NoHost};

use crate::{PATIENT, compiled, document, expect, render};

struct Budget(u64);

impl Host<'_> for Budget {
    fn work_limit(&self) -> u64 {
        self.0
    }
}

#[test]
fn nesting_is_limited() {
    for (open, close) in [("(", ")"), ("-", ""), ("1.select(", ")"), ("1 * (", ")")] {
        let nested = |depth: usize| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(render(&compiled(&nested(48)), &[], &NoHost), "1");
        assert!(Expression::compile(&nested(100_000)).unwrap_err().message.contains("nested more than 100"));
    }
    assert_eq!(
        render(&compiled(&format!("{}1{}", "1.select(".repeat(99), ")".repeat(99))), &[], &NoHost),
        "1"
    );
}

#[test]
fn length_is_not() {
    assert_eq!(render(&compiled(&format!("0{}", " + 1".repeat(50_000))), &[], &NoHost), "50000");
    assert_eq!(render(&compiled(&format!("1{}", ".first()".repeat(50_000))), &[], &NoHost), "1");
}

#[test]
fn runaways_are_stopped() {
    expect(
        PATIENT,
        r"
        1.repeat(iif($this < 1000, $this + 1)).count() => 999
        1.repeat($this + 1) => error: repeat() was stopped
        'a'.repeat($this + $this) => error: the evaluation was stopped
        'aab'.matches('^(a|aa)+(?=b)\\1*b$') => true
        'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaac'.matches('^(a|aa)+\\1b$|(a*)*\\2d') => error: the regular expression was stopped
    ",
    );
    let square = ".select(replace('a', $this))";
    assert_eq!(render(&compiled(&format!("'aa'{}.length()", square.repeat(4))), &[], &NoHost), "65536");
    assert!(render(&compiled(&format!("'aa'{}", square.repeat(5))), &[], &NoHost).contains("was stopped"));
}

#[test]
fn work_is_linear_in_the_size_of_a_bundle() {
    let entry = |n: usize| {
        format!(
            r#"{{"fullUrl": "urn:uuid:{n}", "resource":
                {{"resourceType": "Basic", "id": "{n}", "subject": {{"reference": "urn:uuid:{}"}}}}}}"#,
            n / 2
        )
    };
    let entries: Vec<_> = (0..2_000).map(entry).collect();
    let bundle = document(&format!(r#"{{"resourceType": "Bundle", "entry": [{}]}}"#, entries.join(",")));
    let run = |source: &str| render(&compiled(source), &[bundle.root().into()], &Budget(100_000));
    assert_eq!(run("entry.resource.subject.all(reference in %resource.entry.fullUrl)"), "true");
    assert_eq!(run("entry.resource.subject.resolve().distinct().count()"), "1000");
    // This one is quadratic as written.
    assert!(
        run("entry.all(%resource.entry.fullUrl.intersect(fullUrl).exists())")
            .contains("limit of 100000 steps")
    );
}
