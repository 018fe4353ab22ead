//! Amazon S3 and Azure Blob Storage, set up from their usual variables.

use std::io::{self, Read};
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use loadbay_api::{StorageUri, Stream};
use loadbay_schema::{Error, Reason, Result};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Aws};
use object_store::azure::{AzureConfigKey as Azure, MicrosoftAzureBuilder};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::path::Path;
use object_store::{
    ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig,
};
use reqwest::Url;

use super::{SourceSettings, without_secrets};
use crate::Network;
use crate::transport::check_private;

pub(super) fn open(network: &Network, text: &str, settings: SourceSettings) -> Result<Vec<Stream>> {
    let (scheme, path) = text.split_once("://").unwrap_or_default();
    let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
    if bucket.is_empty() || key.is_empty() || key.matches('*').count() > 1 {
        let form = format!("{scheme}://BUCKET/OBJECT, with at most one *");
        return Err(Error::invalid(format!("Invalid URI {text}: it must be {form}")));
    }
    let (store, advice) = match scheme {
        "s3" => amazon(network, bucket, settings.uses_aws_metadata),
        _ => azure(network, bucket, settings.uses_azure_metadata),
    };
    let failure = |cause| {
        let mut error = describe(network, text, &cause);
        error.message.extend(advice.filter(|_| error.reason != Reason::NotFound));
        error
    };
    let store = store.map_err(failure)?;
    let mut objects = network.block_on(find(&*store, key))?.map_err(failure)?;
    if objects.is_empty() {
        return Err(Error::not_found(format_args!("Uris {text}")));
    }
    objects.sort_by(|a, b| a.location.as_ref().cmp(b.location.as_ref()));
    let open = |object: ObjectMeta| {
        let (name, size) = (format!("{scheme}://{bucket}/{}", object.location), object.size);
        let (network, chunks) = (network.clone(), content(Arc::clone(&store), object));
        Stream::new(name, Some(size), Box::new(Reader { network, chunks, chunk: Bytes::new() }))
    };
    Ok(objects.into_iter().map(open).collect())
}

/// A store and, if its requests go unsigned for want of credentials, how to give some.
type Opened = (object_store::Result<Arc<dyn ObjectStore>>, Option<&'static str>);

/// Without credentials the library would turn to the metadata server, unless it need not sign.
fn amazon(network: &Network, bucket: &str, uses_metadata: bool) -> Opened {
    let builder = AmazonS3Builder::from_env();
    let has = |key| builder.get_config_value(&key).is_some();
    let is_anonymous = !(uses_metadata
        || has(Aws::AccessKeyId)
        || has(Aws::SecretAccessKey)
        || has(Aws::WebIdentityTokenFile) && has(Aws::RoleArn));
    for key in [Aws::SecretAccessKey, Aws::Token] {
        builder.get_config_value(&key).iter().for_each(|secret| network.secrets.add(secret));
    }
    let builder = if is_anonymous { builder.with_skip_signature(true) } else { builder };
    let store = (builder.with_bucket_name(bucket).with_retry(retries(network)))
        .with_http_connector(Connector { http: network.http.clone(), uses_metadata })
        .build();
    let advice = ". No credentials were used: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                  or allow --metadata_server=aws.";
    (store.map(|store| Arc::new(store) as _), is_anonymous.then_some(advice))
}

fn azure(network: &Network, container: &str, uses_metadata: bool) -> Opened {
    let builder = MicrosoftAzureBuilder::from_env();
    let has = |key| builder.get_config_value(&key).is_some_and(|value| value != "false");
    let has_application = has(Azure::ClientId)
        && has(Azure::AuthorityId)
        && (has(Azure::ClientSecret) || has(Azure::FederatedTokenFile));
    let direct =
        [Azure::AccessKey, Azure::SasKey, Azure::Token, Azure::UseAzureCli, Azure::UseEmulator];
    let is_anonymous = !(uses_metadata || has_application || direct.into_iter().any(has));
    for key in [Azure::AccessKey, Azure::SasKey, Azure::Token, Azure::ClientSecret] {
        builder.get_config_value(&key).iter().for_each(|secret| network.secrets.add(secret));
    }
    let builder = if is_anonymous { builder.with_skip_signature(true) } else { builder };
    let store = (builder.with_container_name(container).with_retry(retries(network)))
        .with_http_connector(Connector { http: network.http.clone(), uses_metadata })
        .build();
    let advice = ". No credentials were used: set AZURE_STORAGE_ACCOUNT_NAME and \
                  AZURE_STORAGE_ACCOUNT_KEY, or allow --metadata_server=azure.";
    (store.map(|store| Arc::new(store) as _), is_anonymous.then_some(advice))
}

fn retries(network: &Network) -> RetryConfig {
    RetryConfig { max_retries: network.retries as usize, ..RetryConfig::default() }
}

async fn find(store: &dyn ObjectStore, key: &str) -> object_store::Result<Vec<ObjectMeta>> {
    let Some((start, _)) = key.split_once('*') else {
        return Ok(vec![store.head(&Path::parse(key)?).await?]);
    };
    let folder = start.rsplit_once('/').map(|(folder, _)| Path::parse(folder)).transpose()?;
    let pattern = StorageUri::new("", key);
    let matches =
        |object: &ObjectMeta| std::future::ready(pattern.matches(object.location.as_ref()));
    store.list(folder.as_ref()).try_filter(matches).try_collect().await
}

/// Nothing is sent until it is polled. It fails if the object has changed by then.
fn content(
    store: Arc<dyn ObjectStore>,
    object: ObjectMeta,
) -> BoxStream<'static, object_store::Result<Bytes>> {
    let options = GetOptions { if_match: object.e_tag, ..GetOptions::default() };
    let get =
        async move { store.get_opts(&object.location, options).await.map(|it| it.into_stream()) };
    stream::once(get).try_flatten().fuse().boxed()
}

