//! Asking the user at the terminal for a manual verdict.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use assay_report::Progress;
use assay_runner::Person;
use assay_script::ManualVerdict;
use assay_transport::Interrupt;

const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(100);

pub struct Terminal<'a> {
    interrupt: &'a Interrupt,
    /// Scripts that run at once take turns to ask.
    turn: Mutex<()>,
}

impl<'a> Terminal<'a> {
    pub fn if_attended(interrupt: &'a Interrupt) -> Option<Terminal<'a>> {
        (io::stdin().is_terminal() && io::stderr().is_terminal())
            .then(|| Terminal { interrupt, turn: Default::default() })
    }

    /// Reads on another thread, since Ctrl-C does not end a read of the terminal.
    fn read_line(&self) -> Option<String> {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(io::stdin().lines().next().and_then(Result::ok)));
        loop {
            match receiver.recv_timeout(INTERRUPT_CHECK_INTERVAL) {
                Err(RecvTimeoutError::Timeout) if !self.interrupt.is_raised() => {}
                line => return line.ok().flatten(),
            }
        }
    }
}

impl Person for Terminal<'_> {
    fn ask(&self, question: &str) -> Option<ManualVerdict> {
        let _turn = self.turn.lock();
        Progress::clear_line();
        writeln!(io::stderr(), "\nManual check at {}", question.replace(char::is_control, " ")).ok()?;
        loop {
            write!(io::stderr(), "Your verdict (pass, fail, skip or stop): ").ok()?;
            let Some(answer) = self.read_line() else {
                return self.interrupt.is_raised().then_some(ManualVerdict::Stop);
            };
            match answer.trim().to_ascii_lowercase().as_str() {
                "pass" | "p" => return Some(ManualVerdict::Pass),
                "fail" | "f" => return Some(ManualVerdict::Fail),
                "skip" => return Some(ManualVerdict::Skip),
                "stop" => return Some(ManualVerdict::Stop),
                _ => {}
            }
        }
    }
}
