//! How functions are declared, and how a call picks among a function's overloads.

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr};
use loadbay_schema::Type;

use super::kernel::{self, Call};
use super::{cast, floats};
use crate::coerce::{self, Cost, type_names};
use crate::error::Fallible;
use crate::typed::{Typed, is_comparable};

/// A function or an operator.
pub struct Function {
    pub name: &'static str,
    /// One line of documentation.
    pub summary: &'static str,
    /// Among those that fit a call equally well, the first is taken.
    pub(super) overloads: &'static [Overload],
}

#[derive(Clone, Copy)]
pub(super) struct Overload {
    params: &'static [Param],
    /// How many of the last parameters may be left out.
    optional: usize,
    /// Whether the last parameter may be repeated.
    repeats: bool,
    /// Whether the plan holds an argument more than once.
    copies: bool,
    returns: Param,
    lowering: Lowering,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Param {
    /// This type, or what coerces to it.
    Of(Type),
    /// This type, and nothing that would need coercing.
    Exactly(Type),
    /// What can be cast to STRING, other than BYTES.
    Printable,
    /// The supertype of all such arguments in the call.
    Any,
    /// Like `Any`, and it must be comparable.
    Comparable,
}

pub(super) const BOOL: Param = Param::Of(Type::Bool);
pub(super) const INT64: Param = Param::Of(Type::Int64);
pub(super) const FLOAT64: Param = Param::Of(Type::Float64);
pub(super) const NUMERIC: Param = Param::Of(Type::Numeric);
pub(super) const BIGNUMERIC: Param = Param::Of(Type::BigNumeric);
pub(super) const STRING: Param = Param::Of(Type::String);
pub(super) const BYTES: Param = Param::Of(Type::Bytes);
pub(super) const DATE: Param = Param::Of(Type::Date);

#[derive(Clone, Copy)]
enum Lowering {
    Kernel(fn(Call<'_>) -> Fallible<ArrayRef>),
    Rewrite(fn(Vec<Typed>) -> Expr),
    Aggregate(fn() -> Arc<AggregateUDF>, fn(Typed) -> Expr),
}

/// An overload that Loadbay computes itself.
pub(super) const fn kernel(
    params: &'static [Param],
    returns: Param,
    body: fn(Call<'_>) -> Fallible<ArrayRef>,
) -> Overload {
    Overload::new(params, returns, Lowering::Kernel(body))
}

/// An overload that is spelt in other expressions.
pub(super) const fn rewrite(
    params: &'static [Param],
    returns: Param,
    rewrite: fn(Vec<Typed>) -> Expr,
) -> Overload {
    Overload::new(params, returns, Lowering::Rewrite(rewrite))
}

pub(super) const fn aggregate(
    params: &'static [Param],
    returns: Param,
    function: fn() -> Arc<AggregateUDF>,
) -> Overload {
    aggregate_of(params, returns, function, |arg| arg.expr)
}

/// An aggregate that is given what `prepare` makes of each argument.
pub(super) const fn aggregate_of(
    params: &'static [Param],
    returns: Param,
    function: fn() -> Arc<AggregateUDF>,
    prepare: fn(Typed) -> Expr,
) -> Overload {
    Overload::new(params, returns, Lowering::Aggregate(function, prepare))
}

/// The arguments of a rewrite, whose signature has checked their number.
pub(super) fn take<const N: usize>(args: Vec<Typed>) -> [Typed; N] {
    args.try_into().expect("a signature and its rewrite take the same number of arguments")
}

pub(super) fn only(args: Vec<Typed>) -> Expr {
    let [arg] = take(args);
    arg.expr
}

impl Function {
    /// Each way to call the function, such as `ROUND(FLOAT64[, INT64]) -> FLOAT64`.
    pub fn signatures(&self) -> impl Iterator<Item = String> {
        self.overloads.iter().map(|it| format!("{}({it}) -> {}", self.name, it.returns))
    }

    pub(crate) fn is_aggregate(&self) -> bool {
        self.overloads.iter().any(|it| matches!(it.lowering, Lowering::Aggregate(..)))
    }

    pub(crate) fn copies_arguments(&self) -> bool {
        self.overloads.iter().any(|overload| overload.copies)
    }

    /// Only an aggregate heeds `distinct`.
    pub(crate) fn call(&self, args: Vec<Typed>, distinct: bool) -> Fallible<Typed> {
        let fits = self.overloads.iter().filter_map(|it| Some((it, it.fit(&args)?)));
        let (overload, (_, generic)) =
            fits.min_by_key(|(_, (cost, _))| *cost).ok_or_else(|| self.mismatch(&args))?;
        let args = args.into_iter().zip(overload.params()).map(|(arg, param)| match param {
            Param::Printable => cast(arg, Type::String, false),
            _ => coerce::coerce(arg, param.resolve(generic)),
        });
        let args = args.collect::<Fallible<Vec<_>>>()?;
        let returns = overload.returns.resolve(generic);
        let expr = match overload.lowering {
            Lowering::Kernel(body) => {
                let args = args.into_iter().map(|arg| arg.expr).collect();
                kernel::kernel(self.name, args, returns, body)
            }
            Lowering::Rewrite(rewrite) => rewrite(args),
            Lowering::Aggregate(function, prepare) => {
                let args = args.into_iter().map(|arg| if distinct { as_key(arg) } else { Ok(arg) });
                let args = args.map(|arg| arg.map(prepare)).collect::<Fallible<_>>()?;
                let call =
                    AggregateFunction::new_udf(function(), args, distinct, None, vec![], None);
                Expr::AggregateFunction(call)
            }
        };
        Ok(Typed::new(expr, returns))
    }

    fn mismatch(&self, args: &[Typed]) -> String {
        let kind = match super::operators::find(self.name) {
            Some(_) => "operator",
            None if self.is_aggregate() => "aggregate function",
            None => "function",
        };
        let given = match args {
            [] => "with no arguments".to_owned(),
            _ => format!("for argument types: {}", type_names(args)),
        };
        let supported = self.overloads.iter().map(|it| format!("({it})")).collect::<Vec<_>>();
        let (name, supported) = (self.name, supported.join("; "));
        format!(
            "No matching signature for {kind} {name} {given}. Supported signatures: {supported}"
        )
    }
}

/// The argument of an aggregate with DISTINCT, in a form where equal values have equal bits.
fn as_key(arg: Typed) -> Fallible<Typed> {
    if !is_comparable(arg.ty) {
        let ty = arg.ty.sql_name();
        return Err(format!(
            "Aggregate functions with DISTINCT cannot be used with arguments of type {ty}"
        ));
    }
    let arg = floats::unsigned_zero(arg);
    Ok(arg.read_from(floats::nan_lowest(arg.clone())))
}

impl Overload {
    const fn new(params: &'static [Param], returns: Param, lowering: Lowering) -> Self {
        Self { params, optional: 0, repeats: false, copies: false, returns, lowering }
    }

    pub(super) const fn optional(self, optional: usize) -> Self {
        Self { optional, ..self }
    }

    pub(super) const fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    pub(super) const fn copying(self) -> Self {
        Self { copies: true, ..self }
    }

    /// The parameter for each argument that a call can have.
    fn params(&self) -> impl Iterator<Item = Param> + Clone {
        let repeated = self.params.last().filter(|_| self.repeats).into_iter().cycle();
        self.params.iter().chain(repeated).copied()
    }

    /// What it costs to pass `args`, and the type that the generic parameters then have.
    fn fit(&self, args: &[Typed]) -> Option<(Cost, Type)> {
        let pairs = args.iter().zip(self.params());
        if args.len() < self.params.len() - self.optional || pairs.clone().count() < args.len() {
            return None;
        }
        // Only a decimal argument leads to decimal arithmetic: `1 / 2` and `1 + 0.5` are FLOAT64.
        for decimal in [Type::Numeric, Type::BigNumeric] {
            if self.params.contains(&Param::Of(decimal)) && args.iter().all(|arg| arg.ty != decimal)
            {
                return None;
            }
        }
        let generic = pairs.clone().filter(|(_, it)| matches!(it, Param::Any | Param::Comparable));
        let generic = coerce::supertype(generic.map(|(arg, _)| arg))?;
        let costs = pairs.map(|(arg, param)| match param {
            Param::Exactly(ty) if arg.ty != ty => None,
            Param::Comparable if !is_comparable(generic) => None,
            Param::Printable if arg.ty == Type::Bytes || !is_comparable(arg.ty) => None,
            Param::Printable => Some(Cost::default()),
            _ => coerce::cost(arg, param.resolve(generic)),
        });
        Some((costs.sum::<Option<Cost>>()?, generic))
    }
}

impl Param {
    fn resolve(self, generic: Type) -> Type {
        match self {
            Self::Of(ty) | Self::Exactly(ty) => ty,
            Self::Printable => Type::String,
            Self::Any | Self::Comparable => generic,
        }
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Of(ty) | Self::Exactly(ty) => ty.sql_name(),
            Self::Printable => Type::String.sql_name(),
            Self::Any => "T",
            Self::Comparable => "COMPARABLE",
        })
    }
}

/// The parameters, as they stand between parentheses.
impl fmt::Display for Overload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, param) in self.params.iter().enumerate() {
            let bracket = if position + self.optional >= self.params.len() { "[" } else { "" };
            write!(f, "{bracket}{}{param}", if position > 0 { ", " } else { "" })?;
        }
        write!(f, "{}{}", if self.repeats { ", ..." } else { "" }, "]".repeat(self.optional))
    }
}
