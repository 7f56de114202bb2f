//! The settings that all of Lorebook's HTTP clients share. Internal: use `lorebook-api`.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy, ProxyBuilder, ProxyProtocol};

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
    if is_this_machine(url) { config.proxy(None) } else { config.proxy(proxy(|name| std::env::var(name).ok())) }
}

/// ureq takes `ALL_PROXY` first, and if that is a SOCKS address, which this build cannot use, it goes direct.
fn proxy(variable: impl Fn(&str) -> Option<String>) -> Option<Proxy> {
    let names = ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
    let mut named = names.into_iter().filter_map(|name| Proxy::new(&variable(name)?).ok());
    let usable = named.find(|proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https))?;
    let mut builder = Proxy::builder(usable.protocol()).host(usable.host()).port(usable.port());
    builder = usable.username().into_iter().fold(builder, ProxyBuilder::username);
    builder = usable.password().into_iter().fold(builder, ProxyBuilder::password);
    let exceptions = variable("NO_PROXY").or_else(|| variable("no_proxy")).unwrap_or_default();
    exceptions
        .split(',')
        .map(str::trim)
        .filter(|host| !host.is_empty())
        .fold(builder, ProxyBuilder::no_proxy)
        .build()
        .ok()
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_socks_address_does_not_hide_a_proxy_that_can_be_used() {
        let set = [
            ("ALL_PROXY", "socks5://one.example"),
            ("HTTPS_PROXY", "http://ann:pw@two.example:3128"),
            ("no_proxy", "a.example, b.example"),
        ];
        let proxy = super::proxy(|name| Some(set.iter().find(|(own, _)| *own == name)?.1.to_owned())).unwrap();
        assert_eq!((proxy.host(), proxy.port(), proxy.password()), ("two.example", 3128, Some("pw")));
        let is_direct = |url: &str| proxy.is_no_proxy(&url.parse().unwrap());
        assert_eq!(["https://b.example", "https://c.example"].map(is_direct), [true, false]);
    }
}
