//! A SearchParameter's expression and components, and the parameter that it derives from.

use assay_fhir::Node;

use super::{expression_fault, look_up, values};
use crate::finding::Kind;
use crate::walk::Walk;

const EXPRESSION: Kind = Kind::error("search-expression", "invalid");
const COMPONENTS: Kind = Kind::error("search-components", "business-rule");
const DERIVATION: Kind = Kind::error("search-derivation", "business-rule");

pub(super) fn check<'a>(walk: &Walk<'a>, parameter: Node<'a>) {
    if let Some(expression) = parameter.child("expression")
        && let Some(text) = expression.value()
    {
        let mut bases = values(parameter, "base");
        let only_base = bases.next().filter(|_| bases.next().is_none());
        if let Some(fault) =
            expression_fault(walk, text, only_base).or_else(|| stray_root(walk, parameter, text))
        {
            walk.report(EXPRESSION, expression, format!("the expression cannot work: {fault}"));
        }
    }
    if parameter.child_value("type") == Some("composite") && parameter.children_named("component").count() < 2
    {
        walk.report(COMPONENTS, parameter, "a composite parameter must have at least two components");
    }
    if let Some(link) = parameter.child("derivedFrom")
        && let Some(parent) = look_up(walk, link, "SearchParameter", "its derivation")
    {
        check_derivation(walk, parameter, parent.node());
    }
}

/// Each path of a union must start from a type that the parameter applies to.
fn stray_root(walk: &Walk<'_>, parameter: Node<'_>, expression: &str) -> Option<String> {
    let version = walk.version();
    let bases: Vec<_> =
        values(parameter, "base").map(|name| version.type_named(name)).collect::<Option<_>>()?;
    let roots = expression.split('|').filter_map(|path| path.trim_start_matches([' ', '(']).split_once('.'));
    let mut types = roots.filter_map(|(root, _)| version.type_named(root)).filter(|ty| ty.is_resource());
    let stray = types.find(|ty| {
        !bases.iter().any(|base| base.is_a(ty.interned_name()) || ty.is_a(base.interned_name()))
    })?;
    (!bases.is_empty()).then(|| format!("it starts from {}, which is not one of its bases", stray.name()))
}

fn check_derivation<'a>(walk: &Walk<'a>, parameter: Node<'a>, parent: Node<'_>) {
    let url = parent.child_value("url").unwrap_or_default();
    for base in values(parameter, "base") {
        if !values(parent, "base").any(|allowed| allowed == base || allowed == "Resource") {
            walk.report(
                DERIVATION,
                parameter,
                format!("it applies to {base}, and its parent {url} does not"),
            );
        }
    }
    if let (Some(own), Some(inherited)) = (parameter.child_value("type"), parent.child_value("type"))
        && own != inherited
    {
        walk.report(
            DERIVATION,
            parameter,
            format!("its type is {own}, and that of its parent {url} is {inherited}"),
        );
    }
}
