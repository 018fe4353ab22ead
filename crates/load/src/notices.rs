//! Puts what was guessed, skipped or changed into words.

use loadbay_csv::detect::{Doubt, Header};
use loadbay_csv::{Change, Input, Layout};
use loadbay_schema::text::{DateOrder, DecimalMark};
use loadbay_schema::{ConversionRules, Schema, Type};

use crate::columns::ColumnSet;
use crate::plan::{Columns, Load};
use crate::shape::{Shape, is_all_words};

/// How many columns a notice lists.
const MAX_LISTED: usize = 12;

pub(crate) fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A count with its noun, as in `1 row` and `1,000 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    let mut text = count(number, noun);
    let digits = number.checked_ilog10().unwrap_or(0) as usize + 1;
    (3..digits).step_by(3).for_each(|behind| text.insert(digits - behind, ','));
    text
}

pub(crate) fn list(items: impl IntoIterator<Item = String>) -> Option<String> {
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() > MAX_LISTED {
        let more = items.split_off(MAX_LISTED - 1).len();
        return Some(format!("{} and {more} more", items.join(", ")));
    }
    (!items.is_empty()).then(|| items.join(", "))
}

/// Files of the same form give the same words, which are shown once.
pub(crate) fn about_file(
    load: &Load,
    input: &Input,
    shape: &Shape,
    layout: &Layout,
) -> Vec<String> {
    let config = &load.config;
    let mut found = Vec::new();
    if input.encoding() != load.options.encoding {
        found.push(format!("{} text", input.encoding().name()));
    }
    let mut notices = Vec::new();
    if let Some(sniffed) = shape.sniffed.as_ref().filter(|sniffed| sniffed.greatest_width > 0) {
        let mut add = |holds: bool, text: &str| found.extend(holds.then(|| text.to_owned()));
        let delimiter = match shape.dialect.delimiter {
            _ if sniffed.usual_width == 1 => "one column".into(),
            b',' => "commas".into(),
            b';' => "semicolons".into(),
            b'\t' => "tabs".into(),
            b'|' => "pipes".into(),
            other => format!("the delimiter {:?}", char::from(other)),
        };
        add(config.field_delimiter.is_none(), &delimiter);
        add(config.quote.is_none() && shape.dialect.quote == Some(b'\''), "single quotes");
        add(
            config.allow_quoted_newlines.is_none() && sniffed.has_quoted_newlines,
            "quoted line breaks",
        );
        add(shape.spare_fields(layout.width()) > 0, "a delimiter at the end of each line");
        if config.skip_leading_rows.is_none() {
            add(shape.header.is_some(), &format!("a header on line {}", shape.first_line));
            add(shape.header.is_none(), "no header");
            let guessed_columns = matches!(load.columns, Columns::Detected);
            if guessed_columns && shape.header.is_some() && sniffed.header == Header::Likely {
                notices.push("Nothing tells the first row from the others, so the header is a guess. If it is data, use --skip_leading_rows=0.".into());
            } else if shape.header.is_none()
                && (sniffed.header == Header::Evident || is_all_words(&sniffed.first_row))
            {
                notices.push(format!(
                    "Line {} was read as data. If it is a header, use --skip_leading_rows={0}.",
                    shape.first_line
                ));
            }
        }
    }
    let after_first = shape.header.as_ref().and_then(|header| header.get(1..)).unwrap_or_default();
    if !after_first.is_empty() && after_first.iter().all(|name| name.starts_with(' ')) {
        notices.push("A space follows each delimiter. Text values keep it.".into());
    }
    notices.splice(..0, list(found).map(|found| format!("Detected {found}.")));
    let absent = layout.columns().filter(|(_, position)| position.is_none());
    notices.extend(list(absent.map(|(field, _)| field.name.clone())).map(|absent| {
        format!("{} lacks {absent}; loaded as NULL.", input.name().unwrap_or("The input"))
    }));
    notices
}

pub(crate) fn about_columns(load: &Load, columns: &ColumnSet) -> Vec<String> {
    if matches!(load.columns, Columns::Given(_)) && !load.repairs() {
        return Vec::new();
    }
    let known = columns.known;
    let mut notices = Vec::new();
    let new = || columns.plans[known..].iter().map(|plan| &plan.field);
    let typed = new().map(|field| format!("{} {}", field.name, field.ty.api_name()));
    notices.extend(list(typed).map(|typed| format!("Detected columns: {typed}.")));
    let renamed = new()
        .filter_map(|field| Some(format!("{:?} to {}", field.description.as_ref()?, field.name)));
    notices.extend(list(renamed).map(|renamed| format!("Renamed {renamed}.")));

    let text = (known..columns.plans.len())
        .filter(|&column| columns.plans[column].field.ty == Type::String);
    let misfits = text.filter_map(|column| {
        Some(format!(
            "{} because of {}",
            columns.plans[column].field.name,
            columns.misfits.describe(column)?
        ))
    });
    notices.extend(list(misfits).map(|misfits| format!("Kept as STRING: {misfits}.")));
    let wide = new().filter(|field| matches!(field.ty, Type::Numeric | Type::BigNumeric));
    notices.extend(list(wide.map(|field| field.name.clone())).map(|names| {
        format!("More digits than INTEGER or FLOAT would keep: {names}. A schema can still ask for FLOAT.")
    }));

    let mut tell = |test: &dyn Fn(usize) -> bool, words: &dyn Fn(String) -> String| {
        let names = (0..columns.plans.len()).filter(|&column| test(column));
        notices
            .extend(list(names.map(|column| columns.plans[column].field.name.clone())).map(words));
    };
    let spelling = |column: usize| columns.plans[column].spelling.unwrap_or_default();
    tell(
        &|column| {
            spelling(column).mark == DecimalMark::Comma && load.options.decimal_mark.is_none()
        },
        &|names| format!("Read with a decimal comma, and points between thousands: {names}."),
    );
    for (order, words) in [(DateOrder::DayFirst, "day"), (DateOrder::MonthFirst, "month")] {
        tell(
            &|column| spelling(column).order == Some(order) && load.options.date_order.is_none(),
            &|names| format!("Read with the {words} first: {names}."),
        );
    }
    for doubt in [
        Doubt::DecimalMark,
        Doubt::DateOrder,
        Doubt::ShortYear,
        Doubt::LeadingZeros,
        Doubt::LongIntegers,
        Doubt::Seconds,
    ] {
        let (problem, remedy) = match doubt {
            Doubt::DecimalMark => (
                "nothing in the file shows whether 1,234 or 1.234 is a thousand or a fraction",
                "--decimal_separator=. or --decimal_separator=, settles it",
            ),
            Doubt::DateOrder => (
                "nothing in the file shows whether the day or the month comes first",
                "--date_order=DMY or --date_order=MDY settles it, as does --date_format",
            ),
            Doubt::ShortYear => (
                "years have two digits",
                "--date_format or --timestamp_format settles it, with RR for the year",
            ),
            Doubt::LeadingZeros => (
                "numbers have leading zeros, which the table's type drops",
                "a STRING column would keep them",
            ),
            Doubt::LongIntegers => (
                "whole numbers have more than 15 digits, which FLOAT may round",
                "a NUMERIC column would keep them",
            ),
            Doubt::Seconds => (
                "plain numbers are read as seconds since 1970",
                "--timestamp_format reads them otherwise",
            ),
        };
        for (as_text, outcome) in [(true, "Kept as STRING"), (false, "In the table's type")] {
            let is_text = |column: usize| columns.plans[column].field.ty == Type::String;
            tell(
                &|column| {
                    columns.doubts.get(column) == Some(&Some(doubt)) && is_text(column) == as_text
                },
                &|names| {
                    format!(
                        "{outcome}: {names}; {problem}. {}{}.",
                        remedy[..1].to_uppercase(),
                        &remedy[1..]
                    )
                },
            );
        }
    }
    notices
}

/// `counts` holds, in order, how often each change was made in each column.
pub(crate) fn about_changes(schema: &Schema, counts: &[((Change, u32), u64)]) -> Vec<String> {
    let describe = |group: &[((Change, u32), u64)]| {
        let total = count(group.iter().map(|(_, count)| count).sum(), "value");
        let key_range = format!("outside the key range 0 to {}", ConversionRules::MAX_KEY);
        let what = match group[0].0.0 {
            Change::Deferred | Change::Respelled | Change::Lost(_) => return None,
            Change::WordAsNull => format!("Read {total} such as NA or NULL as NULL"),
            Change::NotANumberAsNull => format!("Loaded {total} as NULL for not being a number"),
            Change::Floored => format!("Rounded {total} down to an integer"),
            Change::KeyClamped => format!("Clamped {total} {key_range}"),
            Change::KeyAsNull => format!("Loaded {total} {key_range} as NULL"),
        };
        let columns = group.iter().map(|((_, column), count)| {
            format!("{} ({count})", schema.fields[*column as usize].name)
        });
        Some(format!("{what}: {}.", list(columns)?))
    };
    counts.chunk_by(|a, b| a.0.0 == b.0.0).filter_map(describe).collect()
}
