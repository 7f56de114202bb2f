//! Several people on one server. Who may call what is in `access`.

use serde_json::json;

use crate::agent::Agent;
use crate::import_transcripts::Claude;
use crate::mcp::Client;
use crate::sandbox::{Sandbox, each};
use crate::server::{Server, bearer, token};

pub struct Team {
    pub operator: Sandbox,
    pub server: Server,
}

impl Team {
    pub fn new() -> Self {
        let operator = Sandbox::new().direct().with("LOREBOOK_JOBS_BACKGROUND", "false").inside("srv");
        operator.json(&["project", "create", "store"]);
        Self { server: Server::start(&operator), operator }
    }

    /// A laptop with a home of its own, logged in, in a clone of the team's repository.
    pub fn laptop(&self, user: &str, flags: &str) -> Sandbox {
        self.operator.json(&["user", "add", user]);
        let token = token(&self.operator, "laptop", &format!("--user {user} {flags}"));
        let laptop = Sandbox::on(None).direct().with_remote("https://git.example/store.git");
        assert_eq!(laptop.stdin(format!("{token}\r\n")).json(&["login", &self.server.url])["user"], user);
        laptop
    }

    pub fn member(&self, user: &str, flags: &str) -> Sandbox {
        let laptop = self.laptop(user, flags);
        laptop.json(&["project", "link", "store"]);
        laptop
    }
}

#[test]
fn a_shared_memory_reaches_a_teammates_agent_and_a_private_one_does_not() {
    let team = Team::new();
    let (ana, ben) = (team.member("ana", ""), team.member("ben", ""));
    ana.remember("Deploys wait for the smoke test", "");
    ana.remember("Keep answers short", "--kind preference");
    Agent::new(&ana, "a1").prompt("The staging cluster is called heron, please use it for the load test");

    let told = Agent::new(&ben, "b1").start("startup");
    assert!(told.contains("smoke test") && !told.contains("answers short"), "{told}");
    assert!(ben.recall("staging cluster heron").is_empty());
    assert_eq!(ana.recall("staging cluster heron").len(), 1);
    assert_eq!(each(&ben.json(&["history"])["changes"], "actor"), ["ana"]);
    assert!(ana.files_holding("heron").is_empty());
}

#[test]
fn a_second_clone_sends_nothing_until_it_is_linked_and_relinking_moves_nobody_elses_memories() {
    let team = Team::new();
    team.member("ana", "").remember("Deploys wait for the smoke test", "");
    for ben in [team.laptop("ben", ""), team.laptop("cho", "--projects store")] {
        assert!(ben.list().is_empty());
        ben.json(&["project", "link", "store"]);
        assert_eq!(ben.list(), ["Deploys wait for the smoke test"]);
    }
    let dee = team.member("dee", "");
    dee.json(&["project", "create", "other"]);
    assert_eq!(dee.json(&["project", "link", "other"])["moved"], 0);
}

