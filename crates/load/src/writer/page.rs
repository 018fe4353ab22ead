//! Holds a row group's finished pages, and writes their headers.

use std::borrow::Cow;
use std::ops::Range;

use flate2::Crc;
use loadbay_csv::Heap;
use parquet::basic::{Encoding, PageType};
use parquet::file::metadata::{ColumnChunkMetaData, ColumnChunkMetaDataBuilder};
use parquet::schema::types::ColumnDescPtr;

use super::bits::zigzag;
use super::codec::{Codecs, Content, Method};
use super::portable::Portable;

/// In Thrift's compact protocol, a field starts with a byte that holds the distance from the
/// previous field's id, then the field's type.
const NEXT_I32: u8 = 0x15;

/// The pages of all columns share one buffer, so a row group's memory is easy to bound.
pub(super) struct Pages {
    bytes: Heap,
    codecs: Codecs,
}

/// Where one column chunk's pages are, and what the footer says of them.
#[derive(Default)]
pub(super) struct ChunkPages {
    dictionary: Vec<Range<usize>>,
    data: Vec<Range<usize>>,
    uncompressed_bytes: usize,
    encodings: Vec<Encoding>,
    /// Parquet allows a chunk one codec, though a data page may go without.
    method: Option<Method>,
}

impl ChunkPages {
    /// For a chunk that starts at `offset` in its file.
    pub(super) fn describe(
        &self,
        column: ColumnDescPtr,
        offset: u64,
        rows: usize,
    ) -> ColumnChunkMetaDataBuilder {
        let len = |parts: &[Range<usize>]| parts.iter().map(Range::len).sum::<usize>() as i64;
        let (offset, dictionary_len) = (offset as i64, len(&self.dictionary));
        ColumnChunkMetaData::builder(column)
            .set_num_values(rows as i64)
            .set_encodings(self.encodings.clone())
            .set_compression_codec(self.method.unwrap_or(Method::Store).codec())
            .set_dictionary_page_offset((dictionary_len > 0).then_some(offset))
            .set_data_page_offset(offset + dictionary_len)
            .set_total_compressed_size(dictionary_len + len(&self.data))
            .set_total_uncompressed_size(self.uncompressed_bytes as i64)
    }

    /// In the order that they take in a file.
    pub(super) fn parts<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.dictionary.iter().chain(&self.data).map(|part| &bytes[part.clone()])
    }
}

pub(super) struct DataPage<'a> {
    pub(super) rows: usize,
    pub(super) nulls: usize,
    pub(super) levels: &'a [u8],
    pub(super) encoding: Encoding,
    pub(super) content: Content,
    pub(super) values: &'a [u8],
}

