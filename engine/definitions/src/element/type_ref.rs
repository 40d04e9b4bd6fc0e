//! The types that an element may have.

use assay_fhir::Node;

use super::extension_value;

const SYSTEM_TYPES: &str = "http://hl7.org/fhirpath/System.";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeRef {
    /// One of FHIR's types, also where the definition names one of FHIRPath's in its place.
    pub code: String,
    /// Any one will do. `url#id` names one element of a profile.
    pub profiles: Vec<String>,
    pub target_profiles: Vec<String>,
    pub aggregations: Vec<String>,
    pub versioning: Option<String>,
}

impl TypeRef {
    /// STU3 repeats a type for each of its profiles, where later versions list them under one.
    pub(super) fn read_all(element: Node<'_>) -> Vec<TypeRef> {
        let mut types: Vec<TypeRef> = Vec::new();
        for ty in element.children_named("type") {
            let code = match ty.child_value("code") {
                Some(code) => code.strip_prefix(SYSTEM_TYPES).map_or_else(
                    || code.to_owned(),
                    |system| {
                        extension_value(ty, "structuredefinition-fhir-type")
                            .map_or_else(|| lower_first(system), str::to_owned)
                    },
                ),
                None => continue,
            };
            let index = types.iter().position(|known| known.code == code).unwrap_or_else(|| {
                types.push(TypeRef { code, ..TypeRef::default() });
                types.len() - 1
            });
            let merged = &mut types[index];
            let element_id = |profile| extension_value(profile, "elementdefinition-profile-element");
            let profiles = ty.children_named("profile").filter_map(|profile| {
                Some(element_id(profile).map_or(profile.value()?.to_owned(), |id| {
                    format!("{}#{id}", profile.value().unwrap_or_default())
                }))
            });
            merged.profiles.extend(profiles);
            merged.target_profiles.extend(values(ty, "targetProfile"));
            merged.aggregations.extend(values(ty, "aggregation"));
            merged.versioning = ty.child_value("versioning").map(str::to_owned);
        }
        types
    }
}

fn values(parent: Node<'_>, name: &str) -> Vec<String> {
    parent.children_named(name).filter_map(Node::value).map(str::to_owned).collect()
}

fn lower_first(name: &str) -> String {
    name.get(..1).map_or_else(String::new, |first| first.to_lowercase() + &name[1..])
}
