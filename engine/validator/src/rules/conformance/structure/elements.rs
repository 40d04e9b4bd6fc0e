//! One element of a differential or a snapshot: its path, its slicing, and the values that it fixes.

use assay_definitions::ElementDefinition;
use assay_fhir::Node;

use super::{Listed, Subject};
use crate::element::values;
use crate::finding::Kind;
use crate::rules::conformance::expression_fault;

const PATH: Kind = Kind::error("structure-path", "invalid");
const PROPERTY: Kind = Kind::error("structure-property", "invalid");
const SLICING: Kind = Kind::error("structure-slicing", "invalid");
const DISCRIMINATOR: Kind = Kind::error("structure-discriminator", "invalid");
const VALUE_TYPE: Kind = Kind::error("structure-value-type", "invalid");
const FIXED: Kind = Kind::error("structure-fixed", "value");

impl<'a> Subject<'_, 'a> {
    pub(super) fn check_element(&self, element: &Listed<'a>) {
        let path = &element.definition.path;
        // A logical model's type is a URL, which ends in its name.
        let type_name = self.node.child_value("type").and_then(|name| name.rsplit('/').next());
        if let Some(name) = type_name.filter(|name| {
            !path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        }) {
            self.walk.report(
                PATH,
                element.node,
                format!("`{path}` must start with the definition's type, {name}"),
            );
        }
        self.check_properties(element);
        if let Some(slicing) = element.node.child("slicing") {
            self.check_slicing(element, slicing);
        }
        match element.in_snapshot {
            true => self.check_value_types(element),
            false => self.check_inherited_value(element),
        }
    }

    /// <https://hl7.org/fhir/elementdefinition.html#interpretation>
    fn check_properties(&self, element: &Listed<'a>) {
        let path = element.definition.path.as_str();
        let is_root = !path.contains('.');
        let is_extension = path == "Extension" || path.ends_with(".extension");
        let prohibited: &[&str] = match (element.in_snapshot, self.is_constraint, is_root) {
            (false, true, _) if !is_extension => &["meaningWhenMissing"],
            (true, true, true) => {
                &["sliceName", "slicing", "requirements", "meaningWhenMissing", "example", "maxLength"]
            }
            (true, false, true) => &["sliceName", "slicing", "requirements", "example"],
            (true, false, false) => &["sliceName"],
            _ => &[],
        };
        for name in prohibited.iter().filter(|name| element.node.child(name).is_some()) {
            let kind = if self.is_constraint { "a profile" } else { "the definition of a type" };
            self.walk.report(PROPERTY, element.node, format!("in {kind}, `{path}` cannot have `{name}`"));
        }
    }

    fn check_slicing(&self, element: &Listed<'a>, slicing: Node<'a>) {
        let path = &element.definition.path;
        let Some((owner, _)) = path.split_once('.') else {
            return self.walk.report(SLICING, element.node, "the root cannot be sliced");
        };
        let ty = self.walk.version().type_named(owner);
        let Some(own) = ty.and_then(|ty| self.walk.validator.profiles.of_type(ty)?.element(path)) else {
            return;
        };
        if own.max == Some(assay_definitions::Max::Count(1)) && !path.contains("[x]") {
            self.walk.report(SLICING, slicing, format!("`{path}` does not repeat, so it cannot be sliced"));
        }
        // HL7's validator follows a discriminator only from a type that the element itself states.
        for discriminator in
            slicing.children_named("discriminator").filter(|_| !element.definition.types.is_empty())
        {
            let Some(text) = discriminator.child_value("path") else { continue };
            if let Some(fault) = expression_fault(self.walk, text, Some(self.focus(&element.definition))) {
                self.walk.report(
                    DISCRIMINATOR,
                    discriminator,
                    format!("`{text}` selects nothing in `{path}`: {fault}"),
                );
            }
        }
    }

    /// What an expression on the element starts from: its one type if that says all, or else its path.
    pub(super) fn focus<'e>(&self, element: &'e ElementDefinition) -> &'e str {
        match &element.types[..] {
            [only] if self.walk.version().type_named(&only.code).is_some_and(|ty| !ty.is_abstract()) => {
                &only.code
            }
            _ => &element.path,
        }
    }

    fn check_value_types(&self, Listed { node, definition, .. }: &Listed<'a>) {
        if !definition.path.contains('.') {
            return;
        }
        if node.child("type").is_none() && definition.content_reference.is_none() {
            return self.walk.report(VALUE_TYPE, *node, "it has neither a type nor a content reference");
        }
        for value in ["defaultValue", "fixed", "pattern"].into_iter().filter_map(|name| node.child(name)) {
            if let Some(name) =
                value.type_name().filter(|name| !definition.types.iter().any(|ty| ty.code == *name))
            {
                self.walk.report(
                    VALUE_TYPE,
                    value,
                    format!("it is a {name}, which `{}` cannot be", definition.path),
                );
            }
        }
    }

    fn check_inherited_value(&self, Listed { node, definition, .. }: &Listed<'a>) {
        let Some(value) = node.child("fixed").or_else(|| node.child("pattern")) else { return };
        let base =
            self.walk.validator.profiles.named(self.node.child_value("baseDefinition").unwrap_or_default());
        let Some(rule) = base.ok().and_then(|base| base.element(&definition.path)) else { return };
        let (inherited, is_exact, demand) = match (&rule.definition().fixed, &rule.definition().pattern) {
            (Some(fixed), _) if value.name() == "fixed" => (fixed.node(), true, "fixed value"),
            // A slice's pattern applies beside that of what it slices, rather than in its place.
            (_, Some(pattern)) if definition.id == definition.path => (pattern.node(), false, "pattern"),
            _ => return,
        };
        if value.type_name() != inherited.type_name()
            || values::mismatch(value, inherited, is_exact).is_some()
        {
            let inherited = inherited.write(assay_fhir::Format::Json);
            let message = format!("its base already gives `{}` the {demand} {inherited}", definition.path);
            self.walk.report(FIXED, value, message);
        }
    }
}
