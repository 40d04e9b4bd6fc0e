//! Finding an example that has what a test searches by, or changing one until it has.

use std::cmp::Reverse;
use std::rc::Rc;

use assay_document::Json;
use assay_fhir::Type;

use super::{Example, Examples, edit, id_hole, invent};
use crate::criteria::Want;
use crate::script::slug;
use crate::statement::{Leaf, Parameter, Shape};

/// How many examples are changed, at most, in search of one that stays valid.
const MAX_TRIES: usize = 8;

impl Examples<'_> {
    /// A valid one. Those `at_hand` come first, and then those with values for most of the `usual` parameters.
    pub fn pick(
        &mut self,
        ty: Type,
        wants: &[Want<'_>],
        at_hand: &[Rc<Example>],
        usual: &[Parameter],
    ) -> Option<Rc<Example>> {
        let own = at_hand.iter().filter(|example| example.ty == ty);
        if let Some(known) = own.clone().find(|it| self.fits(it, wants) && it.is_valid(self.validator)) {
            return Some(Rc::clone(known));
        }
        let conditions: Vec<String> = usual.iter().filter_map(|it| Want::of(it).condition(true)).collect();
        let mut ranked = self.published(ty).to_vec();
        ranked.sort_by_cached_key(|example| {
            // Each more of its own type would need an assert after every search.
            let alike = self.with_referred(example).iter().filter(|it| it.ty == ty).count();
            (alike, Reverse(conditions.iter().filter(|it| example.holds(it)).count()))
        });
        if let Some(found) = ranked.iter().find(|it| self.fits(it, wants) && it.is_valid(self.validator)) {
            return Some(Rc::clone(found));
        }
        let valid = own.chain(&ranked).filter(|it| it.is_valid(self.validator));
        let bases: Vec<_> = valid.take(MAX_TRIES).cloned().collect();
        let least = self.least(ty);
        // A profile may forbid the change, which plain FHIR allows.
        let tries = [true, false].into_iter().flat_map(|claims| bases.iter().map(move |base| (base, claims)));
        tries
            .chain(least.iter().map(|it| (it, false)))
            .find_map(|(base, claims)| self.vary(base, wants, claims, at_hand))
    }

    /// As little as is valid, or else as is required.
    fn least(&mut self, ty: Type) -> Option<Rc<Example>> {
        let (validator, definitions) = (self.validator, self.validator.definitions());
        let example = |json| Example::new(format!("{}-least", ty.name()), ty, json).map(Rc::new);
        let least = self.least.entry(ty).or_insert_with(|| {
            let bare = example(invent::resource(ty, definitions))?;
            let mut all =
                [Rc::clone(&bare)].into_iter().chain(invent::fuller(ty, definitions).filter_map(example));
            all.find(|it| it.is_valid(validator)).or(Some(bare))
        });
        least.clone()
    }

    fn fits(&self, example: &Example, wants: &[Want<'_>]) -> bool {
        wants.iter().all(|want| {
            let leads_on = |inner: &Parameter| {
                self.target(example, want).is_some_and(|target| self.fits(&target, &[Want::of(inner)]))
            };
            (want.parameter.is_servers_own() || want.condition(true).is_some_and(|it| example.holds(&it)))
                && want.chained.is_none_or(leads_on)
                && want
                    .referring_to
                    .is_none_or(|name| self.target(example, want).is_some_and(|it| it.name == name))
        })
    }

    /// What the reference that is wanted leads to.
    pub fn target(&self, example: &Example, want: &Want<'_>) -> Option<Rc<Example>> {
        self.referred_by(&example.value(&want.values(true)?)?)
    }

    fn vary(
        &mut self,
        base: &Example,
        wants: &[Want<'_>],
        keeps_claims: bool,
        at_hand: &[Rc<Example>],
    ) -> Option<Rc<Example>> {
        let (mut json, validator) = (base.json.clone(), self.validator);
        let mut name = base.ty.name().to_owned();
        for want in wants {
            if self.fits(base, std::slice::from_ref(want)) {
                continue;
            }
            let (leaf, value) = want
                .leaves()
                .into_iter()
                .find_map(|leaf| Some((leaf, self.value_for(leaf, want, at_hand)?)))?;
            invent::put(&mut json, leaf.steps.as_ref()?, value, validator.definitions());
            name += &format!("-with-{}", want.parameter.name);
        }
        if !keeps_claims {
            edit::retain_meta(&mut json, &["security", "tag"]);
        }
        let draft =
            Example::new(base.name.clone(), base.ty, json.clone()).filter(|it| self.fits(it, wants))?;
        let name = if name == base.ty.name() { draft.name } else { slug(&name) };
        self.add(&name, base.ty, json, |example| example.is_valid(validator))
    }

    fn value_for(&mut self, leaf: &Leaf, want: &Want<'_>, at_hand: &[Rc<Example>]) -> Option<Json> {
        let (steps, definitions) = (leaf.steps.as_ref()?, self.validator.definitions());
        if leaf.shape != Shape::Reference {
            return Some(invent::value(steps, definitions));
        }
        let target = match want.referring_to {
            Some(name) => Rc::clone(self.all.get(name)?),
            None => {
                let inner = Vec::from_iter(want.chained.map(Want::of));
                let mut types =
                    want.target_types(leaf).into_iter().filter_map(|it| definitions.version().type_named(it));
                let is_known = |ty: &Type| !self.published(*ty).is_empty();
                let ty = types.clone().find(is_known).or_else(|| types.next())?;
                self.pick(ty, &inner, at_hand, &[])?
            }
        };
        Some(edit::strings(&[("reference", &format!("{}/{}", target.ty.name(), id_hole(&target.name)))]))
    }

    /// The same in another language, and that language: a change that any type allows.
    pub fn changed(&mut self, example: &Example) -> Option<(Rc<Example>, &'static str)> {
        let language = if example.holds("language = 'en'") { "en-GB" } else { "en" };
        let mut json = example.json.clone();
        *json.entry("language") = edit::string(language);
        Some((self.add(&slug(&format!("Changed-{}", example.name)), example.ty, json, |_| true)?, language))
    }
}
