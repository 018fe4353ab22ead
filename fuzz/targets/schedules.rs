//! Schedules and templates. Run times only ever move forward.
#![no_main]

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loadbay_schedule::{SqlTemplate, Template, Timetable};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    // The evening before the clocks go back.
    let origin: Timestamp = "2024-10-26T22:00:00Z".parse().unwrap();
    let templates = [text.parse::<Template>(), text.parse().map(|it: SqlTemplate| it.text)];
    for template in templates.into_iter().flatten() {
        let _ = template.expand(&origin.to_zoned_datetime(zone.clone()));
    }
    if let Ok(recurrence) = text.parse() {
        let timetable = Timetable { recurrence, zone, origin };
        timetable.recurrence.shortest_gap();
        let times = Vec::from_iter(timetable.times_from(origin).take(4));
        assert!(times.is_sorted_by(|a, b| a < b) && times.iter().all(|time| *time >= origin));
    }
});
