//! The line to a remote sandbox that a call works in. `js/sessions/` answers its questions.
//!
//! Unlike the user's callbacks, it takes several questions at once, carries bytes, and stays open
//! for as long as a job holds it.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::task::block_in_place;

use crate::{Call, Code, Result, state};

#[derive(Clone)]
pub struct Session {
    /// Tells this sandbox from every other of the process.
    pub id: Arc<str>,
    questions: mpsc::UnboundedSender<Question>,
}

pub struct Question {
    pub method: &'static str,
    pub request: Message,
    pub answer: oneshot::Sender<Result<Message>>,
}

/// JSON, and the bytes that go with it.
pub struct Message {
    pub json: String,
    pub bytes: Vec<u8>,
}

impl Session {
    /// The questions end when the last clone of the session is dropped.
    pub fn new(id: &str) -> (Self, mpsc::UnboundedReceiver<Question>) {
        let (questions, receiver) = mpsc::unbounded_channel();
        (Self { id: id.into(), questions }, receiver)
    }

    /// Sends a question at once, and gives a future of its answer.
    pub fn send<T: DeserializeOwned>(
        &self,
        method: &'static str,
        request: &Value,
        bytes: Vec<u8>,
    ) -> impl Future<Output = Result<(T, Vec<u8>)>> + use<T> {
        let (answer, receiver) = oneshot::channel();
        let request = Message { json: request.to_string(), bytes };
        // A question that nobody takes is dropped with its sender, which the receiver notices.
        let _ = self.questions.send(Question { method, request, answer });
        async move {
            let closed = |_| Code::Unavailable.error("The line to the session has closed.");
            let Message { json, bytes } = receiver.await.map_err(closed)??;
            let value = serde_json::from_str(&json).map_err(|error| {
                Code::Io.error(format!("Cannot use the session's answer to `{method}`: {error}."))
            })?;
            Ok((value, bytes))
        }
    }

    /// Blocks until the answer comes, or `call` stops.
    pub fn ask<T: DeserializeOwned>(
        &self,
        call: &Call,
        method: &'static str,
        request: &Value,
        bytes: Vec<u8>,
    ) -> Result<(T, Vec<u8>)> {
        call.check()?;
        let answer = self.send(method, request, bytes);
        let wait = async {
            tokio::select! {
                biased;
                answer = answer => answer,
                stop = call.stopped() => Err(match stop.code {
                    Code::Timeout => stop.code.error(format!("The session did not answer. {stop}")),
                    _ => stop,
                }),
            }
        };
        block_in_place(|| state::runtime().block_on(wait))
    }
}

impl Call {
    /// The sandbox that the call works in. With one, it must never touch the host.
    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    /// Whether the call waits for round trips, to a session or to the user's callbacks.
    pub fn is_remote(&self) -> bool {
        self.session.is_some() || self.has_callbacks()
    }
}
