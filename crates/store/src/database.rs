//! Connections to the catalog's SQLite file, and transactions on them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use loadbay_schema::{Error, Reason, Result};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, TransactionBehavior, ffi};

use crate::folder::{self, Folder, cannot};
use crate::format;

const CATALOG: &str = "catalog.sqlite";
const NEEDS_WRITING: &str = "Even a query needs to write to the folder and its files.";
/// More than the store has.
const CACHED_STATEMENTS: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Survives the process, but power loss may undo it.
    Unflushed,
    Flushed,
}

/// Each transaction has a connection to itself, so a waiting writer holds up no reader.
pub(crate) struct Database {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Database {
    pub(crate) fn open(folder: &Folder) -> Result<Self> {
        let path = folder.path(CATALOG);
        if !path.exists() {
            create(folder, &path)?;
        }
        let mut connection = connect(&path)?;
        format::migrate(&mut connection)?;
        Ok(Self { path, idle: Mutex::new(vec![connection]) })
    }

    /// Commits if `body` succeeds, and rolls back otherwise.
    pub(crate) fn transaction<T>(
        &self,
        access: Access,
        body: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let idle = self.idle().pop();
        let mut connection = idle.map_or_else(|| connect(&self.path), Ok)?;
        let result = run(&mut connection, access, body);
        // A connection that could not roll back must not carry its transaction into another.
        if connection.is_autocommit() {
            self.idle().push(connection);
        }
        result
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn run<T>(
    connection: &mut Connection,
    access: Access,
    body: impl FnOnce(&Connection) -> Result<T>,
) -> Result<T> {
    // A writer takes the lock at once, since SQLite does not wait to upgrade a reader.
    let behavior = if access == Access::Read {
        TransactionBehavior::Deferred
    } else {
        let level = if access == Access::Flushed { "FULL" } else { "NORMAL" };
        connection.pragma_update(None, "synchronous", level).map_err(failed)?;
        TransactionBehavior::Immediate
    };
    let transaction = connection.transaction_with_behavior(behavior).map_err(failed)?;
    format::check(&transaction)?;
    let value = body(&transaction)?;
    transaction.commit().map_err(failed)?;
    Ok(value)
}

/// Builds the catalog aside and renames it into place. A catalog that exists is therefore whole,
/// in WAL mode and in a complete folder, and making it takes one flush instead of one a step.
fn create(folder: &Folder, path: &Path) -> Result<()> {
    folder.create()?;
    let _lock = folder::lock(&folder.lock_path("create"))?;
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("new");
    // SQLite would replay a log that an earlier draft or catalog left behind.
    for leftover in ["new", "new-wal", "sqlite-wal"] {
        folder::remove_if_present(&path.with_extension(leftover))?;
    }
    let file = folder::create_file(&draft)?;
    let mut connection = connect(&draft)?;
    connection
        .execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
        .map_err(failed)?;
    format::migrate(&mut connection)?;
    connection.execute_batch("PRAGMA journal_mode = WAL").map_err(failed)?;
    connection.close().map_err(|(_, cause)| failed(cause))?;
    file.sync_all().map_err(cannot("flush", &draft))?;
    // Closing any handle drops all of the process's POSIX locks on a file, SQLite's included.
    drop(file);
    fs::rename(&draft, path).map_err(cannot("create", path))?;
    folder::flush_directory(folder.root()).map_err(cannot("flush", folder.root()))
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags).map_err(failed)?;
    // SQLite would go on to leave a read-only log behind, which outlasts the mended permissions.
    if connection.is_readonly(MAIN_DB).map_err(failed)? {
        return Err(unusable(format_args!("{} is read-only. {NEEDS_WRITING}", path.display())));
    }
    connection.busy_handler(Some(wait_for_lock)).map_err(failed)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // On macOS, a plain fsync stops at the drive's cache.
    connection.execute_batch("PRAGMA fullfsync = ON").map_err(failed)?;
    Ok(connection)
}

/// Never gives up: transactions are short, and a process's locks die with it.
fn wait_for_lock(attempts: i32) -> bool {
    thread::sleep(Duration::from_micros(100 << attempts.clamp(0, 6)));
    true
}

pub(crate) fn failed(cause: rusqlite::Error) -> Error {
    // SQLite's own words for these do not say what to mend.
    match cause.sqlite_error() {
        Some(it) if it.extended_code.get() == ffi::SQLITE_IOERR_SHMSIZE => {
            unusable("the disk is full")
        }
        Some(it) if matches!(it.code, ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
            unusable(format_args!("{cause}. {NEEDS_WRITING}"))
        }
        _ => unusable(cause),
    }
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(Reason::BackendError, format!("Cannot use the data folder's catalog: {cause}"))
}
