//! Snapshots made from differentials, against those that HL7 published. `SNAPSHOTS=PACKAGE` compares any
//! other package, and `SNAPSHOTS_WITH` names what that needs, as a search path.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_definitions::{
    Catalog, Definitions, ElementDefinition, Handle, Loaded, Structure, split_canonical,
};
use assay_fhir::{Document, FhirVersion, Format};
use assay_spec::{needs, package_files};

fn structure_definitions(package: &Path, version: FhirVersion) -> Vec<Handle> {
    let files = package_files(package);
    let likely = files.into_iter().filter(|file| file.text.contains("baseDefinition"));
    let parsed =
        likely.filter_map(|file| Document::parse(&*file.text, Format::sniff(&file.text)?, version).ok());
    parsed.filter(|it| it.root().resource_type() == Some("StructureDefinition")).map(Handle::new).collect()
}

fn without_snapshot(resource: &Handle, version: FhirVersion) -> Handle {
    let node = resource.node();
    let text = node.document().text();
    let bare = node.child("snapshot").map_or(text.to_owned(), |snapshot| {
        [&text[..snapshot.span().start], "{}", &text[snapshot.span().end..]].concat()
    });
    Handle::new(Document::parse(bare, Format::Json, version).unwrap())
}

fn catalog(resources: impl IntoIterator<Item = Handle>) -> Arc<dyn Catalog> {
    let mut loaded = Loaded::default();
    resources.into_iter().for_each(|resource| loaded.add(&resource));
    Arc::new(loaded)
}

/// All that validation reads of an element. The publisher pins canonicals to versions, so those are left out.
fn facts(element: &ElementDefinition) -> BTreeMap<&'static str, String> {
    let bare = |urls: &[String]| urls.iter().map(|url| split_canonical(url).0).collect::<Vec<_>>().join(" ");
    let value = |value: &Option<Handle>| {
        let parts =
            value.iter().flat_map(|value| [value.node()].into_iter().chain(value.node().descendants()));
        parts
            .map(|part| format!("{}={}", part.key(), part.value().unwrap_or_default()))
            .collect::<BTreeSet<_>>()
    };
    let types = element.types.iter().map(|ty| {
        format!(
            "{}({})({}){:?}{:?}",
            ty.code,
            bare(&ty.profiles),
            bare(&ty.target_profiles),
            ty.aggregations,
            ty.versioning
        )
    });
    let constraints = element.constraints.iter().filter(|it| it.key != "ele-1" && it.key != "ext-1");
    let constraints: BTreeSet<_> = constraints.map(|it| (&it.key, it.is_error, &it.expression)).collect();
    let binding = element.binding.as_ref();
    let additional = binding.into_iter().flat_map(|binding| &binding.additional);
    let additional: BTreeSet<_> =
        additional.map(|it| (&it.purpose, split_canonical(&it.value_set).0, it.any)).collect();
    BTreeMap::from([
        ("base", format!("{:?}", element.base_path)),
        ("min", format!("{:?}", element.min)),
        ("max", format!("{:?}", element.max)),
        ("types", types.collect::<Vec<_>>().join(" | ")),
        ("content", format!("{:?}", element.content_reference.as_ref().map(|it| it.rsplit('#').next()))),
        ("slicing", format!("{:?}", element.slicing)),
        ("fixed", format!("{:?}", value(&element.fixed))),
        ("pattern", format!("{:?}", value(&element.pattern))),
        ("range", format!("{:?}", [value(&element.min_value), value(&element.max_value)])),
        ("length", format!("{:?}", (element.min_length, element.max_length, element.max_decimal_places))),
        ("regex", format!("{:?}", element.regex)),
        ("constraints", format!("{constraints:?}")),
        ("binding", format!("{:?}", binding.map(|it| (it.strength, bare(it.value_set.as_slice()))))),
        ("additional", format!("{additional:?}")),
        ("maximum", bare(binding.map_or(&[], |it| it.max_value_set.as_slice()))),
        ("value", format!("{:?}", (element.must_have_value == Some(true), &element.value_alternatives))),
        ("modifier", format!("{}", element.is_modifier == Some(true))),
    ])
}

/// Each as the element's id and the fact that differs, and then the two values.
fn differences(made: &Structure, published: &Structure) -> Vec<(String, String)> {
    let by_id = |structure: &Structure| -> BTreeMap<String, _> {
        structure.elements.iter().map(|element| (element.id.clone(), facts(element))).collect()
    };
    let (ours, theirs) = (by_id(made), by_id(published));
    let mut found = Vec::new();
    for id in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
        match (ours.get(id), theirs.get(id)) {
            (Some(ours), Some(theirs)) => found.extend(
                (ours.iter().filter(|(fact, value)| theirs[*fact] != **value)).map(|(fact, value)| {
                    (format!("{id} {fact}"), format!("{value}, published as {}", theirs[fact]))
                }),
            ),
            (ours, _) => found
                .push((format!("{id} {}", if ours.is_some() { "extra" } else { "missing" }), String::new())),
        }
    }
    let order = |of: &Structure, other: &BTreeMap<_, _>| -> Vec<String> {
        of.elements.iter().map(|element| element.id.clone()).filter(|id| other.contains_key(id)).collect()
    };
    if order(made, &theirs) != order(published, &ours) {
        found.push(("order".to_owned(), String::new()));
    }
    found
}

