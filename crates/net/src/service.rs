//! Talking to a known service: its key, its endpoints, and its failures in words for a model.

mod salvage;

use std::time::Duration;

use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use reqwest::header::{ACCEPT, HeaderValue, USER_AGENT};
use serde::de::DeserializeOwned;
use serde_json::Value;
use toolbox_core::budget::clip;
use toolbox_core::{Call, Code, Result, ToolError, state};
use toolbox_secrets::Mask;
use url::Url;

use crate::client::{Network, Reach};
use crate::retry::retrying;
use crate::{Fault, Reply, Request, Service, failure, pace, text};

const MAX_DETAIL_CHARS: usize = 400;
const MAX_NOTES: usize = 6;

/// For `Tool::ERRORS`.
pub const KEYLESS_ERRORS: &[Code] = KEYED_ERRORS.split_at(2).1;
pub const KEYED_ERRORS: &[Code] = &[
    Code::MissingKey,
    Code::Unauthorized,
    Code::RateLimited,
    Code::Blocked,
    Code::Unavailable,
    Code::BadResponse,
    Code::NotFound,
];

/// What is fixed about a service.
pub struct Api {
    /// As messages call it.
    pub name: &'static str,
    pub origin: &'static str,
    pub auth: Auth,
    /// Where the key is looked for, in order, when no `apiKey` is given.
    pub key_variables: &'static [&'static str],
    pub needs_key: bool,
    /// Finds the failure in a reply. It falls back on [`Fault::of_reply`] itself.
    pub fault: fn(&Reply) -> Option<Fault>,
}

/// Where the key goes.
#[derive(Clone, Copy)]
pub enum Auth {
    None,
    Bearer,
    /// A header, named in lower case.
    Header(&'static str),
    Query(&'static str),
}

impl Api {
    /// A service without a key, whose statuses mean what they usually do.
    pub const fn new(name: &'static str, origin: &'static str) -> Self {
        Self {
            name,
            origin,
            auth: Auth::None,
            key_variables: &[],
            needs_key: false,
            fault: Fault::of_reply,
        }
    }

    pub const fn key(self, auth: Auth, key_variables: &'static [&'static str]) -> Self {
        Self { auth, key_variables, needs_key: true, ..self }
    }

    pub const fn optional_key(self, auth: Auth, variables: &'static [&'static str]) -> Self {
        Self { needs_key: false, ..self.key(auth, variables) }
    }

    pub const fn faults(self, fault: fn(&Reply) -> Option<Fault>) -> Self {
        Self { fault, ..self }
    }
}

/// One call's connection to a service.
pub struct Session<'a> {
    api: &'a Api,
    service: &'a Service,
    call: &'a Call,
    base: Url,
    key: Option<&'a str>,
    auth: Auth,
    gap: Option<Duration>,
    notes: Mutex<Vec<String>>,
}

impl Service {
    /// Finds the key, or fails with `missing_key`.
    pub fn open<'a>(&'a self, api: &'a Api, call: &'a Call) -> Result<Session<'a>> {
        let env = call.env()?;
        let from_env = || api.key_variables.iter().find_map(|name| env.get(name));
        // A key read from a file often ends in a line break.
        let key = self.api_key.as_deref().or_else(from_env).map(str::trim);
        let key = key.filter(|key| !key.is_empty() && !matches!(api.auth, Auth::None));
        let name = api.name;
        if key.is_none() && api.needs_key {
            let variables = api.key_variables.join(" or ");
            return Err(Code::MissingKey.error(match self.api_key {
                None => format!("{name} needs a key. The user must set {variables}, or `apiKey`."),
                Some(_) => format!(
                    "{name} needs a key, and `apiKey` is empty or undefined. The user must give it \
                     a value, or leave it out to use {variables}."
                ),
            }));
        }
        if key.is_some_and(|key| !key.bytes().all(|byte| matches!(byte, b' '..=b'~'))) {
            return Err(Code::InvalidConfig.error(format!(
                "The key for {name} holds a line break or a character that is not ASCII. The user \
                 must copy it again."
            )));
        }
        let own = || Url::parse(api.origin).expect("an API's origin is a URL");
        let base = self.base_url.clone().unwrap_or_else(own);
        let notes = Mutex::default();
        Ok(Session { api, service: self, call, base, key, auth: api.auth, gap: None, notes })
    }
}

