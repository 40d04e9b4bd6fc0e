//! Questionnaires, and responses against them.

mod common;

use assay_fhir::FhirVersion::{R4, R5, Stu3};
use assay_validator::Severity;
use common::{errors, findings, of_severity, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];
const URL: &str = "http://a.test/form";

fn form(items: Value) -> Value {
    json!({"resourceType": "Questionnaire", "url": URL, "status": "active", "item": items})
}

fn response(items: Value) -> Value {
    json!({"resourceType": "QuestionnaireResponse", "questionnaire": URL, "status": "completed", "item": items})
}

fn check(questions: &Value, items: Value) -> Vec<String> {
    let found = errors(&validator(R4, &[form(questions.clone())]), &response(items), &[]);
    found.iter().map(|it| it.replace("response-", "").replace("QuestionnaireResponse", "$")).collect()
}

fn text(link_id: &str) -> Value {
    json!({"linkId": link_id, "answer": [{"valueString": "a"}]})
}

fn extension(name: &str, key: &str, value: impl Into<Value>) -> Value {
    let base = if name.starts_with("sdc-") { "http://hl7.org/fhir/uv/sdc" } else { "http://hl7.org/fhir" };
    json!([{"url": format!("{base}/StructureDefinition/{name}"), key: value.into()}])
}

#[test]
fn items_follow_the_questionnaire() {
    let questions = json!([
        {"linkId": "a", "type": "string", "required": true, "text": "Name"},
        {"linkId": "g", "type": "group", "item": [{"linkId": "b", "type": "string"}]},
    ]);
    let group = json!({"linkId": "g", "item": [text("b")]});
    assert_eq!(check(&questions, json!([text("a"), group])), NONE);
    for (items, expected) in [
        (json!([text("a"), text("z")]), "item-unknown at $"),
        (json!([group, text("a")]), "item-misplaced at $"),
        (json!([text("a"), text("b")]), "item-misplaced at $"),
        (json!([text("a"), text("g")]), "item-misplaced at $.item[1]"),
        (json!([group]), "item-required at $"),
        (json!([{"linkId": "a"}]), "item-required at $.item[0]"),
        (json!([text("a"), group, group]), "item-count at $"),
        (
            json!([{"linkId": "a", "answer": [{"valueString": "a"}, {"valueString": "b"}]}]),
            "item-count at $.item[0]",
        ),
        (json!([{"linkId": "a", "text": "Age", "answer": [{"valueString": "a"}]}]), "item-text at $.item[0]"),
    ] {
        assert_eq!(check(&questions, items), [expected]);
    }
}

#[test]
fn an_unfinished_response_may_lack_required_answers() {
    let validator = validator(R4, &[form(json!([{"linkId": "a", "type": "string", "required": true}]))]);
    let mut response = response(json!([{"linkId": "a"}]));
    assert_eq!(errors(&validator, &response, &[]).len(), 1);
    response["status"] = "in-progress".into();
    assert_eq!(errors(&validator, &response, &[]), NONE);
}

