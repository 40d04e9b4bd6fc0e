//! StructureDefinitions.

use assay_fhir::FhirVersion;
use assay_validator::Severity;
use serde_json::{Value, json};

use crate::common::{PROFILE, errors, findings, of_severity, validator, with};
use crate::{CORE, OTHER, fails, passes, structure};

const ROOT: &str = "StructureDefinition";
const FIRST: &str = "StructureDefinition.differential.element[0]";

fn patient(element: Value) -> Value {
    structure("Patient", &[element])
}

fn extension(context: &str, url: &str) -> Value {
    let changes = json!({"kind": "complex-type", "context": [{"type": "element", "expression": context}]});
    with(structure("Extension", &[json!({"id": "Extension.url", "fixedUri": url})]), changes)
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
