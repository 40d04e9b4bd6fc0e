//! An OperationDefinition's parameters against its input and output profiles.

use std::collections::{BTreeMap, BTreeSet};

use assay_definitions::{ElementDefinition, Max, extensions};
use assay_fhir::{Name, Node};

use super::{does_not_exist, values};
use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;

const NOT_PARAMETERS: Kind = Kind::error("operation-profile-type", "invalid");
const UNKNOWN: Kind = Kind::error("operation-profile-unknown", "not-found");
const DISAGREES: Kind = Kind::error("operation-profile", "invalid");
const UNMATCHED: Kind = Kind::warning("operation-parameter-unmatched", "invalid");

pub(super) fn check<'a>(walk: &Walk<'a>, operation: Node<'a>) {
    for (name, direction) in [("inputProfile", "in"), ("outputProfile", "out")] {
        let Some(link) = operation.child(name) else { continue };
        match link.value().map(|canonical| walk.validator.profiles.named(canonical)) {
            Some(Ok(profile)) if profile.structure.type_name == "Parameters" => {
                let parameters = operation.children_named("parameter");
                let own = parameters.filter(|parameter| parameter.child_value("use") == Some(direction));
                let by_name = own.filter_map(|parameter| Some((parameter.child_value("name")?, parameter)));
                check_profile(walk, link, profile.root(), by_name.collect());
            }
            Some(Ok(profile)) => {
                let message =
                    format!("the profile is for {}, and must be for Parameters", profile.structure.type_name);
                walk.report(NOT_PARAMETERS, link, message);
            }
            Some(Err(cause)) if does_not_exist(walk, &cause) => walk.report(UNKNOWN, link, cause.to_string()),
            Some(Err(cause)) => walk.report_unavailable(link, "the profile of its parameters", &cause),
            None => {}
        }
    }
}

fn check_profile<'a>(
    walk: &Walk<'a>,
    link: Node<'a>,
    root: Rule<'a>,
    mut parameters: BTreeMap<&str, Node<'a>>,
) {
    for slice in root.child(Name::known("parameter")).into_iter().flat_map(Rule::slices) {
        let name = slice.child(Name::known("name")).map(Rule::definition);
        let Some(name) = name.and_then(|name| name.fixed.as_ref().or(name.pattern.as_ref())?.node().value())
        else {
            continue;
        };
        match parameters.remove(name) {
            Some(parameter) => compare(walk, parameter, slice),
            None => walk.report(
                UNMATCHED,
                link,
                format!("the profile has a parameter `{name}` that the operation lacks"),
            ),
        }
    }
    for (name, parameter) in parameters {
        walk.report(UNMATCHED, parameter, format!("{root} has no slice for `{name}`"));
    }
}

fn compare<'a>(walk: &Walk<'a>, parameter: Node<'a>, slice: Rule<'a>) {
    let differ = |what: &str, own: BTreeSet<&str>, profiled: BTreeSet<&str>| {
        let list =
            |set: BTreeSet<&str>| if set.is_empty() { "none".into() } else { Vec::from_iter(set).join(", ") };
        if own != profiled {
            let message = format!("its {what}: {} here, and {} in the profile", list(own), list(profiled));
            walk.report_for(slice, DISAGREES, parameter, message);
        }
    };
    let max = slice.max.map(|max| if let Max::Count(count) = max { count.to_string() } else { "*".into() });
    for (bound, profiled) in [("min", slice.min.map(|min| min.to_string())), ("max", max)] {
        if let (Some(own), Some(profiled)) = (parameter.child_value(bound), profiled) {
            differ(bound, [own].into(), [profiled.as_str()].into());
        }
    }
    let extended =
        extensions(parameter, "operationdefinition-allowed-type").filter_map(|it| it.child_value("value"));
    let mut own: BTreeSet<&str> = extended.chain(values(parameter, "allowedType")).collect();
    if own.is_empty() {
        own.extend(parameter.child_value("type"));
    }
    let [value, resource] = usable_content(slice).map(|content| content.into_iter().flat_map(|it| &it.types));
    differ("types", own, value.clone().chain(resource.clone()).map(|ty| ty.code.as_str()).collect());
    let targets = value.flat_map(|ty| &ty.target_profiles).chain(resource.flat_map(|ty| &ty.profiles));
    differ(
        "target profiles",
        values(parameter, "targetProfile").collect(),
        targets.map(String::as_str).collect(),
    );
}

/// A parameter has a value, a resource or parts, so requiring one rules out the others.
fn usable_content(slice: Rule<'_>) -> [Option<&ElementDefinition>; 2] {
    let content =
        [Name::known("value"), Name::known("resource"), Name::known("part")].map(|name| slice.child(name));
    let is_usable = |own: &Rule<'_>| {
        own.max != Some(Max::Count(0))
            && content.iter().flatten().all(|other| other == own || other.min <= Some(0))
    };
    [content[0], content[1]].map(|rule| rule.filter(is_usable).map(Rule::definition))
}
