//! Schedules, their runs and the objects that they have loaded. They belong to no snapshot, and
//! their definitions and records are text that the store keeps but does not read.

use std::ops::Deref;
use std::path::PathBuf;

use loadbay_schema::{Error, Result};
use rusqlite::{Row, params};

use crate::catalog::{Catalog, Commit};
use crate::database::Access;
use crate::{Lease, Object, Store, folder};

/// How many of a schedule's ended runs are kept.
const KEPT_RUNS: u32 = 1000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Schedule {
    /// Never used again. The store chooses it.
    pub id: i64,
    pub project: String,
    /// Unique in the folder.
    pub name: String,
    pub definition: String,
    /// The first run time that has no run yet.
    pub next_run: Option<i64>,
    /// An object in it that is newer than `seen_generation` makes the schedule due.
    pub watched_bucket: Option<String>,
    pub seen_generation: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ScheduleRun {
    pub id: i64,
    /// Absent once it has ended.
    pub due: Option<i64>,
    pub record: String,
}

const SCHEDULES: &str =
    "SELECT id, project, name, definition, next_run, watched_bucket, seen_generation FROM schedule";
const RUNS: &str = "SELECT id, due, record FROM schedule_run WHERE schedule_id = ?1";

fn read_schedule(row: &Row) -> rusqlite::Result<Schedule> {
    let (id, project, name, definition, next_run, watched_bucket, seen_generation) =
        row.try_into()?;
    Ok(Schedule { id, project, name, definition, next_run, watched_bucket, seen_generation })
}

fn read_run(row: &Row) -> rusqlite::Result<ScheduleRun> {
    let (id, due, record) = row.try_into()?;
    Ok(ScheduleRun { id, due, record })
}

impl Catalog<'_> {
    pub fn find_schedule(&self, name: &str) -> Result<Option<Schedule>> {
        self.row(&format!("{SCHEDULES} WHERE name = ?1"), params![name], read_schedule)
    }

    /// A project's schedules, by name.
    pub fn schedules(&self, project: &str) -> Result<Vec<Schedule>> {
        let sql = format!("{SCHEDULES} WHERE project = ?1 ORDER BY name");
        self.rows(&sql, params![project], read_schedule)
    }

    /// Those that have something to do now. A run that waits holds up the later ones.
    pub fn due_schedules(&self) -> Result<Vec<Schedule>> {
        let sql = format!(
            "{SCHEDULES} WHERE coalesce(
                 (SELECT due <= ?1 FROM schedule_run INDEXED BY open_schedule_run
                  WHERE schedule_id = schedule.id AND due IS NOT NULL ORDER BY id LIMIT 1),
                 next_run <= ?1 OR EXISTS (
                     SELECT 1 FROM object
                     WHERE bucket = watched_bucket AND begin_snapshot > seen_generation))"
        );
        self.rows(&sql, params![self.now], read_schedule)
    }

    pub fn find_run(&self, schedule: &Schedule, id: i64) -> Result<Option<ScheduleRun>> {
        self.row(&format!("{RUNS} AND id = ?2"), params![schedule.id, id], read_run)
    }

    /// The newest first.
    pub fn runs(&self, schedule: &Schedule) -> Result<Vec<ScheduleRun>> {
        self.rows(&format!("{RUNS} ORDER BY id DESC"), params![schedule.id], read_run)
    }

    /// The oldest run that has not ended.
    pub fn open_run(&self, schedule: &Schedule) -> Result<Option<ScheduleRun>> {
        let sql = format!("{RUNS} AND due IS NOT NULL ORDER BY id");
        self.row(&sql, params![schedule.id], read_run)
    }

    pub fn last_ended_run(&self, schedule: &Schedule) -> Result<Option<ScheduleRun>> {
        let sql = format!("{RUNS} AND due IS NULL ORDER BY id DESC");
        self.row(&sql, params![schedule.id], read_run)
    }

    /// The names that start with `prefix`, sorted, of a bucket's objects. It leaves out those that
    /// `skipping` has loaded.
    pub fn object_names(
        &self,
        bucket: &str,
        prefix: &str,
        skipping: Option<&Schedule>,
    ) -> Result<Vec<String>> {
        // No UTF-8 text holds 0xFF, so this lies just past the names.
        let end = [prefix.as_bytes(), &[0xFF]].concat();
        self.rows(
            "SELECT name FROM object o INDEXED BY object_by_name
             WHERE bucket = ?2 AND name >= ?3 AND name < CAST(?4 AS TEXT)
               AND begin_snapshot <= ?1 AND ?1 < end_snapshot
               AND NOT EXISTS (SELECT 1 FROM loaded_object WHERE bucket = ?2 AND name = o.name
                               AND generation = o.begin_snapshot AND schedule_id = ?5)
             ORDER BY name",
            params![self.snapshot, bucket, prefix, end, skipping.map(|it| it.id)],
            |row| row.get(0),
        )
    }

    /// The name and time of each object that has come to `bucket` and has not been loaded, in
    /// their order. It notes in `schedule` that they have been seen.
    pub fn take_arrivals(
        &self,
        schedule: &mut Schedule,
        bucket: &str,
    ) -> Result<Vec<(String, i64)>> {
        let seen = std::mem::replace(&mut schedule.seen_generation, self.newest_snapshot()?);
        self.rows(
            "SELECT name, created FROM object o
             WHERE bucket = ?2 AND begin_snapshot > ?3 AND ?1 < end_snapshot
               AND NOT EXISTS (SELECT 1 FROM loaded_object WHERE bucket = ?2 AND name = o.name
                               AND generation = o.begin_snapshot AND schedule_id = ?4)
             ORDER BY begin_snapshot",
            params![self.snapshot, bucket, seen, schedule.id],
            |row| row.try_into(),
        )
    }
}

