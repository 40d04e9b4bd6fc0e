//! From a target on the command line to its scripts, in the order in which they run.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use assay_packages::{Package, is_archive, is_data_file};
use rustc_hash::FxHashMap;

use super::search::{self, Hit};
use super::{Files, Library, Suite, SuiteOptions, TestSet};
use crate::load::load_script;
use crate::{BodyKind, Manifest, Problem, Script, display_path};

const MANIFEST_FILE: &str = "suite.yaml";

pub struct Found {
    pub suite: Arc<Suite>,
    pub file: PathBuf,
    /// From the suite's root, with `/` between its parts.
    pub path: String,
    pub script: Result<Script, Problem>,
}

impl Found {
    /// Whether it loads data for the other scripts.
    pub fn loads_data(&self) -> bool {
        self.path.contains("_LoadResources")
    }

    /// What a pattern in a manifest or a selection can match.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let file_name = self.path.rsplit('/').next().unwrap_or_default();
        let stem = file_name.rsplit_once('.').map(|(stem, _)| stem);
        let own =
            self.script.iter().flat_map(|script| [&script.id, &script.title]).flatten().map(String::as_str);
        [self.path.as_str(), file_name].into_iter().chain(stem).chain(own)
    }
}

#[derive(Default)]
pub struct Discovery {
    pub scripts: Vec<Found>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub adaptations: Vec<String>,
}

pub enum Target<'t> {
    /// A script, a folder or a package.
    Path(&'t Path),
    /// A suite that is built into the binary.
    Shipped(Arc<Package>),
}

/// Finds scripts. Targets under one root share a suite, so that its files are indexed once.
pub struct Finder {
    options: SuiteOptions,
    /// By root, and by the name of the shipped manifest that has recognised its scripts. There is one for each test set.
    suites: FxHashMap<(PathBuf, Option<String>), Vec<Arc<Suite>>>,
    indexes: FxHashMap<PathBuf, Arc<OnceLock<Library>>>,
}

impl Finder {
    pub fn new(options: SuiteOptions) -> Finder {
        Finder { options, suites: FxHashMap::default(), indexes: FxHashMap::default() }
    }

    /// Fails only if the target, or its manifest, cannot be read. A broken script is one of the results.
    pub fn discover(&mut self, target: &Target<'_>) -> Result<Discovery, Problem> {
        let mut scripts = Vec::new();
        let mut discovery = self.visit(target, |found| scripts.push(found))?;
        discovery.scripts = scripts;
        discovery.arrange();
        Ok(discovery)
    }

    /// As `discover`, but each script is handed over as it is found, in the order of the files, and none is kept.
    pub fn visit(&mut self, target: &Target<'_>, mut take: impl FnMut(Found)) -> Result<Discovery, Problem> {
        let (files, start, note) = target.open(&self.options)?;
        let mut discovery = Discovery { notes: vec![note], ..Discovery::default() };
        let plain = self.suite(&files, None, &TestSet::default())?;
        let is_one_file = files.package.is_none() && start.is_file();
        let only = is_one_file.then(|| {
            (
                start.clone(),
                Hit::Script(files.source(&start).and_then(|source| load_script(source, &files)).into()),
            )
        });
        let all = (!is_one_file).then(|| search::under(&start, &files));
        let (mut copies, mut suites) = (Copies::default(), FxHashMap::default());
        for (file, hit) in only.into_iter().chain(all.into_iter().flatten()) {
            let Hit::Script(script) = hit else {
                let bundle = display_path(&file);
                discovery
                    .warnings
                    .push(format!("The scripts in the Bundle {bundle} do not run; give each a file"));
                continue;
            };
            let mut found =
                Found { suite: Arc::clone(&plain), path: files.below_root(&file), file, script: *script };
            if copies.has(&found) {
                continue;
            }
            let folder = found.file.parent().unwrap_or(&files.root);
            if !suites.contains_key(folder) {
                let shipped = plain.manifest.is_none().then(|| self.recognise(&found, is_one_file)).flatten();
                let note =
                    shipped.as_ref().map(|manifest| format!("Using the shipped manifest {}", manifest.name));
                discovery.notes.extend(note.filter(|note| !discovery.notes.contains(note)));
                let suite = match TestSet::of_folder(folder, &files) {
                    Ok(test_set) => Ok(self.suite(&files, shipped.as_ref(), &test_set)?),
                    Err(problem) => Err(problem),
                };
                suites.insert(folder.to_owned(), suite);
            }
            match &suites[folder] {
                Ok(suite) => found.suite = Arc::clone(suite),
                Err(problem) => found.script = Err(problem.clone()),
            }
            if !is_one_file
                && found.suite.manifest.as_ref().is_some_and(|manifest| manifest.leaves_out(&found))
            {
                discovery.adaptations.push(format!("the manifest leaves out {}", found.path));
            } else {
                take(found);
            }
        }
        discovery.notes.extend(copies.note());
        if let Some(misnamed) = plain.manifest.is_none().then(|| misnamed_manifest(&files)).flatten() {
            let misnamed = display_path(&misnamed);
            discovery.warnings.push(format!("{misnamed} is not read; a manifest is named {MANIFEST_FILE}"));
        }
        Ok(discovery)
    }

