//! Gathers the answer to a query, within the limits.

use crate::{Error, ErrorKind};

/// The most rows in all the result sets of one query.
pub const MAX_ROWS: usize = 1_000_000;
/// The most memory that the values of one query may take.
pub(crate) const MAX_BYTES: usize = 512 << 20;

pub(crate) type Row = Vec<Option<String>>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResultSet {
    /// Empty for a statement that returns no rows.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
    /// For a statement that returns no rows, how many it matched, if the database says.
    pub affected: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Results {
    pub sets: Vec<ResultSet>,
    rows: usize,
    bytes: usize,
}

impl Results {
    pub fn start_set(&mut self, columns: Vec<String>) {
        self.sets.push(ResultSet { columns, ..ResultSet::default() });
    }

    pub fn add_count(&mut self, affected: Option<u64>) {
        self.sets.push(ResultSet { affected, ..ResultSet::default() });
    }

    pub fn add_row(&mut self, row: Row) -> Result<(), Error> {
        self.rows += 1;
        self.bytes += size_of_val(&row[..]) + row.iter().flatten().map(String::len).sum::<usize>();
        if self.rows > MAX_ROWS {
            return Err(too_large(&format!("{MAX_ROWS} rows")));
        }
        if self.bytes > MAX_BYTES {
            return Err(too_many_bytes());
        }
        if let Some(set) = self.sets.last_mut() {
            set.rows.push(row);
        }
        Ok(())
    }
}

pub(crate) fn too_many_bytes() -> Error {
    too_large(&format!("{} MiB", MAX_BYTES >> 20))
}

fn too_large(limit: &str) -> Error {
    Error::new(ErrorKind::TooLarge, format!("the answer has more than {limit}: select fewer rows or columns"))
}

/// People keep messages and documents in blobs, so one that is text is given as text.
pub(crate) fn text_or_hex(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|binary| hex::encode(binary.as_bytes()))
}
