//! One code against a value set, and against those that it imports.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use crate::answer::{all, and, not};
use crate::code_system::versions_agree;
use crate::server::Topic;
use crate::value_set::{Contained, Part, ValueSet};
use crate::{Answer, Code, CodeSystem, Doubt, Inquiry, any, grammar};

const MAX_NESTED_IMPORTS: usize = 50;

/// A value set, and the system that the code is taken to be from.
type Visit = (*const ValueSet, Option<String>);

pub(crate) struct Membership<'i, 'a> {
    inquiry: &'i Inquiry<'a>,
    /// What each import has said, so that one reached by many ways is tried once; nothing while it is open.
    imports: RefCell<FxHashMap<Visit, Option<Answer>>>,
    depth: Cell<usize>,
}

impl<'i, 'a> Membership<'i, 'a> {
    pub fn new(inquiry: &'i Inquiry<'a>) -> Self {
        Membership { inquiry, imports: RefCell::default(), depth: Cell::new(0) }
    }

    pub fn in_named(&self, canonical: &str, around: &Contained, code: Code<'_>) -> Answer {
        if canonical.starts_with('#') {
            let missing =
                || Doubt::Unknown(format!("the value set {canonical} is not among the contained resources"));
            return self.visit(
                canonical,
                around.value_sets.get(canonical).ok_or_else(missing)?,
                around,
                code,
            );
        }
        match self.inquiry.terminology.value_set(canonical).map_err(Doubt::from) {
            Ok((value_set, contained)) => self.visit(canonical, value_set, contained, code),
            Err(Doubt::Unknown(lack)) => {
                self.inquiry.confirm(code, || Topic::ValueSet(canonical.to_owned()), || lack)
            }
            Err(broken) => Err(broken),
        }
    }

    fn visit(&self, name: &str, value_set: &ValueSet, around: &Contained, code: Code<'_>) -> Answer {
        let depth = self.depth.get();
        if depth > MAX_NESTED_IMPORTS {
            let reason =
                format!("the value set {name} is imported through more than {MAX_NESTED_IMPORTS} others");
            return Err(Doubt::Broken(reason));
        }
        // Most value sets import nothing, and then nothing need be remembered.
        let visit = (depth > 0).then(|| (std::ptr::from_ref(value_set), code.system.map(str::to_owned)));
        if let Some(visit) = &visit {
            if let Some(known) = self.imports.borrow().get(visit) {
                let circular =
                    || Err(Doubt::Broken(format!("the value set {name} is circular: it imports itself")));
                return known.clone().unwrap_or_else(circular);
            }
            self.imports.borrow_mut().insert(visit.clone(), None);
        }
        self.depth.set(depth + 1);
        let answer = self.in_value_set(name, value_set, around, code);
        self.depth.set(depth);
        self.imports.borrow_mut().extend(visit.map(|visit| (visit, Some(answer.clone()))));
        answer
    }

    fn in_value_set(&self, name: &str, value_set: &ValueSet, around: &Contained, code: Code<'_>) -> Answer {
        let expansion = value_set.expansion.as_ref();
        if expansion.is_some_and(|expansion| expansion.lists(code.system, code.code)) {
            return Ok(true);
        }
        let is_expanded = expansion.is_some_and(|expansion| expansion.is_whole);
        if value_set.includes.is_empty() && !is_expanded {
            let lack = || format!("the content of the value set {name} is not at hand");
            let url = value_set.url.as_ref().ok_or_else(|| Doubt::Unknown(lack()))?;
            return self.inquiry.confirm(code, || Topic::ValueSet(url.clone()), lack);
        }
        let by_rules = any(value_set.includes.iter().map(|include| {
            let code = Code { system: code.system.or_else(|| system_of(include, around)), ..code };
            and(self.in_part(include, around, code), || {
                let is_retired = value_set.excludes_inactive
                    && self.inquiry.concept(code).is_some_and(|concept| concept.is_inactive());
                let excludes = value_set.excludes.iter().map(|exclude| self.in_part(exclude, around, code));
                and(Ok(!is_retired), || not(any(excludes)))
            })
        }));
        match by_rules {
            Err(Doubt::Unknown(_)) if is_expanded => Ok(false),
            answer => answer,
        }
    }

    fn in_part(&self, part: &Part, around: &Contained, code: Code<'_>) -> Answer {
        let own = match system_of(part, around) {
            None => Ok(!part.imports.is_empty()),
            Some(system) if code.system.is_some_and(|stated| stated != system) => Ok(false),
            Some(system) => self.in_system_part(part, system, around, code),
        };
        and(own, || all(part.imports.iter().map(|import| self.in_named(import, around, code))))
    }

    fn in_system_part(&self, part: &Part, url: &str, around: &Contained, code: Code<'_>) -> Answer {
        let pinned = part.version.as_deref();
        if pinned.zip(code.version).is_some_and(|(pinned, stated)| !versions_agree(pinned, stated)) {
            return Ok(false);
        }
        let code = Code { system: Some(url), version: code.version.or(pinned), ..code };
        let system = around
            .code_systems
            .get(url)
            .map_or_else(|| self.inquiry.terminology.code_system(url, code.version), Ok);
        let concept = system.ok().and_then(|system| system.concept(code.code));
        let is_offered = if !part.codes.is_empty() {
            let ignores_case = url == grammar::LANGUAGE_TAGS
                || concept.is_some() && !system.is_ok_and(CodeSystem::is_case_sensitive);
            let is_listed =
                part.codes.contains(code.code) || (ignores_case && part.lists_in_any_case(code.code));
            // Listing a code does not make it exist.
            Ok(is_listed && (concept.is_some() || !system.is_ok_and(|system| system.is_whole(code.version))))
        } else if let Some(is_valid) = grammar::accepts(url, code.code) {
            Ok(is_valid)
        } else {
            self.inquiry.is_in(system, code)
        };
        let at_hand = system.ok().zip(concept);
        and(is_offered, || all(part.filters.iter().map(|filter| filter.admits(self.inquiry, code, at_hand))))
    }
}

fn system_of<'p>(part: &'p Part, around: &'p Contained) -> Option<&'p str> {
    let written = part.system.as_ref()?;
    Some(around.system_urls.get(written).unwrap_or(written))
}
