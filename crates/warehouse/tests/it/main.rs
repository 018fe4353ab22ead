mod conformance;
mod dispositions;
mod failures;
mod fixture;
mod history;
mod resources;
mod sources;
