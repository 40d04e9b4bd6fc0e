//! Checking the names of elements and types.

use assay_document::did_you_mean;
use assay_fhir::{Element, SystemType, Type};

use super::Checker;
use super::shape::{Kind, Shape};
use crate::model::{Member, TypeName};
use crate::syntax::TypeOperator;

impl Checker<'_> {
    /// The types that items can really have: where any resource may stand, each of them.
    fn concrete_types(&self, shape: &Shape) -> Vec<Type> {
        let expand = |ty: Type| match ty.is_abstract() {
            true => self.version.types().filter(|derived| derived.is_a(ty.interned_name())).collect(),
            false => vec![ty],
        };
        shape.element_types().flat_map(expand).collect()
    }

    pub(super) fn member(&mut self, member: &Member, input: &Shape) -> Shape {
        let name = member.text();
        if input.may(|kind| kind == Kind::System(SystemType::Quantity)) {
            return Shape::default();
        }
        let types = self.concrete_types(input);
        let elements =
            types.iter().filter_map(|ty| ty.element(name)).flat_map(Element::types).map(Kind::Element);
        let own_values = types.iter().filter(|_| name == "value").filter_map(|&ty| ty.system_type());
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
            let hint = did_you_mean(name, types.iter().flat_map(|ty| ty.elements()).map(Element::name));
            self.error(format!("{input} has no element `{name}`{hint}"))
        }
    }

    /// A path may start with another type than the focus has, as search parameters do.
    pub(super) fn root(&mut self, name: &TypeName, input: Shape) -> Shape {
        match name.fhir.and_then(|name| self.version.type_of(name)) {
            Some(named)
                if input.is_known() && input.element_types().all(|ty| ty.is_a(named.interned_name())) =>
            {
                input
            }
            Some(named) => Shape::element(Some(named)),
            None if name.is_known() || !input.is_known() => Shape::default(),
            None => self.error(format!("there is no type or element `{name}`{}", self.type_hint(name))),
        }
    }

    fn type_hint(&self, name: &TypeName) -> String {
        did_you_mean(name.text(), self.version.types().map(Type::name))
    }

    pub(super) fn type_test(&mut self, operator: TypeOperator, name: &TypeName, input: &Shape) -> Shape {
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
}
