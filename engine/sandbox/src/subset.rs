//! `_summary` and `_elements`: <https://hl7.org/fhir/search.html#summary>.

use std::borrow::Cow;

use assay_document::{Json, JsonValue};
use assay_fhir::{Element, FhirVersion, Type};

use crate::call::{Query, parameter};
use crate::content::add_labels;
use crate::json;
use crate::problem::{Outcome, Problem};

#[derive(PartialEq, Eq)]
pub enum Subset {
    Whole,
    Summary,
    Text,
    Data,
    /// No resources, only how many there are.
    Count,
    Elements(Vec<String>),
}

impl Subset {
    pub fn parse(query: &Query) -> Outcome<Subset> {
        let lists =
            query.iter().filter(|(name, _)| name == "_elements").flat_map(|(_, list)| list.split(','));
        let names: Vec<String> =
            lists.map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
        Ok(match (parameter(query, "_summary"), names.is_empty()) {
            (None | Some("false"), true) => Subset::Whole,
            (None | Some("false"), false) => Subset::Elements(names),
            (Some("count"), _) => Subset::Count,
            (Some("true"), true) => Subset::Summary,
            (Some("text"), true) => Subset::Text,
            (Some("data"), true) => Subset::Data,
            (Some(_), false) => {
                return Err(Problem::invalid("_summary and _elements cannot be used together"));
            }
            (Some(other), _) => {
                return Err(Problem::invalid(format!(
                    "_summary is true, text, data, count or false, and not `{other}`"
                )));
            }
        })
    }

    pub fn apply<'j>(&self, resource: &'j str, ty: Type) -> Cow<'j, str> {
        let parsed = (!matches!(self, Subset::Whole | Subset::Count)).then(|| Json::parse(resource));
        let Some(Ok(mut tree)) = parsed else { return resource.into() };
        self.prune(&mut tree, ty);
        let system = match ty.version() {
            FhirVersion::Stu3 => "http://hl7.org/fhir/v3/ObservationValue",
            _ => "http://terminology.hl7.org/CodeSystem/v3-ObservationValue",
        };
        let mut meta = tree.get("meta").cloned().unwrap_or(json::object([]));
        add_labels(
            &mut meta,
            "tag",
            &[json::object([("system", json::string(system)), ("code", json::string("SUBSETTED"))])],
        );
        tree.set("meta", meta);
        tree.to_string().into()
    }

    fn prune(&self, object: &mut Json, ty: Type) {
        let JsonValue::Object(members) = &mut object.value else { return };
        members.retain_mut(|member| {
            let Some((element, inner)) = json::field(ty, &member.key) else {
                return member.key == "resourceType";
            };
            if !self.keeps(element, member.key.trim_start_matches('_')) {
                return false;
            }
            // Of data types, only Attachment has a part that a summary leaves out.
            if *self != Subset::Summary || !(inner.is_backbone() || inner.name() == "Attachment") {
                return true;
            }
            member.value.each_mut().iter_mut().for_each(|item| self.prune(item, inner));
            let is_empty = |item: &Json| item.as_object().is_some_and(<[_]>::is_empty);
            if let JsonValue::Array(items) = &mut member.value.value {
                items.retain(|item| !is_empty(item));
                return !items.is_empty();
            }
            !is_empty(&member.value)
        });
    }

    fn keeps(&self, element: Element, key: &str) -> bool {
        let is_always_kept = element.min() > 0 || matches!(key, "id" | "meta");
        match self {
            Subset::Whole | Subset::Count => true,
            Subset::Data => key != "text",
            Subset::Summary => is_always_kept || element.is_summary(),
            Subset::Text => is_always_kept || key == "text",
            Subset::Elements(names) => {
                let is_named = |name: &String| {
                    let own =
                        name.strip_prefix(element.owner().name()).and_then(|rest| rest.strip_prefix('.'));
                    let top = own.unwrap_or(name).split(['.', '[']).next();
                    top == Some(key) || top == Some(element.name())
                };
                is_always_kept || key == "modifierExtension" || names.iter().any(is_named)
            }
        }
    }
}
