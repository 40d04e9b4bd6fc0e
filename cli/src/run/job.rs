//! One run: all that can be refused before anything is sent, and then the sending.

use std::mem;
use std::path::Path;

use assay_fhir::FhirVersion;
use assay_record::{Event, Notice, NoticeKind, Observer, Record, Recorder, RunStart, Scope};
use assay_report::baseline::Baseline;
use assay_report::{Run, Tally};
use assay_runner::{Connections, Entry, Person, Settings, Writing};
use assay_script::{ConnectionKind, ConnectionUse, Plan, Preset, display_path};
use assay_transport::Interrupt;
use chrono::Local;

use super::invocation::Invocation;
use super::plans::{self, Notices, Prepared};
use super::{RunArgs, sandboxes, scope, settings};
use crate::connections::Endpoints;
use crate::server::{Servers, as_address};
use crate::{CommonArgs, UsageError, store};

pub struct Job<'a> {
    pub entries: Vec<Entry>,
    pub settings: Settings,
    /// Its record is read while it is written.
    pub is_watched: bool,
    scope: Scope,
    preset: &'a Preset,
    servers: Servers<'a>,
    notices: Notices,
    invocation: Invocation,
    /// Open from the end of the run, so that no pruning takes it before it is reported.
    _record: Option<Record>,
    outran_its_record: bool,
}

