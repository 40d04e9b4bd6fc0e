//! A differential as a tree. As in HL7's tools, paths and order say what an element belongs to; ids do not.

use super::Refusal;
use crate::ElementDefinition;

pub(super) const MAX_DEPTH: usize = 40;

pub(super) struct Change {
    pub name: String,
    pub path: String,
    /// `None` where the differential skips straight to something inside.
    pub written: Option<ElementDefinition>,
    /// Its place in the differential, or that of the first thing inside it.
    pub index: usize,
    /// An element's slices are its siblings here.
    pub children: Vec<Change>,
}

impl Change {
    pub fn tree(root_name: &str, differential: Vec<ElementDefinition>) -> Result<Change, Refusal> {
        let mut root = Change::skipped(root_name, 0);
        for (index, element) in differential.into_iter().enumerate() {
            let path = &element.path;
            check_path(path, root_name)?;
            let mut at = &mut root;
            for end in path.match_indices('.').map(|(dot, _)| dot).chain([path.len()]).skip(1) {
                if end == path.len() || at.children.last().is_none_or(|last| last.path != path[..end]) {
                    at.children.push(Change::skipped(&path[..end], index));
                }
                let last = at.children.len() - 1;
                at = &mut at.children[last];
            }
            if at.written.is_some() {
                return Err(format!("`{path}` is the root, and can be defined only once"));
            }
            at.written = Some(element);
        }
        Ok(root)
    }

    fn skipped(path: &str, index: usize) -> Change {
        let name = path.rsplit('.').next().unwrap_or_default().to_owned();
        Change { name, path: path.to_owned(), written: None, index, children: Vec::new() }
    }

    pub fn slice_name(&self) -> Option<&str> {
        self.written.as_ref()?.slice_name.as_deref()
    }

    pub fn has_slicing(&self) -> bool {
        self.written.as_ref().is_some_and(|written| written.slicing.is_some())
    }
}

fn check_path(path: &str, root_name: &str) -> Result<(), Refusal> {
    if path.split('.').next() != Some(root_name) {
        Err(format!("the path `{path}` does not start with `{root_name}`"))
    } else if path.split('.').any(str::is_empty) {
        Err(format!("the path `{path}` has a dot with no name after it"))
    } else if path.split('.').count() > MAX_DEPTH {
        Err(format!("the path `{path}` is more than {MAX_DEPTH} elements deep"))
    } else {
        Ok(())
    }
}
