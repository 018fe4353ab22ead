//! From the definitions of columns to the fields of a schema.

use std::slice;

use loadbay_schema::{Field, Mode, Result, Schema, Type};
use loadbay_syntax::ast::{
    ColumnDefinition, Ident, Setting, TypeKind, TypeMember, TypeName, Written,
};
use loadbay_syntax::{error_at, unsupported};

use super::settings;
use crate::statements::Step;
use crate::{defaults, options};

pub(super) fn column(step: &mut Step, column: &ColumnDefinition) -> Result<Field> {
    let field = define(step, &column.name, &column.ty, column.not_null, &column.options)?;
    match &column.default {
        Some(default) => with_default(step, field, default),
        None => Ok(field),
    }
}

pub(super) fn with_default(step: &Step, field: Field, default: &Written) -> Result<Field> {
    let text = default.text.as_str();
    let mut field = Field { default: Some(text.into()), ..field };
    defaults::check(step.warehouse(), slice::from_ref(&field))
        .map_err(|error| error_at(default.expr.at, error.message))?;
    field.default.take_if(|text| text.eq_ignore_ascii_case("NULL"));
    Ok(field)
}

/// A column of the type `ty`, which states nothing else.
pub(super) fn typed(step: &mut Step, name: &Ident, ty: &TypeName) -> Result<Field> {
    define(step, name, ty, false, &[])
}

pub(super) fn with_options(step: &mut Step, field: Field, settings: &[Setting]) -> Result<Field> {
    settings::apply(step, field, settings, &[("", options::COLUMN)])
}

fn define(
    step: &mut Step,
    name: &Ident,
    ty: &TypeName,
    not_null: bool,
    settings: &[Setting],
) -> Result<Field> {
    let field = of_type(step, name, ty)?;
    let mut field = with_options(step, field, settings)?;
    if not_null {
        if field.mode == Mode::Repeated {
            let message = format!("NOT NULL cannot be applied to the ARRAY column {}", name.value);
            return Err(error_at(name.at, message));
        }
        field.mode = Mode::Required;
    }
    validated(field, name)
}

fn validated(field: Field, name: &Ident) -> Result<Field> {
    let alone = Schema { fields: vec![field.clone()] };
    alone.validate().map_err(|error| error_at(name.at, error.message.trim_end_matches('.')))?;
    Ok(field)
}

/// A field of a type that is neither an array nor a struct, with its length or precision.
pub(in crate::statements) fn scalar(name: &Ident, ty: &TypeName) -> Result<Field> {
    validated(with_parameters(loadbay_sql::resolve_type(ty)?.field(&name.value), ty)?, name)
}

fn of_type(step: &mut Step, name: &Ident, ty: &TypeName) -> Result<Field> {
    if ty.collation.as_ref().is_some_and(|name| !name.is_empty()) {
        return Err(unsupported(ty.at, "COLLATE"));
    }
    match &ty.kind {
        TypeKind::Array(element) => {
            if let TypeKind::Array(_) = element.ty.kind {
                return Err(error_at(ty.at, "Arrays of arrays are not supported"));
            }
            // No element of a stored array is NULL, whether or not that is stated.
            let element = define(step, name, &element.ty, false, &element.options)?;
            Ok(Field { mode: Mode::Repeated, ..element })
        }
        TypeKind::Struct(members) => {
            let fields = members.iter().map(|TypeMember { name, ty, not_null, options }| {
                let unnamed = || error_at(ty.at, "Each field of a column's STRUCT needs a name");
                define(step, name.as_ref().ok_or_else(unnamed)?, ty, *not_null, options)
            });
            let fields = fields.collect::<Result<_>>()?;
            Ok(Field { fields, ..Field::new(&name.value, Type::Struct) })
        }
        TypeKind::Named(_) | TypeKind::Range(_) => scalar(name, ty),
    }
}

fn with_parameters(field: Field, ty: &TypeName) -> Result<Field> {
    // A number that is cut down here is still out of range.
    let digits = |count: &u64| u8::try_from(*count).unwrap_or(u8::MAX);
    match (field.ty, &ty.parameters[..]) {
        (_, []) => Ok(field),
        (Type::String | Type::Bytes, &[length]) => Ok(Field { max_length: Some(length), ..field }),
        (Type::Numeric | Type::BigNumeric, [precision, scale @ ..]) if scale.len() < 2 => {
            Ok(Field {
                precision: Some(digits(precision)),
                scale: scale.first().map(digits),
                ..field
            })
        }
        (name, _) => {
            Err(error_at(ty.at, format_args!("Invalid parameters for type {}", name.sql_name())))
        }
    }
}
