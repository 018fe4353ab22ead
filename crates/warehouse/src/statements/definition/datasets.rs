//! CREATE, ALTER and DROP SCHEMA.

use loadbay_api::Dataset;
use loadbay_schema::{DatasetRef, Result};
use loadbay_syntax::ast::{Alter, AlterAction, CreateSchema, DropObject, IfExists, Path};
use loadbay_syntax::{error_at, unsupported};

use super::{Operation, settings, skip};
use crate::statements::Step;
use crate::{datasets, options};

const OPTIONS: &[options::Group] = &[("", options::DATASET)];

pub(super) fn create(step: &mut Step, statement: &CreateSchema) -> Result<()> {
    if statement.if_exists == IfExists::Replace {
        return Err(unsupported(statement.name.at, "CREATE OR REPLACE SCHEMA"));
    }
    let name = target(step, &statement.name)?;
    let dataset = Dataset { dataset_reference: name.clone(), ..Dataset::default() };
    let mut dataset = settings::apply(step, dataset, &statement.options, OPTIONS)?;
    let running = step.run.job.job_reference.location.clone();
    let wanted = dataset.location.take().or(running.clone());
    dataset.location = Some(wanted.unwrap_or_else(|| step.warehouse().any_location()));
    let location = datasets::check_new(step.warehouse(), &dataset)?;
    if let Some(running) = running.filter(|running| *running != location) {
        let message = format!("A job in {running} cannot create a dataset in {location}");
        return Err(error_at(statement.name.at, message));
    }
    // A dataset that is skipped says nothing of where the job's later statements run.
    if !exists(step, &name)? {
        step.run.job.job_reference.location = Some(location.clone());
    }
    step.commit(|commit, job| {
        let exists = commit.find_dataset(&name)?.is_some();
        let operation =
            Operation::of_create(exists, statement.if_exists, format_args!("Dataset {name}"))?;
        if operation == Operation::Create {
            commit.create_dataset(&name, &location, &datasets::options(&dataset, commit.now())?)?;
        }
        operation.record(job);
        Ok(())
    })
}

pub(super) fn alter(step: &mut Step, statement: &Alter) -> Result<()> {
    let name = target(step, &statement.name)?;
    if statement.if_exists && !exists(step, &name)? {
        return skip(step);
    }
    step.enter(&name)?;
    let mut changes = Vec::new();
    for (action, at) in &statement.actions {
        let AlterAction::SetOptions(settings) = action else {
            return Err(unsupported(*at, "This change to a dataset"));
        };
        changes.push(settings::evaluate(step, settings, OPTIONS)?);
    }
    step.commit(|commit, job| {
        Operation::Alter.record(job);
        datasets::update(commit, &name, |old| {
            changes.iter().try_fold(old, |it, change| change.apply(it))
        })
        .map(std::mem::drop)
    })
}

pub(super) fn drop(step: &mut Step, statement: &DropObject) -> Result<()> {
    let name = target(step, &statement.name)?;
    if statement.if_exists && !exists(step, &name)? {
        return skip(step);
    }
    step.enter(&name)?;
    step.commit(|commit, job| {
        Operation::Drop.record(job);
        commit.drop_dataset(&commit.dataset(&name)?, statement.cascade)
    })
}

fn target(step: &mut Step, path: &Path) -> Result<DatasetRef> {
    let name = step.dataset_name(path)?;
    step.statistics().ddl_target_dataset = Some(name.clone());
    step.admit_change(&name).map(|()| name)
}

fn exists(step: &Step, name: &DatasetRef) -> Result<bool> {
    Ok(step.run.work.read(|catalog| catalog.find_dataset(name))?.is_some())
}
