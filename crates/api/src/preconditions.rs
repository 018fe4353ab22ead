use loadbay_schema::{Error, Reason, Result};

use crate::Version;

/// What must be true of a bucket or an object for a request to go ahead.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Preconditions {
    /// 0 means that there is no such object.
    pub generation_match: Option<i64>,
    pub generation_not_match: Option<i64>,
    pub metageneration_match: Option<i64>,
    pub metageneration_not_match: Option<i64>,
    /// The text of an `If-Match` header.
    pub etag_match: Option<String>,
    /// The text of an `If-None-Match` header.
    pub etag_not_match: Option<String>,
}

impl Preconditions {
    /// The location of an error for which the client's own copy is still current.
    pub const NOT_MODIFIED: &str = "If-None-Match";

    /// `found` is absent if the object is.
    pub fn check(&self, found: Option<Version>) -> Result<()> {
        let Version { generation, metageneration } = found.unwrap_or_default();
        let lists_etag = |header: &str| {
            let mut etags = header.split(',').map(|etag| etag.trim().trim_matches('"'));
            found.is_some_and(|found| etags.any(|etag| etag == "*" || etag == found.etag()))
        };
        let location = if self.generation_match.is_some_and(|wanted| wanted != generation)
            || self.metageneration_match.is_some_and(|wanted| wanted != metageneration)
            || self.etag_match.as_deref().is_some_and(|header| !lists_etag(header))
            || (self.generation_not_match.is_some() && found.is_none())
        {
            "If-Match"
        } else if self.generation_not_match == Some(generation)
            || self.metageneration_not_match == Some(metageneration)
            || self.etag_not_match.as_deref().is_some_and(lists_etag)
        {
            Self::NOT_MODIFIED
        } else {
            return Ok(());
        };
        let message = "At least one of the pre-conditions you specified did not hold.";
        Err(Error::new(Reason::ConditionNotMet, message).at(location))
    }
}
