//! A manifest holds what belongs to a suite wherever it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use assay_fhir::FhirVersion;
use assay_packages::{Package, Reference, Store};

use super::entry::{self, Entry};
use crate::pace::parse_share;
use crate::rule::Equivalents;
use crate::{Found, Pace, Pattern, Place, Problem, Query, QueryLanguage, Silence, Source, parse_duration};

const KEYS: &[&str] = &[
    "title",
    "fhirVersion",
    "packages",
    "recognise",
    "scripts",
    "variables",
    "adapt",
    "silence",
    "rules",
    "terminologyServer",
];
const ADAPTATION_KEYS: &[&str] = &[
    "scripts",
    "rewriteUrls",
    "encodeUrls",
    "supplyBodies",
    "headers",
    "rewriteIds",
    "lenientNavigationLinks",
    "preload",
];

/// Each repetition of a suite is loaded anew.
const MAX_REPEAT: u32 = 1000;

pub struct Manifest {
    /// Its file's name, without the extension.
    pub name: String,
    pub title: Option<String>,
    pub fhir_version: Option<FhirVersion>,
    pub pace: Pace,
    /// The packages that it names as `id#version`.
    pub package_references: Vec<Reference>,
    /// The one that its authors mean. It is asked only if the user approves.
    pub terminology_server: Option<String>,
    package_paths: Vec<(String, Place)>,
    pub(crate) variables: BTreeMap<String, String>,
    url_prefixes: Vec<String>,
    ids: Vec<String>,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    order: Vec<Pattern>,
    alone: Vec<Pattern>,
    /// Each with the scripts that it is for; for all, if there are none.
    adaptations: Vec<(Vec<Pattern>, Adaptations)>,
    silences: Vec<Silence>,
    pub(crate) rules: Equivalents,
}

/// The ways in which a manifest changes how a script runs. Each is reported when it takes effect.
#[derive(Clone, Default)]
pub struct Adaptations {
    /// The start of an operation's `url`, and what takes its place.
    pub rewrite_urls: Vec<(String, String)>,
    /// Percent-encode a URL that the script wants sent as written.
    pub encode_urls: bool,
    /// Give a PUT with no body the suite's resource of the type and id in its URL.
    pub supply_bodies: bool,
    pub headers: Vec<(String, String)>,
    pub rewrite_ids: bool,
    pub lenient_navigation_links: bool,
    pub preloads: Vec<Preload>,
}

/// A transaction that `--load-data` sends before a script.
#[derive(Clone)]
pub struct Preload {
    pub bundle: String,
    /// FHIRPath on its response.
    pub variables: Vec<(String, Arc<Query>)>,
    pub at: Place,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Manifest, Problem> {
        let bytes = fs::read(path)
            .map_err(|cause| Problem::with_file(path, format!("cannot read the manifest: {cause}")))?;
        Manifest::parse(&Source::decode(path, &bytes)?)
    }

    pub fn parse(source: &Arc<Source>) -> Result<Manifest, Problem> {
        let json = entry::parse(source)?;
        let root = Entry::root("the manifest", &json, source).with_keys(&[KEYS, &Pace::KEYS].concat())?;
        let recognise = root.optional("recognise", |entry| entry.with_keys(&["urlPrefixes", "ids"]))?;
        let known = |key| recognise.map_or(Ok(Vec::new()), |entry| entry.list(key, Entry::text));
        let scripts =
            root.optional("scripts", |entry| entry.with_keys(&["include", "exclude", "order", "alone"]))?;
        let patterns = |key| scripts.map_or(Ok(Vec::new()), |entry| entry.list(key, pattern));
        let reference = |name: &str| Reference::parse(name).filter(|_| name.contains('#'));
        let packages = root.list("packages", |entry| Ok((entry.text()?, entry.at())))?;
        Ok(Manifest {
            name: source.path.file_stem().unwrap_or_default().to_string_lossy().into(),
            pace: pace(root)?,
            title: root.optional("title", Entry::text)?,
            fhir_version: root.optional("fhirVersion", Entry::parsed)?,
            package_references: packages.iter().filter_map(|(name, _)| reference(name)).collect(),
            package_paths: packages.into_iter().filter(|(name, _)| reference(name).is_none()).collect(),
            terminology_server: root.optional("terminologyServer", Entry::text)?,
            variables: root.map("variables", Entry::text)?.into_iter().collect(),
            url_prefixes: known("urlPrefixes")?,
            ids: known("ids")?,
            include: patterns("include")?,
            exclude: patterns("exclude")?,
            order: patterns("order")?,
            alone: patterns("alone")?,
            adaptations: root
                .list("adapt", |entry| Ok((entry.list("scripts", pattern)?, Adaptations::of(entry)?)))?,
            rules: Equivalents {
                source: Arc::clone(source),
                rules: root
                    .optional("rules", Entry::entries)
                    .map(|_| json.get("rules").cloned())?
                    .unwrap_or_default(),
            },
            silences: root.list("silence", Silence::of)?,
        })
    }

