//! One element of a differential over the element that it constrains.

use std::sync::Arc;

use assay_fhir::{Name, Node};

use super::changes::Change;
use super::tree::Tree;
use super::{Generator, Place, Refusal};
use crate::element::extensions;
use crate::{
    Binding, CORE, Constraint, ElementDefinition, Max, Strength, Structure, TypeRef, split_canonical,
};

impl Generator<'_> {
    pub(super) fn merge(&mut self, tree: &mut Tree, change: &Change, is_guess: bool) -> Result<(), Refusal> {
        if let Some(written) = &change.written {
            let inherited = Arc::clone(&tree.inherited);
            let is_root = !change.path.contains('.');
            if !is_root {
                written.types.iter().try_for_each(|ty| self.check_type(ty, &inherited, change))?;
            }
            if !(is_guess || is_root && self.defines_type) {
                self.check_narrowing(written, &inherited, change);
            }
            let element = tree.edit();
            if let [ty] = &written.types[..]
                && let [profile] = &ty.profiles[..]
                && !inherited.types.contains(ty)
            {
                self.take_from_profile(element, ty, profile, change)?;
            }
            overlay(element, written, &self.url);
            self.check_value_types(written, element);
        }
        let element = &tree.element;
        if element.binding.is_some()
            && !element.types.is_empty()
            && !element.types.iter().any(|ty| self.is_bindable(ty))
        {
            tree.edit().binding = None;
        }
        Ok(())
    }

    fn check_value_types(&mut self, written: &ElementDefinition, merged: &ElementDefinition) {
        let may_be = |name: &str| {
            let is_same = |ty: &TypeRef| ty.code == name || is_system_text(merged, name);
            merged.types.is_empty() || merged.types.iter().any(is_same)
        };
        let types =
            [&written.fixed, &written.pattern].into_iter().filter_map(|it| it.as_ref()?.node().type_name());
        for name in types.filter(|name| !may_be(name)) {
            self.object(
                Place::Whole,
                format!("`{}` is given a value of type {name}, which it cannot have", written.path),
            );
        }
    }

    fn is_bindable(&self, ty: &TypeRef) -> bool {
        self.definitions.version().type_named(&ty.code).is_none_or(crate::is_bindable)
    }

    /// Only the root of the profile is read, so profiles may name each other as types.
    fn take_from_profile(
        &self,
        element: &mut ElementDefinition,
        ty: &TypeRef,
        profile: &str,
        change: &Change,
    ) -> Result<(), Refusal> {
        let resource = self.definitions.structure_definition(profile).ok().filter(|_| !profile.contains('#'));
        let Some(resource) = resource else { return Ok(()) };
        let profiled = resource.node().child_value("type").unwrap_or_default();
        if !self.is_a(profiled, &ty.code) && !self.is_a(&ty.code, profiled) {
            return Err(format!(
                "`{}` has the type {}, and its profile {profile} is for {profiled}",
                change.path, ty.code
            ));
        }
        if ty.code != "Extension" {
            return Ok(());
        }
        let bases = match Structure::has_snapshot(&resource) {
            true => Vec::new(),
            false => self.definitions.bases_to_snapshot(&resource).unwrap_or_default(),
        };
        for definition in bases.iter().rev().map(|(_, base)| base).chain([&resource]) {
            let list = if Structure::has_snapshot(definition) { "snapshot" } else { "differential" };
            let Some(root) = ElementDefinition::read_root(definition, list) else { continue };
            if element.slice_name.is_some() {
                element.min = element.min.max(root.min);
                element.max = element.max.into_iter().chain(root.max).min();
            }
            element.is_modifier = element.is_modifier.max(root.is_modifier);
            add_constraints(
                element,
                &root.constraints,
                definition.node().child_value("url").unwrap_or_default(),
            );
        }
        Ok(())
    }

    /// A type that is not FHIR's own gets the benefit of the doubt.
    fn is_a(&self, name: &str, ancestor: &str) -> bool {
        let is_derived = |ty: assay_fhir::Type| Name::lookup(ancestor).is_some_and(|name| ty.is_a(name));
        name == ancestor || self.definitions.version().type_named(name).map_or(name.contains(':'), is_derived)
    }

    fn check_type(
        &mut self,
        ty: &TypeRef,
        inherited: &ElementDefinition,
        change: &Change,
    ) -> Result<(), Refusal> {
        if is_system_text(inherited, &ty.code) || inherited.types.is_empty() {
            return Ok(());
        }
        let version = self.definitions.version();
        let is_open = |code: &str| version.type_named(code).is_none_or(|ty| ty.is_abstract());
        let allows = |old: &&TypeRef| {
            old.code == ty.code
                || (is_open(&old.code) && (old.code.contains(':') || self.is_a(&ty.code, &old.code)))
        };
        let Some(old) = inherited.types.iter().find(allows) else {
            let allowed: Vec<&str> = inherited.types.iter().map(|ty| ty.code.as_str()).collect();
            return Err(format!(
                "`{}` cannot have the type {}, since its base allows only {}",
                change.path,
                ty.code,
                allowed.join(", ")
            ));
        };
        let targets = ty.target_profiles.iter().filter(|_| !old.target_profiles.is_empty());
        let strays: Vec<&String> =
            targets.filter(|target| !self.narrows(target, &old.target_profiles)).collect();
        let Some(first) = strays.first() else { return Ok(()) };
        let message = format!(
            "`{}` cannot refer to {first}, which derives from none of {}",
            change.path,
            old.target_profiles.join(", ")
        );
        if strays.len() == ty.target_profiles.len() {
            return Err(message);
        }
        self.object(Place::Whole, message);
        Ok(())
    }

    /// Whether a target is one of those allowed, builds on one, or imposes one. An absent one may.
    fn narrows(&self, target: &str, allowed: &[String]) -> bool {
        let is_allowed = |url: &str| {
            allowed
                .iter()
                .any(|one| split_canonical(one).0 == url || one.strip_prefix(CORE) == Some("Resource"))
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![target.to_owned()];
        while let Some(canonical) = pending.pop() {
            if is_allowed(split_canonical(&canonical).0) {
                return true;
            }
            let Ok(resource) = self.definitions.structure_definition(&canonical) else { return true };
            let imposed = extensions(resource.node(), "structuredefinition-imposeProfile")
                .filter_map(|it| it.child("value"));
            let parents =
                resource.node().child("baseDefinition").into_iter().chain(imposed).filter_map(Node::value);
            pending.extend(parents.map(str::to_owned).filter(|parent| seen.insert(parent.clone())));
        }
        false
    }

    fn check_narrowing(&mut self, new: &ElementDefinition, old: &ElementDefinition, change: &Change) {
        let strength =
            |element: &ElementDefinition| element.binding.as_ref().and_then(|binding| binding.strength);
        let widenings = [
            (new.min.is_some() && new.min < old.min && new.slice_name.is_none(), "lower the minimum"),
            (new.max > old.max.or(Some(Max::Unbounded)), "raise the maximum"),
            (
                new.must_support == Some(false) && old.must_support == Some(true) && new.slice_name.is_none(),
                "take back the must-support",
            ),
            (
                new.must_have_value == Some(false) && old.must_have_value == Some(true),
                "take back the must-have-value",
            ),
            (
                strength(old) == Some(Strength::Required)
                    && strength(new).is_some_and(|it| it != Strength::Required),
                "weaken the required binding",
            ),
        ];
        for (_, what) in widenings.into_iter().filter(|(is_wider, _)| *is_wider) {
            self.object(Place::Whole, format!("`{}` cannot {what} that it inherits", change.path));
        }
    }
}

