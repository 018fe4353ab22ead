//! The `parquet` crate's reader is the independent judge of what is written.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use arrow::array::RecordBatch;
use fastrand::Rng;
use loadbay_api::{Compression, DestinationFormat, ExtractConfig, Rows};
use loadbay_csv::{Batch, Column, Heap};
use loadbay_schema::text::{Value, value_at};
use loadbay_schema::{Bound, Schema, StoredFile, Type, i256};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{CompressionCodec, Encoding};
use parquet::file::metadata::ColumnChunkMetaData;

use super::TableWriter;
use crate::arrays;
use crate::extract::Extract;

type Cell = Option<Value<'static>>;

/// Writes one column in batches of random size, and checks that it reads back the same.
#[track_caller]
fn round_trip(ty: Type, cells: &[Cell]) -> (StoredFile, Vec<ColumnChunkMetaData>) {
    let folder = tempfile::tempdir().unwrap();
    let new_file = || folder.path().join("table.parquet");
    let schema = Schema::parse_inline(&format!("c:{}", ty.sql_name())).unwrap();
    let mut writer = TableWriter::new(&schema, &new_file).unwrap();
    let (mut rest, mut rng) = (cells, Rng::with_seed(1));
    while !rest.is_empty() {
        let (mut column, mut heap) = (Column::new(ty), Heap::default());
        let cells = rest.split_off(..rng.usize(..3000).min(rest.len())).unwrap();
        cells.iter().for_each(|cell| column.push(cell.clone(), &mut heap));
        let batch = Batch { rows: cells.len(), columns: vec![column], ..Batch::default() };
        writer.write(&batch, &heap).unwrap();
    }
    writer.finish_file().unwrap();
    let [stored] = <[_; 1]>::try_from(writer.into_files()).unwrap();
    assert_eq!(stored.file_bytes, stored.path.metadata().unwrap().len());

    let chunks = read_back(&stored.path, cells);
    let statistics = &stored.columns[0];
    assert_eq!(statistics.nulls as usize, cells.iter().filter(|cell| cell.is_none()).count());
    if let Some((least, greatest)) = &statistics.range {
        for bound in cells.iter().flatten().map(bound) {
            assert!(*least <= bound && bound <= *greatest, "{bound:?} is outside {statistics:?}");
        }
    }
    (stored, chunks)
}

/// Does the same with an extract, whose column is REQUIRED if it can be.
#[track_caller]
fn portable_round_trip(ty: Type, cells: &[Cell], compression: Compression) {
    let mode = if cells.contains(&None) { "NULLABLE" } else { "REQUIRED" };
    let schema = Schema::parse_inline(&format!("c:{}:{mode}", ty.sql_name())).unwrap();
    let batches = cells.chunks(1500).map(|cells| {
        let (mut column, mut heap) = (Column::new(ty), Heap::default());
        cells.iter().for_each(|cell| column.push(cell.clone(), &mut heap));
        let array = arrays::to_array(&column, ty, &heap).unwrap();
        Ok(RecordBatch::try_new(schema.arrow(), vec![array]).unwrap())
    });
    let config = ExtractConfig {
        destination_format: Some(DestinationFormat::Parquet),
        compression: Some(compression),
        ..ExtractConfig::default()
    };
    let rows = Rows { schema: schema.clone(), batches: Box::new(batches) };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("extract.parquet");
    Extract::plan(&config, &schema).unwrap().run_to_path(rows, &path, &Default::default()).unwrap();
    let portable = [Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY];
    for chunk in read_back(&path, cells) {
        assert!(chunk.encodings().all(|encoding| portable.contains(&encoding)), "{chunk:?}");
        let codec = format!("{:?}", chunk.compression_codec()).replace("UNCOMPRESSED", "NONE");
        assert_eq!(codec, format!("{compression:?}").to_uppercase());
    }
}

#[track_caller]
fn read_back(path: &Path, cells: &[Cell]) -> Vec<ColumnChunkMetaData> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let chunks =
        reader.metadata().row_groups().iter().map(|group| group.column(0).clone()).collect();
    let mut expected = cells.iter();
    for batch in reader.build().unwrap() {
        let batch = batch.unwrap();
        for row in 0..batch.num_rows() {
            match (value_at(batch.column(0), row), expected.next().unwrap()) {
                (Some(Value::Float(found)), Some(Value::Float(cell))) => {
                    assert_eq!(found.to_bits(), cell.to_bits())
                }
                (found, cell) => assert_eq!(&found, cell),
            }
        }
    }
    assert_eq!(expected.len(), 0);
    chunks
}

fn bound(value: &Value<'_>) -> Bound {
    match value {
        Value::Bool(value) => Bound::Integer((*value).into()),
        Value::Int(value) => Bound::Integer((*value).into()),
        Value::Numeric(value) => Bound::Integer(*value),
        Value::Float(value) => Bound::Float(*value),
        Value::Bytes(value) => Bound::Bytes(value.to_vec()),
        Value::BigNumeric(_) => panic!("BIGNUMERIC has no range"),
    }
}

fn text(text: impl Into<String>) -> Value<'static> {
    Value::Bytes(Cow::Owned(text.into().into()))
}

fn random_value(ty: Type, rng: &mut Rng, bits: u32) -> Value<'static> {
    let number = rng.i64(..) >> (64 - bits);
    match ty {
        Type::Bool => Value::Bool(number < 0),
        Type::Date => Value::Int(number % 700_000),
        Type::Float64 => Value::Float(number as f64 / 100.0),
        Type::Numeric => Value::Numeric(i128::from(number) << rng.u32(..62)),
        Type::BigNumeric => Value::BigNumeric(i256::from_i128(number.into()) << rng.u8(..192)),
        Type::String => text(
            (0..rng.u32(..bits * 2))
                .map(|_| rng.choice(['\0', 'a', 'b', 'é', '東']).unwrap())
                .collect::<String>(),
        ),
        _ => Value::Int(number),
    }
}

