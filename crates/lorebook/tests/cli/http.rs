//! `lorebook serve`, as any HTTP client meets it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};
use crate::server::{Reply, Server, bearer, token};

struct Served {
    sandbox: Sandbox,
    server: Server,
    token: String,
}

impl Served {
    fn new() -> Self {
        Self::on(&Sandbox::new())
    }

    fn on(sandbox: &Sandbox) -> Self {
        let sandbox = sandbox.direct();
        sandbox.json(&["project", "create", "app"]);
        Self { token: token(&sandbox, "tests", ""), server: Server::start(&sandbox), sandbox }
    }

    fn call(&self, operation: &str, request: Value) -> Reply {
        self.server.call(&self.token, operation, &request)
    }

    fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        self.server.send(method, path, &[headers, &[("authorization", &bearer(&self.token))]].concat(), body)
    }

    fn contents(&self) -> Vec<String> {
        each(&self.call("list", json!({"scope": "app"})).ok()["memories"], "content")
    }

    /// A save whose headers have been accepted, and whose body has yet to be sent.
    fn begin_save(&self, body: &str) -> TcpStream {
        let host = self.server.url.strip_prefix("http://").unwrap();
        let mut stream = TcpStream::connect(host).unwrap();
        let (token, length) = (&self.token, body.len());
        let head = format!("Host: {host}\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}");
        write!(stream, "POST /v1/remember HTTP/1.1\r\n{head}\r\nExpect: 100-continue\r\nConnection: close\r\n\r\n")
            .unwrap();
        let mut go_on = [0; 25];
        stream.read_exact(&mut go_on).unwrap();
        assert_eq!(String::from_utf8_lossy(&go_on), "HTTP/1.1 100 Continue\r\n\r\n");
        stream
    }
}

fn finish(mut stream: TcpStream, body: &str) -> String {
    let mut answer = String::new();
    stream.write_all(body.as_bytes()).and_then(|()| stream.read_to_string(&mut answer)).unwrap();
    answer
}

fn eventually(mut holds: impl FnMut() -> bool) {
    assert!((0..1_200).any(|_| holds() || (std::thread::sleep(Duration::from_millis(50)), false).1));
}

const SAVE: &str = r#"{"scope": "app", "content": "The kiln code is 71", "kind": "decision"}"#;

#[test]
fn what_is_saved_over_http_reaches_the_model_and_history_says_how() {
    let served = Served::new();
    served.call("remember", json!({"scope": "app", "content": "Use tabs"})).ok();
    assert!(served.sandbox.context("--project app").contains("Use tabs"));
    served.server.client(&served.sandbox, &served.token).remember("Use pnpm", "--project app");
    let history = served.call("history", json!({"scope": "app"})).ok();
    assert_eq!(each(&history["changes"], "surface"), ["cli", "http"]);
    served.send("POST", "/v1/remember", &[("lorebook-surface", "job")], SAVE).refused(400, "invalid_input");
}

#[test]
fn refusals_have_their_code_and_a_fitting_status() {
    let served = Served::new();
    served.call("remember", json!({"content": "x"})).refused(400, "memory_scope_required");
    served.call("remember", json!({"scope": "ap", "content": "x"})).refused(404, "memory_scope_unknown");
    served.call("remember", json!({"scope": "app", "content": "x".repeat(2_001)})).refused(422, "memory_too_long");
    assert!(served.call("recall", json!({"qeury": "x"})).refused(400, "invalid_input").contains("qeury"));
    assert!(served.call("recall", json!({"k": "ten"})).refused(400, "invalid_input").contains("`k`"));
    for body in ["{", "[]", "null", "query=x", r#"{"outdated": [["a", "b"]]}"#] {
        served.send("POST", "/v1/recall", &[], body).refused(400, "invalid_input");
    }
    let wrong_method = served.send("GET", "/v1/recall", &[], "");
    wrong_method.refused(405, "method_not_allowed");
    assert_eq!(wrong_method.header("allow"), "POST");
    let unknown = served.call("teleport", json!({})).refused(404, "not_supported");
    assert!(unknown.contains("teleport") && unknown.contains("Upgrade"), "{unknown}");
    served.send("POST", "/v1/list", &[], "\u{feff}{}\r\n").ok();
}

