use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

/// A patient with a name for each set, whose given names are the set's bits.
fn patient_of_sets(sets: &[u8]) -> String {
    let name = |set: &u8| {
        let given: Vec<String> =
            (0..5).filter(|bit| set >> bit & 1 == 1).map(|bit| format!(r#""g{bit}""#)).collect();
        format!(r#"{{"given": [{}]}}"#, given.join(","))
    };
    patient(&format!(r#""name": [{}]"#, sets.iter().map(name).collect::<Vec<_>>().join(",")))
}

/// Hall's theorem: how many wanted sets must go without a superset of their own.
fn shortfall(wanted: &[u8], found: &[u8]) -> usize {
    let shortfall_of = |group: u32| {
        let members = || wanted.iter().enumerate().filter(move |(position, _)| group >> position & 1 == 1);
        let partners = found.iter().filter(|found| members().any(|(_, set)| *found & set == *set));
        members().count().saturating_sub(partners.count())
    };
    (0..1 << wanted.len()).map(shortfall_of).max().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn as_few_items_as_possible_go_unpaired(
        wanted in prop::collection::vec((1..32_u8, 0..32_u8).prop_map(|(a, b)| (a & b).max(1)), 1..9),
        found in prop::collection::vec(1..32_u8, 1..12),
    ) {
        let differences = comparison(&patient_of_sets(&wanted), &patient_of_sets(&found)).differences;
        let mut unpaired: Vec<_> = differences.iter().map(|it| it.path.split(']').next()).collect();
        unpaired.dedup();
        prop_assert_eq!(unpaired.len(), shortfall(&wanted, &found));
    }
}

#[test]
fn several_items_each_make_room_through_one_class() {
    let (wanted, found) = ([1, 1, 3, 5], [3, 5, 1, 1]);
    assert_eq!(differences(&patient_of_sets(&wanted), &patient_of_sets(&found)), [""; 0]);
    assert!(!differences(&patient_of_sets(&wanted), &patient_of_sets(&[3, 5, 1, 2])).is_empty());
}
