//! Doing one thing to each of several memories.

use std::process::ExitCode;

use lorebook_api::{Error, Result};
use serde::Serialize;

use crate::app::App;
use crate::output::Text;

#[derive(Serialize)]
struct Report<T> {
    results: Vec<T>,
    refused: Vec<Refused>,
}

#[derive(Serialize)]
struct Refused {
    #[serde(rename = "ref")]
    reference: String,
    #[serde(flatten)]
    error: Error,
}

/// Each is a change of its own, and one that is refused does not stop the rest. A single one's JSON is not wrapped.
pub fn for_each<T: Serialize>(
    app: &App,
    refs: Vec<String>,
    change: impl Fn(String) -> Result<T>,
    describe: impl Fn(&mut Text, &T),
) -> Result<ExitCode> {
    if let [only] = &refs[..] {
        let result = change(only.clone())?;
        return app.output.show(&result, |text| describe(text, &result));
    }
    let mut report = Report { results: Vec::new(), refused: Vec::new() };
    for reference in refs {
        match change(reference.clone()) {
            Ok(result) => report.results.push(result),
            Err(error) => report.refused.push(Refused { reference, error }),
        }
    }
    app.output.show(&report, |text| report.results.iter().for_each(|result| describe(text, result)))?;
    for refused in report.refused.iter().filter(|_| !app.output.json) {
        app.output.fail(&refused.error);
    }
    Ok(if report.refused.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
