//! Generated values. They depend on the seed, the script and the instance alone, so nothing else shifts them.

mod draw;
mod lists;
mod rows;

use assay_script::{Generator, Order, Part, PartKind, Piece, Syntax, TimeBase, time_format};
use rust_decimal::Decimal;

pub(crate) use self::draw::Draw;
pub(crate) use self::lists::Lists;
use super::{Scope, time};
use crate::evaluate::Evaluation;
use crate::outcome::Outcome;

/// Keeps a part's value one value in what the format is part of.
pub(super) type Escape<'e> = &'e dyn Fn(String) -> Result<String, Outcome>;

impl Evaluation<'_, '_> {
    pub fn draw(&self, purpose: &str) -> Draw {
        Draw::new(self.run.settings.seed, self.seeding_name(), purpose)
    }

    pub(super) fn generate(
        &self,
        name: &str,
        generator: &Generator,
        scope: Scope<'_>,
        escape: Escape<'_>,
    ) -> Result<String, Outcome> {
        let part = |(index, part): (u64, &Part)| {
            let draw = if index == 0 { self.draw(name) } else { self.draw(name).branch(index) };
            match draw.branch(u64::MAX).branch(self.instance).fraction() < part.blanks {
                true => Ok(String::new()),
                false => self.part(part, draw, scope),
            }
        };
        let values: Vec<String> = (0..).zip(&generator.parts).map(part).collect::<Result<_, _>>()?;
        if values.iter().all(String::is_empty) {
            return Ok(String::new());
        }
        let write = |piece: &Piece| match *piece {
            Piece::Text(ref text) => Ok(text.clone()),
            Piece::Part { index, digits: Some(digits) } if !values[index].is_empty() => {
                padded(&values[index], digits)
            }
            Piece::Part { index, .. } => escape(values[index].clone()),
        };
        generator.format.0.iter().map(write).collect()
    }

    /// Which of the values `0..=last` is in force.
    fn place(&self, order: Order, draw: Draw, last: u64) -> u64 {
        // What comes before the first `instantiate` sees the first of a sequence too.
        let position = self.instance.saturating_sub(1);
        match order {
            Order::Random => draw.shuffled(self.instance, last),
            Order::Sequence => draw::wrapped(position, last),
            Order::Continue => {
                let start = self.run.settings.sequence_starts.get(&self.plan.path).copied().unwrap_or(0);
                draw::wrapped(position.wrapping_add(start), last)
            }
        }
    }

    fn part(&self, part: &Part, draw: Draw, scope: Scope<'_>) -> Result<String, Outcome> {
        let (place, own) = (|last| self.place(part.order, draw, last), draw.branch(self.instance));
        Ok(match &part.kind {
            PartKind::Boolean if part.order == Order::Random => (own.below(2) == 0).to_string(),
            PartKind::Boolean => (place(1) == 0).to_string(),
            PartKind::Number { steps, decimals } => {
                Decimal::new(steps.at(place(steps.last_place())), *decimals).to_string()
            }
            PartKind::Time { base, steps, unit, format } => {
                let text = match base {
                    TimeBase::Clock => None,
                    TimeBase::Given(template) => Some(self.render(template, Syntax::Plain, scope)?),
                    TimeBase::Field => match self.tasks.replaced_value.borrow().clone() {
                        Some(text) if text.is_empty() => return Ok(text),
                        Some(text) => Some(text),
                        None => {
                            return Err(Outcome::error(
                                "`from: field` has a value only in an operation's `set`",
                            ));
                        }
                    },
                };
                let (zone, start) = self.time_or_clock(text.as_deref())?;
                let moved = time::shift(start, zone, *unit, steps.at(place(steps.last_place())))?;
                time_format::write(moved, format).map_err(Outcome::error)?
            }
            PartKind::Letters { lengths, alphabet } => {
                let length = lengths.start() + own.below(lengths.end() - lengths.start() + 1);
                (0..length as u64).map(|index| alphabet[own.branch(index).below(alphabet.len())]).collect()
            }
            PartKind::Text(template) => self.render(template, Syntax::Plain, scope)?,
            PartKind::Substring { of, span } => span.of(&self.render(of, Syntax::Plain, scope)?),
            PartKind::Cell { source, column, span } => {
                let rows = self.rows(source)?;
                let row = self.place(rows.order, self.draw(source.path.text()), rows.count() - 1);
                rows.cell(row as usize, column, *span)
            }
            PartKind::Code { .. } | PartKind::FileName { .. } => {
                let values = self.values(part)?;
                values[place(values.len() as u64 - 1) as usize].clone()
            }
        })
    }
}

fn padded(value: &str, digits: usize) -> Result<String, Outcome> {
    let (sign, number) = value.strip_prefix('-').map_or(("", value), |number| ("-", number));
    match number.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Ok(format!("{sign}{number:0>digits$}")),
        false => Err(Outcome::error(format!("`:D{digits}` pads a whole number, and `{value}` is none"))),
    }
}