#[test]
fn an_answer_meets_its_questions_type_options_and_limits() {
    let coding =
        |code| json!({"valueCoding": {"system": "http://hl7.org/fhir/administrative-gender", "code": code}});
    let grams = |value, code| json!({"system": "http://unitsofmeasure.org", "value": value, "code": code});
    let file = |content_type, data| json!({"valueAttachment": {"contentType": content_type, "data": data}});
    let limited =
        |kind, name, key, limit: Value| json!({"type": kind, "extension": extension(name, key, limit)});
    let string = |value| json!({"valueString": value});
    for (mut question, good, bad, code) in [
        (json!({"type": "integer"}), json!([{"valueInteger": 1}]), json!([string("1")]), "answer-type"),
        (
            json!({"type": "choice", "answerOption": [coding("male")]}),
            json!([coding("male")]),
            json!([coding("other")]),
            "answer-option",
        ),
        (
            json!({"type": "open-choice", "answerOption": [coding("male")]}),
            json!([string("a")]),
            json!([coding("other")]),
            "answer-option",
        ),
        (
            json!({"type": "choice", "answerValueSet": "http://hl7.org/fhir/ValueSet/administrative-gender"}),
            json!([coding("male")]),
            json!([{"valueCoding": {"system": "http://hl7.org/fhir/publication-status", "code": "draft"}}]),
            "answer-option",
        ),
        (
            json!({"type": "string", "maxLength": 2}),
            json!([string("ab")]),
            json!([string("abc")]),
            "answer-limit",
        ),
        (
            limited("string", "minLength", "valueInteger", json!(2)),
            json!([string("ab")]),
            json!([string("a")]),
            "answer-limit",
        ),
        (
            limited("string", "regex", "valueString", json!("a+")),
            json!([string("aa")]),
            json!([string("ab")]),
            "answer-limit",
        ),
        (
            limited("integer", "minValue", "valueInteger", json!(2)),
            json!([{"valueInteger": 2}]),
            json!([{"valueInteger": 1}]),
            "answer-limit",
        ),
        (
            limited("date", "maxValue", "valueDate", json!("2020-06")),
            json!([{"valueDate": "2020-05-31"}]),
            json!([{"valueDate": "2021"}]),
            "answer-limit",
        ),
        (
            limited("decimal", "maxDecimalPlaces", "valueInteger", json!(1)),
            json!([{"valueDecimal": 1.5}]),
            json!([{"valueDecimal": 1.25}]),
            "answer-limit",
        ),
        (
            limited("quantity", "sdc-questionnaire-maxQuantity", "valueQuantity", grams(1, "kg")),
            json!([{"valueQuantity": grams(900, "g")}]),
            json!([{"valueQuantity": grams(1100, "g")}]),
            "answer-limit",
        ),
        (
            limited("quantity", "questionnaire-unitOption", "valueCoding", json!({"code": "g"})),
            json!([{"valueQuantity": grams(1, "g")}]),
            json!([{"valueQuantity": grams(1, "kg")}]),
            "answer-limit",
        ),
        (
            limited("attachment", "mimeType", "valueCode", json!("image/png")),
            json!([file("image/png", "AAAA")]),
            json!([file("text/plain", "AAAA")]),
            "answer-limit",
        ),
        (
            limited("attachment", "maxSize", "valueDecimal", json!(3)),
            json!([file("image/png", "AAAA")]),
            json!([file("image/png", "AAAAAA==")]),
            "answer-limit",
        ),
        (
            limited("string", "questionnaire-maxOccurs", "valueInteger", json!(1)),
            json!([string("a")]),
            json!([string("a"), string("b")]),
            "item-count",
        ),
        (
            limited("string", "questionnaire-minOccurs", "valueInteger", json!(2)),
            json!([string("a"), string("b")]),
            json!([string("a")]),
            "item-count",
        ),
    ] {
        (question["linkId"], question["repeats"]) = ("a".into(), true.into());
        let check = |answers| check(&json!([question]), json!([{"linkId": "a", "answer": answers}]));
        assert_eq!(check(good), NONE, "{question}");
        assert!(matches!(&check(bad)[..], [only] if only.starts_with(code)), "{question}");
    }
}

#[test]
fn r5_says_whether_an_answer_must_be_an_option() {
    let answered = |constraint| {
        let question = json!({"linkId": "a", "type": "string", "answerConstraint": constraint, "answerOption": [{"valueString": "b"}]});
        errors(&validator(R5, &[form(json!([question]))]), &response(json!([text("a")])), &[]).len()
    };
    assert_eq!((answered("optionsOrType"), answered("optionsOnly")), (0, 1));
}

#[test]
fn only_an_enabled_item_may_be_answered_or_is_required() {
    let when = |operator, age| json!({"question": "age", "operator": operator, "answerInteger": age});
    let fhirpath = |text| json!({"name": "age", "language": "text/fhirpath", "expression": text});
    let by_expression = [
        extension("variable", "valueExpression", fhirpath("item.where(linkId = 'age').answer.value"))[0]
            .clone(),
        extension("sdc-questionnaire-enableWhenExpression", "valueExpression", fhirpath("%age = 20"))[0]
            .clone(),
    ];
    for mut question in [
        json!({"enableWhen": [when("=", 20)]}),
        json!({"enableWhen": [when("!=", 10)]}),
        json!({"enableWhen": [when(">=", 18), when("<", 65)], "enableBehavior": "all"}),
        json!({"enableWhen": [when("<=", 5), when(">", 18)], "enableBehavior": "any"}),
        json!({"extension": by_expression}),
    ] {
        (question["linkId"], question["type"], question["required"]) =
            ("a".into(), "string".into(), true.into());
        let questions = json!([{"linkId": "age", "type": "integer"}, question]);
        let age = |age| json!({"linkId": "age", "answer": [{"valueInteger": age}]});
        assert_eq!(check(&questions, json!([age(20), text("a")])), NONE);
        assert_eq!(check(&questions, json!([age(20)])), ["item-required at $"]);
        assert_eq!(check(&questions, json!([age(10)])), NONE);
        assert_eq!(check(&questions, json!([age(10), text("a")])), ["item-disabled at $.item[1]"]);
    }
}

