//! String manipulation, counted in characters: <https://hl7.org/fhirpath/N1/#string-manipulation>.

use std::borrow::Cow;
use std::ops::Range;

use super::{BOOLEAN, Call, Function, Gives, INTEGER, Run, STRING, Takes, function, or_empty};
use crate::error::Outcome;
use crate::item::{Item, Items, one};

pub(super) const FUNCTIONS: &[Function] = &[
    on_text("startsWith", (1, 1), BOOLEAN, |call| {
        with_part(call, |text, part| text.starts_with(part).into())
    }),
    on_text("endsWith", (1, 1), BOOLEAN, |call| with_part(call, |text, part| text.ends_with(part).into())),
    on_text("contains", (1, 1), BOOLEAN, |call| with_part(call, |text, part| text.contains(part).into())),
    on_text("indexOf", (1, 1), INTEGER, |call| with_part(call, |text, part| position(text, text.find(part)))),
    on_text("lastIndexOf", (1, 1), INTEGER, |call| {
        with_part(call, |text, part| position(text, text.rfind(part)))
    }),
    on_text("length", (0, 0), INTEGER, |call| Ok(one(Item::count(or_empty!(call.text()?).chars().count())))),
    on_text("upper", (0, 0), STRING, |call| Ok(one(or_empty!(call.text()?).to_uppercase()))),
    on_text("lower", (0, 0), STRING, |call| Ok(one(or_empty!(call.text()?).to_lowercase()))),
    on_text("trim", (0, 0), STRING, |call| Ok(one(or_empty!(call.text()?).trim().to_owned()))),
    on_text("substring", (1, 2), STRING, substring),
    on_text("replace", (2, 2), STRING, replace),
    on_text("toChars", (0, 0), STRING, |call| split(call, "")),
    on_text("split", (1, 1), STRING, |call| split(call, &or_empty!(call.text_argument(0)?))),
    on_text("join", (0, 1), STRING, join),
];

pub(super) const fn on_text(name: &'static str, arity: (usize, usize), gives: Gives, run: Run) -> Function {
    function(name, arity, gives, run).taking(Takes::Text)
}

fn with_part<'a>(call: &Call<'_, 'a>, apply: impl Fn(&str, &str) -> Item<'a>) -> Outcome<Items<'a>> {
    Ok(one(apply(&or_empty!(call.text()?), &or_empty!(call.text_argument(0)?))))
}

fn position<'a>(text: &str, byte: Option<usize>) -> Item<'a> {
    byte.map_or(Item::Integer(-1), |byte| Item::count(text[..byte].chars().count()))
}

fn slice<'a>(text: &Cow<'a, str>, bytes: Range<usize>) -> Item<'a> {
    match text {
        Cow::Borrowed(text) => text[bytes].into(),
        Cow::Owned(text) => Item::string(&text[bytes]),
    }
}

fn substring<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let text = or_empty!(call.text()?);
    let byte_of = |text: &str, character: usize| text.char_indices().nth(character).map(|(byte, _)| byte);
    let start = or_empty!(call.integer_argument(0)?.and_then(|start| byte_of(&text, start.try_into().ok()?)));
    let length = call.integer_argument(1)?.and_then(|length| byte_of(&text[start..], length.max(0) as usize));
    Ok(one(slice(&text, start..length.map_or(text.len(), |length| start + length))))
}

fn replace<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let text = or_empty!(call.text()?);
    let (old, new) = (or_empty!(call.text_argument(0)?), or_empty!(call.text_argument(1)?));
    call.evaluator.afford_text(text.matches(&*old).count().saturating_mul(new.len()))?;
    Ok(one(text.replace(&*old, &new)))
}

fn split<'a>(call: &Call<'_, 'a>, separator: &str) -> Outcome<Items<'a>> {
    let text = or_empty!(call.text()?);
    let mut parts = Items::new();
    let mut start = 0;
    for part in text.split(separator) {
        // An empty separator also matches at both ends, where there is no character.
        if !(separator.is_empty() && part.is_empty()) {
            parts.push(slice(&text, start..start + part.len()));
            call.evaluator.afford_items(parts.len())?;
        }
        start += part.len() + separator.len();
    }
    Ok(parts)
}

fn join<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    or_empty!(call.input.first());
    let separator = call.text_argument(0)?.unwrap_or_default();
    let parts =
        call.input.iter().filter_map(|item| call.text_of(item).transpose()).collect::<Outcome<Vec<_>>>()?;
    call.evaluator.afford_text(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(one(parts.join(&*separator)))
}
