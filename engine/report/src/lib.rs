//! Shows a run: on the console, and as HTML, JSON, JUnit, Excel and FHIR TestReports. Everything here reads
//! events, live or from the record, and knows nothing of how the results were made.

pub mod baseline;
pub mod compare;
pub mod console;
pub mod html;
pub mod json;
pub mod junit;
pub mod style;
pub mod test_report;
pub mod text;
pub mod xlsx;

mod cases;
mod error;
mod explain;
mod findings;
mod formats;
mod page;
mod progress;
mod run;
mod streamed;
mod tally;

pub use error::ReportError;
pub use formats::{FORMATS, Format, Output, Results};
pub use progress::Progress;
pub use run::{Run, tell_apart};
pub use tally::{Tally, exit_code};
