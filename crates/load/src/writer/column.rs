//! Encodes one column: with a dictionary while that pays, and otherwise as its type suggests.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};
use loadbay_csv::{Column, Heap, Span, Values, window};
use loadbay_schema::{ColumnStatistics, Type};
use parquet::basic::Encoding;

use super::bits::{hybrid, pack_narrow, run, width_of};
use super::codec::{Content, Method};
use super::delta::{self, DeltaEncoder};
use super::dictionary::Dictionary;
use super::extent::Extent;
use super::page::{ChunkPages, DataPage, Pages};
use super::portable::{Portable, push_plain};

const PAGE_ROWS: usize = 64 << 10;
/// A dictionary that grows to this size has to show that it is worth going on with.
const TRIAL_ENTRIES: usize = 2048;
/// A dictionary that filled up after this many values was still worth having.
const WORTHWHILE_VALUES: usize = 96 << 10;
/// Choices of encoding and codec are made again after this many chunks.
const CHUNKS_PER_CHOICE: u32 = 8;

pub(super) struct Chunk {
    pub(super) pages: ChunkPages,
    pub(super) statistics: ColumnStatistics,
}

/// Buffers that all of a thread's columns share, so that they stay in its cache.
#[derive(Default)]
pub(super) struct Scratch {
    keys: Vec<u64>,
    levels: Heap,
    values: Heap,
    decimals: (Vec<Span>, Heap),
}

