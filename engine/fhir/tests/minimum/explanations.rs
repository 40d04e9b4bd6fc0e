use crate::*;

#[test]
fn a_long_value_is_shown_from_shortly_before_it_differs() {
    let shown = |before: usize| {
        let [minimum, actual] = ["x", "y"].map(|it| {
            patient(&format!(r#""name": [{{"text": "{}{it}{}"}}]"#, "a".repeat(before), "b".repeat(99)))
        });
        comparison(&minimum, &actual).differences.remove(0).expected
    };
    assert_eq!(shown(59), format!("\"{}x{}…\"", "a".repeat(59), "b".repeat(20)));
    assert_eq!(shown(60), format!("\"…{}x{}…\"", "a".repeat(20), "b".repeat(59)));
}

#[test]
fn a_missing_element_is_summed_up_by_its_first_members() {
    let expected = |members: &str| comparison(&patient(members), &patient("")).differences.remove(0).expected;
    assert_eq!(expected(r#""name": [{"family": "A", "text": "B"}]"#), r#"{family: "A", text: "B"}"#);
    assert_eq!(expected(r#""contained": [{"resourceType": "Group"}]"#), "Group {}");
    let with_family =
        |length| expected(&format!(r#""name": [{{"family": "{}", "text": "B"}}]"#, "A".repeat(length)));
    assert!(with_family(67).ends_with(r#"A", text: "B"}"#));
    assert!(with_family(68).ends_with(r#"A", …}"#));
}

#[test]
fn a_valueless_element_within_a_primitive_is_noticed() {
    let warnings = |content| {
        let minimum = xml_patient(&format!(
            r#"<gender value="male"><extension url="u">{content}</extension></gender>"#
        ));
        comparison(&minimum, &patient("")).warnings.len()
    };
    assert_eq!([warnings("<valueCode/>"), warnings(r#"<valueCode value="a"/>"#)], [1, 0]);
}
