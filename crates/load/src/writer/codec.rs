//! Compresses a page with the quickest method that does about as well as LZ4.
//!
//! Matching is what makes LZ4 slow, and on prose, identifiers and the byte planes of floats it
//! finds little. There, Zstandard with matching turned off leaves only its Huffman stage, which
//! is several times faster for the same size. Any Zstandard reader decodes the result.

use std::io;

use flate2::bufread::GzEncoder;
use loadbay_csv::Heap;
use parquet::basic::CompressionCodec;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{self, CParameter, ParamSwitch};

/// A quicker method wins unless its output is this much larger than LZ4's, in percent.
const TOLERANCE: usize = 6;
/// Smaller pages are stored as they are.
const MIN_BYTES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Store,
    Huffman,
    Lz4,
    // These are never chosen, but an extract may ask for them.
    Snappy,
    Gzip,
    Zstd,
}

impl Method {
    pub(super) fn codec(self) -> CompressionCodec {
        match self {
            Self::Store => CompressionCodec::UNCOMPRESSED,
            Self::Huffman | Self::Zstd => CompressionCodec::ZSTD,
            Self::Lz4 => CompressionCodec::LZ4_RAW,
            Self::Snappy => CompressionCodec::SNAPPY,
            Self::Gzip => CompressionCodec::GZIP,
        }
    }
}

/// What a page holds, as far as compression cares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// Bit-packed values, which straddle the bytes that Huffman codes.
    Packed,
    /// Huffman coding takes these a byte plane at a time.
    Floats,
    Text,
}

#[derive(Default)]
pub(super) struct Codecs {
    huffman: Option<Compressor<'static>>,
    planes: Vec<u8>,
}

impl Codecs {
    /// Tries the methods on one page, using the end of `out` for scratch.
    pub(super) fn choose(
        &mut self,
        page: &[u8],
        content: Content,
        out: &mut Heap,
    ) -> Option<Method> {
        if page.len() < MIN_BYTES {
            return None;
        }
        let start = out.len();
        let mut size = |method| {
            self.compress(method, page, content, out);
            let size = out.len() - start;
            out.truncate(start);
            size
        };
        let enough = size(Method::Lz4) * (100 + TOLERANCE) / 100;
        Some(if page.len() <= enough {
            Method::Store
        } else if content != Content::Packed && size(Method::Huffman) <= enough {
            Method::Huffman
        } else {
            Method::Lz4
        })
    }

    pub(super) fn compress(
        &mut self,
        method: Method,
        page: &[u8],
        content: Content,
        out: &mut Heap,
    ) {
        // The libraries fail only on too small an output, or an input beyond 2 GB.
        let bound = page.len() + page.len() / 64 + 1024;
        let written = match method {
            Method::Store => {
                out.push(page);
                return;
            }
            Method::Lz4 => lz4::block::compress_to_buffer(page, None, false, out.spare(bound)),
            Method::Snappy => {
                let out = out.spare(snap::raw::max_compress_len(page.len()));
                snap::raw::Encoder::new().compress(page, out).map_err(Into::into)
            }
            Method::Gzip => {
                let mut encoder = GzEncoder::new(page, Default::default());
                io::copy(&mut encoder, &mut out.spare(bound)).map(|written| written as usize)
            }
            Method::Zstd => zstd::bulk::compress_to_buffer(page, out.spare(bound), 1),
            Method::Huffman => {
                let (page, block) = if content == Content::Floats {
                    split_into_planes(page, &mut self.planes);
                    (&self.planes[..], page.len() / 8)
                } else {
                    (page, usize::MAX)
                };
                // Each block gets a Huffman table of its own.
                let block = block.clamp(1024, zstd_safe::BLOCKSIZE_MAX as usize) as u32;
                let huffman = self.huffman.get_or_insert_with(huffman_only);
                (huffman.set_parameter(CParameter::MaxBlockSize(block)))
                    .and_then(|()| huffman.compress_to_buffer(page, out.spare(bound)))
            }
        };
        out.advance(written.expect("there is room for the worst case"));
    }
}

fn huffman_only() -> Compressor<'static> {
    let build = || {
        let mut compressor = Compressor::new(zstd_safe::min_c_level())?;
        compressor.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
        compressor.set_parameter(CParameter::HashLog(6))?;
        io::Result::Ok(compressor)
    };
    build().expect("the parameters are within Zstandard's bounds")
}

/// Parquet's `BYTE_STREAM_SPLIT`: every value's first byte, then every second byte, and so on.
fn split_into_planes(page: &[u8], planes: &mut Vec<u8>) {
    let values = page.as_chunks::<8>().0;
    planes.resize(page.len(), 0);
    fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
        for (index, plane) in planes.chunks_exact_mut(values.len().max(1)).enumerate() {
            for (byte, value) in plane.iter_mut().zip(values) {
                *byte = (u64::from_le_bytes(*value) >> (8 * index)) as u8;
            }
        }
    });
}
