//! Variables are evaluated at each use.

use assay_hl7v2::Delimiters;
use assay_record::is_secret_name;
use assay_script::{Call, Hole, IdentityPart, Placeholder, Reader, Syntax, Template, Variable};

use super::generator::Escape;
use super::{Scope, Site, Value, primitive, show, texts, typed};
use crate::evaluate::{Evaluation, Held};
use crate::foresight;
use crate::http::answer::Identity;
use crate::messages::Side;
use crate::outcome::Outcome;

const MAX_NESTED_VARIABLES: usize = 100;
/// Defaults that each use the next one twice would otherwise double without end.
const MAX_DEFAULT_BYTES: usize = 1024 * 1024;

impl Evaluation<'_, '_> {
    pub fn render(&self, template: &Template, syntax: Syntax, scope: Scope<'_>) -> Result<String, Outcome> {
        template.render(syntax, |hole| self.fill(template, hole, scope))
    }

    pub fn fill(&self, template: &Template, hole: Hole<'_>, scope: Scope<'_>) -> Result<String, Outcome> {
        if let Some(value) = self.named_value(hole.name, scope)? {
            return Ok(value);
        }
        let name = hole.name;
        if let Some(call) = Call::parse(name) {
            return Ok(self.call(&call, scope).map_err(|outcome| outcome.within(format!("`{name}`")))?.text);
        }
        match Placeholder::parse(name) {
            Some(placeholder) => {
                let value = placeholder
                    .map_err(Outcome::error)
                    .and_then(|placeholder| self.placeholder(&placeholder, template, hole, scope));
                value.map_err(|outcome| outcome.within(format!("`${{{name}}}`")))
            }
            None if name.starts_with('@') && name.ends_with('(') => Err(Outcome::error(format!(
                "the call that starts with `{name}` is miswritten"
            ))
            .hint(r#"mind the letters' case, the quotes and the last bracket: @HL7("Task"[R],"MSA.1")"#)),
            None => Err(self.undeclared(name)),
        }
    }

    /// A value that has components of its own in an HL7 v2 message, in the standard delimiters.
    pub fn structured(&self, hole: Hole<'_>, scope: Scope<'_>) -> Result<Option<String>, Outcome> {
        let name = hole.name;
        let is_given =
            self.plan.values.contains_key(name) || scope.parameters.iter().any(|(own, _)| own == name);
        match self.plan.variable(name) {
            Some((_, variable)) if variable.is_raw => self.named_value(name, scope),
            // What its author typed in a generator's format is structure, and what the parts give is text.
            Some((index, variable))
                if variable.generator.is_some() && variable.mapping.is_empty() && !is_given =>
            {
                let escape = |text: String| {
                    Delimiters::STANDARD
                        .escape(&text)
                        .map(Into::into)
                        .map_err(|it| Outcome::error(it.message))
                };
                self.evaluate_variable(index, variable, &escape).map(Some)
            }
            Some(_) => Ok(None),
            None => match (Call::parse(name), Placeholder::parse(name)) {
                (Some(call), _) => {
                    Ok(self.call(&call, scope).map_err(|it| it.within(format!("`{name}`")))?.encoded)
                }
                (_, Some(Ok(Placeholder::LastMessage { is_inbound, path }))) => {
                    Ok(self.last_message(Side::of_inbound(is_inbound), path)?.encoded)
                }
                _ => Ok(None),
            },
        }
    }

    /// Words for people, in which a hole that has no value stays as it is.
    pub fn describe(&self, text: &str) -> String {
        if !Template::may_have_holes(text) || self.run.settings.no_content {
            return text.to_owned();
        }
        let doubts = self.doubts.take();
        let described = self.render(&Template::new(text), Syntax::Plain, Scope::at(Site::Action(0)));
        self.doubts.replace(doubts);
        described.unwrap_or_else(|_| text.to_owned())
    }

    /// A `common` parameter, the user's value, or the script's own variable, in that order.
    pub fn named_value(&self, name: &str, scope: Scope<'_>) -> Result<Option<String>, Outcome> {
        if let Some(index) = scope.parameters.iter().position(|(parameter, _)| parameter == name) {
            return self
                .render(
                    &scope.parameters[index].1,
                    Syntax::Plain,
                    Scope::at(Site::Parameter(scope.call, index)),
                )
                .map(Some);
        }
        if let Some(value) = self.plan.values.get(name).or_else(|| self.preloaded.get(name)) {
            self.plan.variable(name).map_or(Ok(()), |(_, variable)| check_type(variable, value))?;
            return Ok(Some(value.clone()));
        }
        let Some((index, variable)) = self.plan.variable(name) else { return Ok(None) };
        self.evaluate_variable(index, variable, &Ok).map(Some)
    }

    fn evaluate_variable(
        &self,
        index: usize,
        variable: &Variable,
        escape: Escape<'_>,
    ) -> Result<String, Outcome> {
        self.enter(index, variable)?;
        let value = self.variable(index, variable, escape).and_then(|value| self.extracted(variable, value));
        let value = value.and_then(|value| self.mapped(index, variable, value));
        self.evaluating.borrow_mut().pop();
        if is_secret_name(&variable.name) && matches!(variable.reader, Ok(Some(_))) {
            value.iter().for_each(|value| self.run.recorder.add_secret(value));
        }
        value.and_then(|value| check_type(variable, &value).map(|()| value))
    }

    fn extracted(&self, variable: &Variable, value: String) -> Result<String, Outcome> {
        let Some(pattern) = &variable.extraction else { return Ok(value) };
        let found = self.regex(pattern)?.find(&value).map_err(|cause| Outcome::error(cause.to_string()))?;
        let lacking = || {
            Outcome::fail(format!("the variable `{}` has nothing that matches `{pattern}`", variable.name))
        };
        found.map(|found| found.as_str().to_owned()).ok_or_else(|| lacking().lacking_value())
    }

    fn mapped(&self, index: usize, variable: &Variable, value: String) -> Result<String, Outcome> {
        let find = |key: &str| variable.mapping.iter().find(|(from, _)| from == key);
        match find(&value).or_else(|| find("*")) {
            Some((_, to)) => self.render(to, Syntax::Plain, Scope::at(Site::Variable(index))),
            None if variable.mapping.is_empty() => Ok(value),
            None => {
                Err(Outcome::error(format!("the `mapping` of `{}` has nothing for {value:?}", variable.name))
                    .hint("add it, or `\"*\"` for any other value"))
            }
        }
    }

    /// Whether the template is nothing but a value that a server gave.
    pub fn is_from_server(&self, template: &Template) -> bool {
        let name =
            template.as_hole().map(|hole| hole.name).filter(|name| !self.plan.values.contains_key(*name));
        name.and_then(|name| self.plan.variable(name)).is_some_and(|(_, variable)| {
            matches!(variable.reader, Ok(Some(_)))
                && matches!(self.held(variable.source_id.as_deref()), Ok(Held::Response(_)))
        })
    }

    pub(super) fn undeclared(&self, name: &str) -> Outcome {
        Outcome::error(foresight::undeclared(self.plan, name))
    }

    fn enter(&self, index: usize, variable: &Variable) -> Result<(), Outcome> {
        let mut evaluating = self.evaluating.borrow_mut();
        if let Some(start) = evaluating.iter().position(|&outer| outer == index) {
            let names: Vec<&str> = evaluating[start..]
                .iter()
                .chain([&index])
                .map(|&index| &*self.plan.script.variables[index].name)
                .collect();
            return Err(Outcome::error(format!("the variables form a cycle: {}", names.join(" uses "))));
        }
        if evaluating.len() >= MAX_NESTED_VARIABLES {
            return Err(Outcome::error(format!(
                "`{}` lies more than {MAX_NESTED_VARIABLES} variables deep",
                variable.name
            )));
        }
        evaluating.push(index);
        Ok(())
    }

    fn variable(&self, index: usize, variable: &Variable, escape: Escape<'_>) -> Result<String, Outcome> {
        let name = &variable.name;
        let scope = Scope::at(Site::Variable(index));
        let about = |outcome: Outcome| {
            outcome.within(format!("the variable `{name}` (line {})", variable.at.position.line))
        };
        let default = |default| {
            let value = self.render(default, Syntax::Plain, scope)?;
            let too_long = || {
                about(Outcome::error(format!("its default is longer than {} MiB", MAX_DEFAULT_BYTES >> 20)))
            };
            if value.len() > MAX_DEFAULT_BYTES.max(default.text().len()) {
                Err(too_long())
            } else {
                Ok(value)
            }
        };
        if let Some(generator) = variable.generator.as_ref().filter(|_| variable.reader.is_ok()) {
            return self.generate(name, generator, scope, escape).map_err(about);
        }
        let of_preset =
            variable.by_preset.iter().find(|(preset, _)| Some(preset) == self.run.settings.preset.as_ref());
        let usual = of_preset.map(|(_, value)| value).or(variable.default.as_ref());
        let Some(reader) = variable.reader.as_ref().map_err(|fault| about(Outcome::error(fault)))? else {
            let missing = || Err(about(Outcome::error(format!("it has no value; pass --var {name}=VALUE"))));
            return usual.map_or_else(missing, default);
        };
        let held = self
            .held(variable.source_id.as_deref())
            .and_then(|held| self.as_messages(held))
            .map_err(about)?;
        let body = self.body(&held).map_err(about)?;
        let (values, what) = match reader {
            Reader::Header(header) => {
                let value =
                    self.header(&held, header).map_err(about)?.map(|value| Value::Text(value.into_owned()));
                (Vec::from_iter(value), format!("{header} header"))
            }
            Reader::Parameter(name) => {
                (self.parameter(&held, name).map_err(about)?, format!("parameter `{name}`"))
            }
            Reader::Field(field) => (texts(body.fields(&field.path).map_err(about)?), field.to_string()),
            Reader::Column(column) => {
                let cell = body.cell(column).map_err(about)?.map(|text| Value::Text(text.to_owned()));
                (Vec::from_iter(cell), format!("value in the column `{column}`"))
            }
            Reader::Identity(part) => {
                let Identity { key, version } =
                    self.target(variable.source_id.as_deref(), self.first_destination()).map_err(about)?;
                let value = match part {
                    IdentityPart::Id => Some(key.id),
                    IdentityPart::Version => version,
                    IdentityPart::Reference => Some(key.to_string()),
                };
                (Vec::from_iter(value.map(Value::Text)), "version".to_owned())
            }
            Reader::Query(query) if body.is_empty() && !query.reads_any_payload() => {
                (Vec::new(), format!("body, and so no `{}`", query.template.text()))
            }
            Reader::Query(query) => {
                (self.select(query, &body, scope).map_err(about)?, format!("`{}`", query.template.text()))
            }
        };
        let Some(first) = values.first() else {
            let lacking = || Err(about(body.blame(&format!("has no {what}")).lacking_value()));
            return usual.map_or_else(lacking, default);
        };
        let complex = || {
            about(
                Outcome::error(format!("{what} is not a primitive value"))
                    .comparing("one primitive value", show(&values)),
            )
        };
        let text = primitive(first).ok_or_else(complex)?;
        if values.len() > 1 {
            self.doubt(format!("the variable `{name}` selects {} values; the first is used", values.len()));
        }
        Ok(text.to_owned())
    }
}

/// A blank is of any type.
fn check_type(variable: &Variable, value: &str) -> Result<(), Outcome> {
    match variable.value_type.filter(|&it| !value.is_empty() && typed::item(value, Some(it)).is_none()) {
        Some(value_type) => Err(Outcome::error(format!(
            "the variable `{}` is {value:?}, which is no {value_type:?}",
            variable.name
        ))),
        None => Ok(()),
    }
}
