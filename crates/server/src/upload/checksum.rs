use axum::http::HeaderMap;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use loadbay_warehouse::Upload;
use serde::Deserialize;

use crate::error::{ApiError, ApiResult};
use crate::extract::header_text;

/// What a client says that its content hashes to, in base64.
#[derive(Deserialize)]
pub(crate) struct Checksums {
    crc32c: Option<String>,
    #[serde(rename = "md5Hash")]
    md5: Option<String>,
}

impl Checksums {
    pub(super) fn from_headers(headers: &HeaderMap) -> ApiResult<Self> {
        let md5 = header_text(headers, "content-md5").map(str::to_owned);
        let mut found = Self { crc32c: None, md5 };
        for value in headers.get_all("x-goog-hash") {
            for entry in String::from_utf8_lossy(value.as_bytes()).split(',') {
                match entry.trim().split_once('=') {
                    Some(("crc32c", hash)) => found.crc32c = Some(hash.into()),
                    Some(("md5", hash)) => found.md5 = Some(hash.into()),
                    _ => return Err(ApiError::invalid(format!("Invalid X-Goog-Hash: {entry}"))),
                }
            }
        }
        Ok(found)
    }

    pub(crate) fn verify(&self, upload: &mut Upload) -> ApiResult<()> {
        compare("CRC32C", self.crc32c.as_deref(), &upload.crc32c().to_be_bytes())?;
        compare("MD5 hash", self.md5.as_deref(), &upload.md5())
    }
}

fn compare(kind: &str, provided: Option<&str>, calculated: &[u8]) -> ApiResult<()> {
    let calculated = BASE64_STANDARD.encode(calculated);
    match provided {
        Some(provided) if provided != calculated => Err(ApiError::invalid(format!(
            "Provided {kind} \"{provided}\" doesn't match calculated {kind} \"{calculated}\"."
        ))),
        _ => Ok(()),
    }
}
