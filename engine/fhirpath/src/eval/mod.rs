//! Runs a chain of steps over a focus.

pub(crate) mod arithmetic;
mod budget;
pub(crate) mod equality;
pub(crate) mod operators;
mod set;
pub(crate) mod variables;

use std::cell::{Cell, OnceCell, RefCell};

use assay_fhir::{FhirVersion, Node};

pub(crate) use set::ItemSet;

use crate::error::{Outcome, fail};
use crate::functions::Call;
use crate::item::{Item, Items, copied, maybe};
use crate::model::{Member, TypeName};
use crate::syntax::{Action, Chain, Step, TypeOperator};
use crate::value::Temporal;
use crate::{Host, ReferenceIndex};

pub(crate) fn evaluate<'a>(
    chain: &'a Chain,
    hoisted_slots: usize,
    focus: &[Item<'a>],
    version: FhirVersion,
    host: &dyn Host<'a>,
) -> Outcome<Items<'a>> {
    let evaluator = Evaluator {
        context: focus,
        version,
        host,
        work_left: Cell::new(host.work_limit()),
        defined: RefCell::default(),
        hoisted: (0..hoisted_slots).map(|_| Hoisted::default()).collect(),
        now: OnceCell::new(),
        references: OnceCell::new(),
    };
    evaluator.run(chain, &Scope { this: focus, index: None, total: None })
}

/// The state of one evaluation.
pub(crate) struct Evaluator<'e, 'a> {
    context: &'e [Item<'a>],
    pub version: FhirVersion,
    pub host: &'e dyn Host<'a>,
    work_left: Cell<u64>,
    /// The variables of `defineVariable()` that are in scope, innermost last.
    defined: RefCell<Vec<(String, Items<'a>)>>,
    hoisted: Vec<Hoisted<'a>>,
    now: OnceCell<Temporal>,
    references: OnceCell<ReferenceIndex<'a>>,
}

#[derive(Default)]
struct Hoisted<'a> {
    items: OnceCell<Items<'a>>,
    index: OnceCell<ItemSet<'a>>,
}

/// `$this`, `$index` and `$total`.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'s, 'a> {
    pub this: &'s [Item<'a>],
    pub index: Option<usize>,
    pub total: Option<&'s [Item<'a>]>,
}

/// The only item of a collection, if it has one; `what` names the user of the item in the error.
#[inline]
pub(crate) fn single<'i, 'a>(
    items: &'i [Item<'a>],
    what: impl FnOnce() -> String,
) -> Outcome<Option<&'i Item<'a>>> {
    match items {
        [] => Ok(None),
        [item] => Ok(Some(item)),
        _ => fail!("{} must be a single item, but there are {}", what(), items.len()),
    }
}

/// A collection as a condition: <https://hl7.org/fhirpath/N1/#singleton-evaluation-of-collections>.
#[inline]
pub(crate) fn truth(items: &[Item<'_>], what: impl FnOnce() -> String) -> Outcome<Option<bool>> {
    Ok(match single(items, what)? {
        None => None,
        Some(Item::Boolean(value)) => Some(*value),
        Some(item) if item.type_name() == "boolean" => item.as_bool(),
        Some(item) => Some(item.as_bool().unwrap_or(true)),
    })
}

fn select_root<'a>(type_name: &TypeName, member: &Member, input: &[Item<'a>], output: &mut Items<'a>) {
    for item in input {
        if type_name.includes(item) {
            output.push(item.clone());
        } else {
            member.select(item, output);
        }
    }
}

