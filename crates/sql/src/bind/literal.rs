//! Literals.

use loadbay_functions::{Fallible, Literal, Ty, Typed};
use loadbay_schema::Type;
use loadbay_schema::text::{Value, cast_from_string};
use loadbay_syntax::ast;

pub(super) fn literal(literal: &ast::Literal) -> Fallible<Typed> {
    Ok(match literal {
        ast::Literal::Null => Typed::null_literal(),
        ast::Literal::Bool(value) => Typed::constant(Some(Value::Bool(*value)), Type::Bool),
        ast::Literal::Integer(text) => match cast_from_string(text, Type::Int64) {
            Ok(Value::Int(integer)) => Typed::integer_literal(integer),
            _ => return Err(format!("Invalid integer literal: {text}")),
        },
        ast::Literal::Float(text) => match cast_from_string(text, Type::Float64) {
            Ok(value @ Value::Float(float)) if float.is_finite() => {
                Typed::constant(Some(value), Type::Float64).written_as(Literal::Float(text.clone()))
            }
            _ => return Err(format!("Invalid floating point literal: {text}")),
        },
        ast::Literal::String(text) => Typed::string_literal(text),
        ast::Literal::Bytes(bytes) => {
            Typed::constant(Some(Value::Bytes(bytes.into())), Type::Bytes)
        }
    })
}

/// The operand of a cast. There, an integer beyond INT64 may yet fit the other number types.
pub(super) fn wide_integer(operand: &ast::Expr, to: &Ty) -> Option<Typed> {
    let ast::ExprKind::Literal(ast::Literal::Integer(text)) = &operand.kind else { return None };
    let is_wide = cast_from_string(text, Type::Int64).is_err() && !text.contains(['x', 'X']);
    (is_wide && to.scalar()?.is_number()).then(|| Typed::string_literal(text))
}
