//! Job history. A job's record is text that the store keeps but does not read.

use loadbay_schema::{Error, Result};
use rusqlite::{Row, params};

use crate::Store;
use crate::catalog::Catalog;
use crate::database::Access;

#[derive(Debug, Clone, Copy)]
pub struct NewJob<'a> {
    pub project: &'a str,
    /// Single-use within the project.
    pub name: &'a str,
    /// The name of the job that made this one.
    pub parent: Option<&'a str>,
    pub record: &'a str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    pub state: JobState,
    pub record: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobState {
    Running,
    Done,
    /// Its work ended without finishing it, so its record is the last that it left.
    Interrupted {
        noticed: i64,
    },
}

/// Which of a project's jobs to list.
#[derive(Debug, Clone, Copy, Default)]
pub struct JobFilter<'a> {
    /// Only those that are older than the job of this name.
    pub before: Option<&'a str>,
    /// Only the children of the job of this name. Otherwise, only jobs that have no parent.
    pub parent: Option<&'a str>,
    pub min_created: Option<i64>,
    pub max_created: Option<i64>,
    pub running: Option<bool>,
}

const SELECT: &str =
    "SELECT state, ended, record FROM job WHERE project = ?1 AND state != 'deleted'";

fn read_job(row: &Row) -> rusqlite::Result<Job> {
    let state = match row.get_ref(0)?.as_str()? {
        "running" => JobState::Running,
        "done" => JobState::Done,
        _ => JobState::Interrupted { noticed: row.get(1)? },
    };
    Ok(Job { state, record: row.get(2)? })
}

impl Store {
    pub fn find_job(&self, project: &str, name: &str) -> Result<Option<Job>> {
        self.try_sweep();
        let sql = format!("{SELECT} AND name = ?2");
        self.read(|catalog| catalog.row(&sql, params![project, name], read_job))
    }

    /// A project's jobs, the newest first.
    pub fn jobs(&self, project: &str, filter: JobFilter, limit: u64) -> Result<Vec<Job>> {
        self.try_sweep();
        let sql = format!(
            "{SELECT} AND id < coalesce((SELECT id FROM job WHERE project = ?1 AND name = ?3), ?4)
             AND created BETWEEN coalesce(?5, created) AND coalesce(?6, created)
             AND (?7 IS NULL OR ?7 = (state = 'running')) AND parent IS ?8
             ORDER BY id DESC LIMIT ?2"
        );
        let JobFilter { before, parent, min_created, max_created, running } = filter;
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let params =
            params![project, limit, before, i64::MAX, min_created, max_created, running, parent];
        self.read(|catalog| catalog.rows(&sql, params, read_job))
    }

    /// Asks a running job to stop, in whichever process it runs.
    pub fn request_cancel(&self, project: &str, name: &str) -> Result<()> {
        let sql = "UPDATE job SET cancel_requested = 1
                   WHERE project = ?1 AND name = ?2 AND state = 'running'";
        self.transaction(Access::Unflushed, |catalog| {
            catalog.execute(sql, params![project, name])
        })?;
        Ok(())
    }

    pub fn is_cancel_requested(&self, project: &str, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM job WHERE project = ?1 AND name = ?2 AND cancel_requested";
        self.read(|catalog| catalog.exists(sql, params![project, name]))
    }

    /// Erases the record of a job that has ended, and its children's. The names stay used.
    pub fn delete_job(&self, project: &str, name: &str) -> Result<()> {
        let sql = "UPDATE job SET state = 'deleted', record = ''
                   WHERE project = ?1 AND (name = ?2 OR parent = ?2) AND state != 'running'";
        self.transaction(Access::Flushed, |catalog| catalog.execute(sql, params![project, name]))?;
        Ok(())
    }
}

impl Catalog<'_> {
    /// Returns the job's id.
    pub(crate) fn start_job(&self, job: NewJob) -> Result<i64> {
        let NewJob { project, name, parent, record } = job;
        let id = self.value(
            "INSERT INTO job (project, name, state, created, record, parent)
             VALUES (?1, ?2, 'running', ?3, ?4, ?5) ON CONFLICT DO NOTHING RETURNING id",
            params![project, name, self.now, record, parent],
        )?;
        id.ok_or_else(|| Error::duplicate(format!("Job {project}:{name}")))
    }

    pub(crate) fn update_job(&self, work_id: i64, record: &str) -> Result<()> {
        self.execute(
            "UPDATE job SET record = ?2
             WHERE id = (SELECT job_id FROM work WHERE id = ?1) AND state = 'running'",
            params![work_id, record],
        )?;
        Ok(())
    }

    /// Ends the job of a piece of work, if it is running: with a record as done, and without one
    /// as interrupted.
    pub(crate) fn end_job(&self, work_id: i64, record: Option<&str>) -> Result<()> {
        let state = if record.is_some() { "done" } else { "interrupted" };
        self.execute(
            "UPDATE job SET state = ?2, ended = ?3, record = coalesce(?4, record)
             WHERE id = (SELECT job_id FROM work WHERE id = ?1) AND state = 'running'",
            params![work_id, state, self.now, record],
        )?;
        Ok(())
    }
}
