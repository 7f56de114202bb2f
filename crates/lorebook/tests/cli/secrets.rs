//! Secrets and private text, on the way in and on the way out. The masker's own cases are beside it.

use serde_json::json;

use crate::agent::Agent;
use crate::import_transcripts::Claude;
use crate::mcp::Client;
use crate::sandbox::{START, Sandbox, lines};

const KEY: &str = "q7Zr2Lm9Xw4Tb8Kd1Vn6";

#[test]
fn a_reply_that_repeats_what_was_hidden_is_masked_live_and_on_import() {
    let prompt = "Use DB_PASSWORD=swordfish for it. <private>My salary at Initech is 91,500</private>";
    let reply = "I used swordfish. With 91,500 from Initech you can afford it.";
    let (live, imported) = (Sandbox::new(), Sandbox::new());
    let agent = Agent::new(&live, "s1");
    agent.prompt(prompt);
    agent.reply(reply);
    Claude::new("s1", imported.path("shop")).user("p", prompt).say(reply).keep(&imported);
    imported.json(&["import", imported.path("user/.claude").to_str().unwrap()]);
    for sandbox in [&live, &imported] {
        assert_eq!(sandbox.list()[0], "I used [redacted]. With [redacted] from [redacted] you can afford it.");
        assert!(["swordfish", "Initech", "91,500"].iter().all(|text| sandbox.files_holding(text).is_empty()));
    }
    Agent::new(&live.after_days(2), "s2").start("startup");
    assert_eq!(live.home().join("echoes").read_dir().unwrap().count(), 0);
}

#[test]
fn the_output_of_a_command_that_reads_a_sensitive_file_is_not_kept() {
    let agent = Agent::new(&Sandbox::new().with("LOREBOOK_CAPTURE_SENSITIVE_FILES", "data/*.csv"), "s1");
    for command in ["cat .env.local && make", "openssl rsa -in ~/tls/site.key", "head ./data/people.csv && make"] {
        agent.fail(command, "zebra");
    }
    agent.fail("cat .env.example && node -p process.env", "heron");
    let errors = agent.stored("error").concat();
    assert!(errors.contains("heron") && !errors.contains("zebra"), "{errors}");
}

#[test]
fn private_tags_work_in_a_save_and_a_lone_one_drops_nothing_in_silence() {
    let shop = Sandbox::new();
    shop.remember("Deploy on Fridays <private>zebra</private>", "");
    Client::of(&shop).call("save", json!({"content": "<private>zebra</private>Use tabs"})).unwrap();
    assert_eq!(shop.list(), ["Use tabs", "Deploy on Fridays"]);
    assert!(
        shop.asides(&["remember", "Ask me <private>zebra"]).contains("left out")
            && !shop.list().concat().contains("zebra")
    );
    let (agent, log) = (Agent::new(&shop, "s1"), "10:01:02.123 kernel: user <private> denied\nWhy does it fail?");
    agent.prompt(log);
    agent.prompt("Fix it <private>zebra");
    assert_eq!(agent.stored("turn"), [log, "Fix it [the rest is left out, after a private tag that was not closed]"]);
}

/// A store as format 1 left it, with a secret that it did not notice and one that the user allowed.
fn with_stored_secrets() -> Sandbox {
    let shop = Sandbox::new().direct();
    let usage = json!({"importance": 0.5, "importance_at": START, "uses": 0, "touched_at": START});
    let memory = |name, content: String| json!({"scope": "global", "name": name, "content": content, "load": "always", "usage": usage});
    let header = json!({"type": "header", "format": "lorebook", "version": 1, "all": true});
    let records =
        [header, memory("missed", format!("OPENAI_KEY={KEY}")), memory("allowed", "DB_PASSWORD=heron-42".into())];
    shop.stdin(lines(&records)).json(&["import", "-"]);
    shop
}

#[test]
fn a_stored_secret_does_not_spread_unless_it_was_allowed_and_doctor_masks_it() {
    let shop = with_stored_secrets();
    shop.remember("SMTP_PW=egret-17", "--allow-secret");
    let told = Agent::new(&shop, "s1").start("startup");
    assert!(told.contains("heron-42") && told.contains("egret-17") && !told.contains(KEY), "{told}");
    assert!(!Client::of(&shop).call("recall", json!({"query": "OPENAI_KEY"})).unwrap().contains(KEY));

    assert!(shop.text(&["doctor"]).contains("lorebook doctor --mask-secrets"));
    shop.json(&["edit", "missed", "--global", "--tag", "keys"]);
    shop.run(&["backup"]);
    shop.text(&["doctor", "--mask-secrets"]);
    let export = shop.text(&["export", "--all"]);
    assert!(shop.files_holding(KEY).is_empty() && !export.contains(KEY) && export.contains("heron-42"));
    assert!(!shop.text(&["doctor"]).contains("--mask-secrets"));
}

#[test]
fn markdown_holds_no_secret_and_a_masked_copy_never_overwrites_its_source() {
    let shop = Sandbox::new();
    shop.remember(&format!("API_TOKEN={KEY} is for staging"), "--allow-secret");
    let note = format!("The other is SMTP_PW={KEY}");
    shop.write("notes/own.md", &note);
    shop.json(&["import", "notes"]);
    shop.json_with_status(&["export", "--format", "markdown", "--output", "notes"], 1);
    assert_eq!(std::fs::read_to_string(shop.path("shop/notes/own.md")).unwrap(), note);

    let files = shop.path("shop/notes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let file = files.into_iter().find(|file| file.to_string_lossy().contains("api-token-redacted")).unwrap();
    let text = std::fs::read_to_string(&file).unwrap();
    assert!(!text.contains(KEY));
    std::fs::write(&file, text.replace("staging", "production")).unwrap();
    shop.json(&["import", "notes"]);
    assert!(shop.list().contains(&format!("API_TOKEN={KEY} is for production")));
}
