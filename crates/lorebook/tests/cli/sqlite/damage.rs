//! A store's file, or a model's, that is cut short or written over.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use serde_json::json;

use super::{assert_cannot_write, back_up, local, notes, store_of};
use crate::agent::Agent;
use crate::mcp::Client;
use crate::repair::{assert_sound, check};
use crate::sandbox::{Sandbox, models};

#[test]
fn a_truncated_or_garbage_store_is_reported_left_alone_and_restored() {
    let shop = local();
    shop.import(notes("jar", 50));
    let backup = back_up(&shop, &[]);
    let damages: [fn(&mut Vec<u8>); 5] = [
        Vec::clear,
        |bytes| bytes.truncate(1),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(0x5a),
        |bytes| bytes[100..4096].fill(0xff),
    ];
    for damage in damages {
        let mut bytes = fs::read(store_of(&shop)).unwrap();
        damage(&mut bytes);
        fs::write(store_of(&shop), &bytes).unwrap();
        let _ = fs::remove_dir_all(shop.home().join("hooks"));

        assert_cannot_write(&shop, "backup --restore");
        shop.refuses(&["backup"], "store_unavailable");
        shop.json_with_status(&["doctor", "--repair"], 1);
        assert!(fs::read(store_of(&shop)).unwrap() == bytes);

        let replaced = shop.json(&["backup", "--restore", &backup])["replaced"].take();
        assert!(replaced["reason"] == "damaged" && fs::read(replaced["path"].as_str().unwrap()).unwrap() == bytes);
        assert_eq!(shop.recall("jar7")[0], "jar7 is on the shelf");
        assert_eq!(Agent::new(&shop, "s1").stored("turn"), ["Said meanwhile"]);
        assert_sound(&shop);
    }
}

#[test]
fn a_running_process_acknowledges_nothing_once_its_store_is_emptied() {
    let shop = local();
    let mut client = Client::of(&shop);
    client.call("save", json!({"content": "Before"})).unwrap();
    let backup = back_up(&shop, &[]);
    fs::write(store_of(&shop), "").unwrap();
    assert_eq!(client.call("save", json!({"content": "Never stored"})), Err("store_unavailable".to_owned()));
    shop.json(&["backup", "--restore", &backup]);
    client.call("save", json!({"content": "After"})).unwrap();
    assert_eq!(shop.list(), ["After", "Before"]);
}

/// Writes over the first page of a table or an index.
fn ruin(sandbox: &Sandbox, name: &str) {
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?1";
    let start: u32 =
        rusqlite::Connection::open(store_of(sandbox)).unwrap().query_row(sql, [name], |row| row.get(0)).unwrap();
    let mut bytes = fs::read(store_of(sandbox)).unwrap();
    bytes[start as usize..][..512].fill(0xff);
    fs::write(store_of(sandbox), bytes).unwrap();
}

#[test]
fn damaged_pages_are_repaired_if_they_hold_derived_data_and_otherwise_need_a_backup() {
    let shop = local();
    shop.import(notes("jar", 50));
    let (backup, export) = (back_up(&shop, &[]), shop.text(&["export", "--all"]));
    for name in ["postings", "memories_by_content", "shelves", "unembedded"] {
        ruin(&shop, name);
        assert!(shop.json_with_status(&["doctor"], 1).to_string().contains("doctor --repair"), "{name}");
        let repaired = shop.json(&["doctor", "--repair"]);
        assert!(check(&repaired, "repair")["message"].as_str().unwrap().contains("kept the damaged one"));
        assert_eq!(shop.text(&["export", "--all"]), export, "{name}");
        assert_eq!(shop.recall("jar7")[0], "jar7 is on the shelf");
    }

    ruin(&shop, "memories");
    let bytes = fs::read(store_of(&shop)).unwrap();
    shop.refuses(&["backup"], "store_unavailable");
    let report = shop.json_with_status(&["doctor", "--repair"], 1);
    assert!(check(&report, "repair")["hint"].as_str().unwrap().contains("Restore a backup"), "{report}");
    assert!(fs::read(store_of(&shop)).unwrap() == bytes);
    assert_eq!(shop.json(&["backup", "--restore", &backup])["replaced"]["reason"], "damaged");
    assert_eq!(shop.text(&["export", "--all"]), export);
    assert_sound(&shop);
}

