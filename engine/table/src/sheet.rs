//! Excel's and OpenDocument's spreadsheets.

use std::io::Cursor;

use calamine::{Data, Dimensions, Range, Reader, SheetVisible, Sheets};
use chrono::NaiveTime;

use crate::{Row, is_same_name};

/// The sheet of this name, or else the first that is shown and has anything in it.
pub fn read_sheet(workbook: Vec<u8>, name: Option<&str>) -> Result<Vec<Row>, String> {
    let unreadable = |cause| format!("it is no spreadsheet that can be read: {cause}");
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(workbook)).map_err(unreadable)?;
    for sheet in workbook.sheets_metadata().to_vec() {
        if name.map_or(sheet.visible == SheetVisible::Visible, |name| is_same_name(&sheet.name, name)) {
            let mut values = workbook.worksheet_range(&sheet.name).map_err(unreadable)?;
            let merged = match &mut workbook {
                Sheets::Xlsx(own) => own.worksheet_merge_cells(&sheet.name).and_then(Result::ok),
                Sheets::Xls(own) => own.worksheet_merge_cells(&sheet.name),
                _ => None,
            };
            merged.iter().flatten().for_each(|area| fill_down(&mut values, area));
            let rows = rows(&values, &workbook.worksheet_formula(&sheet.name).unwrap_or_default());
            if name.is_some() || !rows.is_empty() {
                return Ok(rows);
            }
        }
    }
    let missing = |name| Err(format!("it has no sheet `{name}`, only {}", workbook.sheet_names().join(", ")));
    name.map_or(Ok(Vec::new()), missing)
}

/// A cell that is merged over several rows belongs to each, and is stored only in the first.
fn fill_down(values: &mut Range<Data>, merged: &Dimensions) {
    let (Some(value), Some((bottom, _))) = (values.get_value(merged.start).cloned(), values.end()) else {
        return;
    };
    let (top, column) = merged.start;
    // A tall row is made by merging all of its cells, and is still one row.
    let has_more = |values: &Range<Data>, row: u32| {
        let cells = values.start().map(|(first, _)| &values[(row - first) as usize]);
        cells.into_iter().flatten().any(|cell| *cell != Data::Empty)
    };
    for row in (top..=merged.end.0.min(bottom)).skip(1) {
        if has_more(values, row) {
            values.set_value((row, column), value.clone());
        }
    }
}

fn rows(values: &Range<Data>, formulas: &Range<String>) -> Vec<Row> {
    let (Some((top, _)), Some((bottom, right))) = (
        values.start().into_iter().chain(formulas.start()).min(),
        values.end().into_iter().chain(formulas.end()).reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))),
    ) else {
        return Vec::new();
    };
    let row = |index: u32| {
        let mut row = Row::new(u64::from(index) + 1, Vec::new());
        for column in 0..=right {
            let value = values.get_value((index, column)).unwrap_or(&Data::Empty);
            let fault = match (value, formulas.get_value((index, column))) {
                (Data::Error(error), _) => Some(format!("is the error {error}")),
                (Data::Empty, Some(formula)) if !formula.is_empty() => {
                    Some("is a formula that was never calculated; open the file and save it".to_owned())
                }
                _ => None,
            };
            row.faults.extend(fault.map(|fault| (column as usize, fault)));
            row.cells.push(cell_text(value));
        }
        row
    };
    (top..=bottom).map(row).filter(Row::has_text).collect()
}

/// Dates and times are written as ISO 8601 has them.
fn cell_text(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60)
        }
        Data::DateTime(time) if let Some(time) = time.as_datetime() => time
            .format(if time.time() == NaiveTime::MIN { "%Y-%m-%d" } else { "%Y-%m-%dT%H:%M:%S" })
            .to_string(),
        // Excel shows 15 digits, and so hides the error in a sum such as 0.1 + 0.2.
        Data::Float(number) if number.fract() != 0.0 => {
            format!("{number:.14e}").parse().unwrap_or(*number).to_string()
        }
        other => other.to_string(),
    }
}