impl Commit<'_> {
    /// Fails if the schedule has loaded this generation before, or is gone.
    pub fn record_loaded(&self, schedule: &Schedule, bucket: &str, object: &Object) -> Result<()> {
        let sql = "INSERT INTO loaded_object SELECT ?1, ?2, ?3, id FROM schedule WHERE id = ?4";
        match self.execute(sql, params![bucket, object.name, object.generation, schedule.id])? {
            0 => Err(Error::cancelled()),
            _ => Ok(()),
        }
    }
}

/// A transaction that changes schedules and runs.
pub struct Agenda<'a>(&'a Catalog<'a>);

impl<'a> Deref for Agenda<'a> {
    type Target = Catalog<'a>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl Agenda<'_> {
    /// Creates the schedule of this name, or replaces what is kept of it.
    pub fn put_schedule(&self, schedule: &Schedule) -> Result<()> {
        let Schedule { project, name, definition, next_run, watched_bucket, .. } = schedule;
        self.execute(
            "INSERT INTO schedule (project, name, definition, next_run, watched_bucket,
                                   seen_generation)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (name) DO UPDATE
             SET definition = ?3, next_run = ?4, watched_bucket = ?5, seen_generation = ?6",
            params![project, name, definition, next_run, watched_bucket, schedule.seen_generation],
        )?;
        Ok(())
    }

    pub fn drop_schedule(&self, schedule: &Schedule) -> Result<()> {
        for (relation, id) in
            [("loaded_object", "schedule_id"), ("schedule_run", "schedule_id"), ("schedule", "id")]
        {
            self.execute(&format!("DELETE FROM {relation} WHERE {id} = ?1"), params![schedule.id])?;
        }
        folder::remove_if_present(&lock_path(self.folder, schedule))
    }

    /// Adds a run that is due now, and forgets the oldest of those that have ended.
    pub fn add_run(&self, schedule: &Schedule, record: String) -> Result<ScheduleRun> {
        self.execute(
            "DELETE FROM schedule_run WHERE schedule_id = ?1 AND due IS NULL AND id <= (
                 SELECT id FROM schedule_run WHERE schedule_id = ?1 AND due IS NULL
                 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
            params![schedule.id, KEPT_RUNS],
        )?;
        let sql = "INSERT INTO schedule_run (schedule_id, due, record) VALUES (?1, ?2, ?3)";
        let id = self.insert(sql, params![schedule.id, self.now, record])?;
        Ok(ScheduleRun { id, due: Some(self.now), record })
    }

    pub fn update_run(&self, run: &ScheduleRun) -> Result<()> {
        let sql = "UPDATE schedule_run SET due = ?2, record = ?3 WHERE id = ?1";
        self.execute(sql, params![run.id, run.due, run.record]).map(drop)
    }

    pub fn drop_run(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM schedule_run WHERE id = ?1", params![id]).map(drop)
    }
}

impl Store {
    /// Like [`Self::write`], but it makes no snapshot.
    pub fn change_schedules<T>(&self, change: impl FnOnce(&Agenda) -> Result<T>) -> Result<T> {
        self.transaction(Access::Flushed, |catalog| change(&Agenda(catalog)))
    }

    /// The sole right to carry out a schedule's runs, unless another has it.
    pub fn lease_schedule(&self, schedule: &Schedule) -> Result<Option<Lease>> {
        Lease::take(&lock_path(&self.folder, schedule))
    }

    /// Tells every process that a server runs the schedules. Several may.
    pub fn announce_server(&self) -> Result<Lease> {
        self.announce(SERVER)
    }

    pub fn is_served(&self) -> Result<bool> {
        self.is_announced(SERVER)
    }
}

const SERVER: &str = "server";

fn lock_path(folder: &folder::Folder, schedule: &Schedule) -> PathBuf {
    folder.lock_path(format_args!("schedule-{}", schedule.id))
}
