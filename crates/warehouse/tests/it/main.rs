mod conformance;
mod dispositions;
mod failures;
mod fixture;
mod history;
mod partitions;
mod resources;
mod sources;
