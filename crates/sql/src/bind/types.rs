//! The names of types.

use loadbay_functions::{Member, Ty};
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{TypeKind, TypeMember, TypeName};
use loadbay_syntax::{error_at, unsupported};

/// The type that `written` names. Parameters, such as a length, are the caller's to heed.
pub fn resolve_type(written: &TypeName) -> Result<Ty> {
    let TypeName { kind, parameters: _, collation, at } = written;
    if collation.as_ref().is_some_and(|it| !it.is_empty()) {
        return Err(unsupported(*at, "COLLATE"));
    }
    match kind {
        TypeKind::Named(name) => match Type::from_name(name) {
            // These are names in schemas only.
            Ok(ty) if name != "FLOAT" && !matches!(ty, Type::Struct | Type::Range) => Ok(ty.into()),
            _ => Err(error_at(*at, format_args!("Type not found: {name}"))),
        },
        TypeKind::Array(element) => match resolve_type(&element.ty)? {
            Ty::Array(_) => Err(unsupported(*at, "An array of arrays")),
            element => Ok(element.array()),
        },
        TypeKind::Range(element) => match resolve_type(element)? {
            Ty::Scalar(ty @ (Type::Date | Type::DateTime | Type::Timestamp)) => Ok(Ty::Range(ty)),
            other => Err(unsupported(*at, format_args!("RANGE<{other}>"))),
        },
        TypeKind::Struct(members) => {
            let member = |TypeMember { name, ty, .. }: &TypeMember| {
                Ok(Member { name: name.as_ref().map(|it| it.value.clone()), ty: resolve_type(ty)? })
            };
            Ok(Ty::Struct(members.iter().map(member).collect::<Result<_>>()?))
        }
    }
}

/// The type of an expression or an argument, which has no parameters.
pub fn plain_type(written: &TypeName) -> Result<Ty> {
    let ty = resolve_type(written)?;
    refuse_parameters(written).map(|()| ty)
}

fn refuse_parameters(written: &TypeName) -> Result<()> {
    match &written.kind {
        _ if !written.parameters.is_empty() => {
            Err(unsupported(written.at, "A parameterized type outside a column or a variable"))
        }
        TypeKind::Named(_) | TypeKind::Range(_) => Ok(()),
        TypeKind::Array(element) => refuse_parameters(&element.ty),
        TypeKind::Struct(members) => members.iter().try_for_each(|it| refuse_parameters(&it.ty)),
    }
}
