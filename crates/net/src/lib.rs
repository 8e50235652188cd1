//! HTTP for every web tool.
//!
//! There are two ways out. A tool for a known service describes it as an [`Api`] and talks to it
//! through a [`Session`], which adds the key and turns failures into errors. A URL that the model
//! chose goes through a [`UrlPolicy`], which hands back the [`Reply`] whatever its status.
//!
//! Both share the pooled clients, proxies, certificates, retries and the cap on a body. A tool
//! that uses either sets `READS_ENV`.

mod address;
pub mod allowlist;
mod charset;
mod client;
mod cookies;
mod digest;
mod failure;
mod idle;
pub mod listing;
mod options;
mod pace;
mod policy;
mod proxy;
mod reply;
mod request;
mod retry;
mod service;
pub mod text;
mod tls;

pub use address::is_public;
pub use digest::sha256;
pub use failure::Fault;
pub use options::{KeyedServiceOptions, Service, ServiceOptions};
pub use policy::UrlPolicy;
pub use reply::Reply;
pub use request::Request;
pub use service::{Api, Auth, KEYED_ERRORS, KEYLESS_ERRORS, Session};
