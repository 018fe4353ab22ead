//! The runs that a transfer needs because of objects that have come to its bucket.
//!
//! A pattern with a template names other objects at each run time, so an object needs a run of a
//! time that names it.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use loadbay_api::StorageUri;
use loadbay_schedule::{Pattern, Template};
use loadbay_schema::Result;
use loadbay_store::{Agenda, Schedule};

use super::definition::Definition;
use super::transfer;
use crate::records::timestamp;

/// The times to run now: `due`, which the clock has reached, and those that new objects need.
/// Unless `exact`, an object that is late for a run to which it belongs makes that time run again.
pub(super) fn run_times(
    agenda: &Agenda,
    schedule: &mut Schedule,
    definition: &Definition,
    due: Option<Timestamp>,
    exact: bool,
) -> Result<BTreeSet<Timestamp>> {
    let mut times = BTreeSet::from_iter(due);
    let Some(path) = &definition.config.params.data_path_template else { return Ok(times) };
    let template: Template = path.parse()?;
    let takes_late = template.uses_run_time() && !exact && !transfer::mirrors(definition)?;
    let looks = match schedule.watched_bucket {
        Some(_) => due.is_none(),
        None => due.is_some() && takes_late,
    };
    if !looks {
        return Ok(times);
    }

    let pattern_at = |time: Timestamp| -> Result<_> {
        Ok((template.expand(&definition.local(time)?)?.parse::<StorageUri>()?.object, time))
    };
    let arrivals = agenda.take_arrivals(schedule, &path.parse::<StorageUri>()?.bucket)?;
    let mut earlier = Vec::new();
    if takes_late && !arrivals.is_empty() {
        for run in agenda.runs(schedule)? {
            earlier.extend(pattern_at(definition.read_run(&run)?.run_time).ok());
        }
        earlier.dedup_by(|a, b| a.0 == b.0);
    }
    let earliest =
        if template.uses_run_time() { definition.updated } else { timestamp(agenda.now())? };
    let mut patterns = HashSet::new();
    for (name, created) in arrivals {
        let own = pattern_at(due.unwrap_or(timestamp(created)?.max(earliest)))?;
        let found = [&own].into_iter().chain(&earlier).find(|it| Pattern(&it.0).matches(&name));
        if let Some((pattern, time)) = found
            && patterns.insert(pattern.clone())
        {
            times.insert(*time);
        }
    }
    Ok(times)
}