/// Values in the forms that Parquet has encodings for.
#[derive(Clone, Copy)]
enum Physical<'a> {
    Bools(&'a [bool]),
    Ints(&'a [i64]),
    FloatBits(&'a [i64]),
    Bytes { spans: &'a [Span], heap: &'a Heap, longest: u32, total: usize },
}

/// The values of the page being filled. Only the fields for its encoding are in use.
#[derive(Default)]
struct Page {
    rows: usize,
    values: usize,
    /// Empty until there is a NULL.
    present: Vec<bool>,
    indices: Vec<u16>,
    bools: Vec<bool>,
    /// Integers, or the lengths of `bytes`.
    deltas: DeltaEncoder,
    bytes: Heap,
}

pub(super) struct ColumnWriter {
    level: Level,
    ty: Type,
    page_bytes: usize,
    portable: Option<Portable>,
    page: Page,

    dictionary: Dictionary,
    uses_dictionary: bool,
    next_chunk_uses_dictionary: bool,
    index_method: Option<Method>,
    value_method: Option<Method>,
    chunks: u32,

    pages: ChunkPages,
    extent: Extent,
    values: usize,
    nulls: usize,
    text_bytes: usize,
}

impl ColumnWriter {
    pub(super) fn new(level: Level, ty: Type, page_bytes: usize) -> Self {
        Self {
            level,
            ty,
            page_bytes,
            portable: None,
            page: Page::default(),
            dictionary: Dictionary::default(),
            uses_dictionary: ty != Type::Bool,
            next_chunk_uses_dictionary: true,
            index_method: None,
            value_method: None,
            chunks: 0,
            pages: ChunkPages::default(),
            extent: Extent::default(),
            values: 0,
            nulls: 0,
            text_bytes: 0,
        }
    }

    /// Keeps to the dictionary and plain encodings.
    pub(super) fn portable(self, portable: Portable) -> Self {
        Self { portable: Some(portable), ..self }
    }

    pub(super) fn dictionary(&self) -> &Dictionary {
        &self.dictionary
    }

    pub(super) fn write(
        &mut self,
        rows: usize,
        column: &Column,
        heap: &Heap,
        pages: &mut Pages,
        scratch: &mut Scratch,
    ) {
        let mut decimals = std::mem::take(&mut scratch.decimals);
        let values = dispatch!(self.level, _ => self.lower(&column.values, heap, &mut decimals));
        let count = column.values.len();
        if self.uses_dictionary && !self.try_dictionary(values, count, &mut scratch.keys) {
            self.finish_page(pages, scratch);
            self.uses_dictionary = false;
            self.next_chunk_uses_dictionary = self.values >= WORTHWHILE_VALUES;
        }
        if !self.uses_dictionary {
            dispatch!(self.level, _ => self.push_directly(values, &mut scratch.keys));
        }
        scratch.decimals = decimals;

        let page = &mut self.page;
        if count < rows {
            page.present.resize(page.rows, true);
            page.present.extend_from_slice(&column.present);
        }
        (page.rows, page.values) = (page.rows + rows, page.values + count);
        (self.values, self.nulls) = (self.values + count, self.nulls + rows - count);
        let bytes = page.present.len()
            + 2 * page.indices.len()
            + page.bools.len()
            + page.deltas.encoded_len()
            + page.bytes.len();
        if page.rows >= PAGE_ROWS || bytes >= self.page_bytes {
            self.finish_page(pages, scratch);
        }
    }

    #[inline(always)]
    fn lower<'a>(
        &mut self,
        values: &'a Values,
        heap: &'a Heap,
        decimals: &'a mut (Vec<Span>, Heap),
    ) -> Physical<'a> {
        let (spans, heap) = match values {
            Values::Bool(values) => return Physical::Bools(values),
            Values::Int(values) => return Physical::Ints(values),
            Values::Float(values) => return Physical::FloatBits(bytemuck::cast_slice(values)),
            Values::Bytes(spans) => (spans, heap),
            Values::Numeric(values) => {
                shortest_big_endian(values, decimals, |&value| {
                    self.extent.add(value);
                    (value.to_be_bytes(), (value ^ (value >> 127)).leading_zeros())
                });
                (&decimals.0, &decimals.1)
            }
            Values::BigNumeric(values) => {
                shortest_big_endian(values, decimals, |&value| {
                    (value.to_be_bytes(), (value ^ (value >> 255)).leading_zeros())
                });
                (&decimals.0, &decimals.1)
            }
        };
        let (mut longest, mut total) = (0, 0);
        for span in spans {
            (longest, total) = (longest.max(span.len), total + span.len as usize);
        }
        self.text_bytes += match self.ty {
            Type::Geography => spans.iter().map(|&span| geography_bytes(heap.get(span))).sum(),
            _ => total,
        };
        Physical::Bytes { spans, heap, longest, total }
    }

    /// Adds all the values to the page, or none and returns false.
    fn try_dictionary(&mut self, values: Physical<'_>, count: usize, keys: &mut Vec<u64>) -> bool {
        let (dictionary, indices) = (&mut self.dictionary, &mut self.page.indices);
        let (old_entries, old_indices) = (dictionary.len(), indices.len());
        indices.resize(old_indices + count, 0);
        let new_indices = &mut indices[old_indices..];
        let fits = dispatch!(self.level, _ => match values {
            Physical::Bools(_) => false,
            Physical::Ints(values) => dictionary.encode(bytemuck::cast_slice(values), new_indices),
            Physical::FloatBits(values) => {
                dictionary.encode_floats(bytemuck::cast_slice(values), new_indices)
            }
            Physical::Bytes { spans, heap, longest, .. } => {
                dictionary.encode_text((spans, heap), longest, keys, new_indices)
            }
        });

        let entries = dictionary.len();
        let on_trial = old_entries < TRIAL_ENTRIES && entries >= TRIAL_ENTRIES;
        let mostly_distinct = || (self.values + count) * 50 < entries * 51;
        // Packed differences of such integers are hardly wider than indices, and far quicker.
        let dense = || {
            let mut extent = Extent::default();
            extent.add_ints::<i64>(bytemuck::cast_slice(&dictionary.keys()));
            let spread = extent.ints().map_or(0, |(least, greatest)| greatest - least);
            matches!(values, Physical::Ints(_)) && spread < 16 * entries as i128
        };
        let too_large = dictionary.texts().1.len() > 1 << 20;
        let is_beaten = || mostly_distinct() || self.portable.is_none() && dense();
        let pays = fits && !too_large && !(on_trial && is_beaten());
        if !pays {
            dictionary.truncate(old_entries);
            indices.truncate(old_indices);
        }
        pays
    }

    #[inline(always)]
    fn push_directly(&mut self, values: Physical<'_>, scratch: &mut Vec<u64>) {
        let page = &mut self.page;
        match values {
            Physical::Bools(values) => {
                self.extent.add_ints(values);
                page.bools.extend_from_slice(values);
            }
            Physical::Ints(values) => {
                self.extent.add_ints(values);
                match self.portable {
                    Some(_) => _ = page.bytes.push(&plain_ints(values, self.ty)),
                    None => page.deltas.push(values),
                }
            }
            Physical::FloatBits(values) => {
                self.extent.add_floats(values);
                page.bytes.push(bytemuck::cast_slice(values));
            }
            Physical::Bytes { spans, heap, longest, total } => {
                if matches!(self.ty, Type::String | Type::Bytes) {
                    self.extent.add_texts((spans, heap));
                }
                if self.portable.is_some() {
                    return push_plain(spans, heap, &mut page.bytes);
                }
                scratch.resize(spans.len(), 0);
                for (len, span) in scratch.iter_mut().zip(spans) {
                    *len = span.len.into();
                }
                page.deltas.push(bytemuck::cast_slice(scratch));
                let out = page.bytes.spare(total);
                match longest {
                    ..=16 => concatenate::<16>(spans, heap.padded(), out),
                    _ => concatenate::<64>(spans, heap.padded(), out),
                }
                page.bytes.advance(total);
            }
        }
    }

    fn finish_page(&mut self, pages: &mut Pages, scratch: &mut Scratch) {
        let (page, levels, out) = (&mut self.page, &mut scratch.levels, &mut scratch.values);
        if page.rows == 0 {
            return;
        }
        levels.clear();
        out.clear();
        if page.present.is_empty() {
            run(1, page.rows, 1, levels);
        } else {
            page.present.resize(page.rows, true);
            dispatch!(self.level, _ => hybrid(&page.present, 1, levels));
        }

        let mut chosen = &mut self.value_method;
        let (encoding, content) = match self.ty {
            _ if page.values == 0 => (Encoding::PLAIN, Content::Packed),
            _ if self.uses_dictionary => {
                let width = width_of(self.dictionary.len() as u64 - 1).max(1);
                out.push(&[width as u8]);
                dispatch!(self.level, _ => hybrid(&page.indices, width, out));
                chosen = &mut self.index_method;
                (Encoding::RLE_DICTIONARY, Content::Packed)
            }
            Type::Bool => {
                pack_narrow(&page.bools, 1, out);
                (Encoding::PLAIN, Content::Packed)
            }
            _ if self.portable.is_some() => (Encoding::PLAIN, Content::Text),
            Type::Int64 | Type::Date | Type::Time | Type::DateTime | Type::Timestamp => {
                page.deltas.finish(out);
                (Encoding::DELTA_BINARY_PACKED, Content::Packed)
            }
            Type::Float64 => (Encoding::PLAIN, Content::Floats),
            // The encoding below, after a list of shared prefixes that are all empty. DuckDB reads
            // decimals only in this form.
            Type::Numeric | Type::BigNumeric => {
                delta::zeros(page.values, out);
                page.deltas.finish(out);
                out.push(page.bytes.as_slice());
                (Encoding::DELTA_BYTE_ARRAY, Content::Text)
            }
            _ => {
                page.deltas.finish(out);
                out.push(page.bytes.as_slice());
                (Encoding::DELTA_LENGTH_BYTE_ARRAY, Content::Text)
            }
        };
        let data = DataPage {
            rows: page.rows,
            nulls: page.rows - page.values,
            levels: levels.as_slice(),
            encoding,
            content,
            values: if out.is_empty() { &page.bytes } else { &*out }.as_slice(),
        };
        match self.portable {
            Some(portable) => pages.add_portable_data(&mut self.pages, &data, portable),
            None => pages.add_data(&mut self.pages, &data, chosen),
        }
        (page.rows, page.values) = (0, 0);
        page.present.clear();
        page.indices.clear();
        page.bools.clear();
        page.bytes.clear();
    }

    pub(super) fn finish_chunk(&mut self, pages: &mut Pages, scratch: &mut Scratch) -> Chunk {
        self.finish_page(pages, scratch);
        self.write_dictionary(pages);
        let extent = std::mem::take(&mut self.extent);
        let values = std::mem::take(&mut self.values);
        let text_bytes = std::mem::take(&mut self.text_bytes);
        let (range, logical_bytes) = match self.ty {
            Type::Bool => (extent.int_bounds(), values),
            Type::Float64 => (extent.float_bounds(), 8 * values),
            Type::Numeric => (extent.int_bounds(), 16 * values),
            Type::BigNumeric => (None, 32 * values),
            Type::String | Type::Bytes => (extent.text_bounds(), 2 * values + text_bytes),
            Type::Json | Type::Geography | Type::Struct => (None, text_bytes),
            Type::Interval | Type::Range => (None, 16 * values),
            Type::Int64 | Type::Date | Type::Time | Type::DateTime | Type::Timestamp => {
                (extent.int_bounds(), 8 * values)
            }
        };
        let nulls = std::mem::take(&mut self.nulls) as u64;

        self.chunks += 1;
        if self.chunks.is_multiple_of(CHUNKS_PER_CHOICE) {
            (self.index_method, self.value_method) = (None, None);
            self.next_chunk_uses_dictionary = true;
        }
        self.uses_dictionary = self.next_chunk_uses_dictionary && self.ty != Type::Bool;
        if self.uses_dictionary {
            self.dictionary.clear();
        } else {
            self.dictionary = Dictionary::default();
        }
        let statistics = ColumnStatistics { nulls, logical_bytes: logical_bytes as u64, range };
        Chunk { pages: std::mem::take(&mut self.pages), statistics }
    }

    fn write_dictionary(&mut self, pages: &mut Pages) {
        let keys = self.dictionary.keys();
        let numbers: &[i64] = bytemuck::cast_slice(&keys);
        if numbers.is_empty() {
            return;
        }
        let plain = match self.ty {
            Type::Float64 => {
                self.extent.add_floats(numbers);
                bytemuck::cast_slice(numbers).into()
            }
            Type::Int64 | Type::Date | Type::Time | Type::DateTime | Type::Timestamp => {
                self.extent.add_ints(numbers);
                plain_ints(numbers, self.ty)
            }
            Type::String | Type::Bytes => {
                self.extent.add_texts(self.dictionary.texts());
                self.dictionary.texts().1.as_slice().into()
            }
            _ => self.dictionary.texts().1.as_slice().into(),
        };
        pages.add_dictionary(&mut self.pages, numbers.len(), &plain);
    }
}

