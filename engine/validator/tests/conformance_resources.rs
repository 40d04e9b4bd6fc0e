//! The checks on conformance resources. Each test has a resource that passes, and changes that make it fail.

mod common;

use assay_fhir::FhirVersion;
use assay_validator::{Options, Severity, Validator};
use common::{PROFILE, definitions, errors, findings, of_severity, profile, validator};
use serde_json::{Value, json};

const CORE: &str = "http://hl7.org/fhir/StructureDefinition";
const OTHER: &str = "http://fhir-assay.example/test/other";
const ROOT: &str = "StructureDefinition";
const FIRST: &str = "StructureDefinition.differential.element[0]";

fn with(mut resource: Value, changes: Value) -> Value {
    resource.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    resource.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    resource
}

fn structure(type_name: &str, elements: &[Value]) -> Value {
    with(
        profile(type_name, elements),
        json!({"name": "Test", "status": "draft", "kind": "resource", "abstract": false}),
    )
}

fn patient(element: Value) -> Value {
    structure("Patient", &[element])
}

fn extension(context: &str, url: &str) -> Value {
    let changes = json!({"kind": "complex-type", "context": [{"type": "element", "expression": context}]});
    with(structure("Extension", &[json!({"id": "Extension.url", "fixedUri": url})]), changes)
}

#[track_caller]
fn passes(loaded: &[Value], resource: Value) {
    assert_eq!(errors(&validator(FhirVersion::R4, loaded), &resource, &[]), [""; 0]);
}

#[track_caller]
fn fails(loaded: &[Value], resource: Value, code: &str, location: &str) {
    let errors = errors(&validator(FhirVersion::R4, loaded), &resource, &[]);
    assert!(errors.contains(&format!("{code} at {location}")), "{errors:#?}");
}

#[test]
fn a_structure_fits_its_base() {
    let good = || patient(json!({"id": "Patient.name", "min": 1}));
    passes(&[], good());
    for changes in [
        json!({"kind": "complex-type"}),
        json!({"derivation": null}),
        json!({"derivation": "specialization"}),
    ] {
        fails(&[], with(good(), changes), "structure-derivation", ROOT);
    }
    fails(&[], with(good(), json!({"baseDefinition": format!("{CORE}/Group")})), "structure-snapshot", ROOT);
    fails(&[], with(good(), json!({"type": "Invention"})), "structure-type", "StructureDefinition.type");
    fails(&[], with(good(), json!({"url": "relative"})), "canonical-url-relative", "StructureDefinition.url");
    fails(&[], patient(json!({"id": "Group.name"})), "structure-path", FIRST);
    fails(&[], patient(json!({"id": "Patient.nome"})), "structure-differential", FIRST);
    fails(&[], patient(json!({"id": "Patient.gender", "max": "2"})), "structure-differential", ROOT);
    fails(
        &[],
        patient(json!({"id": "Patient.gender", "fixedString": "male"})),
        "structure-differential",
        ROOT,
    );
    fails(
        &[],
        patient(json!({"id": "Patient.name", "meaningWhenMissing": "none"})),
        "structure-property",
        FIRST,
    );
}

#[test]
fn a_logical_models_name_may_have_dots() {
    let is_refused = |path: &str| {
        let model = with(
            structure("Patient", &[]),
            json!({
                "kind": "logical", "derivation": "specialization", "type": "http://example.org/lab.order",
                "baseDefinition": format!("{CORE}/Element"),
                "differential": {"element": [{"id": path, "path": path}]},
            }),
        );
        errors(&validator(FhirVersion::R4, &[]), &model, &[]).contains(&format!("structure-path at {FIRST}"))
    };
    assert!(!is_refused("lab.order"));
    assert!(is_refused("lab.orders"));
}