    /// The packages that it names by path. `permit` gets its own path and each package's.
    pub fn open_packages(
        &self,
        store: &Store,
        permit: impl Fn(&Path, &Path) -> Result<(), String>,
    ) -> Result<Vec<Arc<Package>>, Problem> {
        let open = |(name, at): &(String, Place)| {
            let path = at.source.path.with_file_name(name);
            let opened = permit(&at.source.path, &path)
                .and_then(|()| store.open_path(&path).map_err(|error| error.cause));
            opened.map_err(|cause| at.problem(format!("the package `{name}`: {cause}")))
        };
        self.package_paths.iter().map(open).collect()
    }

    /// What silences a validation finding, if anything does.
    pub fn silence(&self, code: &str, location: &str) -> Option<&Silence> {
        self.silences.iter().find(|silence| silence.covers(code, location))
    }

    /// Whether the script of this id and canonical URL is one of its guide's.
    pub(crate) fn knows(&self, id: Option<&String>, url: Option<&String>) -> bool {
        url.is_some_and(|url| self.url_prefixes.iter().any(|prefix| url.starts_with(prefix)))
            || id.is_some_and(|id| self.ids.contains(id))
    }

    pub(crate) fn leaves_out(&self, found: &Found) -> bool {
        !is_for(&self.include, found) || self.exclude.iter().any(|pattern| pattern.matches(found.names()))
    }

    pub(crate) fn isolates(&self, found: &Found) -> bool {
        self.alone.iter().any(|pattern| pattern.matches(found.names()))
    }

    pub(crate) fn rank(&self, found: &Found) -> Option<usize> {
        self.order.iter().position(|pattern| pattern.matches(found.names()))
    }

    pub(crate) fn adaptations(&self, found: &Found) -> Adaptations {
        let mut all = Adaptations::default();
        for (_, adaptations) in self.adaptations.iter().filter(|(scripts, _)| is_for(scripts, found)).cloned()
        {
            all.rewrite_urls.extend(adaptations.rewrite_urls);
            all.encode_urls |= adaptations.encode_urls;
            all.supply_bodies |= adaptations.supply_bodies;
            all.headers.extend(adaptations.headers);
            all.rewrite_ids |= adaptations.rewrite_ids;
            all.lenient_navigation_links |= adaptations.lenient_navigation_links;
            all.preloads.extend(adaptations.preloads);
        }
        all
    }
}

fn is_for(patterns: &[Pattern], found: &Found) -> bool {
    patterns.is_empty() || patterns.iter().any(|pattern| pattern.matches(found.names()))
}

fn pattern(entry: Entry<'_>) -> Result<Pattern, Problem> {
    Ok(Pattern::new(&entry.text()?))
}

impl Adaptations {
    fn of(entry: Entry<'_>) -> Result<Adaptations, Problem> {
        let entry = entry.with_keys(ADAPTATION_KEYS)?;
        Ok(Adaptations {
            rewrite_urls: entry.map("rewriteUrls", Entry::text)?,
            encode_urls: entry.flag("encodeUrls")?,
            supply_bodies: entry.flag("supplyBodies")?,
            headers: entry.map("headers", Entry::text)?,
            rewrite_ids: entry.flag("rewriteIds")?,
            lenient_navigation_links: entry.flag("lenientNavigationLinks")?,
            preloads: entry.list("preload", Preload::of)?,
        })
    }
}

impl Preload {
    fn of(entry: Entry<'_>) -> Result<Preload, Problem> {
        let entry = entry.with_keys(&["bundle", "variables"])?;
        let query =
            |expression: Entry<'_>| Ok(Arc::new(Query::new(QueryLanguage::FhirPath, &expression.text()?)));
        Ok(Preload {
            bundle: entry.require("bundle")?.text()?,
            variables: entry.map("variables", query)?,
            at: entry.at(),
        })
    }
}

fn pace(root: Entry<'_>) -> Result<Pace, Problem> {
    let wait =
        |key| root.optional(key, |entry| entry.read_with(parse_duration)).map(Option::unwrap_or_default);
    let repeat = |entry: Entry<'_>| match entry.parsed()? {
        count @ 1..=MAX_REPEAT => Ok(count),
        _ => Err(entry
            .problem(format!("must be from 1 to {MAX_REPEAT}; a script or a test can repeat more often"))),
    };
    Ok(Pace {
        wait_before: wait("waitBefore")?,
        wait_after: wait("waitAfter")?,
        repeat: root.optional("repeat", repeat)?,
        probability: root.optional("probability", |entry| entry.read_with(parse_share))?,
        instantiate: root.flag("instantiate")?,
        is_disabled: root.flag("disabled")?,
    })
}
