//! A MeasureReport against its Measure.

use assay_definitions::extensions;
use assay_fhir::{FhirVersion, Node};
use rustc_hash::{FxHashMap, FxHashSet};

use super::look_up;
use crate::finding::Kind;
use crate::walk::Walk;

const UNMATCHED: Kind = Kind::error("measure-report-unmatched", "business-rule");
const MISSING: Kind = Kind::error("measure-report-missing", "business-rule");
const SCORE: Kind = Kind::error("measure-report-score", "business-rule");
const SUBJECTS: Kind = Kind::error("measure-report-subjects", "business-rule");
const UNCOUNTED: Kind = Kind::not_checked("measure-report-count");

struct Comparison<'w, 'a, 'm> {
    walk: &'w Walk<'a>,
    report_type: &'a str,
    measure: Node<'m>,
}

pub(super) fn check<'a>(walk: &Walk<'a>, report: Node<'a>) {
    // STU3 ties a report to its measure by identifiers, which HL7's validator does not follow.
    let link = report.child("measure").filter(|_| walk.version() != FhirVersion::Stu3);
    let Some(measure) =
        link.and_then(|link| look_up(walk, link, "Measure", "its agreement with the measure"))
    else {
        return;
    };
    let report_type = report.child_value("type").unwrap_or_default();
    let comparison = Comparison { walk, report_type, measure: measure.node() };
    for (group, defined) in comparison.groups(report) {
        comparison.check_score(group);
        comparison.pair(group, defined, "stratifier");
        for (population, _) in comparison.pair(group, defined, "population") {
            comparison.check_subjects(population);
        }
    }
}

impl<'a, 'm> Comparison<'_, 'a, 'm> {
    /// A lone group needs no code.
    fn groups(&self, report: Node<'a>) -> Vec<(Node<'a>, Node<'m>)> {
        let (own, defined) = (
            Vec::from_iter(report.children_named("group")),
            Vec::from_iter(self.measure.children_named("group")),
        );
        match (&own[..], &defined[..]) {
            (_, []) => Vec::new(),
            (&[group], &[defined]) => {
                let known: FxHashSet<Label<'_>> = labels(defined).collect();
                if group.child("code").is_some()
                    && defined.child("code").is_some()
                    && !labels(group).any(|it| known.contains(&it))
                {
                    self.walk.report(UNMATCHED, group, "its code is not that of the measure's group");
                }
                vec![(group, defined)]
            }
            _ => self.pair(report, self.measure, "group"),
        }
    }

    /// Each part of the report with the part of the measure that has its linkId or code.
    fn pair(&self, parent: Node<'a>, defined: Node<'m>, name: &str) -> Vec<(Node<'a>, Node<'m>)> {
        let mut known: FxHashMap<Label<'_>, Node<'m>> = FxHashMap::default();
        for part in defined.children_named(name) {
            labels(part).for_each(|label| _ = known.entry(label).or_insert(part));
        }
        let (mut pairs, mut seen) = (Vec::new(), FxHashSet::default());
        for part in parent.children_named(name) {
            let fault = match labels(part).find_map(|label| known.get(&label)) {
                Some(&found) if seen.insert(found) => {
                    pairs.push((part, found));
                    continue;
                }
                Some(_) => format!("an earlier {name} has the same code"),
                None if labels(part).next().is_none() => {
                    format!("it needs a code, to say which {name} of the measure it is")
                }
                None => format!("the measure has no {name} with its code"),
            };
            self.walk.report(UNMATCHED, part, fault);
        }
        let is_optional = |part: Node<'_>| {
            (name == "group" && self.is_data_only())
                || labels(part).any(|(_, code)| code == "measure-observation")
        };
        for part in defined.children_named(name).filter(|part| !seen.contains(part) && !is_optional(*part)) {
            let code = labels(part).next().map_or("with no code", |(_, code)| code);
            self.walk.report(MISSING, parent, format!("the measure's {name} {code} is not reported"));
        }
        pairs
    }

    fn check_subjects(&self, population: Node<'a>) {
        let mut results = population.children_named("subjectResults");
        if self.report_type != "subject-list" {
            if results.next().is_some() {
                self.walk.report(
                    SUBJECTS,
                    population,
                    "only a report of type subject-list lists its subjects",
                );
            }
            return;
        }
        let size = |link: Node<'a>| {
            let list = self.walk.references.resolve(link.child_value("reference")?, link)?;
            (list.resource_type() == Some("List")).then(|| list.children_named("entry").count())
        };
        let Some(count) = population.child_value("count").and_then(|count| count.parse::<usize>().ok())
        else {
            return;
        };
        match results.map(size).sum::<Option<usize>>() {
            Some(listed) if listed == count || population.child("subjects").is_some() => {}
            Some(listed) => {
                self.walk.report(SUBJECTS, population, format!("its count is {count}, and it lists {listed}"))
            }
            None => self.walk.report(
                UNCOUNTED,
                population,
                "its count is not checked: its list of subjects is elsewhere",
            ),
        }
    }

    fn is_data_only(&self) -> bool {
        matches!(self.report_type, "data-collection" | "data-exchange")
    }

    fn check_score(&self, group: Node<'a>) {
        let report = |node, message: &str| self.walk.report(SCORE, node, message);
        let scoring =
            self.measure.child("scoring").and_then(|scoring| scoring.child("coding")?.child_value("code"));
        let score = match (group.child("measureScore"), scoring.unwrap_or_default()) {
            (Some(score), _) if self.is_data_only() => {
                return report(score, "a report that only collects data has no score");
            }
            (Some(score), "cohort") => return report(score, "a cohort measure has no score"),
            (score, "proportion" | "ratio" | "continuous-variable") if !self.is_data_only() => score,
            _ => return,
        };
        let Some(score) = score else {
            return report(group, "the measure is scored, so the group needs a measureScore");
        };
        if score.type_name() != Some("Quantity") {
            return;
        }
        let Some(value) = score.child("value") else { return report(score, "the score needs a value") };
        if scoring == Some("proportion") {
            let units = ["unit", "system", "code"].into_iter().filter_map(|name| score.child(name));
            units.for_each(|unit| report(unit, "a proportion has no unit"));
            if value
                .value()
                .and_then(|it| it.parse::<f64>().ok())
                .is_some_and(|it| !(0.0..=1.0).contains(&it))
            {
                report(value, "a proportion lies between 0 and 1");
            }
        } else if let Some(unit) =
            extensions(self.measure, "questionnaire-unit").find_map(|it| it.child("value"))
            && ["system", "code"].iter().any(|name| score.child_value(name) != unit.child_value(name))
        {
            let message =
                format!("the measure gives its score in `{}`", unit.child_value("code").unwrap_or_default());
            report(score.child("code").unwrap_or(score), &message);
        }
    }
}

/// A system and a code; or what else names a part, under a system that no Coding has.
type Label<'d> = (&'d str, &'d str);

fn labels(part: Node<'_>) -> impl Iterator<Item = Label<'_>> {
    let codes = part.children_named("code");
    let codings = codes.clone().flat_map(|code| code.children_named("coding"));
    let codings = codings
        .filter_map(|it| Some((it.child_value("system").unwrap_or_default(), it.child_value("code")?)));
    let texts =
        codes.filter(|code| code.child("coding").is_none()).filter_map(|code| code.child_value("text"));
    part.child_value("linkId")
        .map(|id| (" linkId", id))
        .into_iter()
        .chain(codings)
        .chain(texts.map(|text| (" text", text)))
}
