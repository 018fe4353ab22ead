//! OAuth's flow for installed programs (RFC 8252), with a proof key (RFC 7636).

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use loadbay_schema::{Error, Result};
use reqwest::Url;
use ring::digest::{SHA256, digest};
use serde_json::Value;
use tempfile::NamedTempFile;
use uuid::Uuid;

use super::token::exchange;
use super::{
    CredentialSettings, client_from_environment, login_file, private_url, read_file, user_file,
};
use crate::Network;

const GOOGLE_AUTH_URI: &str = "https://accounts.google.com/o/oauth2/v2/auth";
const SCOPES: &str = "https://www.googleapis.com/auth/bigquery \
                      https://www.googleapis.com/auth/devstorage.read_write";
const MAX_REQUEST_BYTES: u64 = 64 << 10;
/// Browsers open spare connections, on which they say nothing.
const REQUEST_PATIENCE: Duration = Duration::from_secs(2);

/// A sign-in that waits for the browser.
pub struct Login {
    client_id: String,
    client_secret: String,
    auth_url: Url,
    token_url: Url,
    listener: TcpListener,
    redirect_uri: String,
    state: String,
    verifier: String,
}

impl Login {
    /// The OAuth client is that of the settings' file, as Google's console saves it, or else that
    /// of the environment.
    pub fn start(settings: &CredentialSettings) -> Result<Self> {
        let file = settings.file.as_deref().map(read_file).transpose()?.unwrap_or_default();
        let file = file.get("installed").unwrap_or(&file);
        let member = |name: &str| file[name].as_str().map(str::to_owned);
        let client = match settings.file {
            Some(_) => member("client_id").zip(member("client_secret")),
            None => client_from_environment(),
        };
        let (client_id, client_secret) = client.ok_or_else(|| {
            Error::invalid(
                "Signing in needs an OAuth client of the type \"Desktop app\", made under APIs & \
                 Services > Credentials in Google's console. Name its JSON file with \
                 --credentials, or set LOADBAY_CLIENT_ID and LOADBAY_CLIENT_SECRET.",
            )
        })?;
        let failure = |cause| Error::io("listen for the browser", &cause);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failure)?;
        let random = || Uuid::new_v4().simple().to_string();
        Ok(Self {
            client_id,
            client_secret,
            auth_url: private_url(
                file["auth_uri"].as_str().unwrap_or(GOOGLE_AUTH_URI),
                "auth_uri",
            )?,
            token_url: settings.token_url(file)?,
            redirect_uri: format!("http://{}", listener.local_addr().map_err(failure)?),
            listener,
            state: random(),
            verifier: random() + &random(),
        })
    }

    /// The page on which the user agrees.
    pub fn page(&self) -> String {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, self.verifier.as_bytes()));
        let mut url = self.auth_url.clone();
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", &self.redirect_uri),
            ("scope", SCOPES),
            ("state", &self.state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
            ("access_type", "offline"),
            ("prompt", "consent"),
        ]);
        url.into()
    }

    /// Waits for the browser, and returns the file in which the refresh token is now kept.
    pub fn finish(self, network: &Network) -> Result<PathBuf> {
        let no_home = || Error::invalid("There is no home folder to keep the credentials in");
        let (path, code) = (login_file().ok_or_else(no_home)?, self.wait_for_code()?);
        [&self.client_secret, &code].into_iter().for_each(|secret| network.secrets.add(secret));
        let form = [
            ("grant_type", "authorization_code".into()),
            ("code", code),
            ("code_verifier", self.verifier),
            ("redirect_uri", self.redirect_uri),
            ("client_id", self.client_id.clone()),
            ("client_secret", self.client_secret.clone()),
        ];
        let token = network.retry(|| exchange(network, &self.token_url, &form, "refresh_token"))?;
        let mut file = user_file(&self.client_id, &self.client_secret, &token);
        file["token_uri"] = self.token_url.as_str().into();
        store(&file, &path).map_err(|it| Error::io(format!("write {}", path.display()), &it))?;
        Ok(path)
    }

    fn wait_for_code(&self) -> Result<String> {
        loop {
            let accepted = self.listener.accept();
            let (stream, _) = accepted.map_err(|it| Error::io("listen for the browser", &it))?;
            let Some(url) = self.read_request(&stream) else { continue };
            let value = |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, it)| it);
            if value("state").is_none_or(|state| state != self.state) {
                answer(&stream, "404 Not Found", "This is not the sign-in that Loadbay waits for.");
                continue;
            }
            answer(&stream, "200 OK", "You can close this page, and go back to the terminal.");
            return value("code").map(String::from).ok_or_else(|| {
                Error::invalid(format!(
                    "The sign-in failed: {}",
                    value("error").unwrap_or_default()
                ))
            });
        }
    }

    fn read_request(&self, stream: &TcpStream) -> Option<Url> {
        stream.set_read_timeout(Some(REQUEST_PATIENCE)).ok()?;
        let mut lines =
            BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines().map_while(Result::ok);
        let first = lines.next()?;
        // Closing with the headers unread would reset the connection before the answer shows.
        lines.find(String::is_empty);
        Url::parse(&self.redirect_uri).ok()?.join(first.split(' ').nth(1)?).ok()
    }
}

fn answer(mut stream: &TcpStream, status: &str, text: &str) {
    let head = "Content-Type: text/plain\r\nConnection: close";
    // The sign-in stands even if the browser has gone.
    let _ = write!(
        stream,
        "HTTP/1.1 {status}\r\n{head}\r\nContent-Length: {}\r\n\r\n{text}",
        text.len()
    );
}

/// A temporary file is readable by its owner only, from the start.
fn store(credentials: &Value, path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    writeln!(file, "{credentials:#}")?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(Into::into)
}
