mod docs;
mod fixture;
mod limits;
mod model;
mod scans;
mod slt;