#[test]
fn what_a_killed_hook_left_in_the_spool_is_cleared_away_and_holds_up_nothing() {
    let agent = Agent::new(&local(), "s1");
    agent.prompt("first");
    agent.while_locked(|| _ = agent.prompt("second"));
    let spool = agent.sandbox.home().join("spool");
    fs::write(spool.join("0-1.json"), "[{\"capt").unwrap();
    let mut draft = fs::File::create(spool.join(".draftAbc")).unwrap();
    draft.write_all(b"zebra").and_then(|()| draft.set_modified(std::time::UNIX_EPOCH)).unwrap();
    assert_eq!(agent.stored("turn"), ["first", "second"]);
    assert_eq!(fs::read_dir(spool).unwrap().count(), 1, "only the lock");
}

/// A sandbox with a cache of its own, where the model's file belongs in that, and the file's bytes.
fn with_own_models() -> (Sandbox, PathBuf, Vec<u8>) {
    const MODEL: &str = "all-MiniLM-L6-v2";
    let shop = local().using_model(MODEL);
    let shop = shop.with("LOREBOOK_MODELS", shop.path("models").to_str().unwrap());
    let spec = lorebook_models::ModelSpec::find(MODEL).unwrap();
    let [shared, own] =
        [models().to_owned(), shop.path("models")].map(|folder| lorebook_models::ModelCache::new(folder).path(spec));
    fs::create_dir_all(own.parent().unwrap()).unwrap();
    (shop, own, fs::read(shared).unwrap())
}

#[test]
fn a_damaged_model_costs_only_meaning_until_it_is_back() {
    let (shop, file, sound) = with_own_models();
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[5_000_000] ^= 1,
        |bytes| *bytes.iter_mut().rev().nth(1_000).unwrap() ^= 1,
    ];
    for (number, damage) in damages.into_iter().enumerate() {
        let mut bytes = sound.clone();
        damage(&mut bytes);
        let damaged = || fs::write(&file, &bytes).map(|()| &shop).unwrap();
        damaged().remember(&format!("The kiln number {number} is electric"), "");
        assert!(
            Agent::new(damaged(), ["s0", "s1", "s2"][number]).prompt("Which kiln is electric?").contains("kiln number")
        );
        assert_eq!(damaged().import(notes(["jar", "pot", "urn"][number], 2))["imported"], 2);
        assert!(Client::of(damaged()).call("recall", json!({"query": "kiln"})).unwrap().contains("electric"));
        let report = damaged().json(&["doctor"]);
        let model = check(&report, "model");
        assert!(
            model["message"].as_str().unwrap().contains("damaged")
                && model["hint"].as_str().unwrap().contains("--repair"),
            "{model}"
        );
    }
    fs::write(&file, sound).unwrap();
    assert!(shop.recall("furnace").iter().any(|found| found.contains("kiln")));
    assert_eq!(check(&shop.json(&["doctor"]), "model")["status"], "ok");
}

#[test]
fn a_running_process_survives_its_mapped_model_being_cut_short_and_takes_up_the_new_one() {
    let (shop, file, sound) = with_own_models();
    fs::write(&file, &sound).unwrap();
    shop.remember("The kiln is electric", "");
    let mut client = Client::of(&shop);
    let mut finds = |query| client.call("recall", json!({"query": query})).unwrap().contains("electric");
    assert!(finds("pottery oven"));
    fs::write(&file, &sound[..5_000_000]).unwrap();
    assert!(finds("kiln") && !finds("pottery oven"));
    fs::write(&file, &sound).unwrap();
    assert!(finds("pottery oven"));
}

#[test]
fn a_repair_fetches_a_damaged_model_and_a_download_that_breaks_off_leaves_nothing() {
    let (shop, file, sound) = with_own_models();
    fs::write(&file, &sound[..sound.len() - 1]).unwrap();
    fs::write(file.with_file_name("model.safetensors.partial"), "what a killed download left").unwrap();
    let mirror = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let shop = shop.with("HF_ENDPOINT", &format!("http://{}", mirror.local_addr().unwrap()));
    std::thread::spawn(move || {
        let (mut stream, _) = mirror.accept().unwrap();
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 400000\r\n\r\n{\"version\":").unwrap();
    });
    let report = shop.with("LOREBOOK_EMBEDDING_DOWNLOAD", "true").json(&["doctor", "--repair"]);
    let model = check(&report, "model");
    assert!(
        model["message"].as_str().unwrap().contains("Cannot download")
            && model["hint"].as_str().unwrap().contains("network"),
        "{model}"
    );
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1, "only the lock");
}