/// Makes every profile of a package from differentials alone, and gives how many there are and what differs.
fn compare(package: &Path, others: &[PathBuf], version: FhirVersion) -> (usize, Vec<String>) {
    let mut published = structure_definitions(package, version);
    published.retain(|it| {
        it.node().child_value("derivation") == Some("constraint") && it.node().child("snapshot").is_some()
    });
    let own = catalog(published.iter().map(|resource| without_snapshot(resource, version)));
    let others = others.iter().map(|other| catalog(structure_definitions(other, version)));
    let definitions = Definitions::new(version, [own].into_iter().chain(others).collect(), Vec::new());
    let mut found = Vec::new();
    for resource in &published {
        let name = resource.node().child_value("id").unwrap();
        let generated = definitions.generate_snapshot(&without_snapshot(resource, version));
        let objections = generated.objections.into_iter().map(|it| ("objection".to_owned(), it.message));
        let differences = match generated.structure {
            Ok(made) => differences(&made, &definitions.structure_of(resource).unwrap()),
            Err(cause) => vec![("unavailable".to_owned(), cause.to_string())],
        };
        for (what, detail) in differences.into_iter().chain(objections) {
            println!("{name} {what}\t{detail}");
            found.push(format!("{name} {what}"));
        }
    }
    println!("{} profiles, {} differences", published.len(), found.len());
    (published.len(), found)
}

#[test]
#[ignore = "for a package named by SNAPSHOTS"]
fn snapshots_of_a_named_package_match() {
    let package = PathBuf::from(env::var_os("SNAPSHOTS").expect("SNAPSHOTS names a package"));
    let others: Vec<PathBuf> = env::var_os("SNAPSHOTS_WITH").iter().flat_map(env::split_paths).collect();
    let version = assay_packages::Store::default()
        .open_path(&package)
        .unwrap()
        .fhir_version()
        .expect("the package names its version");
    assert_eq!(compare(&package, &others, version).1.len(), 0);
}

/// Each difference must fall under one of the patterns, and each pattern must have as many as it says.
fn assert_only(found: &[String], known: &[(&str, &str, usize)]) {
    let fits =
        |difference: &str, start: &str, end: &str| difference.starts_with(start) && difference.ends_with(end);
    let new: Vec<_> =
        found.iter().filter(|it| !known.iter().any(|(start, end, _)| fits(it, start, end))).collect();
    assert!(new.is_empty(), "{new:#?}");
    for (start, end, count) in known {
        assert_eq!(found.iter().filter(|it| fits(it, start, end)).count(), *count, "{start}…{end}");
    }
}

fn packages<const N: usize>(names: [&str; N]) -> Option<Vec<PathBuf>> {
    let with_extensions = names.into_iter().chain(["hl7.fhir.uv.extensions.r4-5.3.0.tgz"]);
    with_extensions.map(|name| needs::shared(&format!("packages/{name}"))).collect()
}

#[test]
fn us_core_snapshots_match_the_published_ones() {
    let Some(packages) = packages(["hl7.fhir.us.core-6.1.0.tgz"]) else { return };
    let (count, found) = compare(&packages[0], &packages[1..], FhirVersion::R4);
    assert_eq!(count, 59);
    assert_only(
        &found,
        &[
            // Its parent is in the SDC package, which is not here.
            ("us-core-questionnaireresponse unavailable", "", 1),
            // The publisher of 2023 did not repeat in a slice what the sliced element says. Both apply to an instance.
            ("us-core-organization Organization.identifier:", " extra", 24),
            ("us-core-practitioner Practitioner.identifier:", " extra", 8),
            ("us-core-provenance Provenance.agent:", " types", 4),
            ("us-core-provenance Provenance.agent:", ".type binding", 2),
            // It also had R4's vs-1 as published, which HL7's tools have since corrected.
            ("", "Observation.effective[x] constraints", 13),
        ],
    );
}

#[test]
fn au_core_snapshots_match_the_published_ones() {
    let Some(packages) = packages(["hl7.fhir.au.core-2.0.0.tgz", "hl7.fhir.au.base-6.0.0-source"]) else {
        return;
    };
    let (count, found) = compare(&packages[0], &packages[1..], FhirVersion::R4);
    assert_eq!(count, 26);
    assert_only(
        &found,
        &[
            // Its parent is in the extensions package, and it was published against release 5.2.0 of that.
            // There, an element's id is an `id` and not a `string`, and the prohibited value lacks one type.
            ("au-core-rsg-sexassignedab Extension", ".id types", 11),
            ("au-core-rsg-sexassignedab Extension.value[x] types", "", 1),
        ],
    );
}

#[test]
fn extension_snapshots_match_the_published_ones() {
    let Some(r5) = needs::shared("packages/hl7.fhir.uv.extensions.r5-5.3.0.tgz") else { return };
    assert_eq!(compare(&r5, &[], FhirVersion::R5), (701, Vec::new()));
}
