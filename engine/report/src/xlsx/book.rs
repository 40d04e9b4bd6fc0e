//! The workbook's archive. Rows go into it as they come, and what lists the sheets goes last.

use std::io::{self, BufWriter, Seek, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::sheet::{self, Cell, Layout};
use super::styles;

/// An archive's entry ends at 4 GiB, unless it has a form that not every Excel reads.
const MOST_SHEET_BYTES: usize = 3 << 30;
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

pub struct Book<'a, W: Write + Seek> {
    archive: BufWriter<ZipWriter<W>>,
    rows_per_sheet: u32,
    /// In the order in which they were written. The last is open.
    sheets: Vec<Sheet<'a>>,
}

struct Sheet<'a> {
    layout: Layout<'a>,
    /// Among those of its layout, from 1.
    number: usize,
    rows: u32,
    bytes: usize,
}

impl Sheet<'_> {
    fn name(&self) -> String {
        if self.number > 1 {
            format!("{} {}", self.layout.name, self.number)
        } else {
            self.layout.name.into()
        }
    }
}

impl<'a, W: Write + Seek> Book<'a, W> {
    pub fn new(out: W, rows_per_sheet: u32) -> Self {
        let archive = BufWriter::with_capacity(64 * 1024, ZipWriter::new(out));
        Book { archive, rows_per_sheet: rows_per_sheet.max(2), sheets: Vec::new() }
    }

    pub fn begin(&mut self, layout: Layout<'a>) -> io::Result<()> {
        self.end_sheet()?;
        let number = 1 + self.sheets.iter().filter(|sheet| sheet.layout.name == layout.name).count();
        self.sheets.push(Sheet { layout, number, rows: 0, bytes: 0 });
        self.part(&format!("xl/worksheets/sheet{}.xml", self.sheets.len()), &layout.start())?;
        if layout.headings.is_empty() {
            return Ok(());
        }
        self.row(0, &layout.headings.iter().map(|heading| Cell::heading(heading)).collect::<Vec<_>>())
    }

    /// `level` is its depth in the outline.
    pub fn row(&mut self, level: u8, cells: &[Cell]) -> io::Result<()> {
        let is_full = |sheet: &&Sheet| sheet.rows >= self.rows_per_sheet || sheet.bytes > MOST_SHEET_BYTES;
        if let Some(full) = self.sheets.last().filter(is_full) {
            self.begin(full.layout)?;
        }
        let Some(sheet) = self.sheets.last_mut() else { return Ok(()) };
        sheet.rows += 1;
        let xml = sheet.layout.row(sheet.rows, level, cells);
        sheet.bytes += xml.len();
        self.archive.write_all(xml.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end_sheet()?;
        let mut tabs: Vec<(usize, &Sheet)> = (1..).zip(&self.sheets).collect();
        tabs.sort_by_key(|(_, sheet)| sheet.layout.tab);
        let each = |item: &dyn Fn(usize, &Sheet) -> String| -> String {
            tabs.iter().map(|(id, sheet)| item(*id, sheet)).collect()
        };
        let sheets =
            each(&|id, sheet| format!(r#"<sheet name="{}" sheetId="{id}" r:id="sheet{id}"/>"#, sheet.name()));
        let tables = tabs.iter().enumerate().filter(|(_, (_, sheet))| !sheet.layout.headings.is_empty());
        let titles = tables.map(|(tab, (_, sheet))| {
            format!(
                r#"<definedName name="_xlnm.Print_Titles" localSheetId="{tab}">'{}'!$1:$1</definedName>"#,
                sheet.name()
            )
        });
        let titles = format!("<definedNames>{}</definedNames>", titles.collect::<String>());
        let links =
            each(&|id, _| link(&format!("sheet{id}"), "worksheet", &format!("worksheets/sheet{id}.xml")));
        let types = each(&|id, _| media_type(&format!("worksheets/sheet{id}"), "worksheet"));
        let list = |links: String| {
            format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{links}</Relationships>"#)
        };

        let namespaces = format!(r#"xmlns="{}" xmlns:r="{RELATIONSHIPS}""#, sheet::NAMESPACE);
        let views = "<bookViews><workbookView/></bookViews>";
        self.part(
            "xl/workbook.xml",
            &format!("<workbook {namespaces}>{views}<sheets>{sheets}</sheets>{titles}</workbook>"),
        )?;
        self.part("xl/styles.xml", &styles::xml())?;
        self.part("xl/_rels/workbook.xml.rels", &list(links + &link("styles", "styles", "styles.xml")))?;
        self.part("_rels/.rels", &list(link("workbook", "officeDocument", "xl/workbook.xml")))?;
        let types = [
            r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#,
            r#"<Default Extension="xml" ContentType="application/xml"/>"#,
            &media_type("workbook", "sheet.main"),
            &media_type("styles", "styles"),
            &types,
        ];
        self.part(
            "[Content_Types].xml",
            &format!(r#"<Types xmlns="{PACKAGE}/content-types">{}</Types>"#, types.concat()),
        )?;
        self.archive.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?.flush()
    }

    fn end_sheet(&mut self) -> io::Result<()> {
        let end = self.sheets.last().map(|sheet| sheet.layout.end(sheet.rows));
        self.archive.write_all(end.unwrap_or_default().as_bytes())
    }

    fn part(&mut self, name: &str, start: &str) -> io::Result<()> {
        self.archive.flush()?;
        self.archive.get_mut().start_file(name, SimpleFileOptions::default().compression_level(Some(2)))?;
        write!(self.archive, "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n{start}")
    }
}

fn link(id: &str, kind: &str, target: &str) -> String {
    format!(r#"<Relationship Id="{id}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>"#)
}

fn media_type(part: &str, kind: &str) -> String {
    format!(r#"<Override PartName="/xl/{part}.xml" ContentType="{MEDIA_TYPE}.{kind}+xml"/>"#)
}
