//! DECLARE and SET.

use std::iter::zip;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use loadbay_schema::{Error, Reason, Result};
use loadbay_sql::{Constant, Member, Ty, resolve_type};
use loadbay_syntax::ast::{Expr, ExprKind, Ident, Location, SetTarget, TypeName};
use loadbay_syntax::error_at;

use super::Script;
use super::limits::Limit;

const MAX_VARIABLE_BYTES: usize = 1 << 20;
const MAX_TOTAL_BYTES: usize = 10 << 20;
/// A name that no script can write.
const UNWRITABLE: &str = "";

impl Script<'_, '_> {
    pub(super) fn declare(
        &mut self,
        names: &[Ident],
        ty: Option<&TypeName>,
        default: Option<&Expr>,
    ) -> Result<()> {
        let value = match (default, ty.map(resolve_type).transpose()?) {
            (Some(default), ty) => self.evaluate(default, ty.as_ref())?,
            (None, Some(ty)) => Constant::null(ty),
            (None, None) => return Err(Error::internal("a variable has no type")),
        };
        for name in names {
            self.check_undeclared(name)?;
            let variable = self.session.context.variables.len();
            if let Some(limit) = ty.map(|ty| Limit::of(name, ty)).transpose()?.flatten() {
                self.limits.insert((self.callers.len(), variable), limit);
            }
            let unset = Constant::null(value.ty.clone());
            self.session.context.variables.push((name.value.clone(), unset));
            self.assign(variable, value.clone())?;
        }
        Ok(())
    }

    pub(super) fn check_undeclared(&self, name: &Ident) -> Result<()> {
        match self.find(name) {
            Ok(_) => {
                Err(error_at(name.at, format_args!("Variable '{}' redeclaration", name.value)))
            }
            Err(_) => Ok(()),
        }
    }

    pub(super) fn set(&mut self, target: &SetTarget, value: &Expr) -> Result<()> {
        match target {
            SetTarget::SystemVariable(name) => self.set_system_variable(name, value),
            SetTarget::Variable(name) => {
                let variable = self.find(name)?;
                let value = self.evaluate(value, Some(&self.type_of(variable)))?;
                self.assign(variable, value)
            }
            SetTarget::Variables(names) => {
                let variables = self.find_all(names)?;
                let values = self.evaluate(value, Some(&self.tuple_type(&variables)))?;
                self.assign_all(&variables, values.members())
            }
        }
    }

    /// The variable's position in the session's.
    pub(super) fn find(&self, name: &Ident) -> Result<usize> {
        let found = self.session.context.variables.iter().position(|(it, _)| name.is(it));
        found.ok_or_else(|| error_at(name.at, format_args!("Undeclared variable: {}", name.value)))
    }

    pub(super) fn find_all(&self, names: &[Ident]) -> Result<Vec<usize>> {
        let mut variables = Vec::new();
        for name in names {
            let variable = self.find(name)?;
            if variables.contains(&variable) {
                let message = format!("Variable {} is assigned more than once", name.value);
                return Err(error_at(name.at, message));
            }
            variables.push(variable);
        }
        Ok(variables)
    }

    pub(super) fn type_of(&self, variable: usize) -> Ty {
        self.session.context.variables[variable].1.ty.clone()
    }

    pub(super) fn tuple_type(&self, variables: &[usize]) -> Ty {
        Ty::Struct(
            variables.iter().map(|&it| Member { name: None, ty: self.type_of(it) }).collect(),
        )
    }

    /// Without `values`, each variable becomes NULL.
    pub(super) fn assign_all(
        &mut self,
        variables: &[usize],
        values: Option<Vec<Constant>>,
    ) -> Result<()> {
        let nulls = || variables.iter().map(|&it| Constant::null(self.type_of(it))).collect();
        let values = values.unwrap_or_else(nulls);
        zip(variables, values).try_for_each(|(&variable, value)| self.assign(variable, value))
    }

    /// `value` differs from the variable's type at most in the names of members.
    fn assign(&mut self, variable: usize, mut value: Constant) -> Result<()> {
        if let Some(limit) = self.limits.get(&(self.callers.len(), variable)) {
            value = limit.fit(value)?;
        }
        self.check_size(&self.session.context.variables[variable].0, &value)?;
        self.session.context.variables[variable].1.value = value.value;
        Ok(())
    }

    pub(super) fn check_size(&self, name: &str, value: &Constant) -> Result<()> {
        let bytes = size(&value.value);
        let others = self.session.context.variables.iter().filter(|(other, _)| other != name);
        let message = if bytes > MAX_VARIABLE_BYTES {
            format!("Script variable {name} exceeded the size limit of {MAX_VARIABLE_BYTES} bytes")
        } else if bytes + others.map(|(_, it)| size(&it.value)).sum::<usize>() > MAX_TOTAL_BYTES {
            format!("The script's variables exceeded the size limit of {MAX_TOTAL_BYTES} bytes")
        } else {
            return Ok(());
        };
        Err(Error::new(Reason::ResourcesExceeded, message))
    }

    /// Gives `body` an expression that stands for `value`.
    pub(super) fn with_value<T>(
        &mut self,
        value: Constant,
        at: Location,
        body: impl FnOnce(&mut Self, Expr) -> T,
    ) -> T {
        self.session.context.variables.push((UNWRITABLE.into(), value));
        let result = body(self, Expr { kind: ExprKind::Name(Ident::new(UNWRITABLE, at)), at });
        self.session.context.variables.pop();
        result
    }
}

/// The bytes of the values, without those of the buffers that they are cut from.
fn size(values: &dyn Array) -> usize {
    if let Some(lists) = values.as_list_opt::<i32>() {
        return lists.iter().flatten().map(|list| size(&list)).sum();
    }
    if let Some(records) = values.as_struct_opt() {
        return records.columns().iter().map(|member| size(member)).sum();
    }
    let length = |length: u32| length as usize;
    match (values.as_string_view_opt(), values.as_binary_view_opt()) {
        (Some(strings), _) => strings.lengths().map(length).sum(),
        (_, Some(bytes)) => bytes.lengths().map(length).sum(),
        _ => values.len() * values.data_type().primitive_width().unwrap_or(1),
    }
}