impl Pages {
    pub(super) fn new(capacity: usize) -> Self {
        Self { bytes: Heap::with_capacity(capacity), codecs: Codecs::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.bytes.as_slice()
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
    }

    /// `chosen` remembers the method that suited earlier pages of the same kind.
    pub(super) fn add_data(
        &mut self,
        chunk: &mut ChunkPages,
        page: &DataPage<'_>,
        chosen: &mut Option<Method>,
    ) {
        if chosen.is_none() {
            *chosen = self.codecs.choose(page.values, page.content, &mut self.bytes);
        }
        let method = match *chosen {
            Some(method @ (Method::Huffman | Method::Lz4)) if !page.values.is_empty() => {
                *chunk.method.get_or_insert(method)
            }
            _ => Method::Store,
        };
        let split = method == Method::Huffman && page.content == Content::Floats;
        let encoding = if split { Encoding::BYTE_STREAM_SPLIT } else { page.encoding };
        chunk.encodings.extend([encoding, Encoding::RLE]);

        let start = self.bytes.len();
        self.bytes.push(page.levels);
        self.codecs.compress(method, page.values, page.content, &mut self.bytes);
        let fields = [page.rows, page.nulls, page.rows, encoding as usize, page.levels.len(), 0];
        let header = Header {
            page_type: PageType::DATA_PAGE_V2,
            uncompressed_bytes: page.levels.len() + page.values.len(),
            fields: &fields,
            compressed: Some(method != Method::Store),
        };
        let parts = self.add_header(&header, start, chunk);
        chunk.data.extend(parts);
    }

    /// Adds a page of Parquet's first version, whose levels are compressed with its values.
    pub(super) fn add_portable_data(
        &mut self,
        chunk: &mut ChunkPages,
        page: &DataPage<'_>,
        Portable { method, is_required }: Portable,
    ) {
        chunk.method = Some(method);
        chunk.encodings.extend([page.encoding, Encoding::RLE]);
        let levels_len = (page.levels.len() as u32).to_le_bytes();
        let body = match is_required {
            true => Cow::Borrowed(page.values),
            false => [&levels_len, page.levels, page.values].concat().into(),
        };
        let start = self.bytes.len();
        self.codecs.compress(method, &body, page.content, &mut self.bytes);
        let levels = Encoding::RLE as usize;
        let header = Header {
            page_type: PageType::DATA_PAGE,
            uncompressed_bytes: body.len(),
            fields: &[page.rows, page.encoding as usize, levels, levels],
            compressed: None,
        };
        let parts = self.add_header(&header, start, chunk);
        chunk.data.extend(parts);
    }

    /// `plain` holds the entries in the plain encoding.
    pub(super) fn add_dictionary(&mut self, chunk: &mut ChunkPages, entries: usize, plain: &[u8]) {
        let method = *chunk.method.get_or_insert(if plain.len() < 1024 {
            Method::Store
        } else {
            Method::Lz4
        });
        chunk.encodings.push(Encoding::PLAIN);
        let start = self.bytes.len();
        self.codecs.compress(method, plain, Content::Text, &mut self.bytes);
        let header = Header {
            page_type: PageType::DICTIONARY_PAGE,
            uncompressed_bytes: plain.len(),
            fields: &[entries, Encoding::PLAIN as usize],
            compressed: None,
        };
        chunk.dictionary = self.add_header(&header, start, chunk).into();
    }

    /// Returns the header and the body, which runs from `start` to the end of the buffer.
    fn add_header(
        &mut self,
        header: &Header<'_>,
        start: usize,
        chunk: &mut ChunkPages,
    ) -> [Range<usize>; 2] {
        let body = start..self.bytes.len();
        header.write(body.len(), checksum(&self.bytes()[body.clone()]), &mut self.bytes);
        let head = body.end..self.bytes.len();
        chunk.uncompressed_bytes += head.len() + header.uncompressed_bytes;
        [head, body]
    }
}

fn checksum(body: &[u8]) -> i64 {
    let mut checksum = Crc::new();
    checksum.update(body);
    checksum.sum().cast_signed().into()
}

/// Copies a page whose header lacks its fourth field, the checksum, and adds that.
pub(super) fn push_with_checksum(page: &[u8], out: &mut Heap) {
    // Of a field that holds an integer, only the first and the last byte are below 128.
    let mut edges = (0..page.len()).filter(|&at| page[at] < 0x80).skip(4);
    let (first, last) = edges.next().zip(edges.next()).expect("a header has three integers");
    let digits = page[first + 1..=last].iter().rev();
    let body_len = digits.fold(0, |high, &digit| high << 7 | usize::from(digit & 0x7F)) / 2;
    out.push(&page[..=last]);
    out.push(&[NEXT_I32]);
    zigzag(checksum(&page[page.len() - body_len..]), out);
    // The next field is now one nearer to the one before it.
    out.push(&[page[last + 1] - (1 << 4)]);
    out.push(&page[last + 2..]);
}

/// A `PageHeader` of Parquet's Thrift definition.
struct Header<'a> {
    page_type: PageType,
    uncompressed_bytes: usize,
    /// The integer fields of the header for this type of page, in order from the first.
    fields: &'a [usize],
    /// The field that follows them in the header of a data page of the second version.
    compressed: Option<bool>,
}

impl Header<'_> {
    fn write(&self, stored_bytes: usize, checksum: i64, out: &mut Heap) {
        const NEXT_TRUE: u8 = 0x11;
        const NEXT_FALSE: u8 = 0x12;
        const STRUCT: u8 = 0x0C;
        const STOP: u8 = 0;
        let integers = |values: &[usize], out: &mut Heap| {
            for &value in values {
                out.push(&[NEXT_I32]);
                zigzag(value as i64, out);
            }
        };
        integers(&[self.page_type as usize, self.uncompressed_bytes, stored_bytes], out);
        out.push(&[NEXT_I32]);
        zigzag(checksum, out);
        let field_id = match self.page_type {
            PageType::DATA_PAGE => 5,
            PageType::DICTIONARY_PAGE => 7,
            _ => 8,
        };
        out.push(&[(field_id - 4) << 4 | STRUCT]);
        integers(self.fields, out);
        out.push(self.compressed.map(|flag| if flag { NEXT_TRUE } else { NEXT_FALSE }).as_slice());
        out.push(&[STOP, STOP]);
    }
}
