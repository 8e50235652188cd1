//! Hides the credentials of the user's headers where a server quotes them back.

use std::collections::BTreeMap;

use reqwest::header::HeaderValue;
use toolbox_core::Result;
use toolbox_secrets::{Mask, is_secret};
use url::Url;

use super::headers::may_hold_credential;
use crate::Reply;

/// A shorter value would mask ordinary text.
const MIN_BYTES: usize = 6;
/// The same for a part of a value.
const MIN_PART_BYTES: usize = 8;
/// A value of this length is taken for a key where its name leaves that open.
const KEY_BYTES: usize = 16;

pub struct Echoes(Mask);

impl Echoes {
    pub fn of(headers: &BTreeMap<String, String>) -> Result<Self> {
        let keys = headers.iter().flat_map(|(name, value)| credentials(name, value.trim()));
        let keys = keys.filter(|key| key.len() >= MIN_BYTES);
        Mask::of_keys(keys.flat_map(|key| unescaped_parts(key).chain([key]))).map(Self)
    }

    pub fn hide(&self, outcome: Result<Reply>) -> Result<Reply> {
        let Self(mask) = self;
        let mut reply = outcome.map_err(|mut error| {
            error.message = mask.apply(error.message.as_bytes());
            error
        })?;
        hide_in_body(mask, &mut reply);
        if reply.body.contains(&0) {
            hide_in_body(&mask.for_utf16()?, &mut reply);
        }
        for value in reply.headers.values_mut() {
            if let Some(masked) = mask.apply_to_bytes(value.as_bytes()) {
                *value = HeaderValue::from_bytes(&masked).unwrap_or(HeaderValue::from_static(""));
            }
        }
        // A redirect can put a credential in the address.
        if let Ok(url) = Url::parse(&mask.apply(reply.url.as_str().as_bytes())) {
            reply.url = url;
        }
        Ok(reply)
    }
}

fn hide_in_body(mask: &Mask, reply: &mut Reply) {
    if let Some(body) = mask.apply_to_bytes(&reply.body) {
        reply.body = body;
    }
    if reply.truncated {
        reply.body.truncate(reply.body.len() - mask.unfinished(&reply.body));
    }
}

/// The secrets in one header, without a scheme such as `Bearer` or the names of cookies.
fn credentials<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let name = name.to_ascii_lowercase();
    if name == "cookie" {
        let cookies = value.split(';').filter_map(|cookie| cookie.trim().split_once('='));
        let is_key = |(name, value): &(&str, &str)| {
            is_secret(name, value) || value.len() >= KEY_BYTES || value.contains(char::is_numeric)
        };
        cookies.filter(is_key).map(|(_, value)| value).collect()
    } else if name.ends_with("authorization") {
        vec![value.split_once(' ').map_or(value, |(_, token)| token.trim())]
    } else if is_secret(&name, value) || (may_hold_credential(&name) && value.len() >= KEY_BYTES) {
        vec![value]
    } else {
        Vec::new()
    }
}

/// The long parts of a key that stay as they are, however JSON, HTML or a URL escapes the rest.
fn unescaped_parts(key: &str) -> impl Iterator<Item = &str> {
    let parts = key.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    parts.filter(|part| part.len() >= MIN_PART_BYTES)
}
