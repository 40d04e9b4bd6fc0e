use std::collections::BTreeMap;

use crate::Variable;

/// The values that the user gives to variables. A later one beats an earlier one.
#[derive(Default)]
pub struct Values {
    exact: BTreeMap<String, String>,
    /// By `loose_name`.
    loose: BTreeMap<String, String>,
}

impl Values {
    pub fn set(&mut self, name: &str, value: String) {
        self.exact.insert(name.to_owned(), value);
    }

    /// For a name whose case and punctuation were lost, as in Inferno's inputs and in the environment.
    pub fn set_loosely(&mut self, name: &str, value: String) {
        let loose = loose_name(name);
        self.exact.retain(|known, _| loose_name(known) != loose);
        self.loose.insert(loose, value);
    }

    pub(crate) fn for_variables<'v>(
        &'v self,
        declared: &'v [Variable],
    ) -> impl Iterator<Item = (String, String)> {
        let loose = declared
            .iter()
            .filter_map(|variable| Some((&variable.name, self.loose.get(&loose_name(&variable.name))?)));
        loose.chain(&self.exact).map(|(name, value)| (name.clone(), value.clone()))
    }
}

fn loose_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
