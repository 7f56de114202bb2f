//! `docs/promises.md` may name only tests that exist.

use std::path::{Path, PathBuf};

/// Where a name's modules start from.
const SUITES: [&str; 3] =
    ["crates/lorebook/tests/cli", "crates/lorebook-engine/tests/engine", "crates/lorebook-core/src"];

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Whether `module::test` is a Rust test, or `file.py::test` one of the end-to-end tests.
fn exists(name: &str) -> bool {
    let (module, test) = name.rsplit_once("::").unwrap();
    let read = |file: String| std::fs::read_to_string(repository().join(file)).unwrap_or_default();
    if module.ends_with(".py") {
        return read(format!("tests/e2e/{module}")).contains(&format!("def {test}("));
    }
    let module = module.replace("::", "/");
    let files = SUITES.iter().flat_map(|suite| [format!("{suite}/{module}.rs"), format!("{suite}/{module}/mod.rs")]);
    files.map(read).any(|source| {
        let Some((before, _)) = source.split_once(&format!("fn {test}(")) else { return false };
        let lines = before.trim_end().lines().rev().map(str::trim);
        lines.take_while(|line| line.starts_with("#[")).any(|attribute| attribute == "#[test]")
    })
}

#[test]
fn every_test_that_the_page_names_exists() {
    let page = std::fs::read_to_string(repository().join("docs/promises.md")).unwrap();
    let spans = page.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
    let names: Vec<&str> = spans.filter(|span| span.contains("::") && span.contains('_')).collect();
    assert!(names.len() > 50, "The page has changed its form: {names:?}");
    assert_eq!(Vec::from_iter(names.into_iter().filter(|name| !exists(name))), [""; 0]);
    assert!(!exists("promises::no_such_test") && !exists("promises::repository"));
}
