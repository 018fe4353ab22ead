mod docs;
mod fixture;
mod limits;
mod model;
mod records;
mod scans;
mod slt;
