use assay_fhir::FhirVersion;
use assay_fhirpath::{Expression, NoHost};
use proptest::prelude::*;

use crate::{OBSERVATION, PATIENT, compiled, document, expect};

#[test]
fn errors_say_what_and_where() {
    for (source, offset, message) in [
        (" ", 0, "the expression is empty"),
        ("name.", 5, "expected a name, found the end of the expression"),
        ("name given", 5, "expected an operator, found `given`"),
        ("name.where(use = 'x'", 20, "expected `,` or `)`, found the end"),
        ("a = and b", 4, "expected a value, found `and`"),
        ("a = 'b", 4, "the closing ' is missing"),
        ("a /* b", 2, "this comment is never closed"),
        ("'é' # 1", 5, "unexpected character `#`"),
        ("'\\u12'", 0, "\\u must be followed"),
        ("@2023-02-29", 0, "`@2023-02-29` is not a date or time"),
        ("name.exist()", 5, "there is no function exist(); did you mean `exists`?"),
        ("name.first(1)", 5, "first() takes no arguments, not 1"),
        ("'a'.substring()", 4, "substring() takes 1 to 2 arguments, not 0"),
        ("id.matches('(')", 11, "the regular expression is not valid"),
        ("$that", 1, "expected `this`"),
    ] {
        let error = Expression::compile(source).unwrap_err();
        assert!(error.message.starts_with(message), "{source}: {error}");
        assert_eq!(error.offset, offset, "{source}");
    }
}

#[test]
fn an_evaluation_error_points_at_its_step() {
    let expression = compiled("true and (1 | 2).select(('a' | 'b').single())");
    assert_eq!(expression.evaluate(&[], FhirVersion::R4, &NoHost).unwrap_err().offset(), 36);
    assert_eq!(&expression.source()[36..42], "single");
}

#[test]
fn precedence_and_older_syntax() {
    expect(
        PATIENT,
        r#"
        2 + 3 * 4 => 14
        (2 + 3) * 4 => 20
        8 - 4 - 2 => 2
        -2.abs() => -2
        true or true and false => true
        (true or true) and false => false
        1 | 2 = 1 | 2 => true
        text."div".exists() and text.`div`.exists() => true
        %"vs-a" = %'vs-a' => true
        gender.contains("fem") => true
    "#,
    );
}

const FRAGMENTS: &[&str] = &[
    "value",
    "issued",
    "code",
    "component.value",
    "{}",
    "0",
    "-1",
    "2147483647",
    "9223372036854775807L",
    "0.5",
    "79228162514264337593543950335",
    "0.0000000000000000000000000001",
    "''",
    "'é'",
    "'1e99'",
    "@0001",
    "@T23:59:60",
    "@9999-12-31T23:59:59.9999999999-14:00",
    "1 year",
    "9999999999999999999999 'Ym9'",
    "1 'Cel'",
    "1 'pH'",
    "true",
];
const OPERATORS: &[&str] = &["+", "-", "*", "/", "div", "mod", "&", "=", "~", "<", "|", "in", "xor"];
const UNARY: &[&str] = &[
    "abs",
    "ceiling",
    "exp",
    "ln",
    "sqrt",
    "round",
    "lowBoundary",
    "highBoundary",
    "precision",
    "toQuantity",
    "toDate",
    "toInteger",
    "toString",
    "toChars",
    "sort",
    "sum",
    "avg",
    "max",
    "type",
    "timeOf",
    "resolve",
];
const BINARY: &[&str] = &[
    "power",
    "log",
    "round",
    "lowBoundary",
    "highBoundary",
    "substring",
    "skip",
    "split",
    "toQuantity",
    "comparable",
];

fn well_formed() -> impl Strategy<Value = String> {
    use prop::sample::select;
    select(FRAGMENTS).prop_map(str::to_owned).prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            (inner.clone(), select(OPERATORS), inner.clone())
                .prop_map(|(a, op, b)| format!("({a}) {op} ({b})")),
            (inner.clone(), select(UNARY)).prop_map(|(a, name)| format!("({a}).{name}()")),
            (inner.clone(), select(BINARY), inner).prop_map(|(a, name, b)| format!("({a}).{name}({b})")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_error_in_any_text_lies_inside_it(source in r#"[a-cTZL0-9é@'"`\\$%.:,(){}\[\]|=<+*/ -]{0,12}"#) {
        if let Err(error) = Expression::compile(&source) {
            prop_assert!(source.is_char_boundary(error.offset));
        }
    }

    #[test]
    fn extreme_values_give_json_or_an_error(source in well_formed()) {
        let (observation, expression) = (document(OBSERVATION), compiled(&source));
        expression.check(Some("Observation"), FhirVersion::R4, None);
        for item in expression.evaluate(&[observation.root().into()], FhirVersion::R4, &NoHost).unwrap_or_default() {
            prop_assert!(serde_json::from_str::<serde_json::Value>(&item.to_json()).is_ok());
        }
    }
}
