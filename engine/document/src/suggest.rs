//! Suggestions for misspelt names.

/// "; did you mean `x`?" for the known name nearest to `name`, or nothing if none is near.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let lower = name.to_lowercase();
    let most = name.len().div_ceil(4);
    let near = known.into_iter().filter(|known| known.chars().count().abs_diff(name.chars().count()) <= most);
    match near.map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known)).min() {
        Some((distance, nearest)) if distance <= most => {
            format!("; did you mean `{nearest}`?")
        }
        _ => String::new(),
    }
}
