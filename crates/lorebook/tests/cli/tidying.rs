//! What the jobs do to memories.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

/// What one job counted in a run of `maintain`.
#[track_caller]
pub fn counted(maintained: &Value, job: &str, tally: &str) -> u64 {
    let run = maintained["jobs"].as_array().unwrap().iter().find(|run| run["job"] == job).unwrap();
    assert!(run["error"].is_null(), "{run}");
    run["counts"][tally].as_u64().unwrap_or(0)
}

pub fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

pub const REPEATS: [&str; 2] = ["Backups are kept for 14 days.", "The backups are kept for 14 days"];
const NOTES: [&str; 3] = ["Backups go to bucket zebra-552", "Restores are tried monthly", "Dumps are compressed"];

fn with_old_notes() -> (Sandbox, [String; 3]) {
    let sandbox = Sandbox::new();
    let ids = NOTES.map(|note| sandbox.remember(note, "--load search --tag db --tag ops"));
    (sandbox.after_days(10), ids)
}

#[test]
fn a_merge_keeps_tags_and_uses_is_in_history_and_stays_undone() {
    let sandbox = Sandbox::with_model();
    let older = sandbox.remember(REPEATS[0], "--load search --tag net");
    let newer = sandbox.remember(REPEATS[1], "--load search --tag api --importance 0.9");
    sandbox.json(&["show", &newer, "--session", "s"]);

    let rehearsed = sandbox.json(&["maintain", "--dry-run"]);
    assert_eq!((counted(&rehearsed, "dedup", "merged"), sandbox.list().len()), (1, 2));
    assert_eq!(sandbox.json(&["activity"])["jobs"][2]["run_count"], 0);

    assert_eq!(counted(&sandbox.json(&["maintain"]), "dedup", "merged"), 1);
    let kept = &sandbox.json(&["list"])["memories"];
    assert_eq!(
        (each(kept, "id"), &kept[0]["tags"], &kept[0]["uses"]),
        (vec![older], &json!(["api", "net"]), &json!(1))
    );
    assert!(kept[0]["importance"].as_f64().unwrap() > 0.9);

    let change = &sandbox.json(&["history"])["changes"][0];
    assert_eq!((&change["action"], &change["surface"], &change["count"]), (&json!("merge"), &json!("job"), &json!(2)));
    sandbox.json(&["undo", change["id"].as_str().unwrap()]);
    sandbox.after_days(1).json(&["maintain"]);
    let restored = &sandbox.json(&["list"])["memories"];
    assert_eq!((&restored[0]["tags"], &restored[1]["tags"]), (&json!(["api"]), &json!(["net"])));
    assert_eq!(sandbox.json(&["review"])["items"], json!([]));
}

#[test]
fn look_alikes_events_and_other_projects_survive() {
    let sandbox = Sandbox::with_model();
    for note in ["Rack 4 draws 310 W", "Rack 5 draws 310 W", "Use tabs", "Do not use tabs", REPEATS[0]] {
        sandbox.remember(note, "");
    }
    sandbox.repository("blog").remember(REPEATS[1], "");
    REPEATS.iter().for_each(|repeat| drop(sandbox.remember(repeat, "--kind decision")));
    sandbox.remember("Tokens are signed with a key.", "--pin");
    sandbox.remember("The tokens are signed with a key", "--pin");

    assert_eq!(counted(&sandbox.json(&["maintain"]), "dedup", "merged"), 0);
    assert_eq!(sandbox.list().len(), 9);
    let queue = &sandbox.json(&["review", "--all"])["items"];
    assert_eq!(sorted(each(queue, "difference")), ["", "negation", "number"]);
}

#[test]
fn a_run_examines_only_what_has_changed() {
    let sandbox = Sandbox::with_model();
    sandbox.import((0..40).map(|n| json!({"content": format!("Shelf {n} holds part {}", n * 7), "load": "search"})));
    sandbox.remember(REPEATS[0], "--load search");
    assert_eq!(counted(&sandbox.json(&["maintain"]), "dedup", "examined"), 41);
    // Saved with no vector, as by a hook that was short of time.
    sandbox.with("LOREBOOK_EMBEDDING_MODEL", "none").remember(REPEATS[1], "--load search");
    let early = sandbox.json(&["maintain", "--job", "dedup", "--job", "fade"]);
    assert_eq!([counted(&early, "fade", "examined"), counted(&early, "dedup", "merged")], [1, 0]);
    let later = sandbox.json(&["maintain"]);
    assert_eq!(["examined", "merged"].map(|tally| counted(&later, "dedup", tally)), [1, 1]);
}

