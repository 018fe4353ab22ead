//! BigQuery's syntax, which is App Engine's.

use std::collections::BTreeSet;

use crate::recurrence::{DAY, Days, Parsed, Set, Times, month, weekday};

const FORMS: &str = "expected a form such as `every 6 hours`, `every monday 09:00`, \
                     `1st,3rd monday of month 15:30` or `30 2 * * *`";

pub(crate) fn parse(words: &[&str]) -> Parsed<(Days, Times)> {
    match words {
        ["every", unit, rest @ ..] if *unit != "day" && seconds(unit).is_some() => {
            interval("1", unit, rest)
        }
        ["every", count, unit, rest @ ..] if seconds(unit).is_some() => interval(count, unit, rest),
        ["every", "day", rest @ ..] => on_days(Days::ALL, rest),
        ["every", names, rest @ ..] if !names.starts_with(|c: char| c.is_ascii_digit()) => {
            on_days(Days { weekdays: weekdays(names)?, ..Days::ALL }, rest)
        }
        [numbers, "of", ..] => {
            let day = |word: &str| word.parse().ok().filter(|day| (1..=31).contains(day));
            let of_month = list(numbers, "a day of the month", day)?;
            on_days(Days { of_month, ..Days::ALL }, &words[1..])
        }
        [ordinals, names, rest @ ..] if ordinals.split(',').next().and_then(ordinal).is_some() => {
            let ordinals = list(ordinals, "one of 1st to 5th", ordinal)?;
            on_days(Days { ordinals, weekdays: weekdays(names)?, ..Days::ALL }, rest)
        }
        _ => Err(FORMS.into()),
    }
}

fn interval(count: &str, unit: &str, rest: &[&str]) -> Parsed<(Days, Times)> {
    let step = count.parse::<u32>().ok().filter(|&count| count > 0).zip(seconds(unit));
    let (count, unit) = step.ok_or_else(|| format!("`{count}` is not a whole number above 0"))?;
    let step = i64::from(count) * unit;
    let (days, window) = match rest {
        ["on", names, window @ ..] | [window @ .., "on", names] => {
            (Days { weekdays: weekdays(names)?, ..Days::ALL }, window)
        }
        window => (Days::ALL, window),
    };
    let (from, length) = match window {
        [] => return Ok((days, Times::Elapsed(step))),
        ["synchronized"] if DAY % step == 0 => (0, DAY - 1),
        ["synchronized"] => return Err("a synchronized interval must divide 24 hours".into()),
        ["from", from, "to", to] => (time(from)?, (time(to)? - time(from)?).rem_euclid(DAY)),
        _ => {
            return Err("only `on DAYS`, `from HH:MM to HH:MM` or `synchronized` may follow".into());
        }
    };
    let times = BTreeSet::from_iter((0..=length / step).map(|index| (from + index * step) % DAY));
    Ok((days, Times::Clock(times.into_iter().collect())))
}

/// Reads `[of MONTHS] [HH:MM]`.
fn on_days(days: Days, rest: &[&str]) -> Parsed<(Days, Times)> {
    let (months, rest) = match rest {
        ["of", "month", rest @ ..] => (Set::ALL, rest),
        ["of", "quarter", rest @ ..] => (Set::from_iter([1, 4, 7, 10]), rest),
        ["of", names, rest @ ..] => (list(names, "a month", month)?, rest),
        rest => (Set::ALL, rest),
    };
    let time = match rest {
        [] => 0,
        [text] => time(text)?,
        _ => return Err(FORMS.into()),
    };
    Ok((Days { months, ..days }, Times::Clock(vec![time])))
}

fn list(text: &str, what: &str, read: impl Fn(&str) -> Option<u8>) -> Parsed<Set> {
    text.split(',')
        .map(|word| read(word).ok_or_else(|| format!("`{word}` is not {what}")))
        .collect()
}

fn weekdays(text: &str) -> Parsed<Set> {
    list(text, "a day of the week", weekday)
}

fn ordinal(word: &str) -> Option<u8> {
    let short = ["1st", "2nd", "3rd", "4th", "5th"];
    let long = ["first", "second", "third", "fourth", "fifth"];
    (1..)
        .zip(short.into_iter().zip(long))
        .find(|(_, it)| word == it.0 || word == it.1)
        .map(|it| it.0)
}

fn seconds(unit: &str) -> Option<i64> {
    match unit.strip_suffix('s').unwrap_or(unit) {
        "second" | "sec" => Some(1),
        "minute" | "min" => Some(60),
        "hour" => Some(3600),
        "day" => Some(DAY),
        _ => None,
    }
}

/// The second of the day.
fn time(text: &str) -> Parsed<i64> {
    let below = |text: &str, end| text.parse::<u8>().ok().filter(|&it| it < end).map(i64::from);
    let parts = text.split_once(':').filter(|(_, minutes)| minutes.len() == 2);
    let time =
        parts.and_then(|(hours, minutes)| Some(below(hours, 24)? * 60 + below(minutes, 60)?));
    time.map(|minutes| minutes * 60).ok_or_else(|| format!("`{text}` is not a time such as 09:00"))
}
