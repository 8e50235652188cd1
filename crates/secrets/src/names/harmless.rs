//! What has a protected name, and shows by its content that it holds no secret.

use std::fs;
use std::path::Path;

use toolbox_core::shortage;

/// Several times the size of a system's whole bundle of authorities.
const MAX_PEM_BYTES: u64 = 4 << 20;
const PUBLIC_BLOCKS: &[&str] = &[
    "CERTIFICATE",
    "CERTIFICATE REQUEST",
    "TRUSTED CERTIFICATE",
    "X509 CRL",
    "PUBLIC KEY",
    "RSA PUBLIC KEY",
    "DH PARAMETERS",
];
const VIRTUALENV_PARTS: &[&str] = &["pyvenv.cfg", "conda-meta", "bin/activate", "Scripts/activate"];

/// Whether `path` is a `.pem` file of certificates, or a Python environment named `.env`.
pub fn is_harmless(path: &Path, is_dir: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match is_dir {
        true => super::is_env_file(&name) && is_virtualenv(path),
        false => name.ends_with(".pem") && holds_only_certificates(path),
    }
}

fn is_virtualenv(folder: &Path) -> bool {
    let mut libraries =
        folder.join("lib").read_dir().inspect_err(shortage::note).into_iter().flatten().flatten();
    VIRTUALENV_PARTS.iter().any(|part| folder.join(part).exists())
        || libraries.any(|library| library.path().join("site-packages").is_dir())
}

fn holds_only_certificates(path: &Path) -> bool {
    let is_small_file = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_PEM_BYTES);
    let read = || fs::read(path).inspect_err(shortage::note).ok();
    let bytes = is_small_file.then(read).flatten().unwrap_or_default();
    are_certificates(&String::from_utf8_lossy(&bytes))
}

/// Whether a `.pem` file with this text is harmless.
pub fn are_certificates(text: &str) -> bool {
    let mut labels = text.split("-----BEGIN ").skip(1).map(|block| block.split('-').next());
    text.contains("-----BEGIN ")
        && labels.all(|label| label.is_some_and(|label| PUBLIC_BLOCKS.contains(&label)))
}
