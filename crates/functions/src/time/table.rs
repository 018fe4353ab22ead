//! The functions of dates, times, intervals and ranges, by name.

use loadbay_schema::Type;
use loadbay_schema::calendar::{MICROS_PER_DAY, MICROS_PER_SECOND};
use loadbay_schema::text::Value;

use super::arithmetic::{self, Direction, difference, last_day, sequence, truncate};
use super::convert::{self, current, from_text, from_unix, to_civil, to_timestamp, to_unix};
use super::values::Micros;
use super::{bucket, interval, pattern, range};
use crate::signature::Param::{Any, ArrayOf, Exactly, Keyword, RangeOf, RangeOfAny, Step};
use crate::signature::{
    BOOL, DATE, DATETIME, Function, INT64, INTERVAL, Invocation, JSON, Named, Overload, Param,
    STRING, TIME, TIMESTAMP, build, kernel, only, rewrite, take,
};
use crate::{Fallible, Typed, cast, json};

const PART: Param = Keyword("PART");
const TEXT: Param = Exactly(Type::String);

fn add(call: Invocation<'_>) -> Fallible<Typed> {
    arithmetic::shift(call, Direction::Forward)
}

fn subtract(call: Invocation<'_>) -> Fallible<Typed> {
    arithmetic::shift(call, Direction::Back)
}

fn now(call: Invocation<'_>) -> Fallible<Typed> {
    Ok(Typed::constant(Some(Value::Int(call.environment.now)), Type::Timestamp))
}

fn to_string(call: Invocation<'_>) -> Fallible<Typed> {
    let [moment] = take(call.args);
    cast(moment, &call.returns, false)
}

fn split_range(call: Invocation<'_>) -> Fallible<Typed> {
    let returns = call.args[0].ty.clone().array();
    Ok(Invocation { returns, ..call }.kernel(range::split))
}

/// One operation's overloads. A function takes several of them and lists its own type first, which
/// is what a string literal is read as.
struct ByType {
    date: Overload,
    datetime: Overload,
    timestamp: Overload,
    time: Overload,
}

const ADD: ByType = shifts(add);
const SUBTRACT: ByType = shifts(subtract);

