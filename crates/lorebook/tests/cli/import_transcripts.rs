//! Importing agents' transcripts, which must give what their hooks would have stored.

use std::io::Write;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::{Sandbox, each, lines};

const MISSING: &str = "Error: Cannot find module 'left-pad'";
const STORED: [&str; 6] = [
    "turn | user | Get the build going",
    "error | tool | `npm run build` failed:\nError: Cannot find module 'left-pad'\nWhat worked: npm install",
    "turn | assistant | It builds now.",
    "turn | user | No, use pnpm here",
    "correction | user | No, use pnpm here",
    "turn | assistant | Switched to pnpm.",
];

/// Writes one Claude Code session.
pub struct Claude {
    common: Value,
    records: Vec<Value>,
}

impl Claude {
    pub fn new(session: &str, folder: impl AsRef<std::path::Path>) -> Self {
        let common = json!({"sessionId": session, "cwd": folder.as_ref(), "timestamp": "2026-02-20T10:00:00Z"});
        Self { common, records: vec![json!({"type": "mode", "sessionId": session})] }
    }

    pub fn at(&mut self, time: &str) -> &mut Self {
        self.common["timestamp"] = time.into();
        self
    }

    /// Writes it where Claude Code keeps it, and gives that folder.
    pub fn keep(&self, sandbox: &Sandbox) -> String {
        let slug = self.common["cwd"].as_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = sandbox.path("user/.claude/projects").join(slug).to_string_lossy().into_owned();
        sandbox.write(&format!("{folder}/{}.jsonl", self.common["sessionId"].as_str().unwrap()), lines(&self.records));
        folder
    }

    fn add(&mut self, mut record: Value) -> &mut Self {
        record.as_object_mut().unwrap().extend(self.common.as_object().unwrap().clone());
        record["uuid"] = self.records.len().to_string().into();
        self.records.push(record);
        self
    }

    pub fn user(&mut self, prompt: &str, content: impl Into<Value>) -> &mut Self {
        self.add(json!({"type": "user", "promptId": prompt, "message": {"content": content.into()}}))
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.add(json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}))
    }

    pub fn run(&mut self, id: &str, command: &str, error: Option<&str>) -> &mut Self {
        let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": error.is_some(), "content": error});
        self.add(json!({"type": "assistant", "message": {"content": [call]}}));
        self.add(json!({"type": "user", "message": {"content": [result]}}))
    }

    fn whole(session: &str, folder: impl AsRef<std::path::Path>) -> Self {
        let mut claude = Self::new(session, folder);
        let blocks =
            ["<ide_opened_file>a.js</ide_opened_file>", "<system-reminder>Hi</system-reminder>\nGet the build going"];
        claude
            .add(json!({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["injected"]}}))
            .user("p1", blocks.map(|text| json!({"type": "text", "text": text})))
            .say("Let me look.")
            .run("t1", "npm run build", Some(&format!("Exit code 1\n{MISSING}")))
            .run("t2", "rm -r .", Some("The user doesn't want to proceed with this tool use."))
            .run("t3", "npm install", None)
            .run("t4", "npm run build", None)
            .say("It builds now.")
            .add(json!({"type": "user", "isCompactSummary": true, "message": {"content": "A summary"}}))
            .user("p2", "<command-name>/compact</command-name>")
            .user("p2", "<local-command-stdout>Compacted</local-command-stdout>")
            .user("p3", "No, use pnpm here")
            .say("Switched to pnpm.");
        claude
    }

    fn text(&self) -> String {
        lines(&self.records)
    }
}

