//! Keeping other sites out. A page in the user's browser can send requests here, and by rebinding its own name to
//! this address it could read the answers too.

use std::net::IpAddr;
use std::str::FromStr;

use hyper::Uri;
use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use lorebook_api::{Code, Error, Result};

/// An address by which others reach the server, such as `https://memory.example.com`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicUrl {
    is_secure: bool,
    host: String,
    port: u16,
}

impl FromStr for PublicUrl {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let parse = || {
            let uri: Uri = url.trim().to_lowercase().parse().ok()?;
            let is_secure = uri.scheme_str().filter(|scheme| ["http", "https"].contains(scheme))? == "https";
            let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
            (uri.path() == "/" && !url.contains('@')).then_some(Self { is_secure, host: uri.host()?.to_owned(), port })
        };
        let hint = "Write it as https://memory.example.com, with no path.";
        parse().ok_or_else(|| Error::new(Code::InvalidSetting, "That is not a server's address.", hint))
    }
}

/// `local` is the address that the request arrived at.
pub fn check(head: &Parts, local: IpAddr, public: &[PublicUrl]) -> Result<()> {
    let host = host_of(head).filter(|host| is_ours(host.host(), local, public)).ok_or_else(|| {
        let hint = "Use this server's own address, or start it with `--public-url` and that name.";
        Error::new(Code::ForeignOrigin, "The request's Host is not one that this server answers to.", hint)
    })?;
    let is_same = |origin: &str| {
        let own = format!("http://{host}").parse::<PublicUrl>();
        origin.parse().is_ok_and(|origin| public.contains(&origin) || own == Ok(origin))
    };
    if head.headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_same)) {
        return Ok(());
    }
    let hint = "Call the API from a server or a script, not from another site's page.";
    Err(Error::new(Code::ForeignOrigin, "The request comes from a page of another origin.", hint))
}

/// Whether the browser has come through HTTPS, which ends at a proxy in front of this server.
pub fn is_secure(head: &Parts, public: &[PublicUrl]) -> bool {
    host_of(head).is_some_and(|host| public.iter().any(|url| url.is_secure && url.host == host.host()))
}

fn host_of(head: &Parts) -> Option<Authority> {
    head.headers.get(HOST)?.to_str().ok().filter(|host| !host.contains('@'))?.to_lowercase().parse().ok()
}

/// Any port will do, since a tunnel or a container changes it.
fn is_ours(host: &str, local: IpAddr, public: &[PublicUrl]) -> bool {
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) if address.is_loopback() || address == local.to_canonical() => true,
        _ => host == "localhost" || public.iter().any(|url| url.host == host),
    }
}
