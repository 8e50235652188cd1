//! Carries the questions of a call, and of the job that it leaves, to `js/sessions/line.ts`.

use std::collections::HashMap;
use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{Buffer, Object};
use napi_derive::napi;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use toolbox_core::session::{Message, Question};
use toolbox_core::{Code, Result, Session};

use super::promise;

#[napi]
pub struct NativeSession {
    /// Until the call takes it.
    session: Mutex<Option<Session>>,
    line: Arc<Line>,
}

struct Line {
    questions: tokio::sync::Mutex<UnboundedReceiver<Question>>,
    askers: Mutex<Askers>,
    detached: CancellationToken,
}

#[derive(Default)]
struct Askers {
    count: u32,
    waiting: HashMap<u32, oneshot::Sender<Result<Message>>>,
}

#[napi(object)]
pub struct NativeQuestion {
    pub id: u32,
    pub method: String,
    pub request: String,
    pub bytes: Buffer,
}

#[napi]
impl NativeSession {
    #[napi(constructor, catch_unwind)]
    pub fn new(id: String) -> Self {
        let (session, questions) = Session::new(&id);
        let (askers, detached) = Default::default();
        let line = Line { questions: questions.into(), askers, detached };
        Self { session: Some(session).into(), line: Arc::new(line) }
    }

    /// Gives a promise of the next questions, or of null once there will be no more.
    #[napi(catch_unwind)]
    pub fn next<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let line = Arc::clone(&self.line);
        promise(env, async move {
            let (mut questions, mut taken) = (line.questions.lock().await, Vec::new());
            let is_closed = tokio::select! {
                biased;
                count = questions.recv_many(&mut taken, usize::MAX) => count == 0,
                () = line.detached.cancelled() => false,
            };
            let numbered = taken.into_iter().map(|question| line.askers.lock().add(question));
            Ok((!is_closed).then(|| numbered.collect::<Vec<_>>()))
        })
    }

    /// From now on `next` does not wait, because its open promise would keep the process alive.
    #[napi(catch_unwind)]
    pub fn detach(&self) {
        self.take();
        self.line.detached.cancel();
    }

    #[napi(catch_unwind)]
    pub fn answer(&self, id: u32, json: String, bytes: Option<&[u8]>) {
        self.settle(id, Ok(Message { json, bytes: bytes.unwrap_or_default().to_vec() }));
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, id: u32, code: String, message: String) {
        let code = serde_json::from_value(code.into()).unwrap_or(Code::Internal);
        self.settle(id, Err(code.error(message)));
    }
}

impl NativeSession {
    pub fn take(&self) -> Option<Session> {
        self.session.lock().take()
    }

    fn settle(&self, id: u32, answer: Result<Message>) {
        if let Some(asker) = self.line.askers.lock().waiting.remove(&id) {
            // It may have stopped waiting.
            let _ = asker.send(answer);
        }
    }
}

impl Askers {
    fn add(&mut self, Question { method, request, answer }: Question) -> NativeQuestion {
        self.count = self.count.wrapping_add(1);
        self.waiting.insert(self.count, answer);
        let Message { json, bytes } = request;
        NativeQuestion { id: self.count, method: method.into(), request: json, bytes: bytes.into() }
    }
}
