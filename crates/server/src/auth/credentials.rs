//! The file that lists who may call, and the secrets by which they prove it.
//!
//! No error here repeats a value from a file, since any value might be a secret.

use std::fs;
use std::path::{Path, PathBuf};

use loadbay_schema::{Error, Result};
use ring::digest::{SHA256, digest};
use ring::signature::RsaKeyPair;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Caller, Role};

const MIN_TOKEN_BYTES: usize = 16;

/// A secret's hash, whose comparison tells nothing of the secret by the time that it takes.
#[derive(PartialEq, Eq)]
pub(super) struct Fingerprint(Vec<u8>);

impl Fingerprint {
    pub(super) fn of(words: &[&str]) -> Self {
        let hashes = words.iter().map(|word| digest(&SHA256, word.as_bytes()));
        Self(hashes.flat_map(|hash| hash.as_ref().to_vec()).collect())
    }
}

#[derive(PartialEq, Eq)]
pub(super) enum Proof {
    Token(Fingerprint),
    /// Of the client id, the client secret and the refresh token.
    RefreshToken(Fingerprint),
    ServiceAccount {
        email: String,
        public_key: Vec<u8>,
    },
}

pub(super) struct Principal {
    pub(super) caller: Caller,
    pub(super) proof: Proof,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    roles: Vec<String>,
    token: Option<String>,
    client_id: Option<String>,
    client_secret: Option<String>,
    refresh_token: Option<String>,
    key_file: Option<PathBuf>,
}

#[derive(Deserialize)]
struct KeyFile {
    client_email: String,
    private_key: String,
}

pub(super) fn read(path: &Path) -> Result<Vec<Principal>> {
    let entries: Vec<Entry> = read_json(path, "an array of callers, each with a name and roles")?;
    let mut principals = Vec::<Principal>::new();
    for (entry, number) in entries.into_iter().zip(1..) {
        let invalid = |why| Error::invalid(format!("Caller {number} in {}: {why}", path.display()));
        let principal = entry.check(path).map_err(invalid)?;
        if principals.iter().any(|earlier| earlier.proof == principal.proof) {
            return Err(invalid("an earlier caller has the same secret".into()));
        }
        principals.push(principal);
    }
    Ok(principals)
}

impl Entry {
    fn check(self, path: &Path) -> Result<Principal, String> {
        let roles = self.roles.iter().map(|role| role.parse::<Role>()).collect::<Result<_, _>>()?;
        if self.token.iter().chain(&self.refresh_token).any(|token| token.len() < MIN_TOKEN_BYTES) {
            return Err(format!("a token needs at least {MIN_TOKEN_BYTES} characters"));
        }
        let proof = match (
            self.token,
            self.client_id,
            self.client_secret,
            self.refresh_token,
            self.key_file,
        ) {
            (Some(token), None, None, None, None) => Proof::Token(Fingerprint::of(&[&token])),
            (None, Some(id), Some(secret), Some(token), None) => {
                Proof::RefreshToken(Fingerprint::of(&[&id, &secret, &token]))
            }
            (None, None, None, None, Some(key_file)) => {
                service_account(&path.with_file_name(key_file)).map_err(|error| error.message)?
            }
            _ => {
                return Err(
                    "give one of: token; client_id, client_secret and refresh_token; key_file"
                        .into(),
                );
            }
        };
        Ok(Principal { caller: Caller { name: self.name, roles }, proof })
    }
}

fn service_account(path: &Path) -> Result<Proof> {
    let file: KeyFile = read_json(path, "a key with a client_email and a private_key")?;
    let der = PrivatePkcs8KeyDer::from_pem_slice(file.private_key.as_bytes()).ok();
    let key = der.and_then(|der| RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).ok()).ok_or_else(
        || {
            let path = path.display();
            Error::invalid(format!(
                "{path} needs an RSA key of 2048 to 4096 bits, as PKCS #8 in PEM"
            ))
        },
    )?;
    Ok(Proof::ServiceAccount { email: file.client_email, public_key: key.public().as_ref().into() })
}

fn read_json<T: DeserializeOwned>(path: &Path, shape: &str) -> Result<T> {
    let name = path.display();
    let text = fs::read(path).map_err(|cause| Error::io(format_args!("read {name}"), &cause))?;
    serde_json::from_slice(&text).map_err(|cause| {
        let (line, column) = (cause.line(), cause.column());
        Error::invalid(format!("{name}:{line}:{column}: expected JSON with {shape}"))
    })
}
