//! An Excel workbook with a summary, the matrix of a comparison, and a row for every script, test and operation.

mod book;
mod details;
mod matrix;
mod operation;
mod sheet;
mod styles;
mod summary;

use std::io::{Seek, Write};

use self::book::Book;
use crate::compare::Comparison;
use crate::{ReportError, Run};

/// The most that Excel allows.
pub const ROWS_PER_SHEET: u32 = 1_048_576;

/// `exit_codes` has one for each run. Details that pass `rows_per_sheet` go on in a further sheet.
pub fn write(
    runs: &[Run],
    exit_codes: &[u8],
    comparison: Option<&Comparison>,
    rows_per_sheet: u32,
    out: impl Write + Seek,
) -> Result<(), ReportError> {
    let columns = comparison.map(matrix::Columns::of);
    let mut book = Book::new(out, rows_per_sheet);
    book.begin(details::LAYOUT)?;
    let accounts: Vec<_> = runs.iter().map(|run| details::write(&mut book, run)).collect::<Result<_, _>>()?;
    book.begin(summary::LAYOUT)?;
    for ((run, &code), account) in runs.iter().zip(exit_codes).zip(&accounts) {
        let caveats = comparison.map_or(&[][..], |comparison| &comparison.caveats);
        summary::write(&mut book, run, code, account, caveats)?;
    }
    if let Some((comparison, columns)) = comparison.zip(columns.as_ref()) {
        book.begin(columns.layout())?;
        matrix::write(&mut book, comparison)?;
    }
    Ok(book.finish()?)
}
