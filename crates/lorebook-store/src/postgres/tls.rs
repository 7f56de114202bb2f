//! Whom to trust.

use std::path::Path;
use std::sync::Arc;

use lorebook_core::{Code, Error, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

/// Trusts the certificates in the file `roots`, or else the system's. Those vouch for anyone's server, so with them the
/// host's name is checked whatever `checks_name` says.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in a fraction of aws-lc's time")]
pub fn connector(mode: SslMode, roots: Option<&Path>, checks_name: bool) -> Result<MakeRustlsConnect> {
    let unusable = |cause: rustls::Error| {
        let hint = "Install the system's CA certificates, or add sslrootcert=FILE to the database's URL.";
        Error::new(Code::StoreUnavailable, format!("Cannot set up TLS: {cause}."), hint)
    };
    let provider = rustls::crypto::ring::default_provider();
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(Arc::new(provider));
    let builder = builder.with_safe_default_protocol_versions().map_err(unusable)?;
    let builder = match roots {
        _ if mode == SslMode::Disable => builder.with_root_certificates(RootCertStore::empty()),
        Some(file) if !checks_name => {
            let verifier = AnyName { roots: certificates_in(file)?, algorithms };
            builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
        }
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

/// For a CA that signs only one server's certificate, and does not name its host there.
#[derive(Debug)]
struct AnyName {
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let certificate = ParsedCertificate::try_from(certificate)?;
        verify_server_cert_signed_by_trust_anchor(&certificate, &self.roots, intermediates, now, self.algorithms.all)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
