//! The XML of a sheet, its rows and their cells. Text is always a string, and never a formula.

use std::borrow::Cow;
use std::fmt::Write;

use assay_record::Verdict;

use super::styles::Style;

pub const NAMESPACE: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
/// In UTF-16 code units.
pub const LONGEST_TEXT: usize = 32_767;
const MOST_LINE_FEEDS: usize = 253;
const CUT: &str = " … cut here, since a cell holds at most 32,767 characters";

/// A row shows this many lines. A cell's whole text appears when it is selected.
const MOST_LINES: usize = 14;
const LINE_POINTS: usize = 14;

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub name: &'static str,
    /// Its place among the tabs.
    pub tab: u8,
    /// In characters.
    pub widths: &'a [usize],
    /// With these it is a table: they stay in view, and have filters.
    pub headings: &'a [&'a str],
}

pub struct Cell<'a> {
    value: Value<'a>,
    style: Style,
}

enum Value<'a> {
    Text(Cow<'a, str>),
    Number(f64),
}

impl<'a> Cell<'a> {
    pub fn text(style: Style, text: impl Into<Cow<'a, str>>) -> Cell<'a> {
        Cell { value: Value::Text(text.into()), style }
    }

    pub fn heading(text: &'a str) -> Cell<'a> {
        Cell::text(Style::Heading, text)
    }

    pub fn status(verdict: Verdict) -> Cell<'a> {
        Cell::text(Style::Status(verdict), verdict.as_str())
    }

    pub fn count(count: usize) -> Cell<'a> {
        Cell { value: Value::Number(count as f64), style: Style::Count }
    }

    pub fn time(micros: Option<u64>) -> Cell<'a> {
        let value = micros.map_or(Value::Text("".into()), |micros| Value::Number(micros as f64 / 1e6));
        Cell { value, style: Style::Seconds }
    }
}

impl Layout<'_> {
    pub fn start(&self) -> String {
        let view = match self.headings {
            [] => r#"<sheetView showGridLines="0" workbookViewId="0"/>"#,
            _ => {
                r#"<sheetView workbookViewId="0"><pane xSplit="2" ySplit="1" topLeftCell="C2" activePane="bottomRight" state="frozen"/></sheetView>"#
            }
        };
        let outline = if self.headings.is_empty() { "" } else { r#" outlineLevelRow="3""# };
        let column = |(at, width)| format!(r#"<col min="{at}" max="{at}" width="{width}" customWidth="1"/>"#);
        let columns: String = (1..).zip(self.widths).map(column).collect();
        format!(
            r#"<worksheet xmlns="{NAMESPACE}"><sheetPr><outlinePr summaryBelow="0"/><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews>{view}</sheetViews><sheetFormatPr defaultRowHeight="15"{outline}/><cols>{columns}</cols><sheetData>"#
        )
    }

    pub fn end(&self, rows: u32) -> String {
        let last = self.headings.len().checked_sub(1).map(column_name);
        let filter = last.map(|last| format!(r#"<autoFilter ref="A1:{last}{rows}"/>"#)).unwrap_or_default();
        format!(
            r#"</sheetData>{filter}<pageMargins left="0.4" right="0.4" top="0.5" bottom="0.5" header="0.3" footer="0.3"/><pageSetup orientation="landscape" fitToHeight="0"/></worksheet>"#
        )
    }

    pub fn row(&self, number: u32, level: u8, cells: &[Cell]) -> String {
        let (mut xml, mut lines) = (String::new(), 1);
        for ((column, Cell { value, style }), width) in (0..).map(column_name).zip(cells).zip(self.widths) {
            _ = write!(xml, r#"<c r="{column}{number}" s="{}""#, style.index());
            match value {
                Value::Number(number) => _ = write!(xml, "><v>{number}</v></c>"),
                Value::Text(text) if text.is_empty() => xml += "/>",
                Value::Text(text) => {
                    let text = fitted(text);
                    lines = lines.max(style.lines(&text, *width, MOST_LINES));
                    xml += r#" t="inlineStr"><is><t xml:space="preserve">"#;
                    push_escaped(&mut xml, &text);
                    xml += "</t></is></c>";
                }
            }
        }
        let outline = if level > 0 { format!(r#" outlineLevel="{level}""#) } else { String::new() };
        let height = lines * LINE_POINTS + 4;
        format!(r#"<row r="{number}" ht="{height}" customHeight="1"{outline}>{xml}</row>"#)
    }
}

/// `A` for 0, and `AA` after `Z`.
fn column_name(index: usize) -> String {
    let mut name = (index / 26).checked_sub(1).map(column_name).unwrap_or_default();
    name.extend(('A'..='Z').nth(index % 26));
    name
}

/// Excel breaks a line only at a line feed, so one follows each carriage return that has none.
fn fitted(text: &str) -> Cow<'_, str> {
    let text = match text.contains('\r') {
        true => Cow::from(text.replace("\r\n", "\r").replace('\r', "\r\n")),
        false => text.into(),
    };
    let text = match text.match_indices('\n').nth(MOST_LINE_FEEDS - 1) {
        // The text is worth more than its layout, so the rest runs on.
        Some((at, _)) => {
            Cow::from(text[..=at].to_owned() + &text[at + 1..].replace("\r\n", "\r").replace('\n', " "))
        }
        None => text,
    };
    if text.len() <= LONGEST_TEXT || text.encode_utf16().count() <= LONGEST_TEXT {
        return text;
    }
    let mut units = CUT.encode_utf16().count();
    let has_room = |character: &char| {
        units += character.len_utf16();
        units <= LONGEST_TEXT
    };
    text.chars().take_while(has_room).chain(CUT.chars()).collect()
}

/// What XML cannot hold is written as `_x000D_`, so text that looks like that is escaped too.
fn push_escaped(xml: &mut String, text: &str) {
    let looks_escaped = |rest: &[u8]| matches!(rest, [b'_', b'x', digits @ ..] if digits.iter().take(4).filter(|it| it.is_ascii_hexdigit()).count() == 4);
    for (index, character) in text.char_indices() {
        match character {
            '&' => *xml += "&amp;",
            '<' => *xml += "&lt;",
            '>' => *xml += "&gt;",
            '_' if looks_escaped(&text.as_bytes()[index..]) => *xml += "_x005F_",
            '\t' | '\n' => xml.push(character),
            '\0'..='\x1F' | '\u{FFFE}' | '\u{FFFF}' => _ = write!(xml, "_x{:04X}_", u32::from(character)),
            _ => xml.push(character),
        }
    }
}
