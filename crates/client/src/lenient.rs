//! Reads answers into the types that the server reads requests into.
//!
//! Those refuse a member that they have no field for, while Google's answers have many and gain
//! more. Here such members are left out, `null` is unset, and numbers and strings stand for each
//! other.

use loadbay_api::{DestinationFormat, StorageClass};
use loadbay_schema::{Error, Result};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::Value;

use crate::columns;

pub(crate) fn read<T: DeserializeOwned>(answer: Value) -> Result<T> {
    T::deserialize(Lenient(answer))
        .map_err(|cause| Error::invalid(format!("Cannot read the server's answer: {cause}")))
}

/// Google has values for these that Loadbay has not, and no command depends on them.
fn is_foreign(name: &str, value: &Value) -> bool {
    match name {
        "destinationFormat" => DestinationFormat::deserialize(value).is_err(),
        "storageClass" => StorageClass::deserialize(value).is_err(),
        _ => false,
    }
}

struct Lenient(Value);

impl IntoDeserializer<'_, serde_json::Error> for Lenient {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
            let quoted = self.0.as_str().and_then(|text| text.to_ascii_lowercase().parse::<Value>().ok());
            quoted.unwrap_or(self.0).$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        match self.0 {
            Value::Array(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self)))
            }
            Value::Object(mut members) => {
                members.get_mut("schema").into_iter().for_each(columns::trim);
                let set =
                    members.into_iter().filter(|(name, it)| !it.is_null() && !is_foreign(name, it));
                visitor.visit_map(MapDeserializer::new(set.map(|(name, it)| (name, Self(it)))))
            }
            plain => plain.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        if let Value::Object(members) = &mut self.0 {
            members.retain(|name, _| fields.contains(&name.as_str()));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        match self.0 {
            Value::Number(number) => visitor.visit_string(number.to_string()),
            other => other.deserialize_str(visitor),
        }
    }

    numbers! { deserialize_bool deserialize_u32 deserialize_u64 deserialize_i64 deserialize_f64 }

    forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 f32 char string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use loadbay_api::Job;
    use loadbay_schema::Reason;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_job_may_have_what_only_google_has() {
        let column = json!({"name": "a", "type": "INT64", "policyTags": {"names": ["pii"]}});
        let load = json!({"copyFilesOnly": true, "skipLeadingRows": "1", "quote": null,
            "schema": {"fields": [{"name": "r", "type": "RECORD", "fields": [column]}]}});
        let job: Job = read(json!({
            "configuration": {"load": load},
            "status": {"state": "DONE", "errorResult": {"reason": "billingNotEnabled", "message": "m"}},
            "statistics": {"creationTime": 5, "load": {"outputRows": "7", "timeline": []}},
        }))
        .unwrap();
        let load = job.configuration.load.unwrap();
        assert_eq!(load.skip_leading_rows, Some(1));
        assert_eq!(load.schema.unwrap().fields[0].fields[0].name, "a");
        assert_eq!(job.status.error_result.unwrap().reason, Reason::Unknown);
        assert_eq!(
            (job.statistics.creation_time, job.statistics.load.unwrap().output_rows),
            (5, 7)
        );
    }
}
