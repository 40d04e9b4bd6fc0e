//! Snapshots from differentials: <https://hl7.org/fhir/profiling.html#snapshot>. Where the
//! specification leaves room, they come out as HL7's tools make them.

mod changes;
mod choice;
mod merge;
mod slices;
mod tree;
mod unfold;

use std::sync::Arc;

use self::changes::Change;
use self::tree::Tree;
use crate::{Definitions, ElementDefinition, Handle, Structure, Unavailable};

/// Each slice copies what it slices, so a short differential can ask for a vast snapshot.
const MAX_ELEMENTS: usize = 100_000;

/// Something that a differential may not do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    pub place: Place,
    pub message: String,
}

/// What an objection is to. Elements are numbered as in the differential.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Whole,
    Element(usize),
    /// What the element becomes in the snapshot.
    Outcome(usize),
}

/// What came of a differential.
pub struct Generated {
    pub structure: Result<Structure, Unavailable>,
    /// What is wrong with it, and yet leaves its meaning clear.
    pub objections: Vec<Objection>,
}

/// The snapshots that are waiting for the one that is being made.
#[derive(Clone, Default)]
pub(crate) struct Waiting {
    resources: Vec<Handle>,
    /// Of the elements that they have stopped at, all told.
    depth: usize,
}

/// What becomes of a choice's other types when a differential says only `valueQuantity`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NamedTypes {
    /// They are ruled out: in STU3, and in any version when HL7's validator loads a differential.
    AreAll,
    /// They stay, as in the snapshots that are published from R4 on.
    AreSome,
}

/// Why no snapshot can be made.
type Refusal = String;

struct Generator<'d> {
    definitions: &'d Definitions,
    url: String,
    /// It may add elements.
    defines_type: bool,
    naming: NamedTypes,
    waiting: Waiting,
    objections: Vec<Objection>,
    unknown_paths: Vec<String>,
    size: usize,
}

pub(crate) fn generate(
    definitions: &Definitions,
    resource: &Handle,
    naming: NamedTypes,
    waiting: &Waiting,
) -> Generated {
    let structure = Structure::without_elements(resource);
    let mut generator = Generator {
        definitions,
        url: structure.url.clone(),
        defines_type: resource.node().child_value("derivation") != Some("constraint"),
        naming,
        waiting: waiting.clone(),
        objections: Vec::new(),
        unknown_paths: Vec::new(),
        size: 0,
    };
    generator.waiting.resources.push(resource.clone());
    let elements = generator.base_of(&structure).and_then(|base| {
        let broken = |cause| Unavailable::Broken { url: structure.url.clone(), cause };
        generator.derive(&structure, &base).map_err(broken)
    });
    let structure =
        elements.map(|elements| Structure { elements, unknown_paths: generator.unknown_paths, ..structure });
    Generated { structure, objections: generator.objections }
}

