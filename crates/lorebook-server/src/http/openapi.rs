//! The OpenAPI document, made from the table of operations and the types that it names.

use std::collections::BTreeMap;

use lorebook_api::json::Operation;
use lorebook_api::{Code, Error, Surface};
use lorebook_core::schemars::generate::SchemaSettings;
use lorebook_core::schemars::transform::RecursiveTransform;
use lorebook_core::schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::routes::{LONGEST_KEY, SURFACES};

const ABOUT: &str = "Long-term memory for AI agents. Each operation is a POST of one JSON object. \
A request's `scope` is `global`, or a project's name or id; without one, its `session`'s project is used. \
A response may gain fields, and a list of words may gain words, in any release.";

pub fn document() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut requests = settings.clone().for_deserialize().with_transform(RecursiveTransform(tidy)).into_generator();
    let mut responses = settings.for_serialize().with_transform(RecursiveTransform(tidy)).into_generator();

    let mut paths = Map::new();
    for operation in Operation::public() {
        let post = describe(operation, &mut requests, &mut responses);
        paths.insert(format!("/v1/{}", operation.name), json!({ "post": post }));
    }
    paths.extend(operator_paths());
    let error = responses.subschema_for::<Error>();
    // A type that goes both ways is described as it is read, which is the looser of the two.
    let schemas: BTreeMap<_, _> =
        responses.take_definitions(true).into_iter().chain(requests.take_definitions(true)).collect();
    let refusals: Map<_, _> = codes_by_status().map(|(status, codes)| (status, refusal(&codes, &error))).collect();
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Lorebook", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "parameters": parameters(),
            "responses": refusals,
            "schemas": schemas,
        },
    })
}

fn describe(operation: &Operation, requests: &mut SchemaGenerator, responses: &mut SchemaGenerator) -> Value {
    // Both generators see the request, so that they cannot give one name to two types.
    (operation.request)(responses);
    let answer = json!({ "description": "Done.", "content": content(&(operation.response)(responses)) });
    let refusals = codes_by_status().map(|(status, _)| (status.clone(), reference("responses", &status)));
    let answers: Map<_, _> = [("200".to_owned(), answer)].into_iter().chain(refusals).collect();
    json!({
        "operationId": operation.name,
        "summary": operation.about,
        "x-role": operation.role,
        "parameters": [reference("parameters", "IdempotencyKey"), reference("parameters", "Surface")],
        "requestBody": { "content": content(&(operation.request)(requests)) },
        "responses": answers,
    })
}

fn operator_paths() -> Map<String, Value> {
    let get = |id: &str, summary: &str, content_type: &str, is_open: bool| {
        let mut get = json!({ "operationId": id, "summary": summary, "responses": {
            "200": { "description": "Done.", "content": { content_type: {} } },
        }});
        for status in if is_open { &["403", "503"][..] } else { &["401", "403", "429", "503"] } {
            get["responses"][status] = reference("responses", status);
        }
        if is_open {
            get["security"] = json!([]);
        }
        (format!("/{id}"), json!({ "get": get }))
    };
    Map::from_iter([
        get("healthz", "Says that the process answers.", "application/json", true),
        get("readyz", "Says whether the store can be read and there is room for a request.", "application/json", true),
        get("metrics", "Gives this process's requests and jobs, for Prometheus.", "text/plain", false),
    ])
}

fn parameters() -> Value {
    json!({
        "IdempotencyKey": {
            "name": "Idempotency-Key",
            "in": "header",
            "description": "For a day, a repeat of a change with the same key gets the first answer and changes nothing.",
            "schema": { "type": "string", "minLength": 1, "maxLength": LONGEST_KEY },
        },
        "Surface": {
            "name": "Lorebook-Surface",
            "in": "header",
            "description": "The way in that history names; `http` by default.",
            "schema": { "type": "string", "enum": SURFACES.map(Surface::as_str) },
        },
    })
}

fn codes_by_status() -> impl Iterator<Item = (String, Vec<Code>)> {
    let mut codes = BTreeMap::<_, Vec<_>>::new();
    Code::ALL.iter().for_each(|&code| codes.entry(code.http_status().to_string()).or_default().push(code));
    codes.into_iter()
}

fn refusal(codes: &[Code], error: &Schema) -> Value {
    let words: Vec<_> = codes.iter().map(|code| format!("`{code}`")).collect();
    let mut refusal = json!({ "description": words.join(", "), "content": content(error) });
    if codes.contains(&Code::Overloaded) || codes.contains(&Code::RateLimited) {
        let header = json!({ "description": "Seconds to wait.", "required": true, "schema": { "type": "integer" } });
        refusal["headers"] = json!({ "Retry-After": header });
    }
    refusal
}

fn content(schema: &Schema) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn reference(section: &str, name: &str) -> Value {
    json!({ "$ref": format!("#/components/{section}/{name}") })
}

/// Leaves out what Rust adds and no reader needs: empty defaults, and the names of its number types.
fn tidy(schema: &mut Schema) {
    schema.remove("default");
    if schema.get("format").is_some_and(|format| format != "date-time") {
        schema.remove("format");
    }
}
