//! The reference pages are made from the code. `UPDATE_DOCS=1 cargo test reference` writes them again.

use std::fmt::Write;
use std::path::Path;

use lorebook_api::Code;
use lorebook_core::settings::{Settings, TABLE};

use crate::sandbox::Sandbox;

/// Compares what follows the marker line in a page with `generated`.
fn check(page: &str, generated: &str) {
    const MARKER: &str = "<!-- The rest of this page is generated: UPDATE_DOCS=1 cargo test reference -->\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(page);
    let text = std::fs::read_to_string(&path).unwrap();
    let (written, current) = text.split_once(MARKER).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, [written, MARKER, generated].concat()).unwrap();
    } else {
        assert!(current == generated, "docs/{page} is out of date: run UPDATE_DOCS=1 cargo test reference");
    }
}

fn add_help(page: &mut String, sandbox: &Sandbox, command: &[&str]) {
    let help = sandbox.text(&[command, &["--help"]].concat());
    let is_shown = |section: &&str| command.is_empty() || !section.starts_with("Global options:");
    let sections: Vec<&str> = help.trim_end().split("\n\n").filter(is_shown).collect();
    let lines: Vec<String> = sections.join("\n\n").lines().map(|line| line.trim_end().to_owned()).collect();
    writeln!(page, "\n## {}\n\n```text\n{}\n```", [&["lorebook"], command].concat().join(" "), lines.join("\n"))
        .unwrap();
    assert!(command.len() != 1 || help.contains("Example"), "{command:?} has no example in its help");
    for example in lines.iter().filter(|line| line.starts_with("  lorebook ")) {
        let mut in_double_quotes = example.split('"').skip(1).step_by(2);
        assert!(!in_double_quotes.any(|text| text.contains('`')), "a shell would run the backticks: {example}");
    }

    let lists = sections.iter().filter_map(|section| section.split_once('\n'));
    let listed =
        lists.filter(|(title, _)| title.to_lowercase().ends_with("commands:")).flat_map(|(_, list)| list.lines());
    for name in
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|name| !["", "help"].contains(name))
    {
        add_help(page, sandbox, &[command, &[name]].concat());
    }
}

#[test]
fn commands() {
    let mut page = String::new();
    add_help(&mut page, &Sandbox::new(), &[]);
    check("commands.md", &page);
}

#[test]
fn settings() {
    let mut page = "\n| Key | Default | Meaning |\n| --- | --- | --- |\n".to_owned();
    for setting in TABLE {
        let default = Some((setting.get)(&Settings::default())).filter(|value| !value.is_null());
        writeln!(
            page,
            "| `{}` | {} | {} |",
            setting.key,
            default.map_or("unset".into(), |value| format!("`{value}`")),
            setting.about
        )
        .unwrap();
    }
    check("settings.md", &page);
}

#[test]
fn openapi() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/openapi.json");
    let document = lorebook_server::http::openapi();
    let mut names = document["components"]["schemas"].as_object().unwrap().keys();
    assert_eq!(names.find(|name| name.ends_with('2')), None, "two types of the API have the same name");
    let generated = format!("{document:#}\n");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == generated, "run UPDATE_DOCS=1 cargo test reference");

    let mut page = "\n| Operation | Least role | Does |\n| --- | --- | --- |\n".to_owned();
    for operation in lorebook_api::json::Operation::public() {
        writeln!(page, "| `{}` | {} | {} |", operation.name, operation.role, operation.about).unwrap();
    }
    check("http.md", &page);
}

#[test]
fn errors() {
    let mut page = "\n| Code | HTTP status | Meaning |\n| --- | --- | --- |\n".to_owned();
    let source: Vec<&str> = include_str!("../../../lorebook-core/src/error.rs").lines().map(str::trim).collect();
    for code in Code::ALL {
        let variant = source.iter().position(|line| line.ends_with(&format!("= \"{code}\","))).unwrap();
        writeln!(page, "| `{code}` | {} | {} |", code.http_status(), source[variant - 1].strip_prefix("/// ").unwrap())
            .unwrap();
    }
    check("errors.md", &page);
}

/// A plugin asks for the events that `setup` does.
#[test]
fn plugins() {
    for (host, settings, root) in [
        ("claude-code", "user/.claude/settings.json", "CLAUDE_PLUGIN_ROOT"),
        ("codex", "user/.codex/hooks.json", "CLAUDE_PLUGIN_ROOT"),
        ("gemini", "user/.gemini/settings.json", "extensionPath"),
    ] {
        let sandbox = Sandbox::on(None).direct();
        sandbox.json(&["setup", host, "--yes", "--no-model"]);
        let settings: serde_json::Value =
            serde_json::from_slice(&std::fs::read(sandbox.path(settings)).unwrap()).unwrap();
        let mut hooks = settings["hooks"].clone();
        for groups in hooks.as_object_mut().unwrap().values_mut() {
            groups[0]["hooks"][0]["command"] = format!("sh \"${{{root}}}/hooks/run.sh\"").into();
        }
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../plugins/{host}/hooks/hooks.json"));
        let generated = format!("{:#}\n", serde_json::json!({"hooks": hooks}));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &generated).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == generated, "run UPDATE_DOCS=1 cargo test reference");
    }
}
