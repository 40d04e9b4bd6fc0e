//! The static type check: <https://hl7.org/fhirpath/N1/#type-safety-and-strict-evaluation>.
//!
//! It reports an error only for what no data could make work.

mod shape;

use std::fmt;

use assay_fhir::{Element, FhirVersion, Type};
use shape::{Kind, Shape};

use crate::eval::variables;
use crate::functions::{Arguments, Gives, Takes};
use crate::model::{Member, SystemType, TypeName};
use crate::suggest;
use crate::syntax::{Action, Chain, Invocation, Operator, Step, TypeOperator, Variable, sort_key};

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
        let elements = types_of(&shape).filter_map(|ty| ty.element(name.trim_end_matches("[x]")));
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

fn types_of(shape: &Shape) -> impl Iterator<Item = Type> {
    shape.kinds.iter().filter_map(|kind| if let Kind::Element(ty) = kind { Some(*ty) } else { None })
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

    /// The types that items can really have: where any resource may stand, each of them.
    fn concrete_types(&self, shape: &Shape) -> Vec<Type> {
        let expand = |ty: Type| match ty.is_abstract() {
            true => self.version.types().filter(|derived| derived.is_a(ty.interned_name())).collect(),
            false => vec![ty],
        };
        types_of(shape).flat_map(expand).collect()
    }

    fn member(&mut self, member: &Member, input: &Shape) -> Shape {
        let name = member.text();
        if input.may(|kind| kind == Kind::System(SystemType::Quantity)) {
            return Shape::default();
        }
        let types = self.concrete_types(input);
        let elements =
            types.iter().filter_map(|ty| ty.element(name)).flat_map(Element::types).map(Kind::Element);
        let own_values =
            types.iter().filter(|_| name == "value").filter_map(|&ty| SystemType::of_primitive(ty));
        let found = Shape::of(elements.chain(own_values.map(Kind::System)));
        let choices: Vec<_> = types
            .iter()
            .filter_map(|ty| ty.element_for_key(name))
            .filter(|(element, _)| element.is_choice())
            .collect();
        let chosen = Shape::of(
            found.kinds.iter().copied().chain(choices.iter().map(|choice| Kind::Element(choice.1))),
        );
        if found.is_known() {
            chosen
        } else if let Some((element, ty)) = choices.first() {
            let portable = format!("{}.ofType({})", element.name(), ty.name());
            self.warn(format!("`{name}` is how JSON and XML spell it; FHIRPath has `{portable}`"));
            chosen
        } else if name == "resourceType" && types.iter().any(|ty| ty.is_resource()) {
            self.warn("`resourceType` is how JSON spells it; FHIRPath has `type().name`".to_owned());
            Shape::system(SystemType::String)
        } else {
            let hint = suggest::hint(name, types.iter().flat_map(|ty| ty.elements()).map(Element::name));
            self.error(format!("{input} has no element `{name}`{hint}"))
        }
    }

    /// A path may start with another type than the focus has, as search parameters do.
    fn root(&mut self, name: &TypeName, input: Shape) -> Shape {
        match name.fhir.and_then(|name| self.version.type_of(name)) {
            Some(named) if input.is_known() && types_of(&input).all(|ty| ty.is_a(named.interned_name())) => {
                input
            }
            Some(named) => Shape::element(Some(named)),
            None if name.is_known() || !input.is_known() => Shape::default(),
            None => self.error(format!("there is no type or element `{name}`{}", self.type_hint(name))),
        }
    }

    fn type_hint(&self, name: &TypeName) -> String {
        suggest::hint(name.text(), self.version.types().map(Type::name))
    }

    fn type_test(&mut self, operator: TypeOperator, name: &TypeName, input: &Shape) -> Shape {
        let fhir = name.fhir.and_then(|name| self.version.type_of(name));
        if !name.is_known() {
            self.error(format!("there is no type `{name}`{}", self.type_hint(name)));
        } else if let Some(meant) = name.fhir.filter(|meant| meant.as_str() != name.text()) {
            self.warn(format!("`{name}` is taken as the type `{meant}`"));
        } else if name.fhir.is_some() && fhir.is_none() {
            self.warn(format!("FHIR {} has no type `{name}`", self.version));
        }
        match operator {
            TypeOperator::Is => Shape::system(SystemType::Boolean),
            _ => {
                let named = fhir.map(Kind::Element).or(name.system.map(Kind::System));
                Shape { is_unordered: input.is_unordered, ..Shape::of(named) }
            }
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

    fn call(&mut self, call: &'c Invocation, input: Shape, scope: &Scope) -> Shape {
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
