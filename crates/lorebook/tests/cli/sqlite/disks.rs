//! A home that is full, or may not be written.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use super::{assert_cannot_write, back_up, local, notes, store_of};
use crate::agent::Agent;
use crate::mcp::Client;
use crate::repair::assert_sound;
use crate::sandbox::{Sandbox, each, lines};

/// No file may grow past this many blocks of 512 bytes.
fn limited(sandbox: &Sandbox, blocks: usize) -> Sandbox {
    sandbox.under(&["/bin/sh", "-c", &format!("ulimit -f {blocks} && exec \"$@\""), "sh"])
}

#[track_caller]
fn assert_works_again(sandbox: &Sandbox) {
    sandbox.remember("After", "");
    assert_eq!(each(&sandbox.json(&["list", "--load", "always"])["memories"], "content"), ["After", "Before"]);
    assert!(Agent::new(sandbox, "s2").send("SessionStart", json!({})).to_string().contains("After"));
    assert_sound(sandbox);
}

/// The import ends with whole batches, and doing it again with room brings in just the rest.
#[track_caller]
fn assert_import_resumes(cramped: &Sandbox, roomy: &Sandbox, make_room: impl FnOnce()) {
    let records = lines(&notes("jar", 2_000).collect::<Vec<_>>());
    assert!(cramped.stdin(&records).refuses(&["import", "-"], "store_unavailable").contains("disk"));
    make_room();
    let report = roomy.stdin(&records).json(&["import", "-"]);
    let [imported, unchanged] = ["imported", "unchanged"].map(|count| report[count].as_u64().unwrap());
    assert!(imported + unchanged == 2_000 && [500, 1_000, 1_500].contains(&unchanged), "{report}");
}

#[test]
fn files_that_cannot_grow_cost_no_data_and_end_no_process() {
    let shop = local();
    limited(&shop, 16).refuses(&["remember", "Never stored"], "store_unavailable");
    shop.remember("Before", "");
    assert_cannot_write(&limited(&shop, 0), "disk");
    let backup = back_up(&shop, &[]);
    limited(&shop, 128).refuses(&["backup"], "file_error");
    limited(&shop, 128).refuses(&["backup", "--restore", &backup], "file_error");
    assert_eq!(std::fs::read_dir(shop.home().join("backups")).unwrap().count(), 2, "the backup and the lock");
    assert_import_resumes(&limited(&shop, 3_000), &shop, || ());
    assert_works_again(&shop);
}

#[test]
fn output_that_could_not_be_written_is_a_failure() {
    let shop = local();
    shop.remember("Before", "");
    for command in [&["list"][..], &["list", "--json"], &["export"]] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let output = shop.command(command).stdout(full).output().unwrap();
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("file_error"),
            "{command:?}"
        );
    }
}

#[test]
fn a_read_only_home_is_reported_and_left_alone() {
    let shop = local();
    shop.remember("Before", "");
    let chmod = |mode| assert!(shop.program("chmod").args(["-R", mode]).arg(shop.home()).status().unwrap().success());
    let before = std::fs::read(store_of(&shop)).unwrap();
    chmod("a-w");
    let is_root = std::fs::File::options().write(true).open(store_of(&shop)).is_ok();
    let barred = if is_root {
        shop.under(&["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"])
    } else {
        shop.clone()
    };
    assert_cannot_write(&barred, "writable");
    barred.refuses(&["config", "set", "context.budget", "5000"], "file_error");
    barred.with("LOREBOOK_HOME", shop.home().join("inner").to_str().unwrap()).refuses(&["list"], "store_unavailable");
    assert!(std::fs::read(store_of(&shop)).unwrap() == before);
    chmod("u+w");
    assert_works_again(&shop);
}

/// A small file system at the sandbox's home, which only commands run through it can see.
struct SmallDisk {
    holder: Child,
    sandbox: Sandbox,
}

impl SmallDisk {
    /// `None` where a process may not have mounts of its own.
    fn at_home_of(sandbox: &Sandbox) -> Option<Self> {
        std::fs::create_dir(sandbox.home()).unwrap();
        let script = "mount -t tmpfs -o size=2m tmpfs \"$LOREBOOK_HOME\" && echo mounted && read -r _";
        let mut holder = sandbox.program("unshare");
        let mut holder =
            holder.args(["-Urm", "sh", "-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let is_mounted = BufReader::new(holder.stdout.take().unwrap()).lines().next().is_some();
        let sandbox =
            sandbox.under(&["nsenter", "-U", "-m", "-w", "--preserve-credentials", "-t", &holder.id().to_string()]);
        Some(Self { holder, sandbox }).filter(|_| is_mounted)
    }

    fn shell(&self, script: &str) {
        assert!(self.sandbox.program("/bin/sh").args(["-c", script]).status().unwrap().success(), "{script}");
    }
}

impl Drop for SmallDisk {
    /// Waiting closes the holder's input, which ends it.
    fn drop(&mut self) {
        self.holder.wait().unwrap();
    }
}

#[test]
fn a_real_disk_that_fills_up_costs_no_data() {
    let Some(disk) = SmallDisk::at_home_of(&local()) else {
        assert!(std::env::var_os("CI").is_none(), "CI must allow a mount namespace");
        return eprintln!("No mount namespace is allowed here, so a limit on file sizes stands in for a full disk.");
    };
    let (shop, fill) = (&disk.sandbox, "! cat /dev/zero >\"$LOREBOOK_HOME/filler\" 2>/dev/null");
    let free = "rm \"$LOREBOOK_HOME/filler\"";
    shop.remember("Before", "");
    disk.shell(fill);
    assert_cannot_write(shop, "disk");
    disk.shell(free);

    let mut running = Client::of(shop);
    let mut save = || running.call("save", json!({"content": "From a running server", "load": "search"})).map(drop);
    disk.shell(fill);
    assert_eq!(save(), Err("store_unavailable".to_owned()));
    assert!(shop.refuses(&["remember", "Never stored"], "store_unavailable").contains("Free some disk space"));
    shop.refuses(&["backup"], "file_error");
    disk.shell(free);
    assert_eq!(save(), Ok(()));
    drop(running);

    assert_import_resumes(shop, shop, || disk.shell("mount -o remount,size=64m \"$LOREBOOK_HOME\""));
    disk.shell("mount -o remount,ro \"$LOREBOOK_HOME\"");
    shop.refuses(&["remember", "Never stored"], "store_unavailable");
    disk.shell("mount -o remount,rw \"$LOREBOOK_HOME\"");
    assert_works_again(shop);
}
