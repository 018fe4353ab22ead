mod conformance;
mod dispositions;
mod dml;
mod failures;
mod fixture;
mod history;
mod partitions;
#[path = "../../../sql/tests/it/records.rs"]
mod records;
mod resources;
mod schedules;
mod scripts;
mod slt;
mod sources;
