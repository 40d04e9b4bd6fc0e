//! A snapshot as a tree, in which an element can be copied with all that is under it.

use std::sync::Arc;

use assay_fhir::FhirVersion;
use rustc_hash::FxHashMap;

use super::changes::MAX_DEPTH;
use crate::{CORE, ElementDefinition, Structure};

#[derive(Clone)]
pub(super) struct Tree {
    pub name: String,
    /// Its id and path are stale until the tree is flattened.
    pub element: Arc<ElementDefinition>,
    /// As it was before this differential, which is all that the differential is held to.
    pub inherited: Arc<ElementDefinition>,
    pub children: Vec<Tree>,
    /// Each followed by its own slices when flattened.
    pub slices: Vec<Tree>,
    /// Children by name, and slices by `:` and their name.
    places: FxHashMap<String, usize>,
}

impl Tree {
    /// `url` is the definition that the element comes from.
    pub fn leaf(mut element: ElementDefinition, url: &str) -> Tree {
        for constraint in &mut element.constraints {
            constraint.source.get_or_insert_with(|| url.to_owned());
        }
        if element.base_path.is_none() {
            (element.base_path, element.base_max) = (Some(element.path.clone()), element.max);
        }
        Tree::bare(element.name().to_owned(), Arc::new(element))
    }

    fn bare(name: String, element: Arc<ElementDefinition>) -> Tree {
        let (children, slices, places) = Default::default();
        Tree { name, inherited: Arc::clone(&element), element, children, slices, places }
    }

    /// One element of a snapshot, with what is under it.
    pub fn of(structure: &Structure, index: usize) -> Tree {
        let depth = |element: &ElementDefinition| element.path.matches('.').count();
        let top = &structure.elements[index];
        let under = structure.elements[index + 1..].iter().take_while(|element| depth(element) > depth(top));
        // The element that is open at each depth.
        let mut open = vec![Tree::leaf(top.clone(), &structure.url)];
        let close_to = |open: &mut Vec<Tree>, length: usize| {
            while open.len() > length
                && let Some(done) = open.pop()
                && let Some(parent) = open.last_mut()
            {
                parent.adopt(done);
            }
        };
        for element in under.filter(|element| depth(element) < MAX_DEPTH) {
            close_to(&mut open, depth(element) - depth(top));
            open.push(Tree::leaf(element.clone(), &structure.url));
        }
        close_to(&mut open, 1);
        open.swap_remove(0)
    }

    /// Takes a child or, if it has one of that name, a slice of that child. Gives the child's place.
    pub fn adopt(&mut self, child: Tree) -> usize {
        let key = child.choice_stem().map_or_else(|| child.name.clone(), |stem| format!("{stem}[x]"));
        let place = *self.places.entry(key).or_insert(self.children.len());
        match self.children.get_mut(place) {
            Some(sliced) => {
                let name = child.element.slice_name.clone().unwrap_or_default();
                sliced.sliced_by(&name).add_slice(child);
            }
            None => self.children.push(child),
        }
        place
    }

    pub fn take_children(&mut self) -> Vec<Tree> {
        self.places.retain(|key, _| key.starts_with(':'));
        std::mem::take(&mut self.children)
    }

    /// The child of this name, or the choice that has it as one of its forms.
    pub fn child_for(&self, name: &str) -> Option<usize> {
        let stems = name.match_indices(char::is_uppercase).map(|(end, _)| &name[..end]);
        let mut choices =
            stems.take(4).chain([name]).filter_map(|stem| self.places.get(&format!("{stem}[x]")));
        self.places.get(name).or_else(|| choices.next()).copied()
    }

    /// `value` for `value[x]`, and for STU3's `valueQuantity` too.
    pub fn choice_stem(&self) -> Option<&str> {
        let base_name = self.element.base_path.as_deref().and_then(|path| path.rsplit('.').next());
        self.name.strip_suffix("[x]").or_else(|| base_name?.strip_suffix("[x]"))
    }

    pub fn slice_place(&self, name: &str) -> Option<usize> {
        self.places.get(&format!(":{name}")).copied()
    }

    /// What a slice of this name slices: `a/b` slices the slice `a`.
    pub fn sliced_by(&mut self, name: &str) -> &mut Tree {
        name.match_indices('/').take(MAX_DEPTH).fold(self, |sliced, (end, _)| {
            match sliced.slice_place(&name[..end]) {
                Some(place) => &mut sliced.slices[place],
                None => sliced,
            }
        })
    }

    pub fn add_slice(&mut self, slice: Tree) -> usize {
        if let Some(name) = &slice.element.slice_name {
            self.places.insert(format!(":{name}"), self.slices.len());
        }
        self.slices.push(slice);
        self.slices.len() - 1
    }

    /// Where a new slice starts from.
    pub fn blank_slice(&self, name: Option<&str>) -> Tree {
        let start = if self.element.slice_name.is_some() { &self.element } else { &self.inherited };
        let element = ElementDefinition {
            slice_name: name.map(str::to_owned),
            slicing: None,
            min: Some(0),
            ..ElementDefinition::clone(start)
        };
        let mut slice = Tree::bare(self.name.clone(), Arc::new(element));
        slice.edit().max = self.element.max;
        self.children.iter().for_each(|child| _ = slice.adopt(child.clone()));
        slice
    }

    pub fn edit(&mut self) -> &mut ElementDefinition {
        Arc::make_mut(&mut self.element)
    }

    pub fn size(&self) -> usize {
        1 + self.children.iter().chain(&self.slices).map(Tree::size).sum::<usize>()
    }

    /// An element, its children, then its slices.
    pub fn into_elements(mut self, version: FhirVersion) -> Vec<ElementDefinition> {
        // STU3 gives a profile's name as the slice name of its root.
        self.edit().slice_name = None;
        let mut elements = Vec::with_capacity(self.size());
        self.flatten("", "", &mut elements);
        // A recursive element has the content that FHIR defines, and not the profile's.
        for reference in elements.iter_mut().filter_map(|element| element.content_reference.as_mut()) {
            let owner = reference.strip_prefix('#').and_then(|id| id.split('.').next());
            if let Some(owner) = owner.and_then(|name| version.type_named(name))
                && !reference.contains(':')
            {
                *reference = format!("{CORE}{}{reference}", owner.name());
            }
        }
        elements
    }

    fn flatten(self, parent_id: &str, parent_path: &str, elements: &mut Vec<ElementDefinition>) {
        drop(self.inherited);
        let path = format!("{parent_path}{}", self.name);
        let id = match &self.element.slice_name {
            Some(slice) => format!("{parent_id}{}:{slice}", self.name),
            None => format!("{parent_id}{}", self.name),
        };
        let (inner_id, inner_path) = (format!("{id}."), format!("{path}."));
        elements.push(ElementDefinition { id, path, ..Arc::unwrap_or_clone(self.element) });
        self.children.into_iter().for_each(|child| child.flatten(&inner_id, &inner_path, elements));
        self.slices.into_iter().for_each(|slice| slice.flatten(parent_id, parent_path, elements));
    }
}
