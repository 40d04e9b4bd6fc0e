//! Keeps the fuzzer's checks working between its runs.

use assay_fuzz::PARSERS;

#[test]
fn every_check_holds_on_its_seeds_and_each_parser_takes_some_and_refuses_something() {
    for parser in &PARSERS {
        let seeds = parser.seeds().unwrap();
        let taken = seeds.iter().filter_map(|seed| (parser.check)(seed.as_bytes())).count();
        assert!(taken >= 5, "{} takes {taken} of {} seeds", parser.name, seeds.len());
        assert_eq!((parser.check)(b"\xff<{"), None, "{}", parser.name);
        assert!(!parser.words().unwrap().is_empty(), "{}", parser.name);
    }
}