impl Generator<'_> {
    fn base_of(&self, structure: &Structure) -> Result<Arc<Structure>, Unavailable> {
        let broken = |cause| Unavailable::Broken { url: self.url.clone(), cause };
        let mut base = Err(broken("it has neither a snapshot nor a base definition".into()));
        // The furthest comes first, so that each finds its own base ready and nothing recurses.
        for (canonical, _) in self.definitions.bases_to_snapshot(&structure.resource)?.iter().rev() {
            base = self.definitions.structure_for(canonical, &self.waiting).map_err(|cause| match cause {
                Unavailable::Broken { .. } => broken(format!("its base {cause}")),
                missing => missing,
            });
            base.as_ref().map_err(Unavailable::clone)?;
        }
        base
    }

    fn derive(&mut self, structure: &Structure, base: &Structure) -> Result<Vec<ElementDefinition>, Refusal> {
        if !self.defines_type && structure.type_name != base.type_name {
            let (own, inherited) = (&structure.type_name, &base.type_name);
            return Err(format!("it constrains `{own}`, and its base {} is for `{inherited}`", base.url));
        }
        self.unknown_paths.clone_from(&base.unknown_paths);
        let mut root = Tree::of(base, 0);
        let differential = ElementDefinition::read_all(&structure.resource, "differential");
        let named = differential.first().and_then(|first| first.path.split('.').next());
        // A logical model's type is a URL, and its paths start with a name of its own choosing.
        if self.defines_type {
            let type_name = structure.type_name.rsplit('/').next().unwrap_or_default();
            root.name = named.unwrap_or(type_name).to_owned();
        }
        let change = Change::tree(&root.name, differential)?;
        if change.written.as_ref().is_some_and(|root| root.slicing.is_some()) {
            return Err(format!("`{}` is the root, which cannot be sliced", root.name));
        }
        self.grow(root.size())?;
        self.apply(&mut root, &change, false)?;
        Ok(root.into_elements(self.definitions.version()))
    }

    /// `is_guess` says that the element lies in a type's profile that is not at hand, so that what
    /// the differential builds on may be missing through no fault of its own.
    fn apply(&mut self, tree: &mut Tree, change: &Change, mut is_guess: bool) -> Result<(), Refusal> {
        self.merge(tree, change, is_guess)?;
        if change.children.is_empty() {
            return Ok(());
        }
        self.waiting.depth += 1;
        let is_folded = change.children.iter().any(|child| tree.child_for(&child.name).is_none());
        let is_slice = tree.element.slice_name.is_some() && !is_folded;
        if is_folded {
            is_guess |= !self.unfold(tree, change)?;
        }
        let mut changes = &change.children[..];
        let mut furthest = 0;
        while let Some(first) = changes.first() {
            let place = tree.child_for(&first.name).or_else(|| self.add_element(tree, first));
            let is_same = |other: &&Change| tree.child_for(&other.name) == place;
            let (group, rest) = changes.split_at(1 + changes[1..].iter().take_while(is_same).count());
            changes = rest;
            match place {
                Some(place) => {
                    if place < furthest && !self.defines_type {
                        let later = &tree.children[furthest].name;
                        self.object(
                            Place::Element(first.index),
                            format!("`{}` must come before `{later}`", first.path),
                        );
                    }
                    furthest = furthest.max(place);
                    let child = &mut tree.children[place];
                    match child.choice_stem() {
                        Some(_) => self.apply_to_choice(child, group, is_slice, is_guess)?,
                        None => self.apply_group(child, group, is_guess)?,
                    }
                }
                None if is_guess => {}
                None => group.iter().for_each(|unknown| self.leave_out(unknown, tree)),
            }
        }
        self.waiting.depth -= 1;
        Ok(())
    }

    /// HL7's validator goes on with the rest of such a profile.
    fn leave_out(&mut self, change: &Change, parent: &Tree) {
        let message = match parent.element.types.len() {
            0 | 1 => format!("the base has no element `{}`", change.path),
            _ => format!("`{}` lies in an element that still has several types", change.path),
        };
        self.object(Place::Element(change.index), message);
        self.unknown_paths.push(change.path.clone());
    }

    fn add_element(&self, parent: &mut Tree, change: &Change) -> Option<usize> {
        let written = change.written.as_ref().filter(|_| self.defines_type)?;
        let element = ElementDefinition {
            base_path: Some(written.path.clone()),
            base_max: written.max,
            slice_name: None,
            slicing: None,
            ..written.clone()
        };
        Some(parent.adopt(Tree::leaf(element, &self.url)))
    }

    fn grow(&mut self, elements: usize) -> Result<(), Refusal> {
        self.size += elements;
        match self.size > MAX_ELEMENTS {
            true => Err(format!("its snapshot would have more than {MAX_ELEMENTS} elements")),
            false => Ok(()),
        }
    }

    fn object(&mut self, place: Place, message: String) {
        self.objections.push(Objection { place, message });
    }
}
