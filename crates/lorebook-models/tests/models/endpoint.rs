//! The OpenAI-compatible client, against a mock.

use std::time::Duration;

use lorebook_core::{Code, Error};
use lorebook_models::{Embedder, EndpointEmbedder};
use serde_json::{Value, json};

use crate::dot;
use crate::server::{Reply, Request, Server};

const KEY: &str = "test-key-0123";

fn client(server: &Server, batch_size: usize) -> EndpointEmbedder {
    let url = format!("{}/v1/", server.url);
    EndpointEmbedder::new(&url, "mock", Some(KEY.to_owned()), batch_size, Duration::from_secs(60)).unwrap()
}

fn inputs(request: &Request) -> Vec<String> {
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    serde_json::from_value(body["input"].clone()).unwrap()
}

/// Vectors whose slope is their text's length, last first and not of unit length.
fn embeddings(request: &Request) -> Reply {
    let item = |(index, text): (usize, &String)| json!({"index": index, "embedding": [text.len(), 1]});
    Reply::new(200, json!({"data": inputs(request).iter().enumerate().rev().map(item).collect::<Vec<_>>()}).to_string())
}

fn lengths_embedded(client: &EndpointEmbedder, texts: &[&str]) -> Vec<usize> {
    let vectors = client.embed_passages(texts).unwrap();
    assert!(vectors.iter().all(|vector| (dot(vector, vector) - 1.0).abs() < 1e-5));
    vectors.iter().map(|vector| (vector[0] / vector[1]).round() as usize).collect()
}

fn batch_sizes(server: &Server) -> Vec<usize> {
    server.requests().iter().map(|request| inputs(request).len()).collect()
}

fn failure(client: &EndpointEmbedder) -> Error {
    let error = client.embed_passages(&["a", "b"]).unwrap_err();
    assert_eq!(error.code, Code::ModelUnavailable);
    assert!(!format!("{error:?}").contains(KEY), "{error:?}");
    error
}

#[test]
fn texts_go_in_batches_and_come_back_in_order() {
    let server = Server::start(|request, _| embeddings(request));
    assert_eq!(lengths_embedded(&client(&server, 2), &["abc", "ab", " ", "abcde", "abcd"]), [3, 2, 1, 5, 4]);
    assert_eq!(batch_sizes(&server), [2, 2, 1]);
    let request = &server.requests()[0];
    assert_eq!(request.path, "/v1/embeddings");
    assert_eq!(request.authorization, Some(format!("Bearer {KEY}")));
    assert_eq!(serde_json::from_slice::<Value>(&request.body).unwrap()["model"], "mock");
}

#[test]
fn a_full_address_works_without_a_key() {
    let server = Server::start(|request, _| embeddings(request));
    let url = format!("{}/v1/embeddings?api-version=1", server.url);
    let client = EndpointEmbedder::new(&url, "intfloat/e5-small-v2", None, 8, Duration::from_secs(60)).unwrap();
    client.embed_query("kiln").unwrap();
    let request = &server.requests()[0];
    assert_eq!((request.path.as_str(), &request.authorization), ("/v1/embeddings?api-version=1", &None));
    assert_eq!(inputs(request), ["query: kiln"]);
    assert!(EndpointEmbedder::new("not an address", "mock", None, 8, Duration::from_secs(1)).is_err());
}

#[test]
fn a_refused_batch_is_split_and_the_limit_remembered() {
    let server =
        Server::start(|request, _| if inputs(request).len() > 2 { Reply::new(413, "") } else { embeddings(request) });
    assert_eq!(lengths_embedded(&client(&server, 4), &["a", "ab", "abc", "abcd"].repeat(2)), [1, 2, 3, 4].repeat(2));
    assert_eq!(batch_sizes(&server), [4, 2, 2, 2, 2]);
}

#[test]
fn only_a_refused_text_is_shortened() {
    let too_long = |request: &Request| inputs(request).iter().any(|text| text.len() > 1500);
    let server =
        Server::start(move |request, _| if too_long(request) { Reply::new(400, "") } else { embeddings(request) });
    assert_eq!(lengths_embedded(&client(&server, 8), &[&"é".repeat(1 << 20), &"x".repeat(1400)]), [1024, 1400]);
}

#[test]
fn a_busy_server_is_asked_again() {
    let server = Server::start(|request, number| match number {
        0 => Reply::with_header(429, "Retry-After", "0"),
        1 => Reply::new(503, ""),
        _ => embeddings(request),
    });
    assert_eq!(lengths_embedded(&client(&server, 8), &["abc"]), [3]);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn retries_end_at_the_timeout_or_after_five_attempts() {
    for (retry_after, attempts) in [("3600", 1), ("0", 5)] {
        let server = Server::start(move |_, _| Reply::with_header(429, "Retry-After", retry_after));
        assert!(failure(&client(&server, 8)).message.contains("429"));
        assert_eq!(server.requests().len(), attempts);
    }
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::start(|_, _| Reply::Silence);
    let client = EndpointEmbedder::new(&server.url, "mock", None, 8, Duration::from_millis(100)).unwrap();
    assert!(failure(&client).message.contains("did not answer in time"));
}

#[test]
fn the_servers_reason_is_shown_without_the_key() {
    for status in [400, 401, 404] {
        let reply = json!({"error": {"message": format!("No access for {KEY}\u{1b}[2J")}}).to_string();
        let server = Server::start(move |_, _| Reply::new(status, reply.clone()));
        let Error { message, hint, .. } = failure(&client(&server, 8));
        assert_eq!(hint.contains("LOREBOOK_EMBEDDING_API_KEY"), status == 401);
        assert!(message.contains("No access for [key]") && !message.contains('\u{1b}'), "{message}");
    }
}

#[test]
fn unusable_vectors_are_errors() {
    let replies = [
        "<html>",
        r#"{"data": [{"embedding": [1]}]}"#,
        r#"{"data": [{"embedding": [1]}, {"embedding": [0]}]}"#,
        r#"{"data": [{"embedding": [1]}, {"embedding": [1e300]}]}"#,
        r#"{"data": [{"embedding": [1]}, {"embedding": [1, 1]}]}"#,
    ];
    for reply in replies {
        let server = Server::start(move |_, _| Reply::new(200, reply));
        assert!(failure(&client(&server, 8)).hint.contains("OpenAI-compatible"), "{reply}");
    }
}

#[test]
fn the_quirks_of_voyage_and_llama_cpp_are_allowed_for() {
    let server = Server::start(|request, _| {
        if String::from_utf8_lossy(&request.body).contains("encoding_format") {
            Reply::new(400, "")
        } else if inputs(request).iter().any(|text| text.len() > 512) {
            Reply::new(500, json!({"error": {"message": "input is too large to process"}}).to_string())
        } else {
            embeddings(request)
        }
    });
    assert_eq!(lengths_embedded(&client(&server, 4), &["a", &"b".repeat(900)]), [1, 450]);
}

#[test]
fn a_model_that_wants_its_task_named_is_told_it() {
    let server = Server::start(|request, _| embeddings(request));
    let client = EndpointEmbedder::new(&server.url, "nomic-embed-text:v1.5", None, 8, Duration::from_secs(60)).unwrap();
    client.embed_query("kiln").unwrap();
    client.embed_passages(&["kiln"]).unwrap();
    let sent: Vec<String> = server.requests().iter().flat_map(inputs).collect();
    assert_eq!(sent, ["search_query: kiln", "search_document: kiln"]);
}
