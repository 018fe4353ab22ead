//! Reads a request's JSON as loosely as Google's clients write it, and refuses by name each member
//! that the Rust type has no field for.
//!
//! Numbers and booleans may be strings, and strings may be numbers. `null`, `[]` and `{}` are
//! unset, and a reference without a project is in the request's.

use std::fmt::{self, Display};

use loadbay_schema::{Error, Result};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Map, Value};

pub(crate) type Members = Map<String, Value>;

/// Options that have no field, with the one value that describes what Loadbay does anyway.
const ALWAYS_SO: [(&str, &str); 2] =
    [("defaultRoundingMode", "ROUND_HALF_AWAY_FROM_ZERO"), ("storageBillingModel", "LOGICAL")];

pub(crate) fn read<T: DeserializeOwned>(members: Members, project: &str) -> Result<T> {
    let request = Lenient { value: members.into(), path: String::new(), project };
    T::deserialize(request).map_err(|refusal| match refusal {
        Refusal::Unplaced(message) => Error::invalid(message),
        Refusal::Placed(error) => error,
    })
}

/// Takes the members called `names` out of `members`.
pub(super) fn split_off(members: &mut Members, names: &[&str]) -> Members {
    names.iter().filter_map(|name| members.shift_remove_entry(*name)).collect()
}

#[derive(Debug)]
enum Refusal {
    Unplaced(String),
    Placed(Error),
}

impl Refusal {
    fn at(self, path: &str) -> Self {
        match self {
            Self::Unplaced(why) if !path.is_empty() => {
                Self::Placed(Error::invalid(format!("Invalid value at '{path}': {why}")))
            }
            other => other,
        }
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unplaced(message) | Self::Placed(Error { message, .. }) => f.write_str(message),
        }
    }
}

impl std::error::Error for Refusal {}

impl de::Error for Refusal {
    fn custom<T: Display>(message: T) -> Self {
        Self::Unplaced(message.to_string())
    }
}

struct Lenient<'a> {
    value: Value,
    path: String,
    project: &'a str,
}

impl<'a> Lenient<'a> {
    fn member(&self, name: &str, value: Value) -> Lenient<'a> {
        let path = if self.path.is_empty() { name.into() } else { format!("{}.{name}", self.path) };
        Lenient { value, path, project: self.project }
    }

    /// Reads the value as plain JSON.
    fn strictly<T>(self, read: impl FnOnce(Value) -> serde_json::Result<T>) -> Result<T, Refusal> {
        read(self.value).map_err(|cause| Refusal::Unplaced(cause.to_string()).at(&self.path))
    }

    fn visit_members<'de, V: Visitor<'de>>(
        &self,
        members: Members,
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        let members = members.into_iter().map(|(name, value)| {
            let value = self.member(&name, value);
            (name, value)
        });
        visitor.visit_map(MapDeserializer::new(members)).map_err(|refusal| refusal.at(&self.path))
    }
}

impl<'de> IntoDeserializer<'de, Refusal> for Lenient<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Methods for numbers and booleans, which may come as the text of their JSON.
macro_rules! unquoting {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
            self.strictly(|value| {
                let unquoted = value.as_str().and_then(|text| text.parse::<Value>().ok());
                unquoted.unwrap_or(value).$method(visitor)
            })
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'_> {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        self.strictly(|value| value.deserialize_any(visitor))
    }

    unquoting! {
        deserialize_bool deserialize_f64 deserialize_i32 deserialize_i64 deserialize_u8
        deserialize_u32 deserialize_u64
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        self.strictly(|value| match value {
            Value::Number(_) | Value::Bool(_) => visitor.visit_string(value.to_string()),
            _ => value.deserialize_string(visitor),
        })
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        self.deserialize_str(visitor)
    }

    /// What is unset has been left out already.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        let path = self.path.clone();
        visitor.visit_some(self).map_err(|refusal| refusal.at(&path))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        self.strictly(|value| {
            let text = value.as_str().unwrap_or_default();
            let variant = variants.iter().find(|variant| variant.eq_ignore_ascii_case(text));
            variant.map_or(value, |&it| it.into()).deserialize_enum(name, variants, visitor)
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        let Value::Array(items) = self.value else { return self.deserialize_any(visitor) };
        let items = items.into_iter().enumerate().map(|(index, value)| Lenient {
            value,
            path: format!("{}[{index}]", self.path),
            project: self.project,
        });
        visitor.visit_seq(SeqDeserializer::new(items))
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Refusal> {
        let Value::Object(members) = &mut self.value else { return self.deserialize_any(visitor) };
        let mut members = std::mem::take(members);
        members.retain(|_, value| !value.is_null());
        self.visit_members(members, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        let Value::Object(members) = &mut self.value else {
            return Err(Refusal::Unplaced("expected an object".into()).at(&self.path));
        };
        let mut members = std::mem::take(members);
        let is_known = |name: &str| fields.contains(&name);
        members.retain(|name, value| {
            !is_unset(name, value) && (is_known(name) || !asks_nothing(name, value))
        });
        if let Some(name) = members.keys().find(|name| !is_known(name)) {
            return Err(Refusal::Placed(Error::unsupported(self.member(name, Value::Null).path)));
        }
        if is_known("projectId") {
            members.entry("projectId").or_insert_with(|| self.project.into());
        }
        self.visit_members(members, visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 u16 f32 char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct
        identifier ignored_any
    }
}

fn is_unset(name: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        // A parameter's STRUCT of NULLs is not NULL, and its text may be anything.
        Value::Object(members) if name == "structValues" => members.is_empty(),
        Value::String(_) if name == "value" => false,
        Value::Object(members) => members.iter().all(|(name, value)| is_unset(name, value)),
        // As in `"sourceColumnMatch": "SOURCE_COLUMN_MATCH_UNSPECIFIED"`.
        Value::String(text) => text.strip_suffix("_UNSPECIFIED").is_some_and(|kind| {
            name.to_ascii_uppercase().ends_with(&kind.replace('_', "")) && !kind.is_empty()
        }),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether an option that Loadbay lacks is switched off.
fn asks_nothing(name: &str, value: &Value) -> bool {
    match value {
        Value::Bool(is_on) => !is_on,
        Value::String(text) => text.is_empty() || ALWAYS_SO.contains(&(name, text)),
        Value::Object(members) => {
            members.iter().all(|(name, value)| is_unset(name, value) || asks_nothing(name, value))
        }
        _ => false,
    }
}
