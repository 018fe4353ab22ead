//! Predicts what BigQuery would do with a load's sources, reading all of them and storing nothing.
//!
//! The rows go through the reader of an `exact` load, so the verdict is that load's. Beside it,
//! Loadbay's own detection says what the file was meant to hold; where the two differ, BigQuery
//! damages data, and the advice follows from that.

mod advice;
mod detected;
mod finding;
mod glance;
mod inspect;
mod survey;
#[cfg(test)]
mod tests;
mod witness;
mod wording;

use std::ops::ControlFlow;

use loadbay_api::{CharacterMap, LoadConfig, Progress};
pub use loadbay_csv::bigquery::{Loss, SAMPLE_ROWS};
use loadbay_schema::{Error, Reason, Result, Schema};

pub use self::advice::Advice;
use self::advice::{Prediction, Surveyed};
use self::finding::Groups;
pub use self::finding::{Effect, Finding, Group, Problem};
use self::glance::Glance;
use self::inspect::{Need, Observed, Rules, Totals};
use self::survey::Survey;
use crate::reading::Reading;
use crate::source::Sources;
use crate::{Load, RejectsFile, Source, limits, options};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Loads,
    /// The job succeeds, but the table does not say what the file does.
    Damages,
    Fails,
}

#[derive(Debug)]
pub struct Report {
    pub verdict: Verdict,
    /// The rows that BigQuery accepts, and those that it refuses.
    pub rows: u64,
    pub bad_rows: u64,
    /// The columns that it is given or detects, if it gets that far.
    pub schema: Option<Schema>,
    pub groups: Vec<Group>,
    /// Absent if the sources could not be read to their end.
    pub advice: Option<Advice>,
}

/// Takes a finding, and the columns that its `column` counts in.
pub type FindingSink<'a> = &'a mut (dyn FnMut(&Finding, Option<&Schema>) + Send);

/// Where to send what a [`Report`] only sums up, in the order of the sources.
#[derive(Default)]
pub struct Details<'a> {
    pub findings: Option<FindingSink<'a>>,
    pub rejects: Option<&'a mut RejectsFile>,
}

/// A check whose options BigQuery would accept.
#[derive(Debug)]
pub struct Check {
    given: LoadConfig,
    load: Load,
}

impl Check {
    /// Without a schema, BigQuery is taken to detect one.
    pub fn plan(config: &LoadConfig) -> Result<Self> {
        if config.loadbay != Default::default() {
            return Err(Error::invalid(
                "A check takes only BigQuery's own options. Decimal separators, date orders and conversion rules are for `loadbay load` and `loadbay clean`.",
            ));
        }
        let autodetect = config.autodetect.or(config.schema.is_none().then_some(true));
        let load = audit(&LoadConfig { autodetect, ..config.clone() })?;
        // BigQuery knows each encoding by one name.
        let encoding = config.encoding.as_ref().map(|_| load.options.encoding.name().into());
        Ok(Self { given: LoadConfig { encoding, ..config.clone() }, load })
    }

    /// An error is one of reading or writing. Whatever would fail the job is in the report.
    pub fn run(
        &self,
        sources: &[Source],
        details: Details<'_>,
        progress: &Progress,
    ) -> Result<Report> {
        // Advice may take a second pass, for which a stream is kept in a file without a name.
        let encoding = options::encoding(&self.load.config)?;
        let sources = Sources::new(sources, encoding, Some(std::env::temp_dir()));
        let mut ledger =
            Ledger { details, groups: Groups::default(), totals: Totals::default(), schema: None };
        let advice = match unless_invalid(self.read(sources, &mut ledger, progress))? {
            Ok(advice) => Some(advice),
            Err(failure) => {
                ledger.add([Finding::failure(Problem::Unreadable, failure)])?;
                None
            }
        };
        Ok(Report {
            verdict: ledger.verdict(&self.given),
            rows: ledger.totals.rows,
            bad_rows: ledger.totals.bad_rows,
            groups: ledger.groups.into_list(ledger.schema.as_ref()),
            schema: ledger.schema,
            advice,
        })
    }

