use std::fmt;
use std::str::FromStr;

use loadbay_schema::{Error, Result};

/// `gs://bucket/object`. The object may be empty, a prefix or a pattern.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StorageUri {
    pub bucket: String,
    pub object: String,
}

impl StorageUri {
    pub const SCHEME: &str = "gs://";

    pub fn new(bucket: impl Into<String>, object: impl Into<String>) -> Self {
        Self { bucket: bucket.into(), object: object.into() }
    }

    /// Reads one of a load's `sourceUris`.
    pub fn parse_source(text: &str) -> Result<Self> {
        let mut uri: Self = text.parse()?;
        uri.wildcard()?;
        // BigQuery reads a run of slashes as one, the slash after the bucket included.
        let mut previous = '/';
        uri.object.retain(|next| (std::mem::replace(&mut previous, next), next) != ('/', '/'));
        Ok(uri)
    }

    /// The text before and after the `*`, if there is one.
    pub fn wildcard(&self) -> Result<Option<(&str, &str)>> {
        match self.object.split_once('*') {
            Some((_, suffix)) if suffix.contains('*') => {
                Err(Error::invalid(format!("Invalid URI {self}: it may hold only one *")))
            }
            parts => Ok(parts),
        }
    }

    /// Whether this names the object `name`. A `*` stands for any text, slashes included.
    pub fn matches(&self, name: &str) -> bool {
        match self.object.split_once('*') {
            Some((prefix, suffix)) => {
                name.strip_prefix(prefix).is_some_and(|rest| rest.ends_with(suffix))
            }
            None => name == self.object,
        }
    }
}

impl FromStr for StorageUri {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |why| Error::invalid(format!("Invalid URI {text}: {why}"));
        let path =
            text.strip_prefix(Self::SCHEME).ok_or_else(|| invalid("it must start with gs://"))?;
        let (bucket, object) = path.split_once('/').unwrap_or((path, ""));
        if bucket.is_empty() {
            return Err(invalid("it names no bucket"));
        }
        if bucket.contains('*') {
            return Err(invalid("a bucket's name cannot hold a *"));
        }
        Ok(Self::new(bucket, object))
    }
}

impl fmt::Display for StorageUri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}/{}", Self::SCHEME, self.bucket, self.object)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_at_the_first_slash() {
        assert_eq!("gs://hr/a/b.csv".parse(), Ok(StorageUri::new("hr", "a/b.csv")));
        assert_eq!("gs://hr".parse(), Ok(StorageUri::new("hr", "")));
        for text in ["hr/a.csv", "gs://", "gs:///a.csv", "gs://h*/a.csv"] {
            assert!(text.parse::<StorageUri>().is_err(), "{text}");
        }
    }

    #[test]
    fn one_wildcard_crosses_folders_and_its_ends_do_not_overlap() {
        assert!(StorageUri::new("hr", "dir/*.csv").matches("dir/2024/a.csv"));
        assert!(!StorageUri::new("hr", "dir/*.csv").matches("dir/a.tsv"));
        assert!(!StorageUri::new("hr", "ab*ba").matches("aba"));
        assert!(StorageUri::new("hr", "*/*.csv").wildcard().is_err());
    }
}
