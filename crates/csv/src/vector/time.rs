//! Kernels for dates and times in their ISO spellings.

use super::lanes::{Lanes, ZEROS, eight_digits, first_bytes, non_digits, text};

/// The length of `YYYY-MM-DD HH:MM:SS`.
const DATE_TIME_LEN: u64 = 19;
const MICROS: i64 = 1_000_000;

#[inline(always)]
pub(super) fn dates(lanes: &mut Lanes<'_>, values: &mut Vec<i64>) {
    lanes.convert(
        values,
        |_| [0, 8],
        #[inline(always)]
        |[year_month, day], len| {
            let (days, sure) = days(year_month, day);
            (days.into(), sure & (len == 10))
        },
    );
}

#[inline(always)]
pub(super) fn times(lanes: &mut Lanes<'_>, values: &mut Vec<i64>) {
    lanes.convert(
        values,
        |_| [0, 8],
        #[inline(always)]
        |[clock, rest], len| {
            let (seconds, clock_sure) = seconds(clock);
            let (micros, fraction_sure) = fraction(rest, len.wrapping_sub(8));
            (i64::from(seconds) * MICROS + micros, clock_sure & fraction_sure)
        },
    );
}

/// DATETIME, or with `zoned` TIMESTAMP.
#[inline(always)]
pub(super) fn date_times(lanes: &mut Lanes<'_>, zoned: bool, values: &mut Vec<i64>) {
    if u64::from(lanes.longest) <= DATE_TIME_LEN {
        return lanes.convert(
            values,
            |_| [0, 8, 11],
            #[inline(always)]
            |words, len| {
                let (seconds, sure) = date_time(words);
                (seconds * MICROS, sure & (len == DATE_TIME_LEN))
            },
        );
    }
    lanes.convert(
        values,
        |len| [0, 8, 11, 19, len.saturating_sub(8)],
        #[inline(always)]
        |[year_month, day, clock, rest, tail], len| {
            let (seconds, civil_sure) = date_time([year_month, day, clock]);
            let (zone_len, offset) = zone(tail);
            let (micros, fraction_sure) =
                fraction(rest, len.wrapping_sub(DATE_TIME_LEN + zone_len));
            // An offset could move a time in the first or last year out of range.
            let year = year_month & 0xFFFF_FFFF;
            let in_range = (offset == 0) | (year != text(b"0001")) & (year != text(b"9999"));
            let sure = civil_sure & fraction_sure & in_range & (zoned | (zone_len == 0));
            ((seconds - offset) * MICROS + micros, sure)
        },
    );
}

#[inline(always)]
fn date_time([year_month, day, clock]: [u64; 3]) -> (i64, bool) {
    let ((days, date_sure), (seconds, clock_sure)) = (days(year_month, day), seconds(clock));
    let between = day >> 16 & 0xFF;
    let sure = date_sure & clock_sure & ((between == text(b" ")) | (between == text(b"T")));
    (i64::from(days) * 86_400 + i64::from(seconds), sure)
}

/// Compares a word with a pattern in which `0` stands for any digit. In the result, each byte
/// holds the two-digit number that starts there.
#[inline(always)]
fn pairs(word: u64, pattern: &[u8]) -> (u64, bool) {
    let digits = first_bytes(word ^ text(pattern), pattern.len() as u64);
    let literals = non_digits(first_bytes(text(pattern) ^ ZEROS, pattern.len() as u64));
    let colons = (literals >> 7) * 0xFF;
    (digits.wrapping_mul(10).wrapping_add(digits >> 8), non_digits(digits) | digits & colons == 0)
}

#[inline(always)]
fn byte(word: u64, index: u32) -> u32 {
    (word >> (8 * index)) as u32 & 0xFF
}

#[inline(always)]
fn days(year_month: u64, day: u64) -> (i32, bool) {
    let ((head, head_sure), (day, day_sure)) = (pairs(year_month, b"0000-00-"), pairs(day, b"00"));
    let (century, in_century, month, day) =
        (byte(head, 0), byte(head, 2), byte(head, 5), byte(day, 0));
    let year = century * 100 + in_century;
    let leap = if in_century == 0 { century } else { in_century } % 4 == 0;
    let length = if month == 2 { 28 + u32::from(leap) } else { 30 + (month ^ month >> 3) % 2 };
    let exists = (year != 0) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < length);

    // Years that start in March put the leap day last. The multipliers divide by 100 and by 5.
    let (year, month) =
        if month > 2 { (year, month - 3) } else { (year.wrapping_sub(1), month + 9) };
    let year = year & 0x7FFF;
    let centuries = (year * 5243) >> 19;
    let days = year * 365 + year / 4 - centuries + centuries / 4 + ((month * 979 + 15) >> 5) + day;
    (days.cast_signed() - 719_469, head_sure & day_sure & exists)
}

#[inline(always)]
fn seconds(clock: u64) -> (u32, bool) {
    let (clock, sure) = pairs(clock, b"00:00:00");
    let (hour, minute, second) = (byte(clock, 0), byte(clock, 3), byte(clock, 6));
    (hour * 3600 + minute * 60 + second, sure & (hour < 24) & (minute < 60) & (second < 60))
}

/// Microseconds from the first `len` bytes: nothing, or a point and one to six digits.
#[inline(always)]
fn fraction(word: u64, len: u64) -> (i64, bool) {
    let digits = first_bytes(word ^ text(b".0000000"), len);
    let sure = (len != 1) & (len <= 7) & (digits & 0xFF == 0) & (non_digits(digits) == 0);
    (eight_digits(digits << 8).cast_signed(), sure)
}

/// The length and the offset in seconds of the zone that ends `tail`, both 0 if there is none.
#[inline(always)]
fn zone(tail: u64) -> (u64, i64) {
    let is_sign = |byte: u32| (byte == u32::from(b'+')) | (byte == u32::from(b'-'));
    // `+HH` is read as `+HH:00`.
    let short = is_sign(byte(tail, 5));
    let offset = if short { tail >> 40 | text(b"\0\0\0:00") } else { tail >> 16 };
    let (clock, digits_sure) = pairs(offset >> 8, b"00:00");
    let (hours, minutes) = (byte(clock, 0), byte(clock, 3));
    let seconds = i64::from(hours * 3600 + minutes * 60);
    let seconds = if byte(offset, 0) == u32::from(b'-') { -seconds } else { seconds };

    let numeric = is_sign(byte(offset, 0)) & digits_sure & (hours < 14) & (minutes < 60);
    let named = if tail >> 32 == text(b" UTC") { 4 } else { u64::from(tail >> 56 == text(b"Z")) };
    if numeric { (if short { 3 } else { 6 }, seconds) } else { (named, 0) }
}
