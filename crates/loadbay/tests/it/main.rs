//! Runs the real executable, each test in a warehouse and a working folder of its own.

mod cancel;
mod catalog;
mod check;
mod clean;
mod columnar;
mod conversion;
mod detection;
mod harness;
mod json;
mod load;
mod query;
mod row_errors;
mod storage;
mod usage;
mod walkthrough;
