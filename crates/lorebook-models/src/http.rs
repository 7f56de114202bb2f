//! The HTTP client's shared settings.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Short, so that a machine with no network soon falls back to keywords.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// Trusts the system's certificates, and takes proxies from the usual variables for any host but this machine.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in a fraction of aws-lc's time")]
pub fn config(url: &str) -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("lorebook/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT));
    if matches!(host(url).as_deref(), Some("localhost" | "127.0.0.1" | "[::1]")) { config.proxy(None) } else { config }
}

/// The host of an HTTP or HTTPS address. Messages name this, since a whole address can hold a credential.
pub fn host(url: &str) -> Option<String> {
    let uri: ureq::http::Uri = url.parse().ok()?;
    matches!(uri.scheme_str()?, "http" | "https").then_some(uri.host()?.to_owned())
}
