//! The vector reader agrees with the scalar one, whatever the block size and thread count.

use fastrand::Rng;
use loadbay_csv::{Dialect, Encoding, NullMarkers, Options};
use loadbay_schema::{ConversionRules, OnFraction, OnKeyOutOfRange, OnNotANumber, Schema};

use crate::generate::{pick, value};
use crate::harness::{Case, Event};

const TYPES: &[&str] = &[
    "STRING",
    "STRING(4)",
    "BYTES",
    "INT64",
    "FLOAT64",
    "NUMERIC",
    "NUMERIC(6,2)",
    "NUMERIC(25,3)",
    "BIGNUMERIC",
    "BIGNUMERIC(20,12)",
    "BOOL",
    "DATE",
    "TIME",
    "DATETIME",
    "TIMESTAMP",
    "JSON",
];

fn options(rng: &mut Rng) -> Options {
    let markers: &[&str] = pick(
        rng,
        &[
            &[][..],
            &[],
            &[],
            &["NA"],
            &["", "NA", "0"],
            &["\"", "é"],
            &["long enough to fill a word"],
        ],
    );
    Options {
        dialect: Dialect {
            delimiter: pick(rng, &[b',', b',', b',', b',', 0xA9]),
            quote: pick(rng, &[Some(b'"'), Some(b'"'), Some(b'"'), None]),
            quoted_newlines: rng.bool(),
        },
        encoding: pick(rng, &[Encoding::Utf8, Encoding::Utf8, Encoding::Latin1]),
        allow_jagged_rows: rng.bool(),
        ignore_unknown_values: rng.bool(),
        null_markers: NullMarkers::new(
            &markers.iter().map(|&marker| marker.into()).collect::<Vec<_>>(),
        ),
        preserve_control_characters: rng.u8(..4) == 0,
        exact: rng.u8(..4) == 0,
        skip_empty_rows: rng.bool(),
        null_words: rng.bool(),
        rules: ConversionRules {
            on_fraction: pick(rng, &[OnFraction::Abort, OnFraction::Floor]),
            on_not_a_number: pick(rng, &[OnNotANumber::Abort, OnNotANumber::Null]),
            on_key_out_of_range: pick(
                rng,
                &[None, None, Some(OnKeyOutOfRange::Clamp), Some(OnKeyOutOfRange::Null)],
            ),
        },
        ..Options::default()
    }
}

fn schema(rng: &mut Rng, types: &[&str], most: usize) -> Schema {
    let column = |index| {
        format!(
            "c{index}:{}:{}",
            pick(&mut rng.fork(), types),
            if rng.u8(..8) == 0 { "REQUIRED" } else { "NULLABLE" }
        )
    };
    let columns: Vec<_> = (0..most).map(column).collect();
    Schema::parse_inline(&columns[..rng.usize(1..=most)].join(",")).unwrap()
}

fn blocks_and_threads(rng: &mut Rng) -> [(usize, usize); 3] {
    [(1 << 20, 1), (rng.usize(1..=8), rng.usize(1..=2)), (rng.usize(9..200), rng.usize(1..=4))]
}

fn count_rows(events: &[Event]) -> usize {
    events.iter().filter(|event| matches!(event, Event::Row(_))).count()
}

#[test]
fn on_any_mix_of_quotes_separators_and_line_ends() {
    let pieces: &[&[u8]] = &[
        b"\"",
        b"\"",
        b"\"\"",
        b",",
        b",",
        b",\"",
        b"\",",
        b"\n",
        b"\n",
        b"\r\n",
        b"\r",
        b"a",
        b"1",
        b"NA",
        b"\0",
        b"\xC3\xA9",
        b"\xFF",
        b"sixteen more too",
    ];
    let (mut rows, mut events) = (0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let common: Vec<_> = pieces.iter().copied().filter(|_| rng.u8(..4) > 0).collect();
        let mut file = || (0..rng.usize(..120)).flat_map(|_| pick(rng, &common)).copied().collect();
        let files = (0..1 + seed % 3).map(|_| file()).collect();
        let case = Case {
            files,
            schema: schema(rng, &["STRING", "STRING", "INT64"], 3),
            options: options(rng),
            only: None,
        };
        let found = case.assert_agreement(&blocks_and_threads(rng));
        (rows, events) = (rows + count_rows(&found), events + found.len());
    }
    assert!(rows > events / 5 && rows < events * 4 / 5, "{rows} of {events} records were good");
}

