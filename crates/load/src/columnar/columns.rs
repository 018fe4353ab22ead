//! The columns that a file's schema calls for.

use arrow::datatypes::{DataType, Field as FileField, Fields, TimeUnit};
use loadbay_api::DecimalTargetType;
use loadbay_schema::{Error, Field, Mode, Result, Type};

use super::normalize::WIDE_TIMESTAMP;
use super::values::Leaf;
use super::{ColumnarLoad, element_type};
use crate::SourceFormat;
use crate::members::{self, Matching, MemberIndex};

impl ColumnarLoad {
    /// Where `table` has a column that can take a field's values, that column is used.
    pub(super) fn columns(
        &self,
        fields: &Fields,
        table: Option<&[Field]>,
        prefix: &str,
        notices: &mut Vec<String>,
    ) -> Result<Vec<Field>> {
        let existing = table.unwrap_or_default();
        let index = MemberIndex::new(existing, Matching::Loose(self.map));
        let drops_unknown = table.is_some() && self.ignore_unknown_values && !self.may_add_fields;
        let (mut known, mut added) = (Vec::new(), Vec::new());
        for field in fields {
            let is_void = self.format == SourceFormat::Avro && field.data_type().is_null();
            match index.find(field.name()) {
                Some(at) => known.push(self.column(field, Some(&existing[at]), prefix, notices)?),
                None if drops_unknown || is_void => {}
                None => added.push(self.column(field, None, prefix, notices)?),
            }
        }
        members::rename(&mut added, self.map)?;
        for field in &added {
            members::note_renaming(field, &format!("{prefix}{}", field.name), notices);
        }
        known.extend(added);
        Ok(known)
    }

    fn column(
        &self,
        field: &FileField,
        existing: Option<&Field>,
        prefix: &str,
        notices: &mut Vec<String>,
    ) -> Result<Field> {
        let name = existing.map_or(field.name(), |column| &column.name);
        let (path, ty) = (format!("{prefix}{name}"), element_type(field.data_type()));
        let mode = match (field.data_type(), existing.map(|column| column.mode)) {
            (DataType::List(_), _) | (DataType::Null, Some(Mode::Repeated)) => Mode::Repeated,
            (_, None | Some(Mode::Required)) if !field.is_nullable() => Mode::Required,
            _ => Mode::Nullable,
        };
        if let DataType::Struct(members) = ty {
            let table = existing.filter(|it| it.ty == Type::Struct).map(|it| it.fields.as_slice());
            let fields = self.columns(members, table, &format!("{path}."), notices)?;
            return Ok(Field { mode, fields, ..Field::new(name, Type::Struct) });
        }
        if let Some(column) =
            existing.filter(|it| ty.is_null() || Leaf::new(ty, it, self).is_some())
        {
            return Ok(Field { mode, ..column.clone() });
        }
        if is_nanoseconds(ty) && notices.len() < members::MAX_NOTICES {
            notices.push(format!(
                "Column {path} holds nanoseconds and is loaded as INTEGER. A schema can give it a time type."
            ));
        }
        let ty = self.natural_type(ty).ok_or_else(|| match ty {
            DataType::List(_) => {
                Error::unsupported(format_args!("The array of arrays in field {path}"))
            }
            other => Error::unsupported(format_args!("The type {other} of field {path}")),
        })?;
        Ok(Field { mode, ..Field::new(name, ty) })
    }

    /// The type that BigQuery gives these values.
    pub(super) fn natural_type(&self, ty: &DataType) -> Option<Type> {
        Some(match *ty {
            _ if ty.is_integer() || ty.is_null() || is_nanoseconds(ty) => Type::Int64,
            _ if ty.is_floating() => Type::Float64,
            DataType::Boolean => Type::Bool,
            DataType::Utf8 => Type::String,
            DataType::Binary | DataType::FixedSizeBinary(_) => Type::Bytes,
            DataType::Date32 => Type::Date,
            DataType::Time32(_) | DataType::Time64(_) => Type::Time,
            DataType::Timestamp(_, None) if self.format == SourceFormat::Avro => Type::DateTime,
            DataType::Timestamp(..) | WIDE_TIMESTAMP => Type::Timestamp,
            DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
                self.decimal_type(precision.into(), scale.into())
            }
            _ => return None,
        })
    }

    /// The first of the listed types that holds every value, or else the widest.
    fn decimal_type(&self, precision: i32, scale: i32) -> Type {
        let holds = |whole, fraction| precision - scale <= whole && scale <= fraction;
        let all = [
            (DecimalTargetType::Numeric, Type::Numeric, holds(29, 9)),
            (DecimalTargetType::BigNumeric, Type::BigNumeric, holds(38, 38)),
            (DecimalTargetType::String, Type::String, true),
        ];
        let mut listed = all.iter().filter(|(target, ..)| self.decimal_types.contains(target));
        let chosen = listed.clone().find(|(.., holds)| *holds).or(listed.next_back());
        chosen.map_or(Type::Numeric, |(_, ty, _)| *ty)
    }
}

pub(super) fn is_nanoseconds(ty: &DataType) -> bool {
    matches!(
        ty,
        DataType::Timestamp(TimeUnit::Nanosecond, _) | DataType::Time64(TimeUnit::Nanosecond)
    )
}
