//! An element and its slices: <https://hl7.org/fhir/profiling.html#slicing>.

use super::changes::Change;
use super::tree::Tree;
use super::{Generator, Place, Refusal};
use crate::{Discriminator, DiscriminatorKind, ElementDefinition, Max, Slicing, SlicingRules};

impl Generator<'_> {
    /// Applies all that the differential says in a row about one element and its slices.
    pub(super) fn apply_group(
        &mut self,
        tree: &mut Tree,
        group: &[Change],
        is_guess: bool,
    ) -> Result<(), Refusal> {
        let is_extension = matches!(tree.name.as_str(), "extension" | "modifierExtension");
        let first = &group[0];
        if first.has_slicing()
            && (first.slice_name().is_none() || (tree.element.slicing.is_none() && !is_extension))
        {
            self.check_slicing(tree, first)?;
            merge_slicing(tree.edit(), first);
        }
        let is_sliced = is_extension || tree.element.slicing.is_some();
        // With nothing to tell slices apart, a lone one is only a name for the element itself.
        let is_entry = first.slice_name().is_none()
            || first.slice_name() == tree.element.slice_name.as_deref()
            || (!is_sliced && !is_guess && group.len() == 1);
        if is_entry {
            self.apply(tree, first, is_guess)?;
            if let Some(name) = first.slice_name().filter(|_| tree.element.slice_name.is_none()) {
                self.object(
                    Place::Outcome(first.index),
                    format!("`{}` has the slice `{name}`, and no slicing", first.path),
                );
                tree.edit().slice_name = Some(name.to_owned());
            }
        }
        let slices = &group[usize::from(is_entry)..];
        match slices.first() {
            None => return Ok(()),
            Some(_) if is_extension => _ = tree.edit().slicing.get_or_insert_with(by_url),
            Some(_) if is_sliced => {}
            Some(_) if is_guess => return Ok(()),
            Some(slice) => {
                return Err(format!("`{}` has slices, and no slicing to tell them apart", slice.path));
            }
        }
        if is_entry && first.has_slicing() && tree.inherited.slicing.is_none() && tree.children.is_empty() {
            self.check_restated_slicings(tree, slices);
        }
        self.apply_slices(tree, slices, is_guess)?;
        if !is_entry {
            let required =
                tree.slices.iter().filter_map(|slice| slice.element.min).fold(0, u32::saturating_add);
            tree.edit().min = tree.element.min.max(Some(required));
        }
        Ok(())
    }

    /// HL7's tools read a slicing on a slice of a data type as a second slicing of the element.
    fn check_restated_slicings(&mut self, tree: &Tree, slices: &[Change]) {
        for written in slices.iter().filter_map(|slice| slice.written.as_ref()) {
            if written.slicing.is_some() && written.slicing != tree.element.slicing {
                let name = written.slice_name.as_deref().unwrap_or_default();
                self.object(
                    Place::Whole,
                    format!("the slice `{name}` states another slicing than `{}` has", written.path),
                );
            }
        }
    }

    fn apply_slices(&mut self, tree: &mut Tree, slices: &[Change], is_guess: bool) -> Result<(), Refusal> {
        let mut furthest = 0;
        for change in slices {
            let name = change.slice_name();
            let is_inherited =
                tree.inherited.slicing.is_some() && name.is_some_and(|name| !name.contains('/'));
            let sliced = tree.sliced_by(name.unwrap_or_default());
            let place = match name.and_then(|name| sliced.slice_place(name)) {
                Some(place) => place,
                // Only the profile that is not at hand could say what belongs to it.
                None if is_guess && !identifies_itself(change) && !sliced_here(sliced) => continue,
                None if sliced
                    .inherited
                    .slicing
                    .as_ref()
                    .is_some_and(|it| it.rules == SlicingRules::Closed) =>
                {
                    let name = name.unwrap_or_default();
                    return Err(format!(
                        "its base closes the slicing of `{}`, so `{name}` cannot be added",
                        change.path
                    ));
                }
                None => self.add_slice(sliced, name, change)?,
            };
            if is_inherited && place < std::mem::replace(&mut furthest, place) {
                let name = name.unwrap_or_default();
                let message = format!(
                    "the slice `{name}` of `{}` must keep its place, before any new ones",
                    change.path
                );
                self.object(Place::Whole, message);
            }
            let slice = &mut sliced.slices[place];
            merge_slicing(slice.edit(), change);
            self.apply(slice, change, is_guess)?;
        }
        Ok(())
    }

    pub(super) fn add_slice(
        &mut self,
        sliced: &mut Tree,
        name: Option<&str>,
        change: &Change,
    ) -> Result<usize, Refusal> {
        let mut slice = sliced.blank_slice(name);
        // A profile of its own brings its own children.
        if let Some([ty]) = change.written.as_ref().map(|written| &written.types[..])
            && !ty.profiles.is_empty()
            && !ty.code.ends_with("Element")
            && !sliced.element.types.iter().any(|known| known.profiles == ty.profiles)
        {
            slice.take_children();
        }
        self.grow(slice.size())?;
        Ok(sliced.add_slice(slice))
    }

    fn check_slicing(&self, tree: &Tree, change: &Change) -> Result<(), Refusal> {
        let Some((written, new)) = change.written.as_ref().and_then(|it| Some((it, it.slicing.as_ref()?)))
        else {
            return Ok(());
        };
        let path = &change.path;
        let Some(old) = &tree.inherited.slicing else {
            let is_single = tree.inherited.max.is_some_and(|max| max <= Max::Count(1));
            return match is_single && written.max != Some(Max::Count(1)) && !new.is_by_type() {
                true => Err(format!("`{path}` does not repeat, so it cannot be sliced")),
                false => Ok(()),
            };
        };
        let changed =
            if !new.discriminators.is_empty() && !new.discriminators.starts_with(&old.discriminators) {
                "discriminators"
            } else if states(written, "ordered")
                && states(&tree.inherited, "ordered")
                && new.ordered != old.ordered
            {
                "order"
            } else if states(written, "rules")
                && new.rules == SlicingRules::Open
                && old.rules != SlicingRules::Open
            {
                "rules"
            } else {
                return Ok(());
            };
        Err(format!("`{path}` changes the {changed} of the slicing that it inherits"))
    }
}

pub(super) fn merge_slicing(element: &mut ElementDefinition, change: &Change) {
    let Some((written, new)) = change.written.as_ref().and_then(|it| Some((it, it.slicing.as_ref()?))) else {
        return;
    };
    let slicing = element.slicing.get_or_insert_default();
    if !new.discriminators.is_empty() {
        slicing.discriminators.clone_from(&new.discriminators);
    }
    if states(written, "ordered") {
        slicing.ordered = new.ordered;
    }
    if states(written, "rules") {
        slicing.rules = new.rules;
    }
}

fn states(element: &ElementDefinition, property: &str) -> bool {
    element.source.node().child("slicing").and_then(|slicing| slicing.child(property)).is_some()
}

fn sliced_here(tree: &Tree) -> bool {
    tree.element.slicing != tree.inherited.slicing && !tree.name.ends_with("xtension")
}

fn identifies_itself(slice: &Change) -> bool {
    slice.written.iter().flat_map(|written| &written.types).any(|ty| !ty.profiles.is_empty())
        || slice.children.iter().any(|child| child.name == "url")
}

fn by_url() -> Slicing {
    let discriminators = vec![Discriminator { kind: DiscriminatorKind::Value, path: "url".into() }];
    Slicing { discriminators, ..Slicing::default() }
}
