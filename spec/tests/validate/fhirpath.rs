//! The functions of FHIRPath that need a validator, in `assay eval`.

use assay_spec::Workspace;

use crate::packages::workspace;
use crate::samples::{CODES, VALUE_SET, profile, terminology, url};
use crate::validated::{Validated, command};

fn eval(workspace: &Workspace, arguments: &str) -> Validated {
    command(workspace, &format!("eval {arguments}")).output().unwrap().into()
}

#[test]
fn conforms_to_answers_from_the_packages() {
    let workspace = workspace();
    workspace.write("a.json", profile("a", "Patient.active").to_string());
    let expression = format!("conformsTo('{}')", url("a"));
    eval(&workspace, &format!("{expression} active.json --package a.json")).exits(0).says("[true]");
    eval(&workspace, &format!("{expression} bare.json --package a.json")).exits(0).says("[false]");
    eval(&workspace, &format!("{expression} active.json")).exits(1).says("--package");
}

#[test]
fn member_of_and_subsumes_answer_from_the_packages() {
    let workspace = workspace();
    workspace.write("codes.json", terminology().to_string());
    let codings = ["animal", "cat"].map(|code| format!("{{system: '{CODES}', code: {code}}}")).join(", ");
    workspace.write("basic.yaml", format!("resourceType: Basic\ncode: {{coding: [{codings}]}}"));
    for (expression, answer) in [
        (format!("code.coding.select(memberOf('{VALUE_SET}'))"), "[false,true]"),
        ("code.select(coding[0].subsumes(%resource.code.coding[1]))".to_owned(), "[true]"),
        ("code.select(coding[1].subsumes(%resource.code.coding[0]))".to_owned(), "[false]"),
    ] {
        eval(&workspace, &format!("{expression} basic.yaml --package codes.json")).exits(0).says(answer);
        eval(&workspace, &format!("{expression} basic.yaml")).exits(1);
    }
}
