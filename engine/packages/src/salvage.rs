//! What a broken file was meant to be, so that whoever needs it hears what is wrong with it.

use assay_fhir::{FHIR_NAMESPACE, Identity, identify};

/// Nothing unless the text names a resource type.
pub(crate) fn identity(text: &str) -> Option<Identity> {
    let is_xml = !text.contains("resourceType") || text.trim_start().starts_with('<');
    let guess = |key| if is_xml { xml_value(text, key) } else { outermost_value(text, key) };
    let known = match is_xml {
        true if !text.contains(FHIR_NAMESPACE) => return None,
        true => identify(&text[text.find('<')?..])?,
        false => match identify(text) {
            Some(known) => known,
            None => Identity { resource_type: guess("resourceType")?, ..Identity::default() },
        },
    };
    Some(Identity { id: known.id.or_else(|| guess("id")), url: known.url.or_else(|| guess("url")), ..known })
}

fn xml_value(text: &str, name: &str) -> Option<String> {
    let (_, rest) = text.split_once(&format!("<{name} value="))?;
    rest.split(['"', '\'']).nth(1).map(str::to_owned)
}

/// Of a key that is inside one pair of braces, or that starts a line of YAML outside any.
fn outermost_value(text: &str, key: &str) -> Option<String> {
    const QUOTES: [char; 2] = ['"', '\''];
    let (mut depth, mut counted) = (0_isize, 0);
    text.match_indices(key).find_map(|(at, _)| {
        let passed = &text[std::mem::replace(&mut counted, at)..at];
        depth += passed.matches('{').count() as isize - passed.matches('}').count() as isize;
        let before = text[..at].chars().next_back().unwrap_or('\n');
        let is_outermost = if depth <= 0 { before == '\n' } else { depth == 1 && !before.is_alphanumeric() };
        let rest = text[at + key.len()..].trim_start_matches(QUOTES).trim_start();
        let value = rest.strip_prefix(':').filter(|_| is_outermost)?.trim_start().trim_start_matches(QUOTES);
        value.split(|c: char| c.is_whitespace() || "\"',}".contains(c)).next().map(str::to_owned)
    })
}
