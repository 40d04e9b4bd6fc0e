//! The rules for narrative, `txt-1` and `txt-2`: <https://hl7.org/fhir/narrative.html#rules>.

use assay_document::{XmlAttribute, XmlEvent, XmlReader};

const ELEMENTS: &str = "a abbr acronym address area b bdo big blockquote br caption cite code col colgroup dd \
    dfn div dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li map ol p pre q samp small span strong sub sup table \
    tbody td tfoot th thead tr tt ul var";

const ATTRIBUTES: &str = "abbr accesskey align alt axis bgcolor border cellhalign cellpadding cellspacing \
    cellvalign char charoff charset cite class colspan compact coords dir frame headers height href hreflang \
    hspace id idref ismap lang longdesc name nohref nowrap rel rev rowspan rules scope shape span src start \
    style summary tabindex title type usemap valign value vspace width";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

fn is_allowed(attribute: &XmlAttribute<'_>) -> bool {
    let name = attribute.name;
    let scheme = attribute.value.trim_start().split_once(':').map_or("", |(scheme, _)| scheme);
    let runs_script = matches!(name.local, "href" | "src")
        && ["javascript", "vbscript"].iter().any(|script| scheme.eq_ignore_ascii_case(script));
    name.prefix == "xml" || name.prefix.is_empty() && is_listed(ATTRIBUTES, name.local) && !runs_script
}

/// Whether markup is well formed, has only basic formatting, and shows something.
pub(super) fn is_valid_narrative(markup: &str) -> bool {
    // A string may hold a fragment, which has no single root.
    let wrapped = format!("<div>{markup}</div>");
    let mut reader = XmlReader::new(&wrapped);
    let mut has_content = false;
    loop {
        match reader.next_event() {
            Ok(Some(XmlEvent::Start(name))) => {
                let is_xhtml = matches!(reader.namespace(name.prefix), "" | "http://www.w3.org/1999/xhtml");
                if !(is_xhtml
                    && is_listed(ELEMENTS, name.local)
                    && reader.attributes().iter().all(is_allowed))
                {
                    return false;
                }
                has_content |= name.local == "img" && reader.attribute("src").is_some();
            }
            Ok(Some(XmlEvent::Text(text))) => has_content |= !text.trim_ascii().is_empty(),
            Ok(Some(XmlEvent::End)) => {}
            Ok(None) => return has_content,
            Err(_) => return false,
        }
    }
}
