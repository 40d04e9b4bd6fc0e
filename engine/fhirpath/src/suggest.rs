//! Suggestions for misspelt names.

/// `"; did you mean `x`?"` for the known name closest to `name`, or nothing if none is close.
pub(crate) fn hint<'k>(name: &str, known: impl Iterator<Item = &'k str>) -> String {
    let wanted = name.to_lowercase();
    known
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= name.len().div_ceil(4))
        .min()
        .map_or_else(String::new, |(_, candidate)| format!("; did you mean `{candidate}`?"))
}
