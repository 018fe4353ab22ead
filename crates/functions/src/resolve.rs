//! How a call picks among a function's overloads.

use std::iter::zip;

use loadbay_schema::Type;
use loadbay_schema::text::cast_from_string;

use crate::coerce::{self, Cost, coerce, element_outlines, outline, type_names};
use crate::signature::{Invocation, Lowering, Named, Overload, Param};
use crate::{
    Environment, Fallible, Function, Literal, Modifiers, Role, Ty, Typed, cast, operators,
};

#[derive(Debug, Clone, Default)]
pub struct Arguments {
    pub positional: Vec<Typed>,
    pub named: Vec<(String, Typed)>,
    pub modifiers: Modifiers,
}

impl Function {
    /// Calls an operator, or a function that needs nothing but its arguments.
    pub fn apply(&self, positional: Vec<Typed>) -> Fallible<Typed> {
        self.call(Arguments { positional, ..Arguments::default() }, &Environment::default())
    }

    pub fn call(&self, arguments: Arguments, environment: &Environment) -> Fallible<Typed> {
        self.check_modifiers(&arguments.modifiers)?;
        let fits = self.overloads.iter().filter_map(|it| Some((it, it.fit(&arguments)?)));
        let (overload, (_, generic)) =
            fits.min_by_key(|(_, (cost, _))| *cost).ok_or_else(|| self.mismatch(&arguments))?;
        let Arguments { positional, named, modifiers } = arguments;
        let args = overload.coerce(positional, named, &generic)?;
        let returns = overload.returns.resolve(&generic).unwrap_or(generic);
        let invocation = Invocation { name: self.name, args, returns, modifiers, environment };
        match overload.lowering {
            Lowering::Kernel(body) => Ok(invocation.kernel(body)),
            Lowering::Rewrite(rewrite) => {
                Ok(Typed::new(rewrite(invocation.args), invocation.returns))
            }
            Lowering::Build(build) => build(invocation),
        }
    }

    fn check_modifiers(&self, modifiers: &Modifiers) -> Fallible<()> {
        let clause = modifiers.distinct.then_some("DISTINCT").or(modifiers.first_clause());
        match (self.role(), clause) {
            (Role::Scalar, Some(clause)) => {
                Err(format!("Non-aggregate function {} cannot be called with {clause}", self.name))
            }
            (Role::Analytic, _) if modifiers.over.is_none() => Err(format!(
                "Analytic function {} cannot be called without an OVER clause",
                self.name
            )),
            _ => Ok(()),
        }
    }

    fn mismatch(&self, Arguments { positional, named, .. }: &Arguments) -> String {
        let kind = match self.role() {
            _ if operators::find(self.name).is_some() => "operator",
            Role::Scalar => "function",
            Role::Aggregate => "aggregate function",
            Role::Analytic => "analytic function",
        };
        let named = named.iter().map(|(name, value)| format!("{name} => {}", value.ty));
        let types = [type_names(positional)].into_iter().chain(named).filter(|it| !it.is_empty());
        let given = match Vec::from_iter(types).join(", ") {
            types if types.is_empty() => "with no arguments".to_owned(),
            types => format!("for argument types: {types}"),
        };
        let supported = self.overloads.iter().map(|it| format!("({it})")).collect::<Vec<_>>();
        let (name, supported) = (self.name, supported.join("; "));
        format!(
            "No matching signature for {kind} {name} {given}. Supported signatures: {supported}"
        )
    }
}

impl Overload {
    /// The parameter for each positional argument that a call can have.
    fn params(&self) -> impl Iterator<Item = Param> + Clone {
        let repeated = self.params[self.params.len() - self.repeated..].iter().cycle();
        let named = self.named.iter().map(|named| Param::Of(named.ty));
        self.params.iter().chain(repeated).copied().chain(named)
    }

