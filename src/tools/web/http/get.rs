//! `http_get`, which gives a long body in pages.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbox_core::{Call, Code, Effect, Memory, NextCursor, Paging, Result, Text, Tool};
use toolbox_net::{Reply, Request, UrlPolicy};
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::bytes_to_fill;
use super::output::{self, Output};
use crate::tools::web::cache::{self, Document, Key, Owner};
use crate::tools::web::media::{Kind, Media};
use crate::tools::web::{UrlOptions, reach};

/// A download goes this many times as far as its page needs. So later pages come from one reply,
/// and an endless body still ends.
const READ_AHEAD: usize = 10;
const MAX_BODY_BYTES: usize = 16 << 20;

pub struct HttpGet {
    policy: UrlPolicy,
    owner: Owner,
}

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1, max = 16384))]
    url: String,
    /// From a cut result.
    #[schemars(length(min = 1))]
    cursor: Option<String>,
}

/// Names a body in the cache: its hash, its status, and whether the download reached its end.
#[derive(Clone, Copy, Deserialize, Serialize)]
struct Download(u64, u16, bool);

/// Where a page starts, and the hash of all before it.
#[derive(Clone, Copy, Deserialize, Serialize)]
struct Position(Download, usize, u32);

impl Tool for HttpGet {
    const NAME: &str = "http_get";
    const EFFECT: Effect = Effect::Reads;
    const ERRORS: &[Code] =
        &[Code::UrlNotAllowed, Code::NotText, Code::Stale, Code::Unavailable, Code::BadResponse];
    const MEMORY: Memory = Memory::Cache;
    const READS_ENV: bool = true;
    type Options = UrlOptions;
    type Input = Input;
    type Output = Output<NextCursor>;

    fn new(options: UrlOptions) -> Result<Self> {
        Ok(Self { policy: options.policy()?, owner: Owner::default() })
    }

    fn description(&self) -> String {
        format!("Send an HTTP GET request. {}", reach(&self.policy))
    }

    async fn run(&self, input: Input, call: &Call) -> Result<Self::Output> {
        let url = self.policy.parse(&input.url)?;
        if let Some(cursor) = &input.cursor {
            return self.later_page(&url, NextCursor::read(cursor)?, call).await;
        }
        let reply = self.download(&url, 0, call).await?;
        let is_binary = Media::of(&reply).kind == Kind::Binary && !reply.body.is_empty();
        if is_binary && reply.is_success() {
            return Err(Media::of(&reply).not_text());
        }
        let whole = Output::new(&reply, "GET", call);
        if is_binary || whole.body.len() == reply.text().len() {
            return Ok(whole);
        }
        let (download, document) = self.keep(&url, &reply, call)?;
        let first = page(download, &document, 0, call);
        let (headers, note) = output::headers(&reply, call);
        Ok(Output { headers, paging: first.paging.noting(note), ..first })
    }

    fn text(result: &Value, text: &mut Text) {
        output::write(result, text);
    }
}

impl HttpGet {
    async fn later_page(&self, url: &Url, at: Position, call: &Call) -> Result<Output<NextCursor>> {
        let Position(earlier @ Download(version, status, is_whole), offset, shown) = at;
        let reaches = |document: &Arc<Document>| {
            let needed = offset.saturating_add(call.budget().left()).saturating_add(4);
            document.url == url.as_str() && (is_whole || document.content.len() > needed)
        };
        let kept = cache::get(&self.key(version, call)?).filter(reaches);
        let (download, document) = match kept {
            Some(document) => (earlier, document),
            None => self.keep(url, &self.download(url, offset, call).await?, call)?,
        };
        let is_same = download.1 == status
            && (!is_whole || download.0 == version || !download.2)
            && document.content.get(..offset).map(fingerprint) == Some(shown);
        if !is_same {
            return Err(Code::Stale
                .error("The reply has changed since that page. Start again without `cursor`."));
        }
        Ok(page(download, &document, offset, call))
    }

    async fn download(&self, url: &Url, offset: usize, call: &Call) -> Result<Reply> {
        let page = bytes_to_fill(call);
        let ahead = offset.saturating_add(page).saturating_mul(READ_AHEAD).min(MAX_BODY_BYTES);
        self.policy.send(Request::get(url.clone()).max_bytes(ahead.max(page)), call).await
    }

    fn keep(&self, url: &Url, reply: &Reply, call: &Call) -> Result<(Download, Arc<Document>)> {
        let content = reply.text().into_owned();
        let version = xxh3_64_with_seed(content.as_bytes(), xxh3_64(url.as_str().as_bytes()));
        let (url, content_type) = (url.to_string(), Media::of(reply).name);
        let document = Arc::new(Document { url, content_type, content, ..Document::default() });
        cache::keep(self.key(version, call)?, &document);
        Ok((Download(version, reply.status, !reply.truncated), document))
    }

    fn key(&self, version: u64, call: &Call) -> Result<Key> {
        Ok(Key::new(&self.owner, &*call.conversation()?, version))
    }
}

fn page(download: Download, document: &Document, start: usize, call: &Call) -> Output<NextCursor> {
    let (Download(_, status, is_whole), text) = (download, &document.content);
    let rest = &text[start..];
    // A character at least, so that paging ends under any budget.
    let end = start + call.budget().take_text(rest).len().max(rest.ceil_char_boundary(1));
    let next = (end < text.len()).then(|| Position(download, end, fingerprint(&text[..end])));
    let is_lost = next.is_none() && !is_whole;
    Output {
        status,
        content_type: document.content_type.clone(),
        headers: Default::default(),
        body: text[start..end].into(),
        paging: Paging::until(next.as_ref().map(NextCursor::at))
            .losing(is_lost.then_some("The body is too long to read on. Ask the API for less.")),
    }
}

fn fingerprint(text: &str) -> u32 {
    xxh3_64(text.as_bytes()) as u32
}
