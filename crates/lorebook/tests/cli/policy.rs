//! Where Lorebook is off, it stays off, and what happened meanwhile is never stored.

use serde_json::json;

use crate::agent::Agent;
use crate::import_transcripts::Claude;
use crate::mcp::Client;
use crate::sandbox::Sandbox;
use crate::teams::Team;

#[track_caller]
fn assert_captures_nothing(sandbox: &Sandbox) {
    Agent::new(sandbox, "s9").send("UserPromptSubmit", json!({"prompt": "offrecord words"}));
    assert_eq!(sandbox.files_holding("offrecord"), [] as [std::path::PathBuf; 0]);
}

fn with_capture_off() -> Sandbox {
    let shop = Sandbox::on(None).direct().with_remote("git@git.example:acme/shop.git");
    shop.remember("Use tabs", "");
    shop.json(&["backup", "before.db"]);
    shop.json(&["capture", "off"]);
    shop
}

#[test]
fn capture_stays_off_after_a_restore_an_erasure_or_the_loss_of_the_store() {
    for change in [&["backup", "--restore", "before.db"][..], &["project", "delete", "shop", "--erase"]] {
        let shop = with_capture_off();
        shop.json(change);
        assert_captures_nothing(&shop);
        assert_eq!(shop.json(&["capture"])["enabled"], false);
    }
    let shop = with_capture_off();
    std::fs::write(shop.home().join("lorebook.db"), "junk").unwrap();
    assert_captures_nothing(&shop);
}

#[test]
fn capture_stays_off_in_a_renamed_folder_a_second_clone_and_a_session_that_wanders_in() {
    let shop = with_capture_off();
    std::fs::rename(shop.path("shop"), shop.path("renamed")).unwrap();
    assert_captures_nothing(&shop.inside("renamed"));
    assert_captures_nothing(&shop.repository("clone").with_remote("https://git.example/acme/shop"));
    Agent::new(&shop.repository("blog"), "s1").prompt("A prompt that is kept");
    Agent::new(&shop.inside("renamed/src"), "s1").fail("make", "offrecord build output");
    assert!(shop.files_holding("offrecord").is_empty() && !shop.files_holding("that is kept").is_empty());
}

#[test]
fn capture_stays_off_after_a_login() {
    let (team, shop) = (Team::new(), with_capture_off());
    shop.stdin(crate::server::token(&team.operator, "t", "")).json(&["login", &team.server.url]);
    shop.json(&["project", "link", "store"]);
    assert_captures_nothing(&shop);
    assert!(team.operator.inside("srv").json(&["list", "--all"])["memories"].as_array().unwrap().is_empty());
}

#[test]
fn what_happened_while_it_was_off_is_never_imported() {
    for switch in [&["capture"][..], &[]] {
        let shop = Sandbox::new().direct();
        let turn = |state, day| shop.at(day).json(&[switch, &[state]].concat());
        turn("off", "2100-01-02");
        turn("on", "2100-01-04");
        let mut session = Claude::new("s1", shop.path("shop"));
        session.at("2100-01-01T10:00:00Z").user("p1", "Before");
        session.at("2100-01-03T10:00:00Z").user("p2", "offrecord prompt");
        session.at("2100-01-05T10:00:00Z").say("offrecord reply").user("p3", "After").keep(&shop);
        shop.at("2100-01-06").set_up();
        assert_eq!(shop.at("2100-01-06").list(), ["After", "Before"]);
    }
}