    fn read(
        &self,
        sources: Sources<'_>,
        ledger: &mut Ledger<'_>,
        progress: &Progress,
    ) -> Result<Advice> {
        let (load, mut glance) = (&self.load, None);
        let too_large = limits::check_total(sources.total_bytes().unwrap_or(0)).err();
        ledger.add(too_large.map(|error| Finding::failure(Problem::SizeLimit, error)))?;
        let reading = Reading::inspecting(load, sources, |input| {
            input.read_past_open_quotes();
            glance = Glance::take(load, input)?;
            Ok(())
        })?;
        let schema = reading.columns.schema();
        ledger.schema = Some(schema.clone());
        let (layout, skipped) = reading.with_sampled(|input, shape| {
            ledger.add(glance.iter().flat_map(|glance| glance.findings(load, shape, &schema)))?;
            Ok::<_, Error>((reading.lay_out(input, shape)?, shape.skipped_rows(&load.config)))
        })?;
        if let Some(sample) = &reading.sample {
            let map = load.config.column_name_character_map.unwrap_or(CharacterMap::Strict);
            ledger.add(detected::bad_names(sample, &layout, map))?;
        }

        let (dialect, wants_short_rows) =
            (layout.options().dialect, self.given.allow_jagged_rows == Some(true));
        let splits_alike = |glance: &&Glance| {
            reading.sample.is_some() && glance.dialect(load, dialect, layout.width()) == dialect
        };
        let rules = Rules {
            width: glance
                .as_ref()
                .filter(splits_alike)
                .map(|glance| glance.width(wants_short_rows)),
            table_offset: glance
                .as_ref()
                .filter(|it| it.skip > skipped)
                .map_or(0, Glance::table_offset),
            wants_short_rows,
            describes_all: ledger.details.findings.is_some(),
            seeks_quoted_newlines: false,
        };
        let mut survey =
            Survey::new(&reading, rules, progress).with_rejects(ledger.details.rejects.is_some());
        if reading.sample.is_some() {
            survey = survey.with_witnesses()?;
        }
        let columns = survey.run(|observed| ledger.take(observed).map(ControlFlow::Continue))?;
        if let Some(sample) = &reading.sample {
            let needs = &ledger.totals.needs;
            let fitting = columns
                .iter()
                .enumerate()
                .filter(|&(column, _)| !needs.contains(&Need::OtherType(column)));
            let doubts = fitting.filter_map(|(column, found)| {
                detected::doubtful_type(sample, &layout, column, found)
            });
            ledger.add(Vec::from_iter(doubts))?;
        } else if ledger.verdict(&self.given) == Verdict::Loads {
            return Ok(Advice::as_given(&self.given));
        }

        let totals = Totals { needs: std::mem::take(&mut ledger.totals.needs), ..ledger.totals };
        let surveyed = Surveyed { totals, columns };
        let prediction =
            Prediction { given: &self.given, load, dialect, skipped, schema: &schema, surveyed };
        advice::advise(prediction, glance.as_ref(), reading.sources, progress)
    }
}

/// Adds up the findings, and passes them on to whoever wants every one.
struct Ledger<'a> {
    details: Details<'a>,
    groups: Groups,
    totals: Totals,
    schema: Option<Schema>,
}

impl Ledger<'_> {
    fn add(&mut self, findings: impl IntoIterator<Item = Finding>) -> Result<()> {
        let mut observed = Observed::default();
        findings.into_iter().for_each(|finding| observed.add(finding));
        self.take(observed)
    }

    fn take(&mut self, observed: Observed) -> Result<()> {
        self.totals.add(observed.totals);
        observed.counts.into_iter().for_each(|(key, count)| self.groups.count(key, count));
        for finding in observed.findings {
            if let Some(sink) = &mut self.details.findings {
                sink(&finding, self.schema.as_ref());
            }
            self.groups.offer(finding);
        }
        self.details.rejects.as_mut().map_or(Ok(()), |file| file.append(&observed.rejected))
    }

    fn verdict(&self, config: &LoadConfig) -> Verdict {
        if self.groups.has(Effect::FailsJob)
            || self.totals.bad_rows > config.max_bad_records.unwrap_or(0)
        {
            Verdict::Fails
        } else if self.groups.has(Effect::Damages) {
            Verdict::Damages
        } else {
            Verdict::Loads
        }
    }
}

/// An exact load that notes what it changes.
fn audit(config: &LoadConfig) -> Result<Load> {
    let mut load = Load::plan(config, None, true)?;
    load.options.audits = true;
    Ok(load)
}

/// Tells what would fail a job, the inner error, from what fails the check itself.
fn unless_invalid<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if !matches!(error.reason, Reason::Invalid | Reason::InvalidQuery) => Err(error),
        other => Ok(other),
    }
}
