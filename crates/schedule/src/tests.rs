use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::{Pattern, Recurrence, SqlTemplate, Template, Timetable};

fn time(text: &str) -> Timestamp {
    text.replace(' ', "T").parse().unwrap()
}

fn timetable(schedule: &str, zone: &str, origin: Timestamp) -> Timetable {
    Timetable { recurrence: schedule.parse().unwrap(), zone: TimeZone::get(zone).unwrap(), origin }
}

/// `expected` lists the first run times from `start` on, in UTC.
#[track_caller]
fn check(schedule: &str, zone: &str, start: &str, expected: &[&str]) {
    let start = time(&format!("{start}Z"));
    let timetable = timetable(schedule, zone, start);
    let times = timetable.times_from(start).take(expected.len());
    assert_eq!(Vec::from_iter(times.map(|it| it.strftime("%F %R").to_string())), expected);
}

#[test]
#[rustfmt::skip]
fn bigquerys_forms() {
    // A Monday.
    let check = |schedule, expected: &[&str]| check(schedule, "UTC", "2024-01-01 10:20", expected);
    check("every 6 hours", &["2024-01-01 10:20", "2024-01-01 16:20"]);
    check("Every Monday 09:00", &["2024-01-08 09:00", "2024-01-15 09:00"]);
    check("every mon 23:30", &["2024-01-01 23:30", "2024-01-08 23:30"]);
    check("every day 03:00", &["2024-01-02 03:00", "2024-01-03 03:00"]);
    check("every 12 hours on tue, fri", &["2024-01-02 10:20", "2024-01-02 22:20", "2024-01-05 10:20"]);
    check("1st,3rd monday of month 15:30", &["2024-01-01 15:30", "2024-01-15 15:30", "2024-02-05 15:30"]);
    check("every wed,fri of feb,jun 13:15", &["2024-02-02 13:15", "2024-02-07 13:15"]);
    check("first sunday of quarter 00:00", &["2024-01-07 00:00", "2024-04-07 00:00"]);
    check("1,15 of month 09:00", &["2024-01-15 09:00", "2024-02-01 09:00"]);
    check("every 2 hours from 10:00 to 14:00", &["2024-01-01 12:00", "2024-01-01 14:00", "2024-01-02 10:00"]);
    check("every 90 mins from 23:00 to 01:00", &["2024-01-01 23:00", "2024-01-02 00:30", "2024-01-02 23:00"]);
    check("every 8 hours synchronized", &["2024-01-01 16:00", "2024-01-02 00:00"]);
}

#[test]
#[rustfmt::skip]
fn crons_forms() {
    let check = |schedule, expected: &[&str]| check(schedule, "UTC", "2024-01-01 10:20", expected);
    check("*/25 9-10 * * *", &["2024-01-01 10:25", "2024-01-01 10:50", "2024-01-02 09:00"]);
    check("0 0 * * 6-7", &["2024-01-06 00:00", "2024-01-07 00:00", "2024-01-13 00:00"]);
    check("0 0 * * sat-sun", &["2024-01-06 00:00", "2024-01-07 00:00", "2024-01-13 00:00"]);
    check("5 4 * MAR mon-tue", &["2024-03-04 04:05", "2024-03-05 04:05", "2024-03-11 04:05"]);
    // With both a day and a weekday, either will do.
    check("0 0 3 * fri", &["2024-01-03 00:00", "2024-01-05 00:00"]);
    check("@monthly", &["2024-02-01 00:00", "2024-03-01 00:00"]);
}

#[test]
#[rustfmt::skip]
fn month_ends() {
    let check = |schedule, expected: &[&str]| check(schedule, "UTC", "2024-01-31 10:20", expected);
    check("31 of month 09:00", &["2024-03-31 09:00", "2024-05-31 09:00"]);
    check("0 23 L * *", &["2024-01-31 23:00", "2024-02-29 23:00", "2024-03-31 23:00", "2024-04-30 23:00"]);
    check("29 of feb 00:00", &["2024-02-29 00:00", "2028-02-29 00:00"]);
    check("5th thursday of feb 00:00", &["2024-02-29 00:00", "2052-02-29 00:00"]);
    let never = timetable("30 of feb 00:00", "UTC", Timestamp::UNIX_EPOCH);
    assert_eq!(never.times_from(Timestamp::UNIX_EPOCH).next(), None);
}

