//! What `clean` writes loads under BigQuery's rules, and gives the values of a load that repairs.
#![no_main]

mod rows;

use loadbay_api::{LoadConfig, Progress};
use loadbay_load::Preview;
use loadbay_load::clean::{Cleaning, Output};
use loadbay_schema::Schema;

/// The good rows. BigQuery changes carriage returns, as `clean` warns.
fn values(preview: Preview) -> Vec<Vec<Option<String>>> {
    let good = preview.rows.into_iter().filter(|row| row.error.is_none());
    let text = |cell: Option<String>| Some(cell?.replace(['\r', '\n'], ""));
    good.map(|row| row.cells.into_iter().map(text).collect()).collect()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[switches, ref text @ ..] = input else { return };
    let switch = |bit: u8| switches >> bit & 1 == 1;
    let mut config = LoadConfig {
        schema: switch(0).then(|| Schema::parse_inline("id:INT64,name,day:DATE").unwrap()),
        allow_jagged_rows: switch(1).then_some(true),
        ignore_unknown_values: switch(2).then_some(true),
        ..LoadConfig::default()
    };
    let (all_strings, mut written) = (switch(3), Vec::new());
    let cleaning = Cleaning {
        output: Output::Stream(&mut written),
        delimiter: switch(4).then_some(b';'),
        max_bytes: None,
        all_strings,
        rejects: None,
        schema_file: None,
    };
    let cleaned =
        rows::with_source(text, |sources| cleaning.run(&config, sources, &Progress::default()));
    let Some(cleaned) = cleaned.filter(|it| it.rows > 0) else { return };

    let shown = written.escape_ascii();
    let loaded = rows::read(&cleaned.load, true, &written).unwrap_or_else(|| panic!("{shown}"));
    assert_eq!(loaded.rows.iter().find_map(|row| row.error.as_ref()), None, "{shown}");
    assert_eq!(loaded.rows.len(), rows::MAX.min(cleaned.rows as usize), "{shown}");

    if !all_strings && cleaned.rows + cleaned.report.bad_records <= rows::MAX as u64 {
        (config.loadbay.detect, config.loadbay.repair) = (Some(true), Some(true));
        let repaired = rows::read(&config, false, text).unwrap();
        assert_eq!(values(loaded), values(repaired), "{shown}");
    }
});
