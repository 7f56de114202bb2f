//! A database's URL. It may hold a password anywhere if it is malformed, so no message quotes any of it until it has
//! been understood.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use lorebook_core::{Code, Error, Result};
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;

const FORM: &str = "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @ / ? % in the user or \
    password as %40 %2F %3F %25.";
/// Those that the driver reads. `pooler`, `schema`, `sslmode` and `sslrootcert` are read here.
const PARAMETERS: &[&str] = &[
    "application_name",
    "channel_binding",
    "connect_timeout",
    "dbname",
    "host",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "options",
    "password",
    "port",
    "sslnegotiation",
    "target_session_attrs",
    "user",
];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a server may stay silent before its connection counts as lost.
const SILENCE: Duration = Duration::from_secs(20);

pub struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// Only lower-case letters, digits and `_`.
    pub schema: String,
    /// Whether each transaction may get another of the server's connections, so that nothing can be prepared on one.
    pub is_pooled: bool,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let rest = ["postgres://", "postgresql://"].iter().find_map(|scheme| url.trim().strip_prefix(scheme));
        let rest = rest.ok_or_else(|| malformed("does not start with postgres://", FORM))?;
        if rest.rsplit_once('@').is_some_and(|(credentials, _)| credentials.contains(['@', '/', '?'])) {
            return Err(malformed("has a reserved character that is not escaped", FORM));
        }
        let (server, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut schema, mut mode, mut roots, mut passed_on) = ("lorebook", None, None, Vec::new());
        let (mut is_pooled, mut checks_name) = (false, true);
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("schema", name)) => schema = name,
                Some(("pooler", mode @ ("session" | "transaction"))) => is_pooled = mode == "transaction",
                Some(("sslmode", word)) => (mode, checks_name) = (Some(ssl_mode(word)?), word != "verify-ca"),
                Some(("sslrootcert", "system")) => roots = None,
                Some(("sslrootcert", path)) => {
                    roots = Some(PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy()));
                }
                Some((key, _)) if PARAMETERS.contains(&key) => passed_on.push(parameter),
                _ => {
                    let hint = format!("It takes schema, pooler, sslmode, sslrootcert, {}.", PARAMETERS.join(", "));
                    return Err(malformed("has an unknown parameter", hint));
                }
            }
        }
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
        if !(1..=63).contains(&schema.len()) || !schema.bytes().all(is_plain) {
            return Err(malformed("has a bad schema", "Use 1 to 63 of a-z, 0-9 and _."));
        }
        let parsed = format!("postgres://{server}?{}", passed_on.join("&")).parse::<Config>();
        let mut config = parsed.map_err(|_| malformed("has a bad port or parameter value", FORM))?;
        if config.get_hosts().is_empty() {
            return Err(malformed("names no host", FORM));
        }
        let stays_here = config.get_hosts().iter().all(is_this_machine) && roots.is_none();
        config.ssl_mode(mode.unwrap_or(if stays_here { SslMode::Disable } else { SslMode::Require }));
        config.tcp_user_timeout(SILENCE);
        if !query.contains("keepalives") {
            config.keepalives_idle(SILENCE / 2).keepalives_interval(SILENCE / 4);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("lorebook");
        }
        let tls = tls::connector(config.get_ssl_mode(), roots.as_deref(), checks_name)?;
        Ok(Self { config, tls, schema: schema.to_owned(), is_pooled })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports = self.config.get_ports();
        let server = |(number, host): (usize, &Host)| {
            let port = ports.get(number).or(ports.first()).unwrap_or(&5432);
            match host {
                Host::Tcp(name) if name.contains(':') => format!("[{name}]:{port}"),
                Host::Tcp(name) => format!("{name}:{port}"),
                #[cfg(unix)]
                Host::Unix(folder) => format!("{}:{port}", folder.display()),
            }
        };
        let servers: Vec<String> = self.config.get_hosts().iter().enumerate().map(server).collect();
        let database = self.config.get_dbname().unwrap_or_default();
        write!(formatter, "postgres://{}/{database}?schema={}", servers.join(","), self.schema)
    }
}

/// Whenever TLS is used the certificate is checked, so three of libpq's modes are one to the driver.
fn ssl_mode(word: &str) -> Result<SslMode> {
    match word {
        "disable" => Ok(SslMode::Disable),
        "allow" | "prefer" => Ok(SslMode::Prefer),
        "require" | "verify-ca" | "verify-full" => Ok(SslMode::Require),
        _ => Err(malformed("has an unknown sslmode", "Use disable, prefer, require, verify-ca or verify-full.")),
    }
}

fn is_this_machine(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn malformed(fault: &str, hint: impl Into<String>) -> Error {
    Error::new(Code::InvalidSetting, format!("The database's URL {fault}."), hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_required_unless_the_server_is_on_this_machine_or_the_url_says_otherwise() {
        let cases = [
            ("postgres://db.example/x", SslMode::Require),
            ("postgres://localhost,db.example/x", SslMode::Require),
            ("postgres://db.example/x?sslmode=disable", SslMode::Disable),
            ("postgresql://ann:p%40ss@127.0.0.1:6000/x", SslMode::Disable),
            ("postgres://[::1]/x", SslMode::Disable),
            ("postgres://localhost/x?sslmode=verify-full", SslMode::Require),
        ];
        for (url, mode) in cases {
            assert_eq!(Address::parse(url).unwrap().config.get_ssl_mode(), mode, "{url}");
        }
    }

    #[test]
    fn an_address_is_shown_without_its_credentials() {
        let address = Address::parse("postgres://ann:secret@one,[::1]:6000/x?schema=team&password=secret").unwrap();
        assert_eq!(address.to_string(), "postgres://one:5432,[::1]:6000/x?schema=team");
    }
}
