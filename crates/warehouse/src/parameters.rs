//! From a request's query parameters to values.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use loadbay_api::{ParameterMode, ParameterType, ParameterValue, QueryConfig, QueryParameter};
use loadbay_schema::text::{FieldParser, LoadFormats, Value, cast_from_string, cast_to_string};
use loadbay_schema::{Error, Result, Type};
use loadbay_sql::{Constant, Member, Parameter, Ty};

const MAX_PARAMETERS: usize = 10_000;

type Fallible<T> = Result<T, String>;

pub(crate) fn read(config: &QueryConfig) -> Result<Vec<Parameter>> {
    if config.query_parameters.len() > MAX_PARAMETERS {
        return Err(Error::invalid(format!("A query takes at most {MAX_PARAMETERS} parameters")));
    }
    let parameters = config.query_parameters.iter().zip(1..).map(read_one);
    let parameters: Vec<_> = parameters.collect::<Result<_>>()?;
    check_names(&parameters, config.parameter_mode).map(|()| parameters)
}

pub(crate) fn check_names(parameters: &[Parameter], mode: Option<ParameterMode>) -> Result<()> {
    let is_named = match mode {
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
        None => Ok(()),
    }
}

fn read_one((parameter, number): (&QueryParameter, usize)) -> Result<Parameter> {
    let name = parameter.name.clone().filter(|name| !name.is_empty());
    match resolve(&parameter.parameter_type)
        .and_then(|ty| constant(&parameter.parameter_value, &ty))
    {
        Ok(value) => Ok(Parameter { name, value }),
        Err(why) => {
            let name = name.unwrap_or_else(|| number.to_string());
            Err(Error::invalid(format!("Invalid query parameter '{name}': {why}")))
        }
    }
}

fn resolve(given: &ParameterType) -> Fallible<Ty> {
    let inner = |ty: &Option<Box<ParameterType>>, name| {
        resolve(ty.as_ref().ok_or_else(|| format!("its type lacks {name}"))?)
    };
    if given.name.eq_ignore_ascii_case("ARRAY") {
        return match inner(&given.array_type, "arrayType")? {
            Ty::Array(_) => Err("an array cannot hold arrays".into()),
            element => Ok(element.array()),
        };
    }
    match Type::from_name(&given.name).map_err(|error| error.message)? {
        Type::Struct => {
            let members = given
                .struct_types
                .iter()
                .map(|member| Ok(Member { name: member.name.clone(), ty: resolve(&member.ty)? }));
            members.collect::<Fallible<_>>().map(Ty::Struct)
        }
        Type::Range => match inner(&given.range_element_type, "rangeElementType")? {
            Ty::Scalar(ty @ (Type::Date | Type::DateTime | Type::Timestamp)) => Ok(Ty::Range(ty)),
            ty => Err(format!("a RANGE cannot hold {ty}")),
        },
        Type::Geography => Err("the type GEOGRAPHY is not supported".into()),
        scalar => Ok(scalar.into()),
    }
}

fn constant(given: &ParameterValue, ty: &Ty) -> Fallible<Constant> {
    let ParameterValue { value, array_values, struct_values, range_value } = given;
    match (ty, value, array_values.is_empty(), struct_values.is_empty(), range_value) {
        (Ty::Array(element), None, _, true, None) => {
            let elements = array_values.iter().map(|it| constant(it, element));
            Ok(Constant::array((**element).clone(), elements.collect::<Fallible<_>>()?))
        }
        (_, None, true, true, None) => Ok(Constant::null(ty.clone())),
        (Ty::Struct(members), None, true, _, None) => record(given, members),
        (Ty::Range(element), None, true, true, Some(range)) => {
            let (start, end) = (bound(&range.start, *element)?, bound(&range.end, *element)?);
            scalar(&format!("[{start}, {end})"), ty)
        }
        (Ty::Scalar(_) | Ty::Range(_), Some(text), true, true, None) => scalar(text, ty),
        _ => Err(format!("the value does not have the shape of {ty}")),
    }
}

/// A member that is left out is NULL.
fn record(given: &ParameterValue, members: &[Member]) -> Fallible<Constant> {
    let names = HashSet::<_>::from_iter(members.iter().flat_map(|member| &member.name));
    if let Some(stray) = given.struct_values.keys().find(|name| !names.contains(name)) {
        return Err(format!("its type has no member {stray}"));
    }
    let absent = ParameterValue::default();
    let values = members.iter().map(|Member { name, ty }| {
        let value = name.as_ref().and_then(|name| given.struct_values.get(name));
        Ok((name.clone(), constant(value.unwrap_or(&absent), ty)?))
    });
    values.collect::<Fallible<_>>().map(Constant::record)
}

fn bound(given: &ParameterValue, ty: Type) -> Fallible<String> {
    let mut text = String::new();
    match constant(given, &ty.into())?.as_value() {
        Some(value) => cast_to_string(&value, ty, &mut text),
        None => text += "UNBOUNDED",
    }
    Ok(text)
}

fn scalar(text: &str, ty: &Ty) -> Fallible<Constant> {
    let value = match ty {
        Ty::Scalar(Type::Bytes) => Value::Bytes(
            BASE64_STANDARD.decode(text).or(Err("BYTES must be given in base64"))?.into(),
        ),
        Ty::Scalar(scalar) if *scalar != Type::Interval => cast_from_string(text, *scalar)?,
        _ => FieldParser::new(&ty.field(""), &LoadFormats::default()).parse(text)?,
    };
    Ok(Constant::scalar(Some(value), ty.clone()))
}
