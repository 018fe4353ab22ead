//! Runs the real executable, each test in a warehouse and a working folder of its own.

mod cancel;
mod catalog;
mod check;
mod clean;
mod columnar;
mod conversion;
#[cfg(unix)]
mod demo;
mod detection;
mod external;
mod extract;
mod harness;
mod hive;
mod json;
mod load;
mod partitions;
mod query;
mod rerun;
mod row_errors;
mod serve;
mod storage;
mod usage;
mod walkthrough;
