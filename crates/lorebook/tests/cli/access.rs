//! Every route and every MCP tool, tried by everyone who should not get what Ana has.
//!
//! Ana has a project, `shop`, with a shared memory and with private ones, a session, an insight and a pair to review.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};
use crate::server::{Reply, Server, bearer, token};

/// In every text that is Ana's alone, and in every text that only `shop` has.
const PRIVATE: &str = "quokka";
const SHARED: &str = "wombat";

const OK: &str = "ok";
const FORBIDDEN: &str = "forbidden";
const NO_PROJECT: &str = "memory_scope_unknown";
const NO_MEMORY: &str = "memory_not_found";
const NO_SESSION: &str = "session_not_found";
const NO_INSIGHT: &str = "insight_not_found";

/// What each of these gets: a reader, another user, a token for another project, another organisation's admin.
type Outcomes = [&'static str; 4];

const READS: Outcomes = [OK, OK, NO_PROJECT, NO_PROJECT];
const WRITES: Outcomes = [FORBIDDEN, OK, NO_PROJECT, NO_PROJECT];
const READS_HERS: Outcomes = [NO_MEMORY, NO_MEMORY, NO_PROJECT, NO_PROJECT];
const WRITES_HERS: Outcomes = [FORBIDDEN, NO_MEMORY, NO_PROJECT, NO_PROJECT];
const WRITES_INSIGHT: Outcomes = [FORBIDDEN, NO_INSIGHT, NO_PROJECT, NO_PROJECT];
const ANYONE: Outcomes = [OK; 4];
const ADMINS: Outcomes = [FORBIDDEN, FORBIDDEN, FORBIDDEN, OK];

/// In an order in which all of them succeed for Ana.
#[rustfmt::skip]
fn operations(world: &World) -> Vec<(&'static str, Value, Outcomes)> {
    let World { memory, change, insight, pair, .. } = world;
    let (shop, all, hers) = (json!({"scope": "shop"}), json!({"all": true}), json!({"scope": "shop", "ref": memory}));
    let insight = json!({"scope": "shop", "id": insight});
    let with = |base: &Value, key: &str, value: Value| {
        let mut request = base.clone();
        request[key] = value;
        request
    };
    let query = json!(format!("{PRIVATE} {SHARED} locker"));
    let records = json!([{"record": {"content": "Imported"}}]);
    vec![
        ("show", with(&shop, "refs", json!([memory])), READS_HERS),
        ("show", with(&all, "refs", json!([memory])), [NO_MEMORY; 4]),
        ("show", with(&all, "refs", json!([world.shared])), [OK, OK, NO_MEMORY, NO_MEMORY]),
        ("list", shop.clone(), READS),
        ("list", all.clone(), ANYONE),
        ("count_memories", shop.clone(), READS),
        ("fading", hers.clone(), READS_HERS),
        ("citations", shop.clone(), READS),
        ("recall", with(&shop, "query", query.clone()), READS),
        ("recall", with(&all, "query", query.clone()), ANYONE),
        ("recall", json!({"all": true, "query": query, "as_of": "2026-03-02T00:00:00Z"}), ANYONE),
        ("history", shop.clone(), READS),
        ("history", all.clone(), ANYONE),
        ("history", hers.clone(), READS_HERS),
        ("context", with(&shop, "prompt", query), READS),
        ("context", json!({"session": "hers"}), [OK, OK, NO_SESSION, OK]),
        ("hook_commit", json!({"delivered": {"session": world.pending}}), [OK, OK, NO_SESSION, NO_PROJECT]),
        ("switch_capture", shop.clone(), READS),
        ("list_sessions", shop.clone(), READS),
        ("stats", shop.clone(), READS),
        ("list_sessions", all.clone(), ANYONE),
        ("get_session", json!({"session": "also-hers"}), [NO_SESSION; 4]),
        ("get_project", shop.clone(), READS),
        ("show_session", json!({"session": "also-hers"}), [NO_SESSION; 4]),
        ("why", hers.clone(), READS_HERS),
        ("status", shop.clone(), READS),
        ("list_projects", json!({}), ANYONE),
        ("locate", json!({"paths": [world.folder]}), ANYONE),
        ("export", shop.clone(), READS),
        ("export", all.clone(), [OK, OK, FORBIDDEN, OK]),
        ("bookmarks", json!({"sources": ["a-transcript"]}), ANYONE),
        ("due_jobs", json!({}), ANYONE),
        ("activity", json!({}), [OK, OK, FORBIDDEN, OK]),
        ("review", shop.clone(), READS),
        ("review", all.clone(), ANYONE),
        ("list_insights", shop.clone(), READS),
        ("list_insights", all.clone(), ANYONE),
        ("suggest_insights", shop.clone(), READS),
        ("suggest_insights", all.clone(), ANYONE),
        ("hook_begin", json!({"site": shop, "session": "new", "trigger": {"type": "start"}, "shows_notices": true}), READS),
        ("show_insight", insight.clone(), [NO_INSIGHT, NO_INSIGHT, NO_PROJECT, NO_PROJECT]),
        ("whoami", json!({}), ANYONE),
        ("create_login", json!({}), ANYONE),

        ("undo", with(&shop, "change", json!(change)), [FORBIDDEN, "change_not_found", NO_PROJECT, NO_PROJECT]),
        ("restore", hers.clone(), WRITES_HERS),
        ("edit", with(&hers, "pinned", json!(true)), WRITES_HERS),
        ("confirm", hers.clone(), WRITES_HERS),
        ("remember", json!({"scope": "shop", "content": "My locker code", "supersedes": memory}), WRITES_HERS),
        ("forget", hers.clone(), WRITES_HERS),
        ("remember", with(&shop, "content", json!("My locker has a code")), WRITES),
        ("remember", json!({"scope": "global", "content": "Use tabs"}), ADMINS),
        ("remember_batch", with(&shop, "memories", json!([{"content": "One of a batch"}])), WRITES),
        ("change_selection", json!({"scope": "shop", "step": "unpin", "memories": [{"ref": "bike"}]}), WRITES_HERS),
        ("consolidate", with(&shop, "delete", json!([{"ref": "bike"}])), WRITES_HERS),
        ("capture", json!({"scope": "shop", "session": "s", "events": [{"type": "prompt", "text": "Hello there"}]}), WRITES),
        ("import", with(&shop, "records", records.clone()), WRITES),
        ("import", json!({"restore": true, "records": []}), ADMINS),
        ("embed", json!({}), [FORBIDDEN, OK, OK, OK]),
        ("resolve", json!({"scope": "shop", "id": pair, "verdict": "keep"}), [FORBIDDEN, "review_item_not_found", NO_PROJECT, NO_PROJECT]),
        ("rate_insight", with(&insight, "rating", json!("helpful")), WRITES_INSIGHT),
        ("remember_insight", insight.clone(), WRITES_INSIGHT),
        ("mark_insight", with(&insight, "status", json!("dismissed")), WRITES_INSIGHT),
        ("run_insights", shop.clone(), WRITES),
        ("run_insights", all, [FORBIDDEN, OK, FORBIDDEN, OK]),
        ("maintain", shop.clone(), WRITES),
        ("maintain", json!({}), [FORBIDDEN, OK, FORBIDDEN, OK]),

        ("forget_many", with(&with(&shop, "since", json!("2000-01-01")), "erase", json!(true)), [FORBIDDEN, FORBIDDEN, NO_PROJECT, NO_PROJECT]),
        ("link_project", json!({"project": "shop", "folder": {"path": "/code/elsewhere"}}), READS),
        ("create_project", json!({"key": "k"}), [FORBIDDEN, OK, FORBIDDEN, OK]),
        ("rename_project", json!({"project": "shop", "name": "shop"}), [FORBIDDEN, OK, FORBIDDEN, NO_PROJECT]),
        ("add_user", json!({"name": "dee"}), ADMINS),
        ("list_users", json!({}), ADMINS),
        ("create_token", json!({"name": "spare", "user": "rae"}), [FORBIDDEN, FORBIDDEN, FORBIDDEN, "user_not_found"]),
        ("list_tokens", json!({}), ADMINS),
        ("revoke_token", json!({"ref": "spare"}), [FORBIDDEN, FORBIDDEN, FORBIDDEN, "token_not_found"]),
        ("remove_user", json!({"name": "zed"}), [FORBIDDEN, FORBIDDEN, FORBIDDEN, "user_not_found"]),
        ("delete_project", json!({"project": "shop", "erase": true}), [FORBIDDEN, FORBIDDEN, NO_PROJECT, NO_PROJECT]),
    ]
}

/// Each is called at `/mcp?project=shop`.
fn tools(world: &World) -> Vec<(&'static str, Value, Outcomes)> {
    vec![
        ("recall", json!({"query": format!("{PRIVATE} {SHARED} locker")}), READS),
        ("read", json!({"names": [world.memory]}), READS_HERS),
        ("context", json!({"session": "hers"}), READS),
        ("sessions", json!({}), READS),
        ("save", json!({"content": "My locker has a code"}), WRITES),
        ("update", json!({"name": world.memory, "pinned": true}), WRITES_HERS),
        ("forget", json!({"name": world.memory}), WRITES_HERS),
        ("consolidate", json!({"delete": [{"name": "bike"}], "save": []}), WRITES_HERS),
    ]
}

/// The routes that hold no memory, and whether they need a token.
const OTHER_ROUTES: [(&str, bool); 4] =
    [("/healthz", false), ("/readyz", false), ("/openapi.json", false), ("/metrics", true)];

struct World {
    server: Server,
    ana: String,
    /// In the order of [`Outcomes`].
    others: [String; 4],
    /// No token, a revoked one and a made-up one.
    invalid: [String; 3],
    folder: String,
    shared: String,
    memory: String,
    change: String,
    insight: String,
    pair: String,
    /// The session of a context that has not been acknowledged.
    pending: Value,
}

impl World {
    fn new() -> Self {
        let operator = Sandbox::with_model().direct().with("LOREBOOK_JOBS_BACKGROUND", "false");
        let outside = operator.inside("srv");
        for command in [
            "project create elsewhere",
            "user add ana",
            "user add ben",
            "user add rae",
            "user add zed",
            "org create acme",
        ] {
            outside.json(&command.split(' ').collect::<Vec<_>>());
        }
        let server = Server::start(&operator);
        let [ana, revoked] = ["ana", "revoked"].map(|name| token(&outside, name, "--user ana --role admin"));
        outside.json(&["token", "revoke", "revoked"]);
        // The token for another project is Ana's own, so that only its list of projects keeps it out.
        let others =
            ["--user rae --role reader", "--user ben", "--user ana --projects elsewhere", "--org acme --role admin"];
        let others = others.map(|flags| token(&outside, "other", flags));

        let her = server.client(&operator, &ana);
        her.write(&format!("{SHARED}.md"), "");
        let shared =
            her.remember(&format!("The build host is {SHARED}"), &format!("--block {SHARED} --cites {SHARED}.md"));
        let private = |content: &str, flags: &str| {
            her.remember(&format!("{content} {PRIVATE}"), &format!("--visibility private {flags}"))
        };
        private("My bike is a", &format!("--name bike --block {PRIVATE} --tag {PRIVATE}"));
        for (content, session) in [("Use tabs in", "hers"), ("Do not use tabs in", "also-hers")] {
            private(content, "--load search");
            private("connection refused by", &format!("--kind error --session {session}"));
            her.context(&format!("--session {session}"));
        }
        her.json(&["maintain"]);
        let bookmark = json!({"source": "a-transcript", "session": "hers", "place": PRIVATE});
        server.call(&ana, "import", &json!({"scope": "shop", "bookmarks": [bookmark]})).ok();
        let saved = her.json(&["remember", &format!("My locker code is {PRIVATE}"), "--kind", "preference"]);
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        Self {
            invalid: [String::new(), revoked, format!("{}0", &ana[..ana.len() - 2])],
            folder: dunce::canonicalize(operator.path("shop")).unwrap().to_str().unwrap().to_owned(),
            memory: text(&saved["memory"]["id"]),
            change: text(&saved["change"]),
            insight: text(&her.json(&["insights", "list"])["insights"][0]["id"]),
            pair: text(&her.json(&["review"])["items"][0]["id"]),
            pending: server.call(&ana, "hook_begin", &json!({"session": "hers"})).ok()["pending"]["session"].take(),
            server,
            ana,
            others,
            shared,
        }
    }

    fn send(&self, token: &str, method: &str, path: &str, body: &str) -> Reply {
        let authorization = bearer(token);
        let headers = [
            ("authorization", authorization.as_str()),
            ("accept", "application/json, text/event-stream"),
            ("content-type", "application/json"),
        ];
        self.server.send(method, path, &headers[usize::from(token.is_empty())..], body)
    }

    /// Tries one request with every token but Ana's. `outcome` reads a reply as one of [`Outcomes`].
    fn try_others(&self, path: &str, body: &str, expected: Outcomes, outcome: impl Fn(&Reply) -> String) {
        for token in &self.invalid {
            self.send(token, "POST", path, body).refused(401, "unauthorized");
        }
        for (who, (token, expected)) in self.others.iter().zip(expected).enumerate() {
            let before = self.history();
            let reply = self.send(token, "POST", path, body);
            let case = format!("caller {who}, {path} {body}: {}", reply.text);
            assert_eq!(outcome(&reply), expected, "{case}");
            check_nothing_leaks(who, &reply, &case);
            assert!((who, expected) == (1, OK) || self.history() == before, "it changed something: {case}");
            if expected == NO_PROJECT {
                let absent = |text: &str| text.replace("shop", "shoq");
                let for_no_project = self.send(token, "POST", &absent(path), &absent(body));
                assert_eq!((for_no_project.status, for_no_project.text), (reply.status, absent(&reply.text)));
            }
        }
    }

    fn history(&self) -> Vec<String> {
        each(&self.server.call(&self.ana, "history", &json!({"all": true, "limit": 1})).ok()["changes"], "id")
    }
}

fn check_nothing_leaks(who: usize, reply: &Reply, case: &str) {
    let is_outside_the_project = who >= 2;
    assert!(!reply.text.contains(PRIVATE), "{case}");
    assert!(!(is_outside_the_project && reply.text.contains(SHARED)), "{case}");
    assert!(!(is_outside_the_project && reply.status == 200 && reply.text.contains("\"shop\"")), "{case}");
}

#[test]
fn every_route_gives_each_caller_only_what_is_theirs() {
    let world = World::new();
    let table = operations(&world);
    let tried = table.iter().map(|(name, ..)| format!("/v1/{name}")).chain(OTHER_ROUTES.map(|(path, _)| path.into()));
    let document = world.send("", "GET", "/openapi.json", "").ok();
    let served = document["paths"].as_object().unwrap().keys().cloned().chain(["/openapi.json".into()]);
    let internal = lorebook_api::json::OPERATIONS.iter().filter(|operation| operation.is_internal);
    let internal: Vec<_> = internal.map(|operation| format!("/v1/{}", operation.name)).collect();
    assert!(internal.iter().all(|path| document["paths"].get(path).is_none()));
    let served = served.chain(internal);
    assert_eq!(BTreeSet::from_iter(tried), BTreeSet::from_iter(served), "every route must be in the table");

    for (path, needs_token) in OTHER_ROUTES {
        let status = |token: &String| world.send(token, "GET", path, "").status;
        assert_eq!(world.invalid.each_ref().map(status), [if needs_token { 401 } else { 200 }; 3], "{path}");
        let outsider = if needs_token { 403 } else { 200 };
        assert_eq!(world.others.each_ref().map(status), [200, 200, outsider, outsider], "{path}");
    }
    let mut seen_by_ana = String::new();
    for (name, request, expected) in table {
        let code =
            |reply: &Reply| if reply.status == 200 { OK.into() } else { reply.json()["code"].as_str().unwrap().into() };
        world.try_others(&format!("/v1/{name}"), &request.to_string(), expected, code);
        let hers = world.server.call(&world.ana, name, &request);
        assert_eq!(hers.status, 200, "{name} {request}: {}", hers.text);
        seen_by_ana += &hers.text;
    }
    assert!(seen_by_ana.contains(PRIVATE) && seen_by_ana.contains(SHARED));
}

#[test]
fn every_tool_gives_each_caller_only_what_is_theirs() {
    let world = World::new();
    let message = |method: &str, params: Value| {
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
    };
    let listed = world.send(&world.ana, "POST", "/mcp", &message("tools/list", json!({}))).ok();
    let table = tools(&world);
    let tried = BTreeSet::from_iter(table.iter().map(|(name, ..)| name.to_string()));
    assert_eq!(tried, BTreeSet::from_iter(each(&listed["result"]["tools"], "name")), "every tool must be in the table");

    let code = |reply: &Reply| {
        let result = &reply.ok()["result"];
        let refusal = result["content"][0]["text"].as_str().unwrap();
        let named = lorebook_api::Code::WORDS.iter().find(|code| refusal.contains(*code));
        if result["isError"] == true { named.unwrap() } else { OK }.to_owned()
    };
    for (name, arguments, expected) in table {
        let call = message("tools/call", json!({"name": name, "arguments": arguments}));
        world.try_others("/mcp?project=shop", &call, expected, code);
        assert_eq!(code(&world.send(&world.ana, "POST", "/mcp?project=shop", &call)), OK, "{name}");
    }
}

/// The pages and forms come from the page's own table of routes, so a new one is tried without being listed.
#[test]
fn every_page_and_form_gives_each_caller_only_what_is_theirs() {
    let world = World::new();
    let World { shared, memory, insight, pair, change, .. } = &world;
    let about = |id: &str| format!("scope=shop&ref={id}&id={id}&change={id}&session={id}&q=locker&content=Changed");
    let mut seen_by_ana = String::new();
    for path in lorebook_web::page_paths() {
        for address in [shared, memory, "also-hers"].map(|id| format!("{path}?{}", about(id))) {
            for token in &world.invalid {
                assert_eq!(world.send(token, "GET", &address, "").status, 401, "{address}");
            }
            for (who, token) in world.others.iter().enumerate() {
                check_nothing_leaks(who, &world.send(token, "GET", &address, ""), &format!("caller {who}, {address}"));
            }
            seen_by_ana += &world.send(&world.ana, "GET", &address, "").text;
        }
    }
    assert!(seen_by_ana.contains(PRIVATE) && seen_by_ana.contains(SHARED));

    let post =
        |token: &str, path: &str, id: &str| world.send(token, "POST", &format!("{path}?{}", about(id)), &about(id));
    let before = world.history();
    for (path, id) in
        lorebook_web::form_paths().flat_map(|path| [shared, memory, insight, pair, change].map(|id| (path, id)))
    {
        for token in &world.invalid {
            assert_eq!(post(token, path, id).status, 401, "{path}");
        }
        for who in [0, 2, 3] {
            check_nothing_leaks(who, &post(&world.others[who], path, id), path);
        }
        assert_eq!(world.history(), before, "{path}");
    }
    post(&world.ana, "/do/forget", shared);
    assert_ne!(world.history(), before);
}