#[test]
fn a_missing_base_is_not_checked() {
    let orphan = with(patient(json!({"id": "Patient.nome"})), json!({"baseDefinition": OTHER}));
    let findings = findings(&validator(FhirVersion::R4, &[]), &orphan, &[]);
    assert_eq!(of_severity(&findings, Severity::Error), [""; 0]);
    assert!(
        of_severity(&findings, Severity::NotChecked)
            .contains(&format!("definition-missing at {ROOT}.baseDefinition"))
    );
}

#[test]
fn a_slicing_is_of_a_list_and_by_something_in_it() {
    let sliced = |id: &str, code: &str, path: &str| {
        let slicing = json!({"discriminator": [{"type": "value", "path": path}], "rules": "open"});
        patient(json!({"id": id, "type": [{"code": code}], "slicing": slicing}))
    };
    passes(&[], sliced("Patient.identifier", "Identifier", "system"));
    fails(
        &[],
        sliced("Patient.identifier", "Identifier", "code"),
        "structure-discriminator",
        &format!("{FIRST}.slicing.discriminator[0]"),
    );
    fails(&[], sliced("Patient.gender", "code", "$this"), "structure-slicing", &format!("{FIRST}.slicing"));
}

#[test]
fn profiles_and_limits_fit_the_type() {
    let name = |changes: Value| {
        patient(with(json!({"id": "Patient.name", "type": [{"code": "HumanName"}]}), changes))
    };
    let profiled =
        |url: &str| name(json!({"type": [{"code": "HumanName", "profile": [format!("{CORE}/{url}")]}]}));
    passes(&[], profiled("HumanName"));
    fails(&[], profiled("Address"), "structure-type-profile", &format!("{FIRST}.type[0].profile[0]"));
    passes(&[], name(json!({"id": "Patient.name.family", "type": [{"code": "string"}], "maxLength": 9})));
    fails(&[], name(json!({"maxLength": 9})), "structure-constraint-type", FIRST);

    let holding = |list: &str| {
        let ty = json!({"code": "Extension", "profile": [format!("{CORE}/patient-birthPlace")]});
        patient(json!({"id": format!("Patient.{list}:place"), "type": [ty]}))
    };
    passes(&[], holding("extension"));
    fails(
        &[],
        holding("modifierExtension"),
        "structure-type-profile",
        &format!("{FIRST}.type[0].profile[0]"),
    );

    let focus = |target: &str| {
        let ty = json!({"code": "Reference", "targetProfile": [format!("{CORE}/{target}")]});
        structure("Observation", &[json!({"id": "Observation.focus", "type": [ty]})])
    };
    passes(&[], focus("Group"));
    fails(&[], focus("Address"), "structure-target-profile", &format!("{FIRST}.type[0].targetProfile[0]"));
}

#[test]
fn a_binding_is_to_a_value_set_within_the_required_one() {
    let gender = |url: &str| {
        patient(json!({"id": "Patient.gender", "binding": {"strength": "required", "valueSet": url}}))
    };
    let include =
        json!({"system": "http://hl7.org/fhir/administrative-gender", "concept": [{"code": "other"}]});
    passes(
        &[json!({"resourceType": "ValueSet", "url": OTHER, "compose": {"include": [include]}})],
        gender(OTHER),
    );
    fails(&[], gender("http://hl7.org/fhir/ValueSet/name-use"), "structure-binding-wider", ROOT);
    fails(&[], gender("http://hl7.org/fhir/name-use"), "structure-binding", &format!("{FIRST}.binding"));
}

#[test]
fn an_invariant_has_its_own_key_and_an_expression_that_can_work() {
    let name = |changes: Value| {
        let invariant =
            json!({"key": "own-1", "severity": "error", "human": "A rule", "expression": "family.exists()"});
        patient(json!({"id": "Patient.name", "constraint": [with(invariant, changes)]}))
    };
    let place = format!("{FIRST}.constraint[0]");
    passes(&[], name(json!({})));
    fails(&[], name(json!({"key": "obs-6"})), "structure-invariant-key", &place);
    fails(&[], name(json!({"source": OTHER})), "structure-invariant-source", &place);
    for expression in ["surname.exists()", "family.("] {
        let doubtful = name(json!({"expression": expression}));
        let found = findings(&validator(FhirVersion::R4, &[]), &doubtful, &[]);
        assert!(
            of_severity(&found, Severity::Warning)
                .contains(&format!("structure-invariant-doubtful at {place}"))
        );
        let published = with(doubtful.clone(), json!({"snapshot": doubtful["differential"]}));
        fails(&[], published, "structure-invariant", "StructureDefinition.snapshot.element[0].constraint[0]");
    }
}