fn rollout(folder: &std::path::Path, is_paginated: bool) -> String {
    let event = |payload: Value| json!({"timestamp": "2026-02-20T10:00:00Z", "type": "event_msg", "payload": payload});
    let item = |payload: Value| json!({"type": "response_item", "payload": payload});
    let message = |legacy: &str, paginated: &str, text: &str| match is_paginated {
        true => event(json!({"type": "item_completed", "item": {"type": paginated, "content": [{"text": text}]}})),
        false => event(json!({"type": legacy, "message": text})),
    };
    let run = |id: &str, command: &str, status: u8, output: &str| match is_paginated {
        true => vec![event(json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": id,
            "command": ["/bin/bash", "-lc", command], "exit_code": status, "aggregated_output": output}}))],
        false => vec![
            item(json!({"type": "function_call", "name": "shell", "call_id": id,
                        "arguments": json!({"command": ["bash", "-lc", command]}).to_string()})),
            item(json!({"type": "function_call_output", "call_id": id,
                        "output": format!("Exit code: {status}\nWall time: 1 seconds\nOutput:\n{output}")})),
        ],
    };
    let turn = |id: &str, prompt: &str, work: Vec<Value>, reply: &str| {
        let repeated = item(json!({"type": "message", "role": "user", "content": [{"text": "<environment_context>"}]}));
        let start = [
            event(json!({"type": "task_started", "turn_id": id})),
            repeated,
            message("user_message", "UserMessage", prompt),
        ];
        let end = [message("agent_message", "AgentMessage", reply), event(json!({"type": "task_complete"}))];
        lines(start.iter().chain(&work).chain(&end))
    };
    let aside = vec![message("agent_message", "AgentMessage", "Let me look.")];
    let work = [
        aside,
        run("t1", "npm run build", 1, MISSING),
        run("t3", "npm install", 0, ""),
        run("t4", "npm run build", 0, ""),
    ];
    lines([&json!({"type": "session_meta", "payload": {"id": "s1", "cwd": folder}})])
        + &turn("p1", "Get the build going", work.concat(), "It builds now.")
        + &turn("p3", "No, use pnpm here", Vec::new(), "Switched to pnpm.")
}

fn replay_hooks(shop: &Sandbox) {
    let agent = Agent::new(shop, "s1");
    let tool =
        |id: &str, command: &str| json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}});
    let mut failure = tool("t1", "npm run build");
    failure["error"] = format!("Exit code 1\n{MISSING}").into();
    agent.send("UserPromptSubmit", json!({"prompt_id": "p1", "prompt": "Get the build going"}));
    agent.send("PostToolUseFailure", failure);
    agent.send("PostToolUse", tool("t3", "npm install"));
    agent.send("PostToolUse", tool("t4", "npm run build"));
    agent.send("Stop", json!({"prompt_id": "p1", "last_assistant_message": "It builds now."}));
    agent.send("UserPromptSubmit", json!({"prompt_id": "p3", "prompt": "No, use pnpm here"}));
    agent.send("Stop", json!({"prompt_id": "p3", "last_assistant_message": "Switched to pnpm."}));
}

#[test]
fn every_layout_gives_what_hooks_give_and_neither_doubles_the_other() {
    let layouts: [fn(&std::path::Path) -> Vec<u8>; 4] = [
        |folder| Claude::whole("s1", folder).text().into(),
        |folder| rollout(folder, true).into(),
        |folder| rollout(folder, false).into(),
        |folder| {
            rollout(folder, true)
                .as_bytes()
                .chunks(700)
                .flat_map(|part| compress_to_vec(part, CompressionLevel::Fastest))
                .collect()
        },
    ];
    for (number, layout) in layouts.into_iter().enumerate() {
        let shop = Sandbox::new();
        let elsewhere = shop.inside("elsewhere");
        elsewhere.write("tree/session.jsonl", layout(&shop.path("shop")));
        if number == 0 {
            let hooked = Sandbox::new();
            hooked.write("tree/session.jsonl", layout(&hooked.path("shop")));
            replay_hooks(&hooked);
            assert_eq!(hooked.listed("kind role content"), STORED);
            assert_eq!(hooked.json(&["import", "tree"])["imported"], 0);
        }
        let report = elsewhere.json(&["import", "tree"]);
        assert_eq!(
            [&report["imported"], &report["projects"], &report["warnings"]],
            [&json!(6), &json!(["shop"]), &json!([])]
        );
        replay_hooks(&shop);
        assert_eq!(shop.listed("kind role content"), STORED, "layout {number}");
        assert_eq!(shop.listed("provenance/corrects")[4], shop.listed("id")[2]);
        assert_eq!(shop.listed("visibility at session")[1], "private | 2026-02-20T10:00:00Z | s1");
    }
}

