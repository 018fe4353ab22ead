//! Google's JSON shapes, for servers and clients alike, and the trait that commands are written
//! against. It knows nothing of the engine.

mod load;
mod progress;

pub use load::{
    ColumnMatch, CreateDisposition, LoadConfig, LoadExtension, LoadReport, LoadStatistics,
    SchemaUpdateOption, WriteDisposition,
};
pub use progress::Progress;
