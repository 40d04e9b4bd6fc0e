use std::thread;

use super::*;

/// An extension that holds another, and constrains something inside it.
fn holding(name: &str, inner: &str) -> Value {
    profile(
        name,
        "Extension",
        json!([
            {"id": "Extension.extension:inner", "type": typed("Extension", inner)},
            {"id": "Extension.extension:inner.id", "min": 1},
            {"id": "Extension.url", "fixedUri": url(name)},
        ]),
    )
}

#[test]
fn circular_bases_are_named() {
    let (mut a, b) = (profile("a", "Patient", json!([])), profile("b", "Patient", json!([])));
    a["baseDefinition"] = b["url"].clone();
    assert!(snapshot(&[&a, &b]).is_ok());
    assert_refused(&[&a, &derived(&a, "b", json!([]))], "circular");
    assert_refused(&[&derived(&a, "a", json!([]))], "circular");
}

#[test]
fn extensions_may_hold_themselves_and_each_other_from_any_thread() {
    let (own, a, b) = (holding("own", "own"), holding("a", "b"), holding("b", "a"));
    let definitions = definitions(FhirVersion::R4, &[&own, &a, &b]);
    thread::scope(|scope| {
        for name in ["own", "a", "b", "a", "b"] {
            let definitions = &definitions;
            scope.spawn(move || {
                let made = definitions.structure(&url(name)).unwrap();
                assert_eq!(element(&made, "Extension.extension:inner.id").min, Some(1));
            });
        }
    });
}

#[test]
fn an_extension_may_hold_one_that_derives_from_it() {
    let outer = holding("outer", "inner");
    let inner = derived(&outer, "inner", json!([]));
    let definitions = definitions(FhirVersion::R4, &[&outer, &inner]);
    assert!(["outer", "inner"].iter().all(|name| definitions.structure(&url(name)).is_ok()));
}

#[test]
fn long_chains_end_without_overflow() {
    let nested: Vec<Value> = (0..1_000).map(|n| holding(&n.to_string(), &(n + 1).to_string())).collect();
    assert!(snapshot(&Vec::from_iter(&nested)).is_ok());
    let bases = nested.windows(2).map(|pair| {
        let mut child = derived(&pair[1], "", json!([]));
        child["url"] = pair[0]["url"].clone();
        child
    });
    assert_refused(&Vec::from_iter(&Vec::from_iter(bases)), "more than 100 differentials");
}

#[test]
fn a_snapshot_that_doubles_at_each_level_is_refused() {
    let doubling = |levels: usize| {
        let slices =
            (1..=levels).rev().map(|depth| json!({"id": format!("Patient{}:a", ".extension".repeat(depth))}));
        profile("p", "Patient", slices.collect())
    };
    assert!(snapshot(&[&doubling(4)]).is_ok());
    assert_refused(&[&doubling(30)], "more than 100000 elements");
}