#[test]
fn on_tables_of_every_type() {
    let (mut rows, mut events) = (0, 0);
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let (schema, options) = (schema(rng, TYPES, if seed < 300 { 4 } else { 9 }), options(rng));
        let only = (seed >= 300).then(|| rng.usize(..schema.fields.len()));
        let (size, line_end) = (pick(rng, &[3, 6, 14, 22]), pick(rng, &["\n", "\r\n", "\r"]));
        let mut text = Vec::new();
        for _ in 0..rng.usize(..100) {
            for (index, field) in schema.fields.iter().enumerate() {
                text.extend((index > 0).then_some(options.dialect.delimiter));
                let value = if rng.u8(..12) == 0 {
                    pick(rng, &["", "NA"]).into()
                } else {
                    value(rng, field.ty, size)
                };
                let quoted = value.contains(['"', ',', '\n']) || seed % 4 == 0;
                text.extend(
                    if quoted { format!("\"{}\"", value.replace('"', "\"\"")) } else { value }
                        .bytes(),
                );
            }
            text.extend(line_end.bytes());
        }
        let found = Case { files: vec![text], schema, options, only }
            .assert_agreement(&blocks_and_threads(rng));
        (rows, events) = (rows + count_rows(&found), events + found.len());
    }
    assert!(rows > events / 5, "{rows} of {events} records were good");
}

#[test]
fn on_every_spelling_near_those_that_kernels_take() {
    for (seed, ty) in TYPES.iter().enumerate() {
        for size in [5, 8, 13, 16, 19, 24] {
            let rng = &mut Rng::with_seed(seed as u64);
            let mut case = Case::new("", &format!("c:{ty}"), Options::default());
            let ty = case.schema.fields[0].ty;
            // Fields beyond the size would send the whole column to a wider kernel.
            let fits = |text: &String| size > 16 || text.len() <= size || text.contains(':');
            let lines: Vec<_> = (0..1500).map(|_| value(rng, ty, size)).filter(fits).collect();
            case.files[0] = lines.join("\n").into();
            case.assert_agreement(&[(1 << 20, 1)]);
        }
    }
}

/// The standard library is the independent judge here. Halfway cases are where rounding goes wrong.
#[test]
fn floats_are_correctly_rounded() {
    let rng = &mut Rng::with_seed(7);
    let mut lines = Vec::new();
    for _ in 0..5000 {
        let value = (rng.f64() + 0.1) * 10f64.powi(rng.i32(-3..18));
        let halfway = (rng.u64(1 << 52..1 << 53) * 2 + 1) as i128;
        let places = rng.u32(..4);
        let scaled = (halfway * 5i128.pow(places) + rng.i128(-1..=1)).to_string();
        let (whole, fraction) = scaled.split_at(scaled.len() - places as usize);
        let near_tie = if places == 0 { whole.into() } else { format!("{whole}.{fraction}") };
        let small = value * 10f64.powi(rng.i32(-30..10));
        lines.extend([
            format!("{small:e}"),
            format!("-{small:.*E}", rng.usize(..19)).replace("E1", "E+1"),
        ]);
        lines.extend([value.to_string(), format!("{value:.*}", rng.usize(..19)), near_tie]);
    }
    let events =
        Case::new(lines.join("\n"), "c:FLOAT64", Options::default()).assert_agreement(&[(4096, 2)]);
    assert_eq!(events.len(), lines.len());
    for (event, line) in events.iter().zip(&lines) {
        let Event::Row(row) = event else { panic!("{line}: {event:?}") };
        assert_eq!(row[0].as_ref().unwrap().parse::<f64>(), line.parse(), "{line}");
    }
}
