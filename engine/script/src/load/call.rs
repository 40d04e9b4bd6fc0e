//! The keys of the operations that ask a web service, a database, a program or a person.

use assay_fhir::Node;

use super::Loader;
use super::fields::{Fields, named_values};
use crate::{ChecklistItem, Code, CodeSource, CommandLine, Scripting, Service, TaskKind, Template};

const MEBIBYTE: usize = 1 << 20;
const MOST_MEBIBYTES: u32 = 4096;

impl<'d> Loader<'d> {
    pub(super) fn code(&mut self, fields: &mut Fields<'d>, key: &str) -> Option<Code> {
        let at = self.place(fields.one(key)?);
        let source = match fields.text(key)? {
            "false" if key == "fake" => return None,
            "true" if key == "fake" => CodeSource::Usual,
            text => CodeSource::of(text),
        };
        Some(Code { source, at })
    }

    pub(super) fn scripting(&mut self, fields: &mut Fields<'d>) -> Option<TaskKind> {
        let mebibytes = fields.index("memory");
        if mebibytes.is_some_and(|given| given > MOST_MEBIBYTES) {
            fields.reject(format!("`memory` is in MiB, and at most {MOST_MEBIBYTES}"));
        }
        Some(TaskKind::JavaScript(Scripting {
            code: self.code(fields, "code")?,
            function: fields.string("function"),
            memory_bytes: mebibytes.map(|given| given as usize * MEBIBYTE),
        }))
    }
}

pub(super) fn query(fields: &mut Fields<'_>) -> Option<TaskKind> {
    let query = fields.template("query")?;
    let text = query.text().trim();
    if !text.contains(char::is_whitespace) && text.to_lowercase().ends_with(".sql") {
        fields.reject(format!("`query` is the statement itself; for a file, write `query: !include {text}`"));
    }
    Some(TaskKind::Sql(query))
}

pub(super) fn command(fields: &mut Fields<'_>) -> Option<TaskKind> {
    let argument = |node: Node<'_>| match node.value() {
        None if node.children().any(|child| child.name() != "url") => {
            Err("an `argument` must be a plain value".into())
        }
        text => Ok(Template::new(text.unwrap_or_default())),
    };
    let arguments = fields.all("argument").map(argument).collect();
    Some(TaskKind::Command(CommandLine {
        program: fields.template("program")?,
        arguments: fields.accept(arguments)?,
        environment: named_values(fields, "environment", "name"),
    }))
}

pub(super) fn manual(fields: &mut Fields<'_>) -> Option<TaskKind> {
    let check = fields.template("description").or_else(|| fields.template("label"))?;
    Some(TaskKind::Manual(ChecklistItem { check, document: fields.template("document") }))
}

pub(super) fn service(fields: &mut Fields<'_>) -> Service {
    if fields.text("params").is_some() {
        fields.reject("`http` takes its address in `url`, and its values in `parameter`");
    }
    Service {
        connection: fields.string("connection"),
        parameters: named_values(fields, "parameter", "name"),
        soap_action: fields.template("soapAction"),
    }
}
