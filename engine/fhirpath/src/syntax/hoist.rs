//! Moves out of loops what does not depend on the item, so that an expression such as
//! `entry.all(fullUrl in %resource.descendants().reference)` takes linear time.

use super::{Action, Chain, Operator, Step, Variable};
use crate::functions::Arguments;

/// Rewrites `chain`, and returns how many slots its hoisted parts need.
pub(crate) fn hoist_invariants(chain: &mut Chain, source: &str) -> usize {
    if !source.contains('%') {
        return 0;
    }
    // A defined variable can differ from item to item, and its name need not be a literal.
    let mut hoister = Hoister { slots: 0, variables_vary: source.contains("defineVariable") };
    hoister.visit(chain, false);
    hoister.slots
}

struct Hoister {
    slots: usize,
    variables_vary: bool,
}

impl Hoister {
    fn visit(&mut self, chain: &mut Chain, in_loop: bool) {
        if in_loop {
            self.hoist_prefix(chain);
        }
        for step in &mut chain.steps {
            let (nested, in_loop) = match &mut step.action {
                Action::Subscript(chain) | Action::Binary(_, chain) => (std::slice::from_mut(chain), in_loop),
                Action::Union(chains) | Action::HostCall(_, chains) => (&mut chains[..], in_loop),
                Action::Call(call) => {
                    (&mut call.arguments[..], in_loop || call.function.arguments == Arguments::PerItem)
                }
                _ => continue,
            };
            nested.iter_mut().for_each(|chain| self.visit(chain, in_loop));
        }
    }

    fn hoist_prefix(&mut self, chain: &mut Chain) {
        let Some(&Step { action: Action::Variable(_), offset }) = chain.steps.first() else { return };
        let length = chain.steps.iter().take_while(|step| self.is_fixed(step, false)).count();
        if length < 2 {
            return;
        }
        let mut prefix = Chain { steps: chain.steps.drain(..length).collect() };
        self.visit(&mut prefix, false);
        let hoisted = Step { action: Action::Hoisted(self.slots, prefix), offset };
        self.slots += 1;
        // `in` keeps an index of a hoisted right operand, so `contains` is turned round.
        if let Some(Step { action: Action::Binary(operator @ Operator::Contains, operand), .. }) =
            chain.steps.first_mut()
        {
            *operator = Operator::In;
            let sought = std::mem::replace(&mut operand.steps, vec![hoisted]);
            chain.steps.splice(..0, sought);
        } else {
            chain.steps.insert(0, hoisted);
        }
    }

    /// Whether a step gives the same for every item of the loop, when its input is the same.
    /// `own_focus` says that `$this` has been bound to something fixed.
    fn is_fixed(&self, step: &Step, own_focus: bool) -> bool {
        let operand = |chain: &Chain, own_focus: bool| {
            let ignores_focus = |step: &Step| matches!(step.action, Action::Literal(_) | Action::Variable(_));
            (own_focus || chain.steps.first().is_some_and(ignores_focus))
                && chain.steps.iter().all(|step| self.is_fixed(step, own_focus))
        };
        match &step.action {
            Action::Index | Action::Total | Action::HostCall(..) => false,
            Action::Variable(Variable::Named(_)) => !self.variables_vary,
            Action::This => own_focus,
            Action::Subscript(chain) | Action::Binary(_, chain) => operand(chain, own_focus),
            Action::Union(chains) => chains.iter().all(|chain| operand(chain, own_focus)),
            Action::Call(call) => {
                let own_focus = own_focus || call.function.arguments != Arguments::Values;
                !matches!(call.function.name, "trace" | "defineVariable" | "aggregate")
                    && call.arguments.iter().all(|chain| operand(chain, own_focus))
            }
            _ => true,
        }
    }
}
