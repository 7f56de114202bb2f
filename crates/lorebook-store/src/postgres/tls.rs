//! Whom to trust.

use std::path::Path;
use std::sync::Arc;

use lorebook_core::{Code, Error, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

/// Trusts the certificates in the file `roots`, or else the system's.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in a fraction of aws-lc's time")]
pub fn connector(mode: SslMode, roots: Option<&Path>) -> Result<MakeRustlsConnect> {
    let unusable = |cause: rustls::Error| {
        let hint = "Install the system's CA certificates, or add sslrootcert=FILE to the database's URL.";
        Error::new(Code::StoreUnavailable, format!("Cannot set up TLS: {cause}."), hint)
    };
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
    let builder = match roots {
        _ if mode == SslMode::Disable => builder.with_root_certificates(RootCertStore::empty()),
        Some(file) => builder.with_root_certificates(certificates_in(file)?),
        None => builder.with_platform_verifier().map_err(unusable)?,
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

fn certificates_in(file: &Path) -> Result<RootCertStore> {
    let pem = std::fs::read(file).map_err(|cause| Error::file("read", file, cause))?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
    if roots.is_empty() {
        let hint = "Give sslrootcert the certificate of the server's CA, as PEM.";
        return Err(Error::new(Code::InvalidSetting, format!("{} holds no certificate.", file.display()), hint));
    }
    Ok(roots)
}