#[test]
fn off_stops_delivery_and_the_tools_and_can_be_an_allow_list() {
    let shop = Sandbox::new().direct().with_remote("git@git.example:acme/shop.git");
    let (blog, client) = (shop.repository("blog"), shop.repository("clients/one"));
    let brief = shop.remember("Be brief", "--global");
    let is_on = |sandbox: &Sandbox| {
        let mut tools = Client::of(sandbox);
        let (reads, writes) =
            (tools.call("recall", json!({"query": "brief"})), tools.call("save", json!({"content": "x"})));
        let is_told = !Agent::new(sandbox, "s1").start("clear").is_empty();
        assert_eq!((reads.is_ok(), writes.is_ok()), (is_told, is_told));
        assert_eq!(sandbox.json(&["why", &brief])["delivered"], is_told);
        is_told
    };
    let all = || [&shop, &blog, &client].map(is_on);
    blog.json(&["off", "--remote", "git.example/acme"]);
    blog.json(&["off", "../clients"]);
    assert_eq!(all(), [false, true, false]);
    blog.json(&["off", "--global"]);
    client.json(&["on"]);
    assert_eq!(all(), [false, false, true]);
}

#[test]
fn a_token_does_not_go_unencrypted_to_another_machine_unless_asked() {
    let shop = Sandbox::on(None).direct().stdin("lbk_1_00").with("LOREBOOK_TOKEN", "lbk_1_00");
    for command in [&["login", "http://team.invalid"][..], &["list", "--server", "http://team.invalid"]] {
        assert!(shop.refuses(command, "invalid_setting").contains("--allow-http"));
    }
}

/// Nothing reaches the server but through a request, so its files stand for those.
#[test]
fn no_mix_of_steps_lets_a_byte_from_an_off_period_into_any_file() {
    for seed in 0..6 {
        let (mut random, team) = (fastrand::Rng::with_seed(seed), Team::new());
        let (root, secret) = (Sandbox::on(None).direct(), crate::server::token(&team.operator, "t", "--role admin"));
        let (mut folder, mut off, mut steps) = ("shop".to_owned(), [false; 2], Vec::new());
        root.remember("Use tabs", "");
        root.json(&["backup", root.path("first.db").to_str().unwrap()]);
        for step in 0..24 {
            let at = |minute: u32| format!("2100-01-01T{step:02}:{minute:02}:00Z");
            let here = root.inside(&folder).at(&at(0));
            steps.push(random.usize(..9));
            match steps[step] {
                choice @ 0..=2 => {
                    let (switch, is_off) = (choice % 2, &mut off[choice % 2]);
                    *is_off ^= true;
                    here.json(&["capture", if *is_off { "off" } else { "on" }][switch..]);
                }
                3 => {
                    here.stdin(&secret).json(&["login", &team.server.url]);
                    team.operator.run(&["project", "create", "store"]);
                    here.json(&["project", "link", "store"]);
                }
                4 => drop(here.json(&["backup", "--restore", root.path("first.db").to_str().unwrap()])),
                5 => drop(here.run(&["project", "delete", &folder, "--erase", "--local"])),
                6 => {
                    let renamed = format!("shop{step}");
                    std::fs::rename(root.path(&folder), root.path(&renamed)).unwrap();
                    folder = renamed;
                }
                7 => drop(here.run(&["import", root.path("user/.claude/projects").to_str().unwrap()])),
                _ => drop(here.json(&["logout"])),
            }
            let text = format!("{} {step}", if off.contains(&true) { "offrecord" } else { "onrecord" });
            Agent::new(&root.inside(&folder).at(&at(1)), "live").send("UserPromptSubmit", json!({"prompt": text}));
            Claude::new(&format!("s{step}"), root.path(&folder)).at(&at(2)).user("p", text).keep(&root);
        }
        let here = root.inside(&folder).at("2100-01-02");
        here.json(&["on"]);
        here.json(&["capture", "on"]);
        here.set_up();
        Agent::new(&here.at("2100-01-03"), "last").send("UserPromptSubmit", json!({"prompt": "onrecord at last"}));
        let held = |text| {
            let on_server = team.operator.text(&["export", "--all"]).contains(text);
            on_server || [&root, &team.operator].iter().any(|home| !home.files_holding(text).is_empty())
        };
        assert!(held("onrecord") && !held("offrecord"), "seed {seed}: {steps:?}");
    }
}
