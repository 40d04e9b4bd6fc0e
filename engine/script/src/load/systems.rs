//! The systems that a script talks about: origins and destinations up to R5, one list in R6.

use std::sync::Arc;

use assay_fhir::Node;

use super::fields::{Fields, unwrapped};
use super::{Loader, extensions};
use crate::{ActionKind, CapabilityNeed, Destination, Problem, Script};

impl<'d> Loader<'d> {
    pub(super) fn systems(&mut self, root: Node<'d>, script: &mut Script) -> Result<(), Problem> {
        let operations =
            || script.sections().flat_map(|section| &section.actions).filter_map(|action| action.operation());
        let mut destinations: Vec<Destination> = Vec::new();
        let mut client_origins = Vec::new();
        for node in
            root.children().filter(|node| matches!(node.name(), "origin" | "destination" | "testSystem"))
        {
            let mut fields = Fields::of(node, &["index", "profile", "url", "title", "actor", "description"]);
            let index = fields.index("index").unwrap_or(1);
            let url = fields.string("url");
            if let Some(fault) = fields.into_fault() {
                return Err(self.place(node).problem(fault));
            }
            let profile = node.child("profile").and_then(|profile| unwrapped(profile, "code"));
            if node.name() == "origin" {
                if extensions::boolean(node, extensions::SYSTEM_UNDER_TEST) == Some(true) {
                    client_origins.push(index);
                }
                continue;
            }
            let sent_here = || operations().filter(|operation| operation.destination == Some(index));
            if profile == Some("Conformancelab-Server") {
                let origins = root.children_named("origin").filter(|origin| !is_played_by_engine(*origin));
                let origins: Vec<u32> =
                    origins.filter_map(|origin| origin.child_value("index")?.parse().ok()).collect();
                client_origins.extend(
                    sent_here().filter_map(|operation| operation.origin).filter(|o| origins.contains(o)),
                );
            }
            if node.name() == "destination" || sent_here().next().is_some() {
                match destinations.iter_mut().find(|known| known.index == index) {
                    Some(known) => known.url = known.url.take().or(url),
                    None => destinations.push(Destination { index, url, at: self.place(node) }),
                }
            }
        }
        script.destinations = destinations;
        script.client_origins = client_origins;
        let capabilities =
            root.children_named("metadata").flat_map(|metadata| metadata.children_named("capability"));
        script.capabilities = capabilities.filter_map(|capability| self.capability(capability)).collect();
        if root.child("testSystem").is_some() {
            renumber_only_server(script);
        }
        Ok(())
    }

    fn capability(&self, node: Node<'d>) -> Option<CapabilityNeed> {
        Some(CapabilityNeed {
            reference: unwrapped(node.child("capabilities")?, "reference")?.to_owned(),
            destination: node.child_value("destination").and_then(|index| index.parse().ok()).unwrap_or(1),
            at: self.place(node),
        })
    }
}

fn is_played_by_engine(origin: Node<'_>) -> bool {
    origin.child("profile").and_then(|profile| unwrapped(profile, "code")) == Some("Conformancelab-Client")
}

/// R6 numbers clients and servers in one list, so a script's only server need not be number 1.
fn renumber_only_server(script: &mut Script) {
    let [only] = &mut script.destinations[..] else { return };
    only.index = 1;
    script.capabilities.iter_mut().for_each(|need| need.destination = 1);
    let common = script.common.iter_mut().map(|block| &mut block.section);
    let sections = script.setup.iter_mut().chain(&mut script.tests).chain(&mut script.teardown).chain(common);
    for action in sections.flat_map(|section| &mut section.actions).filter_map(Arc::get_mut) {
        if let ActionKind::Operation(operation) = &mut action.kind {
            operation.destination = None;
        }
    }
}
