use serde::{Deserialize, Serialize};

/// What a load does with a number that its column cannot hold. By default the row is refused.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ConversionRules {
    /// A fraction in an INTEGER column.
    pub on_fraction: OnFraction,
    /// Text that is no number in a column of numbers.
    pub on_not_a_number: OnNotANumber,
    /// When given, INTEGER columns hold keys, from 0 to [`Self::MAX_KEY`].
    pub on_key_out_of_range: Option<OnKeyOutOfRange>,
}

impl ConversionRules {
    /// 2^32 - 3. Systems with 32-bit keys keep the two values above it for themselves.
    pub const MAX_KEY: i64 = (1 << 32) - 3;
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFraction {
    #[default]
    Abort,
    Floor,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnNotANumber {
    #[default]
    Abort,
    Null,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnKeyOutOfRange {
    Abort,
    Clamp,
    Null,
}
