//! From `name = value` in a statement to the member of a resource that it stands for.

use std::collections::HashSet;
use std::iter::zip;

use loadbay_schema::text::Value as Scalar;
use loadbay_schema::{Result, Schema, Type};
use loadbay_sql::{Constant, Member, Ty};
use loadbay_syntax::ast::{Ident, Setting};
use loadbay_syntax::{error_at, unsupported};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::options::{DAY_MS, Group, Kind, Known};
use crate::statements::Step;

/// Options whose values are known: each with its member's pointer and value. NULL clears one.
pub(in crate::statements) struct Evaluated<'a>(Vec<(&'a Setting, String, Option<Value>)>);

impl Evaluated<'_> {
    pub(in crate::statements) fn apply<T: Serialize + DeserializeOwned>(
        &self,
        target: T,
    ) -> Result<T> {
        self.0.iter().try_fold(target, |target, (setting, pointer, value)| {
            let mut json = json!(target);
            set(&mut json, pointer, value.clone());
            serde_json::from_value(json).map_err(|cause| invalid(setting, cause))
        })
    }
}

/// Gives `target` the options that `settings` state.
pub(in crate::statements) fn apply<T: Serialize + DeserializeOwned>(
    step: &mut Step,
    target: T,
    settings: &[Setting],
    groups: &[Group],
) -> Result<T> {
    evaluate(step, settings, groups)?.apply(target)
}

pub(in crate::statements) fn evaluate<'a>(
    step: &mut Step,
    settings: &'a [Setting],
    groups: &[Group],
) -> Result<Evaluated<'a>> {
    evaluate_matching(step, settings, groups, |name, known| name.is(known.0))
}

/// Like [`evaluate`], where `matches` tells whether a name means an option.
pub(in crate::statements) fn evaluate_matching<'a>(
    step: &mut Step,
    settings: &'a [Setting],
    groups: &[Group],
    matches: fn(&Ident, &Known) -> bool,
) -> Result<Evaluated<'a>> {
    let (mut seen, mut members) = (HashSet::new(), Vec::new());
    for setting @ Setting { name, value } in settings {
        let found = groups.iter().find_map(|(parent, known)| {
            known.iter().find(|known| matches(name, known)).map(|known| (parent, *known))
        });
        let (parent, (option, kind, member)) =
            found.ok_or_else(|| unsupported(name.at, format_args!("The option {}", name.value)))?;
        if !seen.insert(option) {
            return Err(error_at(name.at, format_args!("The option {option} is given twice")));
        }
        let constant = step.evaluate(value, sql_type(kind).as_ref())?;
        let given = if constant.is_null() { None } else { Some(read(setting, kind, &constant)?) };
        if !member.is_empty() {
            members.push((setting, format!("{parent}{member}"), given));
        }
    }
    Ok(Evaluated(members))
}

fn sql_type(kind: Kind) -> Option<Ty> {
    let text = || Ty::from(Type::String);
    Some(match kind {
        Kind::Text | Kind::Word | Kind::OneOf(_) | Kind::Format => text(),
        Kind::Texts | Kind::Words => text().array(),
        Kind::Flag | Kind::Off => Type::Bool.into(),
        Kind::Count => Type::Int64.into(),
        Kind::Time => Type::Timestamp.into(),
        Kind::Days => Type::Float64.into(),
        Kind::Labels => Ty::Struct(vec![Member { name: None, ty: text() }; 2].into()).array(),
        Kind::Schema => return None,
    })
}

/// The member's value for `constant`, which is not NULL and has the type of its `kind`.
fn read(setting: &Setting, kind: Kind, constant: &Constant) -> Result<Value> {
    let value = plain(constant);
    let word = |value: &Value| value.as_str().unwrap_or_default().to_ascii_uppercase();
    let items = value.as_array().map_or(&[][..], Vec::as_slice);
    let refusal = || {
        unsupported(setting.value.at, format_args!("The option {} = {value}", setting.name.value))
    };
    Ok(match kind {
        Kind::Texts | Kind::Words if items.contains(&Value::Null) => {
            return Err(invalid(setting, "it holds a NULL"));
        }
        Kind::OneOf(honoured) if !honoured.contains(&&*word(&value)) => return Err(refusal()),
        Kind::Off if value == true => return Err(refusal()),
        Kind::Count if !value.is_u64() => return Err(invalid(setting, "it is negative")),
        Kind::Text | Kind::Texts | Kind::Flag | Kind::Off | Kind::Count => value,
        Kind::Format if word(&value) == "JSON" => "NEWLINE_DELIMITED_JSON".into(),
        Kind::Word | Kind::OneOf(_) | Kind::Format => word(&value).into(),
        Kind::Words => items.iter().map(word).collect(),
        Kind::Time => value.as_i64().unwrap_or_default().div_euclid(1000).to_string().into(),
        Kind::Days => {
            let days = value.as_f64().ok_or_else(|| invalid(setting, "it is not finite"))?;
            ((days * DAY_MS).round() as i64).to_string().into()
        }
        Kind::Labels => {
            let mut labels = Map::new();
            for pair in items {
                let (Some(key), text @ Value::String(_)) = (pair["0"].as_str(), &pair["1"]) else {
                    return Err(invalid(setting, "it holds a NULL"));
                };
                if labels.insert(key.into(), text.clone()).is_some() {
                    return Err(invalid(setting, format_args!("the key {key} is given twice")));
                }
            }
            labels.into()
        }
        Kind::Schema => {
            let schema = match value.as_str().map(str::trim_start) {
                Some(text) if text.starts_with(['[', '{']) => Schema::parse_json(text),
                Some(text) => Schema::parse_inline(text),
                None => value.try_into(),
            };
            json!(schema.map_err(|error| invalid(setting, error))?)
        }
    })
}

/// A struct becomes an object, in which a member without a name is known by its position.
fn plain(constant: &Constant) -> Value {
    if let Some(elements) = constant.elements() {
        return elements.iter().map(plain).collect();
    }
    if let Some((values, members)) = constant.members().zip(constant.ty.members()) {
        let names = zip(members, 0..).map(|(it, at)| it.name.clone().unwrap_or(at.to_string()));
        return zip(names, values.iter().map(plain)).collect();
    }
    match constant.as_value() {
        Some(Scalar::Bool(flag)) => flag.into(),
        Some(Scalar::Int(number)) => number.into(),
        Some(Scalar::Float(number)) => number.into(),
        Some(Scalar::Bytes(text)) => String::from_utf8_lossy(&text).into(),
        _ => Value::Null,
    }
}

/// Sets the member at `pointer`, with any objects that lead to it, or removes it.
fn set(json: &mut Value, pointer: &str, value: Option<Value>) {
    let (parent, name) = pointer.rsplit_once('/').unwrap_or_default();
    match (value, json.pointer_mut(parent)) {
        (Some(value), _) => *pointer[1..].split('/').fold(json, |json, it| &mut json[it]) = value,
        (None, Some(Value::Object(members))) => drop(members.remove(name)),
        (None, _) => {}
    }
}

fn invalid(setting: &Setting, why: impl std::fmt::Display) -> loadbay_schema::Error {
    let name = &setting.name.value;
    error_at(setting.value.at, format_args!("Invalid value for the option {name}: {why}"))
}
