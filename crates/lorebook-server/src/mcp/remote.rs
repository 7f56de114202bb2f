use lorebook_api::{Citation, Error, Result};

use super::Workspace;

/// An agent whose files cannot be seen from here.
pub(crate) struct Remote {
    pub project: Option<String>,
}

impl Workspace for Remote {
    fn project(&self) -> Result<Option<String>> {
        Ok(self.project.clone())
    }

    fn branch(&self) -> Option<String> {
        None
    }

    fn cite(&self, _: &str, paths: &[String]) -> Result<Vec<Citation>> {
        let hint = "Save it without `cites`, or connect through `lorebook mcp`, which runs beside the files.";
        if paths.is_empty() { Ok(Vec::new()) } else { Err(Error::invalid("This server cannot read your files.", hint)) }
    }

    fn cite_again(&self, _: &str, earlier: &[Citation]) -> Result<Vec<Citation>> {
        Ok(earlier.to_vec())
    }

    fn outdated(&self, _: &str) -> Result<Vec<Citation>> {
        Ok(Vec::new())
    }
}
