//! The type model: small handles into tables that are read in place from the binary.

mod definitions;
mod layout;
mod name;
mod system_type;
mod types;

pub use definitions::DefinitionKind;
pub use name::Name;
pub use system_type::SystemType;
pub(crate) use types::Field;
pub use types::{Element, Type};

/// Rows of `COLUMNS` little-endian `u16`s.
struct Table<const COLUMNS: usize>(&'static [u8]);

impl<const COLUMNS: usize> Table<COLUMNS> {
    #[inline]
    const fn cell(&self, row: usize, column: usize) -> u16 {
        let at = (row * COLUMNS + column) * 2;
        u16::from_le_bytes([self.0[at], self.0[at + 1]])
    }

    #[inline]
    const fn rows(&self) -> usize {
        self.0.len() / (COLUMNS * 2)
    }
}
