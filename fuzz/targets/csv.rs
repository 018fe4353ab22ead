//! Detection takes any bytes, and the vector reader agrees with the scalar one on them.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/csv/tests/it/harness.rs"]
mod harness;

use loadbay_csv::detect::{Given, sniff};
use loadbay_csv::{Encoding, Options};

const TYPES: [&str; 12] = [
    "STRING",
    "STRING(4)",
    "BYTES",
    "INT64",
    "FLOAT64",
    "NUMERIC",
    "BIGNUMERIC",
    "BOOL",
    "DATE",
    "TIME",
    "DATETIME",
    "TIMESTAMP",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[switches, types, block_bytes, ref text @ ..] = input else { return };
    let switch = |bit: u8| switches >> bit & 1 == 1;
    let encoding = if switch(0) { Encoding::Latin1 } else { Encoding::Utf8 };
    let given = Given { quoted_newlines: Some(switch(1)), ..Given::default() };
    let options = Options {
        dialect: sniff(text, switch(2), encoding, given).dialect,
        encoding,
        allow_jagged_rows: switch(3),
        ignore_unknown_values: switch(4),
        exact: switch(5),
        skip_empty_rows: switch(6),
        null_words: switch(7),
        ..Options::default()
    };
    let mut schema = format!("a:{}", TYPES[usize::from(types & 15) % TYPES.len()]);
    if let Some(second) = TYPES.get(usize::from(types >> 4)) {
        schema += &format!(",b:{second}");
    }
    let case = harness::Case::new(text, &schema, options);
    // Broken gzip is an error of the file, and has no rows to compare.
    if case.specified().is_ok() {
        case.assert_agreement(&[(usize::from(block_bytes) + 1, 1)]);
    }
});
