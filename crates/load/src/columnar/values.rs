//! A file's plain values as those of a column. A value that would change is refused.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Decimal128Type, Decimal256Type, Float64Type, Int64Type, TimeUnit, UInt64Type, i256,
};
use loadbay_csv::{Column, Heap};
use loadbay_schema::calendar::{MAX_DATE, MAX_TIMESTAMP, MICROS_PER_DAY, MIN_DATE, MIN_TIMESTAMP};
use loadbay_schema::text::{FieldParser, value_at, write_value};
use loadbay_schema::{Field, Type};

use super::columns::is_nanoseconds;
use super::normalize::WIDE_TIMESTAMP;
use super::{ColumnarLoad, Damage};
use crate::arrays;

pub(super) type Fallible<T> = Result<T, String>;
type Converted = Result<ArrayRef, Damage>;

pub(super) struct Leaf {
    ty: Type,
    step: fn(&Self, &ArrayRef) -> Converted,
    /// Applies the column's parameters, and reads the types that are stored as canonical text.
    parser: FieldParser,
    has_length: bool,
    exact: bool,
}

impl Leaf {
    /// Fails if a column of this type takes no such values.
    pub(super) fn new(from: &DataType, column: &Field, load: &ColumnarLoad) -> Option<Self> {
        use DataType::{
            Binary, Boolean, Date32, FixedSizeBinary, Null, Time32, Time64, Timestamp, Utf8,
        };
        let step = match (from, column.ty) {
            (_, Type::Struct) => return None,
            (Null, _) | (Boolean, Type::Bool) | (Utf8, Type::String) => Self::unchanged,
            (Utf8 | Binary | FixedSizeBinary(_), Type::Bytes) => Self::unchanged,
            (Binary, Type::String) => Self::utf8,
            (Binary, Type::Geography) => Self::wkb,
            (Utf8, ty) if ty.is_canonical_text() || ty.is_temporal() => Self::parsed,
            (Date32, Type::Date) => Self::dates,
            (Time32(_) | Time64(_), Type::Time) => Self::times,
            (Timestamp(..) | &WIDE_TIMESTAMP, Type::Timestamp | Type::DateTime) => Self::times,
            (&WIDE_TIMESTAMP, _) => return None,
            (_, Type::Int64) if from.is_integer() || is_nanoseconds(from) => Self::integers,
            (_, Type::Float64) if from.is_floating() => Self::floats,
            (_, Type::Float64) if from.is_integer() => Self::integers_as_floats,
            (_, Type::Numeric | Type::BigNumeric) if from.is_integer() => Self::decimals,
            (
                DataType::Decimal128(..) | DataType::Decimal256(..),
                Type::Numeric | Type::BigNumeric | Type::String,
            ) => Self::decimals,
            _ => return None,
        };
        let (parser, has_length) =
            (FieldParser::new(column, &load.formats), column.max_length.is_some());
        Some(Self { ty: column.ty, step, parser, has_length, exact: load.exact })
    }

    pub(super) fn convert(&self, array: &ArrayRef) -> Converted {
        let array = (self.step)(self, array)?;
        if self.has_length { self.parsed(&array) } else { Ok(array) }
    }

    fn unchanged(&self, array: &ArrayRef) -> Converted {
        Ok(match self.ty {
            Type::Bytes if !array.data_type().is_null() => {
                cast(&cast(array, &DataType::Binary)?, &self.ty.arrow())?
            }
            ty => cast(array, &ty.arrow())?,
        })
    }

    fn utf8(&self, array: &ArrayRef) -> Converted {
        let texts = arrays::as_bytes(&cast(array, &DataType::BinaryView)?).to_string_view();
        Ok(Arc::new(texts.map_err(|_| "The bytes are not valid UTF-8")?))
    }

    fn wkb(&self, array: &ArrayRef) -> Converted {
        self.by_text(array, |row, hex| {
            for byte in array.as_binary::<i32>().value(row) {
                let _ = write!(hex, "{byte:02x}");
            }
        })
    }

    fn parsed(&self, array: &ArrayRef) -> Converted {
        self.by_text(array, |row, text| {
            value_at(array, row).iter().for_each(|value| write_value(value, self.ty, text));
        })
    }

    /// Reads what `write` makes of each value as a CSV load would.
    fn by_text(&self, array: &ArrayRef, write: impl Fn(usize, &mut String)) -> Converted {
        let (mut column, mut heap, mut text) =
            (Column::new(self.ty), Heap::default(), String::new());
        for row in 0..array.len() {
            text.clear();
            let value = array.is_valid(row).then(|| {
                write(row, &mut text);
                self.parser.parse(&text)
            });
            column.push(value.transpose()?, &mut heap);
        }
        Ok(arrays::to_array(&column, self.ty, &heap)?)
    }

    fn integers(&self, array: &ArrayRef) -> Converted {
        let Some(unsigned) = array.as_primitive_opt::<UInt64Type>() else {
            return Ok(cast(array, &DataType::Int64)?);
        };
        let narrow =
            |it| i64::try_from(it).map_err(|_| format!("Value {it} is out of range of INT64"));
        Ok(Arc::new(unsigned.try_unary::<_, Int64Type, _>(narrow)?))
    }

