//! A caller's message list, in any of the three formats. The input is a message a line.

use lorebook_core::Code;
use lorebook_core::capture::Happening;
use lorebook_core::context::{Block, Conversation, DeliveryKind, Frame, delivery_id_of, message_for};
use serde_json::Value;

use super::check_refusal;
use super::hooks::Captured;

pub fn check(input: &[u8]) {
    let lines = input.split(|&byte| byte == b'\n');
    let mut messages: Vec<Value> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
    if let Err(error) = Conversation::read(&messages) {
        check_refusal(&error);
        assert_eq!(error.code, Code::InvalidMessages);
        let place = error.message.split(['[', ']']).nth(1).and_then(|place| place.parse::<usize>().ok());
        let faulty = messages.split_off(place.expect("the refusal names a message"));
        assert!(Conversation::read(&faulty[..1]).is_err(), "the refusal names a sound message");
    }
    let conversation = Conversation::read(&messages).expect("the messages before the first fault are sound");

    let texts = conversation.said.iter().chain(conversation.blocks.iter().map(|(_, text)| text));
    assert!(texts.map(|text| text.len()).sum::<usize>() <= input.len(), "the output is not bounded");
    assert!(conversation.blocks.iter().all(|(id, text)| delivery_id_of(text) == Some(id)), "a block has another's id");
    if conversation.trigger.is_some() {
        check_block_can_follow(&messages, &conversation);
    }
    for trimmed in 1..messages.len().min(4) {
        assert!(Conversation::read(&messages[trimmed..]).is_ok(), "a list that has lost its start is refused");
    }

    let said = conversation.said.join("\n");
    let mut session = Captured::default();
    for event in conversation.into_events() {
        let (Happening::Prompt { text } | Happening::Reply { text }) = &event.happening else { panic!("not a turn") };
        assert!(said.contains(text), "a turn that nobody said is captured");
        session.take(event);
    }
}

/// Adding a block is noticed, and changes nothing else.
fn check_block_can_follow(messages: &[Value], before: &Conversation<'_>) {
    let frame = Frame { scope: "shop", handle: Some("s.000000000000") };
    let (id, text) = Block::new(DeliveryKind::Update, &frame).seal("place");
    let longer = [messages, &[message_for(&text)]].concat();
    let after = Conversation::read(&longer).expect("a list with our block is sound");
    assert_eq!(after.blocks, [&before.blocks[..], &[(&*id, &*text)]].concat(), "the block is not noticed");
    assert_eq!((&after.trigger, &after.said, &after.prompt), (&before.trigger, &before.said, &None));
    let events = Conversation::read(messages).expect("it was sound before").into_events();
    assert_eq!(after.into_events(), events, "the block changes what is captured");
}
