//! Finds the credentials to use. Nothing is looked for over the network.

mod login;
mod token;

use std::path::{Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use loadbay_schema::{Error, Result};
use reqwest::Url;
use serde_json::{Value, json};

pub use self::login::Login;
pub(crate) use self::token::Tokens;
use crate::transport::{Secrets, check_private};

const GOOGLE_TOKEN_URI: &str = "https://oauth2.googleapis.com/token";
const SECRET_MEMBERS: [&str; 3] = ["client_secret", "refresh_token", "private_key"];

#[derive(Clone, Default)]
pub struct CredentialSettings {
    /// One of Google's JSON files, such as a service account's key.
    pub file: Option<PathBuf>,
    /// Where a refresh token is exchanged.
    pub token_uri: Option<String>,
    /// Take the identity of this Google Cloud machine.
    pub uses_metadata_server: bool,
}

enum Credentials {
    AccessToken(String),
    /// The content of a credentials file.
    File(Value),
    MetadataServer,
}

impl CredentialSettings {
    /// Those that were not given for this command are only for Google.
    fn find(&self, is_google: bool) -> Result<Option<Credentials>> {
        if let Some(path) = &self.file {
            return read_file(path).map(Credentials::File).map(Some);
        }
        if self.uses_metadata_server {
            return Ok(Some(Credentials::MetadataServer));
        }
        if let Some(token) = variable("LOADBAY_ACCESS_TOKEN") {
            return Ok(Some(Credentials::AccessToken(token)));
        }
        if let Some(token) = variable("LOADBAY_REFRESH_TOKEN") {
            let (id, secret) = client_from_environment().ok_or_else(|| {
                Error::invalid(
                    "LOADBAY_REFRESH_TOKEN needs LOADBAY_CLIENT_ID and LOADBAY_CLIENT_SECRET",
                )
            })?;
            return Ok(Some(Credentials::File(user_file(&id, &secret, &token))));
        }
        if !is_google {
            return Ok(None);
        }
        let stored = || [login_file(), gcloud_file()].into_iter().flatten().find(|it| it.exists());
        let path = variable("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from).or_else(stored);
        path.map(|path| read_file(&path).map(Credentials::File)).transpose()
    }

    fn token_url(&self, file: &Value) -> Result<Url> {
        let text = self.token_uri.as_deref().or(file["token_uri"].as_str());
        private_url(text.unwrap_or(GOOGLE_TOKEN_URI), "token_uri")
    }
}

/// An empty variable is as good as none.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|it| !it.is_empty())
}

fn client_from_environment() -> Option<(String, String)> {
    variable("LOADBAY_CLIENT_ID").zip(variable("LOADBAY_CLIENT_SECRET"))
}

fn user_file(client_id: &str, client_secret: &str, refresh_token: &str) -> Value {
    json!({
        "type": "authorized_user",
        "client_id": client_id,
        "client_secret": client_secret,
        "refresh_token": refresh_token,
    })
}

fn login_file() -> Option<PathBuf> {
    Some(ProjectDirs::from("", "", "loadbay")?.config_dir().join("credentials.json"))
}

fn gcloud_file() -> Option<PathBuf> {
    let usual = || {
        let dirs = BaseDirs::new()?;
        let parent =
            if cfg!(windows) { dirs.config_dir().into() } else { dirs.home_dir().join(".config") };
        Some(parent.join("gcloud"))
    };
    let folder = variable("CLOUDSDK_CONFIG").map(PathBuf::from).or_else(usual)?;
    Some(folder.join("application_default_credentials.json"))
}

fn read_file(path: &Path) -> Result<Value> {
    // Some tools take the JSON itself where this takes its path.
    if path.to_string_lossy().trim_start().starts_with('{') {
        return Err(Error::invalid("Credentials are named by the path of a file, not by its text"));
    }
    let shown = path.display();
    let text = std::fs::read(path).map_err(|cause| Error::io(format!("read {shown}"), &cause))?;
    let json = serde_json::from_slice(&text).ok().filter(Value::is_object);
    json.ok_or_else(|| Error::invalid(format!("{shown} is not a JSON file of credentials")))
}

fn private_url(text: &str, name: &str) -> Result<Url> {
    let url = Url::parse(text).map_err(|_| Error::invalid(format!("{name} is not a URL")))?;
    check_private(&url, "Credentials").map(|()| url)
}

/// Notes a file's secrets. It refuses one that would send them in clear text, or that leads to a
/// cloud's metadata server unasked.
fn inspect(file: &Value, uses_metadata_server: bool, secrets: &Secrets) -> Result<()> {
    for (name, value) in file.as_object().into_iter().flatten() {
        match value.as_str() {
            Some(secret) if SECRET_MEMBERS.contains(&name.as_str()) => secrets.add(secret),
            Some(url)
                if name.ends_with("_url") && name != "client_x509_cert_url"
                    || name == "token_uri" =>
            {
                private_url(url, name)?;
            }
            None if name == "credential_source" => {
                let is_web = |url: &str| url.starts_with("https://");
                let may_ask_machine = value.get("environment_id").is_some()
                    || value["url"].as_str().is_some_and(|url| !is_web(url));
                if may_ask_machine && !uses_metadata_server {
                    return Err(Error::invalid(
                        "These credentials come from a metadata server. --metadata_server=google allows that.",
                    ));
                }
            }
            _ => inspect(value, uses_metadata_server, secrets)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_cannot_lead_to_a_metadata_server_or_into_clear_text() {
        let passes = |file: &Value, asked| inspect(file, asked, &Secrets::default()).is_ok();
        for source in [json!({"environment_id": "aws1"}), json!({"url": "http://machine.invalid"})]
        {
            let file = json!({"source_credentials": {"credential_source": source}});
            assert!(!passes(&file, false) && passes(&file, true), "{file}");
        }
        assert!(passes(&json!({"credential_source": {"file": "token"}}), false));
        assert!(!passes(&json!({"token_url": "http://sts.invalid"}), true));
        assert!(!passes(&json!({"source_credentials": {"token_uri": "http://a.invalid"}}), true));
    }
}