/// The base definitions give ids and an extension's URL a type of FHIRPath's, which profiles spell in several ways.
fn is_system_text(element: &ElementDefinition, type_name: &str) -> bool {
    (element.name() == "id" || element.base_path.as_deref() == Some("Extension.url"))
        && matches!(type_name, "string" | "id" | "uri")
}

fn overlay(element: &mut ElementDefinition, written: &ElementDefinition, url: &str) {
    macro_rules! replace {
        ($($field:ident),*) => {$(
            if written.$field.is_some() {
                element.$field.clone_from(&written.$field);
            }
        )*};
    }
    replace!(min, max, fixed, pattern, min_value, max_value, min_length, max_length, max_decimal_places);
    replace!(max_size, regex, must_have_value, must_support, is_modifier);
    if !written.types.is_empty() {
        element.types.clone_from(&written.types);
    }
    if !written.value_alternatives.is_empty() {
        element.value_alternatives.clone_from(&written.value_alternatives);
    }
    if let Some(new) = &written.binding {
        element.binding = Some(merge_binding(element.binding.take(), new));
    }
    add_constraints(element, &written.constraints, url);
    element.earlier_sources.push(std::mem::replace(&mut element.source, written.source.clone()));
}

fn merge_binding(old: Option<Binding>, new: &Binding) -> Binding {
    let Some(mut old) = old else { return new.clone() };
    old.additional.retain(|kept| !new.additional.contains(kept));
    Binding {
        strength: new.strength.or(old.strength),
        value_set: new.value_set.clone().or(old.value_set),
        // A maximum value set goes with the binding that it limits.
        max_value_set: new.max_value_set.clone(),
        additional: [old.additional, new.additional.clone()].concat(),
    }
}

fn add_constraints(element: &mut ElementDefinition, constraints: &[Constraint], url: &str) {
    let mut keys: rustc_hash::FxHashSet<String> =
        element.constraints.iter().map(|it| it.key.clone()).collect();
    for constraint in constraints.iter().filter(|constraint| keys.insert(constraint.key.clone())) {
        let source = constraint.source.clone().or_else(|| Some(url.to_owned()));
        element.constraints.push(Constraint { source, ..constraint.clone() });
    }
}
