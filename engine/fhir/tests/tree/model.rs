use assay_fhir::FhirVersion::{self, R4, R5, Stu3};
use assay_fhir::{Name, SystemType, Type};

fn named(name: &str) -> Type {
    R4.type_named(name).unwrap()
}

#[test]
fn resource_types_depend_on_the_version() {
    assert!(Stu3.is_resource_type("ProcedureRequest") && !R4.is_resource_type("ProcedureRequest"));
    assert!(R5.is_resource_type("TestPlan") && !R4.is_resource_type("TestPlan"));
    assert!(["Resource", "HumanName", "patient", ""].iter().all(|name| !R4.is_resource_type(name)));
    let concrete =
        |version: FhirVersion| version.types().filter(|ty| version.is_resource_type(ty.name())).count();
    assert_eq!(FhirVersion::ALL.map(concrete), [117, 146, 141, 158]);
}

#[test]
fn types_know_their_ancestry() {
    let ancestry = |ty: Type| ty.ancestry().map(Type::name).collect::<Vec<_>>().join(" ");
    assert_eq!(ancestry(named("Patient")), "Patient DomainResource Resource");
    assert_eq!(ancestry(R5.type_named("code").unwrap()), "code string PrimitiveType DataType Element Base");
    assert!(named("Age").is_a(Name::known("Quantity")) && !named("Quantity").is_a(Name::known("Age")));
}

#[test]
fn only_primitives_have_a_system_type() {
    assert_eq!(named("positiveInt").system_type(), Some(SystemType::Integer));
    assert_eq!(named("instant").system_type(), Some(SystemType::DateTime));
    assert_eq!(named("canonical").system_type(), Some(SystemType::String));
    assert_eq!(named("Quantity").system_type(), None);
}

#[test]
fn elements_have_cardinality_and_types() {
    let (deceased, link) =
        (named("Patient").element("deceased").unwrap(), named("Patient").element("link").unwrap());
    assert_eq!(deceased.types().map(Type::name).collect::<Vec<_>>(), ["boolean", "dateTime"]);
    assert_eq!((deceased.is_choice(), deceased.min(), deceased.max()), (true, 0, Some(1)));
    assert_eq!((link.is_choice(), link.is_modifier(), link.max()), (false, true, None));
    assert_eq!(named("Observation").element("status").unwrap().min(), 1);
    assert_eq!(named("Patient").element("deceasedBoolean"), None);
    assert_eq!(named("Patient").element_for_key("deceasedBoolean"), Some((deceased, named("boolean"))));
}

#[test]
fn a_content_reference_shares_the_backbones_type() {
    let item_of = |owner: Type| owner.element("item").unwrap().types().next().unwrap();
    let item = item_of(named("Questionnaire"));
    assert_eq!(
        (item.name(), item.path(), item.is_backbone()),
        ("BackboneElement", "Questionnaire.item", true)
    );
    assert_eq!(item_of(item), item);
    assert_ne!(item_of(named("QuestionnaireResponse")), item);
}

#[test]
fn every_type_and_element_is_found_by_its_name() {
    for version in FhirVersion::ALL {
        for ty in version.types() {
            assert_eq!(version.type_named(ty.name()), Some(ty));
            for element in ty.elements() {
                assert_eq!((ty.element(element.name()), element.owner()), (Some(element), ty));
                assert!(element.types().len() > 0 && element.types().all(|it| it.version() == version));
            }
        }
    }
    assert_eq!(Name::lookup("Patiant"), None);
}
