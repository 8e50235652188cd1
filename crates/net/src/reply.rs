//! A reply with its body read, up to a cap.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use mime::Mime;
use reqwest::Response;
use reqwest::header::HeaderMap;
use serde_json::Value;
use toolbox_core::capacity::Loan;
use toolbox_core::state::capacity;
use toolbox_core::{Call, Result};
use url::Url;

use crate::{Request, charset, failure};

/// A body up to this size needs no loan. The number of connections bounds their sum.
const SMALL_BODY_BYTES: usize = 512 << 10;

pub struct Reply {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    pub headers: HeaderMap,
    /// Decompressed.
    pub body: Vec<u8>,
    /// Whether the body went on past the request's cap.
    pub truncated: bool,
    /// The status of the redirect that turned a POST into a GET.
    pub made_get_by: Option<u16>,
    /// Its connection and its memory. Both last as long as it does, so that replies cannot pile up.
    pub(crate) loans: Vec<Loan>,
}

impl Reply {
    pub(crate) async fn read(
        mut response: Response,
        request: &Request,
        made_get_by: Option<u16>,
        call: &Call,
    ) -> Result<Self> {
        let length = response.content_length().and_then(|length| usize::try_from(length).ok());
        let mut body = Vec::with_capacity(length.unwrap_or(0).min(SMALL_BODY_BYTES));
        let (mut max_bytes, mut truncated, mut memory) = (request.max_bytes, false, None);
        let broke_off = |error| failure::in_transit(&error, request, false);
        while !truncated && let Some(chunk) = response.chunk().await.map_err(broke_off)? {
            if memory.is_none() && body.len() + chunk.len() > SMALL_BODY_BYTES {
                let start = if body.is_empty() { &chunk[..] } else { &body };
                max_bytes = max_bytes.max((request.max_bytes_for)(start).unwrap_or(0));
                // All at once, since to hold some and wait for more could deadlock.
                let most = length.unwrap_or(max_bytes).min(max_bytes);
                memory = Some(capacity().downloads.take(most, call).await?);
                body.reserve_exact(length.map_or(0, |_| most.saturating_sub(body.len())));
            }
            let room = max_bytes - body.len();
            truncated = chunk.len() > room;
            body.extend_from_slice(&chunk[..chunk.len().min(room)]);
        }
        memory.iter_mut().for_each(|loan| loan.shrink_to(body.len()));
        let (url, headers) = (request.url.clone(), std::mem::take(response.headers_mut()));
        let (status, loans) = (response.status().as_u16(), memory.into_iter().collect());
        Ok(Self { url, status, headers, body, truncated, made_get_by, loans })
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The `Content-Type`. Its parameters are dropped if they are malformed.
    pub fn content_type(&self) -> Option<Mime> {
        let header = self.header("content-type")?;
        header
            .parse()
            .or_else(|_| header.split([';', ',']).next().unwrap_or("").trim().parse())
            .ok()
    }

    /// The body in its charset.
    pub fn text(&self) -> Cow<'_, str> {
        charset::decode(&self.body, self.content_type().as_ref())
    }

    /// The body as JSON, or null. For looking into a reply that may be an error.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap_or_default()
    }

    /// What `Retry-After` asks for, given in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let header = self.header("retry-after")?.trim();
        match header.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => {
                let date = httpdate::parse_http_date(header).ok()?;
                Some(date.duration_since(SystemTime::now()).unwrap_or_default())
            }
        }
    }
}
