//! Types and constants for DDL, as far as they can be read without the query binder.

pub(crate) use loadbay_functions::{Constant, Member, Ty};
use loadbay_schema::text::cast_from_string;
use loadbay_schema::{Result, Type};
pub(crate) use loadbay_sql::SqlFunction;
use loadbay_syntax::ast::{Expr, ExprKind, Literal, TypeKind, TypeName};
use loadbay_syntax::{error_at, unsupported};

pub(crate) fn resolve_type(ty: &TypeName) -> Result<Ty> {
    Ok(match &ty.kind {
        TypeKind::Named(name) => Type::from_name(name)?.into(),
        TypeKind::Array(element) => resolve_type(&element.ty)?.array(),
        TypeKind::Range(element) => Ty::Range(resolve_type(element)?.field("").ty),
        TypeKind::Struct(members) => {
            let members = members.iter().map(|it| {
                let name = it.name.as_ref().map(|name| name.value.clone());
                Ok(Member { name, ty: resolve_type(&it.ty)? })
            });
            Ty::Struct(members.collect::<Result<_>>()?)
        }
    })
}

pub(crate) fn evaluate(expr: &Expr, to: Option<&Ty>) -> Result<Constant> {
    let read = |text: &str, ty: Type| {
        let ty = to.and_then(Ty::scalar).unwrap_or(ty);
        let value = cast_from_string(text, ty).map_err(|why| error_at(expr.at, why))?;
        Ok(Constant::scalar(Some(value), ty))
    };
    let text = Ty::from(Type::String);
    match &expr.kind {
        ExprKind::Literal(Literal::Null) => Ok(Constant::null(text)),
        ExprKind::Literal(Literal::Bool(flag)) => read(&flag.to_string(), Type::Bool),
        ExprKind::Literal(Literal::Integer(text)) => read(text, Type::Int64),
        ExprKind::Literal(Literal::Float(text)) => read(text, Type::Float64),
        ExprKind::Literal(Literal::String(text)) => read(text, Type::String),
        ExprKind::TypedLiteral { ty, text } => read(text, resolve_type(ty)?.field("").ty),
        ExprKind::Tuple(items) => {
            let members = items.iter().map(|it| Ok((None, evaluate(it, Some(&text))?)));
            Ok(Constant::record(members.collect::<Result<_>>()?))
        }
        ExprKind::Array { items, .. } => {
            let element = to.and_then(Ty::element).unwrap_or(&text);
            let items = items.iter().map(|it| evaluate(it, Some(element)));
            Ok(Constant::array(element.clone(), items.collect::<Result<_>>()?))
        }
        _ => Err(unsupported(expr.at, "An option that is not a literal")),
    }
}

impl super::Step<'_, '_> {
    pub(crate) fn constant(&mut self, expr: &Expr, to: Option<&Ty>) -> Result<Constant> {
        evaluate(expr, to)
    }
}
