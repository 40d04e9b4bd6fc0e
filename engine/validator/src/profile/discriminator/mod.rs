//! What an element must have to belong to a slice, worked out from the slice's own definition.

mod path;
mod search;

use assay_definitions::{
    Discriminator, DiscriminatorKind, Handle, Max, Slicing, TypeRef, Unavailable, split_canonical,
};
use assay_fhir::Name;

pub(crate) use self::path::{Step, select};
use self::search::{Reached, Search};
use super::{Profiles, Rule};

const EXTENSION: Name = Name::known("extension");
const URL: Name = Name::known("url");

pub(crate) enum Matcher {
    /// All must hold.
    Tests(Vec<Test>),
    /// With no discriminator, an element belongs to the slice if it meets all of the slice's rules.
    Conformance,
    Position,
    /// A definition that would tell is not at hand.
    Unavailable(Unavailable),
    /// The profile does not say.
    Broken(String),
}

pub(crate) struct Test {
    pub path: String,
    pub steps: Vec<Step>,
    pub demand: Demand,
}

pub(crate) enum Demand {
    /// Each value of one of the groups is met by some selected element.
    Values(Vec<Vec<Expected>>),
    Exists(bool),
    Types(Vec<String>),
    Profiles(Vec<String>),
}

#[derive(Clone)]
pub(crate) enum Expected {
    Fixed(Handle),
    Pattern(Handle),
    Url(String),
    /// With the element that names it, whose profile may contain it.
    InValueSet(String, Handle),
}

impl Matcher {
    pub fn of(slice: Rule<'_>, slicing: &Slicing, profiles: &Profiles) -> Matcher {
        match &slicing.discriminators[..] {
            [] => return Matcher::Conformance,
            all if all.iter().any(|one| one.kind == DiscriminatorKind::Position) => return Matcher::Position,
            _ => {}
        }
        let mut tests = Vec::new();
        for discriminator in &slicing.discriminators {
            match test(slice, discriminator, profiles) {
                Ok(test) => tests.extend(test),
                Err(matcher) => return *matcher,
            }
        }
        // Where a slice names no profile at all, the definition of its type is one.
        if tests.is_empty() {
            let by_profile = slicing.discriminators.iter().filter(|it| it.kind == DiscriminatorKind::Profile);
            let by_type = by_profile.map(|it| Discriminator { kind: DiscriminatorKind::Type, ..it.clone() });
            tests.extend(by_type.filter_map(|discriminator| test(slice, &discriminator, profiles).ok()?));
        }
        // A slice need not have a value for every discriminator, but it needs one for some.
        if tests.is_empty() {
            let paths: Vec<&str> =
                slicing.discriminators.iter().map(|discriminator| discriminator.path.as_str()).collect();
            return Matcher::Broken(format!(
                "it fixes nothing at its discriminator, `{}`",
                paths.join("`, `")
            ));
        }
        Matcher::Tests(tests)
    }
}

fn test(
    slice: Rule<'_>,
    discriminator: &Discriminator,
    profiles: &Profiles,
) -> Result<Option<Test>, Box<Matcher>> {
    let path = &discriminator.path;
    let broken = |why: &str| Box::new(Matcher::Broken(format!("its discriminator `{path}` {why}")));
    let steps = path::parse(path).ok_or_else(|| broken("is not a path that a discriminator may use"))?;
    // A type or a profile after `resolve()` is what the reference's own targets say.
    let by_target = steps.last() == Some(&Step::Resolve)
        && matches!(discriminator.kind, DiscriminatorKind::Type | DiscriminatorKind::Profile);
    let mut search = Search::along(&steps[..steps.len() - usize::from(by_target)], slice, profiles);
    let first_typed = search.reached.iter().map(|reached| reached.rule).find(|rule| !rule.types.is_empty());
    let types = first_typed.into_iter().flat_map(|rule| &rule.definition().types);
    let demand = match discriminator.kind {
        DiscriminatorKind::Value => search.value_groups().map(Demand::Values),
        DiscriminatorKind::Exists => search.reached.iter().filter(|reached| !reached.is_optional).find_map(
            |Reached { rule, .. }| {
                (rule.min > Some(0) || rule.max == Some(Max::Count(0)))
                    .then(|| Demand::Exists(rule.min > Some(0)))
            },
        ),
        DiscriminatorKind::Type if by_target => {
            let targets = types.flat_map(|ty| &ty.target_profiles).filter_map(|target| search.rule(target));
            non_empty(targets.map(|target| target.profile.structure.type_name.clone()).collect())
                .map(Demand::Types)
        }
        DiscriminatorKind::Type => {
            non_empty(types.flat_map(|ty| type_names(ty, &mut search)).collect()).map(Demand::Types)
        }
        DiscriminatorKind::Profile => {
            let urls = types.flat_map(|ty| if by_target { &ty.target_profiles } else { &ty.profiles });
            non_empty(urls.cloned().collect()).map(Demand::Profiles)
        }
        DiscriminatorKind::Position | DiscriminatorKind::Unknown => {
            return Err(broken("has an unknown type"));
        }
    };
    // An element that is prohibited tells a slice apart as well as any value.
    let is_prohibited = search.reached.iter().any(|reached| {
        !reached.is_optional && reached.rule != slice && reached.rule.max == Some(Max::Count(0))
    });
    match (if is_prohibited { Some(Demand::Exists(false)) } else { demand }, search.unavailable) {
        (None, Some(cause)) => Err(Box::new(Matcher::Unavailable(cause))),
        (demand, _) => Ok(demand.map(|demand| Test { path: path.clone(), steps, demand })),
    }
}

/// Where any resource may stand, its profiles say which.
fn type_names(ty: &TypeRef, search: &mut Search<'_>) -> Vec<String> {
    let profiles =
        ty.profiles.iter().filter(|_| ty.code.ends_with("Resource")).filter_map(|url| search.rule(url));
    let names = profiles.map(|rule| rule.profile.structure.type_name.clone());
    non_empty(names.collect()).unwrap_or_else(|| vec![ty.code.clone()])
}

fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

impl Profiles {
    /// The `url` of the extensions that belong to a slice.
    pub fn extension_url<'p>(&'p self, slice: Rule<'p>) -> Option<&'p str> {
        let profile = slice.definition().types.first().and_then(|ty| ty.profiles.first());
        profile.map(|profile| self.url_of_instances(profile)).or_else(|| fixed_url(slice))
    }

    /// A profile of an extension keeps that extension's URL. One that is not at hand is taken to have its own.
    fn url_of_instances<'p>(&'p self, canonical: &'p str) -> &'p str {
        self.rule(canonical).ok().and_then(fixed_url).unwrap_or(split_canonical(canonical).0)
    }
}

fn fixed_url(extension: Rule<'_>) -> Option<&str> {
    extension.child(URL)?.definition().fixed.as_ref()?.node().value()
}
