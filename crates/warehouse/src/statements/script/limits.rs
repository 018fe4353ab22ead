//! Variables of a type with a length or a precision, such as `STRING(10)`.

use std::iter::zip;
use std::slice;

use loadbay_schema::{Result, Schema};
use loadbay_sql::{Constant, Ty};
use loadbay_syntax::ast::{Ident, TypeKind, TypeName};

use crate::column_rules;
use crate::statements::definition::columns;

/// What a type asks of a value, or of each element of an array.
pub(super) enum Limit {
    Scalar(Schema),
    Members(Vec<Option<Limit>>),
}

impl Limit {
    /// `None` if the type has no parameter at any depth.
    pub(super) fn of(variable: &Ident, ty: &TypeName) -> Result<Option<Self>> {
        Ok(match &ty.kind {
            TypeKind::Array(element) => Self::of(variable, &element.ty)?,
            TypeKind::Struct(members) => {
                let limits = members.iter().map(|member| Self::of(variable, &member.ty));
                let limits = limits.collect::<Result<Vec<_>>>()?;
                limits.iter().any(Option::is_some).then_some(Self::Members(limits))
            }
            _ if ty.parameters.is_empty() => None,
            _ => Some(Self::Scalar(Schema { fields: vec![columns::scalar(variable, ty)?] })),
        })
    }

    /// Rounds `value` or refuses it, as a column of the type would.
    pub(super) fn fit(&self, mut value: Constant) -> Result<Constant> {
        value.value = match (self, &value.ty) {
            _ if value.is_null() => return Ok(value),
            (_, Ty::Array(element)) => {
                let elements = value.elements().into_iter().flatten().map(|it| self.fit(it));
                Constant::array((**element).clone(), elements.collect::<Result<_>>()?).value
            }
            (Self::Members(limits), _) => {
                let members = zip(limits, value.members().unwrap_or_default());
                let members = members.map(|(limit, member)| match limit {
                    Some(limit) => Ok((None, limit.fit(member)?)),
                    None => Ok((None, member)),
                });
                Constant::record(members.collect::<Result<_>>()?).value
            }
            (Self::Scalar(schema), _) => {
                column_rules::enforce(schema, slice::from_ref(&value.value))?.remove_column(0)
            }
        };
        Ok(value)
    }
}
