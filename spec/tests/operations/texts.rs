use crate::Bench;

#[test]
fn a_long_result_is_shown_in_part_and_from_near_what_must_not_be_there() {
    let shown = |text: &str, assert: &str| {
        let bench = Bench::default()
            .file("it.txt", text)
            .head("fixture: {id: it, resource: it.txt}")
            .options(&["-P", "sandbox"]);
        let run = bench.ends(&[&format!("assert: {{sourceId: it, {assert}}}")], "fail", "");
        run.actions().last().unwrap()["actual"].as_str().unwrap().trim_matches('"').to_owned()
    };
    let (a, b) = (|count| "a".repeat(count), |count| "b".repeat(count));
    let long = format!("{}X{}", a(300), b(300));
    assert_eq!(shown(&long, "text: X, operator: notContains"), format!("…{}X{}…", a(50), b(149)));
    assert_eq!(shown(&long, "text: X, operator: equals"), format!("{}…", a(200)));
    assert_eq!(shown(&a(200), "text: X"), a(200));
}
