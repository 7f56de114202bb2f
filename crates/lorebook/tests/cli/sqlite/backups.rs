//! `lorebook backup`, and restoring from one.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{back_up, local, notes, store_of};
use crate::mcp::Client;
use crate::repair::assert_sound;
use crate::sandbox::{Sandbox, each};
use crate::server::Server;
use crate::syncing::holds;

#[test]
fn a_restore_brings_back_the_backup_and_can_itself_be_reversed() {
    let shop = local();
    shop.refuses(&["backup"], "store_unavailable");
    shop.remember("Before", "");
    let backup = back_up(&shop, &[]);
    shop.remember("After", "");

    let restored = shop.json(&["backup", "--restore", "backup-20260301T090000Z.db"]);
    assert_eq!((&restored["memories"], &restored["warnings"]), (&json!(1), &json!([])));
    assert_eq!(shop.list(), ["Before"]);
    let replaced = restored["replaced"]["path"].as_str().unwrap();
    assert_eq!(each(&shop.json(&["backup", "--list"])["backups"], "path").len(), 2);
    shop.json(&["backup", "--restore", replaced]);
    assert_eq!(shop.list(), ["After", "Before"]);
    assert_sound(&shop);

    let elsewhere = shop.with("LOREBOOK_HOME", "a new machine");
    assert_eq!(elsewhere.json(&["backup", "--restore", &backup])["replaced"], json!(null));
    assert_eq!(elsewhere.list(), ["Before"]);
    #[cfg(unix)]
    for file in [backup.as_ref(), replaced.as_ref(), &*shop.path("shop/a new machine/lorebook.db")] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    }
}

#[test]
fn a_backup_replaces_no_file_and_says_when_erasing_cannot_reach_it() {
    let shop = local();
    shop.remember("Before", "");
    assert!(shop.text(&["backup", "file:copy.db"]).contains("erase"));
    shop.refuses(&["backup", "file:copy.db"], "file_error");
    shop.refuses(&["backup", "no/such/folder.db"], "file_error");
    shop.refuses(&["backup", "--global"], "invalid_input");
    assert_eq!(back_up(&shop, &["."]), "./backup-20260301T090000Z.db");
    assert_eq!(shop.json(&["backup", shop.home().join("backups/mine.db").to_str().unwrap()])["in_home"], true);
    assert_eq!(fs::read_dir(shop.path("shop")).unwrap().count(), 3, "two backups beside .git, and no draft");
}

#[test]
fn a_server_or_postgresql_is_pointed_to_its_own_tools() {
    let shop = local();
    let said = shop.refuses(&["backup", "--database", "postgres://localhost/unused"], "not_supported");
    assert!(said.contains("pg_dump") && said.contains("export --all"));
    let server = Server::start(&shop);
    assert!(server.client(&shop, "unused").refuses(&["backup"], "not_supported").contains("export --all"));
    server.client(&shop, "unused").refuses(&["doctor", "--repair"], "not_supported");
}

#[test]
fn only_a_whole_backup_of_a_known_format_is_restored() {
    let shop = local();
    shop.import(notes("jar", 100));
    let sound = fs::read(back_up(&shop, &[])).unwrap();
    let changed = |place: usize, bytes: &[u8]| [&sound[..place], bytes, &sound[place + bytes.len()..]].concat();
    let cases = [
        (Vec::new(), "unknown_format"),
        (shop.text(&["export", "--all"]).into_bytes(), "unknown_format"),
        (changed(68, b"Else"), "unknown_format"),
        (changed(60, &[0, 0, 1, 0]), "store_too_new"),
        (sound[..sound.len() / 2].to_vec(), "file_error"),
        (sound[..sound.len() - 1].to_vec(), "file_error"),
        (changed(sound.len() - 8192, &[0xff; 4096]), "file_error"),
    ];
    let before = fs::read(store_of(&shop)).unwrap();
    for (bytes, code) in cases {
        shop.write("given.db", &bytes);
        assert!(shop.refuses(&["backup", "--restore", "given.db"], code).contains("not been touched"));
        assert!(fs::read(shop.path("shop/given.db")).unwrap() == bytes);
    }
    shop.refuses(&["backup", "--restore", "missing.db"], "file_error");
    shop.refuses(&["backup", "--restore", store_of(&shop).to_str().unwrap()], "invalid_input");
    assert!(fs::read(store_of(&shop)).unwrap() == before);
    assert_eq!(fs::read_dir(shop.home().join("backups")).unwrap().count(), 2, "the backup and the lock");
}

