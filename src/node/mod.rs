//! The bindings. JSON text crosses the boundary: it is about twice as fast as napi's value
//! conversion, and never yields a `BigInt`. `js/native.ts` types the other side.

mod host;

use std::cell::OnceCell;
use std::sync::Arc;

use napi::bindgen_prelude::{External, Function, Object};
use napi::{Env, Error};
use napi_derive::napi;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::tool::{Code, Conversation, Instance, Limits, Request, ToolError, schema};
use crate::tools;

thread_local! {
    /// Cancelled when this JavaScript thread ends, so that a terminated worker's calls end too.
    static SHUTDOWN: OnceCell<CancellationToken> = const { OnceCell::new() };
}

/// A tool with its options applied.
#[napi]
pub struct NativeTool(Arc<Instance>);

#[napi]
impl NativeTool {
    #[napi(constructor, catch_unwind)]
    pub fn new(name: String, options: String) -> napi::Result<Self> {
        Ok(Self(Arc::new(tools::find(&name)?.create(&options)?)))
    }

    #[napi(catch_unwind)]
    pub fn describe(&self) -> String {
        let mut facts = json!(self.0.definition);
        facts["description"] = json!(self.0.description);
        facts.to_string()
    }

    #[napi(catch_unwind)]
    pub fn input_schema(&self) -> String {
        self.0.input_schema().to_string()
    }

    /// Gives the input as the tool would take it, or throws.
    #[napi(catch_unwind)]
    pub fn repair(&self, input: String) -> napi::Result<String> {
        Ok(self.0.check_input(&input)?.to_string())
    }

    /// Starts a call, and gives a promise of its result.
    #[napi(catch_unwind)]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        input: String,
        read_env: Function<'_, (), String>,
        conversation: Option<&External<Arc<Conversation>>>,
        abort: Option<&NativeAbort>,
        host: Option<&host::NativeHost>,
    ) -> napi::Result<Object<'env>> {
        let request = Request {
            input,
            conversation: conversation.map(|handle| Arc::clone(handle)).unwrap_or_default(),
            abort: abort.map_or_else(|| new_token(env), |abort| Ok(abort.0.clone()))?,
            host: host.map(host::NativeHost::connect),
        };
        let unreadable = |error: Error| {
            Code::Internal.error(format!("Cannot read the server's process.env: {}", error.reason))
        };
        let (deferred, promise) = env.create_deferred()?;
        let read_env = || read_env.call(()).map_err(unreadable);
        self.0.start(request, read_env, |outcome| deferred.resolve(|_| Ok(outcome?)));
        Ok(promise)
    }
}

/// Aborts one call. napi's own `AbortSignal` keeps an entry per call for the signal's lifetime.
#[napi]
pub struct NativeAbort(CancellationToken);

#[napi]
impl NativeAbort {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env) -> napi::Result<Self> {
        new_token(env).map(Self)
    }

    #[napi(catch_unwind)]
    pub fn abort(&self) {
        self.0.cancel();
    }
}

#[napi(catch_unwind)]
pub fn new_conversation() -> External<Arc<Conversation>> {
    External::new(Arc::default())
}

/// Every tool's types and facts, for the generators and the schema test.
#[napi(catch_unwind)]
pub fn catalog() -> String {
    json!({
        "tools": tools::all().map(|tool| tool.document()).collect::<Vec<_>>(),
        "limits": schema::named::<Limits>(false),
        "errorCodes": schema::named::<Code>(true),
    })
    .to_string()
}

fn new_token(env: &Env) -> napi::Result<CancellationToken> {
    SHUTDOWN.with(|shutdown| {
        if shutdown.get().is_none() {
            let token = shutdown.get_or_init(CancellationToken::new);
            env.add_env_cleanup_hook(token.clone(), |token| token.cancel())?;
        }
        Ok(shutdown.get_or_init(CancellationToken::new).child_token())
    })
}

/// The message is the error as JSON, from which JavaScript makes its own `ToolError`.
impl From<ToolError> for Error {
    fn from(error: ToolError) -> Self {
        Self::from_reason(json!(error).to_string())
    }
}
