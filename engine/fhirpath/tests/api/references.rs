use assay_fhir::FhirVersion;
use assay_fhirpath::NoHost;

use crate::{PATIENT, compiled, document, expect, render};

const BUNDLE: &str = r#"{"resourceType": "Bundle", "id": "b", "type": "collection", "entry": [
  {"fullUrl": "urn:uuid:1", "resource": {"resourceType": "Patient", "id": "a"}},
  {"fullUrl": "http://one.example/Patient/b",
   "resource": {"resourceType": "Patient", "id": "b", "meta": {"versionId": "1"}, "gender": "male"}},
  {"fullUrl": "http://two.example/Patient/b",
   "resource": {"resourceType": "Patient", "id": "b", "meta": {"versionId": "2"}, "gender": "other"}},
  {"fullUrl": "http://two.example/List/l", "resource": {"resourceType": "List", "id": "l",
   "contained": [{"resourceType": "Basic", "id": "c", "subject": {"reference": "Patient/a"}}],
   "entry": [{"item": {"reference": "urn:uuid:1"}}, {"item": {"reference": "urn:uuid:2"}},
             {"item": {"reference": "Patient/b"}}, {"item": {"reference": "Group/b"}},
             {"item": {"reference": "Patient/b/_history/1"}}, {"item": {"reference": "Patient/b/_history/3"}},
             {"item": {"reference": "http://one.example/Patient/b"}},
             {"item": {"reference": "http://three.example/Patient/b"}}]}}]}"#;

#[test]
fn resolves_within_a_bundle() {
    expect(
        BUNDLE,
        r#"
        entry[3].resource.entry[0].item.resolve().id => "a"
        entry[3].resource.entry[1].item.resolve() =>
        entry[3].resource.entry[2].item.resolve().gender => "other"
        entry[3].resource.entry[3].item.resolve() =>
        entry[3].resource.entry[4].item.reference.resolve().gender => "male"
        entry[3].resource.entry[5].item.resolve() =>
        entry[3].resource.entry[6].item.resolve().gender => "male"
        entry[3].resource.entry[7].item.resolve() =>
        entry[3].resource.contained.subject.resolve().id => "a"
        ('Patient/' + 'a').resolve().id => "a"
    "#,
    );
}

#[test]
fn resolves_contained_resources() {
    expect(
        PATIENT,
        r#"
        managingOrganization.resolve().name => "Clinic"
        managingOrganization.resolve().partOf.resolve().id => "p1"
        '#other'.resolve() =>
        generalPractitioner.resolve() =>
    "#,
    );
}

#[test]
fn resource_variables_derive_from_the_focus() {
    let bundle = document(BUNDLE);
    let (path, variables) = (
        compiled("entry[3].resource.contained.subject"),
        compiled("%context.reference | %resource.id | %rootResource.id"),
    );
    let focus = path.evaluate(&[bundle.root().into()], FhirVersion::R4, &NoHost).unwrap();
    assert_eq!(render(&variables, &focus, &NoHost), r#""Patient/a","c","l""#);
    assert_eq!(render(&variables, &[], &NoHost), "");
}

#[test]
fn what_a_loop_shares_is_not_confused_with_what_varies() {
    expect(
        BUNDLE,
        r#"
        ('a' | 'z').select($this in %resource.entry.resource.id) => true,false
        ('a' | 'z').select(%resource.entry.resource.id contains $this) => true,false
        ('a' | 'z').select(%resource.id & $this) => "ba","bz"
        (0 | 3).select(%resource.entry[$this].resource.id) => "a","l"
        (0 | 3).select(%resource.entry.skip($index).count()) => 4,3
        entry.resource.select(%resource.id = id) => false,true,true,false
        ('a' | 'b').select(defineVariable('x').select(%resource.entry.where(resource.id = %x).count())) => 1,2
    "#,
    );
}