#[test]
fn a_repeat_is_found_in_a_run_that_has_too_much_to_look_up_singly() {
    let sandbox = Sandbox::with_model();
    REPEATS.iter().for_each(|repeat| drop(sandbox.remember(repeat, "--load search")));
    let turns = (0..1_001).map(|n| json!({"content": n.to_string(), "kind": "turn"}));
    sandbox.with("LOREBOOK_EMBEDDING_MODEL", "none").import(turns);
    assert_eq!(counted(&sandbox.json(&["maintain", "--job", "dedup"]), "dedup", "merged"), 1);
}

#[test]
fn faded_scratch_is_trashed_and_the_rest_only_if_asked() {
    let sandbox = Sandbox::new();
    sandbox.remember("try port 81", "--kind scratch");
    sandbox.remember("a passing remark", "--kind turn");
    sandbox.remember("a pinned remark", "--kind turn --pin");
    sandbox.json(&["maintain"]);

    let later = sandbox.after_days(30);
    let maintained = later.json(&["maintain"]);
    assert_eq!(["faded", "trashed"].map(|tally| counted(&maintained, "fade", tally)), [1, 1]);
    assert_eq!(later.recall("passing"), ["a passing remark"]);

    let strict = later.with("LOREBOOK_DECAY_ON_FADE", "trash");
    let change = strict.json(&["maintain"])["changes"][0]["change"].clone();
    assert_eq!(strict.list(), ["a pinned remark"]);
    strict.json(&["undo", change.as_str().unwrap()]);
    strict.json(&["maintain"]);
    assert_eq!(strict.list().len(), 2);
}

#[test]
fn bad_settings_are_refused_by_name() {
    for (variable, value, key) in [
        ("LOREBOOK_DECAY_HALF_LIFE_HOURS", "0", "decay.half_life_hours"),
        ("LOREBOOK_DECAY_STRATEGY", "sudden", "decay.strategy"),
        ("LOREBOOK_JOBS_DUPLICATE_COSINE", "NaN", "jobs.duplicate_cosine"),
    ] {
        assert!(Sandbox::new().direct().with(variable, value).refuses(&["maintain"], "invalid_setting").contains(key));
    }
}

#[test]
fn unimportant_notes_on_one_subject_become_one_until_that_is_undone() {
    let (later, _) = with_old_notes();
    let early = later.after_days(1);
    early.remember("Replicas lag a little", "--load search --tag db --tag ops --importance 1");
    early.remember("The pager is shared", "--load search --tag ops --tag team");
    assert_eq!(counted(&early.json(&["maintain"]), "consolidate", "consolidated"), 0);

    let maintained = later.json(&["maintain"]);
    assert_eq!(counted(&maintained, "consolidate", "consolidated"), 3);
    let whole = &later.json(&["recall", "--peek", "zebra-552"])["results"][0];
    assert!(NOTES.iter().all(|note| whole["content"].as_str().unwrap().contains(note)));
    assert_eq!(
        (&whole["kind"], &whole["load"], &whole["tags"]),
        (&json!("fact"), &json!("search"), &json!(["db", "ops"]))
    );

    later.json(&["undo", maintained["changes"][0]["change"].as_str().unwrap()]);
    later.json(&["maintain"]);
    assert_eq!(later.list().len(), 5);
}

#[test]
fn notes_that_are_too_few_wait_for_another_without_being_examined_again() {
    let sandbox = Sandbox::new();
    let save = |sandbox: &Sandbox, note| sandbox.remember(note, "--load search --tag db --tag ops");
    let tallies = |day| {
        let maintained = sandbox.after_days(day).json(&["maintain"]);
        ["examined", "consolidated"].map(|tally| counted(&maintained, "consolidate", tally))
    };
    NOTES[..2].iter().for_each(|note| drop(save(&sandbox, note)));
    assert_eq!(tallies(10), [2, 0]);
    save(&sandbox.after_days(10), NOTES[2]);
    assert_eq!([tallies(11), tallies(20)], [[1, 0], [1, 3]]);
}

#[test]
fn erasing_a_part_takes_it_out_of_every_version_of_the_whole() {
    let (sandbox, ids) = with_old_notes();
    sandbox.json(&["maintain"]);
    let whole = each(&sandbox.json(&["list"])["memories"], "id").remove(0);
    sandbox.json(&["edit", &whole, "--tag", "storage"]);

    sandbox.json(&["forget", "--erase", &ids[0]]);
    assert_eq!(sandbox.list(), [format!("{}\n\n{}", NOTES[2], NOTES[1])]);
    assert!(sandbox.files_holding("zebra").is_empty());
}

#[test]
fn erasing_the_whole_erases_its_parts() {
    let (sandbox, _) = with_old_notes();
    sandbox.json(&["maintain"]);
    sandbox.json(&["forget", "--erase", &each(&sandbox.json(&["list"])["memories"], "id")[0]]);
    assert!(sandbox.files_holding("zebra").is_empty());
}
