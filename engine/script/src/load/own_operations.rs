//! The operations that FHIR does not define: the code of each, the keys that it takes, and how they are read.

use super::fields::Fields;
use super::{Loader, call, task};
use crate::{Pace, Task, TaskKind, Template};

/// FHIR demands `encodeRequestUrl` and `params` of some operations, whether or not they mean anything.
const SHARED_KEYS: &str =
    "type label description requestId responseId when fake encodeRequestUrl params origin";

pub(super) struct OwnOperation {
    pub code: &'static str,
    keys: &'static str,
    /// Nothing, if it is an HTTP request and no task.
    read: Option<Read>,
}

/// It is told whether the operation has a source. Its error is a key that must be there, and is not.
type Read = for<'d> fn(&mut Loader<'d>, &mut Fields<'d>, bool) -> Result<TaskKind, &'static str>;

pub(super) const OWN_OPERATIONS: &[OwnOperation] = &[
    OwnOperation {
        code: "hl7v2-send",
        keys: "connection sourceId text set format terminator charset await timeout attempts save framing strict",
        read: Some(|_, fields, has_source| {
            demand_source("hl7v2-send", fields, has_source);
            Ok(TaskKind::Send(task::sending(fields)))
        }),
    },
    OwnOperation {
        code: "hl7v2-receive",
        keys: "connection sourceId text count quiet timeout match purge answer answerAfter charset save strict",
        read: Some(|loader, fields, has_source| Ok(TaskKind::Receive(loader.receiving(has_source, fields)))),
    },
    OwnOperation {
        code: "file-read",
        keys: "connection path pattern regex recursive charset poll holds strict",
        read: Some(|_, fields, _| Ok(TaskKind::ReadFiles(task::file_query(fields)))),
    },
    OwnOperation {
        code: "file-write",
        keys: "connection path sourceId text body set format terminator charset",
        read: Some(|_, fields, has_source| {
            demand_source("file-write", fields, has_source);
            Ok(TaskKind::WriteFile { path: fields.template("path").ok_or("path")?, form: task::form(fields) })
        }),
    },
    OwnOperation {
        code: "sql",
        keys: "connection query timeout poll holds",
        read: Some(|_, fields, _| call::query(fields).ok_or("query")),
    },
    OwnOperation {
        code: "command",
        keys: "program argument environment sourceId text body charset timeout poll holds",
        read: Some(|_, fields, _| call::command(fields).ok_or("program")),
    },
    OwnOperation {
        code: "javascript",
        keys: "code function memory sourceId text body timeout poll holds",
        read: Some(|loader, fields, _| loader.scripting(fields).ok_or("code")),
    },
    OwnOperation {
        code: "manual",
        keys: "document",
        read: Some(|_, fields, _| call::manual(fields).ok_or("description")),
    },
    OwnOperation {
        code: "http",
        keys: "connection method url parameter soapAction accept contentType requestHeader sourceId text body \
               anonymous poll holds omitOn",
        read: None,
    },
];

pub fn own_operation_codes() -> impl Iterator<Item = &'static str> {
    OWN_OPERATIONS.iter().map(|own| own.code)
}

impl OwnOperation {
    pub fn with_code(code: &str) -> Option<&'static OwnOperation> {
        OWN_OPERATIONS.iter().find(|own| own.code == code)
    }

    /// All that it takes.
    pub fn keys(&self) -> Vec<&'static str> {
        self.keys.split(' ').chain(SHARED_KEYS.split(' ')).chain(Pace::KEYS).collect()
    }

    pub fn task<'d>(
        &self,
        loader: &mut Loader<'d>,
        fields: &mut Fields<'d>,
        has_source: bool,
    ) -> Option<Task> {
        let (code, read) = (self.code, self.read?);
        if fields.text("params").is_some() {
            fields.reject(format!("`params` has no meaning for `{code}`"));
        }
        let kind = read(loader, fields, has_source).map_err(|key| format!("`{code}` needs a `{key}`"));
        Some(Task {
            // An action with a fault is never carried out, so any kind will do.
            kind: fields.accept(kind).unwrap_or(TaskKind::Sql(Template::default())),
            definition: fields.as_text(),
            connection: fields.string("connection"),
            timeout: fields.duration("timeout"),
            charset: fields.string("charset"),
            is_strict: fields.flag("strict"),
            save: fields.template("save"),
        })
    }
}

fn demand_source(code: &str, fields: &mut Fields<'_>, has_source: bool) {
    if !has_source {
        fields.reject(format!("`{code}` needs a `sourceId` or a `text`"));
    }
}
