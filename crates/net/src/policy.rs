//! Where a URL that the model chose may lead.

mod echo;
mod headers;

use std::collections::BTreeMap;
use std::sync::Arc;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use toolbox_core::budget::clip;
use toolbox_core::{Call, Code, Result, ToolError, state};
use url::Url;

use self::echo::Echoes;
use crate::allowlist::Allowlist;
use crate::client::{Network, Reach};
use crate::retry::retrying;
use crate::{Fault, Reply, Request, address, failure};

/// Any other header could hold a credential, which the model could send to a site of its choice.
const HARMLESS_HEADERS: &[&str] =
    &["accept", "accept-language", "cache-control", "content-type", "dnt", "pragma", "user-agent"];

/// With no allowlist, public addresses only. With one, its entries only, which may be private.
pub struct UrlPolicy {
    allowlist: Option<Allowlist>,
    headers: HeaderMap,
    echoes: Echoes,
    network: Arc<Network>,
}

impl UrlPolicy {
    /// `headers` go to the origin that the model names, and never follow a redirect out of it.
    pub fn new(allowlist: Option<&[String]>, headers: &BTreeMap<String, String>) -> Result<Self> {
        let invalid = |name: &str, problem: &str| {
            Code::InvalidConfig.error(format!("Invalid options: the header {name:?} {problem}."))
        };
        let parse = |(name, value): (&String, &String)| {
            let parsed = HeaderName::try_from(name).ok().zip(value.trim().parse().ok());
            let (header, value): (_, HeaderValue) =
                parsed.ok_or_else(|| invalid(name, "has an invalid name or value"))?;
            if allowlist.is_none() && !HARMLESS_HEADERS.contains(&header.as_str()) {
                return Err(invalid(name, "could hold a credential, so it needs an `allowlist`"));
            }
            Ok((header, value))
        };
        Ok(Self {
            allowlist: allowlist.map(Allowlist::new).transpose()?,
            headers: headers.iter().map(parse).collect::<Result<_>>()?,
            echoes: Echoes::of(headers)?,
            network: state::process(),
        })
    }

    pub fn allowlist(&self) -> Option<&Allowlist> {
        self.allowlist.as_ref()
    }

    /// Parses and checks the model's URL.
    pub fn parse(&self, text: &str) -> Result<Url> {
        let url = Url::parse(text).map_err(|error| {
            Code::InvalidInput.error(format!(
                "`url` is not a URL ({error}). Give a full one, such as https://example.com/page."
            ))
        })?;
        self.check(&url).map(|()| url)
    }

    /// All that can be judged without the network. A name's addresses are checked on connecting.
    pub fn check(&self, url: &Url) -> Result<()> {
        let refuse = |message: String| Err(Code::UrlNotAllowed.error(message));
        let Some(host) = url.host().filter(|_| matches!(url.scheme(), "http" | "https")) else {
            return refuse("Only URLs that start with http:// or https:// can be used.".into());
        };
        if url.authority().contains('@') {
            return refuse("A URL cannot hold a user name or password. Leave them out.".into());
        }
        match &self.allowlist {
            Some(list) if !list.allows(url) => {
                let (origin, path) = (url.origin().ascii_serialization(), clip(url.path(), 200));
                refuse(format!("{origin}{path} is not in the allowlist, which permits {list}."))
            }
            None if !address::may_be_public(&host) => Err(failure::not_public(failure::host(url))),
            _ => Ok(()),
        }
    }

    /// Adds a `Name: value` that the model chose.
    pub fn add_header(&self, mut request: Request, line: &str) -> Result<Request> {
        let parse = |(name, value): (&str, &str)| {
            HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
        };
        let (name, value) = line.split_once(':').and_then(parse).ok_or_else(|| {
            Code::InvalidInput.error("Each of `headers` must be one line, as in \"Name: value\".")
        })?;
        let is_same =
            |own: &HeaderName| own.as_str().replace('_', "-") == name.as_str().replace('_', "-");
        let is_configured = self.headers.keys().any(is_same).then_some("is set by the user");
        if let Some(problem) = is_configured.or(headers::objection(name.as_str())) {
            let message = format!("The header {name} {problem}. Leave it out.");
            return Err(Code::InvalidInput.error(message));
        }
        request.headers.append(name, value);
        Ok(request)
    }

    /// The `Content-Type` that the user's headers or the request's name.
    pub fn content_type(&self, request: &Request) -> Option<String> {
        let value = self.headers.get(CONTENT_TYPE).or(request.headers.get(CONTENT_TYPE))?;
        value.to_str().ok().map(str::to_owned)
    }

    /// Sends `request` and follows its redirects, checking each. Any status is a reply; a
    /// repeatable request is first tried again if the status says that could help.
    pub async fn send(&self, mut request: Request, call: &Call) -> Result<Reply> {
        self.check(&request.url)?;
        // The user's headers replace the tool's, but only the request knows what its body is.
        let content_type = request.headers.remove(CONTENT_TYPE);
        request.headers.extend(self.headers.clone());
        request.headers.extend(content_type.map(|value| (CONTENT_TYPE, value)));
        let reach = if self.allowlist.is_some() { Reach::Any } else { Reach::Public };
        let on_redirect = |left: &Url, next: &mut Request| self.redirect(left, next);
        let attempt = || request.clone().follow(&self.network, reach, call, on_redirect);
        self.echoes.hide(retrying(call, request.is_repeatable, attempt, setback).await)
    }

