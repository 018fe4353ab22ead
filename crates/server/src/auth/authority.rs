//! Issuing tokens and recognising them.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use loadbay_schema::{Error, Result};
use ring::hmac;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde::Deserialize;

use super::Caller;
use super::credentials::{self, Fingerprint, Principal, Proof};

pub(super) const TOKEN_SECONDS: i64 = 3600;
/// How far a client's clock may be ahead.
const SKEW_SECONDS: i64 = 300;

/// Times are seconds since the Unix epoch.
pub(crate) struct Authority {
    principals: Vec<Principal>,
    /// Signs access tokens, so that none has to be stored and none outlives the process.
    key: hmac::Key,
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    sub: Option<String>,
    aud: Option<String>,
    exp: i64,
}

impl Authority {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new());
        Ok(Self { principals: credentials::read(path)?, key: key.map_err(Error::internal)? })
    }

    /// A bearer token is a listed one, an issued one, or a JWT that a service account signed.
    pub(super) fn identify(&self, token: &str, now: i64) -> Option<Caller> {
        let index = (self.find(&Proof::Token(Fingerprint::of(&[token]))))
            .or_else(|| self.verify_issued(token, now))
            .or_else(|| self.verify_jwt(token, now).map(|(index, _)| index))?;
        Some(self.principals.get(index)?.caller.clone())
    }

    pub(super) fn exchange_refresh_token(&self, secrets: &[&str; 3], now: i64) -> Option<String> {
        Some(self.issue(self.find(&Proof::RefreshToken(Fingerprint::of(secrets)))?, now))
    }

    pub(super) fn exchange_assertion(
        &self,
        jwt: &str,
        is_audience: impl Fn(&str) -> bool,
        now: i64,
    ) -> Option<String> {
        let (index, claims) = self.verify_jwt(jwt, now)?;
        is_audience(&claims.aud?).then(|| self.issue(index, now))
    }

    fn find(&self, proof: &Proof) -> Option<usize> {
        self.principals.iter().position(|principal| principal.proof == *proof)
    }

    fn issue(&self, index: usize, now: i64) -> String {
        let grant = format!("{index}-{}", now + TOKEN_SECONDS);
        format!("{grant}.{}", BASE64.encode(hmac::sign(&self.key, grant.as_bytes())))
    }

    fn verify_issued(&self, token: &str, now: i64) -> Option<usize> {
        let (grant, tag) = token.split_once('.')?;
        hmac::verify(&self.key, grant.as_bytes(), &BASE64.decode(tag).ok()?).ok()?;
        let (index, expiry) = grant.split_once('-')?;
        index.parse().ok().filter(|_| expiry.parse().is_ok_and(|expiry: i64| now < expiry))
    }

    /// The signature must be RS256, whatever the JWT's header says.
    fn verify_jwt(&self, jwt: &str, now: i64) -> Option<(usize, Claims)> {
        let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).ok();
        let (signed, signature) = jwt.rsplit_once('.')?;
        let signature = decode(signature)?;
        let claims: Claims = serde_json::from_slice(&decode(signed.split_once('.')?.1)?).ok()?;
        let index = self.principals.iter().position(|principal| {
            let Proof::ServiceAccount { email, public_key } = &principal.proof else {
                return false;
            };
            let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key);
            *email == claims.iss && key.verify(signed.as_bytes(), &signature).is_ok()
        })?;
        let is_current = (now + 1..=now + TOKEN_SECONDS + SKEW_SECONDS).contains(&claims.exp);
        let is_for_itself = claims.sub.as_ref().is_none_or(|subject| *subject == claims.iss);
        (is_current && is_for_itself).then_some((index, claims))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn an_issued_token_lasts_an_hour_and_only_at_its_issuer() {
        let secrets = ["id", "secret", "a-long-refresh-token"];
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let entry = serde_json::json!({"name": "n", "roles": [], "client_id": secrets[0],
            "client_secret": secrets[1], "refresh_token": secrets[2]});
        write!(file, "[{entry}]").unwrap();
        let [issuer, other] = [(); 2].map(|()| Authority::read(file.path()).unwrap());

        let token = issuer.exchange_refresh_token(&secrets, 1000).unwrap();
        assert!(issuer.identify(&token, 4599).is_some());
        assert!(issuer.identify(&token, 4600).is_none());
        assert!(issuer.identify(&token.replacen("4600", "9600", 1), 4600).is_none());
        assert!(other.identify(&token, 1000).is_none());
    }
}