/// New York's clocks went from 02:00 to 03:00 on 2024-03-10, and from 02:00 to 01:00 on 11-03.
#[test]
#[rustfmt::skip]
fn daylight_saving() {
    let check = |schedule, start, expected: &[&str]| check(schedule, "America/New_York", start, expected);
    check("every day 02:30", "2024-03-09 00:00", &["2024-03-09 07:30", "2024-03-10 07:30", "2024-03-11 06:30"]);
    check("30 2,3 * * *", "2024-03-10 00:00", &["2024-03-10 07:30", "2024-03-11 06:30"]);
    check("30 1 * * *", "2024-11-02 00:00", &["2024-11-02 05:30", "2024-11-03 05:30", "2024-11-04 06:30"]);
    check("30 * * * *", "2024-11-03 05:00", &["2024-11-03 05:30", "2024-11-03 06:30", "2024-11-03 07:30"]);
    check("30 * * * *", "2024-03-10 06:00", &["2024-03-10 06:30", "2024-03-10 07:30", "2024-03-10 08:30"]);
    check("every 12 hours", "2024-03-10 00:00", &["2024-03-10 00:00", "2024-03-10 12:00"]);
    // 23:30 and midnight in New York, once on each date.
    check("every 24 hours", "2024-03-10 04:30", &["2024-03-10 04:30", "2024-03-11 03:30"]);
    check("every 24 hours", "2024-11-03 04:00", &["2024-11-03 04:00", "2024-11-04 05:00"]);
    check("every 2 days", "2024-11-03 06:30", &["2024-11-03 06:30", "2024-11-05 06:30"]);
}

#[test]
fn the_last_missed_time_is_found_without_visiting_the_others() {
    let (start, end) = (time("1990-01-01 00:00Z"), time("2024-05-06 07:08:09.5Z"));
    let last = |schedule, start| timetable(schedule, "UTC", start).last_between(start, end);
    assert_eq!(last("every second", start), Some(time("2024-05-06 07:08:09Z")));
    assert_eq!(last("29 of feb 12:00", start), Some(time("2024-02-29 12:00Z")));
    assert_eq!(last("29 of feb 12:00", time("2024-03-01 00:00Z")), None);
}

#[test]
fn mistakes_are_named() {
    for (schedule, words) in [
        ("", "expected a form"),
        ("every 0 minutes", "`0` is not a whole number above 0"),
        ("every mondays 09:00", "`mondays` is not a day of the week"),
        ("every day 24:00", "`24:00` is not a time"),
        ("32 of month 00:00", "`32` is not a day of the month"),
        ("every 7 hours synchronized", "must divide 24 hours"),
        ("* * * *", "five fields"),
        ("60 * * * *", "`60` is not a valid minute"),
        ("*/0 * * * *", "`*/0` is not a valid minute"),
        ("0 5-2 * * *", "`5-2` is not a valid hour"),
    ] {
        let message = schedule.parse::<Recurrence>().unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

fn run_time() -> ZonedDateTime {
    time("2018-02-15 00:01Z").to_zoned_datetime(TimeZone::UTC)
}

#[test]
fn templates() {
    let expand = |text: &str| text.parse::<Template>().and_then(|it| it.expand(&run_time())).ok();
    for (text, expected) in [
        ("t${run_date}", "t$20180215"),
        (r#"t_{run_time-1h|"%Y%m%d"}"#, "t_20180214"),
        (r#"t_{run_time+1.5h|"%Y%m%d%H"}"#, "t_2018021501"),
        (r#"{run_time+1m37s|"%H\|%M%S"}"#, "00|0237"),
        (r"\{run_date\}", "{run_date}"),
    ] {
        assert_eq!(expand(text).as_deref(), Some(expected));
    }
    for text in ["{run_day}", "{run_time}", r#"{run_time+1d|"%d"}"#, r#"{run_time+1s1h|"%d"}"#] {
        assert_eq!(expand(text), None, "{text}");
    }
}

#[test]
fn only_the_names_and_uris_of_sql_are_expanded() {
    let sql =
        r#"d.t_{run_date} `u${run_date}` 'gs://b/{run_time|"%Y"}' '\'{run_date}' -- @run_date"#;
    let parsed: SqlTemplate = sql.parse().unwrap();
    assert_eq!(
        parsed.text.expand(&run_time()).unwrap(),
        r"d.t_20180215 `u$20180215` 'gs://b/2018' '\'{run_date}' -- @run_date"
    );
    assert!(!parsed.has_parameter);
    let has_parameter = |sql: &str| sql.parse::<SqlTemplate>().unwrap().has_parameter;
    assert!(has_parameter("SELECT /* é */ @RUN_TIME"));
    assert!(!has_parameter("SELECT @run_times, '''it's @run_time'''"));
}

#[test]
fn no_wildcard_crosses_a_slash() {
    let pattern = Pattern("in/*/a*b*.csv");
    assert_eq!(pattern.prefix(), "in/");
    assert!(pattern.matches("in/x/ab.csv") && pattern.matches("in/x/a-b-b.csv"));
    assert!(!pattern.matches("in/x/y/ab.csv") && !pattern.matches("in/x/a.csv"));
    assert!(!Pattern("ab*ba").matches("aba"));
}
