//! `lorebook._native`: the operations by name and in JSON, and the command line. Types and helpers are in Python.
// A test binary would have no interpreter to link to.
#![cfg(all(feature = "extension", not(test)))]

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use lorebook_api::json::Operation;
use lorebook_api::{Api, Client, Code, Error, Result};
use lorebook_engine::Options;
use lorebook_server::mcp::Confined;
use pyo3::prelude::*;

pyo3::import_exception!(lorebook._errors, LorebookError);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Connection, command, tool_definitions};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// An open store, or a server's client.
#[pyclass(module = "lorebook._native")]
struct Connection(Option<Arc<dyn Api>>);

#[pymethods]
impl Connection {
    #[staticmethod]
    fn embedded(py: Python<'_>, home: Option<PathBuf>, variables: HashMap<String, String>) -> PyResult<Self> {
        without_gil(py, || {
            let options = Options::from_environment(home)?.on_download(announce_downloads());
            let mut options =
                variables.iter().fold(options, |options, (name, value)| options.with_variable(name, value));
            // A home that is named says which store is meant, so a server in the environment does not count.
            options.access.server = None;
            Ok(Self(Some(lorebook::connect(options)?)))
        })
    }

    #[staticmethod]
    fn remote(py: Python<'_>, url: &str, token: &str, timeout_ms: u32, retries: u32) -> PyResult<Self> {
        without_gil(py, || {
            let client = Client::new(url, token)?.with_timeout(Duration::from_millis(timeout_ms.into()));
            Ok(Self(Some(Arc::new(client.with_retries(retries)))))
        })
    }

    fn call(&self, py: Python<'_>, operation: &str, request: &str) -> PyResult<String> {
        without_gil(py, || Operation::named(operation)?.call(self.api()?, request.as_bytes()))
    }

    /// The text of the tool's result, and whether it is a refusal.
    fn call_tool(
        &self,
        py: Python<'_>,
        scope: Option<String>,
        session: String,
        name: &str,
        arguments: &str,
    ) -> PyResult<(String, bool)> {
        without_gil(py, || {
            let Ok(arguments) = serde_json::from_str(arguments) else {
                let hint = "Call the tool again as its schema describes.";
                let refusal = Error::invalid("The arguments are not a JSON object.", hint);
                return Ok((serde_json::json!(refusal).to_string(), true));
            };
            let answer = Confined { scope, session }.call(self.api()?, name, arguments);
            Ok(answer.map_or_else(|refusal| (refusal, true), |text| (text, false)))
        })
    }

    /// Closes the store now, however many references to this object are left.
    fn close(&mut self) {
        self.0 = None;
    }
}

impl Connection {
    fn api(&self) -> Result<&dyn Api> {
        self.0.as_deref().ok_or_else(|| Error::invalid("The connection is closed.", "Open another."))
    }
}

#[pyfunction]
fn tool_definitions() -> String {
    serde_json::json!(Confined::definitions()).to_string()
}

/// Runs the `lorebook` command, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, launcher: PathBuf, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| lorebook::run_hosted(launcher, &arguments));
    // Only a Rust `main` does this on its way out.
    let _ = std::io::stdout().flush();
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
}

/// Lets other Python threads run meanwhile. A panic would reach Python as a `BaseException`, so it becomes an error.
fn without_gil<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let crashed = |_| Err(Error::new(Code::InternalError, "Lorebook crashed during this call.", "Please report this."));
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed));
    outcome.map_err(|error| LorebookError::new_err((error.code.as_str(), error.message, error.hint)))
}

/// One line for each model, so that a long first call is not a mystery.
fn announce_downloads() -> impl Fn(&str, u64, u64) + Send + Sync {
    let announced = Mutex::new(String::new());
    move |model, _, bytes| {
        if std::mem::replace(&mut *announced.lock().unwrap_or_else(PoisonError::into_inner), model.into()) != model {
            let _ = writeln!(std::io::stderr(), "lorebook: downloading {model} ({} MB), once", bytes / 1_000_000);
        }
    }
}
