//! From a request's query parameters to values.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use loadbay_api::{ParameterMode, QueryConfig, QueryParameter};
use loadbay_schema::text::{Value, cast_from_string};
use loadbay_schema::{Error, Result, Type};
use loadbay_sql::{Constant, Parameter};

const MAX_PARAMETERS: usize = 10_000;

pub(crate) fn read(config: &QueryConfig) -> Result<Vec<Parameter>> {
    if config.query_parameters.len() > MAX_PARAMETERS {
        return Err(Error::invalid(format!("A query takes at most {MAX_PARAMETERS} parameters")));
    }
    let parameters = config.query_parameters.iter().zip(1..).map(read_one);
    let parameters: Vec<_> = parameters.collect::<Result<_>>()?;
    let is_named = match config.parameter_mode {
        Some(mode) => mode == ParameterMode::Named,
        None => parameters.iter().any(|parameter| parameter.name.is_some()),
    };
    if parameters.iter().any(|parameter| parameter.name.is_some() != is_named) {
        return Err(Error::invalid(
            "Query parameters must all have names (NAMED) or all have none (POSITIONAL)",
        ));
    }
    let mut seen = HashSet::new();
    let mut names = parameters.iter().flat_map(|parameter| &parameter.name);
    match names.find(|name| !seen.insert(name.to_ascii_lowercase())) {
        Some(name) => Err(Error::invalid(format!("Duplicate query parameter '{name}'"))),
        None => Ok(parameters),
    }
}

fn read_one((parameter, number): (&QueryParameter, usize)) -> Result<Parameter> {
    let name = parameter.name.clone().filter(|name| !name.is_empty());
    let invalid = |why: String| {
        let name = name.clone().unwrap_or_else(|| number.to_string());
        Error::invalid(format!("Invalid query parameter '{name}': {why}"))
    };
    let ty = Type::from_name(&parameter.parameter_type.name).map_err(|it| invalid(it.message))?;
    if matches!(ty, Type::Interval | Type::Range | Type::Geography | Type::Struct) {
        return Err(invalid(format!("the type {} is not supported", ty.sql_name())));
    }
    let value = parameter.parameter_value.value.as_deref().map(|text| match ty {
        Type::Bytes => match BASE64_STANDARD.decode(text) {
            Ok(bytes) => Ok(Value::Bytes(bytes.into())),
            Err(_) => Err("BYTES must be given in base64".to_owned()),
        },
        _ => cast_from_string(text, ty),
    });
    let value = value.transpose().map_err(invalid)?;
    Ok(Parameter { name, value: Constant::scalar(value, ty) })
}
