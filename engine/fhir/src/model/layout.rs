//! The layout of the digest. The digest tool compiles this file too.
//!
//! A table is rows of little-endian `u16` columns, read in place, so nothing is decoded at start-up.
//! Rows of all four FHIR versions share the tables, and refer to each other by number.

/// An empty slot, a missing reference, or `*` as a maximum.
pub const NONE: u16 = u16::MAX;

/// `names.bin`: where each name lies in `names.txt`.
pub mod name {
    pub const START_LOW: usize = 0;
    pub const START_HIGH: usize = 1;
    pub const LENGTH: usize = 2;
    pub const COLUMNS: usize = 3;
}

/// `types.bin`: named types, and the anonymous type of each backbone element.
pub mod type_ {
    pub const NAME: usize = 0;
    pub const PATH: usize = 1;
    pub const BASE: usize = 2;
    pub const VERSION: usize = 3;
    pub const FLAGS: usize = 4;
    pub const FIRST_ELEMENT: usize = 5;
    pub const ELEMENT_COUNT: usize = 6;
    pub const COLUMNS: usize = 7;

    pub const PRIMITIVE: u16 = 1;
    pub const RESOURCE: u16 = 2;
    pub const BACKBONE: u16 = 4;
    pub const ABSTRACT: u16 = 8;
}

/// `elements.bin`: each type's elements, inherited ones included, in definition order.
pub mod element {
    pub const NAME: usize = 0;
    pub const MIN: usize = 1;
    pub const MAX: usize = 2;
    pub const FLAGS: usize = 3;
    pub const FIRST_FIELD: usize = 4;
    pub const FIELD_COUNT: usize = 5;
    pub const COLUMNS: usize = 6;

    pub const CHOICE: u16 = 1;
    pub const XML_ATTRIBUTE: u16 = 2;
    pub const SUMMARY: u16 = 4;
    pub const MODIFIER: u16 = 8;
}

/// `fields.bin`: one row for each type that an element can have, under the key that spells it
/// (`valueString`). A named type also has a row, owned by [`version_owner`].
pub mod field {
    pub const OWNER: usize = 0;
    pub const KEY: usize = 1;
    pub const NAME: usize = 2;
    pub const ELEMENT: usize = 3;
    pub const TYPE: usize = 4;
    pub const COLUMNS: usize = 5;
}

/// The size of `name-slots.bin`, a hash table of name numbers with linear probing.
pub const NAME_SLOTS: usize = 1 << 15;
/// The size of `field-slots.bin`, a hash table of field numbers with linear probing.
pub const FIELD_SLOTS: usize = 1 << 17;

const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Looks only at the length and both ends, which tell names apart well enough without a loop.
#[inline]
pub const fn name_slot(name: &[u8]) -> usize {
    let (head, tail) = match (name.first_chunk(), name.last_chunk(), name) {
        (Some(head), Some(tail), _) => (u32::from_le_bytes(*head), u32::from_le_bytes(*tail)),
        (_, _, [first, .., last]) => (*first as u32, *last as u32),
        _ => (0, 0),
    };
    let mixed = ((head as u64) << 32 | tail as u64).wrapping_add(name.len() as u64).wrapping_mul(MIXER);
    (mixed >> (64 - NAME_SLOTS.ilog2())) as usize
}

#[inline]
pub const fn field_slot(owner: u16, key: u16) -> usize {
    (((owner as u64) << 16 | key as u64).wrapping_mul(MIXER) >> (64 - FIELD_SLOTS.ilog2())) as usize
}

/// The owner of the fields that name the types of a version, numbered from 0 for STU3.
pub const fn version_owner(version: u16) -> u16 {
    NONE - 1 - version
}

/// Each archive of definitions holds lines of `KEY<tab>TEXT`, sorted by key and deflated in blocks. It opens
/// with a line of `FIRST KEY<tab>DEFLATED LENGTH` for each block, and then an empty line.
///
/// A key is a resource type, a space and a canonical URL, and its text is the resource in JSON. Or it
/// is this word, a space and a type's name, and its text lists the URLs of that type's search parameters.
pub const SEARCH_KEY: &str = "search";
