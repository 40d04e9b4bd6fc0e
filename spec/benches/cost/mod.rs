//! What one run of a program costs.

#![allow(dead_code, reason = "each benchmark reads its own part")]

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

pub struct Cost {
    pub wall: Duration,
    /// The process's own, user and system, on all its threads.
    pub cpu: Duration,
    pub peak_bytes: u64,
}

impl Cost {
    /// The program must exit with this code, so that a run that went wrong is never timed.
    pub fn of(command: &mut Command, code: i32) -> Cost {
        let started = Instant::now();
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("the tool starts");
        let used = child.wait4().expect("the tool ends");
        assert_eq!(used.status.code(), Some(code), "{command:?}");
        Cost {
            wall: started.elapsed(),
            cpu: used.rusage.utime + used.rusage.stime,
            peak_bytes: used.rusage.maxrss,
        }
    }

    pub fn median(costs: impl IntoIterator<Item = Cost>) -> Cost {
        let mut costs = Vec::from_iter(costs);
        costs.sort_by_key(|cost| cost.cpu);
        costs.swap_remove(costs.len() / 2)
    }

    pub fn cpu_ms(&self) -> f64 {
        self.cpu.as_secs_f64() * 1e3
    }

    pub fn megabytes(&self) -> f64 {
        self.peak_bytes as f64 / 1e6
    }
}
