//! Spells values a column at a time, and a value that recurs only once.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, MAX_INLINE_VIEW_LEN};
use arrow::datatypes::{Date32Type, Decimal128Type, Float64Type, Int64Type};
use loadbay_csv::Dialect;
use loadbay_csv::repair::push_field;
use loadbay_schema::text::{TextOut, Value, value_at, write_value};
use loadbay_schema::{Field, Type};

use super::{Style, json};
use crate::arrays::as_bytes;

/// Room for the spellings that are remembered. When it is full, all are forgotten.
const MEMO_BYTES: usize = 256 << 10;
const MEMO_BITS: u32 = 14;
/// A column whose values were mostly new this many times running does without the memo, until
/// the count wraps around.
const MAX_POOR_TURNS: u8 = 8;

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Csv(Dialect),
    Json,
    Styled(&'static dyn Style),
}

/// The cells of some rows.
#[derive(Default)]
pub(super) struct Cells {
    /// Starts with the room for remembered spellings.
    pub(super) text: Vec<u8>,
    /// Where each is in `text`, a column after another. That of a NULL is empty.
    pub(super) places: Vec<Range<usize>>,
    memo: Vec<Spelling>,
    memo_bytes: usize,
    /// One for each column.
    poor_turns: Vec<u8>,
}

#[derive(Clone, Default)]
struct Spelling {
    value: Option<(Type, u64, u64)>,
    place: (u32, u32),
}

impl Cells {
    /// Makes way for other rows.
    pub(super) fn clear(&mut self) {
        self.places.clear();
        self.text.resize(MEMO_BYTES, 0);
        if self.memo.is_empty() || self.memo_bytes > MEMO_BYTES * 15 / 16 {
            self.memo_bytes = 0;
            self.memo.clear();
            self.memo.resize(1 << MEMO_BITS, Spelling::default());
        }
    }

    pub(super) fn add_column(&mut self, field: &Field, array: &ArrayRef, syntax: Syntax) {
        let ty = field.ty;
        match ty {
            _ if field.is_nested() => {
                for row in 0..array.len() {
                    let start = self.text.len();
                    match syntax {
                        Syntax::Styled(style) => style.nested(array, row, field, &mut self.text),
                        _ => json::push_column(&mut self.text, field, array, row),
                    }
                    self.places.push(start..self.text.len());
                }
            }
            Type::Int64 => {
                let values = array.as_primitive::<Int64Type>().values().iter();
                self.add(array, ty, syntax, values.map(|&it| (Some(it as u128), Value::Int(it))));
            }
            Type::Float64 => {
                let values = array.as_primitive::<Float64Type>().values().iter();
                let keyed = |&it: &f64| (Some(it.to_bits().into()), Value::Float(it));
                self.add(array, ty, syntax, values.map(keyed));
            }
            Type::Numeric => {
                let values = array.as_primitive::<Decimal128Type>().values().iter();
                let keyed = |&it| (Some(it as u128), Value::Numeric(it));
                self.add(array, ty, syntax, values.map(keyed));
            }
            Type::Date => {
                let values = array.as_primitive::<Date32Type>().values().iter();
                let keyed = |&it| (Some(it as u128), Value::Int(i64::from(it)));
                self.add(array, ty, syntax, values.map(keyed));
            }
            Type::Time | Type::DateTime | Type::Timestamp => {
                let data = array.to_data();
                let values = data.buffer::<i64>(0)[..array.len()].iter();
                self.add(array, ty, syntax, values.map(|&it| (None, Value::Int(it))));
            }
            Type::Bool => {
                let values = array.as_boolean().values().iter();
                self.add(array, ty, syntax, values.map(|it| (Some(it.into()), Value::Bool(it))));
            }
            Type::BigNumeric => {
                let value = |row| value_at(array, row).unwrap_or(Value::Bool(false));
                self.add(array, ty, syntax, (0..array.len()).map(|row| (None, value(row))));
            }
            _ => {
                let texts = as_bytes(array);
                // A view of a short text holds all of it.
                let keyed = |(row, &view): (usize, &u128)| {
                    let is_inline = view as u32 <= MAX_INLINE_VIEW_LEN;
                    (is_inline.then_some(view), Value::Bytes(texts.value(row).into()))
                };
                self.add(array, ty, syntax, texts.views().iter().enumerate().map(keyed));
            }
        }
    }

    /// `values` has one for each row, NULL or not, with a key that identifies it if it may recur.
    fn add<'v>(
        &mut self,
        array: &ArrayRef,
        ty: Type,
        syntax: Syntax,
        values: impl Iterator<Item = (Option<u128>, Value<'v>)>,
    ) {
        let Self { text, places, memo, memo_bytes, poor_turns } = self;
        let memo: &mut [_; 1 << MEMO_BITS] = memo.first_chunk_mut().expect("`clear` has made it");
        let column = places.len() / array.len();
        poor_turns.resize(poor_turns.len().max(column + 1), 0);
        let (uses_memo, mut known_values) = (poor_turns[column] < MAX_POOR_TURNS, 0);
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        places.extend(values.enumerate().map(|(row, (key, value))| {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                return 0..0;
            }
            let Some(key) = key.filter(|_| uses_memo) else {
                return spell(text, &value, ty, syntax);
            };
            let (low, high) = (key as u64, (key >> 64) as u64);
            let mixed = (low ^ low >> 32 ^ high.rotate_left(21)).wrapping_add((ty as u64) << 12);
            let hash = mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - MEMO_BITS);
            let known = &mut memo[hash as usize];
            if known.value == Some((ty, low, high)) {
                known_values += 1;
                return known.place.0 as usize..known.place.1 as usize;
            }
            let place = spell(text, &value, ty, syntax);
            let (start, end) = (*memo_bytes, *memo_bytes + place.len());
            if end <= MEMO_BYTES {
                text.copy_within(place.clone(), start);
                *known =
                    Spelling { value: Some((ty, low, high)), place: (start as u32, end as u32) };
                *memo_bytes = end;
            }
            place
        }));
        let paid = 2 * known_values >= array.len() - array.null_count();
        poor_turns[column] = if paid { 0 } else { poor_turns[column].wrapping_add(1) };
    }
}

#[inline(always)]
fn spell(out: &mut Vec<u8>, value: &Value<'_>, ty: Type, syntax: Syntax) -> Range<usize> {
    let start = out.len();
    match (syntax, value) {
        (Syntax::Styled(style), _) => style.value(value, ty, out),
        (Syntax::Json, _) => json::push_value(out, value, ty),
        // The empty string is quoted, which sets it apart from NULL.
        (Syntax::Csv(dialect), Value::Bytes(text)) if ty != Type::Bytes || text.is_empty() => {
            push_field(out, text, true, dialect);
        }
        (Syntax::Csv(Dialect { delimiter: b',' | b';' | b'\t' | b'|', .. }), _) => {
            push_text(out, value, ty);
        }
        (Syntax::Csv(dialect), _) => {
            let mut spelled = Vec::new();
            push_text(&mut spelled, value, ty);
            push_field(out, &spelled, true, dialect);
        }
    }
    start..out.len()
}

/// A value's text in an extract. Unless it is text itself, it holds none of the usual delimiters.
#[inline(always)]
pub fn push_text(out: &mut impl TextOut, value: &Value<'_>, ty: Type) {
    write_value(value, ty, out);
    if ty == Type::Timestamp {
        out.push_text(" UTC");
    }
}
