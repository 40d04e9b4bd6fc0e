use std::fmt;

/// A resource's type and id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceKey {
    pub resource_type: String,
    pub id: String,
}

impl ResourceKey {
    /// Nothing unless both parts have the right shape. An id may be one that a server would refuse.
    pub fn new(resource_type: &str, id: &str) -> Option<ResourceKey> {
        let is_id = !id.is_empty() && !id.starts_with(['$', '_']) && !id.contains(['/', '?', '#']);
        (ResourceKey::is_type(resource_type) && is_id)
            .then(|| ResourceKey { resource_type: resource_type.into(), id: id.into() })
    }

    pub fn is_type(name: &str) -> bool {
        name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(|c| c.is_ascii_alphanumeric())
    }

    /// Reads `Type/id`, with or without `/_history/version`.
    pub fn parse(reference: &str) -> Option<ResourceKey> {
        let (resource_type, id) = reference.split("/_history").next()?.split_once('/')?;
        ResourceKey::new(resource_type, id)
    }

    /// Reads the end of a relative or absolute address, and its version if it has one.
    pub fn from_location(location: &str) -> Option<(ResourceKey, Option<&str>)> {
        let path = location.split(['?', '#']).next()?.trim_end_matches('/');
        let (path, version) =
            path.split_once("/_history/").map_or((path, None), |(path, version)| (path, Some(version)));
        let mut segments = path.rsplit('/');
        let id = segments.next()?;
        Some((ResourceKey::new(segments.next()?, id)?, version))
    }
}

impl fmt::Display for ResourceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.resource_type, self.id)
    }
}
