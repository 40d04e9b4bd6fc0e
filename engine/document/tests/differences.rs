use assay_document::{DifferenceRules, Json, PathPattern, differences};

fn rules(include: &[&str], exclude: &[&str]) -> DifferenceRules {
    let patterns = |paths: &[&str]| paths.iter().map(|path| path.parse().unwrap()).collect();
    DifferenceRules { include: patterns(include), exclude: patterns(exclude), ..DifferenceRules::default() }
}

fn json(text: &str) -> Json {
    Json::parse(&text.replace('\'', "\"")).unwrap()
}

fn under(rules: &DifferenceRules, expected: &str, actual: &str) -> Vec<String> {
    let found = differences(&json(expected), &json(actual), rules);
    found.listed.iter().map(|difference| difference.to_string().replace('"', "'")).collect()
}

fn plain(expected: &str, actual: &str) -> Vec<String> {
    under(&DifferenceRules::default(), expected, actual)
}

#[test]
fn key_order_does_not_count_and_types_and_digits_do() {
    assert!(plain("{'a':1,'b':[]}", "{'b':[],'a':1}").is_empty());
    assert_eq!(
        plain("{'a':1.50,'b':1,'c':null}", "{'a':1.5,'b':'1','d':{'e':1}}"),
        [
            "a: expected 1.50, found 1.5",
            "b: expected 1, found '1'",
            "c: expected null, found nothing",
            "d: expected nothing, found {'e':1}",
        ]
    );
    assert_eq!(plain("{}", "[]"), ["the document: expected {}, found []"]);
}

#[test]
fn an_inserted_item_is_one_difference() {
    assert_eq!(plain("[1,2,3]", "[1,9,2,3]"), ["[1]: expected nothing, found 9"]);
    assert_eq!(plain("[1,2,3]", "[1,9,3]"), ["[1]: expected 2, found 9"]);
    let list = |time, skipped| {
        let items = (0..3000).filter(|&it| it != skipped).map(|it| format!("{{'n':{it},'t':{time}}}"));
        json(&format!("{{'all':[{}]}}", items.collect::<Vec<_>>().join(",")))
    };
    let found = differences(&list(1, -1), &list(2, 5), &DifferenceRules::default());
    assert_eq!((found.count, found.listed.len()), (3000, 1000));
    assert_eq!(
        [&found.listed[5].path, &found.listed[6].path, &found.listed[6].field],
        ["all[5]", "all[6].t", "all.t"]
    );
}

#[test]
fn patterns_choose_what_is_compared() {
    let (expected, actual) = ("{'a':[{'x':1,'y':1},{'x':2}],'b':1}", "{'a':[{'x':3,'y':3},{'x':4}],'b':2}");
    let count = |include, exclude| under(&rules(include, exclude), expected, actual).len();
    assert_eq!(
        [count(&[], &[]), count(&[], &["a.x"]), count(&[], &["$.a[0]"]), count(&[], &["*.y"])],
        [4, 2, 2, 3]
    );
    assert_eq!([count(&["a"], &["a.y"]), count(&["a[*].y", "b"], &[])], [2, 2]);
    assert!(differences(&json(expected), &json(actual), &rules(&["z"], &[])).compared_nothing);
    for text in ["", "a..b", "a[x]", "a[1", "a.where(b)"] {
        assert!(text.parse::<PathPattern>().is_err(), "{text}");
    }
}

#[test]
fn ids_and_timestamps_are_ignored_only_on_request() {
    let expected = "{'id':1,'at':'2024-01-01T10:00:00Z','born':'2001-01-01'}";
    let actual = "{'id':2,'at':'2025-02-02T11:00:00.5+01:00','born':'2002-02-02'}";
    let lenient = DifferenceRules { ignore_ids: true, ignore_timestamps: true, ..DifferenceRules::default() };
    assert_eq!(plain(expected, actual).len(), 3);
    assert_eq!(under(&lenient, expected, actual), ["born: expected '2001-01-01', found '2002-02-02'"]);
}

#[test]
fn what_one_side_lacks_is_shown_whole_but_a_list_by_its_items() {
    let (less, more) = ("{'a':1}", "{'a':1,'y':[1,2],'z':{'x':1}}");
    assert_eq!(
        plain(more, less),
        [
            "y[0]: expected 1, found nothing",
            "y[1]: expected 2, found nothing",
            "z: expected {'x':1}, found nothing"
        ]
    );
    assert_eq!(
        plain(less, more)[..2],
        ["y[0]: expected nothing, found 1", "y[1]: expected nothing, found 2"]
    );
}

#[test]
fn only_the_included_part_of_what_one_side_lacks_is_shown() {
    let (less, more, rules) = ("{'a':1}", "{'z':{'x':1,'y':1}}", rules(&["z.x"], &[]));
    assert_eq!(under(&rules, more, less), ["z.x: expected 1, found nothing"]);
    assert_eq!(under(&rules, less, more), ["z.x: expected nothing, found 1"]);
    assert!(!differences(&json(less), &json(more), &rules).compared_nothing);
}

#[test]
fn a_path_into_a_list_at_the_root_starts_with_an_index() {
    for path in ["[1].x", "$[1].x"] {
        let found = under(&rules(&[path], &[]), "[{'x':1},{'x':1}]", "[{'x':2},{'x':2}]");
        assert_eq!(found, ["[1].x: expected 1, found 2"]);
    }
    assert!("a.[1]".parse::<PathPattern>().is_err());
}

#[test]
fn a_long_value_is_cut_around_its_first_difference() {
    let shown = |before: usize, after: usize| {
        let [expected, actual] =
            ["x", "y"].map(|it| format!("'{}{it}{}'", "a".repeat(before), "b".repeat(after)));
        let found = differences(&json(&expected), &json(&actual), &DifferenceRules::default());
        found.listed[0].expected.clone().unwrap()
    };
    let (a, b) = (|count| "a".repeat(count), |count| "b".repeat(count));
    assert_eq!(shown(0, 117), format!("\"x{}\"", b(117)));
    assert_eq!(shown(0, 118), format!("\"x{}… (121 characters)", b(118)));
    assert_eq!(shown(119, 88), format!("…{}x{}\" (210 characters)", a(30), b(88)));
    assert_eq!(shown(500, 500), format!("…{}x{}… (1003 characters)", a(30), b(89)));
}
