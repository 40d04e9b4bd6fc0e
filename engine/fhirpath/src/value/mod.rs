//! The system values that need more than a Rust primitive. They know nothing of elements.

pub(crate) mod decimal;
mod quantity;
mod temporal;
mod temporal_math;
mod unit;

pub(crate) use quantity::CalendarUnit;
pub use quantity::Quantity;
pub use temporal::Temporal;
pub(crate) use temporal::{Precision, TemporalKind};

/// One end of the range of values that an imprecise value stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Boundary {
    Low,
    High,
}
