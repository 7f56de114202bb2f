//! Tests of the real binary, each in a sealed sandbox.
#![allow(clippy::unwrap_used)]

mod sandbox;
mod server;

mod access;
mod advice;
mod agent;
mod background;
mod capture;
mod cases;
mod context;
mod databases;
mod history;
mod hook;
mod http;
mod import_files;
mod import_programs;
mod import_transcripts;
mod insights;
mod jobs;
mod limits;
mod markdown;
mod mcp;
mod memories;
mod messages;
mod postgres;
mod promises;
mod recall;
mod recall_endpoint;
mod recall_unprompted;
mod reference;
mod repair;
mod repeats;
mod review;
mod scopes;
mod seeds;
mod sequences;
mod sessions;
mod setup;
mod sqlite;
mod teams;
mod terminal;
mod tidying;
mod tidying_quality;
mod transfer;
mod writers;
