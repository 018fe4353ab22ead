//! Errors on their way to the user: with a hint, or unwrapped from DataFusion's.

use std::{io, iter};

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use datafusion::parquet::errors::ParquetError;
use loadbay_schema::{Error, Reason};

/// `; Did you mean x?` for the candidate closest to `name`, if one is close.
pub(crate) fn suggestion<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let name = name.to_lowercase();
    let tolerance = (name.len() / 3).clamp(1, 3);
    candidates
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance && *distance < name.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| format!("; Did you mean {candidate}?"))
        .unwrap_or_default()
}

/// Wraps a failure so that [`from_datafusion`] finds it again.
pub(crate) fn wrap(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

pub(crate) fn is_out_of_memory(error: &DataFusionError) -> bool {
    matches!(error.find_root(), DataFusionError::ResourcesExhausted(_))
}

/// The binder checks everything, so any other complaint is about the disk or is a bug.
pub(crate) fn from_datafusion(error: DataFusionError) -> Error {
    let outermost: &dyn std::error::Error = &error;
    let mut causes = iter::successors(Some(outermost), |cause| cause.source());
    if let Some(ours) = causes.clone().find_map(|cause| cause.downcast_ref::<Error>()) {
        return ours.clone();
    }
    if is_out_of_memory(&error) {
        return Error::new(Reason::ResourcesExceeded, "Resources exceeded during query execution");
    }
    match causes.find(|cause| is_about_a_file(*cause)) {
        Some(cause) => Error::new(Reason::BackendError, format!("Cannot read a table: {cause}")),
        None => Error::internal(&error),
    }
}

fn is_about_a_file(cause: &(dyn std::error::Error + 'static)) -> bool {
    cause.is::<io::Error>()
        || cause.is::<ParquetError>()
        || matches!(cause.downcast_ref(), Some(ArrowError::ParquetError(_)))
}
