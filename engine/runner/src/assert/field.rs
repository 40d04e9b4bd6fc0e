//! A rule about a field of an HL7 v2 message.

use std::cmp::Ordering;

use assay_hl7v2::{Message, Number, Path, Timestamp, Value as Field};
use assay_script::{FieldPath, Operator, Quantifier};

use super::dictionary::{check_field_number, field_name, is_time};
use super::selector::conclude;
use crate::evaluate::Evaluation;
use crate::outcome::Outcome;
use crate::payload::Payload;
use crate::value::Value;

impl Evaluation<'_, '_> {
    pub(super) fn field_rule(
        &self,
        field: &FieldPath,
        operator: Operator,
        expected: &str,
        body: &Payload,
    ) -> Result<Outcome, Outcome> {
        let message = body.message()?;
        let found = body.fields(&field.path)?;
        let judge = |(path, value): &(Path, Field)| {
            let holds = self.field_holds(message, path, value, operator, expected)?;
            let shown = if field.path.has_wildcard() { path } else { &field.path };
            let actual = Vec::from_iter(
                Some(value.as_str()).filter(|it| !it.is_empty()).map(|it| Value::Text(it.into())),
            );
            // A name costs a look-up, and a pass is seldom read.
            let subject = if holds == Some(true) {
                shown.to_string()
            } else if field.path.has_wildcard() {
                format!("{} at {shown}", field_name(message, shown))
            } else {
                field_name(message, shown)
            };
            Ok::<_, Outcome>(conclude(&subject, operator, expected, &actual, holds))
        };
        let by_segment = found.chunk_by(|(one, _), (other, _)| one.occurrence == other.occurrence);
        let of_segments = by_segment.map(|values| {
            Ok(quantify(field.repetitions, values.iter().map(judge))?.expect("a chunk has values"))
        });
        let mut outcome = quantify(field.segments, of_segments)?;
        if outcome.as_ref().is_some_and(|outcome| outcome.verdict.is_passing())
            && field.segments == Quantifier::All
        {
            outcome = first_without_repetitions(field, message, &found)
                .map(|segment| none_at(field, &segment))
                .or(outcome);
        }
        if outcome.as_ref().is_some_and(|outcome| outcome.verdict.is_passing())
            && found.iter().all(|(_, value)| *value == Field::Absent)
        {
            check_field_number(&field.path, message).map_err(|slip| {
                let own = format!(
                    "if it is a field of your own, use the expression `field('{}').empty()`",
                    field.path
                );
                Outcome::error(slip).hint(own)
            })?;
        }
        Ok(match outcome {
            Some(outcome)
                if !outcome.verdict.is_passing()
                    && found.len() > 1
                    && [field.segments, field.repetitions].contains(&Quantifier::Any) =>
            {
                outcome.within(format!("{field} does not hold; for instance"))
            }
            outcome => outcome.unwrap_or_else(|| none_at(field, "the message")),
        })
    }

    fn field_holds(
        &self,
        message: &Message,
        path: &Path,
        value: &Field,
        operator: Operator,
        expected: &str,
    ) -> Result<Option<bool>, Outcome> {
        let text = value.as_str();
        let is_present = !text.is_empty() || (path.field.is_none() && *value != Field::Absent);
        let expected = if matches!(operator, Operator::Equals | Operator::NotEquals) && text != expected {
            expected.trim_end_matches(['^', '&', '~'])
        } else {
            expected
        };
        match operator {
            Operator::Exists | Operator::NotExists => Ok(Some(is_present == (operator == Operator::Exists))),
            Operator::InTable | Operator::NotInTable => {
                // The code of a coded field is its first component.
                let code =
                    text.split(|c| Some(c) == message.delimiters().component).next().unwrap_or_default();
                let is_in = self.is_in_table(Some(message), expected, code)?;
                Ok(Some(is_in == (operator == Operator::InTable)))
            }
            _ if operator.is_ordering() => {
                let order = if is_time(message, path) {
                    order_times(text, expected)?
                } else {
                    order_numbers(text, expected)?
                };
                Ok(order.map(|order| super::compare::is_ordered(operator, order)))
            }
            _ => self.holds(operator, &[Value::Text(text.to_owned())], expected),
        }
    }
}

/// The outcome that decides: the first that breaks `all` or meets `any`, or else the first.
fn quantify(
    quantifier: Quantifier,
    outcomes: impl Iterator<Item = Result<Outcome, Outcome>>,
) -> Result<Option<Outcome>, Outcome> {
    let mut first = None;
    for outcome in outcomes {
        let outcome = outcome?;
        if outcome.verdict.is_passing() == (quantifier == Quantifier::Any) {
            return Ok(Some(outcome));
        }
        first.get_or_insert(outcome);
    }
    Ok(first)
}

/// An empty field has no repetitions, so `OBX[all].5[any]` finds nothing in it, and must not pass over it.
fn first_without_repetitions(
    field: &FieldPath,
    message: &Message,
    found: &[(Path, Field)],
) -> Option<String> {
    let is_every = |index| index == assay_hl7v2::Index::Every;
    if !is_every(field.path.occurrence) || !is_every(field.path.repetition) {
        return None;
    }
    let mut with_values = found
        .chunk_by(|(one, _), (other, _)| one.occurrence == other.occurrence)
        .map(|values| values[0].0.occurrence);
    let mut segments = message
        .segments()
        .filter(|segment| segment.name() == field.path.segment())
        .map(|segment| segment.location());
    segments.find(|segment| with_values.next() != Some(segment.occurrence)).map(|segment| segment.to_string())
}

fn none_at(field: &FieldPath, place: &str) -> Outcome {
    Outcome::fail(format!("{field} selects nothing in {place}"))
}

fn order_times(text: &str, expected: &str) -> Result<Option<Ordering>, Outcome> {
    let limit = expected.parse().or_else(|_| Timestamp::from_iso(expected));
    let limit: Timestamp =
        limit.map_err(|_| Outcome::error(format!("the field is a time, and `{expected}` is not")))?;
    // A time that lies within the other's period, as a minute in its day, is neither before nor after it.
    Ok(text.parse::<Timestamp>().ok().map(|own| own.compare(&limit, None).unwrap_or(Ordering::Equal)))
}

fn order_numbers(text: &str, expected: &str) -> Result<Option<Ordering>, Outcome> {
    let limit: Number = expected
        .parse()
        .map_err(|_| Outcome::error(format!("`{expected}` is not a number to compare with")))?;
    Ok(text.parse::<Number>().ok().map(|own| own.cmp(&limit)))
}
