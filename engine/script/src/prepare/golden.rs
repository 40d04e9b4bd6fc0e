//! A test with `forEach` becomes one test for each file of a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Body, Place, Problem, Suite};

const EXPECTED: &str = ".expected";

/// One input of a golden folder.
pub struct Case {
    /// Among the plan's fixtures.
    pub input: usize,
    /// In its folder, from 1.
    pub number: usize,
    pub expected_file: PathBuf,
}

pub(super) type Input = (String, PathBuf, Result<Arc<Body>, Problem>);

/// Each input's name, the file of its expected output, and its content.
pub(super) fn inputs(suite: &Suite, folder: &str, from: &Place) -> Result<Vec<Input>, Problem> {
    let (outputs, inputs): (Vec<_>, Vec<_>) =
        suite.files_in(folder, from)?.into_iter().partition(|file| is_expected(&file_name(file)));
    let by_any_case: FxHashMap<_, _> =
        outputs.iter().map(|file| (file_name(file).to_lowercase(), file)).collect();
    let input = |file: PathBuf| {
        let name = format!("{}/{}", folder.trim_end_matches(['/', '\\']), file_name(&file));
        let exact = expected_file(&file);
        // Windows finds it in any case. Only the ending may differ, so that `a` never takes the file of `A`.
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let alike = by_any_case
            .get(&file_name(&exact).to_lowercase())
            .filter(|alike| !suite.has(&exact) && file_name(alike).starts_with(&*stem));
        let expected = alike.map_or(exact, |alike| (*alike).clone());
        (name, expected, Body::open(&file, &suite.files, from).map(Arc::new))
    };
    Ok(inputs.into_iter().map(input).collect())
}

fn is_expected(name: &str) -> bool {
    name.to_ascii_lowercase().contains(EXPECTED)
}

/// What lies in the folder and looks like a case, and is not run.
pub(super) fn left_out(suite: &Suite, folder: &str, from: &Place, inputs: &[Input]) -> Vec<Problem> {
    let Some(top) = suite.path_of(folder, from) else { return Vec::new() };
    let expected: FxHashSet<String> = inputs.iter().map(|(_, file, _)| file_name(file)).collect();
    let fault = |file: PathBuf| {
        let below = file.strip_prefix(&top).ok()?;
        let first = below.iter().next()?.to_string_lossy();
        if below.iter().count() > 1 {
            Some(format!("the subfolder `{folder}/{first}` is not run; give it a test of its own"))
        } else {
            (is_expected(&first) && !expected.contains(&*first))
                .then(|| format!("`{folder}/{first}` has no input"))
        }
    };
    let faults: BTreeSet<String> = suite.files_below(&top).flatten().filter_map(fault).collect();
    faults.into_iter().map(|fault| from.problem(fault)).collect()
}

fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn expected_file(input: &Path) -> PathBuf {
    let mut name = input.file_stem().unwrap_or_default().to_owned();
    name.push(EXPECTED);
    input.with_file_name(name).with_added_extension(input.extension().unwrap_or_default())
}
