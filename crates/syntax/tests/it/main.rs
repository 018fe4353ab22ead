mod errors;
mod limits;
mod outline;
mod statements;
mod trees;
