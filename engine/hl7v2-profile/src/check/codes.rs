//! Whether a value meets its binding to tables or to one code.

use std::borrow::Cow;

use assay_hl7v2::show_text;

use super::Check;
use crate::instance::{Kind, Node};
use crate::profile::Dialect;
use crate::rules::{Binding, Codes, Route, Strength};
use crate::table::standard_id;
use crate::{FindingCode, Severity, Table, TableKind};

pub(super) enum Verdict {
    Met,
    /// There is no code to judge.
    Silent,
    /// The predicate of a sentence about the value, and whether other codes may be right too.
    Broken(String, bool),
    Unknown(FindingCode, String),
}

/// A code, and its system if the binding has a place for one.
struct Coded<'a> {
    code: Cow<'a, str>,
    system: Option<Cow<'a, str>>,
}

impl<'a> Check<'a> {
    pub(super) fn check_binding(&mut self, binding: &Binding, node: &Node<'a>) {
        // An undetermined binding makes no demand.
        let Some(strength) = binding.strength else { return };
        match self.judge(binding, node) {
            Verdict::Met | Verdict::Silent => {}
            Verdict::Broken(text, false) if strength == Strength::Shall => {
                self.report(FindingCode::Code, Severity::Error, node, text);
            }
            Verdict::Broken(text, _) if strength == Strength::Shall && self.dialect != Dialect::Base => {
                self.report(
                    FindingCode::SuggestedCode,
                    Severity::Warning,
                    node,
                    text + ", which may be extended",
                );
            }
            Verdict::Broken(text, _) => {
                self.report(
                    FindingCode::SuggestedCode,
                    Severity::Information,
                    node,
                    text + ", which only suggests codes",
                );
            }
            // The standard lists no codes for a table that is left to each site, and a suggestion demands nothing.
            Verdict::Unknown(..) if self.dialect == Dialect::Base || strength == Strength::Should => {}
            Verdict::Unknown(code, reason) => {
                let text = format!("{} was not checked: {reason}", node.label());
                self.report_at(code, Severity::NotChecked, node.place, node.label(), text);
            }
        }
    }

    pub(super) fn judge(&self, binding: &Binding, node: &Node<'a>) -> Verdict {
        let values = match coded_values(binding, node) {
            Ok(values) => values,
            Err(reason) => return Verdict::Unknown(FindingCode::NotEvaluated, reason),
        };
        let Some(first) = values.first() else { return Verdict::Silent };
        let ids = match &binding.codes {
            Codes::Tables(ids) => ids,
            Codes::Single { code, system } => {
                let is_it = |value: &Coded| {
                    value.code == *code && value.system.as_ref().is_none_or(|it| it == system)
                };
                let of_system = first.system.as_ref().map(|_| format!(" of {system}")).unwrap_or_default();
                return match values.iter().any(is_it) {
                    true => Verdict::Met,
                    false => Verdict::Broken(
                        format!("has {}, and must have {}{of_system}", first.shown(), show_text(code)),
                        false,
                    ),
                };
            }
        };
        self.judge_by_tables(binding, ids, first, &values)
    }

    /// Any of the values may meet them. A failure speaks of the first.
    fn judge_by_tables(
        &self,
        binding: &Binding,
        ids: &[String],
        first: &Coded<'_>,
        values: &[Coded<'_>],
    ) -> Verdict {
        let names_table = |system: &str| {
            ids.iter().any(|id| standard_id(id).is_some_and(|id| system == format!("HL7{id}")))
        };
        if binding.yields_to_other_systems
            && first.system.as_ref().is_some_and(|it| !it.is_empty() && !names_table(it))
        {
            return Verdict::Silent;
        }
        let tables: Vec<&Table> = ids.iter().filter_map(|id| self.table(id)).collect();
        if values.iter().any(|value| tables.iter().any(|table| value.is_in(table))) {
            return Verdict::Met;
        }
        if let Some(id) = ids.iter().find(|id| self.table(id).is_none()) {
            return Verdict::Unknown(
                FindingCode::UnknownTable,
                format!("the profile lists no codes for the table {id}"),
            );
        }
        let mut entries = tables.iter().flat_map(|table| table.entries(&first.code));
        let (shown, names) = (first.shown(), ids.join(" or "));
        match entries.next() {
            Some(entry) if entry.is_excluded => {
                Verdict::Broken(format!("has {shown}, which the table {names} excludes"), false)
            }
            entry => {
                // The standard lets a coded element hold other codes, unless it says that they are the table's.
                let may_be_local =
                    self.dialect == Dialect::Base && first.system.as_ref().is_some_and(|it| it.is_empty());
                // It also reserves the message types, events and structures that start with Z.
                let is_reserved = self.dialect == Dialect::Base
                    && ["0003", "0076", "0354"].contains(&names.as_str())
                    && first.code.split('_').any(|part| part.starts_with('Z'));
                let is_open =
                    may_be_local || is_reserved || tables.iter().any(|table| table.kind != TableKind::Closed);
                let text = match entry {
                    Some(entry) => format!(
                        "has {shown}, and that code's system is {} in the table {names}",
                        entry.system
                    ),
                    None => format!("has {shown}, which is not in the table {names}"),
                };
                Verdict::Broken(text, is_open)
            }
        }
    }
}

/// A null is no code.
fn coded_values<'a>(binding: &Binding, node: &Node<'a>) -> Result<Vec<Coded<'a>>, String> {
    let text = |route: &Route| -> Result<Option<Cow<'a, str>>, String> {
        // Profiles bind "component 1" of a simple value, and a composite when they mean its first component.
        let is_itself = node.width() == 0 && matches!(route.0[..], [step] if step.position == 1);
        let mut found = if is_itself { Some(node) } else { node.select(route)?.first().copied() };
        while let Some(composite) = found.filter(|found| found.width() > 0) {
            found = composite.at(1).first();
        }
        Ok(found.filter(|found| !found.is_null()).and_then(Node::code))
    };
    let is_coded = matches!(&node.kind, Kind::Value(value) if value.data_type.is_coded());
    let mut values = Vec::new();
    for location in &binding.locations {
        if let Some(code) = text(&location.code)? {
            let has_place =
                |route: &&Route| is_coded && route.0.iter().all(|step| step.position <= node.width());
            let system =
                location.system.as_ref().filter(|route| !location.system_is_implied || has_place(route));
            let system = system.map(text).transpose()?.map(Option::unwrap_or_default);
            values.push(Coded { code, system });
        }
    }
    Ok(values)
}

impl Coded<'_> {
    fn is_in(&self, table: &Table) -> bool {
        let has_system =
            |system: &str| system.is_empty() || self.system.as_ref().is_none_or(|own| own == system);
        table.entries(&self.code).any(|entry| !entry.is_excluded && has_system(&entry.system))
    }

    fn shown(&self) -> String {
        match self.system.as_deref() {
            None | Some("") => format!("the code {}", show_text(&self.code)),
            Some(system) => format!("the code {} of {}", show_text(&self.code), show_text(system)),
        }
    }
}
