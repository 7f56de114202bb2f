//! When the jobs run, and what they keep about it.

use std::process::Stdio;

use lorebook_api::{
    Api, GetActivity, Kind, List, ListInsights, Load, Maintain, Remember, Show, Timestamp, Visibility, build,
};
use lorebook_engine::Clock;
use serde_json::json;

use crate::sandbox::{START, Sandbox, each};
use crate::tidying::counted;

fn hour(hours: i64) -> Clock {
    let start: Timestamp = START.parse().unwrap();
    Clock::Fixed(Timestamp::from_second(start.as_second() + 3_600 * hours).unwrap())
}

#[test]
fn a_memory_that_is_never_used_halves_in_112_hours() {
    let sandbox = Sandbox::new();
    sandbox.remember("a passing remark", "--kind turn");
    assert_eq!(sandbox.at("2026-03-06T01:00:00Z").json(&["list"])["memories"][0]["importance"], 0.25);
    assert_eq!(sandbox.at("2020-01-01T00:00:00Z").json(&["list"])["memories"][0]["importance"], 0.5);
}

/// Each memory's importance and faded flag, every 30 days of a year in which the jobs run `every` so many hours.
fn simulated_year(every: Option<i64>) -> Vec<(f64, bool)> {
    let sandbox = Sandbox::new();
    let engine = sandbox.engine();
    let (at, scope) = (|hours| engine.local().with_clock(hour(hours)), || Some("global".to_owned()));
    let save =
        |kind: Kind| build!(Remember { scope: scope(), content: kind.to_string(), kind, load: Some(Load::Search) });
    let ids = [Kind::Turn, Kind::Fact, Kind::Procedure].map(|kind| at(0).remember(save(kind)).unwrap().memory.id);

    let mut readings = Vec::new();
    for hours in 1..=365 * 24 {
        if hours % 1_000 == 0 {
            at(hours).show(build!(Show { refs: ids[1..].to_vec(), session: Some(hours.to_string()) })).unwrap();
        }
        if every.is_some_and(|every| hours % every == 0) {
            at(hours).maintain(build!(Maintain { due_only: true })).unwrap();
        }
        if hours % 720 == 0 {
            let memories = at(hours).list(List::default()).unwrap().memories;
            readings.extend(memories.iter().map(|memory| (memory.importance, memory.faded)));
        }
    }
    let fade = at(0).activity(GetActivity::default()).unwrap().jobs.remove(1);
    let runs = every.map_or(0, |every| 365 * 24 / every) as usize;
    assert_eq!((fade.run_count, fade.runs.len()), (runs, runs.min(168)));
    readings
}

#[test]
fn a_year_gives_the_same_values_however_often_the_jobs_run() {
    let never = simulated_year(None);
    assert!(never.iter().any(|(_, faded)| *faded) && never.iter().any(|(importance, _)| *importance > 0.05));
    assert_eq!(simulated_year(Some(24)), never);
    // On PostgreSQL, 8,760 runs are minutes of round trips, through the same code as the 365 above.
    if Sandbox::new().database.is_none() {
        assert_eq!(simulated_year(Some(1)), never);
    }
}

#[test]
fn a_background_run_does_what_is_due() {
    let sandbox = Sandbox::new().direct();
    let due = |sandbox: Sandbox| each(&sandbox.json(&["maintain", "--due-only"])["jobs"], "job");
    assert_eq!(due(sandbox.with("LOREBOOK_JOBS_BACKGROUND", "off")).len(), 4, "it was asked for");
    assert!(due(sandbox.at("2026-03-01T09:59:00Z")).is_empty());
    assert_eq!(due(sandbox.at("2026-03-01T15:00:00Z")), ["fade", "dedup"]);
    assert_eq!(due(sandbox.at("2025-01-01T00:00:00Z")).len(), 4, "a clock that jumped back must not stop them");

    let fade = &sandbox.at("2025-01-01T00:30:00Z").json(&["activity", "fade"])["jobs"][0];
    assert_eq!((&fade["run_count"], &fade["next_at"]), (&json!(3), &json!("2025-01-01T01:00:00Z")));
}