#[test]
fn a_second_run_reads_only_what_is_new() {
    let shop = Sandbox::new();
    let mut claude = Claude::new("s1", shop.path("shop"));
    claude.user("p1", "Build it").say("With make?").user("p2", "Yes").run(
        "t1",
        "make",
        Some("Exit code 2\nmake: *** No targets specified and no makefile found.  Stop."),
    );
    // A damaged line shows whether that part of the file was read.
    shop.write("tree/s1.jsonl", claude.text().replacen('\n', "\n{damaged\n", 1) + "{\"type\": \"assi");
    let first = shop.json_with_status(&["import", "tree"], 1);
    assert_eq!([&first["refused"][0]["line"], &first["refused"][1]["line"], &first["imported"]], [2, 8, 4]);
    assert_eq!(first["refused"][0]["file"], "tree/s1.jsonl");
    let again = shop.json(&["import", "tree"]);
    assert_eq!([&again["files_read"], &again["files_unchanged"], &again["unchanged"]], [0, 1, 4]);

    claude.run("t2", "./configure", None).run("t3", "make", None).say("Mended.").add(json!({"type": "novelty"}));
    shop.write("tree/s1.jsonl", claude.text().replacen('\n', "\n{damaged\n", 1));
    let grown = shop.json(&["import", "tree"]);
    assert_eq!([&grown["imported"], &grown["unchanged"]], [1, 4]);
    assert!(
        grown["warnings"][0].as_str().unwrap().contains("\"novelty\" were passed over, the first at tree/s1.jsonl:13")
    );
    assert_eq!(shop.listed("provenance/fix")[3], "./configure");

    shop.write("tree/s1.jsonl", Claude::whole("s2", shop.path("shop")).text());
    assert_eq!(shop.json(&["import", "tree"])["imported"], 6);
}

#[test]
fn each_session_goes_to_its_own_project_and_all_are_undone_as_one() {
    let shop = Sandbox::new();
    let outside = shop.inside("outside");
    shop.repository("blog");
    for (session, folder) in
        [("a", "shop/.claude/worktrees/gone"), ("b", "blog"), ("c", "deleted/wiki"), ("d", "outside")]
    {
        outside.write(&format!("tree/{session}.jsonl"), Claude::whole(session, shop.path(folder)).text());
    }
    assert_eq!(outside.json(&["import", "tree", "--dry-run"])["imported"], 18);
    assert_eq!(outside.json(&["project", "list"])["projects"], json!([]));

    let report = outside.json(&["import", "tree"]);
    assert_eq!([&report["imported"], &report["projects"]], [&json!(18), &json!(["blog", "shop", "wiki"])]);
    assert!(report["warnings"][0].as_str().unwrap().contains("outside every project"));
    assert_eq!(shop.listed("session"), ["a"; 6]);

    shop.json(&["undo"]);
    assert_eq!(each(&outside.json(&["list", "--all"])["memories"], "id").len(), 0);
    assert_eq!(outside.json(&["import", "tree"])["imported"], 18);
    assert_eq!(shop.listed("kind role content"), STORED);
    outside.write("tree/e.jsonl", Claude::whole("e", shop.path("shop")).text());
    outside.write("tree/copy.jsonl", Claude::whole("b", shop.path("blog")).text());
    assert_eq!(outside.json(&["import", "tree"])["projects"], json!(["shop"]));
    assert_eq!(outside.json(&["import", "tree/d.jsonl", "--project", "blog"])["imported"], 6);
}

