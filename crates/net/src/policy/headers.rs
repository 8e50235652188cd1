//! Which request headers a model may set.

/// A header with one of these in its name could hold a credential.
const CREDENTIALS: &[&str] =
    &["auth", "cookie", "credential", "jwt", "key", "passw", "secret", "session", "sig", "token"];

/// These frame the request, or make a server take it for another method, address or sender. A
/// final `-` stands for any ending.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "accept-encoding", "connection", "content-length", "expect", "forwarded", "host", "keep-alive",
    "proxy-", "te", "trailer", "transfer-encoding", "upgrade", "x-forwarded-", "x-host",
    "x-http-method", "x-http-method-", "x-method-", "x-original-", "x-real-ip", "x-rewrite-",
];

/// Why a model may not set this header, which is named in lower case.
pub fn objection(name: &str) -> Option<&'static str> {
    // Many servers read an underscore as a hyphen.
    let name = name.replace('_', "-");
    let is_reserved =
        |entry: &&str| name == *entry || entry.ends_with('-') && name.starts_with(entry);
    if RESERVED.iter().any(is_reserved) {
        Some("is set by the tool itself, or not at all")
    } else if may_hold_credential(&name) {
        Some("could hold a credential, and those are added for you")
    } else {
        None
    }
}

/// `name` is in lower case.
pub fn may_hold_credential(name: &str) -> bool {
    CREDENTIALS.iter().any(|word| name.contains(word)) && !name.contains("idempotency")
}
