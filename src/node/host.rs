//! Carries a tool's questions to `js/host.ts`, and the answers back.

use std::sync::Arc;

use napi::Status;
use napi::bindgen_prelude::{FnArgs, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use tokio::sync::oneshot;

use crate::tool::Host;

type Question = FnArgs<(String, NativeReply)>;

/// Weak, so that only the call's own promise keeps the process alive.
pub type Answer = ThreadsafeFunction<Question, Unknown<'static>, Question, Status, false, true>;

/// Takes the answer to one question.
#[napi]
pub struct NativeReply(Option<oneshot::Sender<String>>);

#[napi]
impl NativeReply {
    #[napi(catch_unwind)]
    pub fn send(&mut self, result: Option<String>) {
        if let Some((sender, result)) = self.0.take().zip(result) {
            // The call may have ended in the meantime.
            let _ = sender.send(result);
        }
    }
}

pub fn connect(answer: Answer) -> Host {
    Arc::new(move |question, sender| {
        // If the JavaScript thread has ended, this drops the sender, which fails the question.
        let question = (question, NativeReply(Some(sender))).into();
        answer.call(question, ThreadsafeFunctionCallMode::NonBlocking);
    })
}
