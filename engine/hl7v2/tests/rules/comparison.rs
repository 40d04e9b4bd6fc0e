use std::convert::Infallible;

use assay_hl7v2::compare::{self, Rules, Summary, first_difference};

use crate::*;

fn rules(include: &[&str], exclude: &[&str]) -> Rules {
    Rules {
        include: include.iter().map(|it| path(it)).collect(),
        exclude: exclude.iter().map(|it| path(it)).collect(),
    }
}

fn under(rules: &Rules, expected: &str, actual: &str) -> Vec<String> {
    compare::messages(&message(expected), &message(actual), rules).iter().map(ToString::to_string).collect()
}

fn differences(expected: &str, actual: &str) -> Vec<String> {
    under(&Rules::default(), expected, actual)
}

#[test]
fn values_are_compared_decoded_and_null_is_not_empty() {
    assert!(differences(r"PID|a^b|\T\é", r"PID|a&^b^^~|\X26\\XC3A9\||").is_empty());
    assert_eq!(
        differences("PID||a^b", "PID|\"\"|a^b ~c^d"),
        [
            "PID[1].1[1]: expected nothing, found null",
            r#"PID[1].2[1].2: expected "b", found "b·""#,
            r#"PID[1].2[2]: expected nothing, found "c^d""#,
        ]
    );
    assert_eq!(differences(r"NTE|\H\", r"NTE|\E\H\E\").len(), 1);
    assert_eq!(differences(r"NTE|a^b", r"NTE|a\S\b").len(), 2);
    assert_eq!(differences("NTE|a", "NTE|a\rjunk").len(), 1);
    let custom = parse("MSH#$%!@\rPID#a$!H!|");
    assert!(
        compare::messages(&custom, &parse("MSH|^~\\&\rPID|a^\\H\\\\F\\"), &rules(&["PID"], &[])).is_empty()
    );
}

#[test]
fn undecodable_bytes_equal_only_the_same_bytes() {
    let count = |a: &[u8], b: &[u8]| compare::messages(&parse(a), &parse(b), &Rules::default()).len();
    assert_eq!(count(b"MSH|^~\\&|\xE9|", b"MSH|^~\\&|\xE9"), 0);
    assert_eq!(count(b"MSH|^~\\&|\xE9", b"MSH|^~\\&|\xE8"), 1);
}

#[test]
fn a_long_value_is_shown_where_it_differs() {
    let long = |middle| format!("OBX|{0}{middle}{0}", "A".repeat(100_000));
    let shown = differences(&long("x"), &long("y")).concat();
    assert!(shown.len() < 400 && shown.contains("AxA") && shown.contains("AyA"), "{shown}");
}

#[test]
fn a_listed_path_covers_every_occurrence_and_all_below() {
    let count = |include, exclude| {
        under(&rules(include, exclude), "OBX|a^b~c\rOBX|d|e", "OBX|x^y~z\rOBX|v|w\rZZZ|1").len()
    };
    assert_eq!([count(&[], &[]), count(&[], &["OBX.1", "ZZZ"]), count(&[], &["OBX.1.1"])], [6, 1, 3]);
    assert_eq!(
        [count(&["OBX.1"], &[]), count(&["OBX[2]"], &["OBX.2"]), count(&["OBX.1[2]"], &[])],
        [4, 1, 1]
    );
}

#[test]
fn an_inserted_segment_is_one_difference_even_if_it_renumbers_the_rest() {
    let results = |codes: &str, time| {
        Vec::from_iter(codes.chars().zip(1..).map(|(code, id)| format!("OBX|{id}|ST|{code}|{time}")))
            .join("\r")
    };
    assert_eq!(
        differences(&results("abc", 1), &results("axbc", 1)),
        [r#"OBX[2] is unexpected: "OBX|2|ST|x|1""#]
    );
    assert_eq!(differences(&results("abc", 1), &results("bc", 1)), [r#"OBX[1] is missing: "OBX|1|ST|a|1""#]);
    assert_eq!(differences(&results("abcd", 1), &results("bcdx", 1)).len(), 2);
    let all_changed = differences(&results("abcd", 1), &results("abd", 2));
    assert_eq!((all_changed.len(), &all_changed[2][..17]), (4, "OBX[3] is missing"));
    assert_eq!(
        differences("OBX|1|a\rOBX|2|b", "OBX|1|a\rOBX|3|b"),
        [r#"OBX[2].1[1]: expected "2", found "3""#]
    );
}

fn admission(number: usize, time: &str) -> Result<Message, Infallible> {
    Ok(parse(format!("MSH|^~\\&|||||{time}||ADT^A01|C{number}\rPID|1||M{number}||Test^Pat")))
}

fn sets(
    expected: impl Iterator<Item = usize>,
    actual: impl Iterator<Item = usize>,
    time: &str,
    keys: &[&str],
) -> Summary {
    let keys: Vec<_> = keys.iter().map(|key| path(key)).collect();
    let (expected, actual) = (expected.map(|it| admission(it, "2023")), actual.map(|it| admission(it, time)));
    compare::sets(expected, actual, &keys, &Rules::default()).unwrap()
}

fn counts(summary: &Summary) -> [usize; 4] {
    [summary.identical, summary.changed, summary.missing.count, summary.unexpected.count]
}

#[test]
fn a_filtered_message_is_one_unmatched_message() {
    let summary = sets(1..=500, (1..=500).filter(|&it| it != 100), "2023", &[]);
    let report = "499 identical, 0 changed, 1 missing, 0 unexpected\nmissing: message 100 (MSH.10 \"C100\")";
    assert_eq!((summary.to_string().as_str(), summary.is_match()), (report, false));
    assert!(sets(1..=500, 1..=500, "2023", &[]).is_match());
    assert_eq!(counts(&sets(1..=3, 0..0, "2023", &[])), [0, 0, 3, 0]);
    assert_eq!(
        counts(&sets(1..=3000, (1..=3000).filter(|it| !(10..710).contains(it)), "2023", &[])),
        [2300, 0, 700, 0]
    );
}

#[test]
fn messages_are_realigned_even_if_all_have_changed() {
    let actual = (1..=2500).filter(|&it| it != 7 && !(1200..1300).contains(&it));
    let summary =
        sets(1..=2500, actual.flat_map(|it| if it == 12 { vec![9999, it] } else { vec![it] }), "2024", &[]);
    assert_eq!(counts(&summary), [0, 2399, 101, 1]);
    assert_eq!((summary.missing.first.len(), summary.missing.first[0].number), (20, 7));
    let group = r#"MSH.7 differs in 2399 messages, first in message 1 (MSH.10 "C1"): MSH[1].7[1]: expected "2023", found "2024""#;
    assert_eq!(summary.groups.iter().map(ToString::to_string).collect::<Vec<_>>(), [group]);
}

#[test]
fn keys_pair_in_any_order_and_repeated_keys_in_order() {
    assert_eq!(counts(&sets(1..=50, (2..=51).rev(), "2023", &["PID.3"])), [49, 0, 1, 1]);
    assert_eq!(counts(&sets(1..=3, 1..=2, "2023", &["PID.5"])), [2, 0, 1, 0]);
    assert_eq!(counts(&sets(1..=2, (1..=2).rev(), "2023", &["PID.5"])), [0, 2, 0, 0]);
}

#[test]
fn bytes_part_at_a_line_and_column() {
    let at =
        |a: &str, b: &str| first_difference(a.as_bytes(), b.as_bytes()).map(|position| position.to_string());
    assert_eq!(at("a\rb", "a\rb"), None);
    let found = [at("a\rb\r\néé", "a\rb\r\néè"), at("ab\r\nc", "ab\rc"), at("a\n", "a\nb"), at("", "a")];
    assert_eq!(found.map(Option::unwrap), ["3:2", "1:3", "2:1", "1:1"]);
}

#[test]
fn a_byte_that_is_no_character_takes_one_column() {
    let position = first_difference(b"abc\xFF\xFFx", b"abc\xFF\xFFy").unwrap();
    assert_eq!(position.to_string(), "1:6");
}

#[test]
fn the_same_text_differs_under_other_delimiters_or_another_character_set() {
    let count = |a: &[u8], b: &[u8]| compare::messages(&parse(a), &parse(b), &rules(&["PID"], &[])).len();
    assert_eq!(count(b"MSH|^~\\&\rPID|a^b", b"MSH|$~\\&\rPID|a^b"), 2);
    let in_set = |name: &str| format!("MSH|^~\\&{}{name}\rPID|\\XA4\\", "|".repeat(16)).into_bytes();
    assert_eq!(count(&in_set("8859/1"), &in_set("8859/15")), 1);
    assert_eq!(count(&in_set("8859/1"), &in_set("8859/2")), 0);
}

#[test]
fn values_are_shown_decoded_unless_that_hides_how_they_differ() {
    assert_eq!(differences(r"NTE|a\T\b", r"NTE|a\T\c"), [r#"NTE[1].1[1]: expected "a&b", found "a&c""#]);
    let [expected, actual] = [r"NTE|\H\", r"NTE|\E\H\E\"].map(message);
    let found = compare::messages(&expected, &actual, &Rules::default());
    assert_ne!(found[0].expected, found[0].actual);
}

#[test]
fn a_changed_set_id_counts_unless_an_insertion_explains_it() {
    assert_eq!(
        differences("OBX|1|a\rOBX|2|b", "OBX|1|a\rOBX|2|x\rOBX|7|b"),
        [r#"OBX[2] is unexpected: "OBX|2|x""#, r#"OBX[2].1[1]: expected "2", found "7""#]
    );
}

#[test]
fn what_is_excluded_does_not_steer_the_alignment() {
    let (expected, actual) = ("NTE|x|a|1|1|1", "NTE|x|b|1|1|1\rNTE|x|a|2|2|2");
    assert_eq!(
        under(&rules(&[], &["NTE.3", "NTE.4", "NTE.5"]), expected, actual),
        [r#"NTE[1] is unexpected: "NTE|x|b|1|1|1""#]
    );
}

#[test]
fn messages_of_one_side_never_pair_with_each_other() {
    assert_eq!(counts(&sets(1..=2, 0..0, "2023", &["PID.5"])), [0, 0, 2, 0]);
    assert_eq!(counts(&sets(0..0, 1..=2, "2023", &["PID.5"])), [0, 0, 0, 2]);
}

#[test]
fn messages_are_realigned_after_many_unexpected_ones() {
    let extra = |it| if it == 10 { Vec::from_iter((5000..5700).chain([it])) } else { vec![it] };
    assert_eq!(counts(&sets(1..=1100, (1..=1100).flat_map(extra), "2023", &[])), [1100, 0, 0, 700]);
    assert_eq!(counts(&sets(1..=1000, (1..=1000).flat_map(extra), "2023", &[])), [1000, 0, 0, 700]);
}

#[test]
fn a_summary_lists_so_much_and_counts_the_rest() {
    assert!(sets(1..=22, 0..0, "2023", &[]).to_string().ends_with("(MSH.10 \"C20\")\nmissing: 2 more"));
    let wide = |value: &str| {
        [Ok::<_, Infallible>(message(&format!("ZZZ|{value}~{value}{}", ["|", value].concat().repeat(202))))]
    };
    let summary = compare::sets(wide("a"), wide("b"), &[], &Rules::default()).unwrap();
    assert_eq!(
        (summary.groups.len(), summary.groups[0].differences, summary.groups[0].messages),
        (200, 2, 1)
    );
    assert!(summary.to_string().ends_with("\n3 more differences in other fields"), "{summary}");
}
