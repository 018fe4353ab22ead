//! An expression together with what GoogleSQL knows about it.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, lit};
use datafusion::scalar::ScalarValue;
use loadbay_schema::Type;
use loadbay_schema::text::Value;

use crate::{Constant, Ty};

#[derive(Debug, Clone)]
pub struct Typed {
    /// Yields `ty.arrow()`.
    pub expr: Expr,
    pub ty: Ty,
    pub literal: Option<Literal>,
    /// Where it is false, DataFusion's own comparisons are right, and scans can prune by them.
    pub may_be_nan: bool,
}

/// A form that is written without a type, and coerces more freely than other expressions do.
#[derive(Debug, Clone)]
pub enum Literal {
    Null,
    Integer(i64),
    /// The digits as written, since a NUMERIC holds more of them than a FLOAT64.
    Float(String),
    String(String),
    /// `[a, b]`, whose elements are all literals.
    Array(Arc<[Typed]>),
    /// `(a, b)` or `STRUCT(a, b)`, of any expressions.
    Struct(Arc<[Typed]>),
    /// `ERROR(...)`, which passes for any type.
    Error,
    /// A bare word among a call's arguments, in upper case: `DAY`, `WEEK(MONDAY)`, `NFC`.
    Keyword(String),
    /// `INTERVAL amount PART`.
    Step(Arc<Typed>, String),
}

impl Typed {
    pub fn new(expr: Expr, ty: impl Into<Ty>) -> Self {
        let ty = ty.into();
        Self { expr, may_be_nan: ty == Type::Float64, ty, literal: None }
    }

    /// A value of a type other than ARRAY and STRUCT, or a NULL of any.
    pub fn constant(value: Option<Value<'_>>, ty: impl Into<Ty>) -> Self {
        Self::from(&Constant::scalar(value, ty))
    }

    pub fn null_literal() -> Self {
        Self::constant(None, Type::Int64).written_as(Literal::Null)
    }

    pub fn integer_literal(value: i64) -> Self {
        Self::new(lit(value), Type::Int64).written_as(Literal::Integer(value))
    }

    pub fn string_literal(text: &str) -> Self {
        Self::from(&Constant::string(text)).written_as(Literal::String(text.to_owned()))
    }

    pub fn keyword(word: &str) -> Self {
        Self::from(&Constant::string(word)).written_as(Literal::Keyword(word.to_owned()))
    }

    #[must_use]
    pub fn written_as(self, literal: Literal) -> Self {
        Self { literal: Some(literal), ..self }
    }

    pub fn is_null_literal(&self) -> bool {
        matches!(self.literal, Some(Literal::Null))
    }

    /// Whether this takes whatever type is asked of it.
    pub(crate) fn is_untyped(&self) -> bool {
        matches!(self.literal, Some(Literal::Null | Literal::Error))
    }

    /// The same values, read from `expr`.
    pub fn read_from(&self, expr: Expr) -> Self {
        Self { may_be_nan: self.may_be_nan, ..Self::new(expr, self.ty.clone()) }
    }

    /// The value of a literal, a parameter or a variable.
    pub fn as_constant(&self) -> Option<Constant> {
        Some(Constant { value: self.expr.as_literal()?.to_array().ok()?, ty: self.ty.clone() })
    }

    /// The text of a STRING constant or of a keyword.
    pub fn as_text(&self) -> Option<&str> {
        self.expr.as_literal()?.try_as_str()?
    }
}

impl From<&Constant> for Typed {
    fn from(constant: &Constant) -> Self {
        let scalar = ScalarValue::try_from_array(&constant.value, 0);
        let scalar = scalar.expect("every type has a scalar form");
        let may_be_nan = matches!(scalar, ScalarValue::Float64(Some(number)) if number.is_nan());
        Self { may_be_nan, ..Self::new(lit(scalar), constant.ty.clone()) }
    }
}
