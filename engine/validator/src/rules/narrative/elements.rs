//! The part of XHTML that narrative may use.

use assay_document::XmlName;

/// What an element may hold.
#[derive(Clone, Copy)]
pub(super) enum Content {
    Anything,
    Nothing,
    /// No blocks, at any depth.
    Text,
    /// No blocks, and not another of its own name.
    Phrase,
    /// No text, and only these elements.
    Only(&'static [&'static str]),
}

/// `None` for an element that is not allowed.
pub(super) fn content(element: &str) -> Option<Content> {
    Some(match element {
        "div" | "td" | "th" | "li" | "blockquote" | "col" | "colgroup" => Content::Anything,
        "br" | "img" | "hr" | "area" => Content::Nothing,
        "p" | "span" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "pre" | "address" | "caption" | "dd"
        | "dt" => Content::Text,
        "a" | "b" | "i" | "em" | "strong" | "small" | "big" | "sub" | "sup" | "code" | "tt" | "dfn" | "q"
        | "var" | "abbr" | "acronym" | "cite" | "bdo" | "kbd" | "samp" => Content::Phrase,
        "table" => Content::Only(&["tr", "tbody", "thead", "tfoot", "caption", "col", "colgroup"]),
        "tbody" | "thead" | "tfoot" => Content::Only(&["tr"]),
        "tr" => Content::Only(&["td", "th"]),
        "ul" | "ol" => Content::Only(&["li"]),
        "dl" => Content::Only(&["dt", "dd"]),
        "map" => Content::Only(&["area"]),
        _ => return None,
    })
}

/// For an element that cannot stand just anywhere.
pub(super) fn parents(element: &str) -> Option<&'static [&'static str]> {
    Some(match element {
        "td" | "th" => &["tr"],
        "tr" => &["table", "tbody", "thead", "tfoot"],
        "tbody" | "thead" | "tfoot" | "caption" | "colgroup" => &["table"],
        "col" => &["table", "colgroup"],
        "li" => &["ul", "ol"],
        "dt" | "dd" => &["dl"],
        _ => return None,
    })
}

/// Whether an element may not stand at any depth in another.
pub(super) fn is_barred_from(element: &str, ancestor: &str, content: Content) -> bool {
    let is_block = || matches!(element, "div" | "pre" | "table" | "ul" | "ol");
    match content {
        Content::Text if ancestor == "p" && matches!(element, "p" | "blockquote") => true,
        Content::Text => is_block(),
        Content::Phrase => element == ancestor || is_block(),
        _ => false,
    }
}

pub(super) fn allows_attribute(element: &str, attribute: XmlName<'_>) -> bool {
    if !attribute.prefix.is_empty() {
        return attribute.prefix == "xml" && matches!(attribute.local, "lang" | "space");
    }
    matches!(
        (element, attribute.local),
        (_, "class" | "style" | "id" | "title" | "lang" | "dir" | "accesskey" | "tabindex")
            | (_, "span" | "width" | "align" | "valign" | "char" | "charoff" | "abbr" | "axis" | "headers")
            | (_, "scope" | "rowspan" | "colspan")
            | ("a", "href" | "name" | "charset" | "type" | "hreflang" | "rel" | "rev" | "shape" | "coords")
            | ("img", "src" | "alt" | "border" | "height" | "longdesc" | "usemap" | "ismap")
            | ("area", "href" | "nohref" | "alt" | "shape" | "coords")
            | ("table", "border" | "summary" | "frame" | "rules" | "cellspacing" | "cellpadding")
            | ("blockquote" | "q", "cite")
            | ("map", "name")
            | ("pre", "space")
            | ("td", "nowrap")
    )
}
