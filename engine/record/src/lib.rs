//! The events of a run and their storage. The runner writes them and the reports read them.

mod claims;
mod draft;
mod event;
mod exchange;
mod lines;
mod login;
mod mask;
mod merge;
mod performance;
mod private;
mod reader;
mod scope;
mod script_tests;
mod spelling;
mod verdict;
mod withhold;
mod writer;

pub use claims::{NOT_CLAIMED, NOT_IN_STATEMENT};
pub use draft::{Draft, hidden_file_beside, replaceable, write_file};
pub use event::{
    ActionKind, ActionResult, Event, Excerpt, Location, Notice, NoticeKind, Phase, RunEnd, RunStart,
    ScriptEnd, ScriptStart, TestResult, Undo, Waiting,
};
pub use exchange::{Exchange, ExchangeId, Indexed, Message, Purpose, STANDARD_ERROR, StepId};
pub use mask::{MASK, Masker, is_secret_name};
pub use merge::{MergeError, merge};
pub use performance::{Performance, Written};
pub use private::{create_private_file, create_private_folder};
pub use reader::{Record, RecordError, ScriptRecord};
pub use scope::{Scope, Shard};
pub use script_tests::Tests;
pub use verdict::{Totals, Verdict};
pub use withhold::WITHHELD;
pub use writer::{Observer, Recorder};

/// The version of the record's files.
pub const FORMAT: u32 = 1;

const EVENTS_FILE: &str = "events.jsonl";
/// Its run holds the lock alone, and then its readers share it.
const LOCK_FILE: &str = "lock";
const EXCHANGES_FILE: &str = "exchanges.log";
