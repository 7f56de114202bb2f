use super::*;

fn trigger(messages: &[&Value]) -> Option<Trigger> {
    let messages: Vec<Value> = messages.iter().copied().cloned().collect();
    Conversation::read(&messages).unwrap().trigger
}

#[test]
fn the_moment_is_read_from_all_three_formats() {
    let user = json!({"role": "user", "content": "hello"});
    let formats = [
        [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a"}, {"type": "tool_use", "id": "b"}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "b"}, {"type": "text", "text": "note"}]}),
        ],
        [
            json!({"role": "assistant", "content": null, "tool_calls": [{"id": "a"}, {"id": "b"}]}),
            json!({"role": "tool", "tool_call_id": "a", "content": ""}),
            json!({"role": "tool", "tool_call_id": "b", "content": ""}),
        ],
        [
            json!({"type": "function_call", "call_id": "b"}),
            json!({"type": "reasoning"}),
            json!({"type": "function_call_output", "call_id": "b", "output": ""}),
        ],
    ];
    for [call, partly, answered] in &formats {
        assert_eq!(trigger(&[&user]), Some(Trigger::Turn));
        assert_eq!(trigger(&[&user, call]), None);
        assert_eq!(trigger(&[&user, call, partly]), None);
        assert_eq!(trigger(&[&user, call, partly, &user]), Some(Trigger::Turn));
        assert_eq!(trigger(&[&user, call, partly, answered]), Some(Trigger::Step));
        assert_eq!(trigger(&[&user, call, partly, answered, &user]), Some(Trigger::Turn));
    }
}

#[test]
fn only_prompts_and_final_replies_are_turns() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let messages = [
        json!({"role": "system", "content": "Be brief."}),
        json!({"role": "user", "content": [text("Where is"), text("the kiln?")]}),
        json!({"role": "assistant", "content": [text("Looking."), {"type": "tool_use", "id": "a"}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}, text("reminder")]}),
        json!({"role": "assistant", "content": "Still looking."}),
        json!({"type": "function_call", "call_id": "b"}),
        json!({"type": "function_call_output", "call_id": "b", "output": "shed"}),
        json!({"role": "assistant", "content": "In the shed."}),
    ];
    let events = Conversation::read(&messages).unwrap().into_events();
    assert_eq!(
        events.into_iter().map(|event| event.happening).collect::<Vec<_>>(),
        [Happening::Prompt { text: "Where is\nthe kiln?".into() }, Happening::Reply { text: "In the shed.".into() }]
    );
}

#[test]
fn a_pending_server_tool_takes_no_text() {
    let call = json!({"role": "assistant", "content": [{"type": "server_tool_use", "id": "s"}, {"type": "tool_use", "id": "a"}]});
    let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]});
    let done = json!({"role": "assistant", "content": [{"type": "web_search_tool_result", "tool_use_id": "s"}]});
    assert_eq!(trigger(&[&call, &result]), None);
    assert_eq!(trigger(&[&call, &result, &done, &json!({"role": "user", "content": "next"})]), Some(Trigger::Turn));
}
