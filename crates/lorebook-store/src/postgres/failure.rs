//! What can go wrong with a server, and what its operator can do about it.

use std::error::Error as _;
use std::io;

use lorebook_core::{Code, Error};
use tokio_postgres::error::{DbError, Severity, SqlState};

use super::address::Address;

#[derive(Debug)]
pub enum Failure {
    Driver(tokio_postgres::Error),
    Io(io::Error),
}

impl From<tokio_postgres::Error> for Failure {
    fn from(cause: tokio_postgres::Error) -> Self {
        Self::Driver(cause)
    }
}

impl Failure {
    /// Whether the server has gone, or is not there yet.
    pub fn is_outage(&self) -> bool {
        match (self, self.refusal()) {
            (_, Some(refusal)) => {
                let is_fatal = matches!(refusal.parsed_severity(), Some(Severity::Fatal | Severity::Panic));
                // Classes 28 and 3D are a wrong user or database. A server that takes no writes has become a standby.
                (is_fatal && !["28", "3D"].contains(&&refusal.code().code()[..2]))
                    || *refusal.code() == SqlState::READ_ONLY_SQL_TRANSACTION
            }
            (Self::Driver(cause), None) => cause.is_closed() || (self.io().is_some() && !self.is_bad_certificate()),
            (Self::Io(_), None) => true,
        }
    }

    /// Whether another transaction was in the way.
    pub fn is_conflict(&self) -> bool {
        let conflicts = [SqlState::T_R_SERIALIZATION_FAILURE, SqlState::T_R_DEADLOCK_DETECTED];
        self.refusal().is_some_and(|refusal| conflicts.contains(refusal.code()))
    }

    pub fn refusal(&self) -> Option<&DbError> {
        if let Self::Driver(cause) = self { cause.as_db_error() } else { None }
    }

    fn io(&self) -> Option<&io::Error> {
        match self {
            Self::Driver(cause) => cause.source()?.downcast_ref(),
            Self::Io(cause) => Some(cause),
        }
    }

    fn is_bad_certificate(&self) -> bool {
        let tls = self.io().and_then(io::Error::get_ref).and_then(|cause| cause.downcast_ref());
        matches!(tls, Some(rustls::Error::InvalidCertificate(_)))
    }

    /// The server's `DETAIL` could quote a memory, so it is left out.
    pub fn cause(&self) -> String {
        match (self, self.refusal()) {
            (_, Some(refusal)) => refusal.message().to_owned(),
            (Self::Driver(cause), None) => cause.source().map_or_else(|| cause.to_string(), ToString::to_string),
            (Self::Io(cause), None) => cause.to_string(),
        }
    }
}

impl Address {
    pub fn failure(&self, failure: &Failure) -> Error {
        let cause = failure.cause();
        let unavailable =
            |hint: &str| Error::new(Code::StoreUnavailable, format!("Cannot use the database {self}: {cause}."), hint);
        match failure.refusal().map(|refusal| refusal.code().code()) {
            Some("55P03" | "40001" | "40P01") => {
                let message = format!("Another process is holding the store {self}: {cause}.");
                Error::new(Code::StoreBusy, message, "Try again in a moment.")
            }
            Some("54000") => {
                let hint = "Use a path, session or name of under 2,000 bytes. Nothing was changed.";
                Error::invalid("A value is too long for PostgreSQL to index.", hint)
            }
            Some("28P01" | "28000") => {
                unavailable("Check the user and password in the URL, and the server's pg_hba.conf.")
            }
            Some("3D000") => unavailable("Create it with `createdb NAME`, or correct its name in the URL."),
            Some("42501") => unavailable("Make the URL's user the owner of the database, or of the schema."),
            Some("25006") => unavailable("Give the URL of the primary server, not of a standby."),
            Some("53100") => unavailable("Free some disk space on the server and try again. Nothing was changed."),
            Some("53300") => {
                unavailable("Lower the setting postgres.pool_size, or raise the server's max_connections.")
            }
            None if failure.is_bad_certificate() => unavailable(
                "Add sslrootcert=FILE to the URL, with the certificate of the server's CA, and use the host's name \
                 as its certificate has it.",
            ),
            _ if failure.is_outage() => unavailable("Check that PostgreSQL is running, and the URL's host and port."),
            None if cause.contains("TLS") => unavailable(
                "Turn on `ssl` on the server, or on a network that you trust add sslmode=disable to the URL.",
            ),
            None => unavailable("Check the URL's user, password and parameters."),
            Some(_) => unavailable("The server's log has more."),
        }
    }
}
