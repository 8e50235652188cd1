//! The bindings. JSON text crosses the boundary: it is about twice as fast as napi's value
//! conversion, and never yields a `BigInt`. `js/binding/native.ts` types the other side.

mod callbacks;
mod docker;
mod session;
mod sqlite;

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use napi::bindgen_prelude::{External, Object, ToNapiValue};
use napi::{Env, Error};
use napi_derive::napi;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio_util::sync::CancellationToken;
use toolbox_core::{
    Code, Environment, Instance, Limits, Request, ToolError, TypeMap, conversation, schema, state,
};

use crate::tools;

thread_local! {
    /// Cancelled when this JavaScript thread ends, so that a terminated worker's calls end too.
    static SHUTDOWN: OnceCell<CancellationToken> = const { OnceCell::new() };
    /// What this thread's collector has been told that conversations hold.
    static REPORTED_BYTES: Cell<i64> = const { Cell::new(0) };
}

/// A tool with its options applied.
#[napi]
pub struct NativeTool(Arc<Instance>);

#[napi]
impl NativeTool {
    #[napi(constructor, catch_unwind)]
    pub fn new(name: String, options: String) -> napi::Result<Self> {
        let instance = tools::find(&name).and_then(|definition| definition.create(&options));
        Ok(Self(Arc::new(instance.map_err(thrown)?)))
    }

    /// Starts anew with other options. This frees at once what a dropped handle would hold until
    /// the next garbage collection.
    #[napi(catch_unwind)]
    pub fn reconfigure(&mut self, options: String) -> napi::Result<()> {
        self.0 = Arc::new(self.0.definition.create(&options).map_err(thrown)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn describe(&self) -> String {
        let mut facts = json!(self.0.definition);
        facts["description"] = json!(self.0.description);
        facts["takesRoot"] = json!(self.0.takes_root);
        facts.to_string()
    }

    #[napi(catch_unwind)]
    pub fn input_schema(&self) -> String {
        self.0.published_schema().to_string()
    }

    #[napi(catch_unwind)]
    pub fn to_text(&self, result: String) -> napi::Result<String> {
        self.0.to_text(&result).map_err(thrown)
    }

    /// Gives the input as the tool would take it, or throws.
    #[napi(catch_unwind)]
    pub fn repair(&self, input: String) -> napi::Result<String> {
        Ok(self.0.check_input(&input).map_err(thrown)?.to_string())
    }

    /// Starts a call, and gives a promise of its result.
    #[napi(catch_unwind)]
    #[allow(clippy::too_many_arguments, reason = "napi takes handles only as arguments")]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        request: NativeRequest,
        conversation: Option<&External<Arc<TypeMap>>>,
        abort: Option<&NativeAbort>,
        callbacks: Option<&callbacks::NativeCallbacks>,
        updates: Option<&callbacks::NativeCallbacks>,
        session: Option<&session::NativeSession>,
    ) -> napi::Result<Object<'env>> {
        let request = Request {
            input: request.input,
            history: parse(request.history)?,
            env: request.env.as_deref().map(Environment::parse),
            conversation: conversation.map(|handle| Arc::clone(handle)),
            abort: abort.map_or_else(|| new_token(env), |abort| Ok(abort.0.clone()))?,
            callbacks: callbacks.map(callbacks::NativeCallbacks::connect),
            updates: updates.map(callbacks::NativeCallbacks::connect),
            session: session.and_then(session::NativeSession::take),
            is_preview: request.preview.unwrap_or_default(),
            caller: parse(request.caller)?.unwrap_or_default(),
            shutdown: shutdown_token(env)?,
        };
        let (deferred, promise) = env.create_deferred()?;
        self.0.start(request, |outcome| deferred.resolve(|_| outcome.map_err(thrown)));
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn is_busy(&self) -> bool {
        self.0.is_busy()
    }

    /// Ends what the tool's calls have left running, and gives a promise of that.
    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        self.0.close(|| deferred.resolve(|_| Ok(())));
        Ok(promise)
    }
}

/// The parts of a call that are plain data.
#[napi(object)]
pub struct NativeRequest {
    pub input: String,
    pub env: Option<String>,
    pub history: Option<String>,
    pub caller: Option<String>,
    pub preview: Option<bool>,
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
pub fn new_conversation(env: &Env) -> napi::Result<External<Arc<TypeMap>>> {
    // The collector runs as memory grows, and ended conversations are freed only when it does.
    let bytes = conversation::bytes_of_runs() as i64;
    let change = bytes - REPORTED_BYTES.replace(bytes);
    if change != 0 {
        env.adjust_external_memory(change)?;
    }
    Ok(External::new(Arc::default()))
}

#[napi(catch_unwind)]
pub fn end_scope(handle: &External<Arc<TypeMap>>) {
    conversation::end_scope(handle);
}

#[napi(catch_unwind)]
pub fn use_scope(handle: &External<Arc<TypeMap>>) {
    conversation::use_scope(handle);
}

/// For the text of an error that one of the user's callbacks threw.
#[napi(catch_unwind)]
pub fn mask_passwords(text: String) -> String {
    toolbox_secrets::mask_passwords(&text)
}

/// The writes, edits and deletes that a patch amounts to, as pairs of a tool's name and its input.
#[napi(catch_unwind)]
pub fn equivalent_calls(patch: String) -> String {
    json!(tools::files::patch::equivalent_calls(&patch)).to_string()
}

/// The folders that hold none of a project's own secrets.
#[napi(catch_unwind)]
pub fn folders_without_secrets() -> Vec<&'static str> {
    toolbox_secrets::SKIPPED_FOLDERS.to_vec()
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

/// Runs `work` on the shared runtime, until it ends or this JavaScript thread does.
fn promise<T: ToNapiValue + Send + 'static>(
    env: &Env,
    work: impl Future<Output = toolbox_core::Result<T>> + Send + 'static,
) -> napi::Result<Object<'_>> {
    let (shutdown, (deferred, promise)) = (shutdown_token(env)?, env.create_deferred()?);
    state::runtime().spawn(async move {
        if let Some(outcome) = shutdown.run_until_cancelled(work).await {
            deferred.resolve(|_| outcome.map_err(thrown));
        }
    });
    Ok(promise)
}

fn parse<T: DeserializeOwned>(json: Option<String>) -> napi::Result<Option<T>> {
    let value = json.as_deref().map(serde_json::from_str).transpose();
    value.map_err(|error| Error::from_reason(error.to_string()))
}

fn new_token(env: &Env) -> napi::Result<CancellationToken> {
    Ok(shutdown_token(env)?.child_token())
}

fn shutdown_token(env: &Env) -> napi::Result<CancellationToken> {
    SHUTDOWN.with(|shutdown| {
        if shutdown.get().is_none() {
            let token = shutdown.get_or_init(CancellationToken::new);
            env.add_env_cleanup_hook(token.clone(), |token| token.cancel())?;
        }
        Ok(shutdown.get_or_init(CancellationToken::new).clone())
    })
}

/// The message is the error as JSON, from which JavaScript makes its own `ToolError`.
fn thrown(error: ToolError) -> Error {
    Error::from_reason(json!(error).to_string())
}