#[test]
fn an_extension_fixes_its_url_and_stands_on_real_elements() {
    let good = || extension("Patient.name.family", PROFILE);
    passes(&[], good());
    fails(&[], extension("Patient", OTHER), "structure-extension-url", ROOT);
    fails(&[], extension("Patient.nome", PROFILE), "structure-context", "StructureDefinition.context[0]");
    let invariant = json!({"contextInvariant": ["gender.exists()"]});
    passes(&[], with(extension("Patient", PROFILE), invariant.clone()));
    fails(
        &[],
        with(good(), invariant),
        "structure-context-invariant",
        "StructureDefinition.contextInvariant[0]",
    );
    let misplaced = with(patient(json!({"id": "Patient"})), json!({"context": good()["context"]}));
    fails(&[], misplaced, "structure-context-misplaced", "StructureDefinition.context[0]");

    let parent = [with(extension("Patient", OTHER), json!({"url": OTHER}))];
    let child = |url: &str| with(extension("Patient", url), json!({"baseDefinition": OTHER}));
    passes(&parent, child(OTHER));
    fails(&parent, child(PROFILE), "structure-fixed", &format!("{FIRST}.fixed.ofType(uri)"));
}

/// The errors of one family, since the extensions that these tests use are in a package of their own.
fn codes_starting(prefix: &str, loaded: &[Value], resource: &Value) -> Vec<String> {
    let mut errors = errors(&validator(FhirVersion::R4, loaded), resource, &[]);
    errors.retain(|error| error.starts_with(prefix));
    errors
}

#[test]
fn a_claim_of_compliance_is_held_to_the_other_profile() {
    let strict = [with(patient(json!({"id": "Patient.name", "min": 1})), json!({"url": OTHER}))];
    let claim = json!({"extension": [{"url": format!("{CORE}/structuredefinition-compliesWithProfile"), "valueCanonical": OTHER}]});
    let check = |min: u32| {
        codes_starting(
            "structure-",
            &strict,
            &with(patient(json!({"id": "Patient.name", "min": min})), claim.clone()),
        )
    };
    assert_eq!(check(2), [""; 0]);
    assert_eq!(check(0), [format!("structure-compliance at {ROOT}")]);
}

#[test]
fn an_obligation_profile_changes_nothing_that_is_valid() {
    let flag = json!({"url": format!("{CORE}/obligation-profile"), "valueBoolean": true});
    let flagged = |element: Value| with(patient(element), json!({"extension": [flag]}));
    let supported = flagged(json!({"id": "Patient.name", "mustSupport": true}));
    assert_eq!(codes_starting("obligation", &[], &supported), [""; 0]);
    let required = flagged(json!({"id": "Patient.name", "min": 1}));
    assert_eq!(codes_starting("obligation", &[], &required), [format!("obligation-profile at {FIRST}.min")]);

    let inherits =
        json!({"extension": [{"url": format!("{CORE}/inherit-obligations"), "valueCanonical": OTHER}]});
    let heir = with(patient(json!({"id": "Patient"})), inherits);
    assert_eq!(
        codes_starting("obligation", &[with(supported.clone(), json!({"url": OTHER}))], &heir),
        [""; 0]
    );
    let plain = with(supported, json!({"url": OTHER, "extension": null}));
    assert_eq!(
        codes_starting("obligation", &[plain], &heir),
        [format!("obligation-inheritance at {ROOT}.extension[0]")]
    );
}