#[test]
fn a_session_that_moves_into_another_repository_stays_in_its_first_project() {
    let shop = Sandbox::new();
    shop.repository("shop/vendor/lib");
    let mut claude = Claude::new("s1", shop.path("shop"));
    claude.user("p1", "Build it").common["cwd"] = json!(shop.path("shop/vendor/lib"));
    for prompt in ["Patch the library", "Test the library"] {
        shop.write("tree/s1.jsonl", claude.user(prompt, prompt).text());
        assert_eq!(shop.json(&["import", "tree"])["projects"], json!(["shop"]));
    }
    assert_eq!(shop.list().len(), 3);
}

#[test]
fn what_capture_never_keeps_is_not_imported_either() {
    let shop = Sandbox::new();
    shop.remember("Use tabs", "");
    let mut claude = Claude::new("s1", shop.path("shop"));
    for number in 0..10 {
        claude.user(&format!("echo{number}"), shop.context(""));
    }
    claude.user("p1", "Log in <private>as zebra-552</private>with DB_PASSWORD=made-up-9931").say("Half a th");
    claude.user("p1", "[Request interrupted by user]");
    claude.user("p2", "<command-message>review</command-message>\n<command-name>/review</command-name><command-args>12</command-args>");
    claude.add(json!({"type": "user", "isSidechain": true, "message": {"content": "A subagent's brief"}}));
    shop.write("tree/s1.jsonl", claude.text());
    shop.write("tree/s2.jsonl", Claude::whole("s2", shop.path("shop")).text());
    shop.json(&["capture", "off", "--session", "s2"]);

    let report = shop.json(&["import", "tree"]);
    assert_eq!([&report["imported"], &report["redacted"]], [2, 1]);
    assert_eq!(shop.list()[0], "/review 12");
    assert!(shop.files_holding("zebra-552").is_empty() && shop.files_holding("made-up-9931").is_empty());
    shop.json(&["capture", "on", "--session", "s2"]);
    assert_eq!(shop.json(&["import", "tree"])["imported"], 6);
}

#[test]
fn an_import_that_is_killed_is_finished_by_the_next() {
    let shop = Sandbox::new();
    let mut claude = Claude::new("s1", shop.path("shop"));
    for number in 0..1_200 {
        claude.user(&format!("p{number}"), format!("question {number} {}", "padding ".repeat(30)));
    }
    shop.list();
    let mut importer = shop.command(&["import", "-"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    // Its input stays open, so it cannot finish.
    importer.stdin.as_mut().unwrap().write_all(claude.text().as_bytes()).unwrap();
    while shop.recall("question").is_empty() {
        assert_eq!(importer.try_wait().unwrap(), None);
    }
    importer.kill().and_then(|()| importer.wait()).unwrap();

    let report = shop.stdin(claude.text()).json(&["import", "-"]);
    let [imported, unchanged] = ["imported", "unchanged"].map(|count| report[count].as_u64().unwrap());
    assert!(imported > 0 && unchanged > 0 && imported + unchanged == 1_200, "{report}");
}

#[test]
fn setup_offers_past_sessions_newest_first_and_finds_their_patterns() {
    let shop = Sandbox::new();
    let kept = shop.inside("user/.claude/projects/-shop");
    for (session, seconds) in [("a", 2), ("b", 4), ("c", 1), ("d", 3)] {
        kept.write(&format!("{session}.jsonl"), Claude::whole(session, shop.path("shop")).text());
        let file = std::fs::File::open(shop.path(&format!("user/.claude/projects/-shop/{session}.jsonl"))).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds)).unwrap();
    }
    assert!(shop.text(&["setup", "--dry-run"]).contains("Past sessions (4 files"));
    assert_eq!(shop.json(&["setup", "--yes", "--no-import"])["imported"], Value::Null);
    assert_eq!(shop.list().len(), 0);

    assert_eq!(shop.json(&["setup", "--yes"])["imported"]["imported"], 24);
    assert_eq!(shop.listed("session").iter().step_by(6).collect::<Vec<_>>(), ["b", "d", "a", "c"]);
    assert!(shop.json(&["insights", "list"]).to_string().contains("npm install"));
}
