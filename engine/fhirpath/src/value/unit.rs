//! UCUM expressions: what they measure, and their products and quotients.

use std::cell::RefCell;
use std::rc::Rc;

use octofhir_ucum::CanonicalUnit;
use rustc_hash::FxHashMap;

/// The unit in base units, if it is valid and its scale is linear.
pub(super) fn canonical(unit: &str) -> Option<Rc<CanonicalUnit>> {
    const CAPACITY: usize = 1024;
    // Parsing a unit costs far more than comparing two values, and data uses few units.
    thread_local! {
        static UNITS: RefCell<FxHashMap<Box<str>, Option<Rc<CanonicalUnit>>>> = RefCell::default();
    }
    UNITS.with_borrow_mut(|units| {
        if let Some(known) = units.get(unit) {
            return known.clone();
        }
        if units.len() >= CAPACITY {
            units.clear();
        }
        let found = octofhir_ucum::get_canonical_units(unit).ok().map(Rc::new);
        units.insert(unit.into(), found.clone());
        found
    })
}

/// Whether zero in the unit is not nothing, as with Celsius. UCUM defines no arithmetic for those.
pub(super) fn has_offset(unit: &str) -> bool {
    canonical(unit).is_some_and(|unit| !unit.offset.is_zero())
}

/// `left` times `right`, or divided by it. Powers of one symbol are gathered: `cm.cm2` is `cm3`.
pub(super) fn combine(left: &str, right: &str, divide: bool) -> Option<String> {
    canonical(left).and(canonical(right))?;
    let Some((mut powers, others)) = powers(left).zip(powers(right)) else {
        let (operator, numerator) =
            (if divide { '/' } else { '.' }, if right.starts_with('/') { "1" } else { "" });
        return Some(format!("{left}{operator}({numerator}{right})"));
    };
    for (symbol, exponent) in others {
        let exponent = if divide { -exponent } else { exponent };
        match powers.iter_mut().find(|power| power.0 == symbol) {
            Some(power) => power.1 += exponent,
            None => powers.push((symbol, exponent)),
        }
    }
    let written = |sign: i32| {
        powers.iter().filter(move |power| power.1.signum() == sign).map(|&(symbol, exponent)| match exponent
            .abs()
        {
            1 => symbol.to_owned(),
            exponent => format!("{symbol}{exponent}"),
        })
    };
    let unit =
        written(-1).fold(written(1).collect::<Vec<_>>().join("."), |unit, divisor| unit + "/" + &divisor);
    Some(if unit.is_empty() { "1".to_owned() } else { unit })
}

/// Each symbol and its exponent, unless the unit has parentheses, annotations or factors.
fn powers(unit: &str) -> Option<Vec<(&str, i32)>> {
    if unit.contains(['(', '{']) {
        return None;
    }
    let mut powers = Vec::new();
    let mut sign = 1;
    for piece in unit.split_inclusive(['.', '/']) {
        let term = piece.trim_end_matches(['.', '/']);
        let symbol = term.trim_end_matches(|last: char| last.is_ascii_digit() || matches!(last, '+' | '-'));
        match (symbol, &term[symbol.len()..]) {
            ("", "" | "1") => {}
            ("", _) => return None,
            (_, "") => powers.push((symbol, sign)),
            (_, exponent) => powers.push((symbol, sign * i32::from(exponent.parse::<i8>().ok()?))),
        }
        sign = if piece.ends_with('/') { -1 } else { 1 };
    }
    Some(powers)
}