impl<'a> Job<'a> {
    pub fn prepare(
        args: &'a RunArgs,
        preset: &'a Preset,
        common: &CommonArgs,
    ) -> Result<Job<'a>, UsageError> {
        Job::prepare_those(args, preset, common, |_| ())
    }

    /// `choose` may take out some of the scripts that were found.
    pub fn prepare_those(
        args: &'a RunArgs,
        preset: &'a Preset,
        common: &CommonArgs,
        choose: impl FnOnce(&mut Vec<Entry>),
    ) -> Result<Job<'a>, UsageError> {
        if args.targets.iter().any(|target| as_address(target).is_some()) {
            return Err(UsageError("an address is no target; give the server's with --url".into()));
        }
        let mut servers = Servers::new(&args.server, preset);
        let has_other_ends = preset.sandbox.is_some()
            || args.replay.is_some()
            || !preset.connections.is_empty()
            || args.connections.all().next().is_some();
        let has_no_ends = !has_other_ends && !args.server.has_preset();
        // A missing address is reported before any package is fetched.
        let is_local = args.targets.iter().all(|target| target.exists()) && args.suite.packages.is_empty();
        let named = (has_no_ends && !is_local).then(|| servers.first(args.destination(1))).transpose()?;
        let packages = common.store.store(&servers)?;
        let mut prepared = plans::prepare(args, preset, packages, &mut servers.secrets)?;
        let found = prepared.entries.len();
        choose(&mut prepared.entries);
        let (entries, plans) = (&prepared.entries, || prepared.entries.iter().flatten());
        let needs_server = match has_no_ends {
            true => entries.is_empty() || !plans().all(Plan::is_self_contained),
            false => !has_other_ends && plans().any(|plan| !plan.destinations().is_empty()),
        };
        // A listener would acknowledge, and so use up, what an engine sends. A replay needs only the addresses.
        let is_live = |it: &ConnectionUse<'_>| match it.kind {
            ConnectionKind::Http => true,
            kind => args.replay.is_none() && !(args.safety.dry_run && kind == ConnectionKind::Listen),
        };
        let endpoints = Endpoints { args: &args.connections, preset };
        let mut connections =
            endpoints.connect(plans().flat_map(Plan::connections).filter(is_live), &mut servers)?;
        if !connections.services.is_empty() || plans().any(Plan::has_javascript) {
            endpoints.add_services(&mut connections, &mut servers);
        }
        sandboxes::start(args, preset, common, entries, &mut servers)?;
        sandboxes::stand_in(&mut connections, &mut servers)?;
        let first = match named {
            None if needs_server => Some(servers.first(args.destination(1))?),
            None => servers.first_if_named(args.destination(1))?,
            named => named,
        };
        let settings = settings::settle(args, preset, common, first, connections, &prepared, &mut servers)?;
        let Prepared { entries, mut notices, .. } = prepared;
        let invocation = Invocation::of(args, common, &entries, &settings);
        let replayed = args.replay.iter().map(|replay| replay.folder.display());
        notices.extend(replayed.map(|folder| {
            (NoticeKind::Adaptation, format!("this is a replay of {folder}; no server was asked"))
        }));
        notices.extend(servers.insecure.drain(..).map(|line| (NoticeKind::Adaptation, line)));
        let warnings = servers.warnings.drain(..).chain(unfinished_work(&settings));
        notices.extend(warnings.map(|warning| (NoticeKind::Warning, warning)));
        let mut scope = scope::of(args, &entries, settings.shard);
        scope.some_scripts |= entries.len() < found;
        Ok(Job {
            entries,
            settings,
            is_watched: false,
            scope,
            preset,
            servers,
            notices,
            invocation,
            _record: None,
            outran_its_record: false,
        })
    }

    /// Raising it ends the run in good order.
    pub fn interrupt(&self) -> Interrupt {
        self.servers.interrupt.clone()
    }

    /// Makes it the run of one of several presets, with the values of the first.
    pub fn join_comparison(&mut self, preset: &Path, first: Option<&Job>) {
        let options = &mut self.invocation.options;
        if let Some(first) = first {
            (self.settings.seed, self.settings.clock) = (first.settings.seed, first.settings.clock);
            let shared = first
                .invocation
                .options
                .iter()
                .filter(|(name, _)| ["seed", "clock"].contains(&name.as_str()));
            options.extend(shared.map(|(name, values)| (name.clone(), values.clone())));
        }
        options.remove("preset");
        let option = if as_address(preset).is_some() { "url" } else { "preset" };
        options.insert(option.into(), vec![preset.to_string_lossy().into_owned()]);
    }

    /// The run that it has made, held against a baseline.
    pub fn judged(
        &self,
        mut tally: Tally,
        baseline: Option<&Baseline>,
        faults: &mut Vec<String>,
    ) -> Result<Run, UsageError> {
        let record = Record::open(&store::record_folder(&self.settings.run_name))?;
        tally.outran_its_record = self.outran_its_record;
        let unkept = baseline.and_then(|baseline| crate::baseline::keep(baseline, &record).err());
        faults.extend(unkept.map(|cause| format!("the run's record lacks its baseline: {cause}")));
        crate::baseline::judged(record, tally, baseline)
    }

    /// One that masks as a run's does, and keeps nothing.
    pub fn discarding_recorder(&self) -> Recorder<'static> {
        let recorder = Recorder::default();
        self.servers.secrets.declare_to(&recorder);
        recorder
    }

    /// Runs it into its record, and gives the faults of files that could not be written.
    pub fn execute(
        &mut self,
        observers: Vec<&mut dyn Observer>,
        person: Option<&dyn Person>,
    ) -> Result<Vec<String>, UsageError> {
        let settings = &self.settings;
        let observers = observers.into_iter().map(|observer| observer as &mut dyn Observer).collect();
        let recorder = store::create_recorder(&settings.run_name, observers)?;
        self.servers.secrets.declare_to(&recorder);
        if self.is_watched {
            recorder.let_watch();
        }
        if settings.no_content {
            recorder.withhold_content(|word| {
                FhirVersion::ALL.iter().any(|version| version.is_resource_type(word))
            });
        }
        recorder.emit(Event::RunStarted(RunStart {
            format: assay_record::FORMAT,
            engine_version: env!("CARGO_PKG_VERSION").into(),
            started: Local::now().fixed_offset(),
            clock: settings.clock,
            seed: settings.seed,
            preset: self.preset.name.clone(),
            server: main_address(settings),
            scope: self.scope.clone(),
            scripts: self.entries.len(),
            no_content: settings.no_content,
        }));
        // With no record there would be no report, so nothing is sent.
        recorder.check().map_err(store::cannot_record)?;
        for (kind, message) in mem::take(&mut self.notices) {
            recorder.emit(Event::Notice(Notice { script: None, kind, message }));
        }
        let mut faults =
            assay_runner::run(&self.entries, settings, &recorder, &self.servers.interrupt, person);
        let noted =
            self.invocation.write(&store::record_folder(&settings.run_name), &recorder, settings.no_content);
        let _turn = store::take_turn();
        let finished = recorder.finish();
        self._record = Record::open(&store::record_folder(&settings.run_name)).ok();
        self.outran_its_record = finished.is_err();
        faults.extend(
            finished.and(noted).err().map(|cause| format!("the run's record is incomplete: {cause}")),
        );
        // Trying asserts out must not push out the run that they are tried on.
        if settings.replay.is_none() && settings.writing != Writing::Rehearsed {
            store::prune();
        }
        Ok(faults)
    }
}

/// What the run is said to be against.
fn main_address(settings: &Settings) -> String {
    let Connections { receivers, ports, folders, databases, services } = &settings.connections;
    let server = settings.servers.values().map(|server| server.base.clone());
    let mllp = receivers
        .values()
        .flatten()
        .map(|it| &it.address)
        .chain(ports.values().flatten().map(|it| &it.address));
    let folders = folders.values().flatten().flatten().map(|folder| display_path(folder));
    server
        .chain(mllp.map(|address| format!("mllp://{address}")))
        .chain(services.values().flatten().map(|it| it.base.clone()))
        .chain(databases.values().flatten().map(|it| it.address.to_string()))
        .chain(folders)
        .next()
        .unwrap_or_else(|| "no server".into())
}

fn unfinished_work(settings: &Settings) -> impl Iterator<Item = String> {
    let is_used = |base: &String| settings.servers.values().any(|server| server.base == *base);
    let unfinished = assay_runner::servers_to_clean(&settings.journal_folder).into_iter().filter(is_used);
    unfinished.map(|base| format!("An earlier run left changes on {base}; `assay clean` undoes them"))
}
