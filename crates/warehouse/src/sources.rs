//! From a load's `gs://` URIs to the objects that they name.

use loadbay_api::{StorageUri, marks_folder};
use loadbay_load::Source;
use loadbay_schema::{Error, Result};
use loadbay_store::{Catalog, Object, ObjectQuery};

const MAX_URIS: usize = 10_000;

pub(crate) fn parse(uris: &[String]) -> Result<Vec<StorageUri>> {
    if uris.len() > MAX_URIS {
        let count = uris.len();
        return Err(Error::invalid(format!("Too many source URIs: {count}. Limit is {MAX_URIS}.")));
    }
    uris.iter().map(|text| StorageUri::parse_source(text)).collect()
}

/// URIs keep their order, and a wildcard's matches come by name. Each URI must name something.
pub(crate) fn expand(catalog: &Catalog, uris: &[StorageUri]) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for uri in uris {
        sources.extend(objects(catalog, uri)?.into_iter().map(|object| {
            Source::file(StorageUri::new(&uri.bucket, object.name).to_string(), object.path)
        }));
    }
    Ok(sources)
}

fn objects(catalog: &Catalog, uri: &StorageUri) -> Result<Vec<Object>> {
    let Some((prefix, _)) = uri.wildcard()? else {
        let object = catalog.find_object(&uri.bucket, &uri.object)?;
        return Ok(vec![object.ok_or_else(|| Error::not_found(format!("URI {uri}")))?]);
    };
    let query = ObjectQuery { prefix: prefix.into(), ..ObjectQuery::default() };
    let mut objects = catalog.objects(&uri.bucket, &query)?.objects;
    objects.retain(|object| uri.matches(&object.name) && !marks_folder(&object.name, object.size));
    if objects.is_empty() {
        return Err(Error::not_found(format!("Uris {uri}")));
    }
    Ok(objects)
}
