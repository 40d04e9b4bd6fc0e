//! The built-in functions. Each module lists its own; an entry is all that the parser, the
//! evaluator and the type check know about a function.

mod aggregate;
mod call;
mod collection;
mod conversion;
mod encoding;
mod fhir;
mod filter;
mod html;
mod math;
mod pattern;
mod string;
mod utility;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use call::Call;
pub(crate) use pattern::Pattern;

use assay_fhir::SystemType;

use crate::error::Outcome;
use crate::item::Items;

type Run = for<'a> fn(&Call<'_, 'a>) -> Outcome<Items<'a>>;

#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    /// The fewest and the most arguments.
    pub arity: (usize, usize),
    pub arguments: Arguments,
    pub takes: Takes,
    pub gives: Gives,
    pub run: Run,
}

/// What `$this` is inside the arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arguments {
    /// Unchanged.
    Values,
    /// Each item of the input in turn.
    PerItem,
    /// The whole input.
    OnInput,
}

/// What the input must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Anything,
    Ordered,
    Text,
    Number,
}

/// The type of the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    System(SystemType),
    Element(&'static str),
    /// Items of the input.
    Input,
    /// Items of the input or of an argument.
    InputOrArguments,
    /// What the arguments give, from this one on.
    Arguments(usize),
    /// Items of any type, in no defined order.
    Unordered,
    Unknown,
}

const BOOLEAN: Gives = Gives::System(SystemType::Boolean);
const INTEGER: Gives = Gives::System(SystemType::Integer);
const DECIMAL: Gives = Gives::System(SystemType::Decimal);
const STRING: Gives = Gives::System(SystemType::String);

/// Any number of arguments.
const MANY: usize = usize::MAX;

const fn function(name: &'static str, arity: (usize, usize), gives: Gives, run: Run) -> Function {
    Function { name, arity, arguments: Arguments::Values, takes: Takes::Anything, gives, run }
}

impl Function {
    const fn per_item(self) -> Self {
        Self { arguments: Arguments::PerItem, ..self }
    }

    const fn on_input(self) -> Self {
        Self { arguments: Arguments::OnInput, ..self }
    }

    const fn taking(self, takes: Takes) -> Self {
        Self { takes, ..self }
    }
}

static BY_NAME: LazyLock<FxHashMap<&str, &Function>> = LazyLock::new(|| {
    let modules = [
        aggregate::FUNCTIONS,
        collection::FUNCTIONS,
        conversion::FUNCTIONS,
        encoding::FUNCTIONS,
        fhir::FUNCTIONS,
        filter::FUNCTIONS,
        math::FUNCTIONS,
        pattern::FUNCTIONS,
        string::FUNCTIONS,
        utility::FUNCTIONS,
    ];
    modules.into_iter().flatten().map(|function| (function.name, function)).collect()
});

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name).copied()
}

pub(crate) fn names<'n>() -> impl Iterator<Item = &'n str> {
    BY_NAME.keys().copied().chain(["is", "as", "ofType"])
}

/// Unwraps an option, or gives the empty collection as the function's result.
macro_rules! or_empty {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok($crate::item::Items::new()),
        }
    };
}
use or_empty;
