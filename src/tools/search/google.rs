//! Google's links, as the services that relay its results pass them on.

use url::Url;

use crate::net::text::Field;
use crate::net::{Fault, Session};
use crate::tool::{Code, Result};

/// Google gives ten results a page, and takes no other size.
pub const PAGE_SIZE: usize = 10;

/// Pairs each result with its page's address. Google gives automated clients some encrypted
/// redirects instead, and those results are dropped. A page of nothing else is a failure.
pub fn with_targets<T>(
    results: Vec<T>,
    link: fn(&T) -> &Field,
    session: &Session,
) -> Result<Vec<(String, T)>> {
    let count = results.len();
    let pair = |result| Some((target(link(&result))?, result));
    let usable: Vec<_> = results.into_iter().filter_map(pair).collect();
    if usable.is_empty() && count > 0 {
        let detail = "every result has an opaque redirect in place of its address";
        return Err(session.error(Fault::new(Code::BadResponse, detail)));
    }
    Ok(usable)
}

fn target(link: &Field) -> Option<String> {
    let url = Url::parse("https://www.google.com").ok()?.join(link.0.as_deref()?).ok()?;
    let is_google = url.host_str()?.trim_start_matches("www.").starts_with("google.");
    if is_google && matches!(url.path(), "/url" | "/goto") {
        let mut parameters = url.query_pairs().filter(|(name, _)| name == "q" || name == "url");
        parameters.find_map(|(_, value)| Field(Some(value.into_owned())).link())
    } else {
        link.link()
    }
}