impl<'a> Evaluator<'_, 'a> {
    #[inline]
    pub fn run(&self, chain: &'a Chain, scope: &Scope<'_, 'a>) -> Outcome<Items<'a>> {
        self.run_steps(&chain.steps, scope)
    }

    #[inline]
    pub fn run_steps(&self, steps: &'a [Step], scope: &Scope<'_, 'a>) -> Outcome<Items<'a>> {
        let mut result = Items::new();
        self.run_into(steps, scope, &mut result)?;
        Ok(result)
    }

    /// Steps write in turn to `result` and to a spare collection, so that none is ever moved.
    fn run_into(&self, steps: &'a [Step], scope: &Scope<'_, 'a>, result: &mut Items<'a>) -> Outcome<()> {
        let outer_variables = self.defined.borrow().len();
        let mut spare = Items::new();
        let (mut output, mut previous) = match steps.len() {
            0 => {
                *result = copied(scope.this);
                return Ok(());
            }
            count if count % 2 == 1 => (result, &mut spare),
            _ => (&mut spare, result),
        };
        for (position, step) in steps.iter().enumerate() {
            if step.action.is_operator() {
                self.forget_variables(outer_variables);
            }
            let input = if position == 0 { scope.this } else { &previous[..] };
            output.clear();
            self.apply(&step.action, input, scope, output)
                .and_then(|()| self.charge_for(output, &step.action))
                .map_err(|error| error.at(step.offset))?;
            std::mem::swap(&mut output, &mut previous);
        }
        self.forget_variables(outer_variables);
        Ok(())
    }

    /// The value of a chain as a condition; `what` names it in the error.
    #[inline]
    pub fn test(
        &self,
        chain: &'a Chain,
        scope: &Scope<'_, 'a>,
        what: impl FnOnce() -> String,
    ) -> Outcome<Option<bool>> {
        let mut result = Items::new();
        self.run_into(&chain.steps, scope, &mut result)?;
        truth(&result, what)
    }

    #[inline]
    fn forget_variables(&self, keep: usize) {
        if self.defined.borrow().len() > keep {
            self.defined.borrow_mut().truncate(keep);
        }
    }

    #[inline]
    fn apply(
        &self,
        action: &'a Action,
        input: &[Item<'a>],
        scope: &Scope<'_, 'a>,
        output: &mut Items<'a>,
    ) -> Outcome<()> {
        match action {
            Action::Member(member) => {
                for item in input {
                    member.select(item, output);
                    self.afford_items(output.len())?;
                }
            }
            Action::Call(invocation) => {
                *output = (invocation.function.run)(&Call { evaluator: self, scope, input, invocation })?;
            }
            Action::Binary(operator, operand) => self.binary(*operator, input, operand, scope, output)?,
            Action::Literal(item) => output.push(item.borrowed()),
            Action::This => scope.this.iter().for_each(|item| output.push(item.clone())),
            Action::Type(operator, name) => self.test_type(*operator, name, input, output)?,
            Action::Root(root) => select_root(&root.0, &root.1, input, output),
            Action::Empty => {}
            Action::Index => {
                output.push(Item::count(scope.index.ok_or_else(|| variables::NO_INDEX.to_owned())?))
            }
            Action::Total => *output = copied(scope.total.ok_or_else(|| variables::NO_TOTAL.to_owned())?),
            Action::Variable(variable) => *output = self.variable(variable)?,
            Action::Subscript(index) => *output = self.subscript(input, index, scope)?,
            Action::HostCall(name, arguments) => *output = self.call_host(name, input, arguments, scope)?,
            Action::Sign { negative } => *output = arithmetic::sign(*negative, input)?,
            Action::Union(operands) => *output = self.union(input, operands, scope)?,
            Action::Hoisted(slot, chain) => *output = copied(self.hoisted(*slot, chain, scope)?),
        }
        Ok(())
    }

    fn test_type(
        &self,
        operator: TypeOperator,
        name: &TypeName,
        input: &[Item<'a>],
        output: &mut Items<'a>,
    ) -> Outcome<()> {
        // Data may hold a resource type that the model lacks.
        if !name.is_known() && !input.iter().any(|item| name.includes(item)) {
            fail!("there is no type `{name}`");
        }
        match operator {
            TypeOperator::Is => {
                if let Some(item) = single(input, || "the input of `is`".into())? {
                    output.push(name.includes(item).into());
                }
            }
            TypeOperator::As
                if input.len() > 1 && self.version != FhirVersion::Stu3 && !self.host.casts_collections() =>
            {
                fail!("the input of `as` must be a single item, but there are {}; use ofType()", input.len())
            }
            _ => output.extend(input.iter().filter(|item| name.accepts(item)).cloned()),
        }
        Ok(())
    }

    fn subscript(&self, input: &[Item<'a>], index: &'a Chain, scope: &Scope<'_, 'a>) -> Outcome<Items<'a>> {
        let index = self.run(index, scope)?;
        match single(&index, || "an index".into())?.and_then(Item::value) {
            None => Ok(Items::new()),
            Some(Item::Integer(index)) => {
                Ok(maybe(usize::try_from(index).ok().and_then(|index| input.get(index)).cloned()))
            }
            Some(other) => fail!("an index must be an Integer, not {}", other.type_name()),
        }
    }

    fn call_host(
        &self,
        name: &str,
        input: &[Item<'a>],
        arguments: &'a [Chain],
        scope: &Scope<'_, 'a>,
    ) -> Outcome<Items<'a>> {
        let arguments = arguments.iter().map(|argument| self.run(argument, scope).map(Items::into_vec));
        Ok(self.host.call(name, input, &arguments.collect::<Outcome<Vec<_>>>()?)?.into())
    }

    fn union(&self, input: &[Item<'a>], operands: &'a [Chain], scope: &Scope<'_, 'a>) -> Outcome<Items<'a>> {
        let mut set = ItemSet::of(input);
        for operand in operands {
            set.extend(self.run(operand, scope)?);
        }
        Ok(set.into_items())
    }

    fn hoisted(&self, slot: usize, chain: &'a Chain, scope: &Scope<'_, 'a>) -> Outcome<&[Item<'a>]> {
        let kept = &self.hoisted[slot].items;
        if let Some(items) = kept.get() {
            return Ok(items);
        }
        let items = self.run(chain, scope)?;
        Ok(kept.get_or_init(|| items))
    }

    pub fn now(&self) -> Temporal {
        *self.now.get_or_init(|| Temporal::from_clock(self.host.now()))
    }

    /// The target of a reference that stands at `origin`, or that the expression computed.
    pub fn resolve(&self, reference: &str, origin: Option<Node<'a>>) -> Option<Node<'a>> {
        let index =
            self.host.reference_index().unwrap_or_else(|| self.references.get_or_init(Default::default));
        origin
            .or_else(|| self.context.iter().find_map(Item::as_node))
            .and_then(|origin| index.resolve(reference, origin))
            .or_else(|| self.host.resolve(reference))
    }
}
