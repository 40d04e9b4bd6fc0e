//! What holds for any search, though no statement lists it: its pages, its order, and what has been deleted.

use super::search::{Prepared, is_found, left_out};
use super::{Actions, Writer};
use crate::data::{Lack, Sample};
use crate::script::{Action, Map, quoted};
use crate::statement::{Level, Resource, Search};

impl Writer<'_, '_> {
    pub(super) fn results(&mut self, resource: &Resource, main: &Search) {
        // With one id there is only ever one match.
        if main.names.iter().any(|name| name == "_id") {
            return;
        }
        // Each script has a patient of its own.
        let is_of_one_patient =
            resource.parameters_of(main).iter().any(|it| it.targets.iter().any(|ty| ty == "Patient"));
        self.script.runs_alone = self.data.brought().is_some() && !is_of_one_patient;
        let test = self.search_test(
            "Small pages hold each match once".into(),
            main.level,
            "search.html#count",
            resource,
            main,
        );
        let actions = self.paging(resource, main);
        self.add(test, actions);

        let test =
            self.search_test("Matches can be sorted".into(), Level::May, "search.html#sort", resource, main);
        let actions = self.sorting(resource, main);
        self.add(test, actions);

        if self.data.brought().is_some() {
            let level = resource.interaction("delete").unwrap_or(Level::May).max(main.level);
            let test = self.search_test(
                "A deleted resource is not found".into(),
                level,
                "http.html#delete",
                resource,
                main,
            );
            let actions = self.deleted(resource, main, level);
            self.add(test.needing([format!("{} delete", resource.name())]), actions);
        }
    }

    /// A search with a second match, which a script that may write makes for the test. All of its answer is `whole`.
    fn several(
        &mut self,
        resource: &Resource,
        main: &Search,
        level: Level,
    ) -> Result<(Prepared, Option<Sample>), Lack> {
        let mut prepared = self.prepare(resource, main, level, &[])?;
        let twin = self.data.brought().and_then(|it| it.copy(self.script, &prepared.sample, "twin"));
        let mut search = prepared.operation("").text("responseId", "whole");
        if let Some(twin) = &twin {
            prepared.prelude.extend(twin.creating());
            search = search.text("poll", "5s");
        }
        let finding = prepared.finding(search);
        prepared.prelude.extend(finding);
        prepared
            .prelude
            .extend(twin.iter().flat_map(|twin| [is_found(twin).to_vec(), vec![twin.is_intact()]].concat()));
        let is_enough =
            format!("{}.count() > 1 and link.where(relation = 'next').empty()", matches(resource));
        prepared
            .prelude
            .push(Action::assume("a search has several matches, and they can all be read", is_enough));
        Ok((prepared, twin))
    }

    fn paging(&mut self, resource: &Resource, main: &Search) -> Actions {
        let (prepared, _) = self.several(resource, main, main.level)?;
        let half = format!("({}.count() + 1) div 2", matches(resource));
        let half =
            self.script.hole("half", Map::default().text("sourceId", "whole").text("expression", half));
        let paged = prepared.finding(prepared.operation(&format!("&_count={half}")));
        Ok([prepared.prelude.clone(), paged, vec![same_matches(resource)]].concat())
    }

    fn sorting(&mut self, resource: &Resource, main: &Search) -> Actions {
        let (prepared, _) = self.several(resource, main, Level::May)?;
        let mut actions = prepared.prelude.clone();
        for (key, id) in [("_id", "ascending"), ("-_id", "descending")] {
            actions.extend(
                prepared.finding(prepared.operation(&format!("&_sort={key}")).text("responseId", id)),
            );
            actions.push(same_matches(resource));
            let is_applied = "link.where(relation = 'self').url.exists(contains('_sort'))";
            let description = "The self link shows that the server sorted";
            actions.push(Action::holds(description, is_applied).raw("precondition", true).named("sorted"));
        }
        // Servers differ on the order of ids, but the other way round it is the other way round.
        let reversed = format!("{0}.first().id = %ascending.{0}.last().id", matches(resource));
        actions.push(Action::holds("The last has become the first", reversed));
        Ok(actions)
    }

    fn deleted(&mut self, resource: &Resource, main: &Search, level: Level) -> Actions {
        let (prepared, twin) = self.several(resource, main, level)?;
        let twin = twin.ok_or("the script may write")?;
        let delete =
            vec![Action::operation("delete").text("targetId", &twin.source), Action::status("200,202,204")];
        let search = prepared.finding(prepared.operation("").text("poll", "5s"));
        let others =
            format!("%whole.{0}.where(id != {1}).subsetOf({0})", matches(resource), quoted(&twin.id));
        let after = vec![left_out(&twin), Action::holds("The others are still found", others)];
        Ok([prepared.prelude.clone(), delete, search, after].concat())
    }
}

fn matches(resource: &Resource) -> String {
    format!("entry.resource.ofType({})", resource.name())
}

fn same_matches(resource: &Resource) -> Action {
    let expression =
        format!("{0}.count() = %whole.{0}.count() and %whole.{0}.subsetOf({0})", matches(resource));
    Action::holds("The matches are the same as before", expression).named("same-matches")
}