const fn shifts(shift: fn(Invocation<'_>) -> Fallible<Typed>) -> ByType {
    ByType {
        date: build(&[DATE, Step], DATE, shift),
        datetime: build(&[DATETIME, Step], DATETIME, shift),
        timestamp: build(&[TIMESTAMP, Step], TIMESTAMP, shift),
        time: build(&[TIME, Step], TIME, shift),
    }
}

const DIFF: ByType = ByType {
    date: build(&[DATE, DATE, PART], INT64, difference),
    datetime: build(&[DATETIME, DATETIME, PART], INT64, difference),
    timestamp: build(&[TIMESTAMP, TIMESTAMP, PART], INT64, difference),
    time: build(&[TIME, TIME, PART], INT64, difference),
};

const TRUNC: ByType = ByType {
    date: build(&[DATE, PART], DATE, truncate),
    datetime: build(&[DATETIME, PART], DATETIME, truncate),
    timestamp: build(&[TIMESTAMP, PART, STRING], TIMESTAMP, truncate).optional(1),
    time: build(&[TIME, PART], TIME, truncate),
};

const FORMAT: ByType = ByType {
    date: kernel(&[STRING, DATE], STRING, pattern::format),
    datetime: kernel(&[STRING, DATETIME], STRING, pattern::format),
    timestamp: kernel(&[STRING, TIMESTAMP, STRING], STRING, pattern::format).optional(1),
    time: kernel(&[STRING, TIME], STRING, pattern::format),
};

const DATE_BUCKET: Overload = kernel(&[DATE, INTERVAL, DATE], DATE, bucket::start).optional(1);
const DATETIME_BUCKET: Overload =
    kernel(&[DATETIME, INTERVAL, DATETIME], DATETIME, bucket::start).optional(1);
const TIMESTAMP_BUCKET: Overload =
    kernel(&[TIMESTAMP, INTERVAL, TIMESTAMP], TIMESTAMP, bucket::start).optional(1);

const fn field(name: &'static str) -> Named {
    Named { name, ty: Type::Int64, default: "0" }
}

const INTERVAL_FIELDS: &[Named] =
    &[field("year"), field("month"), field("day"), field("hour"), field("minute"), field("second")];

pub(crate) static FUNCTIONS: &[Function] = &[
    Function {
        name: "CURRENT_DATE",
        summary: "The date when the statement began, in a time zone or UTC.",
        overloads: &[build(&[STRING], DATE, current).optional(1)],
    },
    Function {
        name: "CURRENT_DATETIME",
        summary: "The date and time when the statement began, in a time zone or UTC.",
        overloads: &[build(&[STRING], DATETIME, current).optional(1)],
    },
    Function {
        name: "CURRENT_TIME",
        summary: "The time of day when the statement began, in a time zone or UTC.",
        overloads: &[build(&[STRING], TIME, current).optional(1)],
    },
    Function {
        name: "CURRENT_TIMESTAMP",
        summary: "When the statement began.",
        overloads: &[build(&[], TIMESTAMP, now)],
    },
    Function {
        name: "DATE",
        summary: "The date of a moment, in a time zone or UTC; or of a year, month and day.",
        overloads: &[
            kernel(&[TIMESTAMP, STRING], DATE, to_civil).optional(1),
            kernel(&[DATETIME], DATE, to_civil),
            rewrite(&[DATE], DATE, only),
            kernel(&[TEXT], DATE, |call| from_text(call, Type::Timestamp)),
            kernel(&[INT64; 3], DATE, |call| call.map(convert::date_of)),
        ],
    },
    Function {
        name: "DATETIME",
        summary: "The date and time of a timestamp, in a time zone or UTC; or from its parts.",
        overloads: &[
            kernel(&[TIMESTAMP, STRING], DATETIME, to_civil).optional(1),
            rewrite(&[DATETIME], DATETIME, only),
            kernel(&[DATE, TIME], DATETIME, |call| {
                call.map(|(Micros(date), Micros(time))| Ok(date + time))
            }),
            kernel(&[TEXT], DATETIME, |call| from_text(call, Type::DateTime)),
            kernel(&[INT64; 6], DATETIME, convert::datetime_from_parts),
        ],
    },
    Function {
        name: "DATETIME_ADD",
        summary: "Later by a number of parts. A day that the month lacks becomes its last.",
        overloads: &[ADD.datetime, ADD.timestamp],
    },
    Function {
        name: "DATETIME_BUCKET",
        summary: "The start of its bucket of a width, counted from an origin or 1950.",
        overloads: &[DATETIME_BUCKET, TIMESTAMP_BUCKET],
    },
    Function {
        name: "DATETIME_DIFF",
        summary: "How many starts of a part lie after the second and up to the first.",
        overloads: &[DIFF.datetime, DIFF.timestamp],
    },
    Function {
        name: "DATETIME_SUB",
        summary: "Earlier by a number of parts. A day that the month lacks becomes its last.",
        overloads: &[SUBTRACT.datetime, SUBTRACT.timestamp],
    },
    Function {
        name: "DATETIME_TRUNC",
        summary: "The start of the part that holds it.",
        overloads: &[TRUNC.datetime, TRUNC.timestamp],
    },
    Function {
        name: "DATE_ADD",
        summary: "Later by a number of parts. A day that the month lacks becomes its last.",
        overloads: &[ADD.date, ADD.datetime, ADD.timestamp],
    },
    Function {
        name: "DATE_BUCKET",
        summary: "The start of its bucket of a width, counted from an origin or 1950.",
        overloads: &[DATE_BUCKET, DATETIME_BUCKET, TIMESTAMP_BUCKET],
    },
    Function {
        name: "DATE_DIFF",
        summary: "How many starts of a part lie after the second and up to the first.",
        overloads: &[DIFF.date, DIFF.datetime, DIFF.timestamp],
    },
    Function {
        name: "DATE_FROM_UNIX_DATE",
        summary: "The date so many days after 1970-01-01.",
        overloads: &[kernel(&[INT64], DATE, |call| from_unix(call, MICROS_PER_DAY))],
    },
    Function {
        name: "DATE_SUB",
        summary: "Earlier by a number of parts. A day that the month lacks becomes its last.",
        overloads: &[SUBTRACT.date, SUBTRACT.datetime, SUBTRACT.timestamp],
    },
    Function {
        name: "DATE_TRUNC",
        summary: "The start of the part that holds it.",
        overloads: &[TRUNC.date, TRUNC.datetime, TRUNC.timestamp],
    },
    Function {
        name: "FORMAT_DATE",
        summary: "As text, by a pattern such as `'%d.%m.%Y'`.",
        overloads: &[FORMAT.date, FORMAT.datetime, FORMAT.timestamp],
    },
    Function {
        name: "FORMAT_DATETIME",
        summary: "As text, by a pattern such as `'%F %T'`.",
        overloads: &[FORMAT.datetime, FORMAT.timestamp],
    },
    Function {
        name: "FORMAT_TIME",
        summary: "As text, by a pattern such as `'%H:%M'`.",
        overloads: &[FORMAT.time],
    },
    Function {
        name: "FORMAT_TIMESTAMP",
        summary: "As text, by a pattern such as `'%F %T%Ez'`.",
        overloads: &[FORMAT.timestamp, FORMAT.datetime],
    },
    Function {
        name: "GENERATE_DATE_ARRAY",
        summary: "The dates from a start to an end, a day or the given step apart.",
        overloads: &[build(&[DATE, DATE, Step], ArrayOf(Type::Date), sequence).optional(1)],
    },
    Function {
        name: "GENERATE_RANGE_ARRAY",
        summary: "A range cut into steps. A shorter last one is kept unless the third argument is FALSE.",
        overloads: &[build(
            &[RangeOfAny, INTERVAL, BOOL],
            Param::Described("ARRAY<RANGE<T>>"),
            split_range,
        )
        .optional(1)],
    },
    Function {
        name: "GENERATE_TIMESTAMP_ARRAY",
        summary: "The timestamps from a start to an end, a step apart.",
        overloads: &[build(&[TIMESTAMP, TIMESTAMP, Step], ArrayOf(Type::Timestamp), sequence)],
    },
    Function {
        name: "JUSTIFY_DAYS",
        summary: "With every 30 days as a month.",
        overloads: &[kernel(&[INTERVAL], INTERVAL, |call| call.map(interval::justify_days))],
    },
    Function {
        name: "JUSTIFY_HOURS",
        summary: "With every 24 hours as a day.",
        overloads: &[kernel(&[INTERVAL], INTERVAL, |call| call.map(interval::justify_hours))],
    },
    Function {
        name: "JUSTIFY_INTERVAL",
        summary: "With every 24 hours as a day and every 30 days as a month.",
        overloads: &[kernel(&[INTERVAL], INTERVAL, |call| call.map(interval::justify))],
    },
    Function {
        name: "LAST_DAY",
        summary: "The last day of its month, or of another part.",
        overloads: &[
            build(&[DATE, PART], DATE, last_day).optional(1),
            build(&[DATETIME, PART], DATE, last_day).optional(1),
        ],
    },
    Function {
        name: "MAKE_INTERVAL",
        summary: "An interval from its fields, each of which is 0 unless given.",
        overloads: &[kernel(&[], INTERVAL, interval::make).named(INTERVAL_FIELDS)],
    },
    Function {
        name: "PARSE_DATE",
        summary: "From text, by a pattern such as `'%d.%m.%Y'`.",
        overloads: &[kernel(&[STRING; 2], DATE, pattern::parse)],
    },
    Function {
        name: "PARSE_DATETIME",
        summary: "From text, by a pattern such as `'%F %T'`.",
        overloads: &[kernel(&[STRING; 2], DATETIME, pattern::parse)],
    },
    Function {
        name: "PARSE_TIME",
        summary: "From text, by a pattern such as `'%H:%M'`.",
        overloads: &[kernel(&[STRING; 2], TIME, pattern::parse)],
    },
    Function {
        name: "PARSE_TIMESTAMP",
        summary: "From text, by a pattern such as `'%F %T%Ez'`.",
        overloads: &[kernel(&[STRING; 3], TIMESTAMP, pattern::parse).optional(1)],
    },
    Function {
        name: "RANGE",
        summary: "From a start up to an end, which is not included. A NULL leaves that side unbounded.",
        overloads: &[
            kernel(&[DATE; 2], RangeOf(Type::Date), range::make),
            kernel(&[DATETIME; 2], RangeOf(Type::DateTime), range::make),
            kernel(&[TIMESTAMP; 2], RangeOf(Type::Timestamp), range::make),
        ],
    },
    Function {
        name: "RANGE_CONTAINS",
        summary: "Whether a range holds all of another, or a value.",
        overloads: &[
            kernel(&[RangeOfAny; 2], BOOL, range::contains_range),
            kernel(&[RangeOfAny, Any], BOOL, range::contains_moment),
        ],
    },
    Function {
        name: "RANGE_END",
        summary: "The upper bound, or NULL if there is none.",
        overloads: &[kernel(&[RangeOfAny], Any, |call| range::bound(call, |range| range.end))],
    },
    Function {
        name: "RANGE_INTERSECT",
        summary: "What two ranges share. It is an error if they do not overlap.",
        overloads: &[kernel(&[RangeOfAny; 2], RangeOfAny, range::intersect)],
    },
    Function {
        name: "RANGE_OVERLAPS",
        summary: "Whether two ranges share a value.",
        overloads: &[kernel(&[RangeOfAny; 2], BOOL, range::overlaps)],
    },
    Function {
        name: "RANGE_START",
        summary: "The lower bound, or NULL if there is none.",
        overloads: &[kernel(&[RangeOfAny], Any, |call| range::bound(call, |range| range.start))],
    },
    Function {
        name: "STRING",
        summary: "A moment as text, a timestamp in a time zone or UTC; or the content of a JSON string.",
        overloads: &[
            kernel(&[TIMESTAMP, STRING], STRING, convert::timestamp_to_text).optional(1),
            build(&[DATE], STRING, to_string),
            build(&[DATETIME], STRING, to_string),
            build(&[TIME], STRING, to_string),
            kernel(&[JSON], STRING, json::string),
        ],
    },
    Function {
        name: "TIME",
        summary: "The time of day of a moment, in a time zone or UTC; or of an hour, minute and second.",
        overloads: &[
            kernel(&[TIMESTAMP, STRING], TIME, to_civil).optional(1),
            kernel(&[DATETIME], TIME, to_civil),
            rewrite(&[TIME], TIME, only),
            kernel(&[INT64; 3], TIME, |call| call.map(convert::time_of)),
        ],
    },
    Function {
        name: "TIMESTAMP",
        summary: "The instant that a text, date or datetime names, in a time zone or UTC.",
        overloads: &[
            kernel(&[STRING, STRING], TIMESTAMP, convert::timestamp_from_text).optional(1),
            kernel(&[DATE, STRING], TIMESTAMP, to_timestamp).optional(1),
            kernel(&[DATETIME, STRING], TIMESTAMP, to_timestamp).optional(1),
            rewrite(&[TIMESTAMP], TIMESTAMP, only),
        ],
    },
    Function {
        name: "TIMESTAMP_ADD",
        summary: "Later by a number of parts. A day is 24 hours.",
        overloads: &[ADD.timestamp, ADD.datetime],
    },
    Function {
        name: "TIMESTAMP_BUCKET",
        summary: "The start of its bucket of a width, counted from an origin or 1950.",
        overloads: &[TIMESTAMP_BUCKET, DATETIME_BUCKET],
    },
    Function {
        name: "TIMESTAMP_DIFF",
        summary: "How many whole parts the first is after the second.",
        overloads: &[DIFF.timestamp, DIFF.datetime],
    },
    Function {
        name: "TIMESTAMP_MICROS",
        summary: "The instant so many microseconds after 1970 began in UTC.",
        overloads: &[kernel(&[INT64], TIMESTAMP, |call| from_unix(call, 1))],
    },
    Function {
        name: "TIMESTAMP_MILLIS",
        summary: "The instant so many milliseconds after 1970 began in UTC.",
        overloads: &[kernel(&[INT64], TIMESTAMP, |call| from_unix(call, 1000))],
    },
    Function {
        name: "TIMESTAMP_SECONDS",
        summary: "The instant so many seconds after 1970 began in UTC.",
        overloads: &[kernel(&[INT64], TIMESTAMP, |call| from_unix(call, MICROS_PER_SECOND))],
    },
    Function {
        name: "TIMESTAMP_SUB",
        summary: "Earlier by a number of parts. A day is 24 hours.",
        overloads: &[SUBTRACT.timestamp, SUBTRACT.datetime],
    },
    Function {
        name: "TIMESTAMP_TRUNC",
        summary: "The start of the part that holds it, in a time zone or UTC.",
        overloads: &[TRUNC.timestamp, TRUNC.datetime],
    },
    Function {
        name: "TIME_ADD",
        summary: "Later by a number of parts. It goes round the clock.",
        overloads: &[ADD.time],
    },
    Function {
        name: "TIME_DIFF",
        summary: "How many starts of a part lie after the second and up to the first.",
        overloads: &[DIFF.time, DIFF.timestamp],
    },
    Function {
        name: "TIME_SUB",
        summary: "Earlier by a number of parts. It goes round the clock.",
        overloads: &[SUBTRACT.time],
    },
    Function {
        name: "TIME_TRUNC",
        summary: "The start of the part that holds it.",
        overloads: &[TRUNC.time],
    },
    Function {
        name: "UNIX_DATE",
        summary: "The days since 1970-01-01.",
        overloads: &[kernel(&[DATE], INT64, |call| to_unix(call, MICROS_PER_DAY))],
    },
    Function {
        name: "UNIX_MICROS",
        summary: "The microseconds since 1970 began in UTC.",
        overloads: &[kernel(&[TIMESTAMP], INT64, |call| to_unix(call, 1))],
    },
    Function {
        name: "UNIX_MILLIS",
        summary: "The milliseconds since 1970 began in UTC, rounded down.",
        overloads: &[kernel(&[TIMESTAMP], INT64, |call| to_unix(call, 1000))],
    },
    Function {
        name: "UNIX_SECONDS",
        summary: "The seconds since 1970 began in UTC, rounded down.",
        overloads: &[kernel(&[TIMESTAMP], INT64, |call| to_unix(call, MICROS_PER_SECOND))],
    },
];