const GENDER: &str = "http://hl7.org/fhir/SearchParameter/individual-gender";

#[test]
fn a_search_parameter_fits_its_bases_and_its_parent() {
    let parameter = |changes: Value| {
        let good = json!({
            "resourceType": "SearchParameter", "url": OTHER, "name": "Test", "status": "draft", "description": "Gender",
            "code": "gender", "base": ["Patient"], "type": "token", "expression": "Patient.gender", "derivedFrom": GENDER,
        });
        with(good, changes)
    };
    passes(&[], parameter(json!({})));
    for expression in ["Patient.sex", "Patient.(", "Patient.gender | Group.name"] {
        fails(
            &[],
            parameter(json!({"expression": expression})),
            "search-expression",
            "SearchParameter.expression",
        );
    }
    fails(&[], parameter(json!({"type": "composite"})), "search-components", "SearchParameter");
    fails(&[], parameter(json!({"type": "string"})), "search-derivation", "SearchParameter");
    fails(&[], parameter(json!({"base": ["Patient", "Group"]})), "search-derivation", "SearchParameter");
}

#[test]
fn a_capability_statement_gives_a_parameter_its_defined_type() {
    let statement = |ty: &str| {
        let resource =
            json!({"type": "Patient", "searchParam": [{"name": "gender", "definition": GENDER, "type": ty}]});
        json!({
            "resourceType": "CapabilityStatement", "status": "draft", "date": "2020", "kind": "requirements", "description": "A server",
            "fhirVersion": "4.0.1", "format": ["json"], "rest": [{"mode": "server", "resource": [resource]}],
        })
    };
    passes(&[], statement("token"));
    fails(
        &[],
        statement("string"),
        "capability-search-type",
        "CapabilityStatement.rest[0].resource[0].searchParam[0]",
    );
}

#[test]
fn a_guide_names_its_dependencies_properly() {
    let uri = "http://fhir-assay.example/ImplementationGuide/base";
    let guide = |changes: Value| {
        json!({
            "resourceType": "ImplementationGuide", "url": OTHER, "name": "Test", "status": "draft", "packageId": "a.b", "fhirVersion": ["4.0.1"],
            "dependsOn": [with(json!({"uri": uri, "packageId": "a.base", "version": "1.0.0"}), changes)],
        })
    };
    passes(&[], guide(json!({})));
    for changes in [
        json!({"uri": OTHER}),
        json!({"uri": format!("{uri}|")}),
        json!({"packageId": "base"}),
        json!({"version": "1 0"}),
    ] {
        fails(&[], guide(changes), "guide-dependency", "ImplementationGuide.dependsOn[0]");
    }
    let of_hl7 = with(guide(json!({})), json!({"url": "http://hl7.org/fhir/uv/x/ImplementationGuide/x"}));
    fails(&[], of_hl7, "guide-hl7-metadata", "ImplementationGuide");
}

#[test]
fn an_operation_agrees_with_the_profile_of_its_parameters() {
    let loaded = [profile(
        "Parameters",
        &[
            json!({"id": "Parameters.parameter", "slicing": {"discriminator": [{"type": "value", "path": "name"}], "rules": "open"}}),
            json!({"id": "Parameters.parameter:size", "min": 1, "max": "1"}),
            json!({"id": "Parameters.parameter:size.name", "fixedString": "size"}),
            json!({"id": "Parameters.parameter:size.value[x]", "min": 1, "type": [{"code": "integer"}]}),
        ],
    )];
    let operation = |changes: Value| {
        json!({
            "resourceType": "OperationDefinition", "name": "Test", "status": "draft", "kind": "operation", "code": "test",
            "system": true, "type": false, "instance": false, "inputProfile": PROFILE,
            "parameter": [with(json!({"name": "size", "use": "in", "min": 1, "max": "1", "type": "integer"}), changes)],
        })
    };
    passes(&loaded, operation(json!({})));
    for changes in [json!({"min": 0}), json!({"max": "*"}), json!({"type": "string"})] {
        fails(&loaded, operation(changes), "operation-profile", "OperationDefinition.parameter[0]");
    }
    let link = "OperationDefinition.inputProfile";
    fails(&[profile("Patient", &[])], operation(json!({})), "operation-profile-type", link);
    fails(&[], operation(json!({})), "operation-profile-unknown", link);
    let offline = Validator::new(definitions(FhirVersion::R4, &[], &["a.b#1.0.0"]), Options::default());
    assert_eq!(errors(&offline, &operation(json!({})), &[]), [""; 0]);
}

