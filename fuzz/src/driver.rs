//! What libFuzzer calls.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};
use serde_json::{Value, json};

static TARGET: LazyLock<lorebook_fuzz::Target> = LazyLock::new(|| super::target_named(&variable("FUZZ_TARGET")));
/// Where the last panic was, and what it said.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));
/// The length of the shortest input that has reached each place.
static SHORTEST: LazyLock<Mutex<HashMap<String, usize>>> = LazyLock::new(Mutex::default);

// A broken property is written down and the run goes on, so that one fault does not hide the next.
fuzz_target!(init: std::panic::set_hook(Box::new(note_panic)), |input: &[u8]| -> Corpus {
    if std::panic::catch_unwind(|| TARGET(input)).is_ok() {
        return Corpus::Keep;
    }
    keep_if_shortest(input);
    Corpus::Reject
});

// Most changes to bytes only break the JSON, so half of the time one value on one line is changed instead.
fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    match Some(seed as usize).filter(|seed| seed % 2 == 0).and_then(|seed| with_value_changed(&data[..size], seed / 2))
    {
        Some(changed) if changed.len() <= room => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        _ => fuzzer_mutate(data, size, room),
    }
});

fn variable(name: &str) -> String {
    std::env::var(name).expect("a variable that fuzz/run sets")
}

fn note_panic(panic: &std::panic::PanicHookInfo<'_>) {
    let place = panic.location().map(|place| format!("{}-{}", place.file(), place.line())).unwrap_or_default();
    *PANIC.lock().expect("a lock") = (place.rsplit('/').next().unwrap_or_default().to_owned(), panic.to_string());
}

fn keep_if_shortest(input: &[u8]) {
    let (place, message) = PANIC.lock().expect("a lock").clone();
    let mut shortest = SHORTEST.lock().expect("a lock");
    if shortest.get(&place).is_none_or(|&length| input.len() < length) {
        let folder = PathBuf::from(variable("FUZZ_FINDINGS"));
        std::fs::write(folder.join(&place), input).expect("a finding is saved");
        std::fs::write(folder.join(format!("{place}.txt")), message + "\n").expect("a finding is saved");
        shortest.insert(place, input.len());
    }
}

fn with_value_changed(input: &[u8], mut seed: usize) -> Option<Vec<u8>> {
    let mut pick = |count: usize| {
        let picked = seed % count;
        seed /= count;
        picked
    };
    let mut lines: Vec<Vec<u8>> = input.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
    let place = pick(lines.len());
    let mut root: Value = serde_json::from_slice(&lines[place]).ok()?;
    let mut value = &mut root;
    while value.as_object().map_or(value.as_array().map_or(0, Vec::len), |fields| fields.len()) > 0 && pick(8) > 0 {
        let mut children: Vec<&mut Value> = match value {
            Value::Object(fields) => fields.values_mut().collect(),
            other => other.as_array_mut()?.iter_mut().collect(),
        };
        value = children.swap_remove(pick(children.len()));
    }
    *value = match (value.take(), pick(16)) {
        (_, 0) => [json!(null), json!(true), json!(-1), json!(1e300), json!(""), json!({})][pick(6)].clone(),
        (old, 1) => json!([old, old]),
        // Long enough to be cut.
        (Value::String(text), 2) => text.repeat(2 + pick(40)).into(),
        (Value::String(text), _) => {
            let (mut bytes, length) = (text.as_bytes().to_vec(), text.len());
            bytes.resize(length + 64, 0);
            let length = fuzzer_mutate(&mut bytes, length.max(1), length + 64);
            String::from_utf8_lossy(&bytes[..length]).into()
        }
        _ => pick(1_000).into(),
    };
    lines[place] = root.to_string().into_bytes();
    Some(lines.join(&b'\n'))
}
