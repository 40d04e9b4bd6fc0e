//! A script in the short form, and its text.

mod action;
mod yaml;

use std::collections::{HashMap, HashSet};

pub(crate) use self::action::{Action, MAX_PAGES};
pub(crate) use self::yaml::{Map, list, scalar};
use crate::statement::Level;

#[derive(Default)]
pub(crate) struct Script {
    pub title: String,
    pub description: String,
    pub needs: Vec<String>,
    pub fixtures: Vec<Map>,
    profiles: Vec<(String, String)>,
    variables: Vec<(String, Map)>,
    pub setup: Vec<Action>,
    pub tests: Vec<Test>,
    /// It needs the matches of a search to stay the same, and what another script brings could be among them.
    pub runs_alone: bool,
}

pub(crate) struct Test {
    pub name: String,
    pub level: Level,
    /// What a server must claim for it to run, if it is optional.
    pub needs: Vec<String>,
    pub requirements: Vec<String>,
    pub actions: Vec<Action>,
}

impl Script {
    pub fn new(title: &str, description: &str) -> Script {
        Script { title: title.to_owned(), description: description.to_owned(), ..Script::default() }
    }

    /// A variable of exactly this name.
    pub fn declare(&mut self, name: String, definition: Map) {
        if self.variables.iter().all(|(known, _)| *known != name) {
            self.variables.push((name, definition));
        }
    }

    /// The hole of a variable with this definition. Its name gets a number if another has taken it.
    pub fn hole(&mut self, name: &str, definition: Map) -> String {
        format!("${{{}}}", declare(&mut self.variables, name, definition))
    }

    /// The id by which an assert names a profile.
    pub fn profile(&mut self, url: &str) -> String {
        declare(&mut self.profiles, url.rsplit('/').next().unwrap_or(url), url.to_owned())
    }

    /// `intact` gives the asserts for which an [`Action::Intact`] stands.
    pub fn write(mut self, intact: impl Fn(&str, Option<&str>) -> Vec<Action>) -> String {
        let expand = |action: Action| match action {
            Action::Intact(ty, except) => intact(ty, except.as_deref()),
            action => vec![action],
        };
        self.tests
            .iter_mut()
            .for_each(|test| test.actions = test.actions.drain(..).flat_map(expand).collect());
        let mut writer = Writer::default();
        for action in self.setup.iter().chain(self.tests.iter().flat_map(|test| &test.actions)) {
            *writer.counts.entry(action).or_default() += 1;
        }
        let head = Map::default().text("resourceType", "TestScript").text("title", &self.title);
        let mut text = with_list(head.text("description", &self.description), "needs", &self.needs).block(0);
        let profiles =
            self.profiles.iter().map(|(id, url)| Map::default().text("id", id).text("reference", url));
        let variables =
            self.variables.iter().map(|(name, own)| Map::default().text("name", name).then(own.clone()));
        for (key, items) in [
            ("fixture", self.fixtures.clone()),
            ("profile", profiles.collect()),
            ("variable", variables.collect()),
        ] {
            if !items.is_empty() {
                text += &format!("\n{key}:\n{}", items.iter().map(Map::item).collect::<String>());
            }
        }
        if !self.setup.is_empty() {
            text += &format!("\nsetup:\n  action:\n{}", writer.actions(&self.setup, 4));
        }
        let tests: Vec<String> = self.tests.iter().map(|test| writer.test(test)).collect();
        text + "\ntest:\n" + &tests.join("\n")
    }
}

/// Writes what occurs again as an alias.
#[derive(Default)]
struct Writer<'s> {
    counts: HashMap<&'s Action, usize>,
    anchors: Vec<(String, &'s Map)>,
    shared: HashSet<&'static str>,
}

impl<'s> Writer<'s> {
    fn test(&mut self, test: &'s Test) -> String {
        let mut text = format!("  - name: {}\n", scalar(&format!("{} ({})", test.name, test.level)));
        if test.level.is_optional() {
            text += &with_list(Map::default(), "needs", &test.needs).block(4);
        }
        text += "    requirement:\n";
        text.extend(test.requirements.iter().map(|link| format!("      - {}\n", scalar(link))));
        text + "    action:\n" + &self.actions(&test.actions, 6)
    }

    fn actions(&mut self, actions: &'s [Action], indent: usize) -> String {
        actions.iter().map(|action| format!("{:indent$}- {}", "", self.action(action, indent + 4))).collect()
    }

    fn action(&mut self, action: &'s Action, indent: usize) -> String {
        match action {
            Action::Operation(None, own) => format!("operation:{}", own.value(indent)),
            Action::Operation(Some((name, shared)), own) => {
                let is_new = self.shared.insert(name);
                let merged = if is_new { format!("&{name} {}", shared.flow()) } else { format!("*{name}") };
                format!("operation:{}", Map::default().raw("<<", merged).then(own.clone()).value(indent))
            }
            Action::Assert(Some(name), own) if self.counts[action] > 1 => {
                let known = self.anchors.len();
                match declare(&mut self.anchors, name, own) {
                    anchor if self.anchors.len() == known => format!("assert: *{anchor}\n"),
                    anchor => format!("assert: &{anchor}{}", own.value(indent)),
                }
            }
            Action::Assert(_, own) => format!("assert:{}", own.value(indent)),
            Action::Intact(..) => unreachable!("they are expanded first"),
        }
    }
}

fn with_list(map: Map, key: &'static str, items: &[String]) -> Map {
    if items.is_empty() { map } else { map.raw(key, list(items)) }
}

fn declare<T: PartialEq>(known: &mut Vec<(String, T)>, name: &str, definition: T) -> String {
    if let Some((name, _)) = known.iter().find(|(_, own)| *own == definition) {
        return name.clone();
    }
    let name = unused(&slug(name), |name| known.iter().any(|(own, _)| own == name));
    known.push((name.clone(), definition));
    name
}

pub(crate) fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// Fit to be an id, a variable, an anchor or a file's name, with room for a suffix.
pub(crate) fn slug(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(52).collect()
}

/// A type's name with its article.
pub(crate) fn a(ty: &str) -> String {
    format!("{} {ty}", if ty.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" })
}

/// A FHIRPath string, in which holes stay holes.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n"))
}

/// One collection of several paths, to which a function can be applied.
pub(crate) fn union<T: AsRef<str>>(paths: impl IntoIterator<Item = T>) -> String {
    let paths: Vec<String> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
    match &paths[..] {
        [only] => only.clone(),
        _ => format!("({})", paths.join(" | ")),
    }
}
