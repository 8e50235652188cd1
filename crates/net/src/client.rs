//! Pooled clients, one for each way of connecting, and a single hop over them.

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use hashlink::LruCache;
use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Proxy, Response, redirect};
use rustls::RootCertStore;
use tokio::sync::OnceCell;
use toolbox_core::state::capacity;
use toolbox_core::{Call, Code, Result, ToolError, shortage};
use url::Url;

use crate::idle::{self, IDLE_TIMEOUT, KeptOrigins};
use crate::tls::{self, Trust};
use crate::{Request, address, failure, proxy};

const USER_AGENT: &str = concat!("toolbox-native/", env!("CARGO_PKG_VERSION"));
const MAX_CLIENTS: usize = 16;
/// Leaves time for another attempt within the default deadline.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Resolves a name.
pub type Lookup = fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>>;

/// The addresses that a request may connect to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    Public,
    Any,
}

pub struct Network {
    lookup: Lookup,
    clients: Mutex<LruCache<Route, Arc<OnceCell<Client>>>>,
    kept: KeptOrigins,
}

/// Requests share connections only if all of this is equal. So a connection to a private address
/// is never reused by a request that could not have opened it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    proxy: Option<Url>,
    reach: Reach,
    /// Absent without TLS, which saves reading the system's certificates.
    trust: Option<Trust>,
    keeps_open: bool,
}

/// Resolves names as the system does.
impl Default for Network {
    fn default() -> Self {
        Self::new(|name| {
            Box::pin(async move {
                let found = capacity().threads.run(|| (name, 0).to_socket_addrs()).await?;
                // Without a descriptor, the resolver says that there is no such name.
                let found =
                    found.map_err(|error| shortage::probe().map_or_else(Into::into, |()| error))?;
                Ok(found.map(|found| found.ip()).collect())
            })
        })
    }
}

impl Network {
    pub fn new(lookup: Lookup) -> Self {
        Self {
            lookup,
            clients: Mutex::new(LruCache::new(MAX_CLIENTS)),
            kept: KeptOrigins::default(),
        }
    }

    /// Sends one request and waits for the head of its reply.
    pub async fn hop(&self, request: &Request, reach: Reach, call: &Call) -> Result<Response> {
        let url = &request.url;
        let env = call.env()?;
        let proxy = proxy::choose(url, env)?;
        let is_proxied = proxy.is_some();
        if is_proxied && reach == Reach::Public {
            self.check_before_proxy(url).await?;
        }
        let uses_tls = proxy.iter().chain([url]).any(|url| url.scheme() == "https");
        let route = Route {
            proxy,
            // The only name that a proxied client resolves is the proxy's, which may be private.
            reach: if is_proxied { Reach::Any } else { reach },
            trust: uses_tls.then(|| Trust::of(env)),
            keeps_open: self.kept.admit(url),
        };
        let client = self.client(route, call).await?;
        let mut builder =
            client.request(request.method.clone(), url.clone()).headers(request.headers.clone());
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        // Some servers refuse a POST that gives no length.
        if !request.is_safe() && request.body.as_ref().is_none_or(Vec::is_empty) {
            builder = builder.header(reqwest::header::CONTENT_LENGTH, 0);
        }
        builder.send().await.map_err(|error| failure::in_transit(&error, request, is_proxied))
    }

    /// A proxy resolves the name itself and may pick any of its addresses. A name that resolves
    /// only there goes through.
    async fn check_before_proxy(&self, url: &Url) -> Result<()> {
        let Some(name) = url.domain() else { return Ok(()) };
        let addresses = match (self.lookup)(name.to_owned()).await {
            Ok(addresses) => addresses,
            Err(error) => error.downcast::<ToolError>().map_or(Ok(Vec::new()), Err)?,
        };
        if addresses.into_iter().all(address::is_public) {
            Ok(())
        } else {
            Err(failure::not_public(name))
        }
    }

    async fn client(&self, route: Route, call: &Call) -> Result<Client> {
        let cell = {
            let mut clients = self.clients.lock();
            let cell = clients.get(&route).cloned().unwrap_or_default();
            clients.insert(route.clone(), Arc::clone(&cell));
            cell
        };
        let lookup = self.lookup;
        cell.get_or_try_init(|| call.blocking(move |_| route.build(lookup))).await.cloned()
    }
}

impl Route {
    fn build(self, lookup: Lookup) -> Result<Client> {
        let roots = self.trust.as_ref().map_or_else(|| Ok(RootCertStore::empty()), Trust::load)?;
        let unusable = |_| Code::InvalidConfig.error("The proxy settings cannot be used.");
        let mut builder = Client::builder()
            .tls_backend_preconfigured(tls::config(roots))
            .dns_resolver(Resolver { lookup, reach: self.reach })
            .redirect(redirect::Policy::none())
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .pool_max_idle_per_host(if self.keeps_open { idle::most_per_origin() } else { 0 })
            .no_proxy();
        if let Some(proxy) = self.proxy {
            builder = builder.proxy(Proxy::all(proxy).map_err(unusable)?);
        }
        builder.build().map_err(unusable)
    }
}

/// Filters the very addresses that are connected to, so a name cannot change after its check.
struct Resolver {
    lookup: Lookup,
    reach: Reach,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let Self { lookup, reach } = *self;
        Box::pin(async move {
            let mut addresses = lookup(name.as_str().to_owned()).await?;
            if reach == Reach::Public {
                addresses.retain(|&address| address::is_public(address));
                if addresses.is_empty() {
                    return Err(failure::not_public(name.as_str()).into());
                }
            }
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}
