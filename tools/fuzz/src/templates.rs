//! `${…}` and Carlang.

use std::convert::Infallible;

use assay_document::{Json, XmlTree};
use assay_fhirpath::Expression;
use assay_script::{Call, Function, Placeholder, Syntax, Template, TimeZone, time_format};
use chrono::{DateTime, FixedOffset};

/// Each character that means something in one of the syntaxes.
const AWKWARD_VALUE: &str = "a\"b'c`\\<d>&]]>--\n*/}{é";

pub(crate) fn placeholders(input: &[u8]) -> Option<()> {
    let template = template(input)?;
    for hole in template.holes() {
        Placeholder::parse(hole.name);
    }
    let render = |syntax, value: &str| {
        let Ok(text) = template.render(syntax, |_| Ok::<_, Infallible>(value.to_owned()));
        text
    };
    for syntax in [Syntax::Plain, Syntax::Url, Syntax::XPath, Syntax::JsonPath] {
        render(syntax, AWKWARD_VALUE);
    }
    let stays_a_value = |syntax, is_well_formed: fn(&str) -> bool| {
        if is_well_formed(&render(syntax, "plain, text")) {
            let awkward = render(syntax, AWKWARD_VALUE);
            assert!(is_well_formed(&awkward), "{syntax:?}: {awkward}");
        }
    };
    stays_a_value(Syntax::Json, |text| Json::parse(text).is_ok());
    stays_a_value(Syntax::Xml, |text| XmlTree::parse(text).is_ok());
    stays_a_value(Syntax::FhirPath, |text| Expression::compile(text).is_ok());
    Some(())
}

pub(crate) fn carlang(input: &[u8]) -> Option<()> {
    let calls: Vec<Call> = template(input)?.holes().filter_map(|hole| Call::parse(hole.name)).collect();
    calls.iter().for_each(use_arguments);
    (!calls.is_empty()).then_some(())
}

fn use_arguments(call: &Call) {
    let holes = call.arguments.iter().flat_map(Template::holes);
    holes.filter_map(|hole| Call::parse(hole.name)).for_each(|inner| use_arguments(&inner));
    match (call.function, &call.arguments.iter().map(Template::text).collect::<Vec<_>>()[..]) {
        (Function::Hl7, [.., path]) => _ = path.parse::<assay_hl7v2::Path>(),
        (Function::ConvertDateTime, [text, from, to]) => {
            let offset = FixedOffset::west_opt(5 * 3600).expect("it is a zone");
            _ = time_format::convert(text, from, to, TimeZone::Fixed(offset));
            _ = time_format::write(DateTime::UNIX_EPOCH.with_timezone(&offset), to);
        }
        _ => {}
    }
}

/// The holes and the text between them make up the whole.
fn template(input: &[u8]) -> Option<Template> {
    let text = str::from_utf8(input).ok()?;
    let template = Template::new(text);
    template.holes().next()?;
    assert!(Template::may_have_holes(text));
    for (before, hole) in template.between_holes().zip(template.holes()) {
        assert!(text[..hole.offset].ends_with(before) && text[hole.offset..].contains(hole.name));
    }
    Some(template)
}
