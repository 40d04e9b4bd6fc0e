//! Work on several threads, with results in the order of the inputs.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};
use std::{io, thread};

use assay_validator::STACK_BYTES;

/// How far each worker may run ahead of the slowest input. This bounds the memory.
const LEAD: usize = 64;

/// Hands `consume` the results as they come. The workers stop when it returns.
pub fn map_in_order<I, R: Send, T>(
    inputs: impl Iterator<Item = I> + Send,
    workers: usize,
    work: impl Fn(I) -> R + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = R>) -> T,
) -> io::Result<T> {
    let (promises, in_order) = mpsc::sync_channel::<Receiver<R>>(workers.saturating_mul(LEAD).min(1 << 16));
    let source = Mutex::new(Some((inputs, promises)));
    let take = || {
        let mut source = source.lock().ok()?;
        let (inputs, promises) = source.as_mut()?;
        let (result, promise) = mpsc::sync_channel(1);
        let taken = inputs.next().filter(|_| promises.send(promise).is_ok());
        if taken.is_none() {
            *source = None;
        }
        Some((taken?, result))
    };
    thread::scope(|scope| {
        let mut results = in_order.into_iter().map_while(|promise| promise.recv().ok());
        for _ in 0..workers {
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                while let Some((input, result)) = take() {
                    let _ = result.send(work(input));
                }
            })?;
        }
        Ok(consume(&mut results))
    })
}
