//! A choice of types, and its type slices: <https://hl7.org/fhir/elementdefinition.html#typesx>.

use super::changes::Change;
use super::slices::merge_slicing;
use super::tree::Tree;
use super::{Generator, NamedTypes, Place, Refusal};
use crate::{Discriminator, DiscriminatorKind, Slicing, SlicingRules, TypeRef};

impl Generator<'_> {
    /// `in_slice` says that the choice is a child of a slice.
    pub(super) fn apply_to_choice(
        &mut self,
        tree: &mut Tree,
        mut group: &[Change],
        in_slice: bool,
        is_guess: bool,
    ) -> Result<(), Refusal> {
        let first = &group[0];
        if Some(first.name.as_str()) == tree.choice_stem() && !first.has_slicing() {
            self.object(Place::Whole, format!("`{}` is a choice, so its path must end in `[x]`", first.path));
        }
        let is_alone = group.len() == 1 && tree.element.slicing.is_none() && !first.has_slicing();
        let has_entry = match is_renamed(tree, first) {
            // An STU3 snapshot renames a choice that has one type left, and HL7's tools do much the same in a slice.
            true => first.name == tree.name || (is_alone && in_slice && first.written.is_some()),
            false => first.slice_name().is_none() || is_alone,
        };
        if has_entry {
            if is_renamed(tree, first) {
                tree.edit().types = Vec::from_iter(named_type(tree, first)?);
            } else if let Some(name) = first.slice_name() {
                tree.edit().slice_name = Some(name.to_owned());
            }
            merge_slicing(tree.edit(), first);
            self.apply(tree, first, is_guess)?;
            group = &group[1..];
        }
        // A path may go through the only type that is left, without making a slice of it.
        if let ([through], [_], []) = (group, &tree.element.types[..], &tree.slices[..])
            && through.written.is_none()
        {
            named_type(tree, through)?;
            return self.apply(tree, through, is_guess);
        }
        if let [through, rest @ ..] = group
            && through.written.is_none()
            && tree.slice_place(&through.name).is_none()
        {
            through.children.iter().filter(|_| !is_guess).for_each(|inner| self.leave_out(inner, tree));
            group = rest;
        }
        if group.is_empty() {
            return Ok(());
        }
        let stated = tree.element.slicing.as_ref().filter(|_| has_entry && first.has_slicing());
        if stated.is_some_and(|it| it.ordered || !(it.is_by_type() || it.discriminators.is_empty())) {
            return Err(format!(
                "`{}` is a choice, so it can be sliced only by the type of `$this`, in any order",
                first.path
            ));
        }
        self.apply_type_slices(tree, group, has_entry, is_guess)
    }

    fn apply_type_slices(
        &mut self,
        tree: &mut Tree,
        slices: &[Change],
        has_entry: bool,
        is_guess: bool,
    ) -> Result<(), Refusal> {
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
        let is_extension = tree.element.base_path.as_deref() == Some("Extension.value[x]");
        let is_exhaustive = !has_entry && (is_extension || self.naming == NamedTypes::AreAll);
        settle(tree, is_exhaustive);
        Ok(())
    }

    /// The place of the slice that a change is about, which is made if it is new.
    fn type_slice(&mut self, tree: &mut Tree, change: &Change, is_alone: bool) -> Result<usize, Refusal> {
        let ty = named_type(tree, change)?;
        let usual_name = ty.as_ref().map(|ty| slice_name_for(tree, ty));
        if let (Some(given), Some(usual)) = (change.slice_name(), &usual_name)
            && given != usual
        {
            self.object(
                Place::Whole,
                format!("the type slice `{given}` of `{}` must be named `{usual}`", change.path),
            );
        }
        let name = usual_name.as_deref().or(change.slice_name());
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

/// Whether the path says `valueQuantity` rather than `value[x]` or `value`.
fn is_renamed(choice: &Tree, change: &Change) -> bool {
    Some(change.name.trim_end_matches("[x]")) != choice.choice_stem()
}

fn slice_name_for(choice: &Tree, ty: &TypeRef) -> String {
    format!("{}{}", choice.choice_stem().unwrap_or_default(), upper_first(&ty.code))
}

/// The one type that a change is about: by its path, its own list of types or its slice name.
fn named_type(choice: &Tree, change: &Change) -> Result<Option<TypeRef>, Refusal> {
    let stated = change.written.as_ref().map_or(&[][..], |written| &written.types);
    let is_renamed = is_renamed(choice, change);
    let name = if is_renamed { Some(change.name.as_str()) } else { change.slice_name() };
    let allowed = || choice.element.types.iter().chain(&choice.inherited.types);
    match (allowed().find(|ty| Some(slice_name_for(choice, ty).as_str()) == name), stated) {
        (Some(named), _) if is_renamed && stated.iter().any(|ty| ty.code != named.code) => {
            Err(format!("`{}` can have no type but {}", change.path, named.code))
        }
        (_, [only]) => Ok(Some(allowed().find(|ty| ty.code == only.code).unwrap_or(only).clone())),
        (None, _) if is_renamed => Err(format!("`{}` names no type that the choice allows", change.path)),
        (named, _) => Ok(named.cloned()),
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