#[test]
fn a_condition_looks_within_its_own_repetition_of_a_group() {
    let questions = json!([{"linkId": "g", "type": "group", "repeats": true, "item": [
        {"linkId": "a", "type": "string"},
        {"linkId": "b", "type": "string", "enableWhen": [{"question": "a", "operator": "exists", "answerBoolean": true}]},
    ]}]);
    let groups =
        json!([{"linkId": "g", "item": [text("a"), text("b")]}, {"linkId": "g", "item": [text("b")]}]);
    assert_eq!(check(&questions, groups), ["item-disabled at $.item[1].item[0]"]);
}

#[test]
fn stu3_has_its_own_conditions_and_options() {
    let questions = form(json!([
        {"linkId": "a", "type": "string"},
        {"linkId": "b", "type": "choice", "option": [{"valueString": "a"}], "enableWhen": [{"question": "a", "hasAnswer": true}]},
    ]));
    let validator = validator(Stu3, &[questions]);
    let count = |items| {
        let mut response = response(items);
        response["questionnaire"] = json!({"reference": URL});
        errors(&validator, &response, &[]).len()
    };
    assert_eq!(count(json!([text("a"), text("b")])), 0);
    assert_eq!(count(json!([text("b")])), 1);
    assert_eq!(count(json!([text("a"), {"linkId": "b", "answer": [{"valueString": "z"}]}])), 1);
}

#[test]
fn the_questionnaire_may_be_contained_beside_the_response_or_missing() {
    let validator = validator(R4, &[]);
    let (mut form, mut response) =
        (form(json!([{"linkId": "a", "type": "string"}])), response(json!([text("z")])));
    let severity = |resource: &Value, code| {
        findings(&validator, resource, &[]).iter().find(|it| it.code == code).map(|it| it.severity)
    };
    assert_eq!(severity(&response, "response-not-checked"), Some(Severity::NotChecked));
    let bundle = json!({"resourceType": "Bundle", "type": "collection", "entry": [
        {"fullUrl": "http://a.test/1", "resource": form}, {"fullUrl": "http://a.test/2", "resource": response},
    ]});
    assert_eq!(severity(&bundle, "response-item-unknown"), Some(Severity::Warning));
    form["id"] = "own".into();
    (response["contained"], response["questionnaire"]) = (json!([form]), "#own".into());
    assert_eq!(severity(&response, "response-item-unknown"), Some(Severity::Error));
}

#[test]
fn a_condition_names_another_item() {
    let enabled_by = |link_id| {
        let condition = json!({"question": link_id, "operator": "=", "answerString": "a"});
        let items = json!([{"linkId": "a", "type": "string"}, {"linkId": "b", "type": "string", "enableWhen": [condition]}]);
        of_severity(&findings(&validator(R4, &[]), &form(items), &[]), Severity::Error)
    };
    assert_eq!(enabled_by("a"), NONE);
    for link_id in ["b", "z"] {
        assert_eq!(enabled_by(link_id), ["questionnaire-condition at Questionnaire.item[1]"]);
    }
}

#[test]
fn a_derived_questionnaire_only_narrows() {
    let validator = validator(R4, &[form(json!([{"linkId": "a", "type": "string", "maxLength": 9}]))]);
    let departs = |how, item: Value| {
        let mut derived = form(json!([item]));
        let how = json!({"system": "http://hl7.org/fhir/questionnaire-derivationType", "code": how});
        derived["derivedFrom"] = json!([URL]);
        derived["_derivedFrom"] =
            json!([{"extension": extension("questionnaire-derivationType", "valueCoding", how)}]);
        findings(&validator, &derived, &[]).iter().any(|finding| finding.code == "questionnaire-derivation")
    };
    assert!(!departs("compliesWith", json!({"linkId": "a", "type": "string", "maxLength": 5})));
    assert!(departs("compliesWith", json!({"linkId": "a", "type": "string", "maxLength": 10})));
    assert!(departs("extends", json!({"linkId": "a", "type": "text", "maxLength": 5})));
    assert!(departs("extends", json!({"linkId": "a", "type": "string", "maxLength": 5, "repeats": true})));
    assert!(!departs("extends", json!({"linkId": "b", "type": "string"})));
    assert!(departs("compliesWith", json!({"linkId": "b", "type": "string"})));
}
