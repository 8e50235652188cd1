//! `http_post` and `http_request`, whose requests may change things.

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbox_core::{Aliases, Call, Code, Effect, Execution, Fields, Result, Text, Tool, ToolError};
use toolbox_net::{Request, UrlPolicy};

use super::bytes_to_fill;
use super::output::{self, Output};
use crate::tools::web::{UrlOptions, reach};

const ERRORS: &[Code] = &[Code::UrlNotAllowed, Code::Unavailable, Code::BadResponse];

pub struct HttpPost(UrlPolicy);

pub struct HttpRequest {
    policy: UrlPolicy,
    methods: Vec<HttpMethod>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum HttpMethod {
    Get,
    Head,
    Options,
    Post,
    Put,
    Patch,
    Delete,
}

impl HttpMethod {
    fn name(self) -> String {
        json!(self).as_str().unwrap_or_default().into()
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct RequestOptions {
    /// The methods that `http_request` may use. Without any, the toolkit lacks that tool.
    #[serde(default)]
    methods: Vec<HttpMethod>,
    #[serde(flatten)]
    urls: UrlOptions,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PostInput {
    #[schemars(length(min = 1, max = 16384))]
    url: String,
    /// Sent exactly as it is.
    body: Option<String>,
    /// Default: JSON if the body is, else plain text.
    #[schemars(length(min = 1, max = 256))]
    content_type: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RequestInput {
    method: HttpMethod,
    #[serde(flatten)]
    message: PostInput,
    /// Up to 50, such as "If-Match: \"v1\"". No credentials.
    #[serde(default)]
    #[schemars(length(max = 50), inner(length(max = 8192)))]
    headers: Vec<String>,
}

impl Tool for HttpPost {
    const NAME: &str = "http_post";
    const EFFECT: Effect = Effect::Writes;
    const ERRORS: &[Code] = ERRORS;
    const EXECUTION: Execution = Execution::Graceful;
    const JSON_FIELDS: &[&str] = &["body"];
    const READS_ENV: bool = true;
    type Options = UrlOptions;
    type Input = PostInput;
    type Output = Output;

    fn new(options: UrlOptions) -> Result<Self> {
        options.policy().map(Self)
    }

    fn description(&self) -> String {
        format!(
            "Send an HTTP POST request. Never repeat one that may have worked. {}",
            reach(&self.0)
        )
    }

    async fn run(&self, message: PostInput, call: &Call) -> Result<Output> {
        let input = RequestInput { method: HttpMethod::Post, message, headers: Vec::new() };
        send(&self.0, input, call).await
    }

    fn text(result: &Value, text: &mut Text) {
        output::write(result, text);
    }
}

impl Tool for HttpRequest {
    const NAME: &str = "http_request";
    const EFFECT: Effect = Effect::Destroys;
    const ERRORS: &[Code] = ERRORS;
    const EXECUTION: Execution = Execution::Graceful;
    const JSON_FIELDS: &[&str] = &["body"];
    const READS_ENV: bool = true;
    type Options = RequestOptions;
    type Input = RequestInput;
    type Output = Output;

    fn new(RequestOptions { methods, urls }: RequestOptions) -> Result<Self> {
        Ok(Self { policy: urls.policy()?, methods })
    }

    fn description(&self) -> String {
        let (methods, reach) = (self.method_names(), reach(&self.policy));
        format!(
            "Send an HTTP request: only {methods}. Never repeat a change that may have worked. {reach}"
        )
    }

    async fn run(&self, input: RequestInput, call: &Call) -> Result<Output> {
        if !self.methods.contains(&input.method) {
            let message = format!("`method` must be one of: {}.", self.method_names());
            return Err(Code::InvalidInput.error(message));
        }
        send(&self.policy, input, call).await
    }

    fn text(result: &Value, text: &mut Text) {
        output::write(result, text);
    }

    /// Headers usually come as an object, which some providers cannot take in a schema.
    fn accept_aliases(Aliases(input): &mut Aliases) {
        if let Some(Value::String(method)) = input.get_mut("method") {
            method.make_ascii_uppercase();
        }
        let Some(headers) = input.get_mut("headers") else { return };
        let line = |name: &str, value: &Value| match value {
            Value::String(text) => json!(format!("{name}: {text}")),
            other => json!(format!("{name}: {other}")),
        };
        if let Some(parsed) = headers.as_str().and_then(|text| serde_json::from_str(text).ok()) {
            *headers = parsed;
        }
        if let Value::Object(fields) = headers {
            *headers = fields.iter().map(|(name, value)| line(name, value)).collect();
        }
        for pair in headers.as_array_mut().into_iter().flatten().filter(|it| it.is_object()) {
            *pair = line(pair.text("name"), &pair["value"]);
        }
    }
}

impl HttpRequest {
    fn method_names(&self) -> String {
        self.methods.iter().map(|method| method.name()).collect::<Vec<_>>().join(", ")
    }
}

async fn send(policy: &UrlPolicy, input: RequestInput, call: &Call) -> Result<Output> {
    let RequestInput { method, message: PostInput { url, body, content_type }, headers } = input;
    let method = method.name();
    let mut request = Request::new(&method, policy.parse(&url)?).max_bytes(bytes_to_fill(call));
    for line in &headers {
        request = policy.add_header(request, line)?;
    }
    let is_safe = request.is_safe();
    // Models fill an unused field with "".
    if let Some(body) = body.filter(|body| !body.is_empty() || !is_safe) {
        let named = content_type.or_else(|| policy.content_type(&request));
        let kind = named.as_deref().unwrap_or_else(|| usual_type(&body));
        request = request.body(kind, as_form(kind, &body)?.unwrap_or(body))?;
    }
    let reply = policy.send(request, call).await.map_err(|error| match error.code {
        // Only a request that never left the queue is told when to try again.
        Code::Timeout if error.retryable && error.retry_after_ms.is_none() && !is_safe => {
            unconfirmed()
        }
        _ => error,
    })?;
    // Even a reply that is not text is a result: an error would invite a second request.
    Ok(Output::new(&reply, &method, call))
}

/// An object that is sent as a form, encoded as one.
fn as_form(content_type: &str, body: &str) -> Result<Option<String>> {
    let is_form =
        content_type.to_ascii_lowercase().starts_with("application/x-www-form-urlencoded");
    let Some(Ok(Value::Object(fields))) = is_form.then(|| serde_json::from_str(body)) else {
        return Ok(None);
    };
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    for (name, value) in &fields {
        match value {
            Value::String(text) => form.append_pair(name, text),
            Value::Number(_) | Value::Bool(_) => form.append_pair(name, &value.to_string()),
            _ => {
                let message = format!("`{name}` is not text. Give a nested form as a=1&b[c]=2.");
                return Err(Code::InvalidInput.error(message));
            }
        };
    }
    Ok(Some(form.finish()))
}

/// What opens like JSON is sent as JSON, so that the server can say what is wrong with it.
fn usual_type(body: &str) -> &'static str {
    let is_json =
        body.trim_start().starts_with("{\"") || serde_json::from_str::<IgnoredAny>(body).is_ok();
    if is_json { "application/json" } else { "text/plain; charset=utf-8" }
}

fn unconfirmed() -> ToolError {
    let message = "No reply came in time. The request may have taken effect, so check before sending it again.";
    ToolError { retryable: false, ..Code::Timeout.error(message) }
}
