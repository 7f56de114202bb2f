//! Each provider's own protocol. `tests/e2e` runs the real Claude Code.

use super::*;

const KEY: &str = "made-up-key-4417";

fn has_header(request: &Request, line: &str) -> bool {
    request.head.iter().any(|own| own.eq_ignore_ascii_case(line))
}

fn objection(status: u16, message: &str) -> Reply {
    Reply::new(
        status,
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}}).to_string(),
    )
}

#[test]
fn chat_completions_are_reworded_for_a_server_that_objects_to_a_field() {
    let server = Server::start(|request, _| match body_of(request) {
        body if body["max_tokens"].is_u64() => objection(400, "This model takes max_completion_tokens only."),
        body if body["response_format"].is_object() => objection(400, "That response_format is unknown."),
        _ => finding([the_rule()]),
    });
    let shop = using(&Sandbox::new(), "openai", &server).with("LOREBOOK_DISTIL_API_KEY", KEY);
    work(&shop, "s1", &[COMPLAINT]);
    assert_eq!(distil(&shop.after_days(1))["counts"], json!({"read": 1, "added": 1, "tokens": 1000}));

    let [first, _, last] = &server.requests()[..] else { panic!("three requests were expected") };
    assert_eq!((&*first.path, &first.authorization), ("/v1/chat/completions", &Some(format!("Bearer {KEY}"))));
    let (first, last) = (body_of(first), body_of(last));
    assert_eq!((&first["model"], &first["max_tokens"]), (&json!("mock-7b"), &json!(4000)));
    assert_eq!(crate::sandbox::each(&first["messages"], "role"), ["system", "user"]);
    assert!(first["messages"][0]["content"].as_str().unwrap().contains("JSON"), "JSON mode demands the word");
    assert_eq!(last["max_completion_tokens"], 4000);
}

#[test]
fn anthropics_messages_have_their_own_headers_blocks_stops_and_usage() {
    let message = |stop_reason: &str| {
        let content = json!([
            {"type": "thinking", "thinking": written([]), "signature": "x"},
            {"type": "text", "text": written([the_rule()])},
        ]);
        let usage = json!({"input_tokens": 600, "cache_creation_input_tokens": null, "cache_read_input_tokens": 300, "output_tokens": 50});
        let message = json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason, "usage": usage});
        Reply::new(200, message.to_string())
    };
    let model = Model::start();
    let shop = using(&Sandbox::new(), "anthropic", &model.server).with("LOREBOOK_DISTIL_API_KEY", KEY);
    work(&shop, "s1", &[COMPLAINT]);
    let later = shop.after_days(1);
    for (reply, reason) in [
        (message("max_tokens"), "was cut off"),
        (message("model_context_window_exceeded"), "was cut off"),
        (message("refusal"), "refused"),
        (objection(401, &format!("{KEY} is revoked")), "[key] is revoked"),
        (objection(400, "Your spend limit is reached"), "spend limit"),
    ] {
        model.will(reply);
        let run = distil(&later);
        assert!(run["error"]["message"].as_str().unwrap().contains(reason), "{run}");
    }
    model.will(objection(529, "Overloaded")).will(message("end_turn"));
    assert_eq!(distil(&later)["counts"], json!({"read": 1, "added": 1, "tokens": 950}));

    for request in model.server.requests() {
        assert_eq!((&*request.path, &request.authorization), ("/v1/messages", &None));
        assert!(has_header(&request, &format!("x-api-key: {KEY}")));
        assert!(has_header(&request, "anthropic-version: 2023-06-01"));
        let body = body_of(&request);
        let mut fields = Vec::from_iter(body.as_object().unwrap().keys());
        fields.sort();
        assert_eq!(fields, ["max_tokens", "messages", "model", "system"]);
        assert_eq!(crate::sandbox::each(&body["messages"], "role"), ["user"]);
    }
    assert!(shop.files_holding(KEY).is_empty());
}

#[cfg(unix)]
#[test]
fn an_agent_that_is_missing_logged_out_outdated_or_stuck_is_reported() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new().direct();
    let shop = sandbox.with("LOREBOOK_DISTIL_PROVIDER", "claude-code").with("LOREBOOK_DISTIL_MODEL", "haiku");
    work(&shop, "s1", &[COMPLAINT]);
    let (later, program) = (shop.after_days(1), shop.path("claude"));
    let run = later.json_with_status(&["maintain", "--job", "distil"], 1)["jobs"][0].take();
    assert!(run["error"]["hint"].as_str().unwrap().contains("distil.program"), "{run}");

    let running = |script: &str, seconds| {
        std::fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
        let with_program = later.with("LOREBOOK_DISTIL_PROGRAM", program.to_str().unwrap());
        distil(&with_program.with("LOREBOOK_DISTIL_TIMEOUT_SECONDS", seconds))
    };
    for (script, seconds, reason) in [
        (r#"echo '{"is_error": true, "result": "Not logged in"}'; exit 1"#, "60", "Not logged in"),
        ("echo 'unknown option --safe-mode' >&2; exit 1", "60", "unknown option"),
        ("exec /bin/sleep 60", "1", "did not answer in time"),
    ] {
        let run = running(script, seconds);
        assert!(run["error"]["message"].as_str().unwrap().contains(reason), "{run}");
    }
    let messages = json!([{"type": "system"}, {"result": written([the_rule()]), "usage": {"input_tokens": 7}}]);
    let run = running(&format!("printf '%s' '{messages}'"), "60");
    assert_eq!(run["counts"], json!({"read": 1, "added": 1, "tokens": 7}));
}
