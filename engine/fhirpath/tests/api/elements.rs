use assay_fhir::{Document, FhirVersion, Format};
use assay_fhirpath::{Item, NoHost};

use crate::{OBSERVATION, PATIENT, compiled, document, expect};

#[test]
fn paths_are_lenient() {
    expect(
        PATIENT,
        r#"
        Patient.name.family => "Doe","Doe"
        Resource.id => "p1"
        Observation.id =>
        name.surname =>
        shoeSize.eu + 1 => 39
        shoeSize.wide and true => true
        shoeSize.us =>
        text.div.htmlChecks() => true
    "#,
    );
    expect(
        OBSERVATION,
        "
        value.value => 70.50
        valueQuantity.value => 70.50
        valueString =>
        component.valueInteger => 3
    ",
    );
}

#[test]
fn a_date_element_compares_with_a_string() {
    expect(
        OBSERVATION,
        "
        effective = '2024-06-01' => true
        effective = '2024-06-02' => false
        '2024-06' != effective => true
        issued = '2024-06-01T10:00:00+02:00' => true
        issued = '2024-06-01T08:00:00Z' => false
        issued = @2024-06-01T08:00:00Z => true
        @2024-06-01 = '2024-06-01' => false
        effective > '2024-05-31' => true
        effective > '2024-06-02' => false
        effective > 'June' => error: dateTime cannot be compared with String
        effective.startsWith('2024') => true
    ",
    );
}

#[test]
fn types_follow_the_model() {
    expect(
        PATIENT,
        r#"
        gender is string => true
        gender is uri => false
        gender.ofType(code).count() | gender.ofType(string).count() => 1,0
        $this is DomainResource => true
        contained is Patient => false
        contained.ofType(Resource).name => "Clinic"
        name.first().is(humanName) => true
        name.first().is(coding) => false
        gender is Cod => error: there is no type `Cod`
        name.first().as(HumanName).family => "Doe"
        name.as(HumanName) => error: the input of `as` must be a single item
        gender.type().select(namespace | name | baseType) => "FHIR","code","FHIR.string"
        gender.getValue().type().name => "String"
        1 'g' is Quantity => true
        1 'g' is FHIR.Quantity => false
    "#,
    );
}

#[test]
fn stu3_casts_a_collection() {
    let patient = Document::parse(PATIENT, Format::Json, FhirVersion::Stu3).unwrap();
    let expression = compiled("name.as(HumanName)");
    assert_eq!(expression.evaluate(&[patient.root().into()], FhirVersion::Stu3, &NoHost).unwrap().len(), 3);
}

#[test]
fn primitives_have_extensions_and_may_lack_a_value() {
    expect(
        PATIENT,
        r#"
        birthDate.extension('http://example.org/time').value => "06:30:00"
        birthDate.extension('http://example.org/other') =>
        birthDate.hasValue() => true
        deceased.hasValue() => false
        name.hasValue() => false
        deceased.exists() => true
        deceased = true =>
        deceased.not() =>
        checkModifiers('http://example.org/careful').id => "p1"
        checkModifiers('http://example.org/other') => error: checkModifiers() found
    "#,
    );
}

#[test]
fn complex_elements_compare_by_content() {
    expect(
        PATIENT,
        "
        name[0] = name[1] => true
        name[0] = name[2] => false
        name[0] ~ name[1] => true
        name[0] ~ name[2] => false
        name.isDistinct() => false
        name.tail().isDistinct() => true
    ",
    );
    expect(
        OBSERVATION,
        r#"
        code ~ method => true
        code = method => false
        code ~ bodySite => false
        value = component[0].value => true
        value > 156 '[lb_av]' => false
        value > 155 '[lb_av]' => true
        value.toString() => "70.50 'kg'"
        component[1].value.select($this = 40 years and $this = 40 'a') => true
        component[1].value > 41 years => false
        effective - component[1].value => "1984-06-01"
    "#,
    );
}

#[test]
fn items_describe_themselves() {
    let observation = document(OBSERVATION);
    let expression = compiled("component[0].value.value.combine(component[2]).combine(2 days).combine(true)");
    let items = expression.evaluate(&[observation.root().into()], FhirVersion::R4, &NoHost).unwrap();
    let described: Vec<_> =
        items.iter().map(|item| (item.type_name(), item.text(), item.to_json())).collect();
    assert_eq!(
        described,
        [
            ("decimal", Some("7.05e4".into()), "7.05e4".into()),
            ("BackboneElement", None, r#"{"valueInteger":3}"#.into()),
            ("Quantity", Some("2 days".into()), r#""2 days""#.into()),
            ("Boolean", Some("true".into()), "true".into()),
        ]
    );
    assert_eq!(items.iter().map(Item::is_number).collect::<Vec<_>>(), [true, false, false, false]);
    assert_eq!(items.iter().map(Item::as_bool).collect::<Vec<_>>(), [None, None, None, Some(true)]);
}
