use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Notify;

/// Tells a run, from any thread, that the user wants it to end.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<(AtomicBool, Notify)>);

impl Interrupt {
    pub fn raise(&self) {
        let (raised, waiting) = &*self.0;
        raised.store(true, Ordering::SeqCst);
        waiting.notify_waiters();
    }

    pub fn is_raised(&self) -> bool {
        self.0.0.load(Ordering::SeqCst)
    }

    pub(crate) async fn raised(&self) {
        let notified = self.0.1.notified();
        if !self.is_raised() {
            notified.await;
        }
    }
}
