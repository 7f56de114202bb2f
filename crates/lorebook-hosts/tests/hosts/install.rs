use std::fs;

use lorebook_hosts::Host;
use lorebook_hosts::install::{Goal, Integration, Launch, Registration, UserDirs, Wiring, notes};
use tempfile::TempDir;

fn launch(program: &str) -> Launch {
    Launch { program: program.into(), options: vec!["--home".into(), "/data/it's mine".into()] }
}

fn dirs(home: &TempDir) -> UserDirs {
    let managed = ("CLAUDE_CODE_MANAGED_SETTINGS_PATH".into(), home.path().join("managed").into());
    UserDirs { home: home.path().into(), variables: [managed].into() }
}

fn entry_holding(home: &TempDir, host: Host, part: Integration, text: &str) -> Registration {
    let entry = Registration::all_of(host, &dirs(home)).into_iter().find(|entry| entry.part == part).unwrap();
    fs::create_dir_all(entry.path.parent().unwrap()).unwrap();
    fs::write(&entry.path, text).unwrap();
    entry
}

fn after(entry: &Registration, goal: Goal, program: &str) -> String {
    entry.apply(goal, &launch(program)).unwrap();
    lorebook_hosts::install::read_file(&entry.path).unwrap()
}

#[test]
fn every_host_is_installed_once_moved_and_removed() {
    let home = TempDir::new().unwrap();
    for entry in Host::ALL.iter().flat_map(|&host| Registration::all_of(host, &dirs(&home))) {
        let wiring = || entry.wiring(&launch("/new/lorebook")).unwrap();
        assert_eq!(wiring(), Wiring::Absent);
        let old = after(&entry, Goal::Installed, "/old/lorebook");
        assert_eq!(wiring(), Wiring::Outdated);
        let new = after(&entry, Goal::Installed, "/new/lorebook");
        assert_eq!(new, old.replace("/old/", "/new/"));
        assert_eq!(wiring(), Wiring::Current);
        assert!(!after(&entry, Goal::Removed, "/new/lorebook").contains("lorebook"));
        assert!(entry.part == Integration::Hooks || dirs(&home).has(entry.host));
    }
}

#[test]
fn the_users_entries_and_comments_come_back_byte_for_byte() {
    let json = "\u{feff}{\n\t// mine\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{ \"hooks\": [{ \"command\": \"lorebook hook x && say done\" }] } /* loud */\n\t\t]\n\t},\n\t\"mcpServers\": {\n\t\t\"other\": {}\n\t}\n}\n";
    let toml = "# mine\nmodel = 'big' # fast\n\n[mcp_servers.other]\ncommand = \"x\"\n# the end\n";
    let files = [
        (Host::ClaudeCode, Integration::Hooks, json),
        (Host::Gemini, Integration::Mcp, json),
        (Host::Codex, Integration::Mcp, toml),
    ];
    for (host, part, text) in files {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let home = TempDir::new().unwrap();
            let entry = entry_holding(&home, host, part, &text);
            let installed = after(&entry, Goal::Installed, "/bin/lorebook");
            assert!(installed.contains("/bin/lorebook") && installed.contains("mine") && installed.contains("other"));
            assert_eq!(after(&entry, Goal::Removed, "/bin/lorebook"), text);
        }
    }
}

#[test]
fn a_handler_in_a_shared_group_is_removed_alone() {
    let home = TempDir::new().unwrap();
    let text = r#"{"hooks": {"Stop": [{"hooks": [{"command": "say done"}, {"command": "lorebook hook codex"}]}]}}"#;
    let left = after(&entry_holding(&home, Host::Codex, Integration::Hooks, text), Goal::Removed, "/bin/lorebook");
    assert!(left.contains("say done") && !left.contains("lorebook"));
}

