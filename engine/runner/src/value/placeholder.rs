//! The values of built-in placeholders. All come from the run's seed and clock.

use std::array;

use assay_record::{NoticeKind, Purpose};
use assay_script::time_format::V2_TIME;
use assay_script::{Hole, Placeholder, Syntax, SystemValue, Template, TimeZone};
use assay_transport::oauth::{KeyChoice, SigningKey};
use chrono::{DateTime, FixedOffset, TimeDelta};
use sha2::{Digest, Sha512};

use super::{Scope, Site, time};
use crate::evaluate::Evaluation;
use crate::foresight::JWT_KEY;
use crate::messages::Side;
use crate::outcome::Outcome;

const JWT_KEY_ID: &str = "JWT-KID";

impl Evaluation<'_, '_> {
    pub(super) fn placeholder(
        &self,
        placeholder: &Placeholder<'_>,
        template: &Template,
        hole: Hole<'_>,
        scope: Scope<'_>,
    ) -> Result<String, Outcome> {
        let seeded = Sha512::new_with_prefix(self.run.settings.seed.to_le_bytes()).chain_update(hole.name);
        let for_this_place = || {
            let (kind, first, second) = match scope.site {
                Site::Action(site) => (0, site as u64, 0),
                Site::Fixture(index) => (1, index as u64, 0),
                Site::Variable(index) => (2, index as u64, 0),
                Site::Parameter(call, index) => (3, call as u64, index as u64),
                Site::Header(action, index) => (4, action as u64, index as u64),
            };
            let place =
                [kind, first, second, hole.offset as u64, self.instance].map(u64::to_le_bytes).concat();
            // An action has several templates, which their text tells apart.
            let text = if kind == 0 { template.text() } else { "" };
            seeded.clone().chain_update(self.seeding_name()).chain_update(place).chain_update(text).finalize()
        };
        Ok(match placeholder {
            Placeholder::Fixed { alphabet, length } => spell(&seeded.clone().finalize(), alphabet, *length),
            Placeholder::Random { alphabet, length } => spell(&for_this_place(), alphabet, *length),
            Placeholder::Uuid { urn, dashes } => {
                let random = for_this_place();
                let uuid =
                    uuid::Builder::from_random_bytes(array::from_fn(|index| random[index])).into_uuid();
                let prefix = if *urn { "urn:uuid:" } else { "" };
                if *dashes {
                    format!("{prefix}{}", uuid.hyphenated())
                } else {
                    format!("{prefix}{}", uuid.simple())
                }
            }
            Placeholder::Date { with_time, variable, offsets } => {
                let (zone, start) = self.date_in(*variable, scope)?;
                let moved = offsets
                    .iter()
                    .try_fold(start, |at, &(unit, amount)| time::shift(at, zone, unit, amount))?;
                moved.format(if *with_time { "%Y-%m-%dT%H:%M:%S%:z" } else { "%Y-%m-%d" }).to_string()
            }
            Placeholder::NumericDate(offsets) => {
                let (zone, start) = self.time_or_clock(None)?;
                let moved =
                    offsets.iter().try_fold(start, |at, &(unit, by)| time::shift(at, zone, unit, by))?;
                moved.timestamp().to_string()
            }
            Placeholder::ServerAlias(alias) => match self.named_value(alias, scope)? {
                Some(address) => address,
                None => {
                    let notice = format!(
                        "the server `{alias}` is the one under test; --var {alias}=URL names another"
                    );
                    self.notice(NoticeKind::Adaptation, notice);
                    self.caller(self.first_destination(), Purpose::Operation)?.server.base.clone()
                }
            },
            Placeholder::Jwt(claims) => self.signed(claims, scope)?,
            Placeholder::ControlId => {
                let outside =
                    || Outcome::error("it has a value only in a message that is being sent or written");
                let (site, number) = self.tasks.making.get().ok_or_else(outside)?;
                let random = seeded
                    .clone()
                    .chain_update(self.seeding_name())
                    .chain_update(site.to_le_bytes())
                    .chain_update(self.plan.suite_round.to_le_bytes())
                    .finalize();
                format!("{}{number}", spell(&random, "ABCDEFGHJKLMNPQRSTUVWXYZ", 10))
            }
            Placeholder::V2Now => self.date_in(None, scope)?.1.format(V2_TIME).to_string(),
            Placeholder::System(value) => self.system_value(*value),
            Placeholder::LastMessage { is_inbound, path } => {
                self.last_message(Side::of_inbound(*is_inbound), path)?.text
            }
            Placeholder::StubEndpoint => {
                format!("{}{}", self.run.settings.client.address, crate::client::Endpoint::Stub)
            }
            Placeholder::Destination(index) => {
                let server =
                    self.servers.get(index).map(AsRef::as_ref).or(self.run.settings.servers.get(index));
                server
                    .ok_or_else(|| Outcome::error(format!("destination {index} has no server")))?
                    .base
                    .clone()
            }
        })
    }

