//! An extension against its definition, and where it may stand.

mod cross_version;

use assay_definitions::{Context, ContextKind, Structure, Unavailable, split_canonical};
use assay_fhir::{Name, Node};
use assay_fhirpath::Item;
use rustc_hash::FxHashSet;

use super::uri;
use crate::finding::Kind;
use crate::host::NoAnswer;
use crate::profile::{Rule, corrections};
use crate::walk::Walk;

const CONTENT: Kind = Kind::error("extension-content", "invariant");
const BAD_URL: Kind = Kind::error("extension-url", "invalid");
const UNKNOWN: Kind = Kind::error("extension-unknown", "structure");
const EXAMPLE: Kind = Kind::information("extension-example");
const NOT_CHECKED: Kind = Kind::not_checked("extension-not-checked");
const MODIFIER: Kind = Kind::error("extension-modifier", "structure");
const CONTEXT: Kind = Kind::error("extension-context", "structure");

const EXTENSION_TYPE: Name = Name::known("Extension");
const EXTENSION: Name = Name::known("extension");
const URL: Name = Name::known("url");
const VALUE: Name = Name::known("value");

/// The specification's own examples use extensions under these that nobody has defined.
const UNDEFINED_DOMAINS: [&str; 3] = ["example.org", "acme.com", "nema.org"];

/// Published guides are full of these, and no guide depends on a package that defines them.
const TOOLING: [&str; 2] = ["http://hl7.org/fhir/tools/", "http://hl7.org/fhir/build/"];

pub(super) fn check<'a>(walk: &Walk<'a>, extension: Node<'a>) {
    if extension.child_by(VALUE).is_some() == extension.child_by(EXTENSION).is_some() {
        walk.report(CONTENT, extension, "ext-1: an extension has either a value or other extensions");
    }
    let Some((url, host)) =
        extension.child_value_by(URL).filter(|url| !url.is_empty()).zip(extension.parent())
    else {
        return;
    };
    if !uri::is_absolute(url) {
        // A part of a complex extension is checked with the whole.
        if !is_extension(host) {
            walk.report(BAD_URL, extension, format!("an extension's url must be absolute, and is `{url}`"));
        }
        return;
    }
    if url.contains('|') {
        return walk.report(BAD_URL, extension, "an extension's url cannot have a version");
    }
    match walk.validator.profiles.named(url) {
        Ok(profile) => {
            walk.apply(extension, profile.root());
            check_parts(walk, extension, profile.root());
            check_modifier(walk, extension, profile.root());
            check_context(walk, extension, host, profile.root());
        }
        Err(Unavailable::Unknown(_)) => check_undefined(walk, extension, url),
        Err(cause) => walk.report_unavailable(extension, "the extension", &cause),
    }
}

fn is_extension(node: Node<'_>) -> bool {
    node.ty().is_some_and(|ty| ty.interned_name() == EXTENSION_TYPE)
}

fn check_undefined<'a>(walk: &Walk<'a>, extension: Node<'a>, url: &str) {
    let other_version = url
        .strip_prefix("http://hl7.org/fhir/")
        .and_then(|rest| rest.split_once("/StructureDefinition/extension-"));
    let missing = walk.definitions().missing_packages();
    match other_version {
        Some((version, path)) if version.starts_with(|c: char| c.is_ascii_digit()) => {
            cross_version::check(walk, extension, version, path)
        }
        _ if walk.validator.options.allow_example_urls && uri::is_under(url, &UNDEFINED_DOMAINS) => {
            walk.report(
                EXAMPLE,
                extension,
                format!("{url} is an example, with no definition to check it against"),
            );
        }
        _ if TOOLING.iter().any(|prefix| url.starts_with(prefix)) => {
            let message = format!("the extension {url} is not checked: it belongs to HL7's publishing tools");
            walk.report(NOT_CHECKED, extension, message);
        }
        _ if missing.is_empty() => {
            walk.report(
                UNKNOWN,
                extension,
                format!("the extension {url} has no definition; load the package that defines it"),
            );
        }
        _ => walk.report(
            NOT_CHECKED,
            extension,
            format!("the extension {url} is not checked: its definition may be in a package that is missing"),
        ),
    }
}

/// Even where its slicing is open, a complex extension has only the named parts that it defines.
fn check_parts<'a>(walk: &Walk<'a>, extension: Node<'a>, rule: Rule<'a>) {
    for part in extension.children_by(EXTENSION) {
        let Some(name) = part.child_value_by(URL).filter(|url| !uri::is_absolute(url)) else { continue };
        match rule
            .child(EXTENSION)
            .into_iter()
            .flat_map(Rule::slices)
            .find(|slice| walk.validator.profiles.extension_url(*slice) == Some(name))
        {
            Some(slice) => check_parts(walk, part, slice),
            None => walk.report_for(rule, UNKNOWN, part, format!("the extension defines no part `{name}`")),
        }
    }
}

fn check_modifier<'a>(walk: &Walk<'a>, extension: Node<'a>, rule: Rule<'a>) {
    if let Some(fault) = misplacement(extension, rule.is_modifier == Some(true)) {
        walk.report_for(rule, MODIFIER, extension, fault);
    }
}