    /// A shipped manifest applies to each folder in which it knows a script.
    fn recognise(&self, first: &Found, is_alone: bool) -> Option<Arc<Manifest>> {
        let knowing = |id: &Option<String>, url: &Option<String>| {
            self.options.shipped.iter().find(|manifest| manifest.knows(id.as_ref(), url.as_ref())).cloned()
        };
        first.script.iter().find_map(|script| knowing(&script.id, &script.url)).or_else(|| {
            let folder = first.file.parent().filter(|_| !is_alone && !self.options.shipped.is_empty())?;
            search::identities(folder, &first.suite.files).find_map(|other| knowing(&other.id, &other.url))
        })
    }

    fn suite(
        &mut self,
        files: &Files,
        shipped: Option<&Arc<Manifest>>,
        test_set: &TestSet,
    ) -> Result<Arc<Suite>, Problem> {
        let index = Arc::clone(self.indexes.entry(files.root.clone()).or_default());
        let known = self.suites.entry((files.root.clone(), shipped.map(|it| it.name.clone()))).or_default();
        if let Some(suite) = known.iter().find(|suite| suite.test_set == *test_set) {
            return Ok(Arc::clone(suite));
        }
        let own_manifest = files.root.join(MANIFEST_FILE);
        let manifest = match shipped.or(self.options.manifest.as_ref()) {
            None if files.exists(&own_manifest) => {
                Some(Arc::new(Manifest::parse(&files.source(&own_manifest)?)?))
            }
            named => named.cloned(),
        };
        let suite = Suite::open(files.clone(), manifest, test_set.clone(), &self.options)?;
        let suite = Arc::new(Suite { own: index, ..suite });
        known.push(Arc::clone(&suite));
        Ok(suite)
    }
}

impl Target<'_> {
    /// With what the user is told of it.
    fn open(&self, options: &SuiteOptions) -> Result<(Files, PathBuf, String), Problem> {
        match self {
            Target::Path(path) => {
                let (files, start) = open_target(path, options)?;
                let note = format!("Suite root: {}", display_path(&files.root));
                Ok((files, start, note))
            }
            Target::Shipped(suite) => {
                let name = suite.root().to_owned();
                let note = format!(
                    "Shipped suite {0}; `assay init DIR --from {0}` copies out its files",
                    name.display()
                );
                Ok((Files::of_package(Arc::clone(suite)), name, note))
            }
        }
    }
}

/// Such as `suite.yml`, or `Suite.yaml` from a file system that ignores case.
fn misnamed_manifest(files: &Files) -> Option<PathBuf> {
    let is_misnamed = |file: &PathBuf| {
        file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("suite"))
            && is_data_file(file)
            && !file.extension().is_some_and(|end| end.eq_ignore_ascii_case("xml"))
            && files.source(file).is_ok_and(|source| !source.text.contains("resourceType"))
    };
    match &files.package {
        Some(_) => files.children(&files.root).ok()?.into_iter().find(is_misnamed),
        None => files.root.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(is_misnamed).min(),
    }
}

/// The suite's files, and where among them to look for scripts.
fn open_target(target: &Path, options: &SuiteOptions) -> Result<(Files, PathBuf), Problem> {
    if is_archive(target) || (target.to_string_lossy().contains('#') && !target.exists()) {
        let package = options.store.open(target).map_err(|error| {
            Problem::with_file(target, format!("cannot use the package: {}", error.cause))
        })?;
        let root = package.root().to_owned();
        return Ok((Files::of_package(package), root));
    }
    let start = target
        .canonicalize()
        .map_err(|cause| Problem::with_file(target, format!("cannot open it: {cause}")))?;
    let folder = if start.is_dir() { &start } else { start.parent().unwrap_or(&start) };
    let is_root = |folder: &&Path| folder.join(MANIFEST_FILE).is_file() || folder.join("_reference").is_dir();
    let root = folder.ancestors().find(is_root).unwrap_or(folder).to_owned();
    Ok((Files { root, allowed: options.allow_read.clone(), package: None }, start))
}

/// Guides publish each script in both JSON and XML.
#[derive(Default)]
struct Copies {
    /// By a hash of what makes two scripts the same.
    first_formats: FxHashMap<u64, BodyKind>,
    paths: Vec<String>,
}

impl Copies {
    fn has(&mut self, found: &Found) -> bool {
        let Ok(script) = &found.script else { return false };
        let is_anonymous = script.id.is_none() && script.url.is_none();
        let stem = is_anonymous.then(|| found.file.with_extension(""));
        let tests: Vec<_> = script.tests.iter().map(|test| (&test.name, test.actions.len())).collect();
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((
            &script.id,
            &script.url,
            &script.title,
            stem,
            tests,
        ));
        let format = BodyKind::of(&script.source);
        let is_copy = *self.first_formats.entry(key).or_insert(format) != format;
        self.paths.extend(is_copy.then(|| found.path.clone()));
        is_copy
    }

    fn note(&self) -> Option<String> {
        let paths = Some(self.paths.join(", ")).filter(|paths| !paths.is_empty())?;
        Some(format!("Left out, as copies of other scripts in another format: {paths}"))
    }
}

impl Discovery {
    fn arrange(&mut self) {
        self.scripts.sort_by(|a, b| (!a.loads_data(), &a.path).cmp(&(!b.loads_data(), &b.path)));
        let rank = |found: &Found| {
            found.suite.manifest.as_ref().and_then(|manifest| manifest.rank(found)).unwrap_or(usize::MAX)
        };
        if !self.scripts.is_sorted_by_key(rank) {
            self.scripts.sort_by_cached_key(rank);
            self.adaptations.push("the manifest sets the order of the scripts".into());
        }
    }
}
