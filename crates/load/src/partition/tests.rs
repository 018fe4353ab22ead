use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, StringViewArray};
use arrow::compute::{cast, concat_batches, sort_to_indices, take};
use arrow::datatypes::Int64Type;
use loadbay_schema::{Arrangement, Partitioning, Schema, StoredFile};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use super::Arranger;
use crate::JsonDecoder;

type Row = (Option<i64>, Option<String>);

fn batch(schema: &Schema, rows: &[Row]) -> RecordBatch {
    let keys: ArrayRef = Arc::new(Int64Array::from_iter(rows.iter().map(|row| row.0)));
    let names = Arc::new(StringViewArray::from_iter(rows.iter().map(|row| row.1.as_deref())));
    RecordBatch::try_new(schema.arrow(), vec![keys, names]).unwrap()
}

fn read(file: &StoredFile) -> Vec<Row> {
    let mut rows = Vec::new();
    for batch in ParquetRecordBatchReader::try_new(File::open(&file.path).unwrap(), 512).unwrap() {
        let batch = batch.unwrap();
        let names = batch.column(1).as_string::<i32>().iter().map(|name| name.map(String::from));
        rows.extend(batch.column(0).as_primitive::<Int64Type>().iter().zip(names));
    }
    rows
}

#[test]
fn each_partition_gets_one_ordered_file_however_little_memory_there_is() {
    let schema = Schema::parse_inline("key:INTEGER,name:STRING").unwrap();
    let partitioning = Partitioning::Range { field: "key".into(), start: 0, end: 30, interval: 10 };
    let mut random = fastrand::Rng::with_seed(7);
    let mut row = |_| {
        let mut name = "shared prefix, ".repeat(random.usize(..3)) + &random.u16(..).to_string();
        // Longer than a key, and than the buffer of a run.
        name += &" ".repeat(if random.u8(..) == 0 { 9000 } else { 0 });
        (Some(random.i64(-9..40)).filter(|&key| key != 5), Some(name).filter(|_| random.u8(..) > 9))
    };
    let rows: Vec<Row> = (0..5000).map(&mut row).collect();
    let mut partitions = BTreeMap::<_, Vec<Row>>::new();
    for row in &rows {
        partitions.entry(row.0.map(|key| key.div_euclid(10))).or_default().push(row.clone());
    }

    for (memory_bytes, clustered) in [(1, true), (20_000, true), (20_000, false), (1 << 24, true)] {
        let (folder, count) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
        let arranger = Arranger {
            schema: &schema,
            arrangement: &Arrangement {
                partitioning: Some(partitioning.clone()),
                clustering: Vec::from_iter(clustered.then(|| "name".into())),
                ..Arrangement::default()
            },
            memory_bytes,
            new_file: &|| folder.path().join(count.fetch_add(1, Relaxed).to_string()),
            check: &|| Ok(()),
        };
        // One input keeps its order where there is no clustering.
        let inputs = rows.chunks(if clustered { 1700 } else { rows.len() }).collect();
        let batches =
            |rows: &[Row]| Vec::from_iter(rows.chunks(300).map(|it| Ok(batch(&schema, it))));
        let files = arranger.arrange(inputs, |rows| batches(rows).into_iter()).unwrap();

        let mut expected = Vec::from_iter(partitions.values().cloned());
        let mut found = Vec::from_iter(files.iter().map(read));
        if clustered {
            expected.iter_mut().for_each(|rows| rows.sort_by_key(|row| (row.1.clone(), row.0)));
            // Rows with the same name have no order.
            let ties = found.iter_mut().flat_map(|rows| rows.chunk_by_mut(|a, b| a.1 == b.1));
            ties.for_each(<[Row]>::sort);
        }
        assert!(found == expected, "{memory_bytes} bytes");
        assert_eq!(folder.path().read_dir().unwrap().count(), expected.len());
    }
}

#[test]
fn values_of_every_kind_and_their_nulls_stay_with_their_rows() {
    let flat =
        "key:INTEGER,b:BOOLEAN,f:FLOAT,n:NUMERIC,big:BIGNUMERIC,s:STRING,y:BYTES,d:DATE,t:TIME";
    for columns in [flat, &format!("{flat},list:INTEGER:REPEATED")] {
        let schema = Schema::parse_inline(columns).unwrap();
        let mut decoder = JsonDecoder::new(&schema, true, true, None).unwrap();
        let mut random = fastrand::Rng::with_seed(3);
        for key in (0..3000).map(|row| row * 7919 % 3001) {
            // One row is longer than any buffer.
            let text = "é".repeat(if key == 9 { 200_000 } else { key % 40 });
            let members = [
                format!(r#""b":{}"#, key % 3 == 0),
                format!(r#""f":{key}.25"#),
                format!(r#""n":"-{key}.5""#),
                format!(r#""big":"{key}e30""#),
                format!(r#""s":"{text}""#),
                format!(r#""y":"{key:04}""#),
                format!(r#""d":"{}-02-03""#, 1000 + key),
                format!(r#""t":"10:11:12.{key}""#),
                format!(r#""list":[{key},1]"#),
            ];
            let kept = members.into_iter().filter(|_| key == 9 || random.u8(..4) > 0);
            let members = Vec::from_iter(kept.chain([format!(r#""key":{key}"#)]));
            decoder.push(&format!("{{{}}}", members.join(","))).unwrap();
        }
        let rows = decoder.take_batch().unwrap();

        let folder = tempfile::tempdir().unwrap();
        let arranger = Arranger {
            schema: &schema,
            arrangement: &Arrangement { clustering: vec!["key".into()], ..Arrangement::default() },
            memory_bytes: 50_000,
            new_file: &|| folder.path().join("file"),
            check: &|| Ok(()),
        };
        let batches =
            |first: usize| (0..6).map(move |it| first + 250 * it).map(|at| Ok(rows.slice(at, 250)));
        let [file] = arranger.arrange(vec![0, 1500], batches).unwrap().try_into().unwrap();

        let found = ParquetRecordBatchReader::try_new(File::open(file.path).unwrap(), 512).unwrap();
        let found = Vec::from_iter(found.map(Result::unwrap));
        let found = concat_batches(&found[0].schema(), &found).unwrap();
        let order = sort_to_indices(rows.column(0), None, None).unwrap();
        for (given, found) in rows.columns().iter().zip(found.columns()) {
            let found = cast(found, given.data_type()).unwrap();
            assert!(*found == *take(given, &order, None).unwrap(), "{}", given.data_type());
        }
    }
}
