use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use loadbay_api::{LoadConfig, Progress};
use loadbay_schema::{Reason, Result};
use parquet::arrow::ArrowWriter;

use crate::format::Run;
use crate::stream::FileRows;
use crate::{LoadPlan, Source, SourceFormat};

const SAMPLES: [&str; 3] = ["people.parquet", "people.avro", "people.orc"];

fn sample(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name)).unwrap()
}

fn count_rows(name: &str, bytes: &[u8]) -> Result<u64> {
    let (folder, files) = (tempfile::tempdir().unwrap(), AtomicU32::new(0));
    let source_format = Some(SourceFormat::of_file(name).name().into());
    let plan = LoadPlan::new(&LoadConfig { source_format, ..LoadConfig::default() }, None, false)?;
    let reader = Box::new(std::io::Cursor::new(bytes.to_vec()));
    let new_file = || folder.path().join(files.fetch_add(1, Relaxed).to_string());
    let sources = [Source::stream(name, bytes.len() as u64, reader)];
    Ok(plan.run(&sources, None, &new_file, &Progress::default()).result?.statistics.output_rows)
}

#[test]
fn names_that_differ_only_in_case_fill_a_column_each() {
    let values = [1, 2, 3, 4].map(|value| Arc::new(Int64Array::from(vec![value])) as ArrayRef);
    let columns = ["a", "A", "b c", "B c"].into_iter().zip(values.clone());
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let bytes = writer.into_inner().unwrap();
    let sources = [Source::stream("t", bytes.len() as u64, Box::new(std::io::Cursor::new(bytes)))];

    let (folder, found) = (tempfile::tempdir().unwrap(), OnceLock::new());
    let keep = |rows: FileRows<'_>| {
        found.get_or_init(|| rows.columns);
        Ok(())
    };
    let (new_file, progress) = (&|| folder.path().join("0"), &Progress::default());
    let run = Run { sources: &sources, new_file, progress, receiver: Some(&keep) };
    let config = LoadConfig { source_format: Some("PARQUET".into()), ..LoadConfig::default() };
    let loaded = LoadPlan::new(&config, None, false).unwrap().run_with(&run, None).result.unwrap();
    let names = Vec::from_iter(loaded.schema.fields.iter().map(|field| &*field.name));
    assert_eq!(names, ["a", "A_2", "b_c", "B_c_2"]);
    assert_eq!(found.get().unwrap()[..], values);
}

#[test]
fn a_file_that_is_cut_short_fails() {
    for name in SAMPLES {
        let bytes = sample(name);
        assert_eq!(count_rows(name, &bytes), Ok(2));
        for length in [0, 3, bytes.len() / 2, bytes.len() - 20, bytes.len() - 1] {
            let error = count_rows(name, &bytes[..length]).unwrap_err();
            assert!(error.message.contains("is damaged"), "{name}, {length}: {error}");
        }
    }
}

#[test]
fn a_changed_byte_never_loses_a_row_unnoticed() {
    let mut rng = fastrand::Rng::with_seed(11);
    for name in SAMPLES {
        let sound = sample(name);
        for _ in 0..150 {
            let (mut bytes, at) = (sound.clone(), rng.usize(..sound.len()));
            bytes[at] = if rng.bool() { 0 } else { rng.u8(..) };
            match count_rows(name, &bytes) {
                Ok(rows) => assert_eq!(rows, 2, "{name}, byte {at}"),
                Err(error) => assert_eq!(error.reason, Reason::Invalid, "{name}, {at}: {error}"),
            }
        }
    }
}

#[test]
fn an_avro_block_must_hold_as_many_rows_as_it_says() {
    let sound = sample("people.avro");
    let sync = sound.last_chunk::<16>().unwrap();
    let count_at = sound.windows(16).position(|window| window == sync).unwrap() + 16;
    for count in [0, 2] {
        let mut bytes = sound.clone();
        bytes[count_at] = count << 1;
        assert!(count_rows("people.avro", &bytes).unwrap_err().message.contains("damaged"));
    }
}
