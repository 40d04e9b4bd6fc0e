//! The sheet `Comparison`: a row for each test, with a column for each server.

use std::io::{self, Seek, Write};

use super::book::Book;
use super::sheet::{Cell, Layout};
use super::styles::Style;
use crate::compare::{Agreement, Comparison, Row};

pub struct Columns<'a> {
    headings: Vec<&'a str>,
    widths: Vec<usize>,
}

impl Columns<'_> {
    pub fn of(comparison: &Comparison) -> Columns<'_> {
        let servers = comparison.servers.iter().map(|server| (&*server.preset, 18));
        let before = [("Test", 56), ("Script", 28), ("Agreement", 18)];
        let (headings, widths) = before.into_iter().chain(servers).chain([("Details", 90)]).unzip();
        Columns { headings, widths }
    }

    pub fn layout(&self) -> Layout<'_> {
        Layout { name: "Comparison", tab: 1, widths: &self.widths, headings: &self.headings }
    }
}

pub fn write(book: &mut Book<impl Write + Seek>, comparison: &Comparison) -> io::Result<()> {
    for row in &comparison.rows {
        let agreement = match row.agreement {
            Agreement::ResultsDiffer => "results differ",
            Agreement::ResponsesDiffer => "responses differ",
            Agreement::Same => "alike",
        };
        let mut cells =
            Vec::from([&*row.name, &row.script, agreement].map(|it| Cell::text(Style::Prose, it)));
        cells.extend(row.cells.iter().map(|cell| match cell {
            None => Cell::text(Style::Prose, "absent"),
            Some(it) if it.not_claimed.is_some() => Cell::text(Style::Status(it.result), "not claimed"),
            Some(it) => Cell::status(it.result),
        }));
        cells.push(Cell::text(Style::Prose, details(comparison, row)));
        book.row(0, &cells)?;
    }
    Ok(())
}

fn details(comparison: &Comparison, row: &Row) -> String {
    let said = comparison.servers.iter().zip(&row.cells).filter_map(|(server, cell)| {
        let cell = cell.as_ref().filter(|cell| !cell.message.is_empty())?;
        Some(format!("{}: {}", server.preset, cell.message))
    });
    let unlisted = (row.unlisted() > 0).then(|| format!("and {} more", row.unlisted()));
    Vec::from_iter(said.chain(comparison.differences_of(row)).chain(unlisted)).join("\n")
}
