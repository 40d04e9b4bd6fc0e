//! From a request's body to a stored version: <https://hl7.org/fhir/http.html#update>, and
//! <https://hl7.org/fhir/resource.html#tag-updates> for what happens to `meta`.

use std::sync::Arc;

use assay_document::{Json, JsonValue};
use assay_fhir::{Document, FhirVersion, Format, Node, Type};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::call::Body;
use crate::fault::Fault;
use crate::json;
use crate::problem::{Outcome, Problem};
use crate::server::State;
use crate::store::{Version, instant};

pub fn parse(text: impl Into<String>, format: Format, version: FhirVersion) -> Outcome<Document> {
    Document::parse(text, format, version).map_err(|error| {
        let at = error.position;
        Problem::malformed(format!(
            "line {}, column {} of the {format}: {}",
            at.line, at.column, error.message
        ))
    })
}

impl State {
    pub fn document(&self, body: &Body<'_>) -> Outcome<Document> {
        match body {
            Body::Resource(format, text) => parse(&**text, *format, self.version),
            Body::Absent => Err(Problem::new(400, "required", "the request needs a resource as its body")),
            _ => Err(Problem::wrong_media_type("the body must be a resource, in FHIR's JSON or XML")),
        }
    }

    /// The body as a resource of this type that is fit to store.
    pub fn resource(&self, body: &Body<'_>, ty: Type) -> Outcome<Json> {
        let document = self.document(body)?;
        expect_type(document.root(), ty.name())?;
        self.admit(&document)?;
        json::tree(document.root())
    }

    /// Stores the next version, with the id, version and time that the server gives it.
    pub fn write(
        &mut self,
        ty: Type,
        id: &str,
        method: &'static str,
        mut resource: Json,
    ) -> Outcome<Arc<Version>> {
        let version = self.store.next_version(ty, id, method);
        self.spoil(&mut resource, ty);
        let mut meta =
            resource.take("meta").filter(|meta| meta.as_object().is_some()).unwrap_or(json::object([]));
        let stamp = [("versionId", version.number.to_string()), ("lastUpdated", instant(version.written))];
        put_first(&mut meta, stamp.map(|(key, text)| (key, json::string(text))));
        put_first(
            &mut resource,
            [("resourceType", json::string(ty.name())), ("id", json::string(id)), ("meta", meta)],
        );
        let document = parse(resource.to_string(), Format::Json, self.version)?;
        Ok(self.store.append(Version { document: Some(document), ..version }))
    }

    pub fn amend(&mut self, version: &Version, resource: &Json) -> Outcome<Arc<Version>> {
        let document = parse(resource.to_string(), Format::Json, self.version)?;
        Ok(self.store.amend(version, document))
    }

    fn spoil(&self, resource: &mut Json, ty: Type) {
        if self.faults.has(Fault::RoundsDecimals) {
            json::for_each_primitive(resource, ty, &mut |value, _, _| {
                if let JsonValue::Number(text) = value
                    && let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite())
                {
                    *text = number.to_string();
                }
            });
        }
        if self.faults.has(Fault::LosesElement)
            && let JsonValue::Object(members) = &mut resource.value
        {
            let element = |key: &str| json::field(ty, key).map(|(element, _)| element);
            let optional = ty.elements().filter(|it| it.min() == 0 && !matches!(it.name(), "id" | "meta"));
            let last =
                optional.filter(|&it| members.iter().any(|member| element(&member.key) == Some(it))).last();
            members.retain(|member| last.is_none() || element(&member.key) != last);
        }
    }
}

pub fn expect_type(resource: Node<'_>, wanted: &str) -> Outcome<()> {
    match resource.resource_type().unwrap_or_default() {
        found if found == wanted => Ok(()),
        found => Err(Problem::invalid(format!("the resource's type must be {wanted}, and is {found}"))),
    }
}

fn put_first<const N: usize>(object: &mut Json, first: [(&str, Json); N]) {
    if let JsonValue::Object(members) = &mut object.value {
        members.retain(|member| first.iter().all(|(key, _)| member.key != *key));
        members.splice(..0, first.map(|(key, value)| json::member(key, value)));
    }
}

/// What makes two tags, security labels or profiles the same.
pub fn label_identity(label: &Json) -> (Option<&str>, Option<&str>) {
    (label.text_of("system"), label.text_of("code").or(label.as_str()))
}

/// Adds the labels that `meta` lacks to one of its sets: `tag`, `security` or `profile`.
pub fn add_labels(meta: &mut Json, key: &str, added: &[Json]) {
    let mut seen: std::collections::HashSet<_> = meta.items_of(key).iter().map(label_identity).collect();
    let new = added.iter().filter(|label| seen.insert(label_identity(label)));
    let labels = meta.items_of(key).iter().chain(new).cloned().collect();
    meta.set_items(key, labels);
}

pub fn binary_content(binary: Node<'_>) -> Option<Vec<u8>> {
    let encoded = binary.child_value("data").or(binary.child_value("content")).unwrap_or_default();
    BASE64_STANDARD.decode(encoded.replace(char::is_whitespace, "")).ok()
}
