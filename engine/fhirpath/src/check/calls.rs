//! Checking a call of a built-in function, and each argument in the scope that it has there.

use assay_fhir::SystemType;

use super::shape::Shape;
use super::{Checker, Scope};
use crate::eval::variables;
use crate::functions::{Arguments, Gives, Takes};
use crate::syntax::{Action, Chain, Invocation, Step, sort_key};

impl<'c> Checker<'c> {
    pub(super) fn call(&mut self, call: &'c Invocation, input: Shape, scope: &Scope) -> Shape {
        let function = call.function;
        self.require(function.takes, &format!("{}()", function.name), &input);
        let arguments: Vec<Shape> = (0..call.arguments.len())
            .map(|position| {
                let steps = &call.arguments[position].steps;
                let steps = if function.name == "sort" { sort_key(steps).0 } else { steps };
                self.steps(steps, &argument_scope(call, position, &input, scope))
            })
            .collect();
        match function.name {
            "defineVariable" => {
                self.define(call.arguments[0].as_string_literal(), arguments.get(1).unwrap_or(&input))
            }
            "iif" => self.condition(&call.arguments[0], &arguments[0]),
            _ => {}
        }
        match function.gives {
            Gives::System(system) => Shape::system(system),
            Gives::Element(name) => Shape::element(self.version.type_named(name)),
            Gives::Input if function.name == "sort" || function.takes == Takes::Ordered => input.ordered(),
            Gives::Input => input,
            Gives::InputOrArguments => Shape::union(&[input, arguments[0].clone()]),
            Gives::Arguments(first) => Shape::union(&arguments[first..]),
            Gives::Unordered => Shape { kinds: Vec::new(), is_unordered: true },
            Gives::Unknown => Shape::default(),
        }
    }

    /// Any single item counts as true, which is of use for an element but never for a literal.
    fn condition(&mut self, condition: &Chain, shape: &Shape) {
        if !shape.may(|kind| kind.value() == Some(SystemType::Boolean)) {
            let message = format!("the condition of iif() must be a boolean, not {shape}");
            match &condition.steps[..] {
                [Step { action: Action::Literal(_), .. }] => drop(self.error(message)),
                _ => self.warn(message),
            }
        }
    }

    fn define(&mut self, name: Option<&'c str>, shape: &Shape) {
        if let Some(name) = name
            && (variables::is_reserved(name) || self.defined.iter().any(|defined| defined.0 == Some(name)))
        {
            self.error(format!("the variable %{name} is already defined"));
        }
        self.defined.push((name, if name.is_some() { shape.clone() } else { Shape::default() }));
    }
}

fn argument_scope(call: &Invocation, position: usize, input: &Shape, outer: &Scope) -> Scope {
    let name = call.function.name;
    match (call.function.arguments, name, position) {
        (Arguments::Values, ..) | (_, "trace" | "defineVariable", 0) | (_, "aggregate", 1) => outer.clone(),
        (Arguments::OnInput, ..) => Scope { this: input.clone(), ..outer.clone() },
        // The projection is also applied to its own results.
        (_, "repeat" | "repeatAll", _) => Scope { this: Shape::default(), has_index: true, ..outer.clone() },
        _ => Scope {
            this: input.ordered(),
            has_index: true,
            has_total: outer.has_total || name == "aggregate",
        },
    }
}
