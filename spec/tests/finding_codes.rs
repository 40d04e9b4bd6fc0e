//! Suites silence findings by their codes, so each code is in the manual and none goes away unnoticed.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use assay_spec::project;

fn declared_in(path: &Path, codes: &mut BTreeSet<String>) {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().for_each(|entry| declared_in(&entry.unwrap().path(), codes));
    }
    let source = fs::read_to_string(path).unwrap();
    for constructor in ["error", "warning", "information", "not_checked"] {
        let opening = format!("Kind::{constructor}(");
        codes.extend(
            source.split(&opening).skip(1).filter_map(|call| call.split('"').nth(1)).map(str::to_owned),
        );
    }
}

#[test]
fn the_manual_lists_exactly_the_codes_that_the_validator_gives() {
    let mut declared = BTreeSet::new();
    declared_in(&project().join("engine/validator/src"), &mut declared);
    let manual = fs::read_to_string(project().join("docs/validation.md")).unwrap();
    let (_, section) = manual.split_once("## Codes").unwrap();
    let rows =
        section.lines().take_while(|line| !line.starts_with("## ")).filter(|line| line.starts_with('|'));
    let listed: BTreeSet<String> =
        rows.flat_map(|row| row.split('`').skip(1).step_by(2)).map(str::to_owned).collect();
    assert_eq!(Vec::from_iter(declared.difference(&listed)), [""; 0], "these are not in the manual");
    assert_eq!(Vec::from_iter(listed.difference(&declared)), [""; 0], "these are no longer given");
}