    /// The named parameters that `count` positional arguments leave open.
    fn open(&self, count: usize) -> &'static [Named] {
        let taken = if self.repeated > 0 { 0 } else { count.saturating_sub(self.params.len()) };
        &self.named[taken..]
    }

    fn takes(&self, count: usize) -> bool {
        let beyond_groups = count.abs_diff(self.params.len()).checked_rem(self.repeated);
        count >= self.params.len() - self.optional
            && self.params().take(count).count() == count
            && beyond_groups.unwrap_or(0) == 0
    }

    /// What it costs to pass `arguments`, and the type that `T` then has.
    fn fit(&self, Arguments { positional: args, named, .. }: &Arguments) -> Option<(Cost, Ty)> {
        if !self.takes(args.len()) {
            return None;
        }
        // Only a decimal argument leads to decimal arithmetic: `1 / 2` and `1 + 0.5` are FLOAT64.
        for decimal in [Type::Numeric, Type::BigNumeric] {
            if self.params.contains(&Param::Of(decimal)) && args.iter().all(|arg| arg.ty != decimal)
            {
                return None;
            }
        }
        let pairs = zip(args, self.params());
        let demands = Vec::from_iter(pairs.clone().flat_map(|(arg, param)| param.demands(arg)));
        let generic = coerce::supertype(&demands)?;
        let named = named.iter().map(|(name, value)| {
            let param =
                self.open(args.len()).iter().find(|it| it.name.eq_ignore_ascii_case(name))?;
            coerce::cost(value, &param.ty.into())
        });
        let costs = pairs.map(|(arg, param)| param.cost(arg, &generic)).chain(named);
        Some((costs.sum::<Option<Cost>>()?, generic))
    }

    fn coerce(
        &self,
        positional: Vec<Typed>,
        mut named: Vec<(String, Typed)>,
        generic: &Ty,
    ) -> Fallible<Vec<Typed>> {
        let (open, mut args) = (self.open(positional.len()), Vec::new());
        for (arg, param) in zip(positional, self.params()) {
            match (param, &arg.literal, param.resolve(generic)) {
                (Param::Step, Some(Literal::Step(amount, part)), _) => {
                    args.push(coerce(Typed::clone(amount), &Type::Int64.into())?);
                    args.push(Typed::keyword(part));
                }
                (Param::Printable, _, Some(ty)) => args.push(cast(arg, &ty, false)?),
                (_, _, Some(ty)) => args.push(coerce(arg, &ty)?),
                (_, _, None) => args.push(arg),
            }
        }
        for param in open {
            let given = named.iter().position(|(name, _)| name.eq_ignore_ascii_case(param.name));
            args.push(match given {
                Some(at) => coerce(named.swap_remove(at).1, &param.ty.into())?,
                None => Typed::constant(Some(cast_from_string(param.default, param.ty)?), param.ty),
            });
        }
        match named.first() {
            Some((name, _)) => Err(format!("Duplicate named argument {name}")),
            None => Ok(args),
        }
    }
}

impl Param {
    /// The type that an argument is coerced to, if it is.
    fn resolve(self, generic: &Ty) -> Option<Ty> {
        Some(match self {
            Self::Of(ty) | Self::Exactly(ty) => ty.into(),
            Self::ArrayOf(ty) => Ty::from(ty).array(),
            Self::RangeOf(ty) => Ty::Range(ty),
            Self::Printable => Type::String.into(),
            Self::Any | Self::Groupable | Self::Equatable | Self::Orderable => generic.clone(),
            Self::ArrayOfAny => generic.clone().array(),
            Self::RangeOfAny => Ty::Range(generic.scalar()?),
            Self::Free | Self::Keyword(_) | Self::Step | Self::Described(_) => return None,
        })
    }

    /// What `arg` asks of `T`.
    fn demands(self, arg: &Typed) -> Vec<Typed> {
        match (self, &arg.ty) {
            (Self::Any | Self::Groupable | Self::Equatable | Self::Orderable, ty) => {
                vec![outline(ty, arg.literal.as_ref())]
            }
            (Self::ArrayOfAny, _) => element_outlines(arg),
            (Self::RangeOfAny, &Ty::Range(element)) => vec![outline(&element.into(), None)],
            _ => Vec::new(),
        }
    }

    fn cost(self, arg: &Typed, generic: &Ty) -> Option<Cost> {
        let fits = match self {
            Self::Free => true,
            Self::Keyword(_) => matches!(arg.literal, Some(Literal::Keyword(_))),
            Self::Step => matches!(&arg.literal, Some(Literal::Step(amount, _))
                if coerce::cost(amount, &Type::Int64.into()).is_some()),
            Self::Printable => arg.ty != Type::Bytes && arg.ty.is_orderable(),
            Self::Exactly(ty) if arg.ty != ty => false,
            Self::RangeOfAny if !generic.scalar().is_some_and(Type::is_temporal) => false,
            Self::Groupable if !generic.is_groupable() => false,
            Self::Equatable if !generic.is_equatable() => false,
            Self::Orderable if !generic.is_orderable() => false,
            _ => return coerce::cost(arg, &self.resolve(generic)?),
        };
        fits.then(Cost::default)
    }
}
