//! Flags beat the environment, which beats the preset.

use std::collections::{BTreeMap, BTreeSet};

use assay_fhir::{FhirVersion, Format};
use assay_runner::{Cleanup, Entry, Server, Settings};
use assay_script::{Check, Plan, Preset, TimeZone};
use assay_transport::HostGuard;
use chrono::{Local, SubsecRound};

use super::RunArgs;
use super::args::WireFormat;
use crate::server::Resolver;
use crate::{UsageError, store};

pub fn first_server(args: &RunArgs, preset: &Preset, resolver: &mut Resolver) -> Result<Server, UsageError> {
    args.server.server(preset, given_destination(args, 1), resolver)
}

fn given_destination(args: &RunArgs, index: u32) -> Option<&str> {
    args.destinations.iter().rfind(|(given, _)| *given == index).map(|(_, url)| url.as_str())
}

pub fn settle(
    args: &RunArgs,
    preset: &Preset,
    version: Option<FhirVersion>,
    first: Server,
    entries: &[Entry],
    resolver: &mut Resolver,
) -> Result<Settings, UsageError> {
    let plans = || entries.iter().flatten();
    // A server's secrets are looked up only if a selected script uses it.
    let mut servers = BTreeMap::from([(1, first)]);
    for index in plans().flat_map(Plan::destinations).filter(|&index| index != 1).collect::<BTreeSet<_>>() {
        servers.extend(
            resolver
                .server(preset.destinations.get(&index), given_destination(args, index))?
                .map(|server| (index, server)),
        );
    }
    let checks = || {
        plans()
            .flat_map(Plan::actions)
            .filter_map(|planned| planned.action.assert())
            .flat_map(|assert| &assert.checks)
    };
    let is_named = args.validator.is_some() || preset.validator.is_some();
    let mut validator = match is_named && checks().any(|check| matches!(check, Check::Profile { .. })) {
        true => resolver.server(preset.validator.as_ref(), args.validator.as_deref())?,
        false => None,
    };
    let first = servers[&1].clone();
    let mut hosts = HostGuard::default();
    for server in servers.values_mut().chain(&mut validator) {
        server.fhir_version = version.or(server.fhir_version);
        hosts.allow(&server.base).map_err(UsageError)?;
        // Credentials are given for an origin, so a second server on the first one's shares them.
        if server.origin == first.origin && server.headers.iter().next().is_none() {
            server.headers = first.headers.clone();
        }
    }
    args.safety
        .allow_hosts
        .iter()
        .chain(&preset.allow_hosts)
        .try_for_each(|host| hosts.allow(host))
        .map_err(UsageError)?;

    let behaviour = &args.behaviour;
    let clock = behaviour.clock.unwrap_or_else(|| Local::now().fixed_offset().trunc_subsecs(0));
    let new_seed = || {
        getrandom::u32()
            .map(u64::from)
            .map_err(|cause| UsageError(format!("cannot draw a seed ({cause}); pass --seed")))
    };
    let format = behaviour
        .default_format
        .map(|format| if format == WireFormat::Xml { Format::Xml } else { Format::Json });
    Ok(Settings {
        servers,
        validator,
        hosts,
        timeout: args.server.timeout(preset),
        wait_for_server: args.wait_for_server,
        seed: behaviour.seed.map_or_else(new_seed, Ok)?,
        clock,
        time_zone: behaviour.time_zone.or(preset.time_zone).unwrap_or(TimeZone::Fixed(*clock.offset())),
        default_format: format.or(preset.default_format).unwrap_or(Format::Json),
        xml: preset.xml,
        autocreate: preset.autocreate,
        load_data: behaviour.load_data || preset.load_data,
        rewrite_ids: behaviour.rewrite_ids || preset.rewrite_ids,
        lenient_navigation_links: behaviour.lenient_navigation_links || preset.lenient_navigation_links,
        skip_unsupported: args.suite.skip_unsupported || preset.skip_unsupported,
        skip_setup: args.suite.skip_setup,
        skip_teardown: args.suite.skip_teardown,
        client_origins: preset.client_origins.clone(),
        jobs: args.jobs.get(),
        cleanup: cleanup(args, preset, &first),
        journal_folder: store::journal_folder(),
        run_name: store::new_run_name(),
    })
}

fn cleanup(args: &RunArgs, preset: &Preset, first: &Server) -> Cleanup {
    // A preset vouches for its own servers, not for another that a flag has put in their place.
    let own = preset.server.url.as_ref().or_else(|| preset.destinations.get(&1)?.url.as_ref());
    let is_own = own.is_none_or(|own| {
        own.value().is_ok_and(|url| {
            url.trim_end_matches('/').ends_with(first.base.split("://").last().unwrap_or_default())
        })
    });
    let is_moved = !is_own || args.destinations.iter().any(|(index, _)| *index != 1);
    match (args.safety.keep, args.safety.disposable || (preset.disposable && !is_moved)) {
        (true, _) => Cleanup::Keep,
        (false, true) => Cleanup::Disposable,
        (false, false) => Cleanup::Undo,
    }
}
