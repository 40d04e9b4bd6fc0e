//! A choice of types, and its type slices: <https://hl7.org/fhir/elementdefinition.html#typesx>.

use assay_fhir::FhirVersion;

use super::changes::Change;
use super::slices::merge_slicing;
use super::tree::Tree;
use super::{Generator, Refusal};
use crate::{Discriminator, DiscriminatorKind, Slicing, SlicingRules, TypeRef};

impl Generator<'_> {
    pub(super) fn apply_to_choice(
        &mut self,
        tree: &mut Tree,
        group: &[Change],
        is_guess: bool,
    ) -> Result<(), Refusal> {
        let first = &group[0];
        // An STU3 snapshot renames a choice that has one type left.
        let is_itself = |change: &Change| change.name == tree.name && !tree.name.ends_with("[x]");
        let is_lone_name = group.len() == 1 && tree.element.slicing.is_none() && !first.has_slicing();
        let has_entry = is_itself(first)
            || (first.name.ends_with("[x]") && (first.slice_name().is_none() || is_lone_name));
        let slices = &group[usize::from(has_entry)..];
        if has_entry {
            merge_slicing(tree.edit(), first);
            self.apply(tree, first, is_guess)?;
        }
        if slices.is_empty() {
            return Ok(());
        }
        let stated = tree.element.slicing.as_ref().filter(|_| has_entry && first.has_slicing());
        if stated.is_some_and(|it| it.ordered || !(it.is_by_type() || it.discriminators.is_empty())) {
            return Err(format!(
                "`{}` is a choice, so it can be sliced only by the type of `$this`, in any order",
                first.path
            ));
        }
        for change in slices {
            let place = self.type_slice(tree, change, slices.len() == 1)?;
            self.apply(&mut tree.slices[place], change, is_guess)?;
        }
        let mut required =
            slices.iter().filter(|change| change.written.as_ref().is_some_and(|it| it.min > Some(0)));
        if let Some(change) = required.next().filter(|change| change.index != slices[slices.len() - 1].index)
        {
            return Err(format!(
                "one type of `{}` is required, so it can have no slices for others",
                change.path
            ));
        }
        // Naming a type rules out the others in STU3, and always for an extension's value.
        let is_exhaustive = !has_entry
            && (self.definitions.version() == FhirVersion::Stu3
                || tree.element.base_path.as_deref() == Some("Extension.value[x]"));
        settle(tree, is_exhaustive);
        Ok(())
    }

    /// The place of the slice that a change is about, which is made if it is new.
    fn type_slice(&mut self, tree: &mut Tree, change: &Change, is_alone: bool) -> Result<usize, Refusal> {
        let stem = tree.choice_stem().unwrap_or_default().to_owned();
        let name_for = |ty: &TypeRef| format!("{stem}{}", upper_first(&ty.code));
        let stated = change.written.as_ref().map_or(&[][..], |written| &written.types);
        let is_renamed = !change.name.ends_with("[x]");
        let name = if is_renamed { Some(change.name.as_str()) } else { change.slice_name() };
        let allowed = || tree.element.types.iter().chain(&tree.inherited.types);
        let ty = match (allowed().find(|ty| Some(name_for(ty).as_str()) == name), stated) {
            (Some(named), _) if is_renamed && stated.iter().any(|ty| ty.code != named.code) => {
                return Err(format!("`{}` can have no type but {}", change.path, named.code));
            }
            (_, [only]) => Some(allowed().find(|ty| ty.code == only.code).unwrap_or(only).clone()),
            (None, _) if is_renamed => {
                return Err(format!("`{}` names no type that `{stem}[x]` allows", change.path));
            }
            (named, _) => named.cloned(),
        };
        let usual_name = ty.as_ref().map(name_for);
        if let (Some(given), Some(usual)) = (change.slice_name(), &usual_name)
            && given != usual
        {
            self.object(
                None,
                format!("the type slice `{given}` of `{}` must be named `{usual}`", change.path),
            );
        }
        let name = usual_name.as_deref().or(name);
        if let Some(place) = name.and_then(|name| tree.slice_place(name)) {
            return Ok(place);
        }
        let place = self.add_slice(tree, name, change)?;
        let min = tree.inherited.min.filter(|_| is_alone && tree.inherited.slicing.is_none());
        let slice = tree.slices[place].edit();
        slice.min = min.or(slice.min);
        if let Some(ty) = ty {
            slice.types = vec![ty];
        }
        Ok(place)
    }
}

/// Works out what the slices leave of the choice itself.
fn settle(tree: &mut Tree, is_exhaustive: bool) {
    let codes = |slice: &Tree| slice.element.types.iter().map(|ty| ty.code.clone()).collect::<Vec<_>>();
    let required = tree.slices.iter().find(|slice| slice.element.min > Some(0)).map(codes);
    let sliced: Vec<String> = tree.slices.iter().flat_map(codes).collect();
    let was_sliced = tree.inherited.slicing.is_some();
    let choice = tree.edit();
    if let Some(required) = &required {
        choice.min = Some(1);
        choice.types.retain(|ty| required.contains(&ty.code));
    } else if is_exhaustive {
        choice.types.retain(|ty| sliced.contains(&ty.code));
    }
    // Whatever the differential says, HL7's tools close it unless a first slicing leaves a type out.
    let is_closed = was_sliced || choice.types.iter().all(|ty| sliced.contains(&ty.code));
    choice.slicing = Some(Slicing {
        discriminators: vec![Discriminator { kind: DiscriminatorKind::Type, path: "$this".into() }],
        ordered: false,
        rules: if is_closed { SlicingRules::Closed } else { SlicingRules::Open },
    });
}

fn upper_first(name: &str) -> String {
    name.get(..1).map_or_else(String::new, |first| first.to_uppercase() + &name[1..])
}
