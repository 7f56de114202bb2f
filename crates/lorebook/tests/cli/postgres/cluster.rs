//! A server that one test has to itself, to reconfigure or to crash.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub struct Cluster {
    folder: TempDir,
    /// The superuser's.
    pub url: String,
}

impl Cluster {
    pub fn new(settings: &[&str]) -> Self {
        let mut cluster = Self { folder: tempfile::tempdir_in("/tmp").unwrap(), url: String::new() };
        cluster.url = cluster.script("start", settings);
        cluster
    }

    /// Ends every server process at once, and starts again from the write-ahead log.
    pub fn crash_and_restart(&self, settings: &[&str]) {
        self.script("stop", &[]);
        self.script("start", settings);
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, action: &str) -> Command {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/postgres"));
        command.arg(action).arg(self.folder.path());
        command
    }

    fn script(&self, action: &str, settings: &[&str]) -> String {
        let output = self.command(action).args(settings).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.command("stop").status();
    }
}
