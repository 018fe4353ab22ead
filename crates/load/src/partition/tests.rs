use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, StringViewArray};
use arrow::datatypes::Int64Type;
use loadbay_schema::{Arrangement, Partitioning, Schema, StoredFile};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use super::Arranger;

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
        let name = "shared prefix, ".repeat(random.usize(..3)) + &random.u16(..).to_string();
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
        if clustered {
            expected.iter_mut().for_each(|rows| rows.sort_by_key(|row| (row.1.clone(), row.0)));
        }
        assert!(Vec::from_iter(files.iter().map(read)) == expected, "{memory_bytes} bytes");
        assert_eq!(folder.path().read_dir().unwrap().count(), expected.len());
    }
}
