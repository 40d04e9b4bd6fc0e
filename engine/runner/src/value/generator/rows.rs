//! The rows of a file or a query, and what keeps something that is no record from being taken for one.

use std::path::Path;
use std::rc::Rc;

use assay_script::{Column, Layout, Order, Part, PartKind, RowSource, Source, Span, Syntax, display_path};
use assay_table::{Row, is_same_name};

use crate::evaluate::Evaluation;
use crate::messages::Side;
use crate::outcome::Outcome;
use crate::payload::Payload;
use crate::value::{Scope, Site, listed};

const WORDS_FOR_A_TOTAL: [&str; 5] = ["total", "totals", "sum", "subtotal", "grand total"];

pub(super) struct Rows {
    /// That of the first variable on the source.
    pub order: Order,
    headings: Vec<String>,
    rows: Vec<Row>,
}

impl Rows {
    pub fn count(&self) -> u64 {
        self.rows.len() as u64
    }

    pub fn cell(&self, row: usize, column: &Column, span: Span) -> String {
        cell(&self.rows[row], &self.headings, column, span)
    }
}

fn index_of(column: &Column, headings: &[String]) -> Option<usize> {
    match column {
        Column::Index(index) => Some(*index),
        Column::Heading(name) => headings.iter().position(|heading| is_same_name(heading, name)),
    }
}

fn cell(row: &Row, headings: &[String], column: &Column, span: Span) -> String {
    let text = index_of(column, headings).and_then(|index| row.cells.get(index));
    // Columns of a fixed width are padded.
    span.of(text.map_or("", String::as_str)).trim().to_owned()
}

impl Evaluation<'_, '_> {
    /// They are read again only when a variable in the path or the query has changed.
    pub(super) fn rows(&self, source: &RowSource) -> Result<Rc<Rows>, Outcome> {
        let values = self.bound_values(&source.path, Scope::at(Site::Action(0)))?;
        if let Some((_, known)) = self.lists.rows.borrow().get(source).filter(|(own, _)| *own == values) {
            return known.clone();
        }
        let read = self.read_rows(source).map(Rc::new);
        self.lists.rows.borrow_mut().insert(source.clone(), (values, read.clone()));
        read
    }

    fn read_rows(&self, source: &RowSource) -> Result<Rows, Outcome> {
        let (origin, columns, mut rows) = match &source.layout {
            Layout::Query { connection } => {
                let (columns, rows) = self.rows_in_database(source, connection)?;
                ("the query".to_owned(), Some(columns), rows)
            }
            layout => {
                let name = self.render(&source.path, Syntax::Plain, Scope::at(Site::Action(0)))?;
                let file = self.place_of(&name)?;
                (display_path(&file), None, self.rows_in_file(&file, layout)?)
            }
        };
        let fault = |fault: String| Outcome::error(format!("{origin}: {fault}"));
        let parts = self.plan.script.variables.iter().flat_map(|it| &it.generator).flat_map(|it| &it.parts);
        let users: Vec<(&Part, &Column, Span)> = parts
            .filter_map(|part| match &part.kind {
                PartKind::Cell { source: own, column, span } if own == source => Some((part, column, *span)),
                _ => None,
            })
            .collect();
        let (used, is_file) = (|| users.iter().map(|(_, column, _)| *column), columns.is_none());
        let headings = match columns {
            Some(cells) => take_headings(&mut vec![Row::new(0, cells)], used()),
            None => take_headings(&mut rows, used()),
        };
        let headings = headings.map_err(|text| match source.layout {
            Layout::Sheet(None) => fault(text).hint("if the data is on another sheet, name the `sheet`"),
            _ => fault(text),
        })?;
        let widest = rows
            .iter()
            .map(|row| row.cells.len())
            .max()
            .ok_or_else(|| fault("it has no row of data".into()))?;
        if used().any(|column| matches!(column, Column::Index(index) if *index >= widest)) {
            return Err(fault(format!("a `column` lies beyond the {widest} that it has")));
        }
        rows.retain(|row| source.rows.contains(&row.number));
        if is_file {
            let used: Vec<usize> = used().filter_map(|column| index_of(column, &headings)).collect();
            check_records(&rows, source, headings.len(), &used).map_err(fault)?;
        }
        rows.retain(|row| {
            users.iter().all(|(part, column, span)| {
                part.lengths.contains(&cell(row, &headings, column, *span).chars().count())
            })
        });
        match users.first().filter(|_| !rows.is_empty()) {
            Some((first, ..)) => Ok(Rows { order: first.order, headings, rows }),
            None => Err(fault("no row is within the limits".into())),
        }
    }

    fn rows_in_file(&self, file: &Path, layout: &Layout) -> Result<Vec<Row>, Outcome> {
        let bytes = self.plan.suite.read(file).map_err(Outcome::error)?;
        let rows = match layout {
            Layout::Sheet(name) => assay_table::read_sheet(bytes, name.as_deref()),
            _ if bytes.starts_with(b"PK\x03\x04") => {
                Err("it is no text; read a workbook with `excel`".into())
            }
            Layout::Delimited(separator) => {
                assay_table::read_delimited(&Source::decode(file, &bytes)?.text, *separator)
            }
            _ => Ok(assay_table::read_lines(&Source::decode(file, &bytes)?.text)),
        };
        rows.map_err(|fault| Outcome::error(format!("{}: {fault}", display_path(file))))
    }

