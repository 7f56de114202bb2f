//! Two servers on one database.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use lorebook_api::{Api, Client, Load, Remember, build};
use serde_json::{Value, json};

use super::cluster::Cluster;
use super::on_postgres;
use crate::memories::notes;
use crate::sandbox::{Sandbox, each};
use crate::server::{Reply, Server, token};

struct Replicas {
    servers: [Server; 2],
    token: String,
}

impl Replicas {
    /// They start together on an empty database, which then gets the project `shop`.
    fn start(shop: &Sandbox) -> Self {
        let quiet = shop.with("LOREBOOK_JOBS_BACKGROUND", "false");
        let servers = thread::scope(|threads| {
            [(); 2].map(|()| threads.spawn(|| Server::start(&quiet))).map(|starting| starting.join().unwrap())
        });
        shop.direct().list();
        Self { servers, token: token(shop, "tests", "--role admin") }
    }

    /// Calls an operation in `shop`. Numbers go to the two replicas in turn.
    fn call(&self, number: usize, operation: &str, mut request: Value) -> Reply {
        if operation != "create_project" {
            request["scope"] = "shop".into();
        }
        self.servers[number % 2].call(&self.token, operation, &request)
    }

    /// Sends twelve requests at once.
    fn race(&self, operation: &str, request: impl Fn(usize) -> Value + Sync) -> Vec<Reply> {
        thread::scope(|threads| {
            let request = &request;
            let racers =
                Vec::from_iter((0..12).map(|racer| threads.spawn(move || self.call(racer, operation, request(racer)))));
            racers.into_iter().map(|racer| racer.join().unwrap()).collect()
        })
    }
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn what_one_replica_writes_or_revokes_holds_at_once_on_the_other() {
    let shop = on_postgres().0.using_model("all-MiniLM-L6-v2");
    let team = Replicas::start(&shop);
    // No question shares a word with its answer, so the other replica must have the vector too.
    let pairs = [
        ("The pottery oven needs a thermostat", "ceramics kiln temperature"),
        ("Invoices go out monthly", "how often are customers billed"),
        ("Our dog hates thunder", "puppy afraid of storms"),
        ("Trains leave every hour", "railway timetable"),
    ];
    let recall =
        |replica, query| each(&team.call(replica, "recall", json!({"query": query})).ok()["results"], "content");
    for (writer, (content, query)) in pairs.into_iter().enumerate() {
        // Both have now cached the scope as it was.
        (0..4).for_each(|replica| drop(recall(replica, query)));
        team.call(writer, "remember", json!({"content": content, "name": format!("n{writer}")})).ok();
        assert_eq!(recall(writer + 1, query)[0], content);
    }
    team.servers[0].client(&shop, &team.token).json(&["forget", "n3"]);
    assert!(!recall(1, pairs[3].1).contains(&pairs[3].0.to_owned()));

    team.servers[0].client(&shop, &team.token).json(&["token", "revoke", "tests"]);
    team.call(1, "list", json!({})).refused(401, "unauthorized");
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_session_moves_between_replicas_with_each_update_exactly_once() {
    let (shop, _) = on_postgres();
    let team = Replicas::start(&shop);
    for turn in 0..12 {
        team.call(turn / 2, "remember", json!({"content": format!("rule number {turn}.")})).ok();
        let due = |replica| team.call(replica, "context", json!({"session": "s1"})).ok()["text"].take();
        let (first, second) = (due(turn), due(turn + 1));
        let first = first.as_str().unwrap();
        assert!(
            first.contains(&format!("rule number {turn}.")) && first.matches("rule number").count() == 1,
            "{first}"
        );
        assert_eq!((first.contains("type=\"opening\""), second), (turn == 0, json!("")));
    }
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn caps_names_versions_keys_uses_and_the_jobs_hold_under_a_race() {
    let (shop, _) = on_postgres();
    let team = Replicas::start(&shop);
    let one_wins = |replies: Vec<Reply>, code: &str| {
        let losers = replies.iter().filter(|reply| reply.status != 200).map(|reply| reply.json()["code"].take());
        assert_eq!(Vec::from_iter(losers), vec![json!(code); replies.len() - 1]);
    };
    shop.import(notes(199, "always"));
    one_wins(team.race("remember", |racer| json!({"content": format!("racer {racer}")})), "memory_scope_full");
    assert_eq!(shop.list().len(), 200);

    let named = |racer| json!({"content": format!("named {racer}"), "name": "prize", "load": "search"});
    one_wins(team.race("remember", named), "memory_name_taken");
    let edit = |racer| json!({"ref": "prize", "content": format!("edited {racer}"), "if_version": 1});
    one_wins(team.race("edit", edit), "memory_version_conflict");

    let keyed = team.race("create_project", |_| json!({"key": "customer-7"}));
    assert_eq!(BTreeSet::from_iter(keyed.iter().map(|reply| reply.ok()["project"]["id"].to_string())).len(), 1);

    let prompt = "ERR_PNPM_OUTDATED_LOCKFILE appears in the nightly pipeline";
    shop.remember(prompt, "--global --load search --name lockfile");
    let sent = team.race("context", |racer| json!({"session": format!("s{racer}"), "prompt": prompt}));
    assert!(sent.iter().all(|reply| reply.ok()["text"].as_str().unwrap().contains(prompt)));
    assert_eq!(shop.json(&["show", "lockfile"])["memories"][0]["uses"], 12);

    let due = || shop.with("LOREBOOK_JOBS_BACKGROUND", "true").json(&["maintain", "--due-only"]);
    thread::scope(|threads| (0..4).for_each(|_| drop(threads.spawn(due))));
    let jobs = shop.json(&["activity"])["jobs"].take();
    assert_eq!(Vec::from_iter(jobs.as_array().unwrap().iter().map(|job| job["run_count"].clone())), [0, 1, 1, 1, 1]);
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn killing_a_replica_and_crashing_the_database_under_load_loses_no_acknowledged_write() {
    // The log is written out only for a commit that waits for it, so one that did not would be lost.
    let settings = ["wal_writer_delay=10s", "wal_writer_flush_after=1GB"];
    let cluster = Cluster::new(&settings);
    let shop = Sandbox::on(None).direct().with("LOREBOOK_DATABASE", &cluster.url);
    let mut team = Replicas::start(&shop);
    let clients = team.servers.each_ref().map(|server| Client::new(&server.url, &team.token).unwrap().with_retries(0));
    let (acknowledged, is_over) = (Mutex::new(Vec::new()), AtomicBool::new(false));

    let save_until_over = |writer: usize| {
        for number in (0..).take_while(|_| !is_over.load(Relaxed)) {
            let (replica, content) = ((writer + number) % 2, format!("note w{writer}n{number}x"));
            let save =
                build!(Remember { scope: Some("shop".into()), content: content.clone(), load: Some(Load::Search) });
            if clients[replica].remember(save).is_ok() {
                acknowledged.lock().unwrap().push(content);
            }
        }
    };
    let await_more_saves = || {
        let (count, started) = (|| acknowledged.lock().unwrap().len(), Instant::now());
        let wanted = count() + 20;
        // The limit only keeps a fault from hanging the tests.
        while count() < wanted && started.elapsed() < Duration::from_secs(120) {
            thread::sleep(Duration::from_millis(10));
        }
        count() >= wanted
    };
    let went_on = thread::scope(|threads| {
        let faults = threads.spawn(|| {
            let before = await_more_saves();
            cluster.crash_and_restart(&settings);
            let after_crash = await_more_saves();
            team.servers[0].child.kill().unwrap();
            let after_kill = await_more_saves();
            cluster.crash_and_restart(&settings);
            [before, after_crash, after_kill, await_more_saves()]
        });
        (0..4).for_each(|writer| drop(threads.spawn(move || save_until_over(writer))));
        let went_on = faults.join();
        is_over.store(true, Relaxed);
        went_on.unwrap()
    });
    assert_eq!(went_on, [true; 4]);

    for content in acknowledged.into_inner().unwrap() {
        let found = team.call(1, "recall", json!({"query": content, "k": 1, "peek": true})).ok();
        assert_eq!(found["results"][0]["content"], content);
    }
}
