use std::cell::RefCell;

use assay_fhir::Node;
use assay_fhirpath::{Expression, Host, HostFunction, Item};
use chrono::{DateTime, FixedOffset};

use crate::{OBSERVATION, PATIENT, compiled, document, expect, render};

struct Clinic<'a> {
    elsewhere: Node<'a>,
    log: RefCell<Vec<String>>,
}

impl<'a> Host<'a> for Clinic<'a> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        match name {
            "weight" => Ok(Some(vec![self.elsewhere.into()])),
            "broken" => Err("it has no value yet".to_owned()),
            _ => Ok(None),
        }
    }

    fn now(&self) -> DateTime<FixedOffset> {
        "2030-01-02T03:04:05.678912-05:00".parse().unwrap()
    }

    fn resolve(&self, reference: &str) -> Option<Node<'a>> {
        reference.ends_with("/elsewhere").then_some(self.elsewhere)
    }

    fn trace(&self, name: &str, items: &[Item<'a>]) {
        self.log.borrow_mut().push(format!("{name}: {}", items.len()));
    }

    fn member_of(&self, item: &Item<'a>, value_set: &str) -> Result<Option<bool>, String> {
        Ok(item.text().map(|code| value_set.contains(&*code)))
    }

    fn subsumes(&self, ancestor: &Item<'a>, descendant: &Item<'a>) -> Result<Option<bool>, String> {
        Ok(descendant
            .text()
            .zip(ancestor.text())
            .map(|(descendant, ancestor)| descendant.starts_with(&*ancestor)))
    }

    fn conforms_to(&self, node: Node<'a>, profile: &str) -> Result<bool, String> {
        Ok(Item::from(node).type_name() == profile)
    }

    fn is_in_slice(&self, node: Node<'a>, _: &str, slice: &str) -> Result<bool, String> {
        Ok(Item::from(node).to_json().contains(slice))
    }

    fn element_definition(&self, _: Node<'a>) -> Result<Option<Node<'a>>, String> {
        Ok(Some(self.elsewhere))
    }

    fn call(
        &self,
        name: &str,
        input: &[Item<'a>],
        arguments: &[Vec<Item<'a>>],
    ) -> Result<Vec<Item<'a>>, String> {
        Ok(vec![Item::string(format!("{name} {} {}", input.len(), arguments[0].len()))])
    }

    fn casts_collections(&self) -> bool {
        true
    }
}

#[test]
fn a_host_answers_what_the_data_cannot() {
    let (patient, observation) = (document(PATIENT), document(OBSERVATION));
    let functions = [HostFunction { name: "field", min_arguments: 1, max_arguments: 1 }];
    let run = |source: &str| {
        let expression = Expression::compile_with(source, &functions).unwrap();
        let host = Clinic { elsewhere: observation.root(), log: RefCell::default() };
        let result = render(&expression, &[patient.root().into()], &host);
        result + &host.log.take().concat()
    };
    for (source, expected) in [
        ("%weight.status", r#""final""#),
        ("%broken", "error: it has no value yet"),
        ("%other", "error: there is no variable %other"),
        ("%loinc", r#""http://loinc.org""#),
        ("now() | today() | timeOfDay()", r#""2030-01-02T03:04:05.678-05:00","2030-01-02","03:04:05.678""#),
        (
            "(generalPractitioner | managingOrganization).resolve().type().name",
            r#""Observation","Organization""#,
        ),
        ("name.trace('given', given).count()", "3given: 5"),
        ("gender.memberOf('female') | gender.memberOf('other')", "true,false"),
        ("'a'.subsumes('ab') | 'a'.subsumedBy('ab')", "true,false"),
        ("conformsTo('Patient') | conformsTo('Person')", "true,false"),
        ("name.slice('profile', 'usual').given", r#""Annie""#),
        ("gender.elementDefinition().status", r#""final""#),
        ("name.field(name.given)", r#""field 3 5""#),
        ("name.as(HumanName).count()", "3"),
    ] {
        assert_eq!(run(source), expected, "{source}");
    }
    assert!(Expression::compile_with("field()", &functions).is_err());
    assert!(Expression::compile("field(1)").is_err());
}

#[test]
fn without_a_host_such_questions_are_errors() {
    expect(
        PATIENT,
        "
        gender.memberOf('http://example.org/set') => error: memberOf() needs a terminology service
        gender.subsumes(gender) => error: subsumes() and subsumedBy() need
        conformsTo('http://example.org/profile') => error: conformsTo() needs a validator
        name.slice('http://example.org/profile', 'a') => error: slice() needs a validator
        name.elementDefinition() => error: elementDefinition() needs
        photo.memberOf('http://example.org/set') =>
    ",
    );
}

#[test]
fn an_expression_is_shared_among_threads() {
    let expression = compiled("'abc'.matches('b')");
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(render(&expression, &[], &assay_fhirpath::NoHost), "true"));
        }
    });
}
