//! A real `lorebook serve` on a free port, and plain HTTP to it.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::Mutex;

use serde_json::Value;
use tempfile::NamedTempFile;
use ureq::http::{HeaderMap, Request};

use crate::sandbox::Sandbox;

/// It is killed when dropped.
pub struct Server {
    pub url: String,
    pub login_url: Option<String>,
    pub child: Child,
    log: NamedTempFile,
    /// Its store lasts as long as this does.
    _sandbox: Sandbox,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Server {
    /// Serves the sandbox's home, with its settings.
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_with(sandbox, &["--port", "0"])
    }

    pub fn start_with(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut command = sandbox.direct().command(&[&["serve", "--json"], flags].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        let [url, login_url] = ["url", "login_url"].map(|key| started[key].as_str().map(str::to_owned));
        Self { url: url.unwrap_or_else(|| panic!("{line}")), login_url, child, log, _sandbox: sandbox.direct() }
    }

    /// The sandbox, with its commands pointed at this server.
    pub fn client(&self, sandbox: &Sandbox, token: &str) -> Sandbox {
        sandbox.direct().with("LOREBOOK_SERVER", &self.url).with("LOREBOOK_TOKEN", token)
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let agent = config.build().new_agent();
        let response =
            if body.is_empty() { agent.run(request.body(()).unwrap()) } else { agent.run(request.body(body).unwrap()) };
        let (head, mut body) = response.unwrap().into_parts();
        Reply { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string().unwrap() }
    }

    pub fn call(&self, token: &str, operation: &str, request: &Value) -> Reply {
        self.send("POST", &format!("/v1/{operation}"), &[("authorization", &bearer(token))], &request.to_string())
    }

    /// Asks it to stop, as a service manager does.
    pub fn terminate(&self) {
        let status = std::process::Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status();
        assert!(status.unwrap().success());
    }

    /// Stops it in good order, and gives its log.
    pub fn stop(mut self) -> String {
        self.terminate();
        assert!(self.child.wait().unwrap().success());
        std::fs::read_to_string(self.log.path()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{}: {}", self.status, self.text))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.json()
    }

    /// Checks the status and the code, and gives the message with its hint.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> String {
        let error = self.json();
        assert_eq!((self.status, &error["code"]), (status, &code.into()), "{error}");
        format!("{} {}", error["message"].as_str().unwrap(), error["hint"].as_str().unwrap())
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub fn bearer(token: &str) -> String {
    format!("Bearer {token}")
}

/// Creates a token. `flags` are split at spaces.
#[track_caller]
pub fn token(sandbox: &Sandbox, name: &str, flags: &str) -> String {
    let arguments: Vec<&str> = ["token", "create", name].into_iter().chain(flags.split_whitespace()).collect();
    sandbox.direct().json(&arguments)["token"].as_str().unwrap().to_owned()
}

/// The environment, and `config.toml`.
type Settings = (BTreeMap<String, String>, Option<Vec<u8>>);

/// The servers behind one sandbox. A server reads its clock and settings once, so each set of those needs its own.
#[derive(Default)]
pub struct Servers {
    /// Each with a token for it.
    latest: Mutex<VecDeque<(Settings, Server, String)>>,
}

impl Servers {
    const KEPT: usize = 6;

    /// The variables that point a command at a server with these settings.
    pub fn variables_for(&self, sandbox: &Sandbox, settings: Settings) -> [(&'static str, String); 2] {
        let mut latest = self.latest.lock().unwrap();
        let known = latest.iter().position(|(known, ..)| *known == settings).and_then(|at| latest.remove(at));
        let entry = known.unwrap_or_else(|| {
            // No job runs behind a test's back.
            let sandbox = sandbox.stdin("").with("LOREBOOK_JOBS_BACKGROUND", "false");
            (settings, Server::start(&sandbox), token(&sandbox, "tests", "--role admin"))
        });
        let (url, token) = (entry.1.url.clone(), entry.2.clone());
        latest.push_front(entry);
        latest.truncate(Self::KEPT);
        [("LOREBOOK_SERVER", url), ("LOREBOOK_TOKEN", token)]
    }
}