    fn redirect(&self, left: &Url, next: &mut Request) -> Result<()> {
        self.check(&next.url).map_err(|refusal| {
            let from = failure::host(left);
            refusal.code.error(format!("{from} redirected to a URL that is refused. {refusal}"))
        })?;
        if left.origin() != next.url.origin() {
            for name in self.headers.keys().filter(|&name| name != CONTENT_TYPE) {
                next.headers.remove(name);
            }
        }
        Ok(())
    }
}

fn setback(reply: &Reply) -> Option<ToolError> {
    let error = Fault::code_of(reply.status).filter(|_| reply.status != 402)?.error("");
    Some(reply.retry_after().into_iter().fold(error, ToolError::retry_after))
}

#[cfg(test)]
mod tests {
    use std::io::{self, BufRead, BufReader, Write};
    use std::net::{Ipv4Addr, TcpListener};
    use std::sync::mpsc;

    use toolbox_core::Environment;

    use super::*;

    /// Knows one name, which leads to loopback.
    fn stub() -> Network {
        Network::new(|name| {
            let found = (name == "inside.test").then(|| vec![Ipv4Addr::LOCALHOST.into()]);
            Box::pin(async { found.ok_or_else(|| io::Error::other("no such name")) })
        })
    }

    /// A loopback server that answers every request with `head`. Gives its request lines.
    fn serve(head: String) -> (u16, mpsc::Receiver<String>) {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(io::Result::ok);
                let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                sender.send(lines[0].clone()).unwrap();
                write!(stream, "HTTP/1.1 {head}\r\nconnection: close\r\n\r\nhello").unwrap();
            }
        });
        (port, receiver)
    }

    async fn get(url: &str, allowed: Option<&[String]>, proxy: Option<u16>) -> Result<Reply> {
        let policy =
            UrlPolicy { network: stub().into(), ..UrlPolicy::new(allowed, &BTreeMap::new())? };
        let proxy = proxy.map(|port| ("HTTP_PROXY".into(), format!("inside.test:{port}")));
        let call = Call::from(Environment(proxy.into_iter().collect()));
        policy.send(Request::get(policy.parse(url)?), &call).await
    }

    fn code(outcome: Result<Reply>) -> Option<Code> {
        outcome.err().map(|error| error.code)
    }

    #[tokio::test]
    async fn a_name_that_leads_inside_needs_the_allowlist() {
        let (port, seen) = serve("200 OK".into());
        let url = format!("http://inside.test:{port}");
        assert_eq!(
            get(&url, Some(std::slice::from_ref(&url)), None).await.unwrap().text(),
            "hello"
        );
        assert_eq!(code(get(&url, None, None).await), Some(Code::UrlNotAllowed));
        assert_eq!(code(get(&url, Some(&[]), None).await), Some(Code::UrlNotAllowed));
        assert_eq!(seen.try_iter().count(), 1);
    }

    #[tokio::test]
    async fn a_proxy_serves_a_name_that_only_it_can_resolve() {
        let (port, seen) = serve("200 OK".into());
        assert_eq!(get("http://far.test/a", None, Some(port)).await.unwrap().text(), "hello");
        for url in ["http://inside.test", "http://localhost", "http://127.0.0.1"] {
            let outcome = get(&format!("{url}:{port}"), None, Some(port)).await;
            assert_eq!(code(outcome), Some(Code::UrlNotAllowed), "{url}");
        }
        assert_eq!(seen.try_iter().collect::<Vec<_>>(), ["GET http://far.test/a HTTP/1.1"]);
    }

    #[tokio::test]
    async fn a_redirect_cannot_lead_inside() {
        let (inner, inner_seen) = serve("200 OK".into());
        for host in ["inside.test", "127.0.0.1"] {
            let (port, seen) = serve(format!("302 Found\r\nlocation: http://{host}:{inner}/"));
            assert_eq!(
                code(get("http://far.test", None, Some(port)).await),
                Some(Code::UrlNotAllowed)
            );
            assert_eq!(seen.try_iter().count(), 1);
        }
        assert_eq!(inner_seen.try_iter().count(), 0);
    }

    #[test]
    fn only_plain_http_urls_pass() {
        let policy = UrlPolicy::new(None, &BTreeMap::new()).unwrap();
        for url in ["file:///a", "ftp://shop.test", "data:,a", "https://user:word@shop.test"] {
            assert_eq!(policy.parse(url).unwrap_err().code, Code::UrlNotAllowed, "{url}");
        }
        assert_eq!(policy.parse("/page").unwrap_err().code, Code::InvalidInput);
    }

    #[test]
    fn headers_that_could_hold_a_credential_need_an_allowlist() {
        let headers = |name: &str| BTreeMap::from([(name.to_owned(), "value".to_owned())]);
        assert!(UrlPolicy::new(None, &headers("Accept-Language")).is_ok());
        assert!(UrlPolicy::new(None, &headers("X-Team")).is_err());
        assert!(UrlPolicy::new(Some(&[]), &headers("X-Team")).is_ok());
    }
}
