//! What went wrong, as an error code: for a status, and for a request that got no reply.

use std::error::Error;
use std::time::Duration;

use serde_json::Value;
use toolbox_core::{Code, ToolError, shortage};
use url::{Position, Url};

use crate::{Reply, Request};

/// Where services put the words of an error, in order of preference.
const MESSAGE_PLACES: &[&str] = &[
    "/error/message",
    "/error/detail",
    "/error/info",
    "/detail/error",
    "/detail/0/msg",
    "/errors/0/message",
    "/reason",
    "/message",
    "/error",
    "/detail",
];

/// A failure that a reply reports. A [`Session`](super::Session) words it and removes the key.
pub struct Fault {
    pub code: Code,
    /// The service's own words, if any.
    pub detail: String,
    /// What to try next, in place of the usual advice for the code.
    pub advice: Option<&'static str>,
    /// How long to wait, where that is not in `Retry-After`.
    pub wait: Option<Duration>,
    /// Whether trying again soon is pointless, though the code suggests otherwise.
    pub is_lasting: bool,
}

impl Fault {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), advice: None, wait: None, is_lasting: false }
    }

    /// A fault with the message that the reply holds. An HTML page holds none worth quoting.
    pub fn quoting(code: Code, reply: &Reply) -> Self {
        let detail = match reply.value() {
            Value::Null => Some(reply.text().into_owned()).filter(|text| !text.contains('<')),
            body => MESSAGE_PLACES
                .iter()
                .find_map(|place| body.pointer(place)?.as_str())
                .map(str::to_owned),
        };
        Self::new(code, detail.unwrap_or_default())
    }

    /// What the status alone says.
    pub fn of_status(reply: &Reply) -> Option<Self> {
        let fault = Self::quoting(Self::code_of(reply.status)?, reply);
        Some(match reply.status {
            402 => fault.out_of_quota(),
            407 => {
                fault.advise("The user must give the proxy's user name and password in its URL.")
            }
            _ => fault,
        })
    }

    /// What the status says, or else an `error` field inside a success.
    pub fn of_reply(reply: &Reply) -> Option<Self> {
        Self::of_status(reply).or_else(|| {
            let has_error = !matches!(reply.value()["error"], Value::Null | Value::Bool(false));
            has_error.then(|| Self::quoting(Code::BadResponse, reply))
        })
    }

    /// The one mapping from statuses to codes. `None` for a success.
    pub fn code_of(status: u16) -> Option<Code> {
        Some(match status {
            200..300 => return None,
            400 | 414 | 422 => Code::InvalidInput,
            401 | 403 => Code::Unauthorized,
            402 | 429 => Code::RateLimited,
            404 | 410 => Code::NotFound,
            407 => Code::InvalidConfig,
            413 => Code::TooLarge,
            451 => Code::Blocked,
            408 | 425 | 500.. => Code::Unavailable,
            _ => Code::BadResponse,
        })
    }

    pub fn recode(self, code: Code) -> Self {
        Self { code, ..self }
    }

    pub fn advise(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    pub fn wait(self, wait: Option<Duration>) -> Self {
        Self { wait, ..self }
    }

    /// The account's credit or quota is spent, so no retry will help.
    pub fn out_of_quota(self) -> Self {
        Self { code: Code::RateLimited, is_lasting: true, ..self }
            .advise("The account's quota or credit is spent. Use another tool, or tell the user.")
    }
}

/// The only part of a URL that an error may show. The rest can hold a key.
pub fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

pub fn not_public(host: &str) -> ToolError {
    Code::UrlNotAllowed.error(format!(
        "{host} is not a public address. Use a public URL, or ask the user to put this one in the \
         tool's `allowlist`."
    ))
}

/// Explains a request that got no reply, or only a part of one.
pub fn in_transit(error: &reqwest::Error, request: &Request, is_proxied: bool) -> ToolError {
    let causes = || std::iter::successors(error.source(), |&cause| shortage::beneath(cause));
    if let Some(refusal) = causes().find_map(|cause| cause.downcast_ref::<ToolError>()) {
        return refusal.clone();
    }
    if let Some(shortage) = shortage::behind(error).filter(|_| error.is_connect()) {
        return shortage;
    }
    let host = host(&request.url);
    let way = if is_proxied { " through the proxy" } else { "" };
    // Only the outermost error quotes the URL.
    let cause = causes().last().map_or("unknown cause".into(), ToString::to_string);
    let lasting = |message| ToolError { retryable: false, ..Code::Unavailable.error(message) };
    match causes().find_map(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(_)) => lasting(format!(
            "The certificate of {host} is not trusted ({cause}). If a private authority issued \
             it, the user can name that authority's PEM file in NODE_EXTRA_CA_CERTS."
        )),
        Some(_) if error.is_connect() => {
            lasting(format!("Cannot set up TLS with {host}{way} ({cause}). Check the URL."))
        }
        _ if error.is_builder() => {
            Code::InvalidInput.error(format!("Cannot use the URL: {cause}."))
        }
        _ if error.is_connect() => Code::Unavailable.error(format!(
            "Cannot connect to {host}{way} ({cause}). Check the address, or try again later."
        )),
        _ if !request.is_repeatable => lasting(format!(
            "The connection to {host}{way} failed ({cause}). The request may have taken effect, \
             so check before sending it again."
        )),
        _ => Code::Unavailable
            .error(format!("The reply from {host}{way} broke off ({cause}). Try again later.")),
    }
}
