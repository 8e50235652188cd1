//! What a call offers to work that takes long, or outlives it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::{Call, json};

/// Longer than any server runs.
const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// Who is calling a tool that remembers jobs or files.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Caller {
    pub scope: Option<String>,
    /// A number that the calls of one step of a model share.
    pub step: Option<u64>,
    /// The jobs that the conversation's earlier results name. Only a listing gets them.
    pub job_ids: Vec<String>,
}

impl Call {
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// The user's option `timeoutMs`.
    pub fn chosen_timeout(&self) -> Option<Duration> {
        self.chosen_timeout
    }

    /// The same call with its deadline `timeout` after its start, be that earlier or later.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, ..self.clone() }
    }

    /// A call with no deadline, which only [`Self::cancel`] and the end of the JavaScript thread stop.
    pub fn detached(&self) -> Self {
        Self { abort: self.shutdown.child_token(), timeout: FOR_EVER, ..Self::default() }
    }

    /// A call for work that must be seen through. Only the end of the JavaScript thread aborts it,
    /// and it has what is left of this call's time, or `grace` if that is more.
    pub fn finishing(&self, grace: Duration) -> Self {
        let timeout = self.timeout.max(self.started.elapsed() + grace);
        Self { abort: self.shutdown.child_token(), timeout, ..self.clone() }
    }

    pub fn cancel(&self) {
        self.abort.cancel();
    }

    /// Whether the user has asked for preliminary results.
    pub fn takes_updates(&self) -> bool {
        self.updates.is_some()
    }

    /// Sends a preliminary result. It is dropped if the reader is still busy with the last.
    pub fn send_update(&self, update: &impl Serialize) {
        if let (Some(updates), Ok(update)) = (&self.updates, json::to_string(update)) {
            updates(update, oneshot::channel().0);
        }
    }
}
