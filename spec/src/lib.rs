//! What the end-to-end tests and the benchmarks share.

mod binary;
pub mod needs;

pub use binary::{assay, binary, project};
