//! What a function sees of the call: its input, and its arguments on demand.

use std::borrow::Cow;

use rust_decimal::Decimal;

use crate::error::{Outcome, fail};
use crate::eval::{Evaluator, Scope, single};
use crate::item::{Item, Items};
use crate::syntax::{Chain, Invocation};

pub(crate) struct Call<'c, 'a> {
    pub evaluator: &'c Evaluator<'c, 'a>,
    pub scope: &'c Scope<'c, 'a>,
    pub input: &'c [Item<'a>],
    pub invocation: &'a Invocation,
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn name(&self) -> &'static str {
        self.invocation.function.name
    }

    pub fn arguments(&self) -> &'a [Chain] {
        &self.invocation.arguments
    }

    pub fn has_argument(&self, position: usize) -> bool {
        position < self.arguments().len()
    }

    /// An argument's value; empty if it was left out.
    pub fn argument(&self, position: usize) -> Outcome<Items<'a>> {
        self.argument_in(position, self.scope)
    }

    /// An argument's value with the whole input as `$this`.
    pub fn argument_on_input(&self, position: usize) -> Outcome<Items<'a>> {
        self.argument_in(position, &Scope { this: self.input, ..*self.scope })
    }

    #[inline]
    pub fn argument_in(&self, position: usize, scope: &Scope<'_, 'a>) -> Outcome<Items<'a>> {
        match self.arguments().get(position) {
            Some(argument) => self.evaluator.run(argument, scope),
            None => Ok(Items::new()),
        }
    }

    /// The scope in which `item`, at `index` of a collection, is `$this`.
    #[inline]
    pub fn scope_of<'s>(&'s self, item: &'s Item<'a>, index: usize) -> Scope<'s, 'a> {
        Scope { this: std::slice::from_ref(item), index: Some(index), total: self.scope.total }
    }

    /// An argument's value for the input's item at `index`.
    #[inline]
    pub fn project(&self, position: usize, index: usize) -> Outcome<Items<'a>> {
        self.argument_in(position, &self.scope_of(&self.input[index], index))
    }

    /// Whether the first argument is true for the input's item at `index`.
    #[inline]
    pub fn holds(&self, index: usize) -> Outcome<bool> {
        let scope = self.scope_of(&self.input[index], index);
        let what = || format!("the condition of {}()", self.name());
        Ok(self.evaluator.test(&self.arguments()[0], &scope, what)? == Some(true))
    }

    fn describe_input(&self) -> String {
        format!("the input of {}()", self.name())
    }

    fn describe_argument(&self, position: usize) -> String {
        format!("argument {} of {}()", position + 1, self.name())
    }

    /// The one item of the input.
    pub fn item(&self) -> Outcome<Option<&'c Item<'a>>> {
        single(self.input, || self.describe_input())
    }

    /// The one item of the input, as a system value if it has one.
    pub fn operand(&self) -> Outcome<Option<Item<'c>>> {
        Ok(self.item()?.and_then(Item::operand))
    }

    pub fn text(&self) -> Outcome<Option<Cow<'a, str>>> {
        self.item()?.map_or(Ok(None), |item| self.text_of(item))
    }

    /// The text of one of the input's items.
    pub fn text_of(&self, item: &Item<'a>) -> Outcome<Option<Cow<'a, str>>> {
        as_text(item, || self.describe_input())
    }

    pub fn number(&self) -> Outcome<Option<Decimal>> {
        match self.operand()? {
            Some(item) if !item.is_number() => self.wrong_input("a number"),
            item => Ok(item.and_then(|item| item.as_decimal())),
        }
    }

    pub fn wrong_input<T>(&self, wanted: &str) -> Outcome<T> {
        let found = self.input.first().map_or("nothing", Item::type_name);
        fail!("{} must be {wanted}, not {found}", self.describe_input())
    }

    pub fn item_argument(&self, position: usize) -> Outcome<Option<Item<'a>>> {
        let mut items = self.argument(position)?;
        single(&items, || self.describe_argument(position))?;
        Ok(items.pop())
    }

    pub fn text_argument(&self, position: usize) -> Outcome<Option<Cow<'a, str>>> {
        if let Some(text) = self.arguments().get(position).and_then(Chain::as_string_literal) {
            return Ok(Some(Cow::Borrowed(text)));
        }
        self.item_argument(position)?
            .map_or(Ok(None), |item| as_text(&item, || self.describe_argument(position)))
    }

    pub fn integer_argument(&self, position: usize) -> Outcome<Option<i32>> {
        match self.item_argument(position)?.as_ref().and_then(Item::value) {
            None => Ok(None),
            Some(Item::Integer(value)) => Ok(Some(value)),
            Some(other) => {
                fail!("{} must be an Integer, not {}", self.describe_argument(position), other.type_name())
            }
        }
    }

    pub fn number_argument(&self, position: usize) -> Outcome<Option<Item<'a>>> {
        match self.item_argument(position)?.filter(|item| item.value().is_some()) {
            Some(item) if !item.is_number() => {
                fail!("{} must be a number, not {}", self.describe_argument(position), item.type_name())
            }
            item => Ok(item),
        }
    }
}

/// Any primitive element counts as its text, so that `birthDate.startsWith('19')` works.
fn as_text<'a>(item: &Item<'a>, what: impl FnOnce() -> String) -> Outcome<Option<Cow<'a, str>>> {
    match item {
        Item::String(text) => Ok(Some(text.clone())),
        Item::Node(node) if node.is_primitive() => Ok(node.value().map(Cow::Borrowed)),
        _ => fail!("{} must be a string, not {}", what(), item.type_name()),
    }
}
