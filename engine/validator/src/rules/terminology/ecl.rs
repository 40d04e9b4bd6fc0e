//! The outline of SNOMED CT's Expression Constraint Language. <https://snomed.org/ecl>

/// Whether operands and operators alternate, and brackets and terms are closed. It gives the benefit of
/// the doubt from the first thing that lies outside that core of the language, such as a filter or a number.
pub(super) fn may_be_well_formed(expression: &str) -> bool {
    let (mut rest, mut has_operand, mut open) = (expression.trim_start(), false, Vec::new());
    while let Some(first) = rest.chars().next() {
        let run = |belongs: fn(char) -> bool| rest.find(|it| !belongs(it)).unwrap_or(rest.len());
        // The token's length, and whether an operand must have ended before it and has after it.
        let (length, before, after) = match first {
            _ if rest.starts_with("{{") => return true,
            '0'..='9' => (run(|it| it.is_ascii_digit()), false, true),
            '*' => (1, false, true),
            '|' => match rest[1..].find('|') {
                Some(end) => (end + 2, true, true),
                None => return false,
            },
            '(' | '{' => {
                open.push(if first == '(' { ')' } else { '}' });
                (1, false, false)
            }
            ')' | '}' if open.pop() == Some(first) => (1, true, true),
            ')' | '}' => return false,
            ':' | ',' | '.' | '=' => (1, true, false),
            '<' | '>' | '^' | '!' => {
                let length = run(|it| "<>!=".contains(it)).max(1);
                if rest[length..].trim_start().starts_with('#') {
                    return true;
                }
                (length, rest.starts_with("!="), false)
            }
            _ => match &rest[..run(|it| it.is_ascii_alphabetic())] {
                word if ["and", "or", "minus"].iter().any(|it| word.eq_ignore_ascii_case(it)) => {
                    (word.len(), true, false)
                }
                _ => return true,
            },
        };
        if before != has_operand {
            return false;
        }
        (rest, has_operand) = (rest[length..].trim_start(), after);
    }
    has_operand && open.is_empty()
}
