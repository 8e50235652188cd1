//! Runs a parser on a thread of its own.
//!
//! The libraries cannot be interrupted, so the call stops waiting at its deadline, and the thread
//! ends at its next check. Only a few run at once, which bounds their memory and what calls that
//! have ended can leave running.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use toolbox_core::state::capacity;
use toolbox_core::{Call, shortage};

use crate::failure::{Failure, Outcome};

/// The parsers recurse as deep as their own limits allow. Only the part that is used takes memory.
const STACK_BYTES: usize = 16 << 20;
const ABORT_POLL: Duration = Duration::from_millis(10);

pub fn run<T: Send + 'static>(
    call: &Call,
    work: impl FnOnce(&Call) -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    let (slot, own_call) = (capacity().converters.take_blocking(1, call)?, call.clone());
    let (sender, receiver) = mpsc::channel();
    let thread = thread::Builder::new().name("toolbox-convert".into()).stack_size(STACK_BYTES);
    let started = thread.spawn(move || {
        let _slot = slot;
        let _ = sender.send(work(&own_call));
    });
    started.map_err(|_| shortage::no_thread())?;
    loop {
        match receiver.recv_timeout(ABORT_POLL) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => call.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::damaged("file", "its parser failed"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use toolbox_core::Code;

    use super::*;

    fn code(outcome: Outcome<()>) -> Code {
        outcome.err().unwrap().about("a file").code
    }

    #[test]
    fn a_parser_that_never_returns_does_not_hold_the_call() {
        let (release, held) = mpsc::channel::<()>();
        let call = Call::default().within(Duration::from_millis(20));
        let outcome = run(&call, move |_| held.recv().or(Ok(())));
        assert_eq!(code(outcome), Code::Timeout);
        drop(release);
    }

    #[test]
    fn a_panic_is_an_error_and_frees_its_slot() {
        for _ in 0..=capacity().sizes.converters {
            assert_eq!(code(run(&Call::default(), |_| panic!("on purpose"))), Code::NotText);
        }
    }
}
