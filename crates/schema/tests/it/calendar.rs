use jiff::civil::{DateTime, date};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use loadbay_schema::calendar::*;
use loadbay_schema::text::parse_time_zone;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

fn micros(text: &str) -> i64 {
    text.parse::<DateTime>().unwrap().duration_since(EPOCH).as_micros() as i64
}

#[test]
fn the_ends_of_every_month_agree_with_jiff() {
    for (year, month) in (-1..=9999).flat_map(|year| (1..=12).map(move |month| (year, month))) {
        let first = date(year as i16, month as i8, 1);
        let days = (first.duration_since(EPOCH.date()).as_secs() / 86_400) as i32;
        let length = first.days_in_month() as u32;
        assert_eq!(days_in_month(year, month), length);
        for day in [1, length] {
            let days = days + day as i32 - 1;
            assert_eq!(days_from_civil(year, month, day), days);
            assert_eq!(civil_from_days(days), (year, month, day));
            assert_eq!(checked_days_from_civil(year, month, day), (year > 0).then_some(days));
        }
        assert_eq!(checked_days_from_civil(year, month, length + 1), None);
    }
}

#[test]
fn ranges_span_the_years_1_to_9999() {
    assert_eq!((MIN_DATE, MAX_DATE), (-719_162, 2_932_896));
    assert_eq!(MIN_TIMESTAMP, micros("0001-01-01"));
    assert_eq!(MAX_TIMESTAMP, micros("9999-12-31 23:59:59.999999"));
}

#[test]
fn zones_agree_with_jiff() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["America/Los_Angeles", "Australia/Lord_Howe", "Pacific/Apia", "Europe/Dublin"] {
        let zone = TimeZone::get(name).unwrap();
        let changes = zone.following(Timestamp::MIN).take(200);
        let mut centres: Vec<_> =
            changes.map(|change| change.timestamp().as_microsecond()).collect();
        centres.extend((0..200).map(|_| random.i64(MIN_TIMESTAMP..micros("9999-12-01"))));
        for centre in centres {
            for _ in 0..20 {
                let near = centre + random.i64(-15 * MICROS_PER_HOUR..15 * MICROS_PER_HOUR);
                let clock = zone.to_datetime(Timestamp::from_microsecond(near).unwrap());
                let civil = clock.duration_since(EPOCH).as_micros() as i64;
                assert_eq!(instant_to_civil(near, &zone), civil, "{name} {near}");
                let instant = zone.to_timestamp(EPOCH + SignedDuration::from_micros(near)).unwrap();
                assert_eq!(
                    civil_to_instant(near, &zone),
                    instant.as_microsecond(),
                    "{name} {near}"
                );
            }
        }
    }
}

#[test]
fn skipped_times_move_forward_and_repeated_times_are_the_earlier() {
    let zone = TimeZone::get("America/Los_Angeles").unwrap();
    assert_eq!(civil_to_instant(micros("2024-03-10 02:30"), &zone), micros("2024-03-10 10:30"));
    assert_eq!(civil_to_instant(micros("2024-11-03 01:30"), &zone), micros("2024-11-03 08:30"));
}

#[test]
fn zones_work_on_the_last_day() {
    // Sydney keeps summer time in December.
    let zone = TimeZone::get("Australia/Sydney").unwrap();
    assert_eq!(instant_to_civil(MAX_TIMESTAMP, &zone), MAX_TIMESTAMP + 11 * MICROS_PER_HOUR);
    assert_eq!(civil_to_instant(MAX_TIMESTAMP, &zone), MAX_TIMESTAMP - 11 * MICROS_PER_HOUR);
    assert!(!in_range(instant_to_civil(i64::MAX, &zone)));
    assert!(!in_range(civil_to_instant(i64::MIN, &zone)));
}

#[test]
fn zones_are_names_or_offsets() {
    for (text, minutes) in [
        ("UTC", 0),
        ("Etc/UTC", 0),
        ("-08:00", -480),
        ("-8:15", -495),
        ("+3:00", 180),
        ("-7", -420),
        ("+0530", 330),
        ("UTC+14", 840),
        ("-00:30", -30),
        ("Asia/Kolkata", 330),
    ] {
        let offset = parse_time_zone(text).unwrap().to_offset(Timestamp::UNIX_EPOCH);
        assert_eq!(offset, Offset::from_seconds(minutes * 60).unwrap(), "{text}");
    }
    for text in
        ["", "Z", "8", "+", "+14:01", "+1:60", "+05:", "+053", "Mars/Olympus", "Etc/Unknown"]
    {
        assert_eq!(parse_time_zone(text), None, "{text}");
    }
}
