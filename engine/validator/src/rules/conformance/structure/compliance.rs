//! That a profile allows no more than its base does, or than one that it claims to comply with.

use assay_definitions::{ElementDefinition, Handle, Strength, Structure, extensions, split_canonical};
use assay_fhir::Node;
use assay_fhirpath::Item;
use rustc_hash::FxHashMap;

use super::Subject;
use crate::codes;
use crate::element::values::mismatch;
use crate::finding::Kind;

const WIDER_BINDING: Kind = Kind::error("structure-binding-wider", "business-rule");
const DOES_NOT_COMPLY: Kind = Kind::error("structure-compliance", "invalid");
const PARTLY_CHECKED: Kind = Kind::not_checked("structure-compliance-partial");

impl Subject<'_, '_> {
    pub(super) fn check_required_bindings(&self, snapshot: &Structure) {
        for (own, inherited) in pairs(snapshot, &self.base) {
            if let Some(fault) = self.wider_binding(own, inherited) {
                self.walk.report(WIDER_BINDING, self.node, format!("`{}` {fault}", own.id));
            }
        }
    }

    pub(super) fn check_compliance(&self, snapshot: &Structure) {
        for link in extensions(self.node, "structuredefinition-compliesWithProfile")
            .filter_map(|it| it.child("value"))
        {
            let claimed = match self.walk.definitions().structure(link.value().unwrap_or_default()) {
                Ok(claimed) => claimed,
                Err(cause) => {
                    self.walk.report_unavailable(link, "its compliance", &cause);
                    continue;
                }
            };
            for (own, other) in pairs(snapshot, &claimed).filter(|(own, _)| own.path.contains('.')) {
                if let Some(fault) =
                    wider_values(own, other).map(str::to_owned).or_else(|| self.wider_binding(own, other))
                {
                    let message = format!("it does not comply with {}: `{}` {fault}", claimed.url, own.id);
                    self.walk.report(DOES_NOT_COMPLY, self.node, message);
                }
            }
            self.walk.report(
                PARTLY_CHECKED,
                link,
                "its slices, types and invariants are not compared with that profile's",
            );
        }
    }

    fn wider_binding(&self, own: &ElementDefinition, other: &ElementDefinition) -> Option<String> {
        let (url, limit) = (required_value_set(own)?, required_value_set(other)?);
        if split_canonical(url).0 == split_canonical(limit).0 {
            return None;
        }
        let value_set = self.walk.definitions().resource("ValueSet", url).ok()?;
        let is_outside = |code: &String| {
            codes::is_member(self.walk, &Item::String(code.clone().into()), limit) == Ok(false)
        };
        let stray = self.listed_codes(&value_set).into_iter().find(is_outside)?;
        Some(format!("allows the code `{stray}`, which is not in {limit}"))
    }

    /// Those that are plainly in a value set: listed, or in a code system that it takes whole.
    fn listed_codes(&self, value_set: &Handle) -> Vec<String> {
        let compose = value_set.node().child("compose").filter(|compose| compose.child("exclude").is_none());
        let is_plain = |include: &Node<'_>| include.child("filter").or(include.child("valueSet")).is_none();
        let own_codes = |holder: Node<'_>| {
            Vec::from_iter(
                holder.children_named("concept").filter_map(|it| it.child_value("code")).map(str::to_owned),
            )
        };
        let codes = |include: Node<'_>| match (include.child("concept"), include.child_value("system")) {
            (None, Some(system)) => self
                .walk
                .definitions()
                .resource("CodeSystem", system)
                .map_or(Vec::new(), |it| own_codes(it.node())),
            _ => own_codes(include),
        };
        compose
            .into_iter()
            .flat_map(|it| it.children_named("include"))
            .filter(is_plain)
            .flat_map(codes)
            .collect()
    }
}

/// The elements that two snapshots both have.
fn pairs<'s>(
    own: &'s Structure,
    other: &'s Structure,
) -> impl Iterator<Item = (&'s ElementDefinition, &'s ElementDefinition)> {
    let others: FxHashMap<&str, _> =
        other.elements.iter().map(|element| (element.id.as_str(), element)).collect();
    own.elements.iter().filter_map(move |element| Some((element, *others.get(element.id.as_str())?)))
}

fn required_value_set(element: &ElementDefinition) -> Option<&str> {
    element
        .binding
        .as_ref()
        .filter(|binding| binding.strength == Some(Strength::Required))?
        .value_set
        .as_deref()
}

fn wider_values(own: &ElementDefinition, other: &ElementDefinition) -> Option<&'static str> {
    let value = own.fixed.as_ref().or(own.pattern.as_ref()).map(Handle::node);
    let differs = |demand: &Option<Handle>, exact| {
        value.zip(demand.as_ref()).is_some_and(|(own, it)| mismatch(own, it.node(), exact).is_some())
    };
    if own.min < other.min {
        Some("has a lower minimum")
    } else if own.max > other.max {
        Some("has a higher maximum")
    } else if differs(&other.fixed, true) || differs(&other.pattern, false) {
        Some("has another value")
    } else {
        None
    }
}