#[test]
fn a_writer_cannot_change_what_everyone_inherits_or_take_away_what_is_anothers() {
    let team = Team::new();
    let (ana, ben, boss) = (team.member("ana", ""), team.member("ben", ""), team.member("boss", "--role admin"));
    ana.refuses(&["remember", "Use tabs", "--global", "--team"], "forbidden");
    let own = ana.remember("Keep answers short", "--global --team --kind preference");
    ana.refuses(&["edit", &own, "--global", "--team", "--visibility", "shared"], "forbidden");
    let rule = boss.remember("Use tabs", "--global --team");
    ana.refuses(&["forget", &rule, "--global", "--team"], "forbidden");
    let imported =
        ana.stdin(r#"{"content": "Use spaces"}"#).json_with_status(&["import", "-", "--global", "--team"], 1);
    assert_eq!(imported["refused"][0]["code"], "forbidden");

    let shared = ana.remember("Deploys wait for the smoke test", "");
    ben.json(&["edit", &shared, "--content", "Deploys wait for both smoke tests"]);
    ben.refuses(&["edit", &shared, "--visibility", "private"], "forbidden");
    ben.refuses(&["forget", &shared, "--erase"], "forbidden");
    ben.refuses(&["project", "delete", "store", "--erase"], "forbidden");
    boss.json(&["forget", &shared, "--erase"]);
}

#[test]
fn removing_a_user_ends_their_tokens_and_keeps_what_they_shared() {
    let team = Team::new();
    let (ana, ben) = (team.member("ana", ""), team.member("ben", ""));
    ana.remember("Deploys wait for the smoke test", "");
    ana.remember("My locker is zebra-552", "--kind preference");
    team.operator.json(&["user", "remove", "ana"]);
    ana.refuses(&["list"], "unauthorized");
    assert_eq!(ben.list(), ["Deploys wait for the smoke test"]);
    assert_eq!(each(&ben.json(&["history"])["changes"], "actor"), ["ana"]);

    assert_eq!(team.member("ana", "").list().len(), 2);
    assert_eq!(team.operator.json(&["user", "remove", "ana", "--erase"])["erased"], 1);
    assert_eq!(team.member("ana", "").list(), ["Deploys wait for the smoke test"]);
    assert!(team.operator.files_holding("zebra-552").is_empty());
    team.operator.refuses(&["user", "remove", "nobody"], "user_not_found");
}

#[test]
fn a_token_is_stored_hashed_and_ends_by_revocation_or_expiry_with_its_browser_logins() {
    let Team { operator, server } = Team::new();
    let (secret, later) = (token(&operator, "ci", "--expires 2d"), Server::start(&operator.after_days(2)));
    assert!(operator.files_holding(&secret).is_empty() && !operator.text(&["token", "list"]).contains(&secret));
    later.call(&secret, "list", &json!({})).refused(401, "unauthorized");

    let link = server.call(&secret, "create_login", &json!({})).ok();
    let logged_in = server.send("GET", link["path"].as_str().unwrap(), &[], "");
    let cookie = [("cookie", logged_in.header("set-cookie").split(';').next().unwrap())];
    assert!(server.send("GET", "/", &cookie, "").status < 400);
    operator.json(&["token", "revoke", "ci"]);
    server.call(&secret, "list", &json!({})).refused(401, "unauthorized");
    assert_eq!(server.send("GET", "/", &cookie, "").status, 401);

    operator.refuses(&["token", "revoke", "ci"], "token_not_found");
    operator.refuses(&["token", "create", "old", "--expires", "2020-01-01"], "invalid_input");
    operator.refuses(&["token", "create", "x", "--user", "nobody"], "user_not_found");
    operator.refuses(&["token", "create", "x", "--projects", "stor"], "memory_scope_unknown");
}

#[test]
fn a_rate_limit_holds_for_its_token_alone() {
    let Team { operator, server } = Team::new();
    let (limited, free) = (token(&operator, "a", "--rate-limit 1"), token(&operator, "b", ""));
    server.call(&limited, "list", &json!({})).ok();
    let refused = server.call(&limited, "list", &json!({}));
    refused.refused(429, "rate_limited");
    assert!((1..=61).contains(&refused.header("retry-after").parse().unwrap()));
    server.call(&free, "list", &json!({})).ok();
}

#[test]
fn an_application_keeps_a_project_for_each_end_user_and_can_erase_one() {
    let Team { operator, server } = Team::new();
    let app = token(&operator, "app", "--role writer");
    let create = || server.call(&app, "create_project", &json!({"key": "User 4711"})).ok()["project"]["id"].clone();
    let ids =
        std::thread::scope(|threads| [(); 6].map(|()| threads.spawn(create)).map(|thread| thread.join().unwrap()));
    assert!(ids.iter().all(|id| *id == ids[0]));
    server.call(&app, "remember", &json!({"scope": ids[0], "content": "Allergic to zebra-552"})).ok();
    assert_eq!(server.call(&app, "delete_project", &json!({"project": ids[0], "erase": true})).ok()["erased"], 1);
    assert!(operator.files_holding("zebra-552").is_empty());
    assert_ne!(create(), ids[0]);
}

#[test]
fn while_the_server_is_away_hooks_tell_the_user_once_and_keep_what_they_capture() {
    let team = Team::new();
    let ana = team.member("ana", "");
    let Team { operator, server } = team;
    let port = server.url.rsplit(':').next().unwrap().to_owned();
    server.stop();

    let agent = Agent::new(&ana, "a1");
    let prompts = ["The staging cluster is called heron", "Its database is called egret"];
    let answers = prompts.map(|prompt| agent.send("UserPromptSubmit", json!({"prompt": prompt})));
    assert!(answers[0]["systemMessage"].as_str().unwrap().contains("Cannot reach"), "{}", answers[0]);
    assert!(answers[0]["hookSpecificOutput"]["additionalContext"].is_null() && answers[1].is_null(), "{answers:?}");
    ana.refuses(&["list"], "server_unreachable");

    let _server = Server::start_with(&operator, &["--port", &port]);
    assert_eq!(agent.stored("turn"), prompts);
    ana.json(&["logout"]);
    assert!(ana.list().is_empty());
}

#[test]
fn a_readers_hooks_deliver_and_capture_nothing() {
    let team = Team::new();
    team.member("ana", "").remember("Deploys wait for the smoke test", "");
    let agent = Agent::new(&team.member("ben", "--role reader"), "b1");
    assert!(agent.prompt("The staging cluster is called heron").contains("smoke test"));
    assert_eq!(agent.prompt("Its database is called egret"), "");
    assert!(agent.stored("turn").is_empty());
}

#[test]
fn capture_is_each_users_own_to_turn_off() {
    let team = Team::new();
    let agents = ["ana", "ben", "cho"].map(|user| Agent::new(&team.member(user, ""), "s1"));
    assert_eq!(agents[0].sandbox.json(&["capture", "off"])["enabled"], false);
    assert_eq!(agents[1].sandbox.json(&["capture", "off", "--global"])["enabled"], false);
    agents.iter().for_each(|agent| agent.reply("The staging cluster is called heron"));
    assert_eq!(agents.map(|agent| agent.stored("turn").len()), [0, 0, 1]);
}

#[test]
fn a_wrong_token_is_not_saved_and_a_saved_one_goes_to_no_other_server() {
    let team = Team::new();
    let stranger = Sandbox::on(None).direct();
    stranger.stdin("lbk_1_00").refuses(&["login", &team.server.url], "unauthorized");
    assert_eq!(stranger.json(&["whoami"])["user"], "local");
    let (ana, replica) = (team.member("ana", ""), Server::start(&team.operator));
    ana.refuses(&["list", "--server", &replica.url], "unauthorized");
    ana.refuses(&["org", "list", "--team"], "forbidden");
}

#[test]
fn what_was_captured_for_one_user_is_never_sent_as_another() {
    let team = Team::new();
    let laptop = team.member("ana", "");
    team.operator.json(&["token", "revoke", "laptop"]);
    Agent::new(&laptop, "a1").send("UserPromptSubmit", json!({"prompt": "The staging cluster is called heron"}));
    team.operator.json(&["user", "add", "ben"]);
    for (user, stored) in [("ben", 0), ("ana", 1)] {
        laptop.stdin(token(&team.operator, "new", &format!("--user {user}"))).json(&["login", &team.server.url]);
        assert_eq!(laptop.json(&["list", "--all"])["memories"].as_array().unwrap().len(), stored, "{user}");
    }
}

#[test]
fn private_text_is_not_published_by_a_shared_namesake_by_sharing_or_by_its_erasure() {
    let team = Team::new();
    let (ana, ben) = (team.member("ana", ""), team.member("ben", ""));
    let hers = ana.remember("Review small changes. Also zebra-552", "--name notes --visibility private");
    ben.remember("Team notes", "--name notes");
    ana.json(&["edit", "notes", "--content", "Review small changes. And zebra-553"]);
    ana.json(&["edit", &hers, "--content", "Review small changes.", "--name", "review", "--visibility", "shared"]);
    assert_eq!(ben.list(), ["Team notes", "Review small changes."]);
    assert!(!(ben.text(&["export", "--all"]) + &ben.json(&["history"]).to_string()).contains("zebra"));
    assert!(ana.json(&["history", &hers]).to_string().contains("zebra-552"));

    let erased = ana.remember("I keep bees", "--kind preference");
    ana.json(&["forget", &erased, "--erase"]);
    assert!(!ben.text(&["export"]).contains(&erased));
    assert_eq!([ben, ana].map(|user| user.import([json!({"content": "I keep bees"})])["imported"].clone()), [1, 0]);
}

#[test]
fn undoing_a_teammates_change_leaves_them_its_memories_and_their_private_part() {
    let team = Team::new();
    let (ana, ben) = (team.member("ana", ""), team.member("ben", ""));
    let change = ana.import([json!({"content": "Use tabs"}), json!({"content": "Be brief", "kind": "preference"})]);
    let shared = ben.json(&["list"])["memories"][0]["id"].clone();
    ben.json(&["undo", change["change"].as_str().unwrap()]);
    assert_eq!(ana.list(), ["Be brief"]);
    ana.json(&["undo"]);
    assert!(ana.list().is_empty());
    ben.import([json!({"id": shared, "content": "Use tabs"})]);
    assert_eq!(each(&ben.json(&["list"])["memories"], "owner"), ["ana"]);
}

#[test]
fn a_teams_store_moves_user_by_user() {
    let team = Team::new();
    let ana = team.member("ana", "");
    ana.remember("Use tabs", "");
    ana.remember("Be brief", "--kind preference");
    let moved = Sandbox::new().direct().inside("srv");
    moved.json(&["user", "add", "ana"]);
    for user in ["local", "ana"] {
        moved.stdin(team.operator.text(&["export", "--all", "--as-user", user])).json(&[
            "import",
            "-",
            "--as-user",
            user,
        ]);
    }
    let owners = |user| each(&moved.json(&["list", "--project", "store", "--as-user", user])["memories"], "owner");
    assert_eq!([owners("local"), owners("ana")], [vec!["ana"], vec!["ana", "ana"]]);
    ana.refuses(&["list", "--as-user", "local"], "invalid_input");
}

#[test]
fn after_a_login_commands_say_which_store_and_settings_are_in_force() {
    let team = Team::new();
    let ana = team.member("ana", "");
    let consent = ana.text(&["setup", "claude-code", "--dry-run"]);
    assert!(
        consent.contains(&format!("for linked repositories on the server {}, as the user ana", team.server.url)),
        "{consent}"
    );
    assert!(ana.asides(&["config", "set", "context.budget", "900"]).contains("its own settings win"));
    assert_eq!(ana.asides(&["config", "set", "hook.deadline_ms", "900"]), "");
    assert!(!ana.text(&["status"]).contains("0 B"));
    let log = Server::start(&ana).stop();
    assert!(log.contains("lorebook.db. Your other commands use the server"), "{log}");
}

#[test]
fn a_writer_brings_their_global_memories_along_as_private_ones() {
    let (team, own) = (Team::new(), Sandbox::on(None).direct());
    own.remember("Answer briefly", "--global");
    let ana = team.member("ana", "").stdin(own.text(&["export", "--global"]));
    let report = ana.json_with_status(&["import", "-", "--global", "--team"], 1);
    assert!(report["refused"][0]["hint"].as_str().unwrap().contains("--private"), "{report}");
    ana.json(&["import", "-", "--global", "--team", "--private"]);
    assert_eq!(ana.listed("scope visibility"), ["global | private"]);
}

#[test]
fn only_linked_repositories_reach_the_server_and_both_kinds_of_global_memory_are_delivered() {
    let team = Team::new();
    let ana = team.member("ana", "");
    let (diary, side) = (ana.repository("diary"), ana.repository("side"));
    let folder = Claude::new("old", ana.path("diary")).user("p1", "zebra diary prompt").keep(&ana);
    ana.write(&format!("{folder}/memory/job.md"), "---\nname: job\n---\nzebra resigning in March");
    Claude::new("work", ana.path("shop")).user("p1", "The shop runs on heron").keep(&ana);
    assert_eq!(ana.set_up()["imported"], 3);
    Client::of(&side).call("save", json!({"content": "zebra interview on Tuesday"})).unwrap();
    Agent::new(&side, "s1").prompt("zebra side prompt");
    ana.remember("zebra personal habit", "--global");
    team.operator.remember("Use tabs everywhere", "--global");
    // A session that began in the linked repository, and went elsewhere.
    Agent::new(&ana, "s2").start("startup");
    Agent::new(&diary, "s2").reply("zebra seen in the diary");

    assert!(team.operator.files_holding("zebra").is_empty());
    assert!(!team.operator.text(&["export", "--all", "--as-user", "ana"]).contains("zebra"));
    assert_eq!(each(&team.operator.json(&["project", "list"])["projects"], "name"), ["store"]);
    assert_eq!(ana.recall("heron"), ["The shop runs on heron"]);
    assert_eq!(diary.recall("resigning").len(), 1);
    let told = Agent::new(&ana, "s3").start("startup");
    assert!(told.contains("personal habit") && told.contains("Use tabs everywhere"), "{told}");
    assert!(ana.text(&["status"]).contains(&format!("is shared through {}", team.server.url)));
    assert!(diary.text(&["status"]).contains("this folder stays on this machine"));
}

#[test]
fn a_hook_creates_no_project_on_a_named_server() {
    let team = Team::new();
    let laptop = team.server.client(&Sandbox::on(None), &token(&team.operator, "t", ""));
    Agent::new(&laptop, "s1").start("startup");
    laptop.list();
    assert_eq!(each(&team.operator.json(&["project", "list"])["projects"], "name"), ["store"]);
}

#[test]
fn what_a_repository_had_before_its_link_can_be_sent_as_the_link_says() {
    let team = Team::new();
    let ana = team.laptop("ana", "");
    ana.remember("Use tabs", "");
    assert!(ana.text(&["project", "link", "store"]).contains("lorebook export --local | lorebook import -"));
    ana.stdin(ana.text(&["export", "--local"])).json(&["import", "-"]);
    assert_eq!(team.member("ben", "").list(), ["Use tabs"]);
}

#[test]
fn a_token_is_a_writers_and_a_browsers_login_is_listed_with_its_users_rights() {
    let Team { operator, server } = Team::new();
    server.call(&token(&operator, "t", ""), "create_token", &json!({"name": "more"})).refused(403, "forbidden");
    operator.json(&["user", "add", "ana"]);
    let link = operator.json(&["token", "link", "--as-user", "ana", "--url", &server.url]);
    let logged_in = server.send("GET", link["url"].as_str().unwrap().strip_prefix(&server.url).unwrap(), &[], "");
    let cookie = [("cookie", logged_in.header("set-cookie").split(';').next().unwrap())];
    let listed = &operator.json(&["token", "list", "--user", "ana"])["tokens"][0];
    assert_eq!((&listed["name"], &listed["role"]), (&json!("browser"), &json!("writer")));
    assert!(server.send("GET", "/", &cookie, "").status < 400);
    operator.json(&["token", "revoke", listed["id"].as_str().unwrap()]);
    assert_eq!(server.send("GET", "/", &cookie, "").status, 401);
}

#[test]
fn a_private_memory_cannot_supersede_a_shared_one_and_a_removed_users_drafts_go() {
    let team = Team::new();
    let ana = team.member("ana", "");
    ana.remember("zebra draft", "--name n --visibility private");
    ana.json(&["edit", "n", "--content", "Deploy on Fridays", "--visibility", "shared"]);
    ana.refuses(&["remember", "Never deploy", "--supersedes", "n", "--visibility", "private"], "invalid_input");
    team.operator.json(&["user", "remove", "ana", "--erase"]);
    assert!(team.operator.files_holding("zebra").is_empty());
    assert!(!team.member("ana", "").json(&["history", "n"]).to_string().contains("zebra"));
    assert_eq!(team.member("ben", "").list(), ["Deploy on Fridays"]);
}

#[test]
fn logging_out_leaves_nothing_of_what_waited_for_the_server_unaccounted_for() {
    let team = Team::new();
    let ana = team.member("ana", "");
    drop(team);
    Agent::new(&ana, "s1").send("UserPromptSubmit", json!({"prompt": "The staging cluster is called heron"}));
    assert!(ana.json_with_status(&["doctor"], 1).to_string().contains("waiting to be stored"));
    ana.json(&["logout"]);
    assert!(ana.files_holding("heron").iter().all(|file| !file.to_string_lossy().contains("spool")));
}

#[test]
fn a_hook_makes_at_most_two_requests() {
    let team = Team::new();
    let ana = team.member("ana", "");
    ana.write("deploy.sh", "smoke");
    ana.remember("Deploys wait for the smoke test", "--cites deploy.sh");
    ana.remember("Keep answers short", "--global");
    let operator = token(&team.operator, "metrics", "--role admin");
    let requests = || {
        let metrics = team.server.send("GET", "/metrics", &[("authorization", &bearer(&operator))], "").text;
        let counts =
            metrics.lines().filter(|line| line.starts_with("lorebook_requests_total") && !line.contains("metrics"));
        counts.map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap()).sum::<u32>()
    };
    let made_by = |hook: &dyn Fn()| {
        let before = requests();
        hook();
        requests() - before
    };

    let agent = Agent::new(&ana, "a1");
    assert_eq!(made_by(&|| assert!(agent.start("startup").contains("smoke test"))), 2);
    assert_eq!(made_by(&|| drop(agent.prompt("How do we deploy?"))), 2);
    assert_eq!(made_by(&|| drop(agent.fail("make", "no rule"))), 2);
    assert_eq!(made_by(&|| agent.succeed("make all")), 2);
    assert_eq!(made_by(&|| agent.reply("With deploy.sh.")), 1);
    ana.write("deploy.sh", "no smoke");
    assert_eq!(made_by(&|| assert!(agent.start("compact").contains("stale"))), 2);

    // A file that had changed before any hook here knew of it is checked all the same, at the cost of asking again.
    let ben = team.member("ben", "");
    ben.write("deploy.sh", "no smoke");
    ben.list();
    assert_eq!(made_by(&|| assert!(Agent::new(&ben, "b1").start("startup").contains("stale"))), 3);
    assert_eq!(made_by(&|| assert!(Agent::new(&ben, "b2").start("startup").contains("stale"))), 2);
}

#[test]
fn logging_in_again_says_that_earlier_links_are_in_force() {
    let team = Team::new();
    let ana = team.member("ana", "");
    ana.json(&["logout"]);
    let again = ana.stdin(token(&team.operator, "again", "--user ana")).text(&["login", &team.server.url]);
    assert!(again.contains("Sharing resumes in 1 repository"), "{again}");
}
