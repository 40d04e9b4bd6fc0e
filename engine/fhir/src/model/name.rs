//! Names, interned in one table common to all FHIR versions.

use std::fmt;

use super::Table;
use super::layout::{self, NAME_SLOTS, NONE, name};

static TEXT: &str = include_str!("../../digest/names.txt");
static NAMES: Table<{ name::COLUMNS }> = Table(include_bytes!("../../digest/names.bin"));
static SLOTS: Table<1> = Table(include_bytes!("../../digest/name-slots.bin"));

/// The name of an element or type in any FHIR version. Comparing two is comparing two numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(pub(crate) u16);

impl Name {
    /// `None` if no version has an element or type of that name.
    #[inline]
    pub const fn lookup(text: &str) -> Option<Name> {
        let mut slot = layout::name_slot(text.as_bytes());
        loop {
            match SLOTS.cell(slot, 0) {
                NONE => return None,
                number if Name(number).is_spelled(text.as_bytes()) => return Some(Name(number)),
                _ => slot = (slot + 1) % NAME_SLOTS,
            }
        }
    }

    /// For constants, where a misspelling fails the build: `const ID: Name = Name::known("id");`
    ///
    /// # Panics
    /// If no version has that name.
    pub const fn known(text: &str) -> Name {
        Name::lookup(text).expect("no FHIR version has this name")
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        let (start, length) = self.place();
        &TEXT[start..start + length]
    }

    /// Names that only one document has are numbered from here.
    #[inline]
    pub(crate) const fn count() -> u32 {
        NAMES.rows() as u32
    }

    #[inline]
    const fn place(self) -> (usize, usize) {
        let row = self.0 as usize;
        let start =
            (NAMES.cell(row, name::START_HIGH) as usize) << 16 | NAMES.cell(row, name::START_LOW) as usize;
        (start, NAMES.cell(row, name::LENGTH) as usize)
    }

    /// Slices have no `==` in a `const fn`.
    #[inline]
    const fn is_spelled(self, mut text: &[u8]) -> bool {
        let (start, length) = self.place();
        if length != text.len() {
            return false;
        }
        let mut own = TEXT.as_bytes().split_at(start).1;
        while let (Some((a, text_rest)), Some((b, own_rest))) =
            (text.split_first_chunk(), own.split_first_chunk())
        {
            if u32::from_le_bytes(*a) != u32::from_le_bytes(*b) {
                return false;
            }
            (text, own) = (text_rest, own_rest);
        }
        while let ([a, text_rest @ ..], [b, own_rest @ ..]) = (text, own) {
            if *a != *b {
                return false;
            }
            (text, own) = (text_rest, own_rest);
        }
        true
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
