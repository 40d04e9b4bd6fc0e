//! CSV and its kin.

use crate::Row;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// Enough to get past a title.
const ROWS_TO_JUDGE_BY: usize = 50;
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// Each row that has anything in it. Without a separator, it is the one that the file names or the rows agree on.
pub fn read_delimited(text: &str, separator: Option<u8>) -> Result<Vec<Row>, String> {
    // `copy` in Windows ends a file with Ctrl-Z.
    let text = text.trim_end_matches('\u{1a}');
    // Excel's way to name it.
    let named = match text.lines().next().map(str::as_bytes) {
        Some(
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', own] | [b's', b'e', b'p', b'=', own, b'\r', ..],
        ) => Some(*own),
        _ => None,
    };
    let separator = separator.or(named).map_or_else(|| likely_separator(text), Ok)?;
    let text = &with_plain_quotes(text, separator)?;
    let is_data = |row: &Row| (named.is_none() || row.number > 1) && !row.cells[0].starts_with("```");
    rows(text, separator).filter(|row| row.as_ref().map_or(true, is_data)).collect()
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, String>> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    // The library counts only line feeds, and starts a record before any empty lines.
    let (mut counted, mut number) = (0, 1);
    let row = move |record: csv::Result<csv::StringRecord>| {
        let record = record.map_err(|cause| cause.to_string())?;
        let from = record.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[from..].trim_start_matches(LINE_ENDS).len();
        number += line_ends(&text[counted..start]);
        counted = start;
        Ok(Row::new(number, record.iter().map(cell_text).collect()))
    };
    reader.into_records().map(row).filter(|row| row.as_ref().map_or(true, Row::has_text))
}

fn line_ends(text: &str) -> u64 {
    (text.matches(LINE_ENDS).count() - text.matches("\r\n").count()) as u64
}

/// Exports write `="007"` to keep Excel from making a number of it.
fn cell_text(cell: &str) -> String {
    let kept = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    kept.filter(|kept| !kept.contains('"')).unwrap_or(cell).to_owned()
}

/// Without the spaces before each quoted cell, after which the library would keep the quotes. Of a quote that
/// is wrong it would take the rest of the file as one cell, or drop the quotes, and say nothing.
fn with_plain_quotes(text: &str, separator: u8) -> Result<String, String> {
    let (bytes, mut plain, mut copied, mut from) = (text.as_bytes(), String::new(), 0, 0);
    let is_edge =
        |byte: Option<&u8>| byte.is_none_or(|&byte| matches!(byte, b'\r' | b'\n') || byte == separator);
    let is_padding = |byte: &&u8| **byte == b' ' && separator != b' ';
    let next_quote = |from: usize| text[from..].find('"').map(|at| from + at);
    let end_of_cell = |mut from: usize| {
        loop {
            from = next_quote(from).ok_or("a quote is never closed")? + 1;
            match bytes.get(from) {
                Some(b'"') => from += 1,
                _ if is_edge(bytes[from..].iter().find(|byte| !is_padding(byte))) => return Ok(from),
                _ => {
                    return Err(
                        "a cell goes on after its closing quote; quote it whole, and double the quotes in it",
                    );
                }
            }
        }
    };
    while let Some(opening) = next_quote(from) {
        from = opening + 1;
        let start = opening - bytes[..opening].iter().rev().take_while(is_padding).count();
        if is_edge(bytes[..start].last()) {
            from = end_of_cell(from)
                .map_err(|fault| format!("line {}: {fault}", line_ends(&text[..opening]) + 1))?;
            plain += &text[copied..start];
            copied = opening;
        }
    }
    Ok(plain + &text[copied..])
}

/// The one under which the most rows have the same number of cells, and more than one.
fn likely_separator(text: &str) -> Result<u8, String> {
    let agreement = |separator| {
        let widths: Vec<usize> =
            rows(text, separator).take(ROWS_TO_JUDGE_BY).flatten().map(|row| row.cells.len()).collect();
        let alike = |width: &usize| widths.iter().filter(|other| *other == width).count();
        widths.iter().filter(|&&width| width > 1).map(alike).max().unwrap_or(0)
    };
    let mut scores = SEPARATORS.map(|separator| (agreement(separator), separator));
    scores.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    match scores {
        [(best, one), (next, other), ..] if best == next && best > 0 => Err(format!(
            "its columns could be separated by {:?} or by {:?}; name the `delimiter`",
            char::from(one),
            char::from(other)
        )),
        [(_, best), ..] => Ok(best),
    }
}
