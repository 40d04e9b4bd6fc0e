//! The codes that could not be checked. Those with one cause make one finding, at the first of them, so
//! that a Bundle with a thousand codes from LOINC says so once.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use assay_definitions::split_canonical;
use assay_fhir::Node;

use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;

const CODE: Kind = Kind::not_checked("code-not-checked");
const BINDING: Kind = Kind::not_checked("binding-not-checked");

const MAX_CODES_SHOWN: usize = 10;

/// The reason, and the value set if it is a binding that was not checked.
type Cause<'a> = (String, Option<&'a str>);

#[derive(Default)]
pub(crate) struct Unchecked<'a>(RefCell<BTreeMap<Cause<'a>, Group<'a>>>);

struct Group<'a> {
    first: Node<'a>,
    rule: Option<Rule<'a>>,
    codes: BTreeSet<&'a str>,
}

impl<'a> Unchecked<'a> {
    pub(crate) fn add(
        &self,
        node: Node<'a>,
        code: &'a str,
        reason: String,
        binding: Option<(&'a str, Rule<'a>)>,
    ) {
        let (value_set, rule) = binding.map(|(canonical, rule)| (split_canonical(canonical).0, rule)).unzip();
        let mut groups = self.0.borrow_mut();
        let group =
            groups.entry((reason, value_set)).or_insert(Group { first: node, rule, codes: BTreeSet::new() });
        if node.id() < group.first.id() {
            (group.first, group.rule) = (node, rule);
        }
        group.codes.insert(code);
    }

    pub fn report(&self, walk: &Walk<'a>) {
        for ((reason, value_set), Group { first, rule, codes }) in self.0.take() {
            let shown = codes.iter().copied().take(MAX_CODES_SHOWN).collect::<Vec<_>>().join("`, `");
            let subject = match codes.len() {
                1 => format!("the code `{shown}` is"),
                2..=MAX_CODES_SHOWN => format!("the codes `{shown}`, here and further on, are"),
                count => format!(
                    "the codes `{shown}` and {} more, here and further on, are",
                    count - MAX_CODES_SHOWN
                ),
            };
            match value_set.zip(rule) {
                Some((value_set, rule)) => {
                    walk.report_for(
                        rule,
                        BINDING,
                        first,
                        format!("{subject} not checked against {value_set}: {reason}"),
                    );
                }
                None => walk.report(CODE, first, format!("{subject} not checked: {reason}")),
            }
        }
    }
}
