//! Several processes on one store.

use std::thread;

use crate::memories::notes;
use crate::sandbox::Sandbox;

#[test]
fn four_processes_saving_a_hundred_each_lose_none() {
    let shop = Sandbox::new();
    let content = |writer, note| format!("note w{writer}n{note}x");
    thread::scope(|threads| {
        for writer in 0..4 {
            let shop = &shop;
            threads
                .spawn(move || (0..100).for_each(|note| drop(shop.remember(&content(writer, note), "--load search"))));
        }
    });
    assert_eq!(shop.json(&["project", "list"])["projects"].as_array().unwrap().len(), 1);

    let all: Vec<String> = (0..4).flat_map(|writer| (0..100).map(move |note| content(writer, note))).collect();
    let queries: String = all.iter().map(|query| format!("{}\n", serde_json::json!({ "query": query }))).collect();
    let answers = shop.stdin(queries).text(&["recall", "--batch", "--peek", "-k", "1"]);
    let first = |answer| serde_json::from_str::<serde_json::Value>(answer).unwrap()["results"][0]["content"].clone();
    assert_eq!(answers.lines().map(first).collect::<Vec<_>>(), all);
    assert_eq!(shop.list().len(), 400);
}

#[test]
fn eight_processes_racing_for_the_last_place_leave_exactly_the_cap() {
    let shop = Sandbox::new();
    shop.import(notes(199, "always"));
    let race = |racer| {
        shop.command(&["remember", &format!("racer {racer}"), "--json"])
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap()
    };
    let racers: Vec<_> = (0..8).map(race).collect();
    let outputs: Vec<_> = racers.into_iter().map(|racer| racer.wait_with_output().unwrap()).collect();
    let refused = outputs.iter().filter(|output| String::from_utf8_lossy(&output.stdout).contains("memory_scope_full"));
    assert_eq!((outputs.iter().filter(|output| output.status.success()).count(), refused.count()), (1, 7));
    assert_eq!(shop.list().len(), 200);
}
