//! The remote back end: BigQuery, Cloud Storage and compatible servers, and sources in other
//! stores. It knows nothing of the warehouse or the server.
//!
//! Every call blocks. Nothing here runs until a [`Network`] is made.

mod backend;
mod client;
mod columns;
mod credentials;
mod jobs;
mod lenient;
mod listing;
mod load;
mod query;
mod rows;
mod side_by_side;
mod storage;
mod transfers;
mod transport;
mod webhook;

pub use client::{Api, Client, ClientSettings};
pub use credentials::{CredentialSettings, Login};
pub use storage::{SourceSettings, is_url, open_url, without_secrets};
pub use transfers::restrict_to_google;
pub use transport::interrupt::catching;
pub use transport::{Event, Network, NetworkSettings};
pub use webhook::Webhook;
