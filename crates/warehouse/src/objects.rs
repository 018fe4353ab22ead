//! The objects in buckets.

use loadbay_schema::Result;
use loadbay_store::Upload;

use crate::Warehouse;

impl Warehouse {
    /// Starts a file in the data folder, to become an object or to be loaded.
    pub fn start_upload(&self) -> Result<Upload> {
        self.store.start_upload()
    }
}