#[test]
fn every_limit_is_refused_by_name() {
    let served = Served::new();
    let huge = json!({"scope": "app", "content": "x".repeat(17 << 20)});
    assert!(served.call("remember", huge).refused(413, "request_too_large").contains("16 MiB"));
    for depth in [70, 100_000] {
        let nested = format!(r#"{{"metadata": {{"a": {}{}}}}}"#, "[".repeat(depth), "]".repeat(depth));
        assert!(served.send("POST", "/v1/remember", &[], &nested).refused(400, "invalid_input").contains("64 levels"));
    }
    let batch = json!({"scope": "app", "memories": vec![json!({"content": "x"}); 1_001]});
    assert!(served.call("remember_batch", batch).refused(400, "invalid_input").contains("1,000"));
    served.call("recall", json!({"query": "x", "k": 1_000_000})).refused(400, "invalid_input");
    assert!(served.contents().is_empty());
}

#[test]
fn a_batch_is_saved_whole_or_not_at_all_and_pages_join_up() {
    let served = Served::new();
    let notes =
        |last: &str| json!({"scope": "app", "memories": [{"content": "a"}, {"content": "b"}, {"content": last}]});
    assert!(served.call("remember_batch", notes(" ")).refused(422, "memory_empty").contains("memories[2]"));
    assert!(served.contents().is_empty());
    assert_eq!(served.call("remember_batch", notes("c")).ok()["created_count"], 3);

    let first = served.call("list", json!({"scope": "app", "limit": 2})).ok();
    let second = served.call("list", json!({"scope": "app", "limit": 2, "cursor": first["next"]})).ok();
    assert_eq!([each(&first["memories"], "content"), each(&second["memories"], "content")].concat(), ["c", "b", "a"]);
    assert_eq!(second["next"], Value::Null);
    served.call("undo", json!({"scope": "app"})).ok();
    assert!(served.contents().is_empty());
}

#[test]
fn a_request_with_a_key_takes_effect_once_even_across_servers_and_in_a_race() {
    let served = Served::new();
    let other = Server::start(&served.sandbox);
    let headers = [("idempotency-key", "k-1"), ("authorization", &bearer(&served.token))];
    let replies = std::thread::scope(|threads| {
        let servers = [&served.server, &other].repeat(3).into_iter();
        let racing: Vec<_> =
            servers.map(|to| threads.spawn(|| to.send("POST", "/v1/remember", &headers, SAVE))).collect();
        racing.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
    });
    assert_eq!(served.contents().len(), 1);
    assert_eq!(
        replies.iter().filter(|reply| reply.status == 200 && reply.header("idempotent-replayed").is_empty()).count(),
        1
    );
    let again = other.send("POST", "/v1/remember", &headers, SAVE);
    assert_eq!(again.header("idempotent-replayed"), "true");
    other.send("POST", "/v1/remember", &headers, &SAVE.replace("71", "72")).refused(422, "idempotency_key_reused");

    // The kept answer quotes the memory, so an erasure must reach it.
    served.call("forget", json!({"scope": "app", "ref": again.ok()["memory"]["id"], "erase": true})).ok();
    other.send("POST", "/v1/remember", &headers, SAVE).refused(409, "already_applied");
    assert!(served.sandbox.files_holding("kiln code").is_empty());
}

#[test]
fn a_refused_request_leaves_its_key_free_and_a_lost_context_can_be_had_again() {
    let served = Served::new();
    let key = [("idempotency-key", "k-2")];
    served.send("POST", "/v1/remember", &key, r#"{"scope": "app"}"#).refused(422, "memory_empty");
    served.send("POST", "/v1/remember", &key, r#"{"scope": "app", "content": "Use tabs"}"#).ok();
    for _ in 0..2 {
        let context =
            served.send("POST", "/v1/context", &[("idempotency-key", "k-3")], r#"{"scope": "app", "session": "s"}"#);
        assert!(context.ok()["text"].as_str().unwrap().contains("Use tabs"));
    }
}

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let served = Served::new();
    let port = served.server.url.rsplit(':').next().unwrap();
    for path in ["/v1/list", "/mcp", "/", "/healthz"] {
        for header in [
            ("host", "memory.example"),
            ("origin", "https://memory.example"),
            ("origin", "null"),
            ("origin", "http://127.0.0.1:1"),
        ] {
            served.send("POST", path, &[header], "{}").refused(403, "foreign_origin");
        }
    }
    let (host, origin) = (format!("localhost:{port}"), format!("http://localhost:{port}"));
    served.send("POST", "/v1/list", &[("host", &host), ("origin", &origin)], "{}").ok();

    let public = Server::start_with(&served.sandbox, &["--port", "0", "--public-url", "https://memory.example"]);
    assert_eq!(public.login_url, None);
    let through_proxy = [("host", "memory.example"), ("origin", "https://memory.example")];
    public.send("GET", "/healthz", &through_proxy, "").ok();
    let link = served.call("create_login", json!({})).ok();
    assert!(
        public.send("GET", link["path"].as_str().unwrap(), &through_proxy, "").header("set-cookie").contains("Secure")
    );
}

#[test]
fn a_link_logs_in_once_and_its_cookie_opens_only_the_page() {
    let Served { server, sandbox, .. } = Served::new();
    let link = server.login_url.as_ref().unwrap().strip_prefix(&server.url).unwrap();
    let logged_in = server.send("GET", link, &[], "");
    let (cookie, attributes) = logged_in.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite=Lax"), "{attributes}");
    assert_eq!(server.send("GET", link, &[], "").status, 401);

    let secret = cookie.split_once('=').unwrap().1;
    assert!(server.send("GET", "/", &[("cookie", cookie)], "").status < 400);
    server.send("POST", "/v1/list", &[("cookie", cookie)], "{}").refused(401, "unauthorized");
    server.call(secret, "list", &json!({})).refused(401, "unauthorized");
    assert!(sandbox.files_holding(secret).is_empty());
    server.send("POST", "/logout", &[("cookie", cookie)], "-");
    assert_eq!(server.send("GET", "/", &[("cookie", cookie)], "").status, 401);

    let stale = sandbox.at("2026-03-01T08:40:00Z").json(&["token", "link", "--url", ""]);
    assert_eq!(server.send("GET", stale["url"].as_str().unwrap(), &[], "").status, 401);
}

#[test]
fn overload_is_refused_at_once_and_readiness_says_so() {
    let served = Served::on(&Sandbox::new().with("LOREBOOK_SERVER_REQUESTS", "2"));
    let waiting = [served.begin_save(SAVE), served.begin_save(SAVE)];
    let refused = served.call("list", json!({}));
    refused.refused(503, "overloaded");
    assert_eq!(refused.header("retry-after"), "1");
    served.server.send("GET", "/readyz", &[], "").refused(503, "overloaded");
    served.server.send("GET", "/healthz", &[], "").ok();
    assert!(waiting.map(|stream| finish(stream, SAVE)).iter().all(|answer| answer.starts_with("HTTP/1.1 200")));
    served.server.send("GET", "/readyz", &[], "").ok();
}

#[test]
fn a_request_that_stalls_is_ended() {
    let served = Served::on(&Sandbox::new().with("LOREBOOK_SERVER_REQUEST_SECONDS", "3"));
    let answer = finish(served.begin_save(SAVE), "");
    assert!(answer.starts_with("HTTP/1.1 504") && answer.contains("request_timeout"), "{answer}");
}

#[test]
fn stopping_finishes_the_requests_in_hand() {
    let mut served = Served::new();
    let waiting = served.begin_save(SAVE);
    served.server.terminate();
    eventually(|| TcpStream::connect(served.server.url.strip_prefix("http://").unwrap()).is_err());
    assert!(finish(waiting, SAVE).starts_with("HTTP/1.1 200"));
    assert!(served.server.child.wait().unwrap().success());
    assert_eq!(served.sandbox.json(&["list", "--project", "app"])["memories"][0]["content"], "The kiln code is 71");
}

#[test]
fn the_log_and_the_metrics_count_requests_and_jobs_without_any_text() {
    let served = Served::new();
    assert_eq!(served.send("POST", "/v1/remember", &[("x-request-id", "r-17")], SAVE).header("x-request-id"), "r-17");
    assert!(!served.call("show", json!({"refs": ["kiln"]})).header("x-request-id").is_empty());
    served.send("GET", "/kiln?q=kiln", &[], "");
    eventually(|| {
        served.send("GET", "/metrics", &[], "").text.contains("lorebook_job_runs_total{name=\"insights\"} 1")
    });
    let metrics = served.send("GET", "/metrics", &[], "").text;
    assert!(metrics.contains("lorebook_requests_total{route=\"show\",status=\"404\"} 1\n"), "{metrics}");
    assert!(metrics.contains("lorebook_request_seconds_count{route=\"remember\"} 1\n"), "{metrics}");

    let log = served.server.stop();
    assert!(![&log, &metrics].iter().any(|text| text.contains("kiln") || text.contains(&served.token)), "{log}");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let save = lines.iter().find(|line| line["id"] == "r-17").unwrap();
    assert_eq!((&save["route"], &save["status"], &save["user"]), (&json!("remember"), &json!(200), &json!("local")));
}

#[test]
fn a_port_that_is_taken_and_a_bad_address_are_explained() {
    let Served { sandbox, server, .. } = Served::new();
    assert!(
        sandbox
            .refuses(&["serve", "--port", server.url.rsplit(':').next().unwrap()], "invalid_setting")
            .contains("--port")
    );
    sandbox.refuses(&["serve", "--port", "0", "--public-url", "memory.example/x"], "invalid_setting");
    sandbox.refuses(&["list", "--server", &server.url], "unauthorized");
    let with_password = server.url.replace("//", "//ana:made-up-41@");
    assert!(!sandbox.refuses(&["list", "--server", &with_password], "invalid_setting").contains("made-up-41"));
}

#[test]
fn a_late_acknowledgement_does_not_bring_back_an_erased_name() {
    let served = Served::new();
    served.call("remember", json!({"scope": "app", "content": "x", "name": "zebra-552"})).ok();
    let context = served.call("hook_begin", json!({"site": {"scope": "app"}, "session": "s"})).ok();
    served.call("forget", json!({"scope": "app", "ref": "zebra-552", "erase": true})).ok();
    served.call("hook_commit", json!({"delivered": context["pending"]})).ok();
    assert!(served.sandbox.files_holding("zebra-552").is_empty());
}

#[test]
fn a_date_will_do_for_a_time_and_hints_name_fields_rather_than_flags() {
    let served = Served::new();
    served.call("remember", json!({"scope": "app", "content": "Fired the kiln", "at": "2026-02-10 15:00"})).ok();
    let recall = |until: &str| {
        let request =
            json!({"scope": "app", "query": "kiln", "kinds": ["fact"], "k": 1, "since": "2026-02-10", "until": until});
        served.call("recall", request)
    };
    assert_eq!(
        ["2026-02-10", "2026-02-10 14:00"].map(|until| each(&recall(until).ok()["results"], "id").len()),
        [1, 0]
    );
    assert!(recall("soon").refused(400, "invalid_input").contains("Write it as 2026-03-15"));

    let refusal = |request, status, code| served.call("remember", request).refused(status, code);
    assert!(refusal(json!({"content": "x"}), 400, "memory_scope_required").contains("`scope`"));
    let secret = json!({"scope": "app", "content": "export DB_PASSWORD=made-up-9931"});
    assert!(refusal(secret, 422, "memory_contains_secret").contains("`allow_secret`"));
    let long = json!({"scope": "app", "content": "x".repeat(9_000)});
    assert!(refusal(long, 422, "memory_too_long").contains("`load: search`"));
}

#[test]
fn a_bookmark_keeps_any_place_even_an_empty_one() {
    let served = Served::new();
    for place in [json!(null), json!({}), json!([])] {
        let bookmarks = json!([{"source": "file", "session": "s", "place": place}]);
        served.call("import", json!({"scope": "app", "bookmarks": bookmarks})).ok();
        assert_eq!(served.call("bookmarks", json!({"sources": ["file"]})).ok()["bookmarks"], bookmarks);
    }
}
