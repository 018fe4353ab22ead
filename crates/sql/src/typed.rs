//! An expression together with what GoogleSQL knows about it.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, lit};
use datafusion::scalar::ScalarValue;
use loadbay_schema::text::Value;
use loadbay_schema::{Field, Mode, Type};

use crate::functions::Output;

#[derive(Debug, Clone)]
pub(crate) struct Typed {
    /// Yields `ty.arrow()`.
    pub(crate) expr: Expr,
    pub(crate) ty: Type,
    pub(crate) literal: Option<Literal>,
    /// Where it is false, DataFusion's own comparisons are right, and scans can prune by them.
    pub(crate) may_be_nan: bool,
    /// The column, where `ty` cannot describe it: a STRUCT, an ARRAY or a RANGE. Such a value can
    /// only be selected.
    pub(crate) opaque: Option<Arc<Field>>,
}

/// A constant written without a type. It coerces more freely than other expressions do.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Literal {
    Null,
    Integer(i64),
    /// The digits as written, since a NUMERIC holds more of them than a FLOAT64.
    Float(String),
    String(String),
}

impl Typed {
    pub(crate) fn new(expr: Expr, ty: Type) -> Self {
        Self { expr, ty, literal: None, may_be_nan: ty == Type::Float64, opaque: None }
    }

    /// The values of a table's column. An array passes for a STRUCT, which nothing accepts either.
    pub(crate) fn column(expr: Expr, field: &Field) -> Self {
        let ty = if field.is_nested() { Type::Struct } else { field.ty };
        let opaque = matches!(ty, Type::Struct | Type::Range).then(|| Arc::new(field.clone()));
        Self { opaque, ..Self::new(expr, ty) }
    }

    /// The column of a result that holds these values.
    pub(crate) fn field(&self, name: impl Into<String>) -> Field {
        let mut field = Field::new(name, self.ty);
        if let Some(column) = self.opaque.as_deref() {
            (field.ty, field.range_element_type) = (column.ty, column.range_element_type);
            field.fields.clone_from(&column.fields);
            field.mode = if column.mode == Mode::Repeated { column.mode } else { field.mode };
        }
        field
    }

    pub(crate) fn constant(value: Option<Value<'_>>, ty: Type) -> Self {
        let may_be_nan = matches!(value, Some(Value::Float(number)) if number.is_nan());
        let array = match value {
            Some(value) => Value::array(vec![value], None, ty),
            None => arrow::array::new_null_array(&ty.arrow(), 1),
        };
        let scalar = ScalarValue::try_from_array(&array, 0).expect("every type has a scalar form");
        Self { expr: lit(scalar), ty, literal: None, may_be_nan, opaque: None }
    }

    #[must_use]
    pub(crate) fn written_as(self, literal: Literal) -> Self {
        Self { literal: Some(literal), ..self }
    }

    pub(crate) fn is_null_literal(&self) -> bool {
        self.literal == Some(Literal::Null)
    }

    /// The same values, read from `expr`.
    pub(crate) fn read_from(&self, expr: Expr) -> Self {
        Self {
            may_be_nan: self.may_be_nan,
            opaque: self.opaque.clone(),
            ..Self::new(expr, self.ty)
        }
    }
}

/// Whether values of `ty` can be tested for equality, grouped and sorted.
pub(crate) fn is_comparable(ty: Type) -> bool {
    !ty.is_canonical_text() && ty != Type::Struct
}
