//! The static type check: <https://hl7.org/fhirpath/N1/#type-safety-and-strict-evaluation>.
//!
//! It reports an error only for what no data could make work.

mod calls;
mod names;
mod shape;

use std::fmt;

use assay_fhir::{Element, FhirVersion, SystemType};
use shape::{Kind, Shape};

use crate::eval::variables;
use crate::functions::Takes;
use crate::syntax::{Action, Chain, Operator, Step, Variable};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    /// It cannot work on valid data.
    Error,
    /// It works here, but a strict engine refuses it.
    Warning,
}

/// Something that the type check found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
    /// Bytes from the start of the expression.
    pub offset: usize,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (at offset {})", self.message, self.offset)
    }
}

pub(crate) fn check(
    chain: &Chain,
    focus: Option<&str>,
    version: FhirVersion,
    host_variables: Option<&[&str]>,
) -> Vec<Finding> {
    let mut path = focus.unwrap_or_default().split('.');
    let root = path.next().and_then(|name| version.type_named(name));
    let context = path.fold(Shape::element(root), |shape, name| {
        let elements = shape.element_types().filter_map(|ty| ty.element(name.trim_end_matches("[x]")));
        Shape::of(elements.flat_map(Element::types).map(Kind::Element))
    });
    let mut checker = Checker {
        version,
        resource: Shape::element(root.filter(|root| root.is_resource())),
        context: context.clone(),
        host_variables,
        defined: Vec::new(),
        offset: 0,
        findings: Vec::new(),
    };
    checker.steps(&chain.steps, &Scope { this: context, has_index: false, has_total: false });
    checker.findings
}

struct Checker<'c> {
    version: FhirVersion,
    context: Shape,
    resource: Shape,
    host_variables: Option<&'c [&'c str]>,
    /// The variables of `defineVariable()` in scope. A computed name is `None`, and could be any.
    defined: Vec<(Option<&'c str>, Shape)>,
    /// Of the step being checked.
    offset: usize,
    findings: Vec<Finding>,
}

#[derive(Clone)]
struct Scope {
    this: Shape,
    has_index: bool,
    has_total: bool,
}

impl<'c> Checker<'c> {
    /// The shape after an error is unknown, so that one mistake is reported once.
    fn error(&mut self, message: String) -> Shape {
        self.findings.push(Finding { severity: Severity::Error, message, offset: self.offset });
        Shape::default()
    }

    fn warn(&mut self, message: String) {
        self.findings.push(Finding { severity: Severity::Warning, message, offset: self.offset });
    }

    fn steps(&mut self, steps: &'c [Step], scope: &Scope) -> Shape {
        let (outer_variables, outer_offset) = (self.defined.len(), self.offset);
        let mut shape = scope.this.clone();
        for step in steps {
            if step.action.is_operator() {
                self.defined.truncate(outer_variables);
            }
            self.offset = step.offset;
            shape = self.step(&step.action, shape, scope);
        }
        self.defined.truncate(outer_variables);
        self.offset = outer_offset;
        shape
    }

    fn step(&mut self, action: &'c Action, input: Shape, scope: &Scope) -> Shape {
        match action {
            Action::Empty => Shape::default(),
            Action::Literal(item) => Shape::of(item.system_type().map(Kind::System)),
            Action::This => scope.this.clone(),
            Action::Index if scope.has_index => Shape::system(SystemType::Integer),
            Action::Index => self.error(variables::NO_INDEX.to_owned()),
            Action::Total if scope.has_total => Shape::default(),
            Action::Total => self.error(variables::NO_TOTAL.to_owned()),
            Action::Variable(variable) => self.variable(variable),
            Action::Member(member) => {
                Shape { is_unordered: input.is_unordered, ..self.member(member, &input) }
            }
            Action::Root(root) => self.root(&root.0, input),
            Action::Subscript(index) => {
                let index = self.steps(&index.steps, scope);
                if !index.may(|kind| kind.value() == Some(SystemType::Integer)) {
                    self.error(format!("an index must be an Integer, not {index}"));
                }
                self.require(Takes::Ordered, "an index", &input);
                input.ordered()
            }
            Action::Call(call) => self.call(call, input, scope),
            Action::HostCall(_, arguments) => {
                arguments.iter().for_each(|argument| drop(self.steps(&argument.steps, scope)));
                Shape::default()
            }
            Action::Type(operator, name) => self.type_test(*operator, name, &input),
            Action::Sign { .. } => {
                self.require(Takes::Number, "a sign", &input);
                Shape::of(
                    input
                        .kinds
                        .iter()
                        .filter(|kind| kind.is_numeric())
                        .filter_map(|kind| kind.value())
                        .map(Kind::System),
                )
            }
            Action::Binary(operator, operand) => {
                let right = self.steps(&operand.steps, scope);
                self.binary(*operator, &input, &right)
            }
            Action::Union(operands) => {
                let operands = operands.iter().map(|operand| self.steps(&operand.steps, scope));
                Shape::union(&std::iter::once(input).chain(operands).collect::<Vec<_>>())
            }
            Action::Hoisted(_, chain) => self.steps(&chain.steps, scope),
        }
    }

    fn variable(&mut self, variable: &Variable) -> Shape {
        let name = match variable {
            Variable::Context => return self.context.clone(),
            Variable::Resource => return self.resource.clone(),
            Variable::RootResource => return Shape::default(),
            Variable::Named(name) => &**name,
        };
        match self.defined.iter().rev().find(|(defined, _)| defined.is_none_or(|defined| defined == name)) {
            Some((_, shape)) => shape.clone(),
            None if self.host_variables.is_none_or(|names| names.contains(&name)) => Shape::default(),
            None if variables::constant(name).is_some() => Shape::system(SystemType::String),
            None => self.error(format!("there is no variable %{name}")),
        }
    }

    fn require(&mut self, takes: Takes, what: &str, input: &Shape) {
        match takes {
            Takes::Ordered if input.is_unordered => {
                self.warn(format!(
                    "{what} depends on an order, which children() and descendants() do not promise"
                ));
            }
            Takes::Text if !input.may(Kind::is_text) => {
                drop(self.error(format!("{what} takes a string, not {input}")))
            }
            Takes::Number if !input.may(Kind::is_numeric) => {
                self.error(format!("{what} takes a number, not {input}"));
            }
            _ => {}
        }
    }

    fn binary(&mut self, operator: Operator, left: &Shape, right: &Shape) -> Shape {
        use Operator::*;
        let result = match operator {
            Multiply | Divide | Div | Mod | Add | Subtract => Shape::default(),
            Concatenate => Shape::system(SystemType::String),
            Less | LessOrEqual | Greater | GreaterOrEqual => Shape::system(SystemType::Boolean),
            _ => return Shape::system(SystemType::Boolean),
        };
        if !left.may(|left| right.may(|right| left.supports(operator, right))) {
            self.error(format!("`{}` does not apply to {left} and {right}", operator.symbol()));
        }
        result
    }
}
