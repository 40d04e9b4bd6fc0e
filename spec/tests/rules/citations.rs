use std::collections::BTreeSet;
use std::fs;

use assay_spec::project;

#[test]
fn every_rule_but_the_vendors_dialects_is_cited_by_a_test() {
    let mut cited = BTreeSet::new();
    for file in fs::read_dir(project().join("spec/tests/rules")).unwrap() {
        let source = fs::read_to_string(file.unwrap().path()).unwrap();
        let names = source.split("#[test]\nfn rule_").skip(1);
        cited.extend(names.filter_map(|name| name.split('_').next()?.parse::<u32>().ok()));
    }
    let uncited: Vec<u32> = (1..=77).chain([83]).filter(|rule| !cited.contains(rule)).collect();
    assert!(uncited.is_empty(), "no test cites the rules {uncited:?}");
}
