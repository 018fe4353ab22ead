mod bigquery;
mod console;
mod credentials;
mod guards;
mod harness;
mod storage;
mod uploads;
