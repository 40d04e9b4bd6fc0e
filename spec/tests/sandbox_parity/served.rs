//! `assay sandbox`, for as long as a test holds it.

use std::io::{BufRead, BufReader};

use assay_spec::{Process, Workspace};

pub struct Served {
    pub url: String,
    pub process: Process,
    _folder: Workspace,
}

impl Served {
    pub fn start(options: &[&str]) -> Served {
        let folder = Workspace::default();
        let mut process = Process::start(&mut folder.assay(&[&["sandbox", "--port", "0"], options].concat()));
        let mut url = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let served = Served { url: url.trim_end().to_owned(), process, _folder: folder };
        assert!(served.url.starts_with("http://127.0.0.1:"), "the sandbox did not start with {options:?}");
        served
    }
}
