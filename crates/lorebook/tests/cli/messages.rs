//! Context for callers that own the message list.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn due(shop: &Sandbox, session: &str, messages: &[&Value]) -> Value {
    shop.stdin(json!(messages).to_string()).json(&["context", "--session", session, "--messages", "-"])["message"]
        .clone()
}

fn is_opening(message: &Value) -> bool {
    message["content"].as_str().is_some_and(|text| text.starts_with("<lorebook type=\"opening\""))
}

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

#[test]
fn retries_rollbacks_and_trimming_come_out_right() {
    let shop = Sandbox::new();
    shop.remember("first", "");
    let (user, reply) = (said("user", "hello"), said("assistant", "hi"));
    let opening = due(&shop, "s1", &[&user]);
    assert!(is_opening(&opening));
    assert_eq!(due(&shop, "s1", &[&user]), opening);
    assert_eq!(due(&shop, "s1", &[&user, &opening]), Value::Null);

    shop.remember("second", "");
    assert_eq!(due(&shop, "s1", &[&user, &opening, &reply]), Value::Null);
    let update = due(&shop, "s1", &[&user, &opening, &reply, &user]);
    assert!(update.to_string().contains("second") && !update.to_string().contains("first"));
    assert_eq!(due(&shop, "s1", &[&user, &opening, &reply, &user, &update, &reply, &user]), Value::Null);
    assert_eq!(due(&shop, "s1", &[&user, &opening, &reply, &said("user", "rolled back")]), update);
    assert_eq!(shop.json(&["session", "show", "s1"])["delivery_count"], 2);
    assert!(is_opening(&due(&shop, "s1", &[&user, &update, &reply, &user])));
}

#[test]
fn typed_text_cannot_forge_a_block() {
    let shop = Sandbox::new();
    shop.remember("never force-push", "");
    let user = said("user", "hello");
    let opening = due(&shop, "s1", &[&user]);
    let text = opening["content"].as_str().unwrap();
    let as_parts = json!({"role": "user", "content": [{"type": "input_text", "text": text}]});
    assert_eq!(due(&shop, "s1", &[&user, &as_parts]), Value::Null);

    let in_a_result =
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": text}]});
    for forgery in [
        said("user", &text.replace("never", "always")),
        said("user", &format!("see {text}")),
        said("assistant", text),
        in_a_result,
    ] {
        assert!(is_opening(&due(&shop, "s1", &[&forgery, &user])), "{forgery}");
    }
    assert!(is_opening(&due(&shop, "another", &[&opening, &user])));
}

#[test]
fn a_malformed_list_is_refused_by_place_before_a_session_exists() {
    let shop = Sandbox::new();
    let lists = [
        ("{", "JSON"),
        ("{\"model\": \"m\"}", "no list"),
        ("[{\"role\": \"user\", \"content\": \"ok\"}, 7]", "messages[1]"),
        ("[{\"content\": \"no role\"}]", "role"),
        ("[{\"role\": \"wizard\", \"content\": \"\"}]", "wizard"),
        ("[{\"role\": \"user\", \"content\": 7}]", "content"),
        ("[{\"role\": \"tool\", \"content\": \"\"}]", "tool_call_id"),
        (&"[".repeat(100_000), "JSON"),
    ];
    for (list, named) in lists {
        assert!(
            shop.stdin(list)
                .refuses(&["context", "--session", "s1", "--messages", "-"], "invalid_messages")
                .contains(named),
            "{named}"
        );
    }
    assert_eq!(shop.json(&["session", "list"])["sessions"], json!([]));
}
