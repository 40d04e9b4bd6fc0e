//! An element's type, and the profiles that a rule puts on that type.

use assay_definitions::{CORE, TypeRef};
use assay_fhir::Node;

use super::targets;
use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::{Trial, Walk};

const NOT_ALLOWED: Kind = Kind::error("type-not-allowed", "structure");
const UNDECIDED: Kind = Kind::not_checked("definition-missing");
const NO_PROFILE: Kind = Kind::error("type-profile", "structure");

/// Says whether the rule allows the element's type; if not, the rest of the rule is not about it.
pub(super) fn check<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) -> bool {
    let (types, Some(own)) = (&rule.definition().types, node.ty()) else { return true };
    let names = &rule.compiled().type_names;
    // Only a choice or a resource can have another type than the one that is declared.
    let varies = own.is_resource() || node.element().is_some_and(|element| element.is_choice());
    let found = match types.len() {
        0 => return true,
        1 if !varies => Some(0),
        _ if own.is_resource() => names.iter().position(|name| name.is_some_and(|name| own.is_a(name))),
        // An Age is no Quantity to a choice, unless that names it in the old way: as a profile of Quantity.
        _ => names.iter().position(|&name| name == Some(own.interned_name())).or_else(|| {
            let is_own = |profile: &String| profile.strip_prefix(CORE) == Some(own.name());
            types.iter().position(|ty| {
                ty.profiles.iter().any(is_own)
                    || walk
                        .version()
                        .type_named(&ty.code)
                        .is_some_and(|ty| ty.is_abstract() && own.is_a(ty.interned_name()))
            })
        }),
    };
    let Some(declared) = found.map(|index| &types[index]) else {
        let allowed: Vec<&str> = types.iter().map(|ty| ty.code.as_str()).collect();
        walk.report_for(
            rule,
            NOT_ALLOWED,
            node,
            format!("the type must be {}, and is {}", allowed.join(" or "), own.name()),
        );
        return false;
    };
    if !declared.profiles.is_empty() {
        check_profiles(walk, node, rule, declared);
    }
    if !declared.target_profiles.is_empty()
        || !declared.aggregations.is_empty()
        || declared.versioning.is_some()
    {
        targets::check(walk, node, rule, declared);
    }
    true
}

fn check_profiles<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>, declared: &'a TypeRef) {
    match any_of(walk, node, node, &declared.profiles) {
        Ok(trial) => walk.adopt(&trial),
        Err(failed) => match &failed[..] {
            [(_, only)] => walk.adopt(only),
            _ => walk.report_for(
                rule,
                NO_PROFILE,
                node,
                format!("it meets none of its profiles{}", reasons(&failed)),
            ),
        },
    }
}

pub(super) type Failed<'a> = Vec<(Rule<'a>, Trial<'a>)>;

/// The trial of the first profile that `subject` meets, or those of all that it does not.
/// If one that it might meet is not at hand, that is reported at `node`, and it is not held to the others.
pub(super) fn any_of<'a>(
    walk: &Walk<'a>,
    node: Node<'a>,
    subject: Node<'a>,
    canonicals: &[impl AsRef<str>],
) -> Result<Trial<'a>, Failed<'a>> {
    let (mut failed, mut unavailable) = (Vec::new(), None);
    for canonical in canonicals {
        match walk.validator.profiles.rule(canonical.as_ref()).map(|rule| (rule, walk.trial(subject, rule))) {
            Ok((_, trial)) if trial.passed() => return Ok(trial),
            Ok(tried) => failed.push(tried),
            Err(cause) => unavailable = unavailable.or(Some(cause)),
        }
    }
    let Some(cause) = unavailable else { return Err(failed) };
    match canonicals {
        [_] => walk.report_unavailable(node, "the profile", &cause),
        _ => walk.report(UNDECIDED, node, format!("it meets no profile that could be checked, and {cause}")),
    }
    Ok(Trial::default())
}

pub(super) fn reasons(failed: &Failed<'_>) -> String {
    // A reason can itself hold reasons, along a chain of references.
    let reason = |(rule, trial): &(Rule<'_>, Trial<'_>)| {
        let error = trial.first_error()?;
        Some(format!(
            "\n{rule}: at `{}`, {}",
            error.node.name(),
            error.message.lines().next().unwrap_or_default()
        ))
    };
    failed.iter().filter_map(reason).collect()
}
