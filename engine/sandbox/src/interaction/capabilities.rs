//! <https://hl7.org/fhir/http.html#capabilities>

use std::collections::HashMap;
use std::sync::Arc;

use assay_fhir::{FhirVersion, SYSTEM_INTERACTIONS, TYPE_INTERACTIONS, Type};
use chrono::Utc;

use crate::call::{Call, resource_types};
use crate::json::Object;
use crate::operation::OPERATIONS;
use crate::problem::{Outcome, Problem};
use crate::reply::{Content, Reply};
use crate::search::{Kind, Parameter};
use crate::server::State;
use crate::store::instant;
use crate::subset::Subset;

pub fn capabilities(state: &State, call: &Call<'_>) -> Outcome<Reply> {
    if let Some(mode) = call.parameter("mode").filter(|mode| !matches!(*mode, "full" | "normative")) {
        return Err(Problem::unsupported(format!("the sandbox has no capabilities of the mode `{mode}`")));
    }
    let (rest, made) = state.capabilities.get_or_init(|| (rest(state), Utc::now()));
    let etag = format!("W/\"{}\"", made.timestamp_micros());
    if call.conditions.if_none_match.is_some_and(|tags| tags.split(',').any(|tag| tag.trim() == etag)) {
        return Ok(Reply { status: 304, version: None, content: Content::Tagged { json: None, etag } });
    }
    let is_stu3 = state.version == FhirVersion::Stu3;
    let software = Object::new().text("name", "Assay sandbox").text("version", env!("CARGO_PKG_VERSION"));
    let implementation = Object::new().text("description", "An in-memory FHIR server").text("url", call.base);
    let fhir_patch = ["application/fhir+json", "application/fhir+xml"];
    let statement = Object::resource("CapabilityStatement")
        .text("id", "sandbox")
        .text("name", "AssaySandbox")
        .text("status", "active")
        .text("date", &*instant(*made))
        .text("kind", "instance")
        .raw("software", software.end())
        .raw("implementation", implementation.end())
        .text("fhirVersion", state.version.release())
        .text("acceptUnknown", is_stu3.then_some("extensions"))
        .texts("format", fhir_patch.iter().chain(&["json", "xml"]))
        .texts("patchFormat", ["application/json-patch+json"].iter().chain(&fhir_patch))
        .list("rest", [rest])
        .end();
    let json = match (Subset::parse(&call.query)?, state.version.type_named("CapabilityStatement")) {
        (subset, Some(ty)) if subset != Subset::Whole => subset.apply(&statement, ty).into_owned(),
        _ => statement,
    };
    Ok(Reply { status: 200, version: None, content: Content::Tagged { json: Some(json), etag } })
}

fn rest(state: &State) -> String {
    let version = state.version;
    let mut referrers: HashMap<Type, Vec<Arc<str>>> = HashMap::new();
    for ty in resource_types(version) {
        for parameter in
            state.parameters.of(ty).iter().filter(|it| it.kind == Kind::Reference && !it.is_common())
        {
            let name: Arc<str> = format!("{}:{}", ty.name(), parameter.code).into();
            parameter
                .targets()
                .iter()
                .for_each(|&target| referrers.entry(target).or_default().push(Arc::clone(&name)));
        }
    }
    let resources =
        resource_types(version).map(|ty| resource(state, ty, referrers.remove(&ty).unwrap_or_default()));
    let compartments =
        resource_types(version).filter(|&owner| owner.compartment_parameters(owner).is_some()).map(|owner| {
            let (initial, rest) = owner.name().split_at(1);
            format!("http://hl7.org/fhir/CompartmentDefinition/{}{rest}", initial.to_lowercase())
        });
    Object::new()
        .text("mode", "server")
        .list("resource", resources)
        .list("interaction", SYSTEM_INTERACTIONS.map(interaction))
        .list("searchParam", state.parameters.common().iter().map(search_parameter))
        .list("operation", operations(version, None))
        .texts("compartment", compartments)
        .end()
}

fn resource(state: &State, ty: Type, referrers: Vec<Arc<str>>) -> String {
    let parameters = state.parameters.of(ty);
    let references = parameters.iter().filter(|it| it.kind == Kind::Reference && !it.is_common());
    let includes = references.map(|parameter| format!("{}:{}", ty.name(), parameter.code));
    Object::new()
        .text("type", ty.name())
        .list("interaction", TYPE_INTERACTIONS.map(interaction))
        .text("versioning", "versioned-update")
        .raw("readHistory", true)
        .raw("updateCreate", true)
        .raw("conditionalCreate", true)
        .text("conditionalRead", "full-support")
        .raw("conditionalUpdate", true)
        .maybe("conditionalPatch", (state.version >= FhirVersion::R5).then_some(true))
        .text("conditionalDelete", "multiple")
        .texts("referencePolicy", ["literal", "logical"])
        .texts("searchInclude", ["*".to_owned()].into_iter().chain(includes))
        .texts("searchRevInclude", referrers)
        .list("searchParam", parameters.iter().map(search_parameter))
        .list("operation", operations(state.version, Some(ty)))
        .end()
}

fn interaction(code: &str) -> String {
    Object::new().text("code", code).end()
}

fn search_parameter(parameter: &Arc<Parameter>) -> String {
    Object::new()
        .text("name", &*parameter.code)
        .text("definition", parameter.url())
        .text("type", parameter.declared_type())
        .end()
}

/// STU3 lists them all for the system, and later versions each for its types.
fn operations(version: FhirVersion, ty: Option<Type>) -> impl Iterator<Item = String> {
    let is_stu3 = version == FhirVersion::Stu3;
    let listed = OPERATIONS.iter().filter(move |(_, owner)| match ty {
        Some(ty) => !is_stu3 && (*owner == "Resource" || *owner == ty.name()),
        None => is_stu3,
    });
    listed.map(move |(name, owner)| {
        let url = format!("http://hl7.org/fhir/OperationDefinition/{owner}-{name}");
        let operation = Object::new().text("name", *name);
        match is_stu3 {
            true => operation.raw("definition", Object::new().text("reference", &*url).end()).end(),
            false => operation.text("definition", &*url).end(),
        }
    })
}