fn describe(network: &Network, uri: &str, cause: &object_store::Error) -> Error {
    match cause {
        object_store::Error::NotFound { .. } => Error::not_found(format_args!("URI {uri}")),
        _ => Error::invalid(format!("Cannot read {uri}: {}", safe_text(network, cause))),
    }
}

/// The library's errors quote the URL, whose query may be a signature.
fn safe_text(network: &Network, cause: &object_store::Error) -> String {
    without_secrets(&network.secrets.hide(&cause.to_string()))
        .trim_end_matches([' ', ':', '.'])
        .into()
}

struct Reader {
    network: Network,
    chunks: BoxStream<'static, object_store::Result<Bytes>>,
    chunk: Bytes,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let next = self.network.block_on(self.chunks.next());
            let Some(next) = next.map_err(|fault| io::Error::other(fault.error))? else {
                return Ok(0);
            };
            self.chunk =
                next.map_err(|cause| io::Error::other(safe_text(&self.network, &cause)))?;
        }
        let length = buffer.len().min(self.chunk.len());
        buffer[..length].copy_from_slice(&self.chunk.split_to(length));
        Ok(length)
    }
}

/// Carries all of the library's requests, those for credentials too. Metadata servers speak clear
/// text, so refusing that keeps them out whatever the variables say.
#[derive(Debug, Clone)]
struct Connector {
    http: reqwest::Client,
    uses_metadata: bool,
}

impl Connector {
    fn admit(&self, url: &str) -> Result<()> {
        let url = Url::parse(url).map_err(|cause| Error::invalid(cause.to_string()))?;
        let address = url.host_str().and_then(|host| host.parse::<std::net::Ipv4Addr>().ok());
        match address {
            Some(address) if address.is_link_local() && self.uses_metadata => Ok(()),
            Some(address) if address.is_link_local() => {
                Err(Error::invalid("A metadata server is asked only with --metadata_server"))
            }
            _ => check_private(&url, "The request"),
        }
    }
}

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Connector {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let admitted = self.admit(&request.uri().to_string());
        admitted.map_err(|error| HttpError::new(HttpErrorKind::InvalidRequest, error))?;
        self.http.call(request).await
    }
}
