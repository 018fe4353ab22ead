//! Turns credentials into access tokens.

use std::sync::{Mutex, PoisonError};

use google_cloud_auth::credentials::{external_account, impersonated, mds, service_account};
use loadbay_schema::{Error, Reason, Result};
use reqwest::Url;
use serde_json::Value;

use super::{CredentialSettings, Credentials, inspect};
use crate::transport::{Fault, Network};

/// A token is kept until a server refuses it, so no clock has to be right.
pub(crate) struct Tokens {
    issuer: Issuer,
    current: Mutex<Option<String>>,
    /// The project that a user's calls count against.
    pub(crate) quota_project: Option<String>,
}

enum Issuer {
    /// The token was given, and cannot be renewed.
    User(String),
    /// google-cloud-auth makes this exchange over connections of its own, which would ignore the
    /// proxy and the certificates that were given.
    Refresh {
        url: Url,
        form: Vec<(&'static str, String)>,
    },
    ServiceAccount(Value),
    Impersonation(Value),
    Federation(Value),
    MetadataServer,
}

impl Tokens {
    /// Absent if there are no credentials.
    pub(crate) fn find(
        settings: &CredentialSettings,
        is_google: bool,
        network: &Network,
    ) -> Result<Option<Self>> {
        let mut quota_project = None;
        let issuer = match settings.find(is_google)? {
            None => None,
            Some(Credentials::AccessToken(token)) => Some(Issuer::User(token)),
            Some(Credentials::MetadataServer) => Some(Issuer::MetadataServer),
            Some(Credentials::File(file)) => {
                inspect(&file, settings.uses_metadata_server, &network.secrets)?;
                quota_project = file["quota_project_id"].as_str().map(str::to_owned);
                Some(Issuer::of_file(file, settings)?)
            }
        };
        if settings.token_uri.is_some() && !matches!(issuer, Some(Issuer::Refresh { .. })) {
            return Err(Error::invalid("--token_uri applies only to a refresh token"));
        }
        Ok(issuer.map(|issuer| Self { issuer, current: Mutex::default(), quota_project }))
    }

    pub(crate) fn get(&self, network: &Network) -> Result<String, Fault> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(token) = &*current {
            return Ok(token.clone());
        }
        let token = self.issuer.issue(network).map_err(|fault| {
            let (what, advice) = (fault.error.message.trim_end_matches('.'), self.issuer.advice());
            let mut message = format!("Cannot get an access token: {what}");
            if fault.is_transient {
                return Fault::transient(message);
            }
            message.extend(advice.filter(|_| fault.status.is_some()));
            // Its own reason could be taken for the answer to the request that needed the token.
            let reason =
                if fault.is(Reason::Stopped) { Reason::Stopped } else { Reason::AccessDenied };
            Error::new(reason, message).into()
        })?;
        network.secrets.add(&token);
        Ok(current.insert(token).clone())
    }

    /// Drops a token that was refused. Returns whether another can be had.
    pub(crate) fn discard(&self, refused: &str) -> bool {
        self.current.lock().unwrap_or_else(PoisonError::into_inner).take_if(|it| it == refused);
        !matches!(self.issuer, Issuer::User(_))
    }
}

impl Issuer {
    fn of_file(file: Value, settings: &CredentialSettings) -> Result<Self> {
        match file["type"].as_str().unwrap_or("authorized_user") {
            "authorized_user" => {
                let mut form = vec![("grant_type", "refresh_token".into())];
                for name in ["client_id", "client_secret", "refresh_token"] {
                    let missing = || Error::invalid(format!("The credentials file has no {name}"));
                    form.push((name, file[name].as_str().ok_or_else(missing)?.into()));
                }
                Ok(Self::Refresh { url: settings.token_url(&file)?, form })
            }
            "service_account" => Ok(Self::ServiceAccount(file)),
            "impersonated_service_account" => Ok(Self::Impersonation(file)),
            "external_account" => Ok(Self::Federation(file)),
            other => Err(Error::unsupported(format_args!("The credentials type {other}"))),
        }
    }

    fn advice(&self) -> Option<&'static str> {
        matches!(self, Self::Refresh { .. })
            .then_some(". `loadbay login` gets a new refresh token.")
    }

    fn issue(&self, network: &Network) -> Result<String, Fault> {
        let build = || match self {
            Self::ServiceAccount(key) => {
                service_account::Builder::new(key.clone()).build_access_token_credentials()
            }
            Self::Impersonation(file) => {
                impersonated::Builder::new(file.clone()).build_access_token_credentials()
            }
            Self::Federation(file) => {
                external_account::Builder::new(file.clone()).build_access_token_credentials()
            }
            _ => mds::Builder::default().build_access_token_credentials(),
        };
        match self {
            Self::User(token) => return Ok(token.clone()),
            Self::Refresh { url, form } => return exchange(network, url, form, "access_token"),
            _ => {}
        }
        let failure = |message: String| Fault::from(Error::invalid(network.secrets.hide(&message)));
        network.block_on(async {
            let credentials = build().map_err(|cause| failure(cause.to_string()))?;
            match tokio::time::timeout(network.timeout, credentials.access_token()).await {
                Ok(Ok(issued)) => Ok(issued.token),
                // The library's message may quote a line of the key.
                Ok(Err(_)) if matches!(self, Self::ServiceAccount(_)) => {
                    Err(failure("the private_key is not an RSA key in PKCS #8 form".into()))
                }
                Ok(Err(cause)) => {
                    Err(Fault { is_transient: cause.is_transient(), ..failure(cause.to_string()) })
                }
                Err(_) => Err(Fault::transient("no answer came within --timeout".into())),
            }
        })?
    }
}

/// Posts an OAuth grant once, and returns the member `wanted` of the answer.
pub(super) fn exchange(
    network: &Network,
    url: &Url,
    form: &[(&str, String)],
    wanted: &str,
) -> Result<String, Fault> {
    let request = network.http.post(url.clone()).form(form).build();
    let response = network.send(request.map_err(|cause| Error::internal(cause.without_url()))?)?;
    if !response.status().is_success() {
        return Err(network.refusal(response));
    }
    let answer: Value = serde_json::from_slice(&network.read_body(response)?).unwrap_or_default();
    let missing = || Error::invalid(format!("The token endpoint's answer has no {wanted}")).into();
    answer[wanted].as_str().map(str::to_owned).ok_or_else(missing)
}
