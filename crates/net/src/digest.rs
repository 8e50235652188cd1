//! SHA-256, from the code that TLS brings along.

use std::io::{self, Read};

use rustls::crypto::ring::cipher_suite::TLS13_AES_128_GCM_SHA256;

/// In hex.
pub fn sha256(mut reader: impl Read) -> io::Result<String> {
    let suite = TLS13_AES_128_GCM_SHA256.tls13().expect("the suite is one of TLS 1.3");
    let (mut hasher, mut buffer) = (suite.common.hash_provider.start(), vec![0; 64 << 10]);
    while let count @ 1.. = reader.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}
