//! The settings that all of Lorebook's HTTP clients share. Internal: use `lorebook-api`.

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
    if is_this_machine(url) { config.proxy(None) } else { config }
}

/// Whether what is sent to `url` crosses a network unencrypted.
pub fn is_in_the_clear(url: &str) -> bool {
    !url.starts_with("https://") && !is_this_machine(url)
}

fn is_this_machine(url: &str) -> bool {
    matches!(host(url).as_deref(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// The host of an HTTP or HTTPS address. Messages name this, since a whole address can hold a credential.
pub fn host(url: &str) -> Option<String> {
    let uri: ureq::http::Uri = url.parse().ok()?;
    matches!(uri.scheme_str()?, "http" | "https").then_some(uri.host()?.to_owned())
}
