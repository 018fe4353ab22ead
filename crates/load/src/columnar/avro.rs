//! Avro container files, a block at a time.
//!
//! `arrow-avro` decodes the records, but is shown one block at a time. Left to walk a file, it
//! takes a cut-off block for the end, and never returns from one that has too low a count.

use std::io::{self, BufReader, Read};
use std::iter;
use std::sync::Arc;

use arrow_avro::reader::{ReaderBuilder, read_header_info};
use arrow_avro::schema::SCHEMA_METADATA_KEY;
use serde_json::Value;

use super::file::SharedFile;
use super::{Batches, Damage, OpenFile, Part};

const SYNC_BYTES: u64 = 16;
/// The most that two variable-length numbers take.
const BLOCK_HEAD_BYTES: u64 = 20;

pub(super) fn open(file: SharedFile, use_logical_types: bool) -> Result<OpenFile, Damage> {
    let info = read_header_info(BufReader::new(file.at(0)))?;
    let mut schema: Value = serde_json::from_str(&info.writer_schema()?.json_string)?;
    let advice = drop_logical_types(&mut schema, use_logical_types).then_some(
        "Dates and times are loaded as INTEGER. With use_avro_logical_types they keep their types.",
    );
    let original = ReaderBuilder::new().build(BufReader::new(file.at(0)))?;
    let (schema, codec) = (schema.to_string(), original.avro_header().get("avro.codec"));
    let mut header = b"Obj\x01".to_vec();
    push_number(2, &mut header);
    for text in
        [SCHEMA_METADATA_KEY.as_bytes(), schema.as_bytes(), b"avro.codec", codec.unwrap_or(b"null")]
    {
        push_number(text.len() as u64, &mut header);
        header.extend(text);
    }
    push_number(0, &mut header);
    header.extend(info.sync());

    let schema = ReaderBuilder::new().build(header.as_slice())?.schema();
    let (header, mut position) = (Arc::<[u8]>::from(header), info.header_len());
    let parts = iter::from_fn(move || {
        (position < file.size()).then(|| {
            let part = block(&file, position, Arc::clone(&header))?;
            position += part.bytes;
            Ok(part)
        })
    });
    Ok(OpenFile { schema, parts: Box::new(parts), advice })
}

/// Leaves the logical types that BigQuery heeds. Tells whether a date or time lost its type.
fn drop_logical_types(schema: &mut Value, keeps_times: bool) -> bool {
    let mut dropped_time = false;
    if let Some(name) = schema["logicalType"].as_str().filter(|name| *name != "decimal") {
        let is_time = name == "date" || name.contains("time");
        dropped_time = is_time && !keeps_times;
        if let Some(members) = schema.as_object_mut().filter(|_| !(is_time && keeps_times)) {
            members.remove("logicalType");
        }
    }
    let children = match schema {
        Value::Array(items) => Vec::from_iter(items),
        Value::Object(members) => Vec::from_iter(members.values_mut()),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .fold(dropped_time, |any, child| any | drop_logical_types(child, keeps_times))
}

fn block(file: &SharedFile, start: u64, header: Arc<[u8]>) -> Result<Part, Damage> {
    let head = file.range(start, BLOCK_HEAD_BYTES.min(file.size() - start))?;
    let mut rest = &head[..];
    let (rows, size) = (take_number(&mut rest)?, take_number(&mut rest)?);
    let head_bytes = (head.len() - rest.len()) as u64;
    let file = file.clone();
    let read = move || -> Result<Batches, Damage> {
        let data = file.range(start + head_bytes, size + SYNC_BYTES)?;
        // With no count to stop at, what lies beyond the block's rows comes out as an error or as
        // another batch.
        let mut head = Vec::new();
        push_number(i64::MAX as u64, &mut head);
        push_number(size, &mut head);
        let stream =
            io::Cursor::new(header).chain(io::Cursor::new(head)).chain(io::Cursor::new(data));
        Ok(Box::new(ReaderBuilder::new().with_batch_size(rows.max(1) as usize).build(stream)?))
    };
    Ok(Part { rows, bytes: head_bytes + size + SYNC_BYTES, read: Box::new(read) })
}

/// Writes a zigzag-coded `long`.
fn push_number(number: u64, out: &mut Vec<u8>) {
    let mut rest = number << 1;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

/// Reads a zigzag-coded `long` that must not be negative.
fn take_number(bytes: &mut &[u8]) -> Result<u64, Damage> {
    let last = bytes.iter().take(9).position(|byte| byte & 0x80 == 0).ok_or("it ends too early")?;
    let coded = bytes[..=last].iter().rfold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7F));
    *bytes = &bytes[last + 1..];
    if coded & 1 == 0 { Ok(coded >> 1) } else { Err("a block has a negative size".into()) }
}
