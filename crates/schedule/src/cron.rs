//! The five fields of a crontab.

use std::ops::RangeInclusive;

use crate::recurrence::{Days, Parsed, Set, Times, month, weekday};

/// Whether `words` are meant as cron's syntax, rightly or not.
pub(crate) fn claims(words: &[&str]) -> bool {
    let is_field = |word: &&str| word.bytes().all(|c| c.is_ascii_digit() || b"*,-/".contains(&c));
    match words {
        [word] => word.starts_with('@'),
        _ => words.len() >= 2 && words[..2].iter().all(is_field),
    }
}

pub(crate) fn parse(words: &[&str]) -> Parsed<(Days, Times)> {
    let [minutes, hours, of_month, months, weekdays] = match *words {
        ["@hourly"] => ["0", "*", "*", "*", "*"],
        ["@daily" | "@midnight"] => ["0", "0", "*", "*", "*"],
        ["@weekly"] => ["0", "0", "*", "*", "0"],
        ["@monthly"] => ["0", "0", "1", "*", "*"],
        ["@yearly" | "@annually"] => ["0", "0", "1", "1", "*"],
        _ => words.try_into().or(Err("cron has five fields: minute, hour, day, month, weekday"))?,
    };
    let unnamed = |_: &str| None;
    let last = |word: &str| (word == "l").then_some(Days::LAST);
    let days = Days {
        months: field(months, "month", 1..=12, month)?.into_iter().collect(),
        of_month: field(of_month, "day", 1..=31, last)?.into_iter().collect(),
        weekdays: field(weekdays, "weekday", 0..=7, weekday)?.iter().map(|day| day % 7).collect(),
        takes_either: !of_month.starts_with('*') && !weekdays.starts_with('*'),
        ..Days::ALL
    };
    let minutes = Set::from_iter(field(minutes, "minute", 0..=59, unnamed)?);
    let hours = Set::from_iter(field(hours, "hour", 0..=23, unnamed)?);
    let times = hours.below(24).flat_map(|hour| minutes.below(60).map(move |it| hour * 60 + it));
    Ok((days, Times::Clock(times.map(|minute| minute * 60).collect())))
}

fn field(
    text: &str,
    what: &str,
    all: RangeInclusive<u8>,
    named: impl Fn(&str) -> Option<u8>,
) -> Parsed<Vec<u8>> {
    let value =
        |word: &str| word.parse().ok().or_else(|| named(word)).filter(|it| all.contains(it));
    let item = |item: &str| {
        if let Some(value) = named(item) {
            return Some((value..=value).step_by(1));
        }
        let (range, step) = match item.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok().filter(|&step| step > 0)?)),
            None => (item, None),
        };
        let range = match range.split_once('-') {
            _ if range == "*" => all.clone(),
            // Sunday ends a range as 7.
            Some((first, last))
                if named(last) == Some(0) && what == "weekday" && value(first)? > 0 =>
            {
                value(first)?..=7
            }
            Some((first, last)) => value(first)?..=value(last)?,
            None if step.is_some() => value(range)?..=*all.end(),
            None => value(range)?..=value(range)?,
        };
        (!range.is_empty()).then(|| range.step_by(step.unwrap_or(1)))
    };
    let mut values = Vec::new();
    for text in text.split(',') {
        values.extend(item(text).ok_or_else(|| format!("`{text}` is not a valid {what}"))?);
    }
    Ok(values)
}
