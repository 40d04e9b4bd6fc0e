use globset::{GlobBuilder, GlobMatcher};

/// A name, or a glob for names, ignoring case.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    /// A name such as `Read [id` is no glob, and still matches itself.
    glob: Option<GlobMatcher>,
}

impl Pattern {
    pub fn new(text: &str) -> Pattern {
        let has_wildcards = text.contains(['*', '?', '[', '{']);
        let glob =
            has_wildcards.then(|| GlobBuilder::new(text).case_insensitive(true).build().ok()).flatten();
        Pattern { text: text.to_owned(), glob: glob.map(|glob| glob.compile_matcher()) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> bool {
        names.into_iter().any(|name| {
            name.eq_ignore_ascii_case(&self.text)
                || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
        })
    }
}
