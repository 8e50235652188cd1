//! Makes a burst of commands wait in turn, so that the server does not run out of descriptors
//! or threads.

use toolbox_core::capacity::Loan;
use toolbox_core::state::capacity;
use toolbox_core::{Call, Result};

/// Waits until another command may start. The turn lasts until it is dropped. A session's command
/// needs none: it takes no descriptors here, and the dispatcher has queued its call.
pub async fn turn(call: &Call) -> Result<Option<Loan>> {
    if call.session().is_some() {
        return Ok(None);
    }
    capacity().commands.take(1, call).await.map(Some)
}

/// Waits for a thread to start a command on. A session may never answer, so its starts count with
/// its file calls.
pub async fn turn_to_start(call: &Call) -> Result<Loan> {
    match call.session() {
        Some(_) => capacity().remote_calls.take(1, call).await,
        None => capacity().launches.take(1, call).await,
    }
}
