//! `--parameter`, as `bq` reads it: `NAME:TYPE:VALUE`, or a file of the API's JSON.

use std::collections::BTreeMap;
use std::fs;

use loadbay_api::{MemberType, ParameterType, ParameterValue, QueryParameter, RangeValue};
use loadbay_syntax::ast::{TypeKind, TypeName};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::failure::{Failure, Outcome};

pub(super) fn read(arguments: &[String]) -> Outcome<Vec<QueryParameter>> {
    let mut parameters = Vec::new();
    for argument in arguments {
        let read = match Vec::from_iter(argument.splitn(3, ':'))[..] {
            [name, ty, value] => inline(name, ty, value).map(|parameter| vec![parameter]),
            _ => fs::read_to_string(argument)
                .map_err(|cause| format!("it is not NAME:TYPE:VALUE, nor a file to read: {cause}"))
                .and_then(|text| from_json(&text)),
        };
        let refuse = |why| Failure::usage(format!("Invalid parameter `{argument}`: {why}"));
        parameters.extend(read.map_err(refuse)?);
    }
    Ok(parameters)
}

fn inline(name: &str, ty: &str, value: &str) -> Result<QueryParameter, String> {
    let written = loadbay_syntax::parse_type(if ty.is_empty() { "STRING" } else { ty });
    let parameter_type = describe(&written.map_err(|error| error.message)?)?;
    Ok(QueryParameter {
        name: (!name.is_empty()).then(|| name.into()),
        parameter_value: match value {
            "NULL" => ParameterValue::default(),
            text => from_text(text, &parameter_type)?,
        },
        parameter_type,
    })
}

fn describe(ty: &TypeName) -> Result<ParameterType, String> {
    if !ty.parameters.is_empty() || ty.collation.is_some() {
        return Err("its type cannot have a length, a precision or a collation".into());
    }
    let named = |name: &str| ParameterType { name: name.into(), ..ParameterType::default() };
    Ok(match &ty.kind {
        TypeKind::Named(name) => named(name),
        TypeKind::Array(element) => {
            ParameterType { array_type: Some(describe(&element.ty)?.into()), ..named("ARRAY") }
        }
        TypeKind::Range(element) => {
            ParameterType { range_element_type: Some(describe(element)?.into()), ..named("RANGE") }
        }
        TypeKind::Struct(members) => {
            let members = members.iter().map(|member| {
                let name = member.name.as_ref().map(|name| name.value.clone());
                Ok(MemberType { name, ty: describe(&member.ty)?, description: None })
            });
            ParameterType {
                struct_types: members.collect::<Result<_, String>>()?,
                ..named("STRUCT")
            }
        }
    })
}

/// Arrays and structs are JSON. Its numbers are passed on as written, so that no digit is lost.
fn from_text(text: &str, ty: &ParameterType) -> Result<ParameterValue, String> {
    let mut value = ParameterValue::default();
    if let Some(element) = &ty.array_type {
        let elements = from_json::<Vec<&RawValue>>(text)?.into_iter();
        value.array_values = elements.map(|it| nested(it, element)).collect::<Result<_, _>>()?;
    } else if !ty.struct_types.is_empty() {
        for (name, json) in from_json::<BTreeMap<String, &RawValue>>(text)? {
            let member = ty.struct_types.iter().find(|it| it.name.as_ref() == Some(&name));
            let member = member.ok_or_else(|| format!("its type has no member `{name}`"))?;
            value.struct_values.insert(name, nested(json, &member.ty)?);
        }
    } else if ty.range_element_type.is_some() {
        let inner = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(')'));
        let (start, end) =
            inner.and_then(|it| it.split_once(',')).ok_or("a range is written `[START, END)`")?;
        value.range_value = Some(RangeValue { start: bound(start), end: bound(end) }.into());
    } else {
        value.value = Some(text.into());
    }
    Ok(value)
}

fn nested(json: &RawValue, ty: &ParameterType) -> Result<ParameterValue, String> {
    match json.get() {
        "null" => Ok(ParameterValue::default()),
        text if text.starts_with('"') => from_text(&from_json::<String>(text)?, ty),
        text => from_text(text, ty),
    }
}

fn bound(text: &str) -> ParameterValue {
    let text = text.trim();
    let is_open = ["UNBOUNDED", "NULL"].iter().any(|word| text.eq_ignore_ascii_case(word));
    ParameterValue { value: (!is_open).then(|| text.into()), ..ParameterValue::default() }
}

fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|cause| cause.to_string())
}
