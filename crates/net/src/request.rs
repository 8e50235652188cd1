//! A request that can be sent more than once, and the way through its redirects.

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Method, Response, StatusCode};
use serde::Serialize;
use serde_json::Value;
use toolbox_core::state::capacity;
use toolbox_core::{Call, Code, Result, ToolError};
use url::{Url, form_urlencoded};

use crate::client::{Network, Reach};
use crate::cookies::Jar;
use crate::{Reply, failure};

/// After decompression. The longest specifications on the web are about 15 MB.
const MAX_BODY_BYTES: usize = 16 << 20;
const MAX_REDIRECTS: usize = 10;

#[derive(Clone)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<Vec<u8>>,
    pub(crate) is_repeatable: bool,
    pub(crate) max_bytes: usize,
    /// Gives another cap for a body that starts in a certain way.
    pub(crate) max_bytes_for: fn(&[u8]) -> Option<usize>,
    keeps_cookies: bool,
}

impl Request {
    pub fn get(url: Url) -> Self {
        Self {
            method: Method::GET,
            url,
            headers: HeaderMap::new(),
            body: None,
            is_repeatable: true,
            max_bytes: MAX_BODY_BYTES,
            max_bytes_for: |_| None,
            keeps_cookies: false,
        }
    }

    pub fn post(url: Url) -> Self {
        Self::new("POST", url)
    }

    /// Retried only if the method is safe, or the request is marked [`Self::repeatable`].
    pub fn new(method: &str, url: Url) -> Self {
        let method: Method = method.parse().expect("the tools name only standard methods");
        Self { is_repeatable: method.is_safe(), method, ..Self::get(url) }
    }

    /// Whether its method only reads.
    pub fn is_safe(&self) -> bool {
        self.method.is_safe()
    }

    /// Says whether sending this twice does no harm.
    pub fn repeatable(self, is_repeatable: bool) -> Self {
        Self { is_repeatable, ..self }
    }

    /// Stops reading the reply after this many decompressed bytes. Default: 16 MiB.
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Lets the start of a large body choose a higher cap.
    pub fn max_bytes_for(self, max_bytes_for: fn(&[u8]) -> Option<usize>) -> Self {
        Self { max_bytes_for, ..self }
    }

    /// Sends the cookies that a redirect sets along the rest of its chain.
    pub fn keeping_cookies(self) -> Self {
        Self { keeps_cookies: true, ..self }
    }

    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    /// Adds the parameter if it has a value.
    pub fn query_if(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |request, value| request.query(name, value))
    }

    /// Sets a fixed header. `name` is in lower case.
    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    /// A body whose type the model may have chosen.
    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Result<Self> {
        let content_type = HeaderValue::from_str(content_type).map_err(|_| {
            Code::InvalidInput.error("The content type must be one line, such as \"text/plain\".")
        })?;
        self.headers.insert(CONTENT_TYPE, content_type);
        Ok(Self { body: Some(body.into()), ..self })
    }

    /// A JSON body. Null fields at the top level are left out, so that an `Option` can be one.
    pub fn json(self, body: &impl Serialize) -> Self {
        let mut body = serde_json::to_value(body).expect("a request's fields are JSON");
        if let Value::Object(fields) = &mut body {
            fields.retain(|_, value| !value.is_null());
        }
        let request = self.header("content-type", "application/json");
        Self { body: Some(body.to_string().into()), ..request }
    }

    pub fn form(self, fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let request = self.header("content-type", "application/x-www-form-urlencoded");
        Self { body: Some(body.into()), ..request }
    }

    /// One attempt. `on_redirect` gets the URL that was left and the next request, which it may
    /// change or refuse.
    pub(crate) async fn follow(
        self,
        network: &Network,
        reach: Reach,
        call: &Call,
        on_redirect: impl Fn(&Url, &mut Self) -> Result<()>,
    ) -> Result<Reply> {
        let connection = capacity().connections.take(1, call).await?;
        let response = network.hop(&self, reach, call).await?;
        let (status, is_repeatable) = (response.status().as_u16(), self.is_repeatable);
        let method = self.method.clone();
        let outcome = tokio::select! {
            biased;
            outcome = self.finish(response, network, reach, call, on_redirect) => outcome,
            error = call.stopped() => Err(error),
        };
        let mut reply = outcome.map_err(|error| {
            if is_repeatable { error } else { delivered(&method, status, &error) }
        })?;
        reply.loans.push(connection);
        Ok(reply)
    }

    /// Goes from the first response to the last one's body.
    async fn finish(
        mut self,
        mut response: Response,
        network: &Network,
        reach: Reach,
        call: &Call,
        on_redirect: impl Fn(&Url, &mut Self) -> Result<()>,
    ) -> Result<Reply> {
        let mut made_get_by = None;
        let mut jar = Jar::default();
        for redirects in 0.. {
            let Some(target) = redirect_target(&response, &self.url)? else {
                return Reply::read(response, &self, made_get_by, call).await;
            };
            if redirects == MAX_REDIRECTS {
                break;
            }
            let status = response.status().as_u16();
            if self.keeps_cookies {
                jar.store(&self.url, response.headers());
            }
            drop(response);
            if !self.is_safe() && !matches!(status, 307 | 308) {
                made_get_by = Some(status);
                self.method = Method::GET;
                self.body = None;
                self.headers.remove(CONTENT_TYPE);
            }
            let left = std::mem::replace(&mut self.url, target);
            on_redirect(&left, &mut self)?;
            let mut hop = self.clone();
            jar.add_to(&self.url, &mut hop.headers);
            response = network.hop(&hop, reach, call).await?;
        }
        Err(Code::BadResponse.error(format!(
            "{} redirected more than {MAX_REDIRECTS} times. It may need cookies or a login. Try \
             another source.",
            failure::host(&self.url)
        )))
    }
}

/// A failure that came after the server had answered a request which must not be repeated.
fn delivered(method: &Method, status: u16, failure: &ToolError) -> ToolError {
    let error = failure.code.error(format!(
        "The {method} was delivered and answered with HTTP {status}, so it must not be sent \
         again. Check whether it took effect. Only what came after it failed: {failure}"
    ));
    ToolError { retryable: false, ..error }
}

fn redirect_target(response: &Response, from: &Url) -> Result<Option<Url>> {
    let is_redirect = matches!(
        response.status(),
        StatusCode::MOVED_PERMANENTLY
            | StatusCode::FOUND
            | StatusCode::SEE_OTHER
            | StatusCode::TEMPORARY_REDIRECT
            | StatusCode::PERMANENT_REDIRECT
    );
    let location = response.headers().get(LOCATION).filter(|_| is_redirect);
    let target = location.map(|location| from.join(&String::from_utf8_lossy(location.as_bytes())));
    target.transpose().map_err(|_| {
        let host = failure::host(from);
        Code::BadResponse.error(format!("{host} redirected to something that is not a URL."))
    })
}
