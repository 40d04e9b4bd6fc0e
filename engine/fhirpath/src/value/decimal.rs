//! Decimal rules of FHIRPath: <https://hl7.org/fhirpath/N1/#decimal>.

use rust_decimal::{Decimal, RoundingStrategy};

use super::Boundary;

/// Parses FHIRPath's form of a decimal, `(+|-)?\d+(\.\d+)?`, keeping its precision.
pub(crate) fn parse(text: &str) -> Option<Decimal> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let well_formed =
        digits.splitn(2, '.').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()));
    if well_formed { text.parse().ok() } else { None }
}

/// Parses the value of an element, which may have an exponent.
pub(crate) fn parse_element(text: &str) -> Option<Decimal> {
    match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => scaled(parse(mantissa)?, exponent.parse().ok()?),
        None => parse(text),
    }
}

/// `value` times a power of ten, rounded to 28 places. `None` if it is too large, or too small to show.
pub(crate) fn scaled(value: Decimal, exponent: i32) -> Option<Decimal> {
    let (digits, scale) = (value.mantissa(), i64::from(value.scale()) - i64::from(exponent));
    let power = |exponent: i64| 10i128.checked_pow(exponent.try_into().ok()?);
    let kept = scale.clamp(0, Decimal::MAX_SCALE.into());
    let digits = if scale < 0 {
        digits.checked_mul(power(-scale)?)?
    } else {
        let divisor = power(scale - kept)?;
        (digits + digits.signum() * (divisor / 2)) / divisor
    };
    Decimal::try_from_i128_with_scale(digits, kept as u32)
        .ok()
        .filter(|result| result.is_zero() == value.is_zero())
}

pub(crate) fn round(value: Decimal, places: u32) -> Decimal {
    value.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero)
}

/// Equal at the precision of the less precise, trailing zeros aside.
pub(crate) fn equivalent(left: Decimal, right: Decimal) -> bool {
    let places = left.normalize().scale().min(right.normalize().scale());
    round(left, places) == round(right, places)
}

/// Drops the last digits of an inexact result, so that `16.log(2)` is 4.
pub(crate) fn settle(value: Decimal) -> Decimal {
    const SIGNIFICANT_DIGITS: u32 = 20;
    let digits = value.mantissa().unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
    let excess = digits.saturating_sub(SIGNIFICANT_DIGITS);
    round(value, value.scale().saturating_sub(excess)).normalize()
}

/// The least or greatest number that rounds to `value`, with `places` decimal places.
pub(crate) fn boundary(value: Decimal, boundary: Boundary, places: Option<i32>) -> Option<Decimal> {
    let places = match places {
        Some(places) => u32::try_from(places).ok().filter(|&places| places <= Decimal::MAX_SCALE)?,
        None => (value.scale() + 1).clamp(8, Decimal::MAX_SCALE),
    };
    let half = Decimal::try_new(5, value.scale() + 1).ok()?;
    let mut bound = match boundary {
        // HL7's tests and engine give zero for a value too small to show in that many places.
        _ if !value.is_zero() && round(value, places).is_zero() => Decimal::ZERO,
        Boundary::Low => {
            value.checked_sub(half)?.round_dp_with_strategy(places, RoundingStrategy::ToNegativeInfinity)
        }
        Boundary::High => {
            value.checked_add(half)?.round_dp_with_strategy(places, RoundingStrategy::ToPositiveInfinity)
        }
    };
    bound.rescale(places);
    Some(bound)
}

/// Negates without making a negative zero.
pub(crate) fn negate(value: Decimal) -> Decimal {
    if value.is_zero() { value } else { -value }
}
