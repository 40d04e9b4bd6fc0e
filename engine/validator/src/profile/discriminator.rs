//! What an element must have to belong to a slice, worked out from the slice's own definition.

use assay_definitions::{
    Discriminator, DiscriminatorKind, Handle, Max, Slicing, Strength, Unavailable, split_canonical,
};
use assay_fhir::{Name, Node};

use super::{Profiles, Rule};

const EXTENSION: Name = Name::known("extension");
const URL: Name = Name::known("url");

/// Profiles can name each other as types without end.
const MAX_PROFILE_HOPS: usize = 8;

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

/// One step of the restricted FHIRPath that a discriminator may use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Child(Name),
    Extension(String),
    Resolve,
    OfType(String),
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

/// Where a path ends in the definitions.
#[derive(Clone, Copy)]
struct Reached<'p> {
    rule: Rule<'p>,
    /// It was reached through an optional slice, so an instance may do without it.
    is_optional: bool,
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
    let steps = parse(path).ok_or_else(|| broken("is not a path that a discriminator may use"))?;
    let mut search = Search { profiles, values: Vec::new(), reached: Vec::new(), unavailable: None };
    // A type or a profile after `resolve()` is what the reference's own targets say.
    let by_target = steps.last() == Some(&Step::Resolve)
        && matches!(discriminator.kind, DiscriminatorKind::Type | DiscriminatorKind::Profile);
    search.follow(
        Reached { rule: slice, is_optional: false },
        &steps[..steps.len() - usize::from(by_target)],
        0,
    );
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
            let mut names = Vec::new();
            for ty in types {
                let profiled: Vec<String> = ty
                    .profiles
                    .iter()
                    .filter(|_| ty.code.ends_with("Resource"))
                    .filter_map(|url| search.rule(url))
                    .map(|rule| rule.profile.structure.type_name.clone())
                    .collect();
                names.extend(non_empty(profiled).unwrap_or_else(|| vec![ty.code.clone()]));
            }
            non_empty(names).map(Demand::Types)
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

fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

struct Search<'p> {
    profiles: &'p Profiles,
    /// The values found for the end of the path, each with whether it is optional.
    values: Vec<(Expected, bool)>,
    reached: Vec<Reached<'p>>,
    unavailable: Option<Unavailable>,
}

impl<'p> Search<'p> {
    fn rule(&mut self, canonical: &str) -> Option<Rule<'p>> {
        self.profiles.rule(canonical).map_err(|cause| self.unavailable = Some(cause)).ok()
    }

    /// All the required values; failing those, any one of the optional ones. A binding counts only if nothing is fixed.
    fn value_groups(&self) -> Option<Vec<Vec<Expected>>> {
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
        // A value that is fixed higher up fixes all that is below it.
        for (value, expect) in [
            (&definition.fixed, Expected::Fixed as fn(Handle) -> Expected),
            (&definition.pattern, Expected::Pattern),
        ] {
            let parts = value.iter().flat_map(|value| {
                select(value.node(), steps, &|_| None).into_iter().map(|part| value.to(part))
            });
            self.values.extend(parts.map(|part| (expect(part), is_optional)));
        }
        let found_before = (self.values.len(), self.reached.len());
        match steps.split_first() {
            None => {
                self.reached.push(at);
                let binding = definition
                    .binding
                    .as_ref()
                    .filter(|binding| binding.strength == Some(Strength::Required));
                self.values.extend(binding.and_then(|binding| binding.value_set.clone()).map(|value_set| {
                    (Expected::InValueSet(value_set, definition.source.clone()), is_optional)
                }));
            }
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

/// The elements at the end of a path.
pub(crate) fn select<'d>(
    start: Node<'d>,
    steps: &[Step],
    resolve: &dyn Fn(Node<'d>) -> Option<Node<'d>>,
) -> smallvec::SmallVec<[Node<'d>; 2]> {
    steps.iter().fold([start].into_iter().collect(), |nodes: smallvec::SmallVec<[Node<'d>; 2]>, step| {
        let nodes = nodes.into_iter();
        match step {
            Step::Child(name) => nodes.flat_map(|node| node.children_by(*name)).collect(),
            Step::Extension(url) => nodes
                .flat_map(|node| node.children_by(EXTENSION))
                .filter(|extension| extension.child_value_by(URL) == Some(url))
                .collect(),
            Step::Resolve => nodes.filter_map(resolve).collect(),
            Step::OfType(name) => nodes
                .filter(|node| node.ty().zip(Name::lookup(name)).is_some_and(|(ty, name)| ty.is_a(name)))
                .collect(),
        }
    })
}

pub(crate) fn parse(path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut rest = path.trim();
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find(['.', '(']).unwrap_or(rest.len()));
        let (argument, after) = match after.strip_prefix('(') {
            Some(call) => call.split_once(')').map(|(argument, after)| (Some(argument.trim()), after))?,
            None => (None, after),
        };
        match (word.trim().trim_matches('`'), argument) {
            ("$this", None) => {}
            ("resolve", Some("")) => steps.push(Step::Resolve),
            ("extension", Some(url)) => steps.push(Step::Extension(url.trim_matches(['\'', '"']).to_owned())),
            ("ofType" | "as", Some(name)) => {
                steps.push(Step::OfType(name.trim_start_matches("FHIR.").to_owned()))
            }
            (name, None) => steps.extend(child_steps(name.trim_end_matches("[x]"))?),
            _ => return None,
        }
        rest = if after.is_empty() { after } else { after.strip_prefix('.')? };
    }
    Some(steps)
}

/// Older profiles write `valueQuantity` for `value.ofType(Quantity)`.
fn child_steps(name: &str) -> Option<Vec<Step>> {
    let Some(type_name) =
        name.strip_prefix("value").filter(|rest| rest.starts_with(char::is_uppercase) && *rest != "Set")
    else {
        return Some(vec![Step::Child(Name::lookup(name)?)]);
    };
    let primitive = type_name[..1].to_lowercase() + &type_name[1..];
    let is_type = |name: &str| assay_fhir::FhirVersion::R5.type_named(name).is_some();
    match [type_name, &primitive].into_iter().find(|name| is_type(name)) {
        Some(type_name) => {
            Some(vec![Step::Child(Name::lookup("value")?), Step::OfType(type_name.to_owned())])
        }
        None => Some(vec![Step::Child(Name::lookup(name)?)]),
    }
}
