//! Regular expressions: <https://hl7.org/fhirpath/N1/#matchesregex-string-boolean>.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use fancy_regex::{Regex, RegexBuilder};

use super::string::on_text;
use super::{BOOLEAN, Call, Function, STRING, or_empty};
use crate::error::{EvalError, Outcome};
use crate::item::{Item, Items, one};
use crate::syntax::Chain;

pub(super) const FUNCTIONS: &[Function] = &[
    on_text("matches", (1, 2), BOOLEAN, matches),
    on_text("matchesFull", (1, 2), BOOLEAN, matches),
    on_text("replaceMatches", (2, 3), STRING, replace_matches),
];

/// Only look-around and back-references need backtracking; other patterns run in linear time.
const BACKTRACK_LIMIT: usize = 1_000_000;

/// About what building a regular expression costs, in steps of evaluation.
const BUILD_WORK: usize = 2_000;

/// The regular expression of one call.
///
/// Building it costs far more than compiling the rest of an expression, so that waits for its first use.
#[derive(Debug)]
pub(crate) struct Pattern(Source);

#[derive(Debug)]
enum Source {
    Literal(String, OnceLock<Result<Regex, String>>),
    /// Computed by the expression. The last one is kept, since a loop mostly repeats it.
    Computed(Mutex<Option<Arc<Regex>>>),
}

fn flags_position(function: &Function) -> usize {
    function.arity.0
}

/// The pattern with the function's anchoring and flags written into it.
fn source(function: &Function, pattern: &str, flags: &str) -> Result<String, String> {
    if let Some(flag) = flags.chars().find(|flag| !matches!(flag, 'i' | 'm')) {
        return Err(format!("`{flag}` is not a flag of a regular expression; there are `i` and `m`"));
    }
    fancy_regex::Expr::parse_tree(pattern).map_err(invalid)?;
    Ok(match function.name {
        "matchesFull" => format!(r"(?s{flags})\A(?:{pattern})\z"),
        _ => format!("(?s{flags}){pattern}"),
    })
}

fn invalid(error: fancy_regex::Error) -> String {
    format!("the regular expression is not valid: {error}")
}

fn build(source: &str) -> Result<Regex, String> {
    RegexBuilder::new(source).backtrack_limit(BACKTRACK_LIMIT).build().map_err(invalid)
}

impl Pattern {
    /// The pattern of a call, if the function has one. A literal's syntax is checked now.
    pub fn of_call(function: &Function, arguments: &[Chain]) -> Option<Result<Self, String>> {
        FUNCTIONS.iter().find(|own| own.name == function.name)?;
        let flags = arguments.get(flags_position(function)).map_or(Some(""), Chain::as_string_literal);
        Some(match arguments[0].as_string_literal().zip(flags) {
            Some((pattern, flags)) => {
                source(function, pattern, flags).map(|source| Self(Source::Literal(source, OnceLock::new())))
            }
            None => Ok(Self(Source::Computed(Mutex::default()))),
        })
    }
}

fn with_regex<'a>(
    call: &Call<'_, 'a>,
    apply: impl FnOnce(&Regex) -> Outcome<Items<'a>>,
) -> Outcome<Items<'a>> {
    let last = match &or_empty!(&call.invocation.pattern).0 {
        Source::Literal(source, built) => {
            return apply(built.get_or_init(|| build(source)).as_ref().map_err(String::clone)?);
        }
        Source::Computed(last) => last,
    };
    let function = call.invocation.function;
    let flags = call.text_argument(flags_position(function))?.unwrap_or_default();
    let source = source(function, &or_empty!(call.text_argument(0)?), &flags)?;
    let last = || last.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = last().clone().filter(|regex| regex.as_str() == source);
    let regex = match kept {
        Some(regex) => regex,
        None => {
            call.evaluator.charge(BUILD_WORK)?;
            let regex = Arc::new(build(&source)?);
            *last() = Some(regex.clone());
            regex
        }
    };
    apply(&regex)
}

fn gave_up(error: fancy_regex::Error) -> EvalError {
    format!("the regular expression was stopped because it backtracks too much ({error})").into()
}

fn matches<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let text = or_empty!(call.text()?);
    with_regex(call, |regex| Ok(one(regex.is_match(&*text).map_err(gave_up)?)))
}

fn replace_matches<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    // `$1a` is group 1 and a letter, where the library would look for a group named `1a`.
    static NUMBERED_GROUP: LazyLock<Result<Regex, String>> = LazyLock::new(|| build(r"\$(\$)|\$([0-9]+)"));
    let text = or_empty!(call.text()?);
    let mut substitution = or_empty!(call.text_argument(1)?).into_owned();
    if or_empty!(call.text_argument(0)?).is_empty() {
        return Ok(one(Item::String(text)));
    }
    if substitution.contains('$') {
        let numbered = NUMBERED_GROUP.as_ref().map_err(String::clone)?;
        let braced = |found: &fancy_regex::Captures<'_, str>| match found.get(2) {
            Some(number) => format!("${{{}}}", number.as_str()),
            None => "$$".to_owned(),
        };
        substitution = numbered.try_replacen(&substitution, 0, braced).map_err(gave_up)?.into_owned();
    }
    let groups = substitution.matches('$').count();
    with_regex(call, |regex| {
        let (mut replaced, mut copied) = (String::new(), 0);
        for captures in regex.captures_iter(&*text) {
            let captures = captures.map_err(gave_up)?;
            let Some(found) = captures.get(0) else { continue };
            call.evaluator.afford_text(replaced.len() + groups.saturating_mul(found.range().len()))?;
            replaced.push_str(&text[copied..found.start()]);
            captures.expand(&substitution, &mut replaced);
            copied = found.end();
        }
        Ok(one(replaced + &text[copied..]))
    })
}
