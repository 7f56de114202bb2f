//! Reading the answer of a server that may be newer than this client.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

/// Reads `json`, leaving out the words that this release does not know.
pub fn read<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    serde_json::from_slice(json).ok().or_else(|| without_unknown_words(serde_json::from_slice(json).ok()?))
}

fn without_unknown_words<T: DeserializeOwned>(mut answer: Value) -> Option<T> {
    loop {
        let error = match serde_path_to_error::deserialize(&answer) {
            Ok(read) => return Some(read),
            Err(error) => error,
        };
        if !leave_out(&mut answer, &Vec::from_iter(error.path()), &error.inner().to_string()) {
            return None;
        }
    }
}

/// Removes the word at `path` that `complaint` quotes, from every item of the lists on the way. Says if there was one.
fn leave_out(value: &mut Value, path: &[&Segment], complaint: &str) -> bool {
    let is_quoted = |word: &str| complaint.contains(&format!("{word:?}."));
    // An item that cannot do without its word goes with it, in the next round.
    let needed = complaint.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`'));
    let is_unknown = |value: &Value| match value {
        Value::String(word) => is_quoted(word),
        Value::Object(fields) => needed.is_some_and(|field| !fields.contains_key(field)),
        _ => false,
    };
    match (value, path) {
        (Value::Array(items), [_]) => items.extract_if(.., |item| is_unknown(item)).count() > 0,
        (Value::Array(items), [_, rest @ ..]) => {
            items.iter_mut().map(|item| usize::from(leave_out(item, rest, complaint))).sum::<usize>() > 0
        }
        (Value::Object(fields), [Segment::Map { key }]) => {
            (is_quoted(key) || fields.get(key).is_some_and(is_unknown)) && fields.shift_remove(key).is_some()
        }
        (Value::Object(fields), [Segment::Map { key }, rest @ ..]) => {
            fields.get_mut(key).is_some_and(|field| leave_out(field, rest, complaint))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Activity, Context, DueJobs, Job, Kind, Listed, Omitted};

    fn answer<T: DeserializeOwned>(json: Value) -> Option<T> {
        read(json.to_string().as_bytes())
    }

    #[test]
    fn an_unknown_word_costs_only_itself() {
        let memories = json!([{"content": "a", "kind": "dream"}, {"kind": "turn"}, {"kind": "omen", "load": "soon"}]);
        let Listed { memories, .. } = answer(json!({"memories": memories})).unwrap();
        assert_eq!(Vec::from_iter(memories.iter().map(|memory| memory.kind)), [Kind::Fact, Kind::Turn, Kind::Fact]);
        assert_eq!(memories[0].content, "a");
        assert_eq!(answer::<DueJobs>(json!({"jobs": ["dream", "insights"]})).unwrap().jobs, [Job::Insights]);
        let mut context = json!({"kind": "dream", "omitted": [Omitted::default(), Omitted::default()]});
        context["omitted"][0]["reason"] = "dream".into();
        assert_eq!(answer::<Context>(context).unwrap().omitted.len(), 1);
        assert!(answer::<Activity>(json!({"jobs": [{"job": "dream", "last": {"counts": {"dreamt": 1}}}]})).is_some());
    }

    #[test]
    fn an_answer_of_another_shape_is_not_read() {
        assert_eq!(answer::<Listed>(json!({"memories": "none"})), None);
        assert_eq!(answer::<Listed>(json!({"memories": [{"content": 1}]})), None);
    }
}
