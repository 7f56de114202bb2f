//! Dedup and error grouping on labelled sets, with the real model. `--nocapture` prints the figures.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};

const PARTS: [&str; 2] = ["tuning", "held_out"];

fn lines(fixture: &str) -> Vec<Value> {
    fixture.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn dedup_makes_no_wrong_merge() {
    let (sandbox, pairs) = (Sandbox::with_model(), lines(include_str!("../fixtures/pairs.jsonl")));
    // Pairs share sentences, so each has a project of its own.
    let sides = pairs.iter().enumerate().flat_map(|(n, pair)| ["a", "b"].map(|side| (n, side, &pair[side])));
    let projects = (0..pairs.len()).map(|n| json!({"type": "project", "name": format!("pair-{n}")}));
    let memories = sides.map(|(n, side, text)| json!({"content": text, "ref": side, "scope": format!("pair-{n}")}));
    let outside = sandbox.inside("elsewhere");
    assert_eq!(outside.import(projects.chain(memories))["imported"], 2 * pairs.len());
    outside.json(&["maintain", "--job", "dedup"]);

    let merged =
        each(&outside.json(&["list", "--all", "--state", "superseded", "--limit", "1000"])["memories"], "scope");
    let queue = outside.json(&["review", "--all", "--limit", "1000"]);
    let queued: Vec<String> =
        queue["items"].as_array().unwrap().iter().flat_map(|item| each(&item["memories"], "scope")).collect();
    for (part, are_repeats) in PARTS.into_iter().flat_map(|part| [(part, true), (part, false)]) {
        let is_counted = |&n: &usize| pairs[n]["part"] == part && (pairs[n]["label"] == "repeat") == are_repeats;
        let scopes: Vec<String> = (0..pairs.len()).filter(is_counted).map(|n| format!("pair-{n}")).collect();
        let [merges, reviews] =
            [&merged, &queued].map(|among| scopes.iter().filter(|scope| among.contains(scope)).count());
        println!("{part}, repeats {are_repeats}: of {}, {merges} merged and {reviews} sent to review", scopes.len());
        assert!(if are_repeats { 3 * merges > scopes.len() } else { merges == 0 });
    }
}

#[test]
fn errors_of_real_tools_group_by_failure() {
    let (sandbox, outputs) = (Sandbox::with_model(), lines(include_str!("../fixtures/failures.jsonl")));
    sandbox.import(outputs.iter().enumerate().map(|(n, line)| {
        let content = format!("`{}` failed:\n{}", line["command"].as_str().unwrap(), line["output"].as_str().unwrap());
        json!({"content": content, "kind": "error", "session": n})
    }));
    sandbox.json(&["insights", "run"]);
    let mut groups = HashMap::new();
    for (group, insight) in
        sandbox.json(&["insights", "list", "--limit", "1000"])["insights"].as_array().unwrap().iter().enumerate()
    {
        let sessions = insight["sessions"].as_array().unwrap().iter();
        groups.extend(sessions.map(|session| (session.as_str().unwrap().parse::<usize>().unwrap(), group)));
    }

    for part in PARTS {
        let pairs = (0..outputs.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let (mut right, mut grouped, mut same) = (0.0, 0.0, 0.0);
        for (a, b) in pairs.filter(|&(a, b)| outputs[a]["part"] == part || outputs[b]["part"] == part) {
            let is_grouped = groups.contains_key(&a) && groups.get(&a) == groups.get(&b);
            let is_same = outputs[a]["failure"] == outputs[b]["failure"];
            grouped += f64::from(is_grouped);
            same += f64::from(is_same);
            right += f64::from(is_grouped && is_same);
        }
        let (precision, recall) = (right / grouped, right / same);
        println!("{part}: {same} pairs of one failure, precision {precision:.3}, recall {recall:.3}");
        assert!(precision >= 0.95 && recall >= 0.85);
    }
}
