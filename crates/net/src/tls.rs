//! The certificate authorities that a connection trusts.

use std::env::split_paths;
use std::path::Path;
use std::sync::Arc;

use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use toolbox_core::{Environment, Result, shortage};

/// The variables that name certificates, as they stood at a call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trust {
    files: [Option<String>; 2],
    folders: Option<String>,
}

impl Trust {
    pub fn of(env: &Environment) -> Self {
        let read = |name| env.get(name).map(str::to_owned);
        Self {
            files: ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].map(read),
            folders: read("SSL_CERT_DIR"),
        }
    }

    /// Reads the disk. As in Node, Mozilla's list always counts, since slim images have no store
    /// and Windows fills its own on demand, and a file that cannot be read adds nothing.
    pub fn load(&self) -> Result<RootCertStore> {
        let files = self.files.iter().flatten();
        let files = files.map(|file| load_certs_from_paths(Some(Path::new(file)), None));
        let folders = self.folders.iter().flat_map(split_paths);
        let folders = folders.map(|folder| load_certs_from_paths(None, Some(&folder)));
        let mut found = Vec::new();
        for loaded in [load_native_certs()].into_iter().chain(files).chain(folders) {
            // The store is kept, so it must not lack what a shortage hid.
            loaded.errors.iter().find_map(|error| shortage::behind(error)).map_or(Ok(()), Err)?;
            found.extend(loaded.certs);
        }
        found.extend_from_slice(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
        found.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
        found.dedup();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(found);
        Ok(roots)
    }
}

pub fn config(roots: RootCertStore) -> ClientConfig {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it cross-compiles")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    config
}