    fn integers_as_floats(&self, array: &ArrayRef) -> Converted {
        let widen = |it: i64| match it as f64 {
            float if self.exact || float as i128 == i128::from(it) => Ok(float),
            _ => Err(format!("Value {it} has more digits than FLOAT64 can store")),
        };
        Ok(Arc::new(
            self.integers(array)?
                .as_primitive::<Int64Type>()
                .try_unary::<_, Float64Type, _>(widen)?,
        ))
    }

    /// Gives every NaN the same bits, so that they sort and group together.
    fn floats(&self, array: &ArrayRef) -> Converted {
        let floats = cast(array, &DataType::Float64)?;
        let same_nan = |it: f64| if it.is_nan() { f64::NAN } else { it };
        Ok(Arc::new(floats.as_primitive::<Float64Type>().unary::<_, Float64Type>(same_nan)))
    }

    fn dates(&self, array: &ArrayRef) -> Converted {
        let days = cast(array, &DataType::Int64)?;
        let range = i64::from(MIN_DATE)..=i64::from(MAX_DATE);
        match days.as_primitive::<Int64Type>().iter().flatten().find(|day| !range.contains(day)) {
            Some(day) => {
                Err(format!("Value {day} (days since 1970-01-01) is out of range of DATE").into())
            }
            None => Ok(Arc::clone(array)),
        }
    }

    fn times(&self, array: &ArrayRef) -> Converted {
        let (name, (least, greatest)) = match self.ty {
            Type::Time => ("TIME", (0, MICROS_PER_DAY - 1)),
            ty => (ty.sql_name(), (MIN_TIMESTAMP, MAX_TIMESTAMP)),
        };
        let (unit, factor) = match array.data_type() {
            DataType::Timestamp(unit, _) | DataType::Time32(unit) | DataType::Time64(unit) => {
                match unit {
                    TimeUnit::Second => ("seconds", Some(1_000_000)),
                    TimeUnit::Millisecond => ("milliseconds", Some(1000)),
                    TimeUnit::Microsecond => ("microseconds", Some(1)),
                    TimeUnit::Nanosecond => ("nanoseconds", None),
                }
            }
            _ => ("nanoseconds", None),
        };
        let to_micros = |count: i128| {
            let micros = match factor {
                Some(factor) => count * factor,
                None if self.exact || count % 1000 == 0 => count.div_euclid(1000),
                None => {
                    return Err(format!(
                        "Value {count} ({unit}) has digits beyond microseconds, which {name} cannot store"
                    ));
                }
            };
            let micros = i64::try_from(micros).ok().filter(|it| (least..=greatest).contains(it));
            micros.ok_or_else(|| format!("Value {count} ({unit}) is out of range of {name}"))
        };
        let micros: Int64Array = match array.as_primitive_opt::<Decimal128Type>() {
            Some(wide) => wide.try_unary(to_micros)?,
            None => cast(array, &DataType::Int64)?
                .as_primitive::<Int64Type>()
                .try_unary(|it| to_micros(it.into()))?,
        };
        Ok(arrays::reinterpret(micros, self.ty)?)
    }

    fn decimals(&self, array: &ArrayRef) -> Converted {
        let (array, scale) = match *array.data_type() {
            DataType::Decimal128(_, scale) | DataType::Decimal256(_, scale) => {
                (Arc::clone(array), scale.try_into()?)
            }
            _ => (cast(array, &DataType::Decimal128(38, 0))?, 0_u32),
        };
        let narrow = array.as_primitive_opt::<Decimal128Type>();
        if let Some(units) = narrow.and_then(|units| self.plain_numerics(units, scale)) {
            return Ok(Arc::new(units));
        }
        self.by_text(&array, |row, text| {
            let units = match narrow {
                Some(units) => i256::from_i128(units.value(row)),
                None => array.as_primitive::<Decimal256Type>().value(row),
            };
            let (digits, scale) = (units.to_string(), scale as usize);
            let (sign, digits) = digits.split_at(usize::from(units.is_negative()));
            let _ = write!(text, "{sign}{digits:0>width$}", width = scale + 1);
            if scale > 0 {
                text.insert(text.len() - scale, '.');
            }
        })
    }

    /// The quick way, for when no digit can be lost and every value is in range.
    fn plain_numerics(&self, units: &Decimal128Array, scale: u32) -> Option<Decimal128Array> {
        if self.ty != Type::Numeric || !self.parser.reads_standard_form() {
            return None;
        }
        let factor = 10_i128.pow(9_u32.checked_sub(scale)?);
        let limit = 10_u128.pow(29 + scale);
        let scaled =
            units.try_unary(|it| if it.unsigned_abs() < limit { Ok(it * factor) } else { Err(()) });
        scaled.ok().map(|units: Decimal128Array| units.with_data_type(self.ty.arrow()))
    }
}
