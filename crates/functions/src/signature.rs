//! How functions are declared.

use std::fmt;

use arrow::array::ArrayRef;
use datafusion::logical_expr::Expr;
use loadbay_schema::Type;

use crate::kernel::{Call, Kernel};
use crate::{Environment, Fallible, Modifiers, Ty, Typed};

/// A function or an operator.
pub struct Function {
    pub name: &'static str,
    /// One line of documentation.
    pub summary: &'static str,
    /// Among those that fit a call equally well, the first is taken.
    pub(crate) overloads: &'static [Overload],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Scalar,
    /// Of a group or, with OVER, of a window.
    Aggregate,
    /// Of a window alone.
    Analytic,
}

#[derive(Clone, Copy)]
pub(crate) struct Overload {
    pub(crate) params: &'static [Param],
    /// How many of the last parameters may be left out.
    pub(crate) optional: usize,
    /// How many of the last parameters may be repeated, as a group.
    pub(crate) repeated: usize,
    pub(crate) named: &'static [Named],
    /// Whether the plan holds an argument more than once.
    pub(crate) copies: bool,
    pub(crate) role: Role,
    pub(crate) returns: Param,
    pub(crate) lowering: Lowering,
}

/// A parameter that is given as `name => value`, or by its position if none repeats.
pub(crate) struct Named {
    pub(crate) name: &'static str,
    pub(crate) ty: Type,
    /// As a cast from STRING reads it.
    pub(crate) default: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Param {
    /// This type, or what coerces to it.
    Of(Type),
    /// This type, and nothing that would need coercing.
    Exactly(Type),
    ArrayOf(Type),
    RangeOf(Type),
    /// What can be cast to STRING, other than BYTES.
    Printable,
    /// `T`: the supertype of all such arguments in the call.
    Any,
    /// A `T` that can be grouped.
    Groupable,
    /// A `T` that `=` takes.
    Equatable,
    /// A `T` that `<` takes.
    Orderable,
    /// `ARRAY<T>`.
    ArrayOfAny,
    /// `RANGE<T>`.
    RangeOfAny,
    /// Any type, whatever the other arguments have.
    Free,
    /// A bare word, which the docs call this. It arrives as a STRING constant in upper case.
    Keyword(&'static str),
    /// `INTERVAL amount PART`. It arrives as two arguments: an INT64 and a keyword.
    Step,
    /// A result whose type the overload's `build` decides, and the docs call this.
    Described(&'static str),
}

pub(crate) const BOOL: Param = Param::Of(Type::Bool);
pub(crate) const INT64: Param = Param::Of(Type::Int64);
pub(crate) const FLOAT64: Param = Param::Of(Type::Float64);
pub(crate) const NUMERIC: Param = Param::Of(Type::Numeric);
pub(crate) const BIGNUMERIC: Param = Param::Of(Type::BigNumeric);
pub(crate) const STRING: Param = Param::Of(Type::String);
pub(crate) const BYTES: Param = Param::Of(Type::Bytes);
pub(crate) const DATE: Param = Param::Of(Type::Date);
pub(crate) const TIME: Param = Param::Of(Type::Time);
pub(crate) const DATETIME: Param = Param::Of(Type::DateTime);
pub(crate) const TIMESTAMP: Param = Param::Of(Type::Timestamp);
pub(crate) const INTERVAL: Param = Param::Of(Type::Interval);
pub(crate) const JSON: Param = Param::Of(Type::Json);

#[derive(Clone, Copy)]
pub(crate) enum Lowering {
    Kernel(fn(Call<'_>) -> Fallible<ArrayRef>),
    Rewrite(fn(Vec<Typed>) -> Expr),
    Build(fn(Invocation<'_>) -> Fallible<Typed>),
}

/// A call whose arguments have been coerced to an overload's parameters.
pub(crate) struct Invocation<'a> {
    pub(crate) name: &'static str,
    /// The positional arguments that were given, and then every named one in declared order.
    pub(crate) args: Vec<Typed>,
    pub(crate) returns: Ty,
    pub(crate) modifiers: Modifiers,
    pub(crate) environment: &'a Environment,
}

impl Invocation<'_> {
    /// Calls `body` on the arguments, heeding `SAFE.`. Whatever `body` captures must follow from
    /// the function, its arguments and their types.
    pub(crate) fn kernel(
        self,
        body: impl Fn(Call<'_>) -> Fallible<ArrayRef> + Send + Sync + 'static,
    ) -> Typed {
        Kernel::new(self.name, self.returns, body).safe(self.modifiers.safe).call(self.args)
    }
}

/// An overload that is computed a batch at a time.
pub(crate) const fn kernel(
    params: &'static [Param],
    returns: Param,
    body: fn(Call<'_>) -> Fallible<ArrayRef>,
) -> Overload {
    Overload::new(params, returns, Lowering::Kernel(body))
}

/// An overload that is spelt in other expressions, and does not fail itself.
pub(crate) const fn rewrite(
    params: &'static [Param],
    returns: Param,
    rewrite: fn(Vec<Typed>) -> Expr,
) -> Overload {
    Overload::new(params, returns, Lowering::Rewrite(rewrite))
}

/// An overload that looks at its arguments before the query runs.
pub(crate) const fn build(
    params: &'static [Param],
    returns: Param,
    build: fn(Invocation<'_>) -> Fallible<Typed>,
) -> Overload {
    Overload::new(params, returns, Lowering::Build(build))
}

/// The arguments of a rewrite, whose signature has checked their number.
pub(crate) fn take<const N: usize>(args: Vec<Typed>) -> [Typed; N] {
    args.try_into().expect("a signature and its rewrite take the same number of arguments")
}

pub(crate) fn only(args: Vec<Typed>) -> Expr {
    let [arg] = take(args);
    arg.expr
}

impl Function {
    /// Each way to call the function, such as `ROUND(FLOAT64[, INT64]) -> FLOAT64`.
    pub fn signatures(&self) -> impl Iterator<Item = String> {
        self.overloads.iter().map(|it| format!("{}({it}) -> {}", self.name, it.returns))
    }

    pub fn role(&self) -> Role {
        self.overloads[0].role
    }

    pub fn copies_arguments(&self) -> bool {
        self.overloads.iter().any(|overload| overload.copies)
    }

    /// Whether a bare word at `position` is a keyword, such as a date part, and not a column.
    pub fn takes_keyword_at(&self, position: usize) -> bool {
        self.overloads.iter().any(|it| matches!(it.params.get(position), Some(Param::Keyword(_))))
    }
}

impl Overload {
    const fn new(params: &'static [Param], returns: Param, lowering: Lowering) -> Self {
        let role = Role::Scalar;
        Self {
            params,
            optional: 0,
            repeated: 0,
            named: &[],
            copies: false,
            role,
            returns,
            lowering,
        }
    }

    pub(crate) const fn optional(self, optional: usize) -> Self {
        Self { optional, ..self }
    }

    pub(crate) const fn repeating(self, repeated: usize) -> Self {
        Self { repeated, ..self }
    }

    pub(crate) const fn named(self, named: &'static [Named]) -> Self {
        Self { named, ..self }
    }

    pub(crate) const fn copying(self) -> Self {
        Self { copies: true, ..self }
    }

    /// The overload's `build` must heed or refuse every modifier.
    pub(crate) const fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Of(ty) | Self::Exactly(ty) => ty.sql_name(),
            Self::ArrayOf(ty) => return write!(f, "ARRAY<{}>", ty.sql_name()),
            Self::RangeOf(ty) => return write!(f, "RANGE<{}>", ty.sql_name()),
            Self::Printable => Type::String.sql_name(),
            Self::Any | Self::Groupable | Self::Equatable | Self::Orderable => "T",
            Self::ArrayOfAny => "ARRAY<T>",
            Self::RangeOfAny => "RANGE<T>",
            Self::Free => "ANY",
            Self::Keyword(name) | Self::Described(name) => name,
            Self::Step => "INTERVAL INT64 PART",
        })
    }
}

/// The parameters, as they stand between parentheses.
impl fmt::Display for Overload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |position| if position > 0 { ", " } else { "" };
        for (position, param) in self.params.iter().enumerate() {
            let bracket = if position + self.optional >= self.params.len() { "[" } else { "" };
            write!(f, "{bracket}{}{param}", comma(position))?;
        }
        write!(f, "{}{}", if self.repeated > 0 { ", ..." } else { "" }, "]".repeat(self.optional))?;
        for (Named { name, ty, .. }, position) in self.named.iter().zip(self.params.len()..) {
            write!(f, "[{}{name} => {}]", comma(position), ty.sql_name())?;
        }
        Ok(())
    }
}
