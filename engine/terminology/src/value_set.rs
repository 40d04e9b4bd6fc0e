//! A ValueSet's rules, kept as rules: a code is tested against them, and nothing is expanded.

use std::sync::OnceLock;

use assay_definitions::Handle;
use assay_fhir::Node;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::CodeSystem;
use crate::filter::Filter;

pub(crate) struct ValueSet {
    pub url: Option<String>,
    pub includes: Vec<Part>,
    pub excludes: Vec<Part>,
    pub excludes_inactive: bool,
    pub expansion: Option<Expansion>,
}

/// An include or an exclude: the codes that meet all of its conditions.
pub(crate) struct Part {
    pub system: Option<String>,
    pub version: Option<String>,
    /// Empty if it lists none, and so allows all.
    pub codes: FxHashSet<Box<str>>,
    codes_in_lower_case: OnceLock<FxHashSet<String>>,
    pub filters: Vec<Filter>,
    pub imports: Vec<String>,
}

pub(crate) struct Expansion {
    systems_by_code: FxHashMap<Box<str>, Vec<Box<str>>>,
    /// It is neither a page nor a sample of something larger.
    pub is_whole: bool,
}

/// What a resource holds in `contained`.
#[derive(Default)]
pub(crate) struct Contained {
    /// By `#id`.
    pub value_sets: FxHashMap<String, ValueSet>,
    /// By URL, or by `#id` if it has none.
    pub code_systems: FxHashMap<String, CodeSystem>,
    /// The key of the code system that each `#id` names.
    pub system_urls: FxHashMap<String, String>,
}

impl ValueSet {
    pub fn compile(resource: Node<'_>) -> ValueSet {
        let compose = resource.child("compose");
        let parts =
            |name| compose.into_iter().flat_map(|it| it.children_named(name)).map(Part::compile).collect();
        ValueSet {
            url: resource.child_value("url").map(str::to_owned),
            includes: parts("include"),
            excludes: parts("exclude"),
            excludes_inactive: compose.and_then(|compose| compose.child_value("inactive")) == Some("false"),
            expansion: resource.child("expansion").map(Expansion::compile),
        }
    }
}

impl Part {
    fn compile(part: Node<'_>) -> Part {
        let codes = part.children_named("concept").filter_map(|concept| concept.child_value("code"));
        Part {
            system: part.child_value("system").map(str::to_owned),
            version: part.child_value("version").map(str::to_owned),
            codes: codes.map(Box::from).collect(),
            codes_in_lower_case: OnceLock::new(),
            filters: part.children_named("filter").map(Filter::compile).collect(),
            imports: part.children_named("valueSet").filter_map(Node::value).map(str::to_owned).collect(),
        }
    }

    pub fn lists_in_any_case(&self, code: &str) -> bool {
        let index = || self.codes.iter().map(|code| code.to_lowercase()).collect();
        self.codes_in_lower_case.get_or_init(index).contains(&code.to_lowercase())
    }
}

impl Expansion {
    fn compile(expansion: Node<'_>) -> Expansion {
        let mut systems_by_code: FxHashMap<Box<str>, Vec<Box<str>>> = FxHashMap::default();
        let mut count = 0;
        for entry in expansion.descendants().filter(|node| node.name() == "contains") {
            if let Some(code) = entry.child_value("code") {
                let system = entry.child_value("system").unwrap_or_default();
                systems_by_code.entry(code.into()).or_default().push(system.into());
                count += 1;
            }
        }
        let number = |name| expansion.child_value(name).and_then(|text| text.parse::<usize>().ok());
        let says_it_is_cut = |mark: Node<'_>| {
            let name = mark.child_value("url").or_else(|| mark.child_value("name")).unwrap_or_default();
            ["valueset-unclosed", "valueset-toocostly", "limitedExpansion"]
                .iter()
                .any(|it| name.ends_with(it))
                && mark.child_value("value") != Some("false")
        };
        let mut marks = expansion.children_named("extension").chain(expansion.children_named("parameter"));
        let is_whole = number("offset").unwrap_or(0) == 0
            && number("total").map_or(count > 0, |total| total <= count)
            && !marks.any(says_it_is_cut);
        Expansion { systems_by_code, is_whole }
    }

    pub fn lists(&self, system: Option<&str>, code: &str) -> bool {
        let mut systems = self.systems_by_code.get(code).into_iter().flatten();
        systems.any(|listed| system.is_none_or(|system| system == &**listed))
    }
}

impl Contained {
    pub fn compile(container: Node<'_>) -> Contained {
        let mut contained = Contained::default();
        for resource in container.children_named("contained") {
            let id = format!("#{}", resource.child_value("id").unwrap_or_default());
            match resource.resource_type() {
                Some("ValueSet") => {
                    contained.value_sets.insert(id, ValueSet::compile(resource));
                }
                Some("CodeSystem") => {
                    let Some(copy) = Handle::copy_of(resource) else { continue };
                    let url = resource.child_value("url").unwrap_or(&id).to_owned();
                    contained.code_systems.insert(url.clone(), CodeSystem::compile(copy, Vec::new()));
                    contained.system_urls.insert(id, url);
                }
                _ => {}
            }
        }
        contained
    }
}
