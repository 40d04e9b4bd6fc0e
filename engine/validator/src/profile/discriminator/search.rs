//! Following a discriminator's path through a slice's definition, and the profiles that it names.

use assay_definitions::{Handle, Max, Strength, Unavailable};

use super::path::{Step, select};
use super::{EXTENSION, Expected, URL, non_empty};
use crate::profile::{Profiles, Rule};

/// Profiles can name each other as types without end.
const MAX_PROFILE_HOPS: usize = 8;

/// Where a path ends in the definitions.
#[derive(Clone, Copy)]
pub(super) struct Reached<'p> {
    pub rule: Rule<'p>,
    /// It was reached through an optional slice, so an instance may do without it.
    pub is_optional: bool,
}

pub(super) struct Search<'p> {
    profiles: &'p Profiles,
    /// The values found for the end of the path, each with whether it is optional.
    values: Vec<(Expected, bool)>,
    pub reached: Vec<Reached<'p>>,
    pub unavailable: Option<Unavailable>,
}

impl<'p> Search<'p> {
    pub fn along(steps: &[Step], slice: Rule<'p>, profiles: &'p Profiles) -> Search<'p> {
        let mut search = Search { profiles, values: Vec::new(), reached: Vec::new(), unavailable: None };
        search.follow(Reached { rule: slice, is_optional: false }, steps, 0);
        search
    }

    pub fn rule(&mut self, canonical: &str) -> Option<Rule<'p>> {
        self.profiles.rule(canonical).map_err(|cause| self.unavailable = Some(cause)).ok()
    }

    /// All the required values; failing those, any one of the optional ones. A binding counts only if nothing is fixed.
    pub fn value_groups(&self) -> Option<Vec<Vec<Expected>>> {
        let with = |optional: bool, bound: bool| {
            let found = self.values.iter().filter(|(value, is_optional)| {
                *is_optional == optional && matches!(value, Expected::InValueSet(..)) == bound
            });
            non_empty(found.map(|(value, _)| value.clone()).collect())
        };
        let all = |values| vec![values];
        let any = |values: Vec<Expected>| values.into_iter().map(|value| vec![value]).collect();
        with(false, false)
            .map(all)
            .or_else(|| with(false, true).map(all))
            .or_else(|| with(true, false).map(any))
            .or_else(|| with(true, true).map(any))
    }

    fn follow(&mut self, at: Reached<'p>, steps: &[Step], hops: usize) {
        let Reached { rule, is_optional } = at;
        let definition = rule.definition();
        self.note_fixed(at, steps);
        let found_before = (self.values.len(), self.reached.len());
        match steps.split_first() {
            None => self.arrive(at),
            Some((Step::Child(URL), []))
                if let [only] = &definition.types[..]
                    && only.code == "Extension"
                    && !only.profiles.is_empty() =>
            {
                let urls =
                    only.profiles.iter().map(|it| Expected::Url(self.profiles.url_of_instances(it).into()));
                return self.values.extend(urls.map(|url| (url, is_optional || only.profiles.len() > 1)));
            }
            Some((Step::Child(name), rest)) => {
                if let Some(child) = rule.child(*name).or_else(|| rule.content()?.child(*name)) {
                    self.follow_with_slices(Reached { rule: child, is_optional }, rest, hops);
                }
            }
            Some((Step::Extension(url), rest)) => {
                let slices = rule.child(EXTENSION).into_iter().flat_map(Rule::slices);
                for slice in slices.filter(|slice| self.profiles.extension_url(*slice) == Some(url)) {
                    self.follow_with_slices(Reached { rule: slice, is_optional }, rest, hops);
                }
            }
            Some((Step::OfType(name), rest)) => {
                if definition.types.iter().any(|ty| ty.code == *name || ty.code.ends_with("Resource")) {
                    self.follow(
                        Reached { rule, is_optional: is_optional && rule.sliced().is_none() },
                        rest,
                        hops,
                    );
                }
                return;
            }
            Some((Step::Resolve, rest)) => {
                let targets: Vec<&String> =
                    definition.types.iter().flat_map(|ty| &ty.target_profiles).collect();
                return self.follow_profiles(&targets, is_optional, rest, hops);
            }
        }
        let is_settled = self.values.len() > found_before.0
            || (!steps.is_empty() && self.reached.len() > found_before.1 && rule.has_children());
        if !is_settled || self.values.is_empty() {
            let profiles: Vec<&String> = definition.types.iter().flat_map(|ty| &ty.profiles).collect();
            self.follow_profiles(&profiles, is_optional, steps, hops);
        }
    }

    /// A value that is fixed higher up fixes all that is below it.
    fn note_fixed(&mut self, Reached { rule, is_optional }: Reached<'p>, steps: &[Step]) {
        let definition = rule.definition();
        for (value, expect) in [
            (&definition.fixed, Expected::Fixed as fn(Handle) -> Expected),
            (&definition.pattern, Expected::Pattern),
        ] {
            let parts = value.iter().flat_map(|value| {
                select(value.node(), steps, &|_| None).into_iter().map(|part| value.to(part))
            });
            self.values.extend(parts.map(|part| (expect(part), is_optional)));
        }
    }

    fn arrive(&mut self, at: Reached<'p>) {
        let (definition, is_optional) = (at.rule.definition(), at.is_optional);
        self.reached.push(at);
        let binding =
            definition.binding.as_ref().filter(|binding| binding.strength == Some(Strength::Required));
        self.values.extend(
            binding
                .and_then(|binding| binding.value_set.clone())
                .map(|value_set| (Expected::InValueSet(value_set, definition.source.clone()), is_optional)),
        );
    }

    fn follow_with_slices(&mut self, at: Reached<'p>, steps: &[Step], hops: usize) {
        self.follow(at, steps, hops);
        for rule in at.rule.slices().filter(|slice| slice.max != Some(Max::Count(0))) {
            self.follow_with_slices(
                Reached { rule, is_optional: at.is_optional || rule.min <= Some(0) },
                steps,
                hops,
            );
        }
    }

    fn follow_profiles(&mut self, urls: &[&String], is_optional: bool, steps: &[Step], hops: usize) {
        for url in urls.iter().filter(|_| hops < MAX_PROFILE_HOPS) {
            if let Some(rule) = self.rule(url) {
                self.follow(Reached { rule, is_optional: is_optional || urls.len() > 1 }, steps, hops + 1);
            }
        }
    }
}
