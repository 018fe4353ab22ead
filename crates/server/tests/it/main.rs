mod bigquery;
mod credentials;
mod guards;
mod harness;
mod storage;
mod uploads;
