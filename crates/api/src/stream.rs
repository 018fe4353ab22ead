use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

/// Bytes that can be read once, such as an object's in another store.
#[derive(Clone)]
pub struct Stream {
    /// What errors call it.
    pub name: String,
    pub size: Option<u64>,
    reader: Arc<Mutex<Option<Box<dyn Read + Send>>>>,
}

impl Stream {
    pub fn new(name: impl Into<String>, size: Option<u64>, reader: Box<dyn Read + Send>) -> Self {
        Self { name: name.into(), size, reader: Arc::new(Mutex::new(Some(reader))) }
    }

    /// Only the first call on any clone gets the bytes.
    pub fn take(&self) -> io::Result<Box<dyn Read + Send>> {
        let reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner).take();
        reader.ok_or_else(|| io::Error::other("the stream has been read already"))
    }
}