impl<'a> Session<'a> {
    pub fn key(&self) -> Option<&'a str> {
        self.key
    }

    /// For a service where the kind of key decides how it is sent.
    pub fn auth(self, auth: Auth) -> Self {
        Self { auth, ..self }
    }

    /// For a service with several hosts. `baseUrl` still wins.
    pub fn at(self, origin: Url) -> Self {
        Self { base: self.service.base_url.clone().unwrap_or(origin), ..self }
    }

    /// Keeps `gap` between all requests of the process that have this host and key.
    pub fn paced(self, gap: Duration) -> Self {
        Self { gap: Some(gap), ..self }
    }

    pub fn get(&self, path: &str) -> Request {
        Request::get(self.url(path))
    }

    pub fn post(&self, path: &str) -> Request {
        Request::post(self.url(path))
    }

    /// Sends `request`, with retries if it is repeatable, and fails on any fault in the reply.
    pub async fn send(&self, request: Request) -> Result<Reply> {
        let request = self.signed(request);
        let may_retry = request.is_repeatable && self.service.retries;
        retrying(self.call, may_retry, || self.attempt(request.clone()), |_| None).await
    }

    /// As [`Self::send`], for a reply in JSON.
    pub async fn json<T: DeserializeOwned>(&self, mut request: Request) -> Result<T> {
        request.headers.entry(ACCEPT).or_insert(HeaderValue::from_static("application/json"));
        let reply = self.send(request).await?;
        let text = reply.text();
        let reply = serde_json::from_str(&text).map_err(|error| {
            let problem = match text.trim_start().chars().next() {
                None => "the reply is empty".into(),
                Some('<') => "the reply is an HTML page, not JSON".into(),
                Some(_) => error.to_string(),
            };
            self.error(Fault::new(Code::BadResponse, problem))
        })?;
        self.read(reply)
    }

    /// Gives a reply its type. Entries that cannot be read are left out, with a note.
    pub fn read<T: DeserializeOwned>(&self, reply: Value) -> Result<T> {
        let unreadable = |problem| self.error(Fault::new(Code::BadResponse, problem));
        let (read, dropped) = salvage::read(reply).map_err(unreadable)?;
        if dropped > 0 {
            self.note(format!("Entries that could not be read were left out: {dropped}"));
        }
        Ok(read)
    }

    /// Keeps a sentence for the result, such as that the service changed the query. As it may quote
    /// the service, it loses the key and is kept short.
    pub fn note(&self, text: impl AsRef<str>) {
        let text = text::squeeze(&self.mask(text.as_ref()));
        let note = format!("{}.", clip(text.trim_end_matches('.'), MAX_DETAIL_CHARS));
        let mut notes = self.notes.lock();
        if notes.len() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Notes the service's own words, if `message` holds any.
    pub fn note_warning(&self, message: &Value) {
        if let Some(message) = message.as_str().filter(|message| !message.trim().is_empty()) {
            self.note(format!("{} says: {message}", self.api.name));
        }
    }

    /// Notes the query that the service says it ran, if that is another than the one `asked`.
    pub fn note_rewrite(&self, asked: &str, ran: &Value) {
        let plain = |query: &str| text::squeeze(query).to_lowercase();
        if let Some(ran) = ran.as_str().filter(|ran| !ran.is_empty() && plain(ran) != plain(asked))
        {
            self.note(format!("{} changed the query to: {ran}", self.api.name));
        }
    }

    pub fn notes(&self) -> Vec<String> {
        self.notes.lock().clone()
    }

    /// Converts a reply's entries, dropping those that lead nowhere. If that is all of them, the
    /// service has changed or failed, which must not look like an empty result.
    pub fn usable<Entry, T>(
        &self,
        entries: impl IntoIterator<Item = Entry>,
        convert: impl Fn(Entry) -> Option<T>,
    ) -> Result<Vec<T>> {
        let converted: Vec<_> = entries.into_iter().map(convert).collect();
        if !converted.is_empty() && converted.iter().all(Option::is_none) {
            return Err(self.error(Fault::new(Code::BadResponse, "none of its results is usable")));
        }
        Ok(converted.into_iter().flatten().collect())
    }

    /// Words a fault. Any text from the service must pass through here, which removes the key.
    pub fn error(&self, fault: Fault) -> ToolError {
        self.worded(fault, "")
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url
    }

    fn signed(&self, mut request: Request) -> Request {
        if let Some(user_agent) = &self.service.user_agent {
            request.headers.insert(USER_AGENT, user_agent.clone());
        }
        let (name, value) = match (self.auth, self.key) {
            (Auth::None, _) | (_, None) => return request,
            (Auth::Query(name), Some(key)) => return request.query(name, key),
            (Auth::Bearer, Some(key)) => ("authorization", format!("Bearer {key}")),
            (Auth::Header(name), Some(key)) => (name, key.to_owned()),
        };
        let mut value = HeaderValue::try_from(value).expect("the key is printable ASCII");
        value.set_sensitive(true);
        request.headers.insert(name, value);
        request
    }

    async fn attempt(&self, request: Request) -> Result<Reply> {
        if let Some(gap) = self.gap {
            let quota = format!("{} {}", failure::host(&self.base), self.key.unwrap_or_default());
            pace::turn(quota, gap).await;
        }
        let stay = |left: &Url, next: &mut Request| {
            if left.origin() == next.url.origin() {
                return Ok(());
            }
            let detail = format!("a redirect to {}", next.url.origin().ascii_serialization());
            let advice = "Redirects to another origin are not followed. Check `baseUrl`, if set.";
            Err(self.error(Fault::new(Code::BadResponse, detail).advise(advice)))
        };
        let network = state::process::<Network>();
        let mut reply = request.follow(&network, Reach::Any, self.call, stay).await?;
        // A tool may send its next request while it still has this reply.
        reply.loans.clear();
        if reply.truncated && reply.is_success() {
            let detail = format!("more than {} MiB", reply.body.len() >> 20);
            return Err(self.error(Fault::new(Code::TooLarge, detail)));
        }
        let Some(mut fault) = (self.api.fault)(&reply) else { return Ok(reply) };
        fault.wait = reply.retry_after().or(fault.wait);
        if fault.code == Code::Unauthorized && self.key.is_none() {
            fault.code = Code::Blocked;
        }
        let status =
            if reply.is_success() { String::new() } else { format!(" (HTTP {})", reply.status) };
        Err(self.worded(fault, &status))
    }

    fn worded(&self, fault: Fault, status: &str) -> ToolError {
        let (problem, usual_advice) = match fault.code {
            Code::InvalidInput => ("refused the request", "Change the input and try again."),
            Code::InvalidConfig => {
                ("cannot be used as set up", "The user must check the settings.")
            }
            Code::Unauthorized => ("refused the key", "The user must check the key and its plan."),
            Code::RateLimited => ("is limiting requests", "Wait before trying again."),
            Code::Blocked => ("blocked the request", "Use another tool, or try much later."),
            Code::NotFound => ("could not find it", "Check the input, and `baseUrl` if it is set."),
            Code::TooLarge => ("hit a size limit", "Ask for less."),
            Code::Unavailable => ("is unavailable", "Try again later."),
            _ => ("gave an unexpected reply", "Try again later, or use another tool."),
        };
        // Cutting comes last, or half a key could be left.
        let detail = text::squeeze(&self.mask(&fault.detail));
        let detail = clip(detail.trim_end_matches('.'), MAX_DETAIL_CHARS);
        let colon = if detail.is_empty() { "" } else { ": " };
        let advice = fault.advice.unwrap_or(usual_advice);
        let name = self.api.name;
        let mut error =
            fault.code.error(format!("{name} {problem}{status}{colon}{detail}. {advice}"));
        error.retryable &= !fault.is_lasting;
        fault.wait.into_iter().fold(error, ToolError::retry_after)
    }

    /// Removes the key and the password of `baseUrl`, in each form that they were sent in.
    fn mask(&self, text: &str) -> String {
        let password =
            self.base.password().map(|text| percent_decode_str(text).decode_utf8_lossy());
        let mask = Mask::of_keys(self.key.into_iter().chain(password.as_deref()));
        mask.map(|mask| mask.apply(text.as_bytes())).unwrap_or_default()
    }
}
