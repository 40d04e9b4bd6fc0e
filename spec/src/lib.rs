//! What the end-to-end tests and the benchmarks share.

mod binary;
pub mod database;
mod files;
mod hapi;
pub mod mllp;
pub mod needs;
pub mod outcome;
mod package;
mod peer;
mod process;
mod sandbox;
mod stub;
mod verdicts;
mod workspace;

pub use binary::{assay, binary, project};
pub use files::files_under;
pub use hapi::Hapi;
pub use package::{PackageFile, package_files};
pub use peer::Peer;
pub use process::Process;
pub use sandbox::ServedSandbox;
pub use stub::{Received, Reply, Stub};
pub use verdicts::traced;
pub use workspace::{Finished, Workspace, list};