#[test]
fn every_save_during_backups_and_restores_is_in_the_store_or_a_kept_copy() {
    let shop = local();
    shop.remember("Before", "");
    let is_over = AtomicBool::new(false);
    let saved: Vec<String> = std::thread::scope(|threads| {
        let writer = threads.spawn(|| {
            let mut client = Client::of(&shop);
            let contents = (0..).map(|number| format!("jar{number}x")).take_while(|_| !is_over.load(Ordering::Relaxed));
            contents
                .inspect(|content| _ = client.call("save", json!({"content": content, "load": "search"})).unwrap())
                .collect()
        });
        let restorer =
            threads.spawn(|| (0..3).for_each(|_| _ = shop.json(&["backup", "--restore", &back_up(&shop, &[])])));
        let restored = restorer.join();
        is_over.store(true, Ordering::Relaxed);
        restored.and(writer.join()).unwrap()
    });
    assert_sound(&shop);
    let mut kept = shop.text(&["export"]);
    for backup in
        each(&shop.json(&["backup", "--list"])["backups"], "path").iter().filter(|path| path.contains("replaced"))
    {
        shop.json(&["backup", "--restore", backup]);
        kept += &shop.text(&["export"]);
    }
    assert!(!saved.is_empty() && saved.iter().all(|content| kept.contains(content)));
}

/// Two stores whose one shelf has the same number and generation, and different memories.
fn twins() -> (Sandbox, String) {
    let [shop, other] = [local(), local()];
    shop.json(&["remember", "The kiln is electric", "--global"]);
    other.stdin(crate::sandbox::lines(&notes("jar", 3).collect::<Vec<_>>())).json(&["import", "-", "--global"]);
    let backup = back_up(&other, &[shop.path("other.db").to_str().unwrap()]);
    let generation = |file: &str| -> i64 {
        rusqlite::Connection::open(file)
            .unwrap()
            .query_row("SELECT generation FROM shelves", [], |row| row.get(0))
            .unwrap()
    };
    assert_eq!(generation(&backup), generation(store_of(&shop).to_str().unwrap()));
    (shop, backup)
}

#[test]
fn a_running_process_and_its_cache_notice_a_restore_even_over_a_ruined_store() {
    for is_ruined in [false, true] {
        let (shop, backup) = twins();
        let mut client = Client::of(&shop);
        assert!(client.call("recall", json!({"query": "kiln"})).unwrap().contains("electric"));
        if is_ruined {
            fs::write(store_of(&shop), "").unwrap();
        }
        shop.json(&["backup", "--restore", &backup]);
        assert!(client.call("recall", json!({"query": "jar2"})).unwrap().contains("jar2 is on the shelf"));
        client.call("save", json!({"content": "Saved after"})).unwrap();
        assert_eq!(shop.list()[0], "Saved after");
        drop(client);
        assert_sound(&shop);
    }
}