#[test]
fn a_killed_job_leaves_a_consistent_store_and_a_lease_that_lapses() {
    let sandbox = Sandbox::new().direct();
    sandbox.import((0..3_000).map(|n| json!({"content": format!("note {n}"), "load": "search", "tags": ["a", "b"]})));
    let later = sandbox.after_days(10);
    let mut child = later.command(&["maintain"]).stdout(Stdio::null()).spawn().unwrap();
    while later.json(&["list", "--state", "superseded", "--limit", "1"])["memories"] == json!([]) {
        assert!(child.try_wait().unwrap().is_none());
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let notes = |sandbox: &Sandbox| {
        let contents = each(&sandbox.json(&["list", "--limit", "10000"])["memories"], "content");
        (contents.len(), contents.iter().map(|content| content.matches("note").count()).sum::<usize>())
    };
    assert_eq!(later.json(&["maintain", "--due-only"])["jobs"], json!([]), "the lease should still hold");
    let (memories, kept) = notes(&later);
    assert!((301..3_000).contains(&memories) && kept == 3_000, "{memories} memories hold {kept} notes");

    let next_day = sandbox.after_days(11);
    assert!(counted(&next_day.json(&["maintain", "--due-only"]), "consolidate", "consolidated") > 0);
    assert_eq!(notes(&next_day), (300, 3_000));
}

#[test]
fn jobs_that_start_together_do_their_work_once() {
    let sandbox = Sandbox::new();
    sandbox.import((0..50).map(|n| json!({"content": format!("jotting {n}"), "kind": "scratch"})));
    let later = sandbox.after_days(30);
    std::thread::scope(|threads| (0..3).for_each(|_| drop(threads.spawn(|| later.json(&["maintain"])))));
    let fade = &later.json(&["activity", "fade"])["jobs"][0];
    assert_eq!((&fade["run_count"], &fade["totals"]["trashed"]), (&json!(3), &json!(50)));
}

#[test]
fn runs_that_are_cut_short_carry_on_and_examine_each_memory_once() {
    let sandbox = Sandbox::on(None);
    sandbox.import((0..11_000).map(|n| json!({"content": n.to_string(), "kind": "turn"})));
    let mut examined = 0;
    let has_finished = (0..100).any(|_| {
        let run = sandbox.json(&["maintain", "--job", "fade", "--seconds", "1"]);
        examined += counted(&run, "fade", "examined");
        run["jobs"][0]["finished"] == true
    });
    assert_eq!((has_finished, examined), (true, 11_000));
}

#[test]
fn on_a_team_each_users_run_reaches_what_is_shared_and_their_own() {
    let sandbox = Sandbox::new();
    let (replicas, users, scope) =
        ([sandbox.engine(), sandbox.engine()], ["first", "second"], || Some("global".to_owned()));
    let at = |user: usize, hours| replicas[user].local().as_user(users[user]).with_clock(hour(hours));
    let save = |user, content: &str, kind, visibility| {
        let (content, visibility) = (content.to_owned(), Some(visibility));
        at(user, 0).remember(build!(Remember { scope: scope(), content, kind, visibility })).unwrap().memory.id
    };
    let shared = save(0, "Tag the commit to release", Kind::Fact, Visibility::Shared);
    for (user, name) in users.into_iter().enumerate() {
        save(user, &format!("{name} jotting"), Kind::Scratch, Visibility::Private);
        for session in 0..3 + user {
            at(user, 1).show(build!(Show { refs: vec![shared.clone()], session: Some(session.to_string()) })).unwrap();
        }
    }

    for (user, name) in users.into_iter().enumerate() {
        let changes = at(user, 720).maintain(build!(Maintain { due_only: true })).unwrap().changes;
        assert_eq!(Vec::from_iter(changes.into_iter().map(|change| change.text)), [format!("{name} jotting")]);
    }
    let sessions_of_insights = |user| {
        let insights = at(user, 720).list_insights(build!(ListInsights { all: true })).unwrap().insights;
        Vec::from_iter(insights.iter().map(|insight| insight.session_count))
    };
    assert_eq!([0, 1].map(sessions_of_insights), [[3], [4]]);
}
