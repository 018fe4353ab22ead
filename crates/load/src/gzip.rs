//! One gzip member out of pieces that were compressed on different threads (RFC 1952).

use std::io::Write;

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use loadbay_schema::{Error, Result};

/// Deflate, no name, no time, an unknown system.
pub(crate) const HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];
pub(crate) const TRAILER_BYTES: u64 = EMPTY_LAST_BLOCK.len() as u64 + 8;

/// Deflate blocks that end on a byte boundary, so that others can follow.
pub(crate) struct Deflated {
    pub(crate) bytes: Vec<u8>,
    pub(crate) checksum: Crc,
}

impl Deflated {
    pub(crate) fn new(text: &[u8]) -> Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all(text).map_err(Error::internal)?;
        let mut checksum = Crc::new();
        checksum.update(text);
        Ok(Self { bytes: encoder.flush_finish().map_err(Error::internal)?, checksum })
    }
}

pub(crate) fn trailer(checksum: &Crc) -> Vec<u8> {
    let (sum, len) = (checksum.sum().to_le_bytes(), checksum.amount().to_le_bytes());
    [&EMPTY_LAST_BLOCK[..], &sum, &len].concat()
}