    fn rows_in_database(
        &self,
        source: &RowSource,
        connection: &Option<String>,
    ) -> Result<(Vec<String>, Vec<Row>), Outcome> {
        let (_, table) = self.rows_of_query(&source.path, connection, Scope::at(Site::Action(0)))?;
        let row = |(number, payload): (u64, Result<Rc<Payload>, Outcome>)| {
            let payload = payload?;
            let cells = payload.row.iter().flat_map(|row| row.cells.clone());
            Ok(Row::new(number, cells.map(Option::unwrap_or_default).collect()))
        };
        let rows = (1..).zip(table.payloads(Side::Received)).map(row).collect::<Result<_, Outcome>>()?;
        Ok((table.columns()?.to_vec(), rows))
    }
}

fn check_records(rows: &[Row], source: &RowSource, headings: usize, used: &[usize]) -> Result<(), String> {
    for row in rows {
        let number = row.number;
        if let Some((index, fault)) = row.faults.iter().find(|(index, _)| used.contains(index)) {
            return Err(format!("column {} of row {number} {fault}", index + 1));
        }
        if headings > 0 && row.cells.iter().skip(headings).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "row {number} has more cells than there are headings; put a value that holds the separator in quotes"
            ));
        }
    }
    if let Some(row) =
        rows.first().filter(|_| headings > 0 && *source.rows.start() == 1 && opens_with_units(rows))
    {
        return Err(format!(
            "row {} looks like units, and not a record; say which is the `firstRow`",
            row.number
        ));
    }
    // Such as `(2 rows affected)`.
    let notes = rows.iter().rev().take_while(|row| row.cells.len() == 1).count();
    if headings > 1 && *source.rows.end() == u64::MAX && (1..rows.len()).contains(&notes) {
        return Err(format!(
            "row {} has no separator, so it looks like a note, and not a record; say which is the `lastRow`",
            rows[rows.len() - notes].number
        ));
    }
    let is_total =
        |text: &str| WORDS_FOR_A_TOTAL.iter().any(|word| is_same_name(text.trim_end_matches(':'), word));
    match rows.last().filter(|row| *source.rows.end() == u64::MAX && row.texts().next().is_some_and(is_total))
    {
        Some(row) => Err(format!(
            "row {} looks like a total, and not a record; say which is the `lastRow`",
            row.number
        )),
        None => Ok(()),
    }
}

/// All that the first row has is text, above columns of numbers.
fn opens_with_units(rows: &[Row]) -> bool {
    let [first, rest @ ..] = rows else { return false };
    let is_number = |cell: &String| cell.trim().parse::<f64>().is_ok();
    let mut filled = first.cells.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty());
    let is_unit = |(index, cell)| {
        !is_number(cell) && rest.iter().all(|row| row.cells.get(index).is_some_and(is_number))
    };
    first.cells.len() > 1 && !rest.is_empty() && filled.all(is_unit)
}

/// Takes off the first row that has all the named columns, and any title above it.
fn take_headings<'c>(
    rows: &mut Vec<Row>,
    columns: impl Iterator<Item = &'c Column>,
) -> Result<Vec<String>, String> {
    let names: Vec<&String> = columns
        .filter_map(|column| if let Column::Heading(name) = column { Some(name) } else { None })
        .collect();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let times = |row: &Row, name: &str| row.cells.iter().filter(|cell| is_same_name(cell, name)).count();
    let Some(index) = rows.iter().position(|row| names.iter().all(|name| times(row, name) > 0)) else {
        let nearest =
            rows.iter().rev().max_by_key(|row| names.iter().filter(|name| times(row, name) > 0).count());
        let lacking =
            names.iter().find(|name| nearest.is_none_or(|row| times(row, name) == 0)).map_or("", |name| name);
        let has = nearest.map(|row| format!("; row {} has {}", row.number, listed(&row.cells)));
        return Err(format!("no column is headed `{lacking}`{}", has.unwrap_or_default()));
    };
    if let Some(name) = names.iter().find(|name| times(&rows[index], name) > 1) {
        return Err(format!(
            "two columns of row {} are headed `{name}`; give its number",
            rows[index].number
        ));
    }
    let headings = rows.drain(..=index).next_back().map(|row| row.cells).unwrap_or_default();
    if rows.first().is_some_and(is_underline) {
        rows.remove(0);
    }
    // Files that are joined, and reports in pages, have them again.
    let is_again = |row: &Row| {
        let is_same =
            |(cell, heading): (&String, &String)| is_same_name(cell.trim_start_matches('\u{feff}'), heading);
        row.cells.len() == headings.len() && row.cells.iter().zip(&headings).all(is_same)
    };
    rows.retain(|row| headings.len() == 1 || !is_again(row));
    Ok(headings)
}

/// As SQL clients and Markdown draw under headings.
fn is_underline(row: &Row) -> bool {
    row.texts().all(|text| text.chars().all(|it| "-=:+".contains(it)))
        && row.texts().any(|text| text.len() > 2)
}
