//! Gives an element the children of its type, so that a differential can constrain them.

use std::sync::Arc;

use super::changes::{Change, MAX_DEPTH};
use super::tree::Tree;
use super::{Generator, Refusal};
use crate::{Structure, Unavailable};

impl Generator<'_> {
    /// Says whether they are the right ones, rather than stand-ins for those of a definition that is not at hand.
    pub(super) fn unfold(&mut self, tree: &mut Tree, change: &Change) -> Result<bool, Refusal> {
        let element = Arc::clone(&tree.element);
        let (content, is_exact) = match (&element.content_reference, &element.types[..]) {
            (Some(reference), _) => {
                let content = self.referred_content(reference)?;
                let element = tree.edit();
                element.content_reference = None;
                if let Some(content) = &content {
                    element.types.clone_from(&content.element.types);
                }
                let is_exact = content.is_some();
                (content, is_exact)
            }
            (None, []) => return Ok(true),
            (None, [only]) => {
                let profiled = match &only.profiles[..] {
                    [profile] => self.content_of(profile),
                    _ => Ok(None),
                };
                let profiled = profiled.map_err(|cause| format!("at `{}`, {cause}", change.path))?;
                let is_exact = profiled.is_some() || only.profiles.is_empty();
                let content = profiled.map_or_else(|| self.content_of(&only.code), |it| Ok(Some(it)))?;
                let is_exact = is_exact && content.is_some();
                (content, is_exact)
            }
            (None, _) => (self.content_of("Element")?, true),
        };
        let Some(mut content) = content else { return Ok(is_exact) };
        self.grow(content.size())?;
        // It may have been unfolded before, when its type was wider.
        let mut added = Vec::new();
        for child in tree.take_children() {
            match content.child_for(&child.name) {
                Some(place) => content.children[place] = child,
                None => added.push(child),
            }
        }
        content.children.into_iter().chain(added).for_each(|child| _ = tree.adopt(child));
        Ok(is_exact)
    }

    fn referred_content(&self, reference: &str) -> Result<Option<Tree>, Refusal> {
        match reference.strip_prefix('#') {
            Some(id) => self.content_of(&format!("{}{reference}", id.split('.').next().unwrap_or_default())),
            None => self.content_of(reference),
        }
    }

    /// A definition's root or, after a `#`, one of its elements.
    fn content_of(&self, canonical: &str) -> Result<Option<Tree>, Refusal> {
        let (canonical, id) =
            canonical.split_once('#').map_or((canonical, None), |(url, id)| (url, Some(id)));
        let Some(structure) = self.ready(canonical)? else { return Ok(None) };
        let index = id.map_or(Some(0), |id| structure.elements.iter().position(|element| element.id == id));
        let missing = || format!("{canonical} has no element `{}`", id.unwrap_or_default());
        Ok(Some(Tree::of(&structure, index.ok_or_else(missing)?)))
    }

    /// `None` also for one that needs the snapshot that is being made, as a recursive extension does.
    fn ready(&self, canonical: &str) -> Result<Option<Arc<Structure>>, Refusal> {
        let structure = self.definitions.structure_definition(canonical).and_then(|resource| {
            if Structure::has_snapshot(&resource) {
                return self.definitions.structure(canonical).map(Some);
            }
            let bases = self.definitions.bases_to_snapshot(&resource)?;
            let mut needed = bases.iter().map(|(_, base)| base).chain([&resource]);
            let must_wait = self.waiting.depth > MAX_DEPTH
                || needed.any(|one| self.waiting.resources.iter().any(|other| other.node() == one.node()));
            (!must_wait).then(|| self.definitions.structure_for(canonical, &self.waiting)).transpose()
        });
        match structure {
            Err(broken @ Unavailable::Broken { .. }) => Err(broken.to_string()),
            other => Ok(other.ok().flatten()),
        }
    }
}