#[test]
fn what_the_user_added_to_our_server_is_kept() {
    let home = TempDir::new().unwrap();
    for (host, text) in [
        (Host::Cursor, r#"{"mcpServers": {"lorebook": {"command": "lorebook", "env": {"KILN": "1"}}}}"#),
        (Host::Codex, r#"mcp_servers = { lorebook = { command = "lorebook", env = { KILN = "1" } } }"#),
    ] {
        let entry = entry_holding(&home, host, Integration::Mcp, text);
        assert!(after(&entry, Goal::Installed, "/bin/lorebook").contains("KILN"));
        assert_eq!(entry.wiring(&launch("/bin/lorebook")).unwrap(), Wiring::Current);
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone() {
    for (host, part, text) in [
        (Host::ClaudeCode, Integration::Hooks, r#"{"a": 1 "b": 2}"#),
        (Host::ClaudeCode, Integration::Hooks, "[]"),
        (Host::ClaudeCode, Integration::Hooks, r#"{"hooks": {"Stop": "say done"}}"#),
        (Host::ClaudeCode, Integration::Mcp, r#"{"mcpServers": {"lorebook": {"type": "http", "url": "http://team"}}}"#),
        (Host::OpenCode, Integration::Hooks, "// My own plugin"),
        (Host::Codex, Integration::Mcp, "model = "),
        (Host::Codex, Integration::Mcp, "mcp_servers = 3"),
    ] {
        let home = TempDir::new().unwrap();
        let entry = entry_holding(&home, host, part, text);
        let error = entry.apply(Goal::Installed, &launch("/bin/lorebook")).unwrap_err();
        assert!(error.message.contains("was left alone"), "{error}");
        assert_eq!(fs::read_to_string(&entry.path).unwrap(), text);
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_its_targets_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let home = TempDir::new().unwrap();
    let entry = entry_holding(&home, Host::ClaudeCode, Integration::Hooks, "{}");
    let target = home.path().join("dotfile.json");
    fs::rename(&entry.path, &target).unwrap();
    symlink("../dotfile.json", &entry.path).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    assert!(after(&entry, Goal::Installed, "/bin/lorebook").contains("SessionStart"));
    assert!(entry.path.is_symlink());
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);

    fs::set_permissions(&target, fs::Permissions::from_mode(0o440)).unwrap();
    assert!(entry.apply(Goal::Removed, &launch("/bin/lorebook")).unwrap_err().message.contains("read-only"));
}

#[test]
fn notes_follow_the_hosts_own_settings() {
    let home = TempDir::new().unwrap();
    let blocking = |host| notes(host, &dirs(&home), false).iter().map(|note| note.blocks_hooks).collect::<Vec<_>>();
    assert_eq!((blocking(Host::ClaudeCode), blocking(Host::Codex)), (vec![false], vec![true]));
    entry_holding(
        &home,
        Host::ClaudeCode,
        Integration::Hooks,
        r#"{"autoMemoryEnabled": false, "disableAllHooks": true}"#,
    );
    entry_holding(&home, Host::Codex, Integration::Mcp, "features.memories = true\nhooks.state.one.trusted_hash = 'x'");
    assert_eq!((blocking(Host::ClaudeCode), blocking(Host::Codex)), (vec![true], vec![false]));
    assert!(notes(Host::Codex, &dirs(&home), true)[0].message.contains("trust"));
}

#[test]
fn a_host_that_scrubs_the_environment_is_told_what_to_pass_on() {
    let home = TempDir::new().unwrap();
    let own = "[mcp_servers.lorebook]\ncommand = 'lorebook'\nenv_vars = ['KILN']";
    let codex = after(&entry_holding(&home, Host::Codex, Integration::Mcp, own), Goal::Installed, "/bin/lorebook");
    assert!(codex.contains("KILN") && codex.contains("LOREBOOK_DATABASE"), "{codex}");
    let gemini = after(&entry_holding(&home, Host::Gemini, Integration::Mcp, "{}"), Goal::Installed, "/bin/lorebook");
    assert!(gemini.contains(r#""LOREBOOK_TOKEN": "${LOREBOOK_TOKEN:-}""#), "{gemini}");
}

#[test]
fn a_packaged_claude_desktop_has_its_own_folder() {
    let home = TempDir::new().unwrap();
    let folder = home.path().join("Packages/Claude_x1/LocalCache/Roaming/Claude");
    fs::create_dir_all(&folder).unwrap();
    let dirs = UserDirs { variables: [("LOCALAPPDATA".into(), home.path().into())].into(), ..dirs(&home) };
    assert!(Registration::all_of(Host::ClaudeDesktop, &dirs)[0].path.starts_with(folder));
}
