//! From a snapshot's flat list of elements to a tree of rules.

use std::sync::{Arc, OnceLock};

use assay_definitions::{Definitions, ElementDefinition, Structure};
use assay_fhir::Name;
use rustc_hash::FxHashSet;

use super::{Compiled, Invariant, Profile, corrections};
use crate::codes::is_same_binding;

const IMPOSE_PROFILE: &str = "http://hl7.org/fhir/StructureDefinition/structuredefinition-imposeProfile";

pub(super) fn profile(structure: Arc<Structure>, definitions: &Definitions) -> Profile {
    let elements = &structure.elements;
    let mut rules: Vec<Compiled> =
        elements.iter().map(|element| rule(element, &structure, definitions)).collect();
    // The latest element at each depth; a slice takes the place of what it slices.
    let mut open: Vec<usize> = vec![0];
    for (index, element) in elements.iter().enumerate().skip(1) {
        let depth = element.path.matches('.').count().saturating_sub(elements[0].path.matches('.').count());
        if depth == 0 || depth > open.len() {
            continue;
        }
        open.truncate(depth);
        attach(&mut rules, elements, open[depth - 1], index);
        open.push(index);
    }
    for (index, element) in elements.iter().enumerate() {
        let target = element.content_reference.as_deref().and_then(|reference| reference.split_once('#'));
        // With a URL before it, the reference is to the base definition, which applies anyway.
        let own = target.filter(|(url, _)| url.is_empty() || *url == structure.url).map(|(_, id)| id);
        rules[index].content =
            own.and_then(|id| elements.iter().position(|other| other.id == id || other.path == id));
        let demands = |&child: &usize| is_required(&rules, elements, child);
        rules[index].demanding = rules[index].children.iter().copied().filter(demands).collect();
    }
    let extensions = structure.resource.node().children_named("extension");
    let imposing = extensions.filter(|extension| extension.child_value("url") == Some(IMPOSE_PROFILE));
    let imposed =
        imposing.filter_map(|extension| extension.child_value("value")).map(str::to_owned).collect();
    Profile { structure, imposed, rules }
}

fn is_required(rules: &[Compiled], elements: &[ElementDefinition], index: usize) -> bool {
    elements[index].min > Some(0)
        || rules[index].slices.iter().any(|&slice| is_required(rules, elements, slice))
}

fn attach(rules: &mut [Compiled], elements: &[ElementDefinition], parent: usize, index: usize) {
    let Some(name) = rules[index].name else { return };
    let Some(&first) = rules[parent].child_by_name.get(&name) else {
        rules[parent].child_by_name.insert(name, index);
        return rules[parent].children.push(index);
    };
    // `a/b` slices the slice `a`.
    let mut sliced = first;
    let slice_name = elements[index].slice_name.as_deref().unwrap_or_default();
    for (end, _) in slice_name.match_indices('/') {
        let is_outer = |slice: &&usize| elements[**slice].slice_name.as_deref() == Some(&slice_name[..end]);
        sliced = rules[sliced].slices.iter().find(is_outer).copied().unwrap_or(sliced);
    }
    rules[index].sliced = Some(sliced);
    rules[sliced].slices.push(index);
}

fn rule(element: &ElementDefinition, structure: &Structure, definitions: &Definitions) -> Compiled {
    let (inherited, repeats_binding) = if structure.is_profile {
        in_base(element, structure, definitions)
    } else {
        (keys_of_types(element, definitions), false)
    };
    let own = element.constraints.iter().filter(|constraint| !inherited.contains(&constraint.key));
    let corrected = own.filter_map(|constraint| corrections::constraint(constraint, structure));
    let is_systems_own = !structure.is_profile;
    Compiled {
        name: instance_name(element),
        repeats_binding,
        type_names: element.types.iter().map(|ty| Name::lookup(&ty.code)).collect(),
        invariants: corrected
            .map(|constraint| Invariant { constraint, expression: OnceLock::new() })
            .collect(),
        limits_value: [&element.fixed, &element.pattern, &element.min_value, &element.max_value]
            .iter()
            .any(|limit| limit.is_some())
            || element.min_length.or(element.max_length).is_some()
            || element.max_decimal_places.is_some()
            || element.max_size.is_some()
            || (element.regex.is_some() && !is_systems_own)
            || element.must_have_value == Some(true)
            || !element.value_alternatives.is_empty(),
        ..Compiled::default()
    }
}

/// `value` for `value[x]`, and for STU3's `valueQuantity` too.
fn instance_name(element: &ElementDefinition) -> Option<Name> {
    let base_name = element.base_path.as_deref().and_then(|path| path.rsplit('.').next());
    let choice =
        [Some(element.name()), base_name].into_iter().flatten().find_map(|name| name.strip_suffix("[x]"));
    Name::lookup(choice.unwrap_or(element.name()))
}

/// What the base walk applies to any instance of a profile's element: the keys of the invariants, and
/// whether that includes its binding.
fn in_base(
    element: &ElementDefinition,
    structure: &Structure,
    definitions: &Definitions,
) -> (FxHashSet<String>, bool) {
    let (mut keys, mut repeats_binding) = (keys_of_types(element, definitions), false);
    let base_path =
        element.base_path.as_deref().filter(|_| element.path.contains('.')).unwrap_or(&structure.type_name);
    if let Ok(base) = definitions.structure(base_path.split('.').next().unwrap_or_default()) {
        let same = base.elements.iter().filter(|other| other.path == base_path);
        let mut bindings =
            same.clone().filter_map(|other| element.binding.as_ref().zip(other.binding.as_ref()));
        repeats_binding = bindings.any(|(own, base)| is_same_binding(own, base));
        keys.extend(same.flat_map(|other| &other.constraints).map(|constraint| constraint.key.clone()));
    }
    (keys, repeats_binding)
}

/// Snapshots copy a type's invariants to the elements of that type.
fn keys_of_types(element: &ElementDefinition, definitions: &Definitions) -> FxHashSet<String> {
    let is_copied = element.constraints.iter().any(|constraint| !corrections::is_native(constraint));
    let is_data_type = |code: &&str| {
        definitions.version().type_named(code).is_some_and(|ty| !ty.is_abstract() && !ty.is_primitive())
    };
    let types = element.types.iter().filter(|_| is_copied).map(|ty| ty.code.as_str()).filter(is_data_type);
    let roots = types.filter_map(|code| definitions.structure(code).ok());
    roots
        .flat_map(|root| {
            root.elements[0].constraints.iter().map(|constraint| constraint.key.clone()).collect::<Vec<_>>()
        })
        .collect()
}
