use std::io::Read;
use std::sync::Arc;

use ::parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use arrow::array::{ArrayRef, AsArray, Date32Array, Float64Array, Int64Array, StringViewArray};
use arrow::datatypes::Int64Type;
use arrow::error::ArrowError;
use flate2::read::GzDecoder;

use super::*;

/// Eight bytes each, so a batch is a chunk of text or Avro.
const BATCH_ROWS: i64 = 1 << 17;

impl Output for Vec<Vec<u8>> {
    fn start_file(&mut self) -> Result<()> {
        self.push(Vec::new());
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.last_mut().unwrap().extend(bytes);
        Ok(())
    }
}

/// Extracts the numbers from 0 on.
fn extract(
    format: DestinationFormat,
    compression: Compression,
    batches: i64,
    max_bytes: u64,
) -> Vec<Vec<u8>> {
    let schema = Schema::parse_inline("n:INTEGER").unwrap();
    let config = ExtractConfig {
        destination_format: Some(format),
        compression: Some(compression),
        ..ExtractConfig::default()
    };
    let (extract, arrow) = (Extract::plan(&config, &schema).unwrap(), schema.arrow());
    let batches = (0..batches).map(move |batch| {
        let numbers = Int64Array::from_iter_values(batch * BATCH_ROWS..(batch + 1) * BATCH_ROWS);
        Ok(RecordBatch::try_new(arrow.clone(), vec![Arc::new(numbers)]).unwrap())
    });
    let (rows, mut files) = (Rows { schema, batches: Box::new(batches) }, Vec::new());
    extract
        .run(rows, Shards { min_files: 1, max_bytes }, &mut files, &Progress::default())
        .unwrap();
    files
}

fn numbers(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
) -> impl Iterator<Item = i64> {
    batches.flat_map(|batch| batch.unwrap().column(0).as_primitive::<Int64Type>().values().to_vec())
}

#[test]
fn each_shard_is_one_gzip_member_with_a_header() {
    let files = extract(DestinationFormat::Csv, Compression::Gzip, 3, 2 << 20);
    assert_eq!(files.len(), 2);
    for (file, numbers) in zip(files, [0..2 * BATCH_ROWS, 2 * BATCH_ROWS..3 * BATCH_ROWS]) {
        let mut text = String::new();
        GzDecoder::new(&file[..]).read_to_string(&mut text).unwrap();
        assert!(
            text.lines().eq(["n".to_owned()].into_iter().chain(numbers.map(|n| n.to_string())))
        );
    }
}

#[test]
fn blocks_from_several_threads_make_one_avro_file() {
    let files = extract(DestinationFormat::Avro, Compression::Snappy, 3, u64::MAX);
    let reader = arrow_avro::reader::ReaderBuilder::new().build(&files[0][..]).unwrap();
    assert!(numbers(reader).eq(0..3 * BATCH_ROWS));
}

#[test]
fn row_groups_from_several_threads_make_one_parquet_file() {
    let mut files = extract(DestinationFormat::Parquet, Compression::None, 17, u64::MAX);
    let reader = ParquetRecordBatchReader::try_new(bytes::Bytes::from(files.remove(0)), 8192);
    assert!(numbers(reader.unwrap()).eq(0..17 * BATCH_ROWS));
}

/// A spelling is reused for equal values alone, though a number, a date and a text share bits.
#[test]
fn values_that_recur_in_several_types_are_each_spelled_as_their_own() {
    let schema = Schema::parse_inline("n:INTEGER,d:DATE,f:FLOAT,s:STRING").unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    let texts = ["", "a", "a-b", "say \"<hi>\"", "a line\nand then \u{1} and \\ below it"];
    let rows = Vec::from_iter((0..70_000).map(|_| {
        let text = texts.get(random.usize(..=texts.len())).copied();
        (Some(random.i64(-2..60_000)).filter(|n| n % 5 != 1), random.i32(0..28), text)
    }));
    let columns: Vec<ArrayRef> = vec![
        Arc::new(Int64Array::from_iter(rows.iter().map(|row| row.0))),
        Arc::new(Date32Array::from_iter_values(rows.iter().map(|row| row.1))),
        Arc::new(Float64Array::from_iter_values(rows.iter().map(|row| f64::from(row.1) / 4.0))),
        Arc::new(StringViewArray::from_iter(rows.iter().map(|row| row.2))),
    ];
    let batch = RecordBatch::try_new(schema.arrow(), columns).unwrap();
    let run = |config: ExtractConfig| {
        let batches = Box::new([Ok(batch.clone())].into_iter());
        let (rows, mut files) = (Rows { schema: schema.clone(), batches }, Vec::new());
        let extract = Extract::plan(&config, &schema).unwrap();
        extract.run(rows, Shards::ONE_FILE, &mut files, &Progress::default()).unwrap();
        String::from_utf8(files.remove(0)).unwrap()
    };

    let quoted = |text: String| match text.is_empty() || text.contains(['-', '"', '\n']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    };
    let (mut csv, mut json) = (String::from("n-d-f-s\n"), Vec::new());
    for &(number, day, text) in &rows {
        let (date, float) = (format!("1970-01-{:02}", day + 1), f64::from(day) / 4.0);
        let (number, text) = (number.map(|it| it.to_string()), text.map(String::from));
        let cells = [number.clone(), Some(date.clone()), Some(format!("{float:?}")), text.clone()];
        csv += &(cells.map(|cell| cell.map(quoted).unwrap_or_default()).join("-") + "\n");
        let mut object = serde_json::json!({"n": number, "d": date, "f": float, "s": text});
        object.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        json.push(object.to_string().replace('<', "\\u003c").replace('>', "\\u003e"));
    }
    assert!(run(ExtractConfig { field_delimiter: Some("-".into()), ..Default::default() }) == csv);
    let destination_format = Some(DestinationFormat::NewlineDelimitedJson);
    assert!(run(ExtractConfig { destination_format, ..Default::default() }).lines().eq(json));
}