    fn signed(&self, claims: &str, scope: Scope<'_>) -> Result<String, Outcome> {
        let missing = || {
            Outcome::error(format!("it needs a private key, as PEM or a JWK, in the variable `{JWT_KEY}`"))
        };
        let id = self.named_value(JWT_KEY_ID, scope)?;
        let choice = KeyChoice { id: id.as_deref(), ..KeyChoice::default() };
        let key = SigningKey::read(&self.named_value(JWT_KEY, scope)?.ok_or_else(missing)?, &choice);
        let key = key.map_err(|fault| {
            Outcome::error(format!("`{JWT_KEY}` {fault}"))
                .hint(format!("the variable `{JWT_KEY_ID}` gives the `kid`"))
        })?;
        let claims = serde_json::from_str(&self.render(&Template::new(claims), Syntax::Json, scope)?);
        let claims = claims.map_err(|cause| Outcome::error(format!("the claims are not JSON: {cause}")))?;
        key.sign(&claims).inspect(|token| self.run.recorder.add_secret(token)).map_err(Outcome::error)
    }

    /// The script's path without its extension, so that a converted script draws the same values.
    pub(super) fn seeding_name(&self) -> &str {
        self.plan.path.rsplit_once('.').map_or(&self.plan.path, |(stem, _)| stem)
    }

    /// A variable's date, in its own offset if it has one; or the run's clock.
    fn date_in(
        &self,
        variable: Option<&str>,
        scope: Scope<'_>,
    ) -> Result<(TimeZone, DateTime<FixedOffset>), Outcome> {
        let Some(name) = variable else { return self.time_or_clock(None) };
        let text = self.named_value(name, scope)?.ok_or_else(|| self.undeclared(name))?;
        self.time_or_clock(Some(&text)).map_err(|_| {
            Outcome::error(format!("`{name}` is `{text}`, which is not a date such as 2025-01-31"))
        })
    }

    pub(super) fn time_or_clock(
        &self,
        text: Option<&str>,
    ) -> Result<(TimeZone, DateTime<FixedOffset>), Outcome> {
        let zone = self.run.settings.time_zone;
        let Some(text) = text else { return Ok((zone, zone.show(self.run.settings.clock))) };
        time::read(text, zone)
            .ok_or_else(|| Outcome::error(format!("`{text}` is not a date such as 2025-01-31 or 20250131")))
    }

    /// The run's clock, moved on by what the script has done.
    pub fn now(&self) -> DateTime<FixedOffset> {
        let settings = self.run.settings;
        let advanced = TimeDelta::from_std(self.progress.advance)
            .ok()
            .and_then(|by| settings.clock.checked_add_signed(by));
        settings.time_zone.show(advanced.unwrap_or(settings.clock))
    }

    fn system_value(&self, value: SystemValue) -> String {
        let (now, suite) = (self.now(), &self.plan.suite);
        let folder = || suite.root().file_name().unwrap_or_default().to_string_lossy().into_owned();
        match value {
            SystemValue::SuiteName => {
                suite.manifest.as_ref().and_then(|it| it.title.clone()).unwrap_or_else(folder)
            }
            SystemValue::ScriptName => self.plan.title().to_owned(),
            SystemValue::ScriptIteration => (self.progress.round + 1).to_string(),
            SystemValue::TestName => self.stage.map(|stage| stage.name.clone()).unwrap_or_default(),
            SystemValue::TestIteration => (self.progress.repetition + 1).to_string(),
            SystemValue::OperationName => {
                self.operation.and_then(|it| it.action.label.clone()).unwrap_or_default()
            }
            SystemValue::Today => now.format("%Y%m%d").to_string(),
            SystemValue::Now => now.format("%Y%m%d%H%M%S").to_string(),
        }
    }
}

/// A leading zero would not be a number in JSON, so there is none.
fn spell(random: &[u8], alphabet: &str, length: usize) -> String {
    let pick = |(index, byte): (usize, &u8)| {
        let choices = if index == 0 { alphabet.trim_start_matches('0') } else { alphabet }.as_bytes();
        char::from(choices[usize::from(*byte) % choices.len()])
    };
    random.iter().take(length).enumerate().map(pick).collect()
}
