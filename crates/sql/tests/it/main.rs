mod docs;
mod fixture;
mod limits;
mod memory;
mod model;
mod records;
mod scans;
mod slt;
