//! Adds to a server's error what to do about it.

use loadbay_schema::{Error, Reason};
use reqwest::StatusCode;

/// Google names the permission that is missing, but roles are what can be granted.
const ROLES: [(&str, &str); 12] = [
    ("bigquery.jobs.create", "bigquery.jobUser on the project"),
    ("bigquery.datasets.create", "bigquery.dataEditor on the project"),
    ("bigquery.tables.create", EDITOR),
    ("bigquery.tables.update", EDITOR),
    ("bigquery.tables.delete", EDITOR),
    ("bigquery.tables.", VIEWER),
    ("bigquery.datasets.get", VIEWER),
    ("permission to query table", VIEWER),
    ("storage.objects.create", "storage.objectAdmin on the bucket"),
    ("storage.objects.delete", "storage.objectAdmin on the bucket"),
    ("storage.objects.", "storage.objectViewer on the bucket"),
    ("storage.buckets.", "storage.admin on the project"),
];
const EDITOR: &str = "bigquery.dataEditor on the dataset";
const VIEWER: &str = "bigquery.dataViewer on the dataset, or roles/bigquery.dataEditor to load";

pub(crate) fn advise(error: &mut Error, status: Option<StatusCode>) {
    let says = |words: &str| error.message.contains(words);
    let advice = match error.reason {
        _ if status == Some(StatusCode::UNAUTHORIZED) => {
            "The credentials are missing or no longer valid: --credentials and LOADBAY_ACCESS_TOKEN \
             give some, and `loadbay login` signs in to Google."
                .into()
        }
        Reason::AccessDenied => match ROLES.into_iter().find(|(permission, _)| says(permission)) {
            Some((_, role)) => format!("Ask an administrator for roles/{role}."),
            None => return,
        },
        Reason::QuotaExceeded => "Trying again at once does not help: wait for the quota to refill, \
             or ask for more under IAM & Admin > Quotas. A table takes 1,500 loads a day, so give \
             one load many files."
            .into(),
        Reason::NotFound if says("in location") && !says("It is in ") => {
            "If it is in another location, --location must name that one; `loadbay show DATASET` \
             tells which."
                .into()
        }
        Reason::NotFound if says("Not found: Job") => {
            "A job outside US and EU is found only with --location.".into()
        }
        _ if says("different locations") => {
            "Use a bucket in the dataset's location; `loadbay show DATASET` tells which.".into()
        }
        _ => return,
    };
    error.message = format!("{}. {advice}", error.message.trim_end_matches('.'));
}
