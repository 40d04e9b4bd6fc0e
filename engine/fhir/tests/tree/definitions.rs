use assay_fhir::DefinitionKind::{CodeSystem, SearchParameter, StructureDefinition, ValueSet};
use assay_fhir::{Document, FaultKind, FhirVersion};

fn values(document: &Document, name: &str) -> Vec<String> {
    let nodes = document.root().descendants().filter(|node| node.name() == name);
    nodes.filter_map(|node| node.value().map(str::to_owned)).collect()
}

#[test]
fn a_binding_leads_to_its_codes() {
    for version in FhirVersion::ALL {
        let patient = version.type_named("Patient").unwrap().definition();
        assert!(values(patient, "key").contains(&"pat-1".to_owned()));
        let mut urls = patient.root().descendants().filter_map(|node| node.value());
        let binding = urls.find(|url| url.contains("ValueSet/administrative-gender")).unwrap();
        let system = &values(version.definition(ValueSet, binding).unwrap(), "system")[0];
        assert_eq!(
            values(version.definition(CodeSystem, system).unwrap(), "code"),
            ["male", "female", "other", "unknown"]
        );
        assert!(version.definition(CodeSystem, binding).is_none());
    }
}

#[test]
fn core_extensions_and_profiles_are_there_and_others_are_not() {
    for version in FhirVersion::ALL {
        let has =
            |name| version.definition(StructureDefinition, &format!("http://hl7.org/fhir/{name}")).is_some();
        assert!(has("StructureDefinition/data-absent-reason") && has("StructureDefinition/vitalsigns"));
        assert!(!has("us/core/StructureDefinition/us-core-patient") && !has(""));
        assert!(version.definition(CodeSystem, "http://snomed.info/sct").is_none());
    }
}

#[test]
fn the_extensions_pack_replaces_core_extensions_from_r4_on() {
    let url = "http://hl7.org/fhir/StructureDefinition/data-absent-reason";
    let versions =
        FhirVersion::ALL.map(|it| it.definition(StructureDefinition, url)?.root().child_value("version"));
    assert_eq!(versions[1..], [Some("5.3.0"); 3]);
    assert_ne!(versions[0], Some("5.3.0"));
}

#[test]
fn the_codes_of_others_stay_out_even_under_a_url_of_hl7s() {
    let has_codes = |name| {
        let url = format!("http://terminology.hl7.org/CodeSystem/{name}");
        FhirVersion::R5.definition(CodeSystem, &url).unwrap().root().child("concept").is_some()
    };
    assert!(has_codes("v3-ActCode") && !has_codes("ADAToothSurfaceCodes"));
}

#[test]
fn search_parameters_are_found_by_type() {
    for version in FhirVersion::ALL {
        let parameters = version.type_named("Patient").unwrap().search_parameters();
        let codes: Vec<_> = parameters.filter_map(|it| it.root().child_value("code")).collect();
        assert!(codes.contains(&"birthdate") && codes.contains(&"_id") && !codes.contains(&"subject"));
    }
}

#[test]
fn every_definition_is_sound_and_free_of_prose() {
    for version in FhirVersion::ALL {
        assert!(version.types().all(|ty| ty.definition().root().child_value("type") == Some(ty.name())));
        for kind in [StructureDefinition, ValueSet, CodeSystem, SearchParameter] {
            assert!(version.definition_urls(kind).count() > 200, "{version} {kind:?}");
            for url in version.definition_urls(kind) {
                let document = version.definition(kind, url).unwrap();
                assert_eq!(document.root().child_value("url"), Some(url));
                assert_eq!(
                    document.faults().iter().map(|it| it.kind).collect::<Vec<FaultKind>>(),
                    [],
                    "{url}"
                );
                assert!(
                    !document.text().contains("\"description\":") && !document.text().contains("\"short\":")
                );
            }
        }
    }
}