fn misplacement(extension: Node<'_>, is_modifier: bool) -> Option<&'static str> {
    match (is_modifier, extension.name() == "modifierExtension") {
        (true, false) => Some("this extension changes the meaning, so it belongs in `modifierExtension`"),
        (false, true) => Some("this extension is not a modifier, so it belongs in `extension`"),
        _ => None,
    }
}

fn check_context<'a>(walk: &Walk<'a>, extension: Node<'a>, host: Node<'a>, rule: Rule<'a>) {
    let Structure { url, contexts, context_invariants, .. } = &*rule.profile.structure;
    // A value in an ElementDefinition stands for one at the path that is being defined, not for itself.
    let is_sample = |node: Node<'_>| {
        matches!(node.name(), "fixed" | "pattern" | "example" | "defaultValue")
            && node.parent().and_then(Node::type_name) == Some("ElementDefinition")
    };
    let is_excused = corrections::extra_context(url).is_some_and(|path| is_at(host, path));
    if is_excused || std::iter::successors(Some(host), |node| node.parent()).any(is_sample) {
        return;
    }
    let mut doubt = None;
    let mut allows =
        |context| is_context(walk, host, context).map_err(|reason| doubt = Some(reason)) == Ok(true);
    if !contexts.is_empty() && !contexts.iter().any(&mut allows) {
        let allowed: Vec<&str> = contexts.iter().map(|context| context.expression.as_str()).collect();
        return match doubt {
            Some(reason) => walk.report_for(
                rule,
                NOT_CHECKED,
                host,
                format!("whether {url} may stand here is not known: {reason}"),
            ),
            None => walk.report_for(
                rule,
                CONTEXT,
                host,
                format!("the extension {url} cannot stand here, only on {}", allowed.join(", ")),
            ),
        };
    }
    for text in context_invariants {
        let holds =
            walk.validator.profiles.expression(text).map_err(|cause| NoAnswer::Failed(cause.to_owned()));
        match holds
            .and_then(|expression| walk.holds(expression, host, &[("extension", Item::from(extension))]))
        {
            Ok(true) => {}
            Ok(false) => walk.report_for(
                rule,
                CONTEXT,
                host,
                format!("the extension {url} can stand only where `{text}`"),
            ),
            Err(NoAnswer::Failed(reason) | NoAnswer::Unknown(reason)) => {
                walk.report_for(
                    rule,
                    NOT_CHECKED,
                    host,
                    format!("whether {url} may stand here is not known: `{text}`: {reason}"),
                );
            }
        }
    }
}

/// Whether the element is one that the context names, or why that cannot be known.
fn is_context<'a>(walk: &Walk<'a>, host: Node<'a>, context: &'a Context) -> Result<bool, String> {
    let expression = context.expression.as_str();
    let lineage = || std::iter::successors(Some(host), |node| node.parent());
    match context.kind {
        ContextKind::Element if matches!(expression, "Element" | "Any" | "*") => Ok(true),
        ContextKind::Element => match expression.split_once('#') {
            None => Ok(is_at(host, expression)),
            Some((_, path)) if !is_at(host, path) => Ok(false),
            // The element of a profile is only in what meets that profile.
            Some((profile, path)) => {
                let profile = walk.validator.profiles.named(profile).map_err(|cause| cause.to_string())?;
                let type_name = path.split('.').next().unwrap_or(path);
                let mut roots = lineage().filter(|&node| is_at(node, type_name));
                Ok(roots.any(|root| walk.trial(root, profile.root()).passed()))
            }
        },
        // On the extension, on its value, or on one of its parts.
        ContextKind::Extension => {
            let (url, part) =
                expression.split_once('#').map_or((expression, None), |(url, part)| (url, Some(part)));
            let mut urls = lineage()
                .skip(usize::from(!is_extension(host)))
                .take_while(|node| is_extension(*node))
                .filter_map(|node| node.child_value_by(URL));
            Ok(part.is_none_or(|part| urls.next() == Some(part))
                && urls.any(|own| own == split_canonical(url).0))
        }
        ContextKind::FhirPath => {
            let resource = lineage().find(|node| node.resource_type().is_some()).unwrap_or(host);
            let known = walk.context_selections.borrow_mut().remove(&(resource, expression));
            let selection = known.unwrap_or_else(|| select(walk, resource, expression));
            let is_selected = selection.as_ref().map(|nodes| nodes.contains(&host)).map_err(String::clone);
            walk.context_selections.borrow_mut().insert((resource, expression), selection);
            is_selected
        }
    }
}

/// The elements of a resource that a context in FHIRPath selects, or why that cannot be known.
pub(crate) type Selection<'a> = Result<FxHashSet<Node<'a>>, String>;

fn select<'a>(walk: &Walk<'a>, resource: Node<'a>, text: &str) -> Selection<'a> {
    let expression =
        walk.validator.profiles.expression(text).map_err(|cause| format!("`{text}`: {cause}"))?;
    let items = walk
        .evaluate(expression, resource, &[])
        .map_err(|(NoAnswer::Failed(reason) | NoAnswer::Unknown(reason))| reason)?;
    Ok(items.iter().filter_map(Item::as_node).collect())
}

/// Whether an element is at a path that starts from any type that it, or an element above it, has.
fn is_at(node: Node<'_>, path: &str) -> bool {
    let Some(ty) = node.ty() else { return false };
    match path.rsplit_once('.') {
        // An element that repeats another's content, as a nested item does, has that one's type.
        _ if ty.path() == path => true,
        Some((above, step)) => {
            let name = step.split(':').next().unwrap_or(step).trim_end_matches("[x]");
            (name == node.name() || name == node.key())
                && node.parent().is_some_and(|parent| is_at(parent, above))
        }
        // These two are interfaces, which no type has as its base.
        None if matches!(path, "CanonicalResource" | "MetadataResource") => {
            ty.is_resource() && ["url", "version", "status"].iter().all(|name| ty.element(name).is_some())
        }
        None => {
            Name::lookup(path).is_some_and(|name| ty.is_a(name))
                || (matches!(path, "DataType" | "PrimitiveType") && !ty.is_resource() && !ty.is_backbone())
        }
    }
}