#[test]
fn any_column_reads_back_the_same() {
    use Type::*;
    for seed in 0..140 {
        let rng = &mut Rng::with_seed(seed);
        let ty = [Bool, Int64, Date, Float64, Numeric, BigNumeric, String][seed as usize % 7];
        let distinct = rng.choice([1, 3, 300, 5000]).unwrap();
        let bits = rng.u32(1..=64);
        let pool: Vec<_> = (0..distinct).map(|_| random_value(ty, rng, bits)).collect();
        let mut cells = Vec::new();
        // Stretches with different shares of NULLs, repeats and new values.
        for _ in 0..rng.usize(1..5) {
            let [nulls, repeats, fresh] =
                [(); 3].map(|()| rng.choice([0.0, 0.0, 0.3, 0.99, 1.0]).unwrap());
            for _ in 0..rng.usize(1..6000) {
                cells.push(match cells.last() {
                    Some(last) if rng.f64() < repeats => Option::clone(last),
                    _ if rng.f64() < nulls => None,
                    _ if rng.f64() < fresh => Some(random_value(ty, rng, bits)),
                    _ => rng.choice(&pool).cloned(),
                });
            }
        }
        round_trip(ty, &cells);
        let codecs = [Compression::None, Compression::Snappy, Compression::Gzip, Compression::Zstd];
        portable_round_trip(ty, &cells, codecs[seed as usize % 4]);
    }
}

#[test]
fn differences_of_every_width_are_packed() {
    let rng = &mut Rng::with_seed(2);
    let distinct = (0..4000).map(|row| Some(Value::Int(row)));
    let widths = (1..=64).flat_map(|bits| std::iter::repeat_n(bits, 300));
    let cells: Vec<_> =
        distinct.chain(widths.map(|bits| Some(random_value(Type::Int64, rng, bits)))).collect();
    let (_, chunks) = round_trip(Type::Int64, &cells);
    assert!(chunks[0].encodings_mask().is_set(Encoding::DELTA_BINARY_PACKED));
}

#[test]
fn a_large_file_has_several_row_groups_and_survives_a_full_dictionary() {
    let rng = &mut Rng::with_seed(3);
    let cell = |row| Some(Value::Int(if row % 4 == 0 { rng.i64(..) } else { 7 }));
    let (stored, chunks) = round_trip(Type::Int64, &(0..700_000).map(cell).collect::<Vec<_>>());
    assert_eq!((stored.rows, chunks.len()), (700_000, 3));
    assert!(stored.file_bytes > 2 << 20, "the file was not large enough to be written directly");
    assert!(
        chunks[0]
            .encodings_mask()
            .all_set([Encoding::RLE_DICTIONARY, Encoding::DELTA_BINARY_PACKED].iter())
    );
}

#[test]
fn the_codec_suits_the_values() {
    let rng = &mut Rng::with_seed(4);
    let mut codec = |ty, value: &mut dyn FnMut(&mut Rng) -> Value<'static>| {
        let cells: Vec<_> = (0..30_000).map(|_| Some(value(rng))).collect();
        round_trip(ty, &cells).1[0].compression_codec()
    };
    let url = |rng: &mut Rng| text(format!("https://shop.example/catalogue/items/{}", rng.u32(..)));
    assert_eq!(codec(Type::String, &mut { url }), CompressionCodec::LZ4_RAW);
    let digits = |rng: &mut Rng| text((0..40).map(|_| rng.digit(6)).collect::<String>());
    assert_eq!(codec(Type::String, &mut { digits }), CompressionCodec::ZSTD);
    let price = |rng: &mut Rng| Value::Float(f64::from(rng.u32(..10_000_000)) / 100.0);
    assert_eq!(codec(Type::Float64, &mut { price }), CompressionCodec::ZSTD);
}

#[test]
fn statistics_give_bigquerys_sizes_and_no_range_around_a_nan() {
    let (stored, _) = round_trip(Type::String, &[Some(text("oak")), None, Some(text(""))]);
    assert_eq!(stored.columns[0].logical_bytes, (2 + 3) + 2);
    let floats = [1.5, -0.0, f64::NEG_INFINITY].map(|value| Some(Value::Float(value)));
    let range = round_trip(Type::Float64, &floats).0.columns.remove(0).range;
    assert_eq!(range, Some((Bound::Float(f64::NEG_INFINITY), Bound::Float(1.5))));
    let with_nan = [1.5, f64::NAN].map(|value| Some(Value::Float(value)));
    assert_eq!(round_trip(Type::Float64, &with_nan).0.columns[0].range, None);
}

#[test]
fn prices_read_back_the_same_whatever_interrupts_them() {
    let interruptions = [-0.0, 0.0, 0.125, 500.0, -500.0, 655.36, 1e300, f64::NAN, f64::INFINITY];
    for (seed, interruption) in (0..).zip(interruptions) {
        let rng = &mut Rng::with_seed(seed);
        let price = |row| {
            if row % 9000 == 8999 { interruption } else { f64::from(rng.i32(-2000..8000)) / 100.0 }
        };
        let cells: Vec<_> = (0..30_000).map(price).map(|price| Some(Value::Float(price))).collect();
        let (_, chunks) = round_trip(Type::Float64, &cells);
        assert!(chunks[0].compressed_size() < 30_000 * 4, "the dictionary was given up");
    }
}
