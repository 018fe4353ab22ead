//! The type of an expression.

use std::collections::HashSet;
use std::fmt;
use std::iter::zip;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField, FieldRef, Fields};
use loadbay_schema::{Field, Mode, Type, names};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Ty {
    /// Never `Type::Struct` or `Type::Range`.
    Scalar(Type),
    Range(Type),
    Array(Arc<Ty>),
    Struct(Arc<[Member]>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: Option<String>,
    pub ty: Ty,
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        Self::Scalar(ty)
    }
}

impl PartialEq<Type> for Ty {
    fn eq(&self, other: &Type) -> bool {
        self.scalar() == Some(*other)
    }
}

impl Ty {
    /// The type of a table's column.
    pub fn of(field: &Field) -> Self {
        let member = |it: &Field| Member { name: Some(it.name.clone()), ty: Self::of(it) };
        let element = match (field.ty, field.range_element_type) {
            (Type::Struct, _) => Self::Struct(field.fields.iter().map(member).collect()),
            (Type::Range, Some(element)) => Self::Range(element),
            (ty, _) => Self::Scalar(ty),
        };
        if field.mode == Mode::Repeated { element.array() } else { element }
    }

    /// A column that holds this type. Members without a name, or with a taken one, are numbered.
    pub fn field(&self, name: impl Into<String>) -> Field {
        match self {
            Self::Scalar(ty) => Field::new(name, *ty),
            Self::Range(element) => {
                Field { range_element_type: Some(*element), ..Field::new(name, Type::Range) }
            }
            Self::Array(element) => Field { mode: Mode::Repeated, ..element.field(name) },
            Self::Struct(members) => {
                let mut taken = HashSet::new();
                let fields = zip(members.iter(), 1..).map(|(member, nth)| {
                    let name = member.name.clone().filter(|name| taken.insert(names::fold(name)));
                    member.ty.field(name.unwrap_or_else(|| format!("_field_{nth}")))
                });
                Field { fields: fields.collect(), ..Field::new(name, Type::Struct) }
            }
        }
    }

    #[must_use]
    pub fn array(self) -> Self {
        Self::Array(Arc::new(self))
    }

    pub fn scalar(&self) -> Option<Type> {
        if let Self::Scalar(ty) = self { Some(*ty) } else { None }
    }

    pub fn element(&self) -> Option<&Ty> {
        if let Self::Array(element) = self { Some(element) } else { None }
    }

    pub fn members(&self) -> Option<&[Member]> {
        if let Self::Struct(members) = self { Some(members) } else { None }
    }

    /// Members are named by position, so types that differ only in names need no conversion.
    pub fn arrow(&self) -> DataType {
        match self {
            Self::Scalar(ty) => ty.arrow(),
            Self::Range(_) => Type::Range.arrow(),
            Self::Array(element) => DataType::List(element.arrow_element()),
            Self::Struct(members) => DataType::Struct(arrow_members(members)),
        }
    }

    /// The field of a list that holds this type.
    pub fn arrow_element(&self) -> FieldRef {
        Arc::new(ArrowField::new_list_field(self.arrow(), true))
    }

    /// Whether the two differ at most in the names of members.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(a), Self::Array(b)) => a.is_like(b),
            (Self::Struct(a), Self::Struct(b)) => {
                a.len() == b.len() && zip(a.iter(), b.iter()).all(|(a, b)| a.ty.is_like(&b.ty))
            }
            _ => self == other,
        }
    }

    /// Whether `test` holds of this type or of any inside it.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Scalar(_) | Self::Range(_) => false,
                Self::Array(element) => element.contains(test),
                Self::Struct(members) => members.iter().any(|member| member.ty.contains(test)),
            }
    }

    pub fn is_groupable(&self) -> bool {
        !self.contains(&|ty| *ty == Type::Json || *ty == Type::Geography)
    }

    /// Whether `=` is defined.
    pub fn is_equatable(&self) -> bool {
        self.is_groupable() && !self.contains(&|ty| ty.element().is_some())
    }

    pub fn is_orderable(&self) -> bool {
        self.is_equatable() && self.members().is_none()
    }

    /// The name without what stands in angle brackets.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Scalar(ty) => ty.sql_name(),
            Self::Range(_) => "RANGE",
            Self::Array(_) => "ARRAY",
            Self::Struct(_) => "STRUCT",
        }
    }
}

/// Arrow's kernels lose count of the rows of a struct without members, so that gets a NULL one.
pub(crate) fn arrow_members(members: &[Member]) -> Fields {
    let filler = members.is_empty().then_some(DataType::Boolean);
    let types = members.iter().map(|member| member.ty.arrow()).chain(filler);
    types.enumerate().map(|(at, ty)| ArrowField::new(at.to_string(), ty, true)).collect()
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind())?;
        match self {
            Self::Scalar(_) => Ok(()),
            Self::Range(element) => write!(f, "<{}>", element.sql_name()),
            Self::Array(element) => write!(f, "<{element}>"),
            Self::Struct(members) => {
                let members = members.iter().map(|Member { name, ty }| match name {
                    Some(name) => format!("{name} {ty}"),
                    None => ty.to_string(),
                });
                write!(f, "<{}>", Vec::from_iter(members).join(", "))
            }
        }
    }
}
