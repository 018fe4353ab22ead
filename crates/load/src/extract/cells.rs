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

/// Spellings are forgotten when they add up to this, so that they stay in the cache.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MEMO_BITS: u32 = 14;

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Csv(Dialect),
    Json,
    Styled(&'static dyn Style),
}

/// The cells of some rows.
#[derive(Default)]
pub(super) struct Cells {
    pub(super) text: Vec<u8>,
    /// Where each is in `text`, a column after another. That of a NULL is empty.
    pub(super) places: Vec<Range<usize>>,
    memo: Vec<Spelling>,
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
        if self.memo.is_empty() || self.text.len() > MAX_TEXT_BYTES {
            self.text.clear();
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
        let Self { text, places, memo } = self;
        let memo: &mut [_; 1 << MEMO_BITS] = memo.first_chunk_mut().expect("`clear` has made it");
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        places.extend(values.enumerate().map(|(row, (key, value))| {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                return 0..0;
            }
            let Some(key) = key.filter(|_| text.len() < 2 * MAX_TEXT_BYTES) else {
                return spell(text, &value, ty, syntax);
            };
            let (low, high) = (key as u64, (key >> 64) as u64);
            let mixed = (low ^ low >> 32 ^ high.rotate_left(21)).wrapping_add((ty as u64) << 12);
            let hash = mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - MEMO_BITS);
            let known = &mut memo[hash as usize];
            if known.value != Some((ty, low, high)) {
                let Range { start, end } = spell(text, &value, ty, syntax);
                *known =
                    Spelling { value: Some((ty, low, high)), place: (start as u32, end as u32) };
            }
            known.place.0 as usize..known.place.1 as usize
        }));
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
