//! What Cloud Storage's calls have in common: their caller, options and paging.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use loadbay_api::{ObjectAttributes, Preconditions, StorageUri};
use loadbay_schema::Error;
use loadbay_warehouse::{ExistingObject, NewObject};

use crate::app::App;
use crate::auth::{Caller, Role};
use crate::error::{ApiError, ApiResult};
use crate::extract::{Origin, Params, header_text};

const MAX_PAGE_ENTRIES: usize = 1000;

/// Ignoring one of these would change the answer, or promise a protection that is not there.
const UNSUPPORTED_PARAMS: [&str; 7] = [
    "destinationKmsKeyName",
    "enableObjectRetention",
    "filter",
    "kmsKeyName",
    "matchGlob",
    "restoreToken",
    "softDeleted",
];
const ACL_PARAMS: [&str; 3] =
    ["predefinedAcl", "predefinedDefaultObjectAcl", "destinationPredefinedAcl"];
const UNSUPPORTED_HEADERS: [&str; 9] = [
    "If-Unmodified-Since",
    "x-goog-copy-source-encryption-key",
    "x-goog-copy-source-if-generation-match",
    "x-goog-copy-source-if-match",
    "x-goog-copy-source-if-metageneration-match",
    "x-goog-copy-source-if-modified-since",
    "x-goog-copy-source-if-none-match",
    "x-goog-copy-source-if-unmodified-since",
    "x-goog-encryption-key",
];

/// The head of a call whose caller may make it: reading takes one role, and all else the other.
pub(super) struct Call {
    pub(super) app: App,
    pub(super) origin: Origin,
    pub(super) params: Params,
    pub(super) headers: HeaderMap,
}

impl FromRequestParts<App> for Call {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let role = if parts.method.is_safe() { Role::ObjectViewer } else { Role::ObjectAdmin };
        Caller::from_request_parts(parts, app).await?.require(role)?;
        let params = Params::from_request_parts(parts, app).await?;
        let is_set =
            |name| params.get(name).is_some_and(|text| !text.eq_ignore_ascii_case("false"));
        let shares = |name| !matches!(params.get(name), None | Some("private" | "projectPrivate"));
        let unsupported = (UNSUPPORTED_PARAMS.into_iter().find(|name| is_set(name)))
            .or_else(|| ACL_PARAMS.into_iter().find(|name| shares(name)))
            .or_else(|| {
                UNSUPPORTED_HEADERS.into_iter().find(|name| parts.headers.contains_key(*name))
            });
        if let Some(name) = unsupported {
            return Err(Error::unsupported(name).into());
        }
        let origin = Origin::from_request_parts(parts, app).await?;
        Ok(Self { app: app.clone(), origin, params, headers: parts.headers.clone() })
    }
}

impl Call {
    pub(super) fn preconditions(&self) -> ApiResult<Preconditions> {
        let text = |name| header_text(&self.headers, name).map(str::to_owned);
        let stated = self.numbered_preconditions("if")?;
        Ok(Preconditions {
            generation_match: self
                .number_header("x-goog-if-generation-match", stated.generation_match)?,
            metageneration_match: self
                .number_header("x-goog-if-metageneration-match", stated.metageneration_match)?,
            etag_match: text(header::IF_MATCH),
            etag_not_match: text(header::IF_NONE_MATCH),
            ..stated
        })
    }

    /// The number in the header `name`, or else that of the `parameter` that means the same.
    fn number_header(&self, name: &str, parameter: Option<i64>) -> ApiResult<Option<i64>> {
        let Some(value) = self.headers.get(name) else { return Ok(parameter) };
        let number = value.to_str().ok().and_then(|text| text.parse().ok());
        let number =
            number.ok_or_else(|| ApiError::invalid(format!("Invalid value for {name}")))?;
        if parameter.is_some_and(|parameter| parameter != number) {
            return Err(ApiError::invalid(format!("{name} contradicts the URL's precondition")));
        }
        Ok(Some(number))
    }

    fn numbered_preconditions(&self, prefix: &str) -> ApiResult<Preconditions> {
        let number = |name| self.params.parse(&format!("{prefix}{name}"));
        Ok(Preconditions {
            generation_match: number("GenerationMatch")?,
            generation_not_match: number("GenerationNotMatch")?,
            metageneration_match: number("MetagenerationMatch")?,
            metageneration_not_match: number("MetagenerationNotMatch")?,
            ..Preconditions::default()
        })
    }

    pub(super) fn existing(&self, (bucket, name): (String, String)) -> ApiResult<ExistingObject> {
        Ok(ExistingObject {
            uri: StorageUri::new(bucket, name),
            generation: self.params.parse("generation")?,
            preconditions: self.preconditions()?,
        })
    }

    /// The object that a copy reads.
    pub(super) fn source(&self, uri: StorageUri) -> ApiResult<ExistingObject> {
        let generation = self.params.parse("sourceGeneration")?;
        let preconditions = self.numbered_preconditions("ifSource")?;
        Ok(ExistingObject { uri, generation, preconditions })
    }

    pub(super) fn new_object(
        &self,
        uri: StorageUri,
        attributes: ObjectAttributes,
    ) -> ApiResult<NewObject> {
        Ok(NewObject { attributes, preconditions: self.preconditions()?, ..(&uri).into() })
    }

    /// The least name on the page that is asked for, and how many entries it may have.
    pub(super) fn page(&self) -> ApiResult<(String, usize)> {
        let token = BASE64_URL_SAFE_NO_PAD.decode(self.params.get("pageToken").unwrap_or_default());
        let start = token.ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let limit = self.params.parse::<usize>("maxResults")?.filter(|&limit| limit > 0);
        Ok((
            start.ok_or_else(|| ApiError::invalid("Invalid value for pageToken"))?,
            limit.map_or(MAX_PAGE_ENTRIES, |limit| limit.min(MAX_PAGE_ENTRIES)),
        ))
    }
}

pub(super) fn page_token(start: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(start)
}