/// Erases in each way there is, after a backup in the home and one outside. Gives the outside one.
fn erase_after_backups(shop: &Sandbox) -> String {
    let ana = shop.with("LOREBOOK_AS_USER", "ana");
    shop.json(&["user", "add", "ana"]);
    shop.remember("Stays", "");
    shop.import([json!({"content": "zebra one", "author": "zebra-keeper", "name": "own"})]);
    ana.remember("zebra two", "--visibility private");
    ana.context("--session zebra-talk");
    let moved = shop.repository("moved");
    moved.remember("zebra three", "");
    shop.json(&["project", "create", "doomed"]);
    shop.json(&["token", "create", "leaked"]);
    back_up(shop, &[]);
    let outside = back_up(shop, &["outside.db"]);

    shop.json(&["token", "revoke", "leaked"]);
    moved.json(&["project", "link", "doomed"]);
    let erasures = [&["forget", "own"][..], &["user", "remove", "ana"], &["project", "delete", "doomed"]];
    erasures.iter().for_each(|command| assert_eq!(shop.json(&[command, &["--erase"][..]].concat())["pending"], false));
    outside
}

#[test]
fn erasing_reaches_the_homes_backups_and_a_restore_revives_no_text_and_no_token() {
    for is_ruined in [false, true] {
        let shop = local();
        let outside = erase_after_backups(&shop);
        assert_eq!(shop.files_holding("zebra"), [] as [std::path::PathBuf; 0]);
        if is_ruined {
            fs::write(store_of(&shop), [7; 9_000]).unwrap();
        }
        let restored = shop.json(&["backup", "--restore", &outside]);
        assert_eq!((&restored["memories"], &restored["left_out"]), (&json!(1), &json!(3)));
        assert_eq!(restored["warnings"].as_array().unwrap().len(), usize::from(is_ruined));
        assert_eq!(shop.files_holding("zebra"), [] as [std::path::PathBuf; 0]);
        assert_eq!(shop.json(&["status"])["warnings"], json!([]));
        assert!(fs::exists(restored["replaced"]["path"].as_str().unwrap()).unwrap());
        assert_eq!(shop.json(&["token", "list"])["tokens"], json!([]));
        assert_eq!(shop.list(), ["Stays"]);
        assert_sound(&shop);
    }
}

#[test]
fn going_back_from_a_newer_format_repeats_its_erasures() {
    let shop = local();
    let id = shop.remember("zebra", "");
    back_up(&shop, &["outside.db"]);
    shop.json(&["forget", &id, "--erase"]);
    rusqlite::Connection::open(store_of(&shop)).unwrap().execute_batch("PRAGMA user_version = 999").unwrap();
    let restored = shop.json(&["backup", "--restore", "outside.db"]);
    assert_eq!((&restored["left_out"], &restored["warnings"]), (&json!(1), &json!([])));
}

#[test]
fn an_erasure_waits_for_a_backup_in_the_making_and_reports_what_it_cannot_edit() {
    let shop = local();
    let id = shop.remember("zebra", "");
    let (backup, folder) = (back_up(&shop, &[]), shop.home().join("backups"));
    let bytes = fs::read(&backup).unwrap();
    fs::write(folder.join("damaged.db"), &bytes[..bytes.len() - 4096]).unwrap();
    fs::write(folder.join("killed.db.partial"), &bytes).unwrap();
    let lock = fs::File::create(folder.join(".lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(shop.json(&["forget", &id, "--erase"])["pending"], true);
    lock.unlock().unwrap();
    shop.json(&["backup", "--restore", &backup]);
    assert!(shop.json(&["status"])["warnings"][0].as_str().unwrap().contains("damaged.db cannot be edited"));
    assert_eq!(shop.files_holding("zebra"), [folder.join("damaged.db")]);
}

#[test]
fn erasing_a_whole_session_takes_its_receipt_from_the_backups_too() {
    let shop = local();
    shop.remember("Use tabs", "");
    for session in ["gone", "kept"] {
        shop.json(&["context", "--session", session, "--model", &format!("model-of-{session}")]);
    }
    back_up(&shop, &[]);
    shop.json(&["forget", "--from-session", "gone", "--since", "1d", "--erase", "--yes"]);
    assert!(holds(&shop.home(), "model-of-gone"), "only a part was erased");
    shop.json(&["forget", "--from-session", "gone", "--erase", "--yes"]);
    assert!(!holds(&shop.home(), "model-of-gone") && holds(&shop.home().join("backups"), "model-of-kept"));
}