fn concept(code: &str) -> Value {
    json!({"coding": [{"system": "http://fhir-assay.example/codes", "code": code}]})
}

#[test]
fn a_stratifier_names_cql_that_its_library_defines() {
    // <library><statements><def name="Age"/></statements></library>
    let elm = "PGxpYnJhcnk+PHN0YXRlbWVudHM+PGRlZiBuYW1lPSJBZ2UiLz48L3N0YXRlbWVudHM+PC9saWJyYXJ5Pg==";
    let library = [
        json!({"resourceType": "Library", "url": OTHER, "content": [{"contentType": "application/elm+xml", "data": elm}]}),
    ];
    let measure = |name: &str| {
        let stratifier = json!({"criteria": {"language": "text/cql", "expression": name}});
        json!({"resourceType": "Measure", "status": "draft", "library": [OTHER], "group": [{"stratifier": [stratifier]}]})
    };
    passes(&library, measure("Age"));
    fails(&library, measure("Height"), "measure-criteria", "Measure.group[0].stratifier[0].criteria");
    fails(&[], measure("Age"), "measure-criteria", "Measure.group[0].stratifier[0].criteria");
}

#[test]
fn a_measure_report_follows_its_measure() {
    let measure = [
        json!({"resourceType": "Measure", "url": OTHER, "scoring": concept("proportion"), "group": [{"population": [{"code": concept("seen")}]}]}),
    ];
    let population = |code: &str| json!({"code": concept(code), "count": 1});
    let report = |changes: Value| {
        let group =
            with(json!({"population": [population("seen")], "measureScore": {"value": 0.5}}), changes);
        json!({"resourceType": "MeasureReport", "status": "complete", "type": "summary", "measure": OTHER, "period": {"start": "2020"}, "group": [group]})
    };
    passes(&measure, report(json!({})));
    for (changes, code, place) in [
        (json!({"population": null}), "missing", ""),
        (json!({"population": [population("other")]}), "unmatched", ".population[0]"),
        (json!({"population": [population("seen"), population("seen")]}), "unmatched", ".population[1]"),
        (json!({"measureScore": null}), "score", ""),
        (json!({"measureScore": {"value": 2}}), "score", ".measureScore.value"),
        (json!({"measureScore": {"value": 1, "unit": "%"}}), "score", ".measureScore.unit"),
    ] {
        fails(
            &measure,
            report(changes),
            &format!("measure-report-{code}"),
            &format!("MeasureReport.group[0]{place}"),
        );
    }
    let listing = with(report(json!({})), json!({"type": "subject-list"}));
    fails(&measure, listing, "measure-report-subjects", "MeasureReport.group[0].population[0]");
}

#[test]
fn a_pattern_holds_the_one_that_it_replaces() {
    let named = |pattern| patient(json!({"id": "Patient.name", "patternHumanName": pattern}));
    let base = [with(named(json!({"use": "usual"})), json!({"url": OTHER}))];
    let derived = |pattern| with(named(pattern), json!({"baseDefinition": OTHER}));
    passes(&base, derived(json!({"use": "usual", "text": "a"})));
    fails(
        &base,
        derived(json!({"text": "a"})),
        "structure-fixed",
        &format!("{FIRST}.pattern.ofType(HumanName)"),
    );
}