fn plain_ints(values: &[i64], ty: Type) -> Cow<'_, [u8]> {
    match ty {
        Type::Date => values.iter().flat_map(|&day| (day as i32).to_le_bytes()).collect(),
        _ => bytemuck::cast_slice(values).into(),
    }
}

/// BigQuery's size for a shape, whose vertices are parted by commas.
pub(super) fn geography_bytes(wkt: &[u8]) -> usize {
    let vertices = wkt.split(|&byte| byte == b',').filter(|part| !part.ends_with(b"EMPTY"));
    16 + 24 * vertices.count()
}

/// Copies short values as a whole `STRIDE`, whose surplus the next value overwrites.
#[inline(always)]
fn concatenate<const STRIDE: usize>(spans: &[Span], padded: &[u8], out: &mut [u8]) {
    let mut at = 0;
    for span in spans {
        let len = span.len as usize;
        if len <= STRIDE {
            out[at..at + STRIDE].copy_from_slice(window::<STRIDE>(padded, span.start as usize));
        } else {
            out[at..at + len].copy_from_slice(&padded[span.range()]);
        }
        at += len;
    }
}

/// Writes decimals as Parquet's variable-length ones. `convert` gives a value's big-endian bytes
/// and how many of their leading bits equal the sign bit.
#[inline(always)]
fn shortest_big_endian<T, const BYTES: usize>(
    values: &[T],
    (spans, heap): &mut (Vec<Span>, Heap),
    mut convert: impl FnMut(&T) -> ([u8; BYTES], u32),
) {
    heap.clear();
    spans.resize(values.len(), Span::default());
    let slots = heap.spare(BYTES * values.len()).as_chunks_mut::<BYTES>().0;
    for (index, ((value, slot), span)) in values.iter().zip(slots).zip(spans).enumerate() {
        let (bytes, sign_bits) = convert(value);
        let redundant = (sign_bits - 1) / 8;
        *slot = bytes;
        *span = Span { start: (index * BYTES) as u32 + redundant, len: BYTES as u32 - redundant };
    }
    heap.advance(BYTES * values.len());
}
