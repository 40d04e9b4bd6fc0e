//! One validation: its findings, and what it has already worked out.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use assay_definitions::{Definitions, Unavailable};
use assay_fhir::{FhirVersion, Node};
use assay_fhirpath::ReferenceIndex;
use assay_terminology::Inquiry;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codes::Unchecked;
use crate::finding::{Kind, location};
use crate::profile::Rule;
use crate::rules::extension::Selection;
use crate::rules::narrative::Anchors;
use crate::rules::reference::holdings::Holdings;
use crate::{Finding, Severity, Validator, element};

/// Trials nest along references, and a Bundle can hold a chain of any length.
const MAX_NESTED_TRIALS: usize = 40;

const TOO_DEEP: Kind = Kind::not_checked("profile-too-deep");
const MISSING_DEFINITION: Kind = Kind::not_checked("definition-missing");
const BROKEN_DEFINITION: Kind = Kind::error("definition-broken", "processing");

pub(crate) struct Walk<'a> {
    pub validator: &'a Validator,
    pub references: ReferenceIndex<'a>,
    pub holdings: RefCell<FxHashMap<Node<'a>, Rc<Holdings<'a>>>>,
    pub anchors: RefCell<FxHashMap<Node<'a>, Rc<Anchors<'a>>>>,
    /// By resource and expression.
    pub context_selections: RefCell<FxHashMap<(Node<'a>, &'a str), Selection<'a>>>,
    pub inquiry: Inquiry<'a>,
    pub unchecked: Unchecked<'a>,
    /// The language that each resource states.
    pub languages: RefCell<FxHashMap<Node<'a>, Option<&'a str>>>,
    notes: RefCell<Vec<Note<'a>>>,
    /// What each rule says of each element that it was tried on; nothing while that is being worked out.
    trials: RefCell<FxHashMap<(Node<'a>, Rule<'a>), Option<Trial<'a>>>>,
    nested_trials: Cell<usize>,
}

/// A finding, before its location has been spelt out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Note<'a> {
    pub kind: Kind,
    pub node: Node<'a>,
    /// What to point at in the text, if that is not the node: something in it that no FHIRPath can name.
    pub culprit: Option<Node<'a>>,
    pub message: Rc<str>,
    pub rule: Option<Rule<'a>>,
}

/// What a rule says of an element, not yet held against it.
#[derive(Clone, Default)]
pub(crate) struct Trial<'a>(pub Rc<[Note<'a>]>);

impl<'a> Trial<'a> {
    pub fn first_error(&self) -> Option<&Note<'a>> {
        self.0.iter().find(|note| note.kind.severity == Severity::Error)
    }

    pub fn passed(&self) -> bool {
        self.first_error().is_none()
    }
}

impl<'a> Walk<'a> {
    pub fn new(validator: &'a Validator) -> Self {
        Walk {
            validator,
            references: Default::default(),
            holdings: Default::default(),
            anchors: Default::default(),
            context_selections: Default::default(),
            inquiry: Inquiry::new(&validator.terminology),
            unchecked: Default::default(),
            languages: Default::default(),
            notes: Default::default(),
            trials: Default::default(),
            nested_trials: Default::default(),
        }
    }

    pub fn definitions(&self) -> &'a Definitions {
        self.validator.definitions()
    }

    pub fn version(&self) -> FhirVersion {
        self.definitions().version()
    }

    pub fn report(&self, kind: Kind, node: Node<'a>, message: impl Into<Rc<str>>) {
        self.notes.borrow_mut().push(Note { kind, node, culprit: None, message: message.into(), rule: None });
    }

    pub fn report_from(&self, kind: Kind, node: Node<'a>, culprit: Node<'a>, message: impl Into<Rc<str>>) {
        let note = Note { kind, node, culprit: Some(culprit), message: message.into(), rule: None };
        self.notes.borrow_mut().push(note);
    }

    /// Reports what a profile's rule demands.
    pub fn report_for(&self, rule: Rule<'a>, kind: Kind, node: Node<'a>, message: impl Into<Rc<str>>) {
        self.notes.borrow_mut().push(Note {
            kind,
            node,
            culprit: None,
            message: message.into(),
            rule: Some(rule),
        });
    }

    /// Says that something was not checked because a definition could not be had.
    pub fn report_unavailable(&self, node: Node<'a>, what: &str, cause: &Unavailable) {
        match cause {
            Unavailable::Broken { .. } => {
                self.report(BROKEN_DEFINITION, node, format!("{what} cannot be checked: {cause}"))
            }
            _ => self.report(MISSING_DEFINITION, node, format!("{what} is not checked: {cause}")),
        }
    }

    /// Holds an element to a rule.
    pub fn apply(&self, node: Node<'a>, rule: Rule<'a>) {
        self.adopt(&self.trial(node, rule));
    }

    pub fn adopt(&self, trial: &Trial<'a>) {
        self.notes.borrow_mut().extend(trial.0.iter().cloned());
    }

    /// Finds out what a rule says of an element, once. In a cycle of references, the element is taken to conform.
    pub fn trial(&self, node: Node<'a>, rule: Rule<'a>) -> Trial<'a> {
        if let Some(known) = self.trials.borrow().get(&(node, rule)) {
            return known.clone().unwrap_or_default();
        }
        if self.nested_trials.get() >= MAX_NESTED_TRIALS {
            let message = format!(
                "not checked against {rule}, which is reached through more than {MAX_NESTED_TRIALS} other profiles"
            );
            return Trial(
                [Note { kind: TOO_DEEP, node, culprit: None, message: message.into(), rule: None }].into(),
            );
        }
        self.trials.borrow_mut().insert((node, rule), None);
        self.nested_trials.update(|nested| nested + 1);
        let start = self.notes.borrow().len();
        element::check_from_root(self, node, rule);
        let mut seen = FxHashSet::default();
        let trial =
            Trial(self.notes.borrow_mut().drain(start..).filter(|note| seen.insert(note.clone())).collect());
        self.nested_trials.update(|nested| nested - 1);
        self.trials.borrow_mut().insert((node, rule), Some(trial.clone()));
        trial
    }

    /// In document order. What several profiles all say is said once.
    pub fn into_findings(self) -> Vec<Finding> {
        self.unchecked.report(&self);
        let mut notes = self.notes.into_inner();
        let mut seen = FxHashSet::default();
        notes.retain(|note| seen.insert((note.kind, note.node, Rc::clone(&note.message))));
        notes.sort_by_key(|note| note.node.id());
        let mut indexes = ListIndexes::default();
        let spell_out = |note: Note<'a>| {
            let location = location(note.node, &mut |node| indexes.of(node));
            note.kind.at(
                location,
                note.culprit.unwrap_or(note.node).position(),
                note.message.to_string(),
                note.rule.map(|rule| rule.to_string()),
            )
        };
        notes.into_iter().map(spell_out).collect()
    }
}

/// Counting a node's earlier siblings for each finding would be quadratic in a long Bundle.
#[derive(Default)]
struct ListIndexes<'a>(FxHashMap<Node<'a>, usize>);

impl<'a> ListIndexes<'a> {
    fn of(&mut self, node: Node<'a>) -> Option<usize> {
        if node.is_list_item() && !self.0.contains_key(&node) {
            self.0.extend(node.parent()?.children_named(node.name()).zip(0..));
        }
        self.0.get(&node).copied()
    }
}
