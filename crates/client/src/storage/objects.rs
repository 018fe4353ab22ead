//! Finds objects in Cloud Storage.

use loadbay_api::{Object, ObjectListing, StorageUri, Stream, marks_folder};
use loadbay_schema::{Error, Reason, Result};
use reqwest::Method;

use crate::client::{Call, Service};
use crate::{Client, lenient};

/// Bounds the search for a name in another letter case, in each folder.
const MAX_SEARCHED_NAMES: usize = 3000;

impl Client {
    pub(crate) fn object_call(&self, method: Method, uri: &StorageUri) -> Result<Call> {
        self.call(method, Service::STORAGE, &["b", &uri.bucket, "o", &uri.object])
    }

    pub(crate) fn object(&self, uri: &StorageUri) -> Result<Object> {
        match self.fetch(&self.object_call(Method::GET, uri)?) {
            Err(error) if error.reason == Reason::NotFound => Err(self.not_found("URI", uri)),
            found => found,
        }
    }

    /// The objects that a load's URI names, of which there must be some.
    pub(crate) fn matching_objects(&self, uri: &StorageUri) -> Result<Vec<Object>> {
        let Some((prefix, _)) = uri.wildcard()? else { return Ok(vec![self.object(uri)?]) };
        let mut objects =
            self.objects(&StorageUri::new(&uri.bucket, prefix), None, usize::MAX)?.items;
        objects.retain(|it| uri.matches(&it.name) && !marks_folder(&it.name, it.size));
        if objects.is_empty() { Err(self.not_found("Uris", uri)) } else { Ok(objects) }
    }

    /// The content of the objects that a load's URI names. None is fetched before it is read.
    pub fn open_objects(&self, uri: &StorageUri) -> Result<Vec<Stream>> {
        self.matching_objects(uri)?.iter().map(|object| self.open_object(object)).collect()
    }

    pub(crate) fn open_object(&self, object: &Object) -> Result<Stream> {
        let content = Box::new(self.download(object, 0..object.size)?);
        Ok(Stream::new(object.uri().to_string(), Some(object.size), content))
    }

    /// It stops at the page that brings the entries to `enough`.
    pub(crate) fn objects(
        &self,
        prefix: &StorageUri,
        delimiter: Option<&str>,
        enough: usize,
    ) -> Result<ObjectListing> {
        let call = self.call(Method::GET, Service::STORAGE, &["b", &prefix.bucket, "o"])?;
        let call = call.query("prefix", &prefix.object).query_if("delimiter", delimiter);
        let mut all = ObjectListing::default();
        self.pages(&call, |page| {
            let ObjectListing { items, prefixes } = lenient::read(page)?;
            all.items.extend(items);
            all.prefixes.extend(prefixes);
            Ok(all.items.len() + all.prefixes.len() < enough)
        })?;
        all.prefixes.dedup();
        Ok(all)
    }

    fn not_found(&self, kind: &str, uri: &StorageUri) -> Error {
        match self.near_match(uri) {
            Some(near) => Error::not_found(format_args!(
                "{kind} {uri}. Names differ by letter case: did you mean {near}?"
            )),
            None => Error::not_found(format_args!("{kind} {uri}")),
        }
    }

    /// Walks down the folders, taking each in whichever letter case it has.
    fn near_match(&self, uri: &StorageUri) -> Option<StorageUri> {
        let mut found = StorageUri::new(uri.bucket.to_lowercase(), "");
        for part in uri.object.split_inclusive('/') {
            let wanted = StorageUri::new("", format!("{}{part}", found.object).to_lowercase());
            let first = part.chars().next().filter(|&first| first != '*');
            let (lower, upper) = (first.map(char::to_lowercase), first.map(char::to_uppercase));
            let initials = [
                String::from_iter(lower.into_iter().flatten()),
                upper.into_iter().flatten().collect(),
            ];
            let starts =
                initials.map(|it| StorageUri::new(&found.bucket, found.object.clone() + &it));
            found.object = starts.iter().find_map(|start| {
                let listing = self.objects(start, Some("/"), MAX_SEARCHED_NAMES).ok()?;
                let mut names = listing.items.into_iter().map(|it| it.name).chain(listing.prefixes);
                names.find(|name| wanted.matches(&name.to_lowercase()))
            })?;
        }
        Some(found).filter(|found| found != uri)
    }
}
