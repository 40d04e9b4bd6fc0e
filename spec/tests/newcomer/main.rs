//! What somebody with no server and no scripts meets first.

mod check;
mod convert;
mod init;
mod schemas;
mod shipped;
mod slips;

use assay_spec::{Finished, Workspace};

fn command(workspace: &Workspace, arguments: &[&str]) -> Finished {
    workspace.finished(workspace.assay(arguments).output().unwrap())
}
