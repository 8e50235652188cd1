//! The HTTP client, the URL policy and retries.
