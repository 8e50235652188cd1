//! The programs of a `dockerSession`, for `js/sessions/docker-process.ts`.

use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::{Buffer, Object};
use napi_derive::napi;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolbox_core::{Call, Code, Environment, Result};

use super::{NativeAbort, parse, promise, thrown};
use crate::tools::docker::exec::{Container, Exec};

#[napi]
pub struct NativeContainer(Arc<Container>);

#[napi]
impl NativeContainer {
    #[napi(constructor, catch_unwind)]
    pub fn new(name: String, socket: Option<String>) -> napi::Result<Self> {
        Ok(Self(Arc::new(Container::new(&name, socket.as_deref()).map_err(thrown)?)))
    }

    /// Gives a promise of a [`NativeExec`], which `abort` closes. `variables` only find the daemon.
    #[napi(catch_unwind)]
    pub fn exec<'env>(
        &self,
        env: &'env Env,
        settings: String,
        variables: String,
        abort: &NativeAbort,
    ) -> napi::Result<Object<'env>> {
        let (container, closed) = (Arc::clone(&self.0), abort.0.clone());
        let settings = parse(Some(settings))?.unwrap_or_default();
        promise(env, async move {
            let call = Call::from(Environment::parse(&variables));
            let exec = unless(&closed, container.exec(&settings, &call)).await?;
            let exec = Arc::new(Mutex::new(Some(Arc::new(exec))));
            let (held, is_closed) = (Arc::downgrade(&exec), closed.clone());
            // The garbage collector would close the connection too late.
            tokio::spawn(async move {
                is_closed.cancelled().await;
                held.upgrade().map(|exec| exec.lock().take());
            });
            Ok(NativeExec { exec, closed, detached: CancellationToken::new() })
        })
    }
}

#[napi]
pub struct NativeExec {
    exec: Arc<Mutex<Option<Arc<Exec>>>>,
    closed: CancellationToken,
    detached: CancellationToken,
}

#[napi]
impl NativeExec {
    /// Gives a promise of what has come of both streams, or of null at their end.
    #[napi(catch_unwind)]
    pub fn read<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let (exec, closed, detached) = (self.open(), self.closed.clone(), self.detached.clone());
        promise(env, async move {
            let exec = exec?;
            let streams = tokio::select! {
                biased;
                streams = unless(&closed, exec.read()) => streams?,
                () = detached.cancelled() => Some(Default::default()),
            };
            Ok(streams.map(|streams| Vec::from(streams.map(Buffer::from))))
        })
    }

    /// From now on `read` does not wait, because its open promise would keep the process alive.
    #[napi(catch_unwind)]
    pub fn detach(&self) {
        self.detached.cancel();
    }

    /// Without `bytes`, closes the input.
    #[napi(catch_unwind)]
    pub fn write<'env>(&self, env: &'env Env, bytes: Option<&[u8]>) -> napi::Result<Object<'env>> {
        let (exec, closed, bytes) = (self.open(), self.closed.clone(), bytes.map(Vec::from));
        promise(env, async move { unless(&closed, exec?.write(bytes)).await })
    }

    #[napi(catch_unwind)]
    pub fn exit_code<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let (exec, closed) = (self.open(), self.closed.clone());
        promise(env, async move { unless(&closed, exec?.exit_code()).await })
    }

    fn open(&self) -> Result<Arc<Exec>> {
        self.exec.lock().clone().ok_or_else(is_closed)
    }
}

async fn unless<T>(closed: &CancellationToken, work: impl Future<Output = Result<T>>) -> Result<T> {
    closed.run_until_cancelled(work).await.unwrap_or_else(|| Err(is_closed()))
}

fn is_closed() -> toolbox_core::ToolError {
    Code::Unavailable.error("The connection to the command is closed.")
}
