//! BigQuery's and Cloud Storage's REST APIs, on one origin and one warehouse.

mod app;
mod auth;
mod bigquery;
mod body;
mod console;
mod error;
mod extract;
mod guard;
mod multipart;
mod router;
mod server;
mod storage;
mod transfer;
mod upload;

pub use server::{Config, Server, Tls};
